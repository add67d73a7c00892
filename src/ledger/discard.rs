//! Gives up on hand-overs that are waiting or dead. Erasing does that too, and drops the body.
//!
//! A call that is already under way cannot be taken back, but it is not retried.

use super::{
    act::Work, context::Context, journal::Journal, store::exceptions::Exception, tracked::Tracked,
};
use crate::{
    event::State,
    host::{LedgerHost, Result},
    protocol::{LedgerError, Selection},
};

/// How far one call moves a cursor. It is more than the events that one search passes.
const CURSOR_STEP: i64 = 10_000;

pub struct Discard<'a, H> {
    pub context: &'a Context<H>,
    pub on: &'a Selection,
}

impl<H: LedgerHost> Work for Discard<'_, H> {
    /// The destinations to give up on.
    type Change = Vec<String>;

    fn plan(&self, event: &Tracked, _: &mut usize) -> Result<Option<Vec<String>>> {
        let mut names = unsettled(event);
        names.retain(|name| {
            self.on.destination().is_none_or(|only| only == name)
                && self.on.state().is_none_or(|state| state == event.state_at(name))
        });
        Ok((!names.is_empty()).then_some(names))
    }

    fn apply(&self, journal: &mut Journal, changes: Vec<(Tracked, Vec<String>)>) -> Result<()> {
        for (mut event, names) in changes {
            give_up(&self.context.host, journal, &mut event, names)?;
        }
        catch_up(&self.context.host, journal)
    }

    fn objection(&self, _: &Tracked) -> Option<LedgerError> {
        Some(LedgerError::NothingToDiscard)
    }
}

pub struct Erase<'a, H> {
    pub context: &'a Context<H>,
    pub on: &'a Selection,
}

impl<H: LedgerHost> Work for Erase<'_, H> {
    type Change = ();

    fn plan(&self, event: &Tracked, _: &mut usize) -> Result<Option<()>> {
        let is_elsewhere = self.on.state().is_none()
            && self.on.destination().is_some_and(|only| !event.states.contains_key(only));
        Ok((event.row.has_body && !is_elsewhere).then_some(()))
    }

    fn apply(&self, journal: &mut Journal, changes: Vec<(Tracked, ())>) -> Result<()> {
        let host = &self.context.host;
        for (mut event, ()) in changes {
            let names = unsettled(&event);
            if names.is_empty() {
                journal.finish(event.sequence(), host.now());
            }
            give_up(host, journal, &mut event, names)?;
            journal.log(host).drop_bodies(&[&event.row.event])?;
        }
        catch_up(host, journal)
    }

    fn objection(&self, _: &Tracked) -> Option<LedgerError> {
        None
    }
}

fn unsettled(event: &Tracked) -> Vec<String> {
    let unsettled = event.states.iter().filter(|(_, state)| !state.is_settled());
    unsettled.map(|(name, _)| name.clone()).collect()
}

fn give_up(
    host: &impl LedgerHost,
    journal: &mut Journal,
    event: &mut Tracked,
    destinations: Vec<String>,
) -> Result<()> {
    let now = host.now();
    for name in destinations {
        let before = event.exception_or_new(&name, now);
        let exception = Exception { state: State::Discarded, at: now, ..before };
        journal.put_exception(host, event, &exception, now)?;
        let track = journal.progress.track(&name);
        // With nothing left to probe it with, it would count as down for ever.
        if track.counts.waiting + track.counts.dead == 0 {
            track.pace.forget_failures();
        }
    }
    Ok(())
}

/// Moves each cursor past what it is no longer owed, since a stopped one would not pass it itself.
fn catch_up(host: &impl LedgerHost, journal: &mut Journal) -> Result<()> {
    let log = journal.log(host);
    for (name, track) in &mut journal.progress.tracks {
        let end = track.last.min(track.cursor + CURSOR_STEP);
        if track.counts.waiting == 0 {
            track.cursor = track.cursor.max(track.last);
        } else if track.has_unread() {
            let first = log.owed(name, track.cursor + 1..=end, 1)?.pop();
            track.cursor = first.map_or(end, |owed| owed.sequence - 1);
        }
    }
    Ok(())
}
