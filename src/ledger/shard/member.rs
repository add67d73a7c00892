//! A shard's beginning, and the end of its admissions.

use crate::{
    event::sequence::start_of,
    host::{Fault, LedgerHost, Result},
    ledger::{
        state::Context,
        store::{meta::PausedTenants, nonces, shard::ShardState},
    },
    protocol::{self, Join, LedgerError, Membership},
};
use hooksill_config::Generation;

const PATIENCE_MS: u64 = 5000;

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
        state.shard = Some(ShardState { place, moved_to, ends: [].into(), still_owed: [].into() });
    })?)
}

/// `None` if this is no shard.
pub async fn ask_root(
    context: &Context<impl LedgerHost>,
) -> Result<Option<Membership>, LedgerError> {
    let host = &context.host;
    let (Some(name), Some(ledger)) = (&context.settings()?.shard, context.state().source.clone())
    else {
        return Ok(None);
    };
    let asked = host.within(PATIENCE_MS, protocol::ask(host, &name.root, Join(ledger), None)).await;
    let late = || Fault("the source's first ledger did not answer".into());
    Ok(Some(*asked.ok_or_else(late)??))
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
