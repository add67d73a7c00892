//! The URLs in a source's settings.

use hooksill_core::{
    fields::{self, ConfigError},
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

pub const BARE_IP: &str =
    "Cloudflare fetches no bare IP address; give it a host name, or for a Worker use `service`";
pub const SAME_ZONE: &str = "a Worker cannot fetch another on its zone or account (error 1042); use \
    `service`, or the flag global_fetch_strictly_public";

pub fn is_bare_ip(url: &str) -> bool {
    let host = Url::split(url).host;
    host.parse::<Ipv4Addr>().is_ok() && !is_loopback(host)
}

/// A URL that events or keys are sent to.
pub(crate) fn outgoing_url(value: &Value) -> fields::Result<String> {
    let url = value.as_str().unwrap_or("").trim();
    let Url { scheme, host, .. } = Url::split(url);
    let is_name = !host.is_empty()
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    if !(is_name || is_loopback(host)) || url.contains(|c: char| c.is_whitespace() || c == '#') {
        let problem = "must be a whole URL from https://, with no user name, space or #";
        return Err(ConfigError::new("", problem));
    }
    match scheme.to_ascii_lowercase().as_str() {
        "https" => Ok(url.into()),
        "http" if is_loopback(host) => Ok(url.into()),
        _ => Err(ConfigError::new("", "must start with https://; http:// is for localhost only")),
    }
}

/// The URL that the sender posts to, and may sign.
pub(crate) fn public_url(value: &Value) -> fields::Result<String> {
    let url = value.as_str().unwrap_or("").trim();
    match Url::split(url).scheme {
        "https" | "http" => Ok(url.into()),
        _ => Err(ConfigError::new("", "must be the whole URL that the sender has, from https://")),
    }
}

/// A source's URL, with a tenant's name at the end of its path.
pub fn of_tenant(url: &str, tenant: &str) -> String {
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    format!("{}/{tenant}{query}", path.trim_end_matches('/'))
}
