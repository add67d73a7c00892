//! The URLs in a source's settings.

use hooksill_core::fields::{self, ConfigError};
use serde_json::Value;
use url::{Host, Url};

pub const BARE_IP: &str =
    "Cloudflare fetches no bare IP address; give it a host name, or for a Worker use `service`";
pub const SAME_ZONE: &str = "a Worker cannot fetch another on its zone or account (error 1042); use \
    `service`, or the flag global_fetch_strictly_public";

/// Whether a host is this machine, which alone may be reached without TLS.
pub fn is_loopback(host: &str) -> bool {
    match Host::parse(host) {
        Ok(Host::Domain(name)) => name == "localhost",
        Ok(Host::Ipv4(address)) => address.is_loopback(),
        Ok(Host::Ipv6(address)) => address.is_loopback(),
        Err(_) => false,
    }
}

pub fn is_bare_ip(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| url.domain().is_none() && !is_local(&url))
}

fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}

/// The URL that a setting holds, as it was written and as it is read.
fn parse(value: &Value) -> Option<(&str, Url)> {
    let text = value.as_str()?.trim();
    // The parser would mend a URL that lacks its slashes.
    let is_whole = text.contains("://");
    Url::parse(text).ok().filter(|url| is_whole && url.has_host()).map(|url| (text, url))
}

/// A URL that events or keys are sent to.
pub(crate) fn outgoing_url(value: &Value) -> fields::Result<String> {
    let is_plain = |(text, url): &(&str, Url)| {
        let has_login = !url.username().is_empty() || url.password().is_some();
        !has_login && url.fragment().is_none() && !text.contains(char::is_whitespace)
    };
    let Some((text, url)) = parse(value).filter(is_plain) else {
        let problem = "must be a whole URL from https://, with no user name, space or #";
        return Err(ConfigError::new("", problem));
    };
    match url.scheme() {
        "https" => Ok(text.into()),
        "http" if is_local(&url) => Ok(text.into()),
        _ => Err(ConfigError::new("", "must start with https://; http:// is for localhost only")),
    }
}

/// The URL that the sender posts to. It may be signed, so it stays as it was written.
pub(crate) fn public_url(value: &Value) -> fields::Result<String> {
    match parse(value) {
        Some((text, url)) if ["https", "http"].contains(&url.scheme()) => Ok(text.into()),
        _ => Err(ConfigError::new("", "must be the whole URL that the sender has, from https://")),
    }
}

/// A source's URL, with a tenant's name at the end of its path.
pub fn of_tenant(url: &str, tenant: &str) -> String {
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    format!("{}/{tenant}{query}", path.trim_end_matches('/'))
}
