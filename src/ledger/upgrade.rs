//! Runs the migration of an older format, in steps that each commit whole, while deliveries go on.

use super::{
    context::Context,
    journal::Journal,
    prune,
    store::migrations::{Migration, Moved},
};
use crate::{
    event::State,
    host::{LedgerHost, Result, SECOND},
    protocol::LedgerError,
};
use hooksill_config::DEFAULT_DESTINATION;

/// For the migration to finish, before a call that needs every event is declined.
const PATIENCE: i64 = 15 * SECOND;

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

/// For a call that needs every event.
pub async fn finish(context: &Context<impl LedgerHost>) -> Result<(), LedgerError> {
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

/// For a call that needs one event.
pub fn move_event(context: &Context<impl LedgerHost>, sequence: i64) -> Result<()> {
    let host = &context.host;
    match context.migration.get() {
        Some(migration) if sequence <= migration.last_unmoved => context.commit(|journal| {
            let moved = migration.move_event(host, sequence, journal.progress.head)?;
            count(journal, moved, host.now());
            Ok(())
        }),
        _ => Ok(()),
    }
}

/// Whether every event from this sequence on is in the log.
pub fn has_reached(context: &Context<impl LedgerHost>, sequence: i64) -> bool {
    context.migration.get().is_none_or(|migration| migration.last_unmoved < sequence)
}

fn step(context: &Context<impl LedgerHost>, migration: Migration) -> Result<()> {
    let host = &context.host;
    let now = host.now();
    let expiry = context.retention().map(|retention| prune::expiry(retention, now));
    let left = context.commit(|journal| {
        let (moved, left) = migration.step(host, journal.progress.head, expiry, now)?;
        count(journal, moved, now);
        Ok(left)
    })?;
    context.migration.set(left);
    Ok(())
}

fn count(journal: &mut Journal, moved: Moved, now: i64) {
    for sequence in moved.finished {
        journal.finish(sequence, now);
    }
    for (state, change) in [
        (State::Delivered, -moved.deleted),
        (State::Dead, -moved.discarded),
        (State::Discarded, moved.discarded),
    ] {
        journal.progress.count(state, change);
        journal.progress.track(DEFAULT_DESTINATION).count(state, change);
    }
}
