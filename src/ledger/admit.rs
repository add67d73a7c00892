//! Appends an event and its body to the log, whole or not at all, unless its key is known.

use super::{
    context::Context,
    store::{
        catalog::{self, BLOCK},
        hash,
        log::{Arrival, Log},
        nonces,
    },
};
use crate::{
    event::{Event, StoredEvent, Version},
    host::{HOUR, LedgerHost, Result},
    protocol::Admission,
};

pub fn admit(context: &Context<impl LedgerHost>, event: &Event, body: &[u8]) -> Result<Admission> {
    let (host, metadata, mut journal) = (&context.host, event.metadata(), context.journal());
    let (log, progress) = (journal.log(host), &journal.progress);
    if event.nonce.as_ref().map(|nonce| nonces::has(host, nonce)).transpose()? == Some(true) {
        return Ok(Admission::Duplicate);
    }
    let keep_nonce =
        || event.nonce.iter().try_for_each(|nonce| nonces::add(host, nonce, host.now()));
    // Looking first keeps duplicates answerable when storage is full.
    if is_known(context, &metadata.key)? {
        keep_nonce()?;
        return Ok(Admission::Duplicate);
    }
    let newest = event.version.as_ref().map(|version| if_newest(context, version)).transpose()?;
    let stale = matches!(newest, Some(None));
    let routes = event.routes.iter().filter(|route| !(stale && route.skip_stale));
    // Time never goes back, so that a range of times is a range of sequences.
    let (sequence, received_at) = (progress.head + 1, metadata.received_at.max(progress.head_at));
    let is_same_hour = received_at / HOUR == progress.head_at / HOUR && progress.first_of_hour > 0;
    let arrival = Arrival {
        sequence,
        received_at,
        first_of_hour: if is_same_hour { progress.first_of_hour } else { sequence },
        origin: metadata.origin,
        routes: routes
            .map(|to| (to.destination.clone(), to.ordering_key.as_deref().map(hash)))
            .collect(),
    };
    let stored = StoredEvent {
        sequence,
        metadata: metadata.clone(),
        size: body.len(),
        stale,
        token: hex::encode(host.random()?),
        replay_key: None,
    };
    let ends_block = (sequence + 1) % BLOCK == 0;
    host.transaction(|| {
        log.append(&arrival, &stored, newest.flatten(), body)?;
        keep_nonce()?;
        if ends_block { catalog::put(host, sequence / BLOCK) } else { Ok(()) }
    })?;
    journal.arrive(&arrival, host.now());
    // However long nothing leaves, a restart then has one block to count again at most.
    if ends_block {
        journal.save_at = Some(host.now());
    }
    Ok(Admission::New)
}

/// Whether an event with this dedupe key has been admitted.
pub fn is_known(context: &Context<impl LedgerHost>, key: &str) -> Result<bool> {
    if (Log { sql: &context.host }).has_key(key)? {
        return Ok(true);
    }
    context.migration.get().map_or(Ok(false), |migration| migration.has_key(&context.host, key))
}

/// The version to remember, or `None` if a newer one came first.
fn if_newest(context: &Context<impl LedgerHost>, version: &Version) -> Result<Option<Version>> {
    let mut known = Log { sql: &context.host }.newest_version(&version.object)?;
    if let (None, Some(migration)) = (&known, context.migration.get()) {
        known = migration.newest_version(&context.host, &version.object)?;
    }
    if known.as_ref().is_some_and(|known| known.is_newer_than(version)) {
        return Ok(None);
    }
    let sequence = version.sequence.or(known.and_then(|known| known.sequence));
    Ok(Some(Version { sequence, ..version.clone() }))
}
