//! Stores an event and its body, whole or not at all, unless its key is known.

use super::store::{bodies, events, objects};
use crate::{
    event::{Event, Version},
    host::{LedgerHost, Result},
    protocol::Admission,
};

pub fn admit(host: &impl LedgerHost, event: &Event, body: &[u8]) -> Result<Admission> {
    // Looking first keeps duplicates out of the sequence, and answerable when storage is full.
    if events::has_key(host, &event.metadata().key)? {
        return Ok(Admission::Duplicate);
    }
    host.transaction(|| {
        let stale = event.version.as_ref().map_or(Ok(false), |version| is_stale(host, version))?;
        bodies::insert(host, events::insert(host, event, body.len(), stale)?, body)?;
        Ok(Admission::New)
    })
}

/// Whether a newer version came first. If none did, this one is recorded.
fn is_stale(host: &impl LedgerHost, version: &Version) -> Result<bool> {
    let known = objects::newest(host, &version.object)?;
    if known.as_ref().is_some_and(|known| known.is_newer_than(version)) {
        return Ok(true);
    }
    let sequence = version.sequence.or(known.and_then(|known| known.sequence));
    objects::record(host, &Version { sequence, ..version.clone() }, host.now())?;
    Ok(false)
}
