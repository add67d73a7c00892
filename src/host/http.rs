//! Requests and responses, apart from any runtime.

use super::Result;
use hooksill_core::url::Url;
use serde::Serialize;

pub struct Request<'a> {
    pub method: &'a str,
    pub url: &'a str,
    /// Names in lower case.
    pub headers: &'a [(&'a str, &'a str)],
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| *other == name).map(|(_, value)| *value)
    }

    pub fn declared_length(&self) -> Option<u64> {
        self.header("content-length")?.parse().ok()
    }

    pub fn query(&self) -> &str {
        Url::split(self.url).query.unwrap_or("")
    }

    /// The path's segments. Extra slashes make no difference.
    pub fn path(&self) -> Vec<&str> {
        Url::split(self.url).path.split('/').filter(|segment| !segment.is_empty()).collect()
    }
}

/// A request's body. The host holds the chunks until all have come, since wasm memory never
/// shrinks.
pub trait Body {
    /// Receives the next chunk and gives its size, or `None` at the end.
    async fn receive(&mut self) -> Result<Option<usize>>;

    fn into_bytes(self) -> Vec<u8>;
}

#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn json(status: u16, value: &impl Serialize) -> Self {
        let body = serde_json::to_vec(value).unwrap_or_default();
        Self { status, headers: Vec::new(), body }.with("content-type", "application/json")
    }

    /// For a stranger's bytes: this origin also serves pages.
    pub fn download(body: Vec<u8>) -> Self {
        Self { status: 200, headers: Vec::new(), body }
            .with("content-type", "application/octet-stream")
            .with("content-disposition", "attachment")
    }

    pub fn kept_private(self) -> Self {
        self.with("cache-control", "no-store").with("x-content-type-options", "nosniff")
    }

    pub fn with(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
