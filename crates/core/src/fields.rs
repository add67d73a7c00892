//! Reads a table that a user wrote, so that every mistake names its key and the fix.
//!
//! `null` counts as absent. A key that nothing asked for is a mistake.

use crate::limits;
use serde_json::{Map, Value};
use std::ops::RangeInclusive;

/// What is wrong with a setting.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
pub struct ConfigError {
    /// With dots between the tables that hold it.
    pub key: String,
    /// Completes a sentence that starts with the key, and gives the fix.
    pub problem: String,
}

impl ConfigError {
    /// An empty `key` means the value that is being read.
    pub fn new(key: &str, problem: impl Into<String>) -> Self {
        Self { key: key.into(), problem: problem.into() }
    }

    /// The same mistake, seen from the table that holds `parent`.
    pub fn within(self, parent: &str) -> Self {
        let dot = if self.key.is_empty() { "" } else { "." };
        Self { key: format!("{parent}{dot}{}", self.key), ..self }
    }
}

/// A setting, or what is wrong with it.
pub type Result<T> = std::result::Result<T, ConfigError>;

/// A table of settings.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Map<String, Value>);

impl<'a> Fields<'a> {
    /// Opens `value` as a table whose keys are all in `known`.
    pub fn open(value: &'a Value, known: &[&str]) -> Result<Self> {
        let keys = || known.join(", ");
        let Value::Object(table) = value else {
            return Err(ConfigError::new("", format!("must be a table; its keys are {}", keys())));
        };
        match table.keys().find(|key| !known.contains(&key.as_str())) {
            Some(key) => Err(ConfigError::new(key, format!("is not a known key; use {}", keys()))),
            None => Ok(Self(table)),
        }
    }

    /// Any value but `null`.
    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.0.get(key).filter(|value| !value.is_null())
    }

    /// A string.
    pub fn text(self, key: &str) -> Result<Option<&'a str>> {
        self.typed(key, "must be text in quotes", Value::as_str)
    }

    /// A boolean.
    pub fn flag(self, key: &str) -> Result<Option<bool>> {
        self.typed(key, "must be true or false, without quotes", Value::as_bool)
    }

    /// A whole number within `range`.
    pub fn number(self, key: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
        self.nested(key, |value| number(value, &range))
    }

    /// One of the named `choices`, in any letter case.
    pub fn choice<T: Copy>(self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(text) = self.text(key)? else { return Ok(None) };
        match choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim())) {
            Some(&(_, choice)) => Ok(Some(choice)),
            None => Err(not_one_of(key, &choices.iter().map(|c| c.0).collect::<Vec<_>>())),
        }
    }

    /// A value that `read` makes sense of.
    pub fn nested<T>(self, key: &str, read: impl Fn(&'a Value) -> Result<T>) -> Result<Option<T>> {
        self.get(key).map(read).transpose().map_err(|error| error.within(key))
    }

    /// A list; a single value counts as a list of one.
    pub fn list<T>(self, key: &str, read: impl Fn(&'a Value) -> Result<T>) -> Result<Vec<T>> {
        let list: Result<_> = self.entries(key)?.iter().map(read).collect();
        list.map_err(|error| error.within(key))
    }

    /// Each key here replaces the whole of that key in `base`; `false` removes it.
    pub fn apply_to(self, base: &mut Map<String, Value>) {
        for (key, value) in self.0 {
            let is_flag = key == "body_signed" || key == "error_bodies";
            let removed = value == false && !is_flag;
            base.insert(key.clone(), if removed { Value::Null } else { value.clone() });
        }
    }

    fn entries(self, key: &str) -> Result<&'a [Value]> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Value::Array(entries)) if entries.len() > limits::LIST_ENTRIES => Err(
                ConfigError::new(key, format!("may have {} entries at most", limits::LIST_ENTRIES)),
            ),
            Some(Value::Array(entries)) => Ok(entries),
            Some(single) => Ok(std::slice::from_ref(single)),
        }
    }

    fn typed<T>(self, key: &str, fix: &str, read: fn(&'a Value) -> Option<T>) -> Result<Option<T>> {
        self.get(key).map(|value| read(value).ok_or_else(|| ConfigError::new(key, fix))).transpose()
    }
}

/// A whole number within `range`.
pub fn number(value: &Value, range: &RangeInclusive<u64>) -> Result<u64> {
    value.as_u64().filter(|number| range.contains(number)).ok_or_else(|| {
        let low = range.start();
        let high = range.end();
        ConfigError::new("", format!("must be a whole number from {low} to {high}, without quotes"))
    })
}

/// A header's name, in lower case.
pub fn header_name(name: &str) -> Result<String> {
    let name = name.trim();
    if name.is_empty() || !name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b)) {
        return Err(ConfigError::new("", "must be a header's name alone, such as \"x-signature\""));
    }
    Ok(name.to_ascii_lowercase())
}

fn not_one_of(key: &str, names: &[&str]) -> ConfigError {
    ConfigError::new(key, format!("must be one of \"{}\"", names.join("\", \"")))
}
