//! Requests and responses, apart from any runtime.

use super::Result;
use hooksill_core::url::Url;
use serde::Serialize;

pub struct Request<'a> {
    pub method: &'a str,
    pub url: &'a str,
    /// The path under which an embedding Worker serves the routes, or empty.
    pub base: &'a str,
    /// Names in lower case.
    pub headers: &'a [(&'a str, &'a str)],
}

impl Request<'_> {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| *other == name).map(|(_, value)| *value)
    }

    pub fn declared_length(&self) -> Option<usize> {
        let length: u64 = self.header("content-length")?.parse().ok()?;
        Some(length.try_into().unwrap_or(usize::MAX))
    }

    pub fn query(&self) -> &str {
        Url::split(self.url).query.unwrap_or("")
    }

    /// The path's segments after the base, or none outside it. Extra slashes make no difference.
    pub fn path(&self) -> Vec<&str> {
        let mut path = segments(Url::split(self.url).path);
        let is_inside = segments(self.base).all(|segment| path.next() == Some(segment));
        if is_inside { path.collect() } else { Vec::new() }
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

/// A request's body. The host holds the chunks until all have come, since wasm memory never
/// shrinks.
pub trait Body: Sized {
    /// Receives the next chunk and gives its size, or `None` at the end.
    async fn receive(&mut self) -> Result<Option<usize>>;

    fn into_bytes(self) -> Vec<u8>;

    /// `None` if it is over the limit.
    async fn up_to(mut self, limit: usize) -> Result<Option<Vec<u8>>> {
        let mut bytes = 0;
        while let Some(chunk) = self.receive().await? {
            bytes += chunk;
            if bytes > limit {
                return Ok(None);
            }
        }
        Ok(Some(self.into_bytes()))
    }
}

#[derive(Debug, Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: Vec<u8>) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    pub fn json(status: u16, value: &impl Serialize) -> Self {
        let body = serde_json::to_vec(value).unwrap_or_default();
        Self::new(status, body).with("content-type", "application/json")
    }

    /// A stranger's bytes are never shown, since this origin also serves pages.
    pub fn download(body: Vec<u8>) -> Self {
        Self::new(200, body)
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
