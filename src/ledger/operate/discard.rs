//! Gives up on hand-overs that are waiting or dead. Erasing does that too, and drops the body.
//!
//! A call that is already under way cannot be taken back, but it is not retried.

use super::bulk::BulkAction;
use crate::{
    event::State,
    host::{LedgerHost, Result},
    ledger::{
        state::{EventStatus, Unsaved},
        store::{exceptions::Exception, log},
    },
    protocol::{LedgerError, Selection},
};

/// How far one call moves a cursor. That is more than the events that one search passes.
const CURSOR_STEP: i64 = 10_000;

pub struct Discard<'a, H> {
    pub host: &'a H,
    pub on: &'a Selection,
}

impl<H: LedgerHost> BulkAction for Discard<'_, H> {
    /// The destinations to give up on.
    type Change = Vec<String>;

    fn plan(&self, event: &EventStatus, _: &mut usize) -> Result<Option<Vec<String>>> {
        let mut destinations = unsettled(event);
        destinations.retain(|name| {
            self.on.destination().is_none_or(|only| only == name)
                && self.on.state().is_none_or(|state| state == event.state_at(name))
        });
        Ok((!destinations.is_empty()).then_some(destinations))
    }

    fn apply(&self, unsaved: &mut Unsaved, changes: Vec<(EventStatus, Vec<String>)>) -> Result<()> {
        for (mut event, destinations) in changes {
            give_up(self.host, unsaved, &mut event, destinations)?;
        }
        move_cursors(self.host, unsaved)
    }

    fn objection(&self, _: &EventStatus) -> Option<LedgerError> {
        Some(LedgerError::NothingToDiscard)
    }
}

pub struct Erase<'a, H> {
    pub host: &'a H,
    pub on: &'a Selection,
}

impl<H: LedgerHost> BulkAction for Erase<'_, H> {
    type Change = ();

    fn plan(&self, event: &EventStatus, _: &mut usize) -> Result<Option<()>> {
        let is_elsewhere = self.on.state().is_none()
            && self.on.destination().is_some_and(|only| !event.states.contains_key(only));
        Ok((event.row.has_body && !is_elsewhere).then_some(()))
    }

    fn apply(&self, unsaved: &mut Unsaved, changes: Vec<(EventStatus, ())>) -> Result<()> {
        for (mut event, ()) in changes {
            let destinations = unsettled(&event);
            if destinations.is_empty() {
                unsaved.finish(event.sequence(), self.host.now());
            }
            give_up(self.host, unsaved, &mut event, destinations)?;
            log::drop_bodies(self.host, &[&event.row.event])?;
        }
        move_cursors(self.host, unsaved)
    }

    fn objection(&self, _: &EventStatus) -> Option<LedgerError> {
        None
    }
}

/// The destinations at which an event is waiting or dead.
fn unsettled(event: &EventStatus) -> Vec<String> {
    let unsettled = event.states.iter().filter(|(_, state)| !state.is_settled());
    unsettled.map(|(name, _)| name.clone()).collect()
}

fn give_up(
    host: &impl LedgerHost,
    unsaved: &mut Unsaved,
    event: &mut EventStatus,
    destinations: Vec<String>,
) -> Result<()> {
    let now = host.now();
    for name in destinations {
        let before = event.exception_or_new(&name, now);
        let exception = Exception { state: State::Discarded, at: now, ..before };
        unsaved.put_exception(host, event, &exception, now)?;
        let cursor = unsaved.cursor(&name);
        // A destination with nothing left to probe it with would count as down for ever.
        if cursor.counts.waiting + cursor.counts.dead == 0 {
            cursor.backoff.forget_failures();
        }
    }
    Ok(())
}

/// Moves each cursor past what it is no longer owed, since a stopped one would not pass it itself.
fn move_cursors(host: &impl LedgerHost, unsaved: &mut Unsaved) -> Result<()> {
    for (name, cursor) in &mut unsaved.cursors_mut().destinations {
        if cursor.counts.waiting == 0 {
            cursor.position = cursor.position.max(cursor.last);
        } else if cursor.has_unread() {
            let end = cursor.last.min(cursor.position + CURSOR_STEP);
            let first_owed = log::owed(host, name, cursor.position + 1..=end, 1)?.pop();
            cursor.position = first_owed.map_or(end, |owed| owed.sequence - 1);
        }
    }
    Ok(())
}
