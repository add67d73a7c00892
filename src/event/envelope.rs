//! The queue message. Its fields are public contract.

use super::{
    headers::Headers,
    metadata::{Metadata, Origin},
    stored::StoredEvent,
};
use crate::host::Result;
use base64::{Engine, engine::general_purpose::STANDARD};
use hooksill_core::timestamp::rfc3339;
use serde::Serialize;

/// Queues take 128,000 bytes, less about 100 for their own metadata.
pub const MAX_BYTES: usize = 127_000;

/// One event, as the Worker puts it on the queue. It has exactly one of the three bodies.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Envelope<'a> {
    #[cfg_attr(test, ts(type = "1"))]
    version: u8,
    /// The same on every hand-over of this event.
    key: &'a str,
    /// Dedupe on this. It is `key`, except in a replay as new. An older message may lack it, and
    /// also `destination` and `tenant`.
    #[cfg_attr(test, ts(optional, as = "Option<String>"))]
    idempotency_key: &'a str,
    source: &'a str,
    #[cfg_attr(test, ts(optional, as = "Option<String>"))]
    destination: &'a str,
    #[cfg_attr(test, ts(optional = nullable))]
    tenant: Option<&'a str>,
    id: Option<&'a str>,
    #[serde(rename = "type")]
    kind: Option<&'a str>,
    /// RFC 3339.
    received_at: String,
    /// The order of arrival within the source; `null` with `dedupe = "kv"`.
    sequence: Option<i64>,
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    headers: &'a Headers,
    #[cfg_attr(test, ts(inline))]
    origin: Origin,
    /// Whether a newer event for the same object came first.
    stale: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    body: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    body_base64: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    body_path: Option<&'a str>,
}

impl<'a> Envelope<'a> {
    pub fn stored(source: &'a str, destination: &'a str, event: &'a StoredEvent) -> Self {
        Self {
            idempotency_key: event.idempotency_key(),
            sequence: Some(event.sequence),
            stale: event.stale,
            ..Self::new(source, destination, &event.metadata)
        }
    }

    /// The envelope of an event that no ledger has seen.
    pub fn new(source: &'a str, destination: &'a str, metadata: &'a Metadata) -> Self {
        Self {
            version: 1,
            key: &metadata.key,
            idempotency_key: &metadata.key,
            source,
            destination,
            tenant: metadata.tenant.as_deref(),
            id: metadata.id.as_deref(),
            kind: metadata.kind.as_deref(),
            received_at: rfc3339(metadata.received_at),
            sequence: None,
            headers: &metadata.headers,
            origin: metadata.origin,
            stale: false,
            body: None,
            body_base64: None,
            body_path: None,
        }
    }

    /// The message with the body inside it, if that fits.
    pub fn with_body(mut self, body: &'a [u8]) -> Result<Option<String>> {
        if body.len() > MAX_BYTES {
            return Ok(None);
        }
        match str::from_utf8(body) {
            Ok(text) => self.body = Some(text),
            Err(_) => self.body_base64 = Some(STANDARD.encode(body)),
        }
        Ok(Some(serde_json::to_string(&self)?).filter(|message| message.len() <= MAX_BYTES))
    }

    pub fn with_path(self, path: &'a str) -> Result<String> {
        Ok(serde_json::to_string(&Self { body_path: Some(path), ..self })?)
    }
}
