//! What a URL may have been before a proxy changed it.

use super::cause::Accident;
use crate::{Delivery, url::Url};

/// The fewest changes first.
pub(super) fn alternatives(url: &str, delivery: &Delivery) -> Vec<(Accident, String)> {
    let Url { scheme, authority, host, path, target, .. } = Url::split(url.trim());
    if scheme.is_empty() {
        return Vec::new();
    }
    let header = |name| delivery.header_values(name).next().and_then(|list| list.split(',').next());

    let mut hosts =
        vec![authority.to_owned(), host.into(), format!("{host}:443"), format!("{host}:80")];
    hosts.push(host.strip_prefix("www.").map_or_else(|| format!("www.{host}"), String::from));
    hosts.extend(
        ["x-forwarded-host", "x-original-host", "host"]
            .into_iter()
            .filter_map(header)
            .map(String::from),
    );
    hosts.extend(header("x-forwarded-port").map(|port| format!("{host}:{port}")));
    let slashed = path.strip_suffix('/').map_or_else(|| format!("{path}/"), String::from);
    let tails = [
        (target.to_owned(), ""),
        (slashed + &target[path.len()..], "trailing slash"),
        (path.into(), "query"),
    ];

    let mut found: Vec<(Vec<&str>, String)> = Vec::new();
    for other_scheme in [scheme, if scheme == "https" { "http" } else { "https" }] {
        for other_host in &hosts {
            for (tail, tail_change) in &tails {
                let other = format!("{other_scheme}://{other_host}{tail}");
                let host_change = if Url::split(&other).host == host { "port" } else { "host" };
                let changes = [
                    (other_scheme != scheme, "scheme"),
                    (other_host != authority, host_change),
                    (tail != target, *tail_change),
                ];
                if other != url && found.iter().all(|(_, known)| *known != other) {
                    found.push((
                        changes.iter().filter(|change| change.0).map(|change| change.1).collect(),
                        other,
                    ));
                }
            }
        }
    }
    found.sort_by_key(|(changes, _)| changes.len());
    let named = |changes: Vec<&str>| {
        if changes.is_empty() { "outer white space".into() } else { changes.join(" and ") }
    };
    found.into_iter().map(|(changes, url)| (Accident::Url(named(changes)), url)).collect()
}
