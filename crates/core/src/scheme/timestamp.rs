//! The time that a delivery claims. All times are Unix milliseconds.

use super::place::Place;
use crate::{
    Error, fields,
    timestamp::{parse_rfc3339, rfc3339},
};
use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    Milliseconds,
    Rfc3339,
}

#[derive(Debug, Clone)]
pub(crate) struct Timestamp {
    pub place: Place,
    pub unit: Unit,
}

impl Timestamp {
    pub fn describe(value: &Value) -> fields::Result<Self> {
        let (place, fields) = Place::describe_with(value, &["unit"])?;
        let units = [("s", Unit::Seconds), ("ms", Unit::Milliseconds), ("rfc3339", Unit::Rfc3339)];
        Ok(Self { place, unit: fields.choice("unit", &units)?.unwrap_or(Unit::Seconds) })
    }

    pub fn parse(&self, text: &str) -> Result<i64, Error> {
        let digits =
            || text.parse::<i64>().ok().filter(|_| text.bytes().all(|b| b.is_ascii_digit()));
        let (time, form) = match self.unit {
            Unit::Seconds => (digits().map(|s| s.saturating_mul(1000)), "Unix seconds"),
            Unit::Milliseconds => (digits(), "Unix milliseconds"),
            Unit::Rfc3339 => (parse_rfc3339(text), "RFC 3339"),
        };
        time.ok_or_else(|| Error::malformed(&self.place, format!("is not a time in {form}")))
    }

    pub fn format(&self, time: i64) -> String {
        match self.unit {
            Unit::Seconds => time.div_euclid(1000).to_string(),
            Unit::Milliseconds => time.to_string(),
            Unit::Rfc3339 => rfc3339(time),
        }
    }
}

/// Compares whole seconds, as senders' own libraries do. The bounds are inclusive.
pub(crate) fn check_age(time: i64, now: i64, tolerance: u64) -> Result<(), Error> {
    let seconds = now.div_euclid(1000).abs_diff(time.div_euclid(1000));
    match seconds > tolerance {
        false => Ok(()),
        true if time < now => Err(Error::TimestampTooOld { seconds, tolerance }),
        true => Err(Error::TimestampTooNew { seconds, tolerance }),
    }
}
