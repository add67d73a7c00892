//! Puts envelopes on a queue.

use super::{
    batch::{Batch, Destination, ReadBody},
    outcome::Outcome,
};
use crate::{
    event::{
        StoredEvent,
        envelope::{self, Envelope},
    },
    host::{Fault, LedgerHost, Result},
};

const BATCH_MESSAGES: usize = 100;
/// A batch may be 256 KB, with about 100 bytes of metadata for each message.
const BATCH_BYTES: usize = 240_000;
const PATIENCE_MS: u64 = 10_000;
/// After a batch that had room left.
const LINGER_MS: u64 = 100;

pub struct ToQueue<'a, H> {
    pub host: &'a H,
    pub source: &'a str,
    pub binding: &'a str,
}

impl<H: LedgerHost> Destination for ToQueue<'_, H> {
    /// One, so that the next batch fills up meanwhile.
    fn calls_at_once(&self) -> usize {
        1
    }

    fn events_per_call(&self) -> usize {
        BATCH_MESSAGES
    }

    fn pack(
        &self,
        first: &StoredEvent,
        others: &[&StoredEvent],
        body: ReadBody,
    ) -> Result<Batch<'_>> {
        let (mut messages, mut linked, mut bytes) = (Vec::new(), Vec::new(), 0);
        for event in [first].iter().chain(others) {
            let envelope = || Envelope::stored(self.source, event);
            let may_fit = event.size <= envelope::MAX_BYTES;
            let inline = if may_fit { envelope().with_body(&body(event)?)? } else { None };
            let is_linked = inline.is_none();
            let path = || format!("/bodies/{}/{}", self.source, event.body_name());
            let message = inline.map_or_else(|| envelope().with_path(&path()), Ok)?;
            if bytes + message.len() > BATCH_BYTES {
                break;
            }
            bytes += message.len();
            linked.extend(is_linked.then_some(event.sequence));
            messages.push(message);
        }
        let has_room =
            messages.len() < BATCH_MESSAGES && bytes + envelope::MAX_BYTES <= BATCH_BYTES;
        Ok(Batch {
            events: messages.len(),
            linked,
            linger_ms: has_room.then_some(LINGER_MS),
            send: Box::pin(self.send(messages)),
        })
    }
}

impl<H: LedgerHost> ToQueue<'_, H> {
    async fn send(&self, messages: Vec<String>) -> Outcome {
        match self.host.within(PATIENCE_MS, self.host.send(self.binding, &messages)).await {
            Some(Ok(())) => Outcome { ok: true, ..Outcome::default() },
            Some(Err(Fault(detail))) => Outcome::failed(&detail),
            None => Outcome::failed("the queue did not answer"),
        }
    }
}
