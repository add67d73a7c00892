//! The admin API's replies, apart from those in `protocol` that a ledger gives whole.

use crate::{
    event::Headers,
    protocol::{self, Attempt, EventSummary, LedgerHealth, Rejection},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ErrorReply {
    pub error: &'static str,
    pub message: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SourceList {
    pub sources: Vec<Health>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Health {
    pub source: String,
    pub sender: Option<&'static str>,
    /// In the settings or the secrets, with the fix.
    pub mistake: Option<String>,
    pub dedupe: Option<DedupeKind>,
    /// The kind of the destination `default`.
    pub destination: Option<&'static str>,
    /// The kind of each destination that is configured: queue, forward, service or workflow.
    pub destinations: BTreeMap<String, &'static str>,
    /// With `dedupe = "kv"`, it holds no events.
    pub ledger: Option<LedgerHealth>,
    /// Why the ledger did not answer.
    pub ledger_error: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum DedupeKind {
    Exact,
    Kv,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EventDetail {
    #[serde(flatten)]
    summary: EventSummary,
    #[cfg_attr(test, ts(type = "Record<string, string>"))]
    headers: Headers,
    /// The last ten of each destination, oldest first.
    attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    body_base64: Option<String>,
}

impl EventDetail {
    pub fn new(detail: protocol::EventDetail, body: Vec<u8>) -> Self {
        let protocol::EventDetail { summary, headers, attempts, is_body_attached } = detail;
        let (body, body_base64) = match is_body_attached.then(|| String::from_utf8(body)) {
            Some(Ok(text)) => (Some(text), None),
            Some(Err(other)) => (None, Some(STANDARD.encode(other.as_bytes()))),
            None => (None, None),
        };
        Self { summary, headers, attempts, body, body_base64 }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RejectionList {
    pub rejections: Vec<Rejection>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Paused {
    pub paused: bool,
}
