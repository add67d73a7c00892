#![cfg(test)]

use hooksill_core::url::{Url, public_url};

#[test]
fn a_url_is_split_and_never_respelled() {
    for (url, parts) in [
        ("HTTPS://A.b:8443/c/../d?e=/f?g", ["HTTPS", "A.b:8443", "A.b", "/c/../d", "e=/f?g"]),
        ("http://[::1]?a=http://b/", ["http", "[::1]", "[::1]", "", "a=http://b/"]),
        ("http://[::1]:80/é %zz?", ["http", "[::1]:80", "[::1]", "/é %zz", ""]),
        ("/hooks?to=https://a", ["", "", "", "/hooks", "to=https://a"]),
    ] {
        let Url { scheme, authority, host, path, query, target } = Url::split(url);
        assert_eq!([scheme, authority, host, path, query.unwrap()], parts);
        assert_eq!(target, format!("{path}?{}", query.unwrap()));
    }
    assert_eq!(Url::split("https://a/b").query, None);
}

#[test]
fn the_request_gives_the_query_and_the_setting_the_rest() {
    assert_eq!(public_url(None, "http://inner/a?b"), "http://inner/a?b");
    assert_eq!(public_url(Some(" https://outer/c?d\n"), "http://inner/a"), "https://outer/c?d");
    for configured in ["https://outer/c", "https://outer/c?", "https://outer/c?d"] {
        assert_eq!(public_url(Some(configured), "http://inner/a?b"), "https://outer/c?b");
    }
}
