//! A batch of envelopes, for the destinations that take them.

use super::{
    outcome::Outcome,
    transport::{Batch, ReadBody},
};
use crate::{
    event::{
        StoredEvent,
        envelope::{self, Envelope},
    },
    host::{Fault, Result, Runtime},
};

/// The limit of a queue's batch, and of a workflow's.
pub const PER_BATCH: usize = 100;
/// A queue's batch may be 256 KB, with about 100 bytes of metadata for each message.
const BATCH_BYTES: usize = 240_000;
const PATIENCE_MS: u64 = 10_000;

#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub source: &'a str,
    pub destination: &'a str,
}

/// Packs as many of `events` as fit. `send` gets their envelopes, as JSON.
pub fn pack<'a, 'e>(
    host: &'a impl Runtime,
    Address { source, destination }: Address,
    events: impl Iterator<Item = &'e StoredEvent>,
    body: ReadBody,
    send: impl AsyncFnOnce(Vec<String>) -> Result<()> + 'a,
) -> Result<Batch<'a>> {
    let (mut messages, mut linked, mut bytes) = (Vec::new(), Vec::new(), 0);
    for event in events {
        let envelope = || Envelope::stored(source, destination, event);
        let may_fit = event.size <= envelope::MAX_BYTES;
        let inline = if may_fit { envelope().with_body(&body(event)?)? } else { None };
        let is_linked = inline.is_none();
        let path = || format!("/bodies/{source}/{}", event.body_name());
        let message = inline.map_or_else(|| envelope().with_path(&path()), Ok)?;
        bytes += message.len();
        if bytes > BATCH_BYTES {
            break;
        }
        linked.extend(is_linked.then_some(event.sequence));
        messages.push(message);
    }
    Ok(Batch {
        events: messages.len(),
        linked,
        has_room: messages.len() < PER_BATCH && bytes + envelope::MAX_BYTES <= BATCH_BYTES,
        send: Box::pin(async move {
            match host.within(PATIENCE_MS, send(messages)).await {
                Some(Ok(())) => Outcome { ok: true, ..Outcome::default() },
                Some(Err(Fault(detail))) => Outcome::failed(&detail),
                None => Outcome::timed_out(PATIENCE_MS),
            }
        }),
    })
}
