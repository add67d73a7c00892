//! POSTs one event at a time to the user's backend, signed anew.

use super::{
    batch::{Batch, Destination, ReadBody},
    outcome::{Outcome, retry_after},
};
use crate::{
    event::StoredEvent,
    host::{Fault, LedgerHost, Outgoing, Result},
};
use hooksill_config::Forward;
use hooksill_core::{forward::Forwarded, timestamp::rfc3339};

/// Cloudflare's limit on connections that wait at once.
const REQUESTS_AT_ONCE: usize = 6;

pub struct ToBackend<'a, H> {
    pub host: &'a H,
    pub source: &'a str,
    pub to: &'a Forward,
}

impl<H: LedgerHost> Destination for ToBackend<'_, H> {
    fn calls_at_once(&self) -> usize {
        REQUESTS_AT_ONCE
    }

    fn events_per_call(&self) -> usize {
        1
    }

    fn pack(&self, event: &StoredEvent, _: &[&StoredEvent], body: ReadBody) -> Result<Batch<'_>> {
        let (metadata, body) = (&event.metadata, body(event)?);
        let forwarded = Forwarded {
            key: &metadata.key,
            source: self.source,
            id: metadata.id.as_deref(),
            kind: metadata.kind.as_deref(),
            received_at: &rfc3339(metadata.received_at),
            sequence: event.sequence,
            headers: &metadata.headers,
            origin: metadata.origin.name(),
            stale: event.stale,
            body: &body,
        };
        let headers = self.to.forwarder.headers(&forwarded, self.host.now());
        let headers = headers.map_err(|error| Fault(error.to_string()))?;
        let request = Outgoing { url: &self.to.url, headers, body: Some(body), reply_limit: 0 };
        let send = Box::pin(self.post(request));
        Ok(Batch { events: 1, linked: Vec::new(), linger_ms: None, send })
    }
}

impl<H: LedgerHost> ToBackend<'_, H> {
    async fn post(&self, request: Outgoing<'_>) -> Outcome {
        match self.host.within(self.to.timeout_ms, self.host.fetch(request)).await {
            None => Outcome::failed(&format!("no answer in {} ms", self.to.timeout_ms)),
            Some(Err(Fault(detail))) => Outcome::failed(&detail),
            Some(Ok(reply)) => Outcome {
                ok: (200..300).contains(&reply.status),
                status: Some(reply.status),
                detail: (300..400)
                    .contains(&reply.status)
                    .then(|| "redirects are not followed".into()),
                retry_after: retry_after(reply.retry_after.as_deref(), self.host.now()),
            },
        }
    }
}
