//! The descriptions in `senders/`, and what one description takes from another.

use crate::{
    Error,
    fields::{self, ConfigError, Fields},
};
use serde_json::{Map, Value};

/// Names and descriptions, by name.
const ALL: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/senders.rs"));

pub(super) type Table = Map<String, Value>;

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|(name, _)| *name)
}

/// A sender's name as it is spelled here, and its whole description.
pub(super) fn find(name: &str, keys: &[&str]) -> Result<(&'static str, Table), Error> {
    let row = ALL.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    let (name, json) = row.ok_or_else(|| Error::UnknownSender { name: name.into() })?;
    Ok((name, inherited(&serde_json::from_slice(json.as_bytes()).unwrap_or_default(), keys)?))
}

/// A description with what it `extends` filled in.
pub(super) fn inherited(description: &Value, keys: &[&str]) -> fields::Result<Table> {
    let fields = Fields::open(description, keys)?;
    let base = match fields.text("extends")?.map(|name| find(name, keys)) {
        Some(Ok((_, base))) => base,
        Some(Err(error)) => return Err(ConfigError::new("extends", format!("is wrong: {error}"))),
        None => Table::new(),
    };
    Ok(changed(base, fields))
}

pub(super) fn changed(mut base: Table, changes: Fields) -> Table {
    changes.apply_to(&mut base);
    base
}
