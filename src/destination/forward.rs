//! POSTs one event at a time to the user's backend or service, signed anew.

use super::{
    outcome::{Outcome, retry_after},
    transport::{Address, Batch, ReadBody, Transport},
};
use crate::{
    event::StoredEvent,
    host::{Fault, Fetch, LedgerHost, Outgoing, Result, Runtime},
};
use hooksill_config::{BARE_IP, Forward, SAME_ZONE, is_bare_ip};
use hooksill_core::{forward::Forwarded, timestamp::rfc3339};

pub struct ToBackend<'a, H> {
    pub host: &'a H,
    pub address: Address<'a>,
    pub to: &'a Forward,
}

impl<'a, H: LedgerHost> Transport<'a> for ToBackend<'a, H> {
    fn events_per_call(&self) -> usize {
        1
    }

    fn pack(&self, event: &StoredEvent, _: &[StoredEvent], body: ReadBody) -> Result<Batch<'a>> {
        let Self { host, address, to } = self;
        let metadata = &event.metadata;
        let body = body(event)?;
        let forwarded = Forwarded {
            key: &metadata.key,
            idempotency_key: event.idempotency_key(),
            source: address.source,
            destination: address.destination,
            tenant: metadata.tenant.as_deref(),
            id: metadata.id.as_deref(),
            kind: metadata.kind.as_deref(),
            received_at: &rfc3339(metadata.received_at),
            sequence: event.sequence,
            headers: &metadata.headers,
            origin: metadata.origin.name(),
            stale: event.stale,
            body: &body,
        };
        let headers = to.forwarder.headers(&forwarded, host.now());
        let mut headers = headers.map_err(|error| Fault(error.to_string()))?;
        // A sender must not be able to add to a header that the backend trusts.
        headers.retain(|(name, _)| to.headers.iter().all(|(own, _)| own != name));
        headers.extend(to.headers.iter().cloned());
        let service = to.service.as_deref();
        let request = Outgoing { url: &to.url, service, headers, body: Some(body), reply_limit: 0 };
        let send = Box::pin(post(*host, request, to.timeout_ms));
        Ok(Batch { events: 1, linked: Vec::new(), has_room: false, send })
    }
}

pub async fn post(
    host: &(impl Runtime + Fetch),
    request: Outgoing<'_>,
    timeout_ms: u64,
) -> Outcome {
    let url = request.url;
    let mut outcome = match host.within(timeout_ms, host.fetch(request)).await {
        None => Outcome::timed_out(timeout_ms),
        Some(Err(Fault(detail))) => Outcome::failed(&detail),
        Some(Ok(reply)) => Outcome {
            ok: (200..300).contains(&reply.status),
            status: Some(reply.status),
            detail: match (reply.status, reply.body.as_deref().map(<[u8]>::trim_ascii)) {
                (300..400, _) => Some("redirects are not followed".into()),
                (_, Some(b"error code: 1042")) => Some(SAME_ZONE.into()),
                _ => None,
            },
            retry_after: retry_after(reply.retry_after.as_deref(), host.now()),
            is_timeout: false,
        },
    };
    if !outcome.ok && is_bare_ip(url) {
        outcome.detail = Some(BARE_IP.into());
    }
    outcome
}
