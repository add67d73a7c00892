//! Makes the calls that are planned, within what all of a ledger's destinations share.

use super::{
    calls::{Call, Calls, Kind},
    plan::{self, Plan},
    settle::Ended,
};
use crate::{
    destination::{self, Batch},
    event::{Origin, StoredEvent},
    host::{Fault, LedgerHost, Result},
    ledger::{
        context::Context,
        store::{
            exceptions::{self, Exception},
            links,
            log::{Headers, Owed},
            migrations::Migration,
        },
    },
};
use futures_util::future::LocalBoxFuture;
use hooksill_config::{CONNECTIONS, Destination, Source};
use std::{
    cell::{RefCell, RefMut},
    collections::BTreeMap,
    rc::Rc,
};

/// Of bodies over `SMALL_BYTES`. A smaller one never waits for memory.
const BYTES_AT_ONCE: usize = 16 * 1024 * 1024;
const SMALL_BYTES: usize = 1024 * 1024;
const MOST_SET_ASIDE: usize = 32;
/// After a batch that had room left, the next gets this long to fill.
const LINGER_MS: i64 = 100;

/// By destination. Every run shares it, so that no event is in two calls.
#[derive(Default)]
pub struct AllCalls(RefCell<BTreeMap<String, Calls>>);

impl AllCalls {
    pub fn to(&self, destination: &Destination) -> RefMut<'_, Calls> {
        RefMut::map(self.0.borrow_mut(), |all| all.entry(destination.name.clone()).or_default())
    }

    fn sum(&self, measure: impl Fn(&Call) -> usize) -> usize {
        self.0.borrow().values().flat_map(|calls| &calls.under_way).map(|call| measure(call)).sum()
    }
}

pub enum Step<'a> {
    Started(LocalBoxFuture<'a, Result<()>>),
    Wait(Option<i64>),
}

pub struct Dispatcher<'a, H> {
    pub context: &'a Context<H>,
    pub source: &'a Source,
    pub to: &'a Destination,
    pub all: &'a AllCalls,
}

impl<'a, H: LedgerHost> Dispatcher<'a, H> {
    pub fn plan(&self) -> Result<Plan> {
        let Self { context, source, to, all } = *self;
        let is_held = context.migration.get().is_some_and(Migration::holds_hand_overs);
        if is_held || context.state().paused || all.sum(|_| 1) >= CONNECTIONS {
            return Ok(Plan::Wait(None));
        }
        let host = &context.host;
        let most = destination::transport(host, source, to).events_per_call();
        plan::next(host, &mut context.journal(), to, &all.to(to), most, host.now())
    }

    /// Starts the destination's next call, if it has one and there is room.
    pub fn step(&self) -> Result<Step<'a>> {
        let Self { context, source, to, all } = *self;
        let (host, now) = (&context.host, context.host.now());
        let (kind, probe, mut owed) = match self.plan()? {
            Plan::Send { kind, probe, events } => (kind, probe, events),
            Plan::Unjam => return self.unjam().map(|()| Step::Wait(Some(now))),
            Plan::Wait(until) => return Ok(Step::Wait(until)),
        };
        if owed.iter().filter_map(|owed| owed.key).any(|key| context.journal().has_unsaved(key)) {
            context.save()?;
        }
        owed.sort_by_key(|owed| owed.sequence);
        let events = self.events(kind, &owed)?;
        let found = events.split_first().filter(|_| events.len() == owed.len());
        let (first, others) =
            found.ok_or_else(|| Fault("an event that is owed is missing".into()))?;
        let transport = destination::transport(host, source, to);
        let is_held_whole = transport.events_per_call() == 1 && first.size > SMALL_BYTES;
        let (bytes, held) =
            (if is_held_whole { first.size } else { 0 }, all.sum(|call| call.bytes));
        if bytes > 0 && held > 0 && held + bytes > BYTES_AT_ONCE {
            let set_aside = &mut all.to(to).set_aside;
            let has_room = set_aside.len() < MOST_SET_ASIDE;
            set_aside.extend(owed.first().filter(|_| has_room));
            return Ok(Step::Wait(has_room.then_some(now)));
        }
        let log = context.journal().log(host);
        let batch = transport.pack(first, others, &|event| log.body(event))?;
        links::record(host, &batch.linked, now)?;
        owed.truncate(batch.events);

        let mut journal = context.journal();
        let track = journal.progress.track(&to.name);
        track.pace.start(owed.len(), to.rate, now);
        if probe.is_some() && kind == Kind::FirstTry {
            track.probed_through = track.probed_through.max(first.sequence);
        }
        let call = Rc::new(Call { kind, probe, events: owed, bytes, was_crowded: false.into() });
        all.to(to).add(call.clone(), now);
        Ok(Step::Started(Box::pin(UnderWay { context, to, all, call }.finish(batch))))
    }

    /// The events as this destination gets them.
    fn events(&self, kind: Kind, owed: &[Owed]) -> Result<Vec<StoredEvent>> {
        let host = &self.context.host;
        let sequences: Vec<_> = owed.iter().map(|owed| owed.sequence).collect();
        let rows = self.context.journal().log(host).rows(&sequences, Headers::With)?;
        let mut events: Vec<_> = rows.into_iter().map(|row| row.event).collect();
        if kind == Kind::Replay {
            let replays = exceptions::of(host, &sequences)?.into_iter();
            for (event, replay) in
                events.iter_mut().zip(replays.filter(|one| one.destination == self.to.name))
            {
                (event.metadata.origin, event.replay_key) = (Origin::Replay, replay.replay_key);
            }
        }
        Ok(events)
    }

    fn unjam(&self) -> Result<()> {
        let (host, name, calls) = (&self.context.host, &self.to.name, self.all.to(self.to));
        self.context.commit(|journal| {
            let open = &mut journal.progress.track(name).open;
            open.extract_if(.., |owed| !calls.is_sending(owed.sequence)).try_for_each(|owed| {
                exceptions::put(
                    host,
                    &Exception::waiting(owed.sequence, name, owed.key, host.now()),
                )
                .map(drop)
            })
        })
    }
}

/// Holds a call's place for as long as it lives.
struct UnderWay<'a, H> {
    context: &'a Context<H>,
    to: &'a Destination,
    all: &'a AllCalls,
    call: Rc<Call>,
}

impl<H: LedgerHost> UnderWay<'_, H> {
    async fn finish(self, batch: Batch<'_>) -> Result<()> {
        let (context, to, call) = (self.context, self.to, &*self.call);
        let started = context.host.now();
        let outcome = batch.send.await;
        let mut calls = self.all.to(to);
        calls.batch_limit = match call.events.len() {
            _ if outcome.ok => calls.batch_limit.and_then(|limit| limit.checked_mul(2)),
            // Halving would wait for many more timeouts.
            2.. if outcome.is_timeout => Some(1),
            events @ 2.. => Some(events / 2),
            _ => calls.batch_limit,
        };
        if call.kind != Kind::FirstTry {
            calls.first_tries_lead_until = 2 * context.host.now() - started;
        }
        let is_whole = calls.batch_limit.is_none_or(|limit| limit > 4 * call.events.len());
        if outcome.ok && batch.has_room && is_whole {
            calls.lingers_until = context.host.now() + LINGER_MS;
        }
        drop(calls);
        Ended { context, to, call, outcome: &outcome, started }.settle()
    }
}

impl<H> Drop for UnderWay<'_, H> {
    fn drop(&mut self) {
        self.all.to(self.to).under_way.retain(|call| !Rc::ptr_eq(call, &self.call));
        if self.call.bytes > 0 {
            self.all.0.borrow_mut().values_mut().for_each(|calls| calls.set_aside.clear());
        }
    }
}
