//! Appends an event and its body to the log, whole or not at all, unless its key is known.

use super::{
    state::{Context, Cursors},
    store::{
        catalog::{self, BLOCK},
        hash,
        log::{self, Arrival},
        nonces,
    },
};
use crate::{
    event::{Event, StoredEvent, Version},
    host::{HOUR, LedgerHost, Result},
    protocol::Admission,
};

pub fn admit(context: &Context<impl LedgerHost>, event: &Event, body: &[u8]) -> Result<Admission> {
    let host = &context.host;
    if let Some(nonce) = &event.nonce
        && nonces::has(host, nonce)?
    {
        return Ok(Admission::Duplicate);
    }
    // Looking first keeps duplicates answerable when storage is full.
    if is_known(context, &event.metadata().key)? {
        spend_nonce(host, event)?;
        return Ok(Admission::Duplicate);
    }
    let newest = match &event.version {
        Some(version) => if_newest(context, version)?,
        None => None,
    };
    let stale = event.version.is_some() && newest.is_none();
    let arrival = arrival(&context.cursors(), event, stale);
    let stored = StoredEvent {
        sequence: arrival.sequence,
        metadata: event.metadata().clone(),
        size: body.len(),
        stale,
        token: hex::encode(host.random()?),
        replay_key: None,
    };
    let block = arrival.sequence / BLOCK;
    let ends_block = arrival.sequence == *catalog::sequences_in(block).end();
    host.transaction(|| {
        log::append(host, &arrival, &stored, newest, body)?;
        spend_nonce(host, event)?;
        if ends_block { catalog::put(host, block) } else { Ok(()) }
    })?;
    context.in_memory(|unsaved| {
        unsaved.arrive(&arrival, host.now());
        // However long nothing leaves, a restart then has one block to count again at most.
        if ends_block {
            unsaved.save_at = Some(host.now());
        }
    });
    Ok(Admission::New)
}

/// Whether an event with this dedupe key has been admitted.
pub fn is_known(context: &Context<impl LedgerHost>, key: &str) -> Result<bool> {
    if log::sequence_of(&context.host, key)?.is_some() {
        return Ok(true);
    }
    context.migration.get().map_or(Ok(false), |migration| migration.has_key(&context.host, key))
}

fn spend_nonce(host: &impl LedgerHost, event: &Event) -> Result<()> {
    event.nonce.as_ref().map_or(Ok(()), |nonce| nonces::add(host, nonce, host.now()))
}

/// The version to remember, or `None` if a newer one came first.
fn if_newest(context: &Context<impl LedgerHost>, version: &Version) -> Result<Option<Version>> {
    let mut known = log::newest_version(&context.host, &version.object)?;
    if let (None, Some(migration)) = (&known, context.migration.get()) {
        known = migration.newest_version(&context.host, &version.object)?;
    }
    if known.as_ref().is_some_and(|known| known.is_newer_than(version)) {
        return Ok(None);
    }
    let sequence = version.sequence.or(known.and_then(|known| known.sequence));
    Ok(Some(Version { sequence, ..version.clone() }))
}

/// The event's place at the end of the log.
fn arrival(cursors: &Cursors, event: &Event, stale: bool) -> Arrival {
    let sequence = cursors.head + 1;
    // Time never goes back, so that a range of times is a range of sequences.
    let received_at = event.metadata().received_at.max(cursors.head_at);
    let is_same_hour = received_at / HOUR == cursors.head_at / HOUR && cursors.first_of_hour > 0;
    let routes = event.routes.iter().filter(|route| !(stale && route.skip_stale));
    Arrival {
        sequence,
        received_at,
        first_of_hour: if is_same_hour { cursors.first_of_hour } else { sequence },
        origin: event.metadata().origin,
        routes: routes
            .map(|route| (route.destination.clone(), route.ordering_key.as_deref().map(hash)))
            .collect(),
    }
}
