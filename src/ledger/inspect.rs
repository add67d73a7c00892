//! Lists and shows events, and serves and erases their bodies.

use super::store::{
    bodies,
    events::{self, EventRow},
    search::{self, Direction},
};
use crate::{
    event::{State, StoredEvent},
    host::Sql,
    protocol::{EventDetail, EventPage, EventSummary, GetEvent, LedgerError, ListEvents},
};
use hooksill_core::timestamp::rfc3339;
use subtle::ConstantTimeEq;

type Result<T> = std::result::Result<T, LedgerError>;

pub fn find(sql: &impl Sql, sequence: i64) -> Result<EventRow> {
    events::get(sql, sequence)?.ok_or(LedgerError::NoSuchEvent)
}

pub fn list(sql: &impl Sql, call: &ListEvents) -> Result<EventPage> {
    let page = search::page(sql, &call.filter, Direction::NewestFirst, call.limit)?;
    Ok(EventPage { events: page.rows.into_iter().map(summary).collect(), next: page.next })
}

pub fn detail(sql: &impl Sql, call: &GetEvent, attached: &mut Vec<u8>) -> Result<EventDetail> {
    let row = find(sql, call.sequence)?;
    let is_body_attached = row.has_body && row.event.size <= call.body_limit;
    if is_body_attached {
        *attached = bodies::read(sql, &row.event)?;
    }
    Ok(EventDetail {
        headers: row.event.metadata.headers.clone(),
        attempts: events::attempts(sql, call.sequence)?,
        summary: summary(row),
        is_body_attached,
    })
}

pub fn body(sql: &impl Sql, sequence: i64) -> Result<Vec<u8>> {
    let row = Some(find(sql, sequence)?).filter(|row| row.has_body).ok_or(LedgerError::NoBody)?;
    Ok(bodies::read(sql, &row.event)?)
}

/// A body for whoever knows its path. Every way of being wrong looks the same.
pub fn download(sql: &impl Sql, body_name: &str) -> Result<Vec<u8>> {
    let row = find(sql, StoredEvent::sequence_in(body_name).ok_or(LedgerError::NoSuchEvent)?)?;
    if !row.has_body || row.event.body_name().as_bytes().ct_ne(body_name.as_bytes()).into() {
        return Err(LedgerError::NoSuchEvent);
    }
    Ok(bodies::read(sql, &row.event)?)
}

pub fn erase(sql: &impl Sql, sequence: i64) -> Result<EventSummary> {
    if find(sql, sequence)?.state == State::Waiting {
        return Err(LedgerError::StillWaiting);
    }
    events::drop_body(sql, sequence)?;
    Ok(summary(find(sql, sequence)?))
}

fn summary(EventRow { event, state, has_body, tries, due_at, .. }: EventRow) -> EventSummary {
    EventSummary {
        sequence: event.sequence,
        key: event.metadata.key,
        id: event.metadata.id,
        kind: event.metadata.kind,
        received_at: rfc3339(event.metadata.received_at),
        state,
        origin: event.metadata.origin,
        stale: event.stale,
        size: event.size,
        has_body,
        tries,
        due_at: due_at.map(rfc3339),
    }
}
