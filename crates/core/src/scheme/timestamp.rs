//! The time that a delivery claims. All times are Unix milliseconds.

use super::place::{Place, Token};
use crate::{
    Error, fields,
    timestamp::{http_date, parse_http_date, parse_rfc3339, rfc3339},
};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    Milliseconds,
    /// Seconds or milliseconds, told apart by size.
    Either,
    Rfc3339,
    /// RFC 3339, or without a zone and then in UTC.
    Iso8601,
    HttpDate,
}

/// Only one sender uses HTTP dates, and their code is large.
const HTTP_DATES: bool = cfg!(feature = "http-signatures");

/// This number is in the year 5138 as seconds, and in 1973 as milliseconds.
const TOO_MANY_SECONDS: i64 = 100_000_000_000;

#[derive(Debug, Clone)]
pub(crate) struct Timestamp {
    pub place: Place,
    pub unit: Unit,
}

impl Unit {
    pub const NAMED: [(&str, Self); 6] = [
        ("s", Self::Seconds),
        ("ms", Self::Milliseconds),
        ("s-or-ms", Self::Either),
        ("rfc3339", Self::Rfc3339),
        ("iso8601", Self::Iso8601),
        ("http-date", Self::HttpDate),
    ];
}

impl Timestamp {
    pub fn describe(value: &Value, token: Token) -> fields::Result<Self> {
        let (place, fields) = Place::describe_with(value, token, &["unit"])?;
        Ok(Self { place, unit: fields.choice("unit", &Unit::NAMED)?.unwrap_or(Unit::Seconds) })
    }

    pub fn parse(&self, text: &str) -> Result<i64, Error> {
        self.read(text).ok_or_else(|| {
            let form = match self.unit {
                Unit::Seconds => "Unix seconds",
                Unit::Milliseconds => "Unix milliseconds",
                Unit::Either => "Unix seconds or milliseconds",
                Unit::Rfc3339 => "RFC 3339",
                Unit::Iso8601 => "ISO 8601",
                Unit::HttpDate => "HTTP's form",
            };
            Error::malformed(&self.place, format!("is not a time in {form}"))
        })
    }

    #[inline]
    pub fn read(&self, text: &str) -> Option<i64> {
        let digits = || {
            // `parse` alone would take a sign.
            let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
            if is_digits { text.parse::<i64>().ok() } else { None }
        };
        let either = |time: i64| if time < TOO_MANY_SECONDS { time * 1000 } else { time };
        match self.unit {
            Unit::Seconds => digits().map(|seconds| seconds.saturating_mul(1000)),
            Unit::Milliseconds => digits(),
            Unit::Either => digits().map(either),
            Unit::Rfc3339 => parse_rfc3339(text),
            Unit::Iso8601 => parse_rfc3339(text).or_else(|| parse_rfc3339(&format!("{text}Z"))),
            Unit::HttpDate if HTTP_DATES => parse_http_date(text),
            Unit::HttpDate => None,
        }
    }

    pub fn format(&self, time: i64) -> Value {
        match self.unit {
            Unit::Seconds => time.div_euclid(1000).into(),
            Unit::Milliseconds | Unit::Either => time.into(),
            Unit::HttpDate if HTTP_DATES => http_date(time).into(),
            _ => rfc3339(time).into(),
        }
    }
}

/// Compares whole seconds, as senders' own libraries do. The bounds are inclusive.
pub(crate) fn check_age(time: i64, now: i64, tolerance: u64) -> Result<(), Error> {
    let seconds = now.div_euclid(1000).abs_diff(time.div_euclid(1000));
    if seconds <= tolerance {
        Ok(())
    } else if time < now {
        Err(Error::TimestampTooOld { seconds, tolerance })
    } else {
        Err(Error::TimestampTooNew { seconds, tolerance })
    }
}

/// The times that a signature vouches for.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Times {
    pub signed: Option<i64>,
    pub not_before: Option<i64>,
    pub expires: Option<i64>,
}
