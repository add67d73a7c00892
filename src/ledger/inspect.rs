//! Lists and shows events, and serves their bodies.

use super::{
    context::Context,
    journal::Journal,
    search::{self, Page},
    store::{Direction, exceptions::KEPT_ATTEMPTS, log::Headers},
    tracked::Tracked,
};
use crate::{
    event::{Origin, State, StoredEvent},
    host::{LedgerHost, Sql},
    protocol::{
        Attempt, EventDetail, EventPage, EventSummary, Filter, GetEvent, HandOver, LedgerError,
        ListEvents, ReadEvents, WholeEvent, WholeEvents,
    },
};
use hooksill_core::timestamp::rfc3339;
use std::collections::BTreeMap;
use subtle::ConstantTimeEq;

const READ_PER_CALL: usize = 200;

type Result<T> = std::result::Result<T, LedgerError>;

pub fn find(context: &Context<impl LedgerHost>, sequence: i64) -> Result<Tracked> {
    let found = context.journal().tracked(&context.host, &[sequence], Headers::With)?.pop();
    found.ok_or(LedgerError::NoSuchEvent)
}

/// It may be one that is no longer configured, while events name it.
pub fn check_destination(context: &Context<impl LedgerHost>, name: Option<&str>) -> Result<()> {
    let is_known = |name| {
        context.journal().progress.tracks.contains_key(name)
            || context.source().is_ok_and(|source| source.destination(name).is_some())
    };
    name.is_none_or(is_known).then_some(()).ok_or(LedgerError::NoSuchDestination)
}

fn page(
    context: &Context<impl LedgerHost>,
    filter: &Filter,
    size: (Direction, usize),
) -> Result<Page> {
    check_destination(context, filter.destination.as_deref())?;
    // With a destination and no state, it lists what that destination wanted.
    let wanted_by = filter.destination.as_ref().filter(|_| filter.state.is_none());
    let is_wanted = |event: &Tracked| wanted_by.is_none_or(|name| event.states.contains_key(name));
    Ok(search::page(&context.host, &context.journal(), filter, size, is_wanted)?)
}

pub fn list(context: &Context<impl LedgerHost>, call: &ListEvents) -> Result<EventPage> {
    let Page { events, next } = page(context, &call.filter, (Direction::NewestFirst, call.limit))?;
    Ok(EventPage { events: events.into_iter().map(|one| summary(context, one)).collect(), next })
}

pub fn read(
    context: &Context<impl LedgerHost>,
    ReadEvents { filter, body_limit }: &ReadEvents,
    attached: &mut Vec<u8>,
) -> Result<WholeEvents> {
    let page = page(context, filter, (Direction::OldestFirst, READ_PER_CALL))?;
    let mut read = WholeEvents { events: Vec::new(), next: page.next };
    for found in page.events {
        let (sequence, size) = (found.sequence(), found.row.event.size);
        if found.row.has_body && size <= *body_limit && attached.len() + size > *body_limit {
            read.next = Some(sequence - 1);
            break;
        }
        read.events.push(whole(context, find(context, sequence)?, *body_limit, attached)?);
    }
    Ok(read)
}

pub fn detail(
    context: &Context<impl LedgerHost>,
    call: &GetEvent,
    attached: &mut Vec<u8>,
) -> Result<EventDetail> {
    let event = find(context, call.sequence)?;
    let attempts = attempts(&context.host, &context.journal(), &event)?;
    let paused = event.states.keys().filter(|name| context.is_paused(name)).cloned().collect();
    Ok(EventDetail { attempts, paused, event: whole(context, event, call.body_limit, attached)? })
}

fn whole(
    context: &Context<impl LedgerHost>,
    mut event: Tracked,
    body_limit: usize,
    attached: &mut Vec<u8>,
) -> Result<WholeEvent> {
    let is_body_attached = event.row.has_body && event.row.event.size <= body_limit;
    if is_body_attached {
        attached.extend(context.journal().log(&context.host).body(&event.row.event)?);
    }
    let headers = std::mem::take(&mut event.row.event.metadata.headers);
    Ok(WholeEvent { summary: summary(context, event), headers, is_body_attached })
}

fn attempts(sql: &impl Sql, journal: &Journal, event: &Tracked) -> Result<Vec<Attempt>> {
    let (sequence, mut all) = (event.sequence(), Vec::new());
    for name in event.states.keys() {
        let mut own = Vec::from_iter(journal.first_try(sql, name, sequence)?);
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

pub fn summary(context: &Context<impl LedgerHost>, event: Tracked) -> EventSummary {
    let hand_overs = event.states.keys().map(|name| (name.clone(), hand_over(&event, name)));
    let mut destinations: BTreeMap<_, _> = hand_overs.collect();
    let due_at = destinations.values().filter_map(|to| to.due_at.clone()).min();
    for (name, to) in &mut destinations {
        let is_configured = context.source().is_ok_and(|source| source.destination(name).is_some());
        to.due_at.take_if(|_| context.is_paused(name) || !is_configured);
    }
    let (state, is_replayed) = (event.state(), event.exceptions.iter().any(|one| one.is_replay()));
    let StoredEvent { sequence, metadata, size, stale, .. } = event.row.event;
    EventSummary {
        sequence,
        key: metadata.key,
        tenant: metadata.tenant,
        id: metadata.id,
        kind: metadata.kind,
        received_at: rfc3339(metadata.received_at),
        state,
        origin: if is_replayed { Origin::Replay } else { metadata.origin },
        stale,
        size,
        has_body: event.row.has_body,
        tries: destinations.values().map(|to| to.tries).max().unwrap_or(0),
        due_at,
        destinations,
    }
}

fn hand_over(event: &Tracked, destination: &str) -> HandOver {
    let (row, state) = (&event.row, event.state_at(destination));
    let (tries, due_at) = match event.exception(destination) {
        Some(exception) => (exception.tries, (!exception.is_held).then_some(exception.at)),
        None if state == State::Delivered => (1, None),
        None => (
            0,
            (row.routes.get(destination) == Some(&None)).then_some(row.event.metadata.received_at),
        ),
    };
    HandOver { state, tries, due_at: due_at.filter(|_| state == State::Waiting).map(rfc3339) }
}
