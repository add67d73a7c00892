//! A replay makes an event wait again, and the outbox does the rest.

use super::{
    inspect::find,
    store::{
        events,
        search::{self, Direction, Page},
    },
};
use crate::{
    event::State,
    host::{Fault, LedgerHost},
    protocol::{LedgerError, ReplayEvent, ReplayEvents, Replayed},
};

const EVENTS_PER_CALL: usize = 1000;

pub fn one(host: &impl LedgerHost, call: &ReplayEvent) -> Result<Replayed, LedgerError> {
    match find(host, call.sequence)? {
        row if row.state == State::Waiting => Err(LedgerError::StillWaiting),
        row if !row.has_body => Err(LedgerError::NothingToReplay),
        row => Ok(replay(host, Page { rows: vec![row], next: None }, call.dry_run)?),
    }
}

pub fn matching(host: &impl LedgerHost, call: &ReplayEvents) -> Result<Replayed, Fault> {
    let page = search::page(host, &call.filter, Direction::OldestFirst, EVENTS_PER_CALL)?;
    replay(host, page, call.dry_run)
}

fn replay(
    host: &impl LedgerHost,
    Page { rows, next }: Page,
    dry_run: bool,
) -> Result<Replayed, Fault> {
    let chosen = || rows.iter().filter(|row| row.state != State::Waiting && row.has_body);
    if !dry_run {
        host.transaction(|| chosen().try_for_each(|row| events::set_replayed(host, row)))?;
    }
    let replayed = chosen().count();
    Ok(Replayed { replayed, skipped: rows.len() - replayed, dry_run, next })
}
