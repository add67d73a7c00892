//! A replay gives a hand-over an exception that waits, and the outbox does the rest.

use super::{
    act::{self, Work},
    context::Context,
    journal::Journal,
    setup::Role,
    store::{exceptions::Exception, hash},
    tracked::Tracked,
};
use crate::{
    event::{Route, State},
    host::{LedgerHost, Result},
    protocol::{Act, LedgerError, Tally},
};
use hooksill_config::{Destination, Source};
use std::cell::Cell;

pub fn run(
    context: &Context<impl LedgerHost>,
    call: &Act,
    as_new: bool,
) -> Result<Tally, LedgerError> {
    if context.setup()?.role == Role::Removed {
        return Err(LedgerError::SourceRemoved);
    }
    let source = context.source()?;
    let only = call.on.destination().map(|name| source.destination(name));
    let only = only.map(|found| found.ok_or(LedgerError::NoSuchDestination)).transpose()?;
    let (state, has_repeats) = (call.on.state(), Cell::new(false));
    let replay = Replay { context, source, only, state, as_new, has_repeats };
    let tally = act::run(context, call, &replay)?;
    Ok(Tally { has_repeats: replay.has_repeats.get() && !as_new, ..tally })
}

struct Replay<'a, H> {
    context: &'a Context<H>,
    source: &'a Source,
    only: Option<&'a Destination>,
    /// Of the hand-overs to repeat.
    state: Option<State>,
    as_new: bool,
    has_repeats: Cell<bool>,
}

impl<H: LedgerHost> Work for Replay<'_, H> {
    type Change = Vec<Exception>;

    /// One for each destination that is to get the event: the one that was named, or else those
    /// that wanted it, or if none did, those that want it now.
    fn plan(&self, event: &Tracked, bytes_read: &mut usize) -> Result<Option<Vec<Exception>>> {
        let (host, stored) = (&self.context.host, &event.row.event);
        let (mut exceptions, mut body) = (Vec::new(), None);
        for to in self.source.destinations.iter().filter(|_| event.row.has_body) {
            let state = event.state_at(&to.name);
            let is_asked =
                self.only.map_or(state != State::Skipped || event.states.is_empty(), |only| {
                    only.name == to.name
                });
            if !is_asked
                || state == State::Waiting
                || self.state.is_some_and(|wanted| wanted != state)
            {
                continue;
            }
            let mut exception = event.exception_or_new(&to.name, host.now());
            if state == State::Skipped {
                let kind = stored.metadata.kind.as_deref();
                if body.is_none() && Route::reads_body(to) && to.filter.wants_type(kind) {
                    body = Some(self.context.journal().log(host).body(stored)?);
                    *bytes_read += stored.size;
                }
                let route = Route::to(to, &stored.metadata, body.as_deref().unwrap_or_default());
                let Some(route) = route.filter(|route| !(route.skip_stale && stored.stale)) else {
                    continue;
                };
                exception.ordering_key = route.ordering_key.as_deref().map(hash);
            }
            exceptions.push(exception);
        }
        Ok((!exceptions.is_empty()).then_some(exceptions))
    }

    fn apply(&self, journal: &mut Journal, changes: Vec<(Tracked, Vec<Exception>)>) -> Result<()> {
        changes.into_iter().try_for_each(|(event, exceptions)| self.put(journal, event, exceptions))
    }

    fn objection(&self, event: &Tracked) -> Option<LedgerError> {
        let is_waiting =
            self.only.map_or(event.is_waiting(), |to| event.state_at(&to.name) == State::Waiting);
        Some(match event.row.has_body {
            _ if is_waiting => LedgerError::StillWaiting,
            false => LedgerError::NothingToReplay,
            true => LedgerError::NotWanted,
        })
    }
}

impl<H: LedgerHost> Replay<'_, H> {
    fn put(
        &self,
        journal: &mut Journal,
        mut event: Tracked,
        exceptions: Vec<Exception>,
    ) -> Result<()> {
        let (host, now) = (&self.context.host, self.context.host.now());
        let new_key = format!("{}-{}", event.row.event.metadata.key, hex::encode(host.random()?));
        for exception in exceptions {
            let is_repeat = event.state_at(&exception.destination) == State::Delivered;
            self.has_repeats.update(|has| has || is_repeat);
            // A replay as new that never got through is still owed as new.
            let unused_key = exception.replay_key.filter(|_| !is_repeat);
            let exception = Exception {
                state: State::Waiting,
                at: now,
                replayed_at: Some(now),
                replay_key: self.as_new.then(|| new_key.clone()).or(unused_key),
                tries: 0,
                ..exception
            };
            journal.put_exception(host, &mut event, &exception, now)?;
        }
        Ok(())
    }
}
