//! A shard's beginning, and the end of its admissions.

use crate::{
    event::sequence::start_of,
    host::{Fault, LedgerHost, Result, SECOND},
    ledger::{
        state::Context,
        store::{meta::PausedTenants, nonces, shard::ShardState},
    },
    protocol::{self, Join, LedgerError, Membership},
};
use hooksill_config::Generation;
use std::cell::Cell;

const PATIENCE_MS: u64 = 5000;
/// The root names no heir until the deploy has reached it.
const ASK_AGAIN_AFTER: i64 = SECOND;

/// Whether it is a shard that the root has not taken in. Such a ledger does nothing.
pub fn is_outsider(context: &Context<impl LedgerHost>) -> bool {
    context.state().shard.is_none() && context.settings().is_ok_and(|it| it.shard.is_some())
}

pub async fn join(context: &Context<impl LedgerHost>) -> Result<(), LedgerError> {
    let Some(Membership { place, moved_to, pauses }) = ask_root(context).await? else {
        return Ok(());
    };
    // Another call has joined meanwhile, and may have changed the pauses since.
    if !is_outsider(context) {
        return Ok(());
    }
    context.commit(|unsaved| {
        let cursors = unsaved.cursors_mut();
        *cursors = Default::default();
        cursors.head = start_of(place.number);
        pauses.destinations.iter().for_each(|name| cursors.of(name).paused = true);
        Ok(())
    })?;
    Ok(context.change_state(|state| {
        state.paused = pauses.of_source;
        state.paused_with_source = pauses.with_source;
        state.paused_tenants = PausedTenants(pauses.tenants);
        state.shard = Some(ShardState { place, moved_to, ends: [].into(), drained: [].into() });
    })?)
}

/// `None` if this is no shard.
async fn ask_root(context: &Context<impl LedgerHost>) -> Result<Option<Membership>, LedgerError> {
    let host = &context.host;
    let (Some(name), Some(ledger)) = (&context.settings()?.shard, context.state().source.clone())
    else {
        return Ok(None);
    };
    let asked = host.within(PATIENCE_MS, protocol::ask(host, &name.root, Join(ledger), None)).await;
    let late = || Fault("the source's first ledger did not answer".into());
    Ok(Some(*asked.ok_or_else(late)??))
}

/// When a shard that no longer suits its settings may next ask the root for its heir.
#[derive(Default)]
pub struct HeirSearch(Cell<i64>);

impl HeirSearch {
    /// An edge may go on calling such a shard, and so never call the root. An order that a deploy
    /// has added would then not hold until the next cron.
    pub async fn run_if_due(&self, context: &Context<impl LedgerHost>) -> Result<(), LedgerError> {
        if !needs_heir(context) || context.host.now() < self.0.get() {
            return Ok(());
        }
        match Box::pin(ask_root(context)).await?.and_then(|membership| membership.moved_to) {
            Some(heir) => give_way_to(context, heir)?,
            None => self.0.set(context.host.now() + ASK_AGAIN_AFTER),
        }
        Ok(())
    }
}

fn needs_heir(context: &Context<impl LedgerHost>) -> bool {
    let state = context.state();
    let Some(shard) = state.shard.as_ref().filter(|it| it.moved_to.is_none()) else { return false };
    let plan = &shard.place.generation.plan;
    context.source().is_ok_and(|source| !plan.suits(source.shards.as_ref().map(|it| &it.plan)))
}

/// From now on it admits nothing. A root has done that before any shard could join.
pub fn give_way_to(context: &Context<impl LedgerHost>, heir: Generation) -> Result<()> {
    if context.state().moved_to().is_some() {
        return Ok(());
    }
    context.change_state(|state| {
        state.shard.iter_mut().for_each(|it| it.moved_to = Some(heir.clone()))
    })
}

/// Whether nothing would be lost if the root forgot it.
pub fn is_empty(context: &Context<impl LedgerHost>) -> Result<bool> {
    Ok(context.cursors().is_empty() && nonces::last_until(&context.host)? < context.host.now())
}
