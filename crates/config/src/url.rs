//! The URLs in a source's settings.

use hooksill_core::{
    fields::{self, Mistake},
    url::Url,
};
use serde_json::Value;
use std::net::Ipv4Addr;

/// Whether a host is this machine, which alone may be reached without TLS.
pub fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host == "[::1]"
        || host.parse::<Ipv4Addr>().is_ok_and(|ip| ip.is_loopback())
}

/// A URL that events or keys are sent to.
pub(crate) fn outgoing_url(value: &Value) -> fields::Result<String> {
    let url = value.as_str().unwrap_or("").trim();
    let Url { scheme, host, .. } = Url::split(url);
    let is_name = !host.is_empty()
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    if !(is_name || is_loopback(host)) || url.contains(|c: char| c.is_whitespace() || c == '#') {
        let problem = "must be a whole URL from https://, with no user name, space or #";
        return Err(Mistake::new("", problem));
    }
    match scheme.to_ascii_lowercase().as_str() {
        "https" => Ok(url.into()),
        "http" if is_loopback(host) => Ok(url.into()),
        _ => Err(Mistake::new("", "must start with https://; http:// is for localhost only")),
    }
}

/// The URL that the sender posts to, and may sign.
pub(crate) fn public_url(value: &Value) -> fields::Result<String> {
    let url = value.as_str().unwrap_or("").trim();
    match Url::split(url).scheme {
        "https" | "http" => Ok(url.into()),
        _ => Err(Mistake::new("", "must be the whole URL that the sender has, from https://")),
    }
}
