//! Keeps a new shard's events behind those that its predecessors still owe, and that they are tied to.

use crate::{
    host::{Fault, LedgerHost, MINUTE, Result, SECOND, Sql},
    ledger::{
        state::{Context, TryLock},
        store::{hash, log::LogRow, shard::ShardState, versions},
    },
    protocol::{self, AllOwing, GetOwing, Owing},
};
use futures_util::future::join_all;
use hooksill_config::{Destination, Source};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
};

const PATIENCE_MS: u64 = 10_000;
/// No ledger makes or gets more than one such call in this many milliseconds.
const GAP_MS: i64 = 30;
const SHORTEST_WAIT: i64 = SECOND / 2;
const LONGEST_WAIT: i64 = MINUTE;
/// A wait is this part of the time that has been waited so far.
const WAIT_PARTS: i64 = 8;

#[derive(Default)]
pub struct Inherited {
    /// By predecessor. One that is absent has not answered since the restart.
    owing: RefCell<BTreeMap<String, AllOwing>>,
    first_asked_at: Cell<Option<i64>>,
    next_at: Cell<i64>,
    asking: TryLock,
    /// Counts replays, since an answer from before one says nothing.
    replays: Cell<u64>,
}

/// What must reach one destination first.
pub struct Ahead<'a> {
    to: &'a Destination,
    is_unknown: bool,
    answers: Vec<AllOwing>,
}

impl Inherited {
    pub fn ahead<'a>(&self, context: &Context<impl LedgerHost>, to: &'a Destination) -> Ahead<'a> {
        let mut ahead = Ahead { to, is_unknown: false, answers: Vec::new() };
        let state = context.state();
        for ledger in state.shard.iter().flat_map(|shard| awaited(shard, to)) {
            match self.owing.borrow().get(ledger) {
                Some(answer) => ahead.answers.push(answer.clone()),
                None => ahead.is_unknown = true,
            }
        }
        ahead
    }

    /// When to ask the predecessors again, if any event may be waiting for them.
    pub fn due_at(&self, context: &Context<impl LedgerHost>, source: &Source) -> Option<i64> {
        let (state, cursors) = (context.state(), context.cursors());
        let shard = state.shard.as_ref()?;
        let may_be_held = |to: &Destination| {
            let is_owed =
                cursors.destinations.get(&to.name).is_some_and(|it| it.counts.waiting > 0);
            is_owed && awaited(shard, to).next().is_some() && !context.is_paused(&to.name)
        };
        source.destinations.iter().any(may_be_held).then(|| self.next_at.get())
    }

    /// A replay reaches the predecessors first, so they may owe events again.
    pub fn forget(&self, context: &Context<impl LedgerHost>) -> Result<()> {
        context
            .change_state(|state| state.shard.iter_mut().for_each(|it| it.still_owed.clear()))?;
        self.owing.take();
        self.first_asked_at.take();
        self.next_at.take();
        self.replays.update(|replays| replays + 1);
        Ok(())
    }

    /// `None` if they are being asked.
    pub fn ask<'a>(
        &'a self,
        context: &'a Context<impl LedgerHost>,
    ) -> Option<impl Future<Output = Result<()>> + 'a> {
        let asking = self.asking.try_lock()?;
        Some(async move {
            let asked = self.ask_all(context).await;
            drop(asking);
            asked
        })
    }

    async fn ask_all(&self, context: &Context<impl LedgerHost>) -> Result<()> {
        let host = &context.host;
        let state = context.state();
        let Some(shard) = &state.shard else { return Ok(()) };
        let replays = self.replays.get();
        let ask = async |ledger: &String| {
            let call = GetOwing { heir: shard.place.generation.clone() };
            let answer = host.within(PATIENCE_MS, protocol::ask(host, ledger, call, None)).await;
            match answer.map(|answer| answer.map_err(|error| error.to_string())) {
                _ if self.replays.get() != replays => {}
                Some(Ok(owing)) => _ = self.owing.borrow_mut().insert(ledger.clone(), owing),
                Some(Err(detail)) => context.log_fault("shards", &Fault(detail)),
                None => context.log_fault("shards", &Fault(format!("`{ledger}` did not answer"))),
            }
        };
        let destinations = context.source()?.destinations.iter();
        let ledgers = BTreeSet::from_iter(destinations.flat_map(|to| awaited(shard, to)));
        join_all(ledgers.into_iter().map(ask)).await;

        let now = host.now();
        let since = self.first_asked_at.get().unwrap_or(now);
        self.first_asked_at.set(Some(since));
        self.next_at.set(now + wait_after(now - since).max(GAP_MS * shard.place.calls_per_round()));
        let owing = self.owing.borrow();
        let still_owed =
            owing.iter().map(|(ledger, it)| (ledger.clone(), it.keys().cloned().collect()));
        context.change_state(|state| {
            if let Some(shard) = &mut state.shard {
                shard.still_owed.extend(still_owed);
            }
        })
    }
}

impl Ahead<'_> {
    pub fn holds_all(&self) -> bool {
        let may_be_tied = |owing: &Owing| owing.are_ties_unknown && self.to.has_related_events();
        self.is_unknown || self.owing().any(|owing| owing.is_everything || may_be_tied(owing))
    }

    pub fn holds_tenant(&self, tenant: &str) -> bool {
        self.owing().any(|owing| owing.tenants.contains(tenant))
    }

    pub fn holds(&self, sql: &impl Sql, row: &LogRow, ordering_key: Option<i64>) -> Result<bool> {
        if self.owing().all(|owing| owing.ties.is_empty()) {
            return Ok(false);
        }
        let ties = ties_of(sql, self.to, row, ordering_key)?;
        Ok(self.owing().any(|owing| ties.iter().any(|tie| owing.ties.contains(tie))))
    }

    fn owing(&self) -> impl Iterator<Item = &Owing> {
        self.answers.iter().filter_map(|answer| answer.get(&self.to.name))
    }
}

/// Hashes that an event shares with those that must reach a destination before or after it.
///
/// The ordering key is the hand-over's: the row of an event that was skipped and then replayed has none.
pub fn ties_of(
    sql: &impl Sql,
    to: &Destination,
    row: &LogRow,
    ordering_key: Option<i64>,
) -> Result<Vec<i64>> {
    let latest_key = row.latest_keys.get(&to.name).map(|key| hash(key));
    let version = if to.skip_stale { versions::of(sql, row.event.sequence)? } else { None };
    let object = version.map(|version| hash(&version.object.hex()));
    Ok([ordering_key, latest_key, object].into_iter().flatten().collect())
}

/// How long to wait for a predecessor, after so long a wait for it.
pub fn wait_after(waited: i64) -> i64 {
    (waited / WAIT_PARTS).clamp(SHORTEST_WAIT, LONGEST_WAIT)
}

/// The predecessors whose events may have to reach a destination first.
fn awaited<'a>(shard: &'a ShardState, to: &Destination) -> impl Iterator<Item = &'a String> {
    let must_wait = to.has_related_events() || to.is_limited();
    shard.may_owe(&to.name).filter(move |_| must_wait)
}
