//! Runs the migration of an older format, in steps that each commit whole, while deliveries go on.

use super::prune;
use crate::{
    event::{State, StoredEvent},
    host::{LedgerHost, Result, SECOND},
    ledger::{
        operate::inspect,
        state::{Context, Unsaved},
        store::migrations::{Migration, Moved},
    },
    protocol::{LedgerError, ListEvents, Request},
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
    match request {
        Request::Download(call) => {
            let sequence = StoredEvent::sequence_in(&call.0).ok_or(LedgerError::NoSuchEvent)?;
            move_event(context, sequence)?;
        }
        Request::GetEvent(call) => move_event(context, call.sequence)?,
        Request::GetBody(call) => move_event(context, call.sequence)?,
        Request::ListEvents(call) if has_moved_page(context, call)? => {}
        Request::ListEvents(_) | Request::ReadEvents(_) | Request::Act(_) => {
            finish(context).await?
        }
        _ => {}
    }
    Ok(())
}

/// The newest events move first, so the console's first page seldom needs the others.
fn has_moved_page(
    context: &Context<impl LedgerHost>,
    call: &ListEvents,
) -> Result<bool, LedgerError> {
    let oldest_looked_at = inspect::list(context, call)?.next.unwrap_or(0);
    Ok(context.migration.get().is_none_or(|migration| migration.last_unmoved < oldest_looked_at))
}

async fn finish(context: &Context<impl LedgerHost>) -> Result<(), LedgerError> {
    let host = &context.host;
    let deadline = host.now() + PATIENCE;
    while let Some(migration) = context.migration.get() {
        if host.now() > deadline {
            return Err(LedgerError::Upgrading);
        }
        step(context, migration)?;
        // This pause lets deliveries in.
        host.sleep(1).await;
    }
    Ok(())
}

fn move_event(context: &Context<impl LedgerHost>, sequence: i64) -> Result<()> {
    let host = &context.host;
    match context.migration.get() {
        Some(migration) if sequence <= migration.last_unmoved => context.commit(|unsaved| {
            let moved = migration.move_event(host, sequence, unsaved.cursors.head)?;
            count(unsaved, moved, host.now());
            Ok(())
        }),
        _ => Ok(()),
    }
}

fn step(context: &Context<impl LedgerHost>, migration: Migration) -> Result<()> {
    let host = &context.host;
    let now = host.now();
    let expiry = context.retention().map(|retention| prune::expiry(retention, now));
    let left = context.commit(|unsaved| {
        let (moved, left) = migration.step(host, unsaved.cursors.head, expiry, now)?;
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
