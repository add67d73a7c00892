//! What is reached over the network, and the alarm.

use super::Result;

pub trait Kv {
    async fn contains(&self, key: &str) -> Result<bool>;

    /// Starts the write, which goes on whether or not the caller waits for it.
    fn put(&self, key: &str, value: &str, ttl_seconds: u64) -> impl Future<Output = ()>;

    /// A slow or failing KV is a miss.
    async fn is_marked(&self, mark: &str, patience_ms: u64) -> bool
    where
        Self: super::Runtime,
    {
        matches!(self.within(patience_ms, self.contains(mark)).await, Some(Ok(true)))
    }
}

/// KV only saves work, so it gets this long at most.
pub const KV_PATIENCE_MS: u64 = 500;

/// The binding `TENANTS`, or what an embedding Worker gave in its place.
pub trait Tenants {
    fn has_tenants(&self) -> bool;

    async fn tenant(&self, key: &str) -> Result<Option<String>>;

    /// `note` is JSON, and is given back by [`Self::list_tenants`].
    async fn put_tenant(&self, key: &str, json: &str, note: &str) -> Result<()>;

    async fn delete_tenant(&self, key: &str) -> Result<()>;

    /// KV's own reply, as JSON.
    async fn list_tenants(&self, prefix: &str, cursor: Option<&str>) -> Result<String>;
}

pub trait Queue {
    /// Sends JSON texts as one batch.
    async fn send(&self, binding: &str, messages: &[String]) -> Result<()>;
}

pub trait Workflows {
    /// Starts an instance for each id and JSON payload, but for ids that the workflow has used.
    async fn start_instances(&self, binding: &str, instances: &[(String, String)]) -> Result<()>;
}

/// Carries bytes between the edge and each source's ledger. `protocol` says what they mean.
pub trait Ledgers {
    /// Sends `line` and then `body`. It moves `body` out of wasm's memory before it waits, since
    /// the ledger may need the same memory.
    async fn call(&self, ledger: &str, line: String, body: Vec<u8>) -> Result<Vec<u8>>;
}

/// A reply's bytes are `line` and then `body`. Joining them is left to the host, to save a copy.
pub struct LedgerReply {
    pub line: String,
    pub body: Vec<u8>,
}

pub trait Fetch {
    /// Follows no redirect. Dropping the future ends the request.
    async fn fetch(&self, request: Outgoing<'_>) -> Result<Incoming>;
}

pub struct Outgoing<'a> {
    pub url: &'a str,
    /// A service binding to send it through, in place of the network.
    pub service: Option<&'a str>,
    pub headers: Vec<(String, String)>,
    /// With a body it is a POST, and without one a GET.
    pub body: Option<Vec<u8>>,
    /// With 0, a body is read only if it is a refusal's and says that it is a few bytes.
    pub reply_limit: usize,
}

pub struct Incoming {
    pub status: u16,
    pub retry_after: Option<String>,
    /// `None` if it is over the limit.
    pub body: Option<Vec<u8>>,
}

pub trait Alarm {
    async fn alarm(&self) -> Result<Option<i64>>;

    /// Replaces the one alarm. Calls take effect in the order in which they are made.
    async fn set_alarm(&self, at: i64) -> Result<()>;
}
