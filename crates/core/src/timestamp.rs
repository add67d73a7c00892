//! Times as text. In numbers, all are Unix milliseconds.

use chrono::{DateTime, SecondsFormat};

pub fn parse_rfc3339(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis())
}

/// RFC 3339, or Unix seconds.
pub fn parse_any(text: &str) -> Option<i64> {
    text.parse::<u32>()
        .ok()
        .map(|seconds| i64::from(seconds) * 1000)
        .or_else(|| parse_rfc3339(text))
}

pub fn parse_http_date(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc2822(text).ok().map(|time| time.timestamp_millis())
}

pub fn rfc3339(time: i64) -> String {
    let time = DateTime::from_timestamp_millis(time).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}
