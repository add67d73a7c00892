//! An event on its way into storage. Making one takes a verified delivery, or an entry of the
//! sender's feed.

use super::{
    feed_entry::FeedEntry,
    headers,
    metadata::{Metadata, Origin},
    version::{Version, value_at},
};
use crate::host::{Fault, Runtime};
use hooksill_config::{Destination, Order, Source};
use hooksill_core::{Verified, event_key};
use serde::{Deserialize, Serialize};

/// Cutting ordering keys short can only join two, which keeps the order of both.
const ORDERING_KEY_CHARS: usize = 256;

/// An event that is known to come from the sender; the ledger admits nothing else.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    metadata: Metadata,
    /// Events that share it are handed on one at a time, in order.
    pub ordering_key: Option<String>,
    pub version: Option<Version>,
    /// False where the key is random, so that no copy can share it.
    #[serde(skip)]
    repeatable: bool,
}

pub enum EventError {
    HeadersTooLarge,
    Failed(Fault),
}

impl Event {
    pub fn delivered(
        source: &Source,
        verified: &Verified,
        host: &impl Runtime,
    ) -> Result<Self, EventError> {
        let delivery = verified.delivery();
        let headers = headers::kept(&source.sender, delivery).ok_or(EventError::HeadersTooLarge)?;
        let key = verified.key(&source.name);
        let repeatable = key.is_some();
        let random_key = || host.random().map(hex::encode).map_err(EventError::Failed);
        let metadata = Metadata {
            key: key.map_or_else(random_key, Ok)?,
            id: verified.id().map(String::from),
            kind: verified.kind().map(String::from),
            received_at: host.now(),
            headers,
            origin: Origin::Delivery,
        };
        Ok(Self { repeatable, ..Self::new(source, metadata, delivery.body) })
    }

    /// It gets the key that a delivery of it would have, so a later one is a duplicate.
    pub fn from_feed(source: &Source, entry: &FeedEntry, now: i64) -> Self {
        let metadata = Metadata {
            key: event_key(&source.name, &entry.id),
            id: Some(entry.id.clone()),
            kind: Some(entry.kind.clone()),
            received_at: now,
            headers: [("content-type".into(), "application/json".into())].into(),
            origin: Origin::Feed,
        };
        Self::new(source, metadata, entry.body)
    }

    /// An event that an edge of release 1 verified.
    pub fn from_release_1(
        metadata: Metadata,
        ordering_key: Option<String>,
        version: Option<Version>,
    ) -> Self {
        Self { metadata, ordering_key, version, repeatable: false }
    }

    fn new(source: &Source, metadata: Metadata, body: &[u8]) -> Self {
        let order = match &source.destination {
            Destination::Forward(forward) => forward.order.as_ref(),
            Destination::Queue(_) => None,
        };
        let ordering_key = order.map(|order| match order {
            Order::Arrival => String::new(),
            Order::By(pointer) => {
                let whole = value_at(pointer, body).unwrap_or_default();
                whole.chars().take(ORDERING_KEY_CHARS).collect()
            }
        });
        let version = source.versions.as_ref().and_then(|at| Version::read(at, body));
        Self { metadata, ordering_key, version, repeatable: true }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The event's key in KV, if a copy of it could come. The prefix is the format's version.
    pub fn mark(&self) -> Option<String> {
        self.repeatable.then(|| format!("v1:{}", self.metadata.key))
    }
}
