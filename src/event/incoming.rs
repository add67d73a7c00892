//! An event on its way into storage. Making one takes a verified delivery, or an entry of the
//! sender's feed.

use super::{
    feed_entry::FeedEntry,
    headers,
    metadata::{Metadata, Origin},
    route::Route,
    version::Version,
};
use crate::host::{Fault, Restartable, Runtime, SECOND};
use hooksill_config::{Source, Tenant};
use hooksill_core::{Verified, event_key};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// An event that is known to come from the sender; the ledger admits nothing else.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Event {
    metadata: Metadata,
    pub routes: Vec<Route>,
    pub version: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nonce: Option<Nonce>,
    /// False where the key is random, so that no copy can share it.
    #[serde(skip)]
    repeatable: bool,
}

/// A signed value that may be admitted once, where the signature would also fit another body.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Nonce {
    pub key: String,
    /// When it may be forgotten.
    pub until: i64,
}

impl Nonce {
    pub fn of(
        source: &Source,
        tenant: Option<&str>,
        verified: &Verified,
        now: i64,
    ) -> Option<Self> {
        let key = verified.nonce(&owner(source, tenant))?;
        Some(Self { key, until: now + source.mark_seconds() as i64 * SECOND })
    }

    pub fn mark(&self) -> String {
        mark(&self.key)
    }
}

pub enum EventError {
    HeadersTooLarge,
    Failed(Fault),
}

impl Event {
    pub fn delivered(
        source: &Source,
        tenant: Option<&str>,
        verified: &Verified,
        host: &(impl Runtime + Restartable),
    ) -> Result<Self, EventError> {
        let delivery = verified.delivery();
        let headers = headers::kept(&source.sender, verified).ok_or(EventError::HeadersTooLarge)?;
        let key = verified.key(&owner(source, tenant));
        let nonce = Nonce::of(source, tenant, verified, host.now());
        let repeatable = key.is_some();
        let random_key = || host.request_id().map_err(EventError::Failed);
        let metadata = Metadata {
            key: key.map_or_else(random_key, Ok)?,
            tenant: tenant.map(String::from),
            id: verified.id().map(String::from),
            kind: verified.kind().map(String::from),
            received_at: host.now(),
            headers,
            origin: Origin::Delivery,
        };
        Ok(Self { repeatable, nonce, ..Self::new(source, metadata, delivery.body) })
    }

    /// It gets the key that a delivery of it would have, so a later one is a duplicate.
    pub fn from_feed(source: &Source, entry: &FeedEntry, now: i64) -> Self {
        let metadata = Metadata {
            key: event_key(&source.first_name, &entry.id),
            tenant: None,
            id: Some(entry.id.clone()),
            kind: Some(entry.kind.clone()),
            received_at: now,
            headers: [("content-type".into(), "application/json".into())].into(),
            origin: Origin::Feed,
        };
        Self::new(source, metadata, entry.body)
    }

    fn new(source: &Source, metadata: Metadata, body: &[u8]) -> Self {
        let route = |destination| Route::to(destination, &metadata, body);
        Self {
            routes: source.destinations.iter().filter_map(route).collect(),
            version: source.versions.as_ref().and_then(|at| Version::read(at, &metadata, body)),
            metadata,
            nonce: None,
            repeatable: true,
        }
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The keys in KV of its nonce, and of itself if a copy of it could come.
    pub fn marks(&self) -> Vec<String> {
        let own = self.repeatable.then(|| mark(&self.metadata.key));
        self.nonce.iter().map(Nonce::mark).chain(own).collect()
    }
}

/// Whose keys these are.
fn owner<'a>(source: &'a Source, tenant: Option<&str>) -> Cow<'a, str> {
    tenant.map_or((&source.first_name).into(), |tenant| Tenant::key(source, tenant).into())
}

/// The prefix is the format's version.
fn mark(key: &str) -> String {
    format!("v1:{key}")
}
