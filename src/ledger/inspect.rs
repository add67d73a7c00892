//! Lists and shows events, and serves and erases their bodies.

use super::{
    context::Context,
    journal::Journal,
    search,
    store::{Direction, exceptions::KEPT_ATTEMPTS, log::Headers, release1},
    tracked::Tracked,
};
use crate::{
    event::{Origin, State, StoredEvent},
    host::{LedgerHost, Sql},
    protocol::{
        Attempt, EventDetail, EventPage, EventSummary, GetEvent, HandOver, LedgerError, ListEvents,
    },
};
use hooksill_config::DEFAULT_DESTINATION;
use hooksill_core::timestamp::rfc3339;
use std::collections::BTreeMap;
use subtle::ConstantTimeEq;

type Result<T> = std::result::Result<T, LedgerError>;

pub fn find(context: &Context<impl LedgerHost>, sequence: i64) -> Result<Tracked> {
    let found = context.journal().tracked(&context.host, &[sequence], Headers::With)?.pop();
    found.ok_or(LedgerError::NoSuchEvent)
}

pub fn list(
    context: &Context<impl LedgerHost>,
    ListEvents { filter, limit }: &ListEvents,
) -> Result<EventPage> {
    let is_unknown = |name: &String| {
        !context.journal().progress.tracks.contains_key(name)
            && context.source().is_ok_and(|source| source.destination(name).is_none())
    };
    if filter.destination.as_ref().is_some_and(is_unknown) {
        return Err(LedgerError::NoSuchDestination);
    }
    // With a destination and no state, it lists what that destination wanted.
    let wanted_by = filter.destination.as_ref().filter(|_| filter.state.is_none());
    let is_wanted = |event: &Tracked| wanted_by.is_none_or(|name| event.states.contains_key(name));
    let size = (Direction::NewestFirst, *limit);
    let page = search::page(&context.host, &context.journal(), filter, size, is_wanted)?;
    Ok(EventPage { events: page.events.into_iter().map(summary).collect(), next: page.next })
}

pub fn detail(
    context: &Context<impl LedgerHost>,
    call: &GetEvent,
    attached: &mut Vec<u8>,
) -> Result<EventDetail> {
    let (mut event, journal) = (find(context, call.sequence)?, context.journal());
    let is_body_attached = event.row.has_body && event.row.event.size <= call.body_limit;
    if is_body_attached {
        *attached = journal.log(&context.host).body(&event.row.event)?;
    }
    Ok(EventDetail {
        attempts: attempts(&context.host, &journal, &event)?,
        headers: std::mem::take(&mut event.row.event.metadata.headers),
        summary: summary(event),
        is_body_attached,
    })
}

fn attempts(sql: &impl Sql, journal: &Journal, event: &Tracked) -> Result<Vec<Attempt>> {
    let (sequence, mut all) = (event.sequence(), Vec::new());
    for name in event.states.keys() {
        let mut own = match sequence <= journal.progress.release_1_through {
            true if name == DEFAULT_DESTINATION => release1::attempts(sql, sequence)?,
            _ => journal.first_try(sql, name, sequence)?.into_iter().collect(),
        };
        own.extend(event.exception(name).iter().flat_map(|exception| exception.attempts.clone()));
        all.extend(own.drain(own.len().saturating_sub(KEPT_ATTEMPTS)..));
    }
    all.sort_by(|a, b| a.at.cmp(&b.at));
    Ok(all)
}

pub fn body(context: &Context<impl LedgerHost>, sequence: i64) -> Result<Vec<u8>> {
    let row =
        Some(find(context, sequence)?.row).filter(|row| row.has_body).ok_or(LedgerError::NoBody)?;
    Ok(context.journal().log(&context.host).body(&row.event)?)
}

/// A body for whoever knows its path. Every way of being wrong looks the same.
pub fn download(context: &Context<impl LedgerHost>, body_name: &str) -> Result<Vec<u8>> {
    let sequence = StoredEvent::sequence_in(body_name).ok_or(LedgerError::NoSuchEvent)?;
    let row = find(context, sequence)?.row;
    if !row.has_body || row.event.body_name().as_bytes().ct_ne(body_name.as_bytes()).into() {
        return Err(LedgerError::NoSuchEvent);
    }
    Ok(context.journal().log(&context.host).body(&row.event)?)
}

pub fn erase(context: &Context<impl LedgerHost>, sequence: i64) -> Result<EventSummary> {
    let (host, event) = (&context.host, find(context, sequence)?);
    if event.is_waiting() {
        return Err(LedgerError::StillWaiting);
    }
    context.commit(|journal| {
        // A dead event was kept only so that it could be replayed.
        journal.finish(sequence, host.now());
        journal.log(host).drop_bodies(&[&event.row.event])
    })?;
    Ok(summary(find(context, sequence)?))
}

fn summary(event: Tracked) -> EventSummary {
    let hand_overs = event.states.keys().map(|name| (name.clone(), hand_over(&event, name)));
    let destinations: BTreeMap<_, _> = hand_overs.collect();
    let (state, is_replayed) = (event.state(), event.exceptions.iter().any(|one| one.is_replay));
    let StoredEvent { sequence, metadata, size, stale, .. } = event.row.event;
    EventSummary {
        sequence,
        key: metadata.key,
        id: metadata.id,
        kind: metadata.kind,
        received_at: rfc3339(metadata.received_at),
        state,
        origin: if is_replayed { Origin::Replay } else { metadata.origin },
        stale,
        size,
        has_body: event.row.has_body,
        tries: destinations.values().map(|to| to.tries).max().unwrap_or(0),
        due_at: destinations.values().filter_map(|to| to.due_at.clone()).min(),
        destinations,
    }
}

fn hand_over(event: &Tracked, destination: &str) -> HandOver {
    let (row, state) = (&event.row, event.state_at(destination));
    let (tries, due_at) = match event.exception(destination) {
        Some(exception) => (exception.tries, (!exception.is_held).then_some(exception.at)),
        None if state == State::Delivered => (row.tries, None),
        None => (
            0,
            (row.routes.get(destination) == Some(&None)).then_some(row.event.metadata.received_at),
        ),
    };
    HandOver { state, tries, due_at: due_at.filter(|_| state == State::Waiting).map(rfc3339) }
}
