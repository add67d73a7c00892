//! A replay gives a hand-over an exception that waits, and the outbox does the rest.

use super::bulk::BulkAction;
use crate::{
    event::{Route, State, StoredEvent},
    host::{LedgerHost, Result},
    ledger::{
        state::{Context, EventStatus, Role, Unsaved},
        store::{exceptions::Exception, hash, log},
    },
    protocol::{LedgerError, Selection},
};
use hooksill_config::{Destination, Source};

pub struct Replay<'a, H> {
    host: &'a H,
    source: &'a Source,
    only: Option<&'a Destination>,
    /// The state of the hand-overs to repeat.
    state: Option<State>,
    as_new: bool,
}

impl<'a, H: LedgerHost> Replay<'a, H> {
    pub fn new(context: &'a Context<H>, on: &Selection, as_new: bool) -> Result<Self, LedgerError> {
        if context.settings()?.role == Role::Removed {
            return Err(LedgerError::SourceRemoved);
        }
        let source = context.source()?;
        let only = match on.destination() {
            Some(name) => Some(source.destination(name).ok_or(LedgerError::NoSuchDestination)?),
            None => None,
        };
        Ok(Self { host: &context.host, source, only, state: on.state(), as_new })
    }

    /// A replay goes to the destination that was named, or else to those that wanted the event, or
    /// if none did, to any.
    fn is_asked_for(&self, event: &EventStatus, to: &Destination) -> bool {
        let state = event.state_at(&to.name);
        let is_meant = match self.only {
            Some(only) => only.name == to.name,
            None => state != State::Skipped || event.states.is_empty(),
        };
        is_meant && state != State::Waiting && self.state.is_none_or(|wanted| wanted == state)
    }

    /// The route to a destination that had skipped an event, if it wants the event now. `body` is
    /// read once, and only if that is needed.
    fn new_route(
        &self,
        event: &StoredEvent,
        to: &Destination,
        body: &mut Option<Vec<u8>>,
    ) -> Result<Option<Route>> {
        let needs_body =
            Route::reads_body(to) && to.filter.wants_type(event.metadata.kind.as_deref());
        if needs_body && body.is_none() {
            *body = Some(log::body(self.host, event)?);
        }
        let route = Route::to(to, &event.metadata, body.as_deref().unwrap_or_default());
        Ok(route.filter(|route| !(route.skip_stale && event.stale)))
    }

    fn put(
        &self,
        unsaved: &mut Unsaved,
        mut event: EventStatus,
        exceptions: Vec<Exception>,
    ) -> Result<()> {
        let now = self.host.now();
        let suffix = hex::encode(self.host.random()?);
        for mut exception in exceptions {
            if self.as_new {
                exception.replay_key = Some(format!("{}-{suffix}", event.row.event.metadata.key));
            } else if event.state_at(&exception.destination) == State::Delivered {
                // Only a replay as new that never got through is still owed as new.
                exception.replay_key = None;
            }
            exception.state = State::Waiting;
            exception.at = now;
            exception.replayed_at = Some(now);
            exception.tries = 0;
            unsaved.put_exception(self.host, &mut event, &exception, now)?;
        }
        Ok(())
    }
}

impl<H: LedgerHost> BulkAction for Replay<'_, H> {
    /// One exception for each destination that is to get the event.
    type Change = Vec<Exception>;

    fn plan(&self, event: &EventStatus, bytes_read: &mut usize) -> Result<Option<Vec<Exception>>> {
        if !event.row.has_body {
            return Ok(None);
        }
        let mut exceptions = Vec::new();
        let mut body = None;
        for to in self.source.destinations.iter().filter(|to| self.is_asked_for(event, to)) {
            let mut exception = event.exception_or_new(&to.name, self.host.now());
            if event.state_at(&to.name) == State::Skipped {
                let Some(route) = self.new_route(&event.row.event, to, &mut body)? else {
                    continue;
                };
                exception.ordering_key = route.ordering_key.as_deref().map(hash);
            }
            exceptions.push(exception);
        }
        *bytes_read += body.map_or(0, |body| body.len());
        Ok((!exceptions.is_empty()).then_some(exceptions))
    }

    fn apply(
        &self,
        unsaved: &mut Unsaved,
        changes: Vec<(EventStatus, Vec<Exception>)>,
    ) -> Result<()> {
        changes.into_iter().try_for_each(|(event, exceptions)| self.put(unsaved, event, exceptions))
    }

    fn objection(&self, event: &EventStatus) -> Option<LedgerError> {
        let is_waiting = match self.only {
            Some(to) => event.state_at(&to.name) == State::Waiting,
            None => event.is_waiting(),
        };
        Some(if is_waiting {
            LedgerError::StillWaiting
        } else if event.row.has_body {
            LedgerError::NotWanted
        } else {
            LedgerError::NothingToReplay
        })
    }

    fn is_repeat(&self, event: &EventStatus, exceptions: &Vec<Exception>) -> bool {
        let was_delivered = |one: &Exception| event.state_at(&one.destination) == State::Delivered;
        !self.as_new && exceptions.iter().any(was_delivered)
    }
}
