//! Runs the migration of an older format, in steps that each commit whole, while deliveries go on.

use super::prune;
use crate::{
    event::{State, StoredEvent},
    host::{LedgerHost, Result, SECOND},
    ledger::{
        health::FREE_BYTES,
        operate::inspect,
        state::{Context, Unsaved},
        store::migrations::{Lookup, Migration, Moved},
    },
    protocol::{Act, EventFilter, GetBody, GetEvent, LedgerError, ListEvents, Request, Selection},
};
use hooksill_config::DEFAULT_DESTINATION;

/// For the migration to finish, before a call that needs every event is declined.
const PATIENCE: i64 = 15 * SECOND;

/// Opens the ledger, unless it is open. A small one is migrated whole, before its first answer.
pub fn open(context: &Context<impl LedgerHost>) -> Result<()> {
    if !context.is_open() {
        context.open()?;
        if let Err(fault) = step_if_due(context) {
            context.log_fault("migration", &fault);
        }
    }
    Ok(())
}

/// Says whether there was a step to take.
pub fn step_if_due(context: &Context<impl LedgerHost>) -> Result<bool> {
    match context.migration.get() {
        Some(migration) if migration.due_at <= context.host.now() => {
            step(context, migration)?;
            Ok(true)
        }
        _ => Ok(false),
    }
}

/// Moves to the log the events that a call needs.
pub async fn prepare_for(
    context: &Context<impl LedgerHost>,
    request: &Request,
) -> Result<(), LedgerError> {
    let filter = match request {
        Request::Download(call) => {
            let sequence = StoredEvent::sequence_in(&call.0).ok_or(LedgerError::NoSuchEvent)?;
            return Ok(move_events(context, Lookup::Body(sequence, &call.0))?);
        }
        Request::GetEvent(GetEvent { sequence, .. })
        | Request::GetBody(GetBody { sequence, .. })
        | Request::Act(Act { on: Selection::One { sequence, .. }, .. }) => {
            return Ok(move_events(context, Lookup::Sequence(*sequence))?);
        }
        Request::ListEvents(call) if has_moved_page(context, call)? => return Ok(()),
        Request::ListEvents(call) => &call.filter,
        Request::ReadEvents(call) => &call.filter,
        Request::Act(Act { on: Selection::Matching { filter, .. }, .. }) => filter,
        _ => return Ok(()),
    };
    match &filter.id {
        Some(id) => Ok(move_events(context, Lookup::Id(id))?),
        None => move_all_that_match(context, filter).await,
    }
}

/// The newest events move first, so the console's first page seldom needs the others.
fn has_moved_page(
    context: &Context<impl LedgerHost>,
    call: &ListEvents,
) -> Result<bool, LedgerError> {
    let oldest_looked_at = inspect::list(context, call)?.next.unwrap_or(0);
    Ok(context.migration.get().is_none_or(|migration| migration.last_unmoved < oldest_looked_at))
}

async fn move_all_that_match(
    context: &Context<impl LedgerHost>,
    filter: &EventFilter,
) -> Result<(), LedgerError> {
    let host = &context.host;
    let deadline = host.now() + PATIENCE;
    let wants_delivered = filter.state.is_none_or(|state| state == State::Delivered);
    while let Some(migration) = context.migration.get() {
        if migration.has_only_delivered() && !wants_delivered {
            break;
        }
        if host.now() > deadline {
            return Err(LedgerError::Upgrading);
        }
        if !migration.may_step_early(host.now()) && !is_on_paid_plan(context) {
            return Err(LedgerError::UpgradingSlowly);
        }
        step(context, migration)?;
        // This pause lets deliveries in.
        host.sleep(1).await;
    }
    Ok(())
}

fn move_events(context: &Context<impl LedgerHost>, lookup: Lookup) -> Result<()> {
    let host = &context.host;
    while let Some(migration) = context.migration.get() {
        let sequences = migration.unmoved(host, lookup)?;
        if sequences.is_empty() {
            break;
        }
        context.commit(|unsaved| {
            let moved = migration.move_out_of_turn(host, &sequences, unsaved.cursors.head)?;
            count(unsaved, moved, host.now());
            Ok(())
        })?;
    }
    Ok(())
}

/// A Worker cannot ask which plan it is on, but this setting says so.
fn is_on_paid_plan(context: &Context<impl LedgerHost>) -> bool {
    let limit = context.source().ok().and_then(|source| source.storage_limit_bytes);
    limit.is_some_and(|bytes| bytes > FREE_BYTES)
}

fn step(context: &Context<impl LedgerHost>, migration: Migration) -> Result<()> {
    let host = &context.host;
    let now = host.now();
    let expiry = context.retention().map(|retention| prune::expiry(retention, now));
    let left = context.commit(|unsaved| {
        let head = unsaved.cursors.head;
        let (moved, left) = migration.step(host, head, expiry, is_on_paid_plan(context), now)?;
        count(unsaved, moved, now);
        Ok(left)
    })?;
    context.migration.set(left);
    Ok(())
}

fn count(unsaved: &mut Unsaved, moved: Moved, now: i64) {
    for sequence in moved.finished {
        unsaved.finish(sequence, now);
    }
    for (state, change) in [
        (State::Delivered, -moved.deleted),
        (State::Dead, -moved.discarded),
        (State::Discarded, moved.discarded),
    ] {
        unsaved.cursors_mut().count(state, change);
        unsaved.cursor(DEFAULT_DESTINATION).count(state, change);
    }
}
