//! Times as text. In numbers, all are Unix milliseconds.

use chrono::{DateTime, SecondsFormat};

/// Reads a time such as `2026-01-31T12:00:00Z`.
pub fn parse_rfc3339(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc3339(text).ok().map(|time| time.timestamp_millis())
}

/// RFC 3339, or Unix seconds.
pub fn parse_any(text: &str) -> Option<i64> {
    match text.parse::<u32>() {
        Ok(seconds) => Some(i64::from(seconds) * 1000),
        Err(_) => parse_rfc3339(text),
    }
}

/// Reads a time such as `Sat, 31 Jan 2026 12:00:00 GMT`.
pub fn parse_http_date(text: &str) -> Option<i64> {
    DateTime::parse_from_rfc2822(text).ok().map(|time| time.timestamp_millis())
}

pub(crate) fn http_date(time: i64) -> String {
    // The library panics on a year that this form cannot hold.
    const END_OF_YEAR_9999: i64 = 253_402_300_799_999;
    let time = DateTime::from_timestamp_millis(time.clamp(0, END_OF_YEAR_9999));
    time.unwrap_or_default().to_rfc2822().replace("+0000", "GMT")
}

/// Writes a time in UTC, with milliseconds.
pub fn rfc3339(time: i64) -> String {
    let time = DateTime::from_timestamp_millis(time).unwrap_or_default();
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}
