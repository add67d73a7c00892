//! A sender at a glance, for the table of senders, the pages and the command line.

use super::Sender;
use crate::scheme::place::Place;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Summary {
    name: &'static str,
    title: String,
    algorithm: &'static str,
    is_key_pair: bool,
    /// The header or JSON pointer that holds the id.
    id: Option<String>,
    id_signed: bool,
    dedupes_on_signed: bool,
    body_signed: bool,
    needs_verify_token: bool,
    signs_url: bool,
    tolerance: Option<u64>,
    deadline_ms: u64,
    has_handshake: bool,
}

impl Sender {
    /// A [`Summary`], as JSON.
    pub fn summary(&self) -> Value {
        let scheme = self.main_scheme();
        let name = |place: &Place| match place {
            Place::Body(pointer) => pointer.to_string(),
            other => other.header_names().first().cloned().unwrap_or_default(),
        };
        json!(Summary {
            name: self.name,
            title: self.title.clone(),
            algorithm: scheme.algorithm.name(),
            is_key_pair: scheme.algorithm.is_public_key(),
            id: scheme.id.as_ref().map(name),
            id_signed: self.has_signed_id(),
            dedupes_on_signed: scheme.dedupe_on_signed,
            body_signed: scheme.signs_body(),
            needs_verify_token: self.needs_verify_token(),
            signs_url: self.signs_url(),
            tolerance: self.tolerance,
            deadline_ms: self.deadline_ms,
            has_handshake: !self.handshakes.is_empty() || self.offers_secret.is_some(),
        })
    }
}
