//! A replay gives a hand-over an exception that waits, and the outbox does the rest.

use super::{
    context::Context,
    inspect::find,
    journal::Journal,
    search,
    store::{Direction, exceptions::Exception, hash, release1},
    tracked::Tracked,
};
use crate::{
    event::{Route, State},
    host::{LedgerHost, Result},
    protocol::{LedgerError, ReplayEvent, ReplayEvents, ReplayOptions, Replayed},
};
use hooksill_config::{DEFAULT_DESTINATION, Destination, Source};

const EVENTS_PER_CALL: usize = 1000;
/// Of the bodies that one call reads, to route events to a destination that is new to them.
const BYTES_PER_CALL: usize = 32 * 1024 * 1024;

const WARNING: &str = "Events that were delivered go again under the same idempotency key, so a \
    consumer that dedupes may drop them as repeats. Use --as-new (asNew=true) to have them run again.";

pub fn one(
    context: &Context<impl LedgerHost>,
    call: &ReplayEvent,
) -> Result<Replayed, LedgerError> {
    let replay = Replay::new(context, call.destination.as_deref(), None, call.options)?;
    let event = find(context, call.sequence)?;
    let is_waiting =
        replay.only.map_or(event.is_waiting(), |to| event.state_at(&to.name) == State::Waiting);
    let has_body = event.row.has_body;
    match replay.run(vec![event], None)? {
        replayed if replayed.replayed > 0 => Ok(replayed),
        _ if is_waiting => Err(LedgerError::StillWaiting),
        _ if !has_body => Err(LedgerError::NothingToReplay),
        _ => Err(LedgerError::NotWanted),
    }
}

pub fn matching(
    context: &Context<impl LedgerHost>,
    ReplayEvents { filter, options }: &ReplayEvents,
) -> Result<Replayed, LedgerError> {
    let replay = Replay::new(context, filter.destination.as_deref(), filter.state, *options)?;
    let size = (Direction::OldestFirst, EVENTS_PER_CALL);
    let page = search::page(&context.host, &context.journal(), filter, size, |_| true)?;
    Ok(replay.run(page.events, page.next)?)
}

struct Replay<'a, H> {
    context: &'a Context<H>,
    source: &'a Source,
    only: Option<&'a Destination>,
    /// Of the hand-overs to repeat.
    state: Option<State>,
    options: ReplayOptions,
}

impl<'a, H: LedgerHost> Replay<'a, H> {
    fn new(
        context: &'a Context<H>,
        destination: Option<&str>,
        state: Option<State>,
        options: ReplayOptions,
    ) -> Result<Self, LedgerError> {
        let source = context.source()?;
        let only =
            destination.map(|name| source.destination(name).ok_or(LedgerError::NoSuchDestination));
        Ok(Self { context, source, only: only.transpose()?, state, options })
    }

    fn run(&self, events: Vec<Tracked>, mut next: Option<i64>) -> Result<Replayed> {
        let ReplayOptions { dry_run, as_new } = self.options;
        let (mut chosen, mut skipped, mut bytes) = (Vec::new(), 0, 0);
        for event in events {
            if bytes > BYTES_PER_CALL {
                next = Some(event.sequence() - 1);
                break;
            }
            match self.exceptions(&event, &mut bytes)? {
                exceptions if exceptions.is_empty() => skipped += 1,
                exceptions => chosen.push((event, exceptions)),
            }
        }
        let repeats = |(event, exceptions): &(Tracked, Vec<Exception>)| {
            exceptions.iter().any(|one| event.state_at(&one.destination) == State::Delivered)
        };
        let warning = (!dry_run && !as_new && chosen.iter().any(repeats)).then(|| WARNING.into());
        let replayed = chosen.len();
        if !dry_run && replayed > 0 {
            self.context.commit(|journal| {
                chosen
                    .into_iter()
                    .try_for_each(|(event, exceptions)| self.put(journal, event, exceptions))
            })?;
        }
        Ok(Replayed { replayed, skipped, dry_run, next, warning })
    }

    /// One for each destination that is to get the event: the one that was named, or else those
    /// that wanted it, or if none did, those that want it now.
    fn exceptions(&self, event: &Tracked, bytes_read: &mut usize) -> Result<Vec<Exception>> {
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
                let route = Route::to(to, kind, body.as_deref().unwrap_or_default());
                let Some(route) = route.filter(|route| !(route.skip_stale && stored.stale)) else {
                    continue;
                };
                exception.ordering_key = route.ordering_key.as_deref().map(hash);
            }
            exceptions.push(exception);
        }
        Ok(exceptions)
    }

    fn put(
        &self,
        journal: &mut Journal,
        mut event: Tracked,
        exceptions: Vec<Exception>,
    ) -> Result<()> {
        let (host, now) = (&self.context.host, self.context.host.now());
        let new_key = format!("{}-{}", event.row.event.metadata.key, hex::encode(host.random()?));
        let is_old = event.sequence() <= journal.progress.release_1_through;
        let old_key = if is_old { release1::reopen(host, event.sequence())? } else { None };
        for exception in exceptions {
            let exception = Exception {
                state: State::Waiting,
                at: now,
                ordering_key: exception
                    .ordering_key
                    .or(old_key.filter(|_| exception.destination == DEFAULT_DESTINATION)),
                is_replay: true,
                replay_key: self.options.as_new.then(|| new_key.clone()),
                tries: 0,
                ..exception
            };
            journal.put_exception(host, &mut event, &exception, now)?;
        }
        Ok(())
    }
}
