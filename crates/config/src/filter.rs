//! Which events a source or a destination wants: `types` and `where`.

use hooksill_core::{
    Sender,
    fields::{self, ConfigError, Fields},
    json::Pointer,
    limits,
};
use serde_json::Value;

pub(crate) const KEYS: [&str; 2] = ["types", "where"];

/// The name of a type, which may end in `*`.
pub struct TypePattern<'a>(pub &'a str);

impl<'a> TypePattern<'a> {
    /// What a type must start with, if the pattern ends in `*`.
    pub fn prefix(&self) -> Option<&'a str> {
        self.0.strip_suffix('*')
    }

    pub fn matches(&self, kind: &str) -> bool {
        self.prefix().map_or(kind == self.0, |start| kind.starts_with(start))
    }
}

pub struct Filter {
    /// None means every type.
    types: Vec<String>,
    /// A batch of several events has no one type, and may hold a wanted one.
    wants_untyped: bool,
    /// Each pointer must lead to one of its values.
    conditions: Vec<(Pointer, Vec<Value>)>,
}

impl Filter {
    pub(crate) const EVERYTHING: Self =
        Self { types: Vec::new(), wants_untyped: false, conditions: Vec::new() };

    pub(crate) fn read(fields: Fields, sender: &Sender) -> fields::Result<Self> {
        let types = fields.list("types", type_pattern)?;
        if types.is_empty() && fields.get("types").is_some() {
            return Err(ConfigError::new("types", "is empty; list some, or remove it to take all"));
        }
        if !types.is_empty() && !sender.has_type() {
            return Err(ConfigError::new("types", "needs a sender that gives a type; use `where`"));
        }
        Ok(Self {
            wants_untyped: sender.sends_batches() || types.iter().any(|pattern| pattern == "*"),
            types,
            conditions: fields.nested("where", conditions)?.unwrap_or_default(),
        })
    }

    pub fn wants_type(&self, kind: Option<&str>) -> bool {
        let is_listed = |kind| self.types.iter().any(|pattern| TypePattern(pattern).matches(kind));
        self.types.is_empty() || kind.map_or(self.wants_untyped, is_listed)
    }

    pub fn wants(&self, kind: Option<&str>, body: &[u8]) -> bool {
        self.wants_type(kind)
            && self.conditions.iter().all(|(pointer, wanted)| {
                let found =
                    pointer.raw(body).filter(|raw| !matches!(raw.first(), Some(b'{' | b'[')));
                let found = found.and_then(|raw| serde_json::from_slice(raw).ok());
                found.is_some_and(|found| wanted.iter().any(|value| is_same(value, &found)))
            })
    }

    pub fn reads_body(&self) -> bool {
        !self.conditions.is_empty()
    }
}

/// 1 and 1.0 are one number.
fn is_same(a: &Value, b: &Value) -> bool {
    a == b || (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64()
}

pub(crate) fn type_pattern(value: &Value) -> fields::Result<String> {
    let pattern = value.as_str().unwrap_or("").trim();
    let name = TypePattern(pattern);
    if pattern.is_empty() || name.prefix().unwrap_or(pattern).contains(['*', ',']) {
        let problem = "must list types one by one, such as [\"card.*\", \"user.created\"]";
        return Err(ConfigError::new("", problem));
    }
    Ok(pattern.into())
}

fn conditions(value: &Value) -> fields::Result<Vec<(Pointer, Vec<Value>)>> {
    let table = value.as_object().filter(|table| table.len() <= limits::LIST_ENTRIES);
    let form = "must be a table of up to 100 JSON pointers, such as { \"/livemode\" = true }";
    let condition = |(pointer, wanted): (&String, &Value)| {
        let values = wanted.as_array().cloned().unwrap_or_else(|| vec![wanted.clone()]);
        let is_plain = |value: &Value| !value.is_array() && !value.is_object();
        if !pointer.starts_with('/') {
            return Err(ConfigError::new("", form));
        }
        if !(1..=limits::LIST_ENTRIES).contains(&values.len()) || !values.iter().all(is_plain) {
            let problem = "must be text, a number, true or false, or a list of 1 to 100 of those";
            return Err(ConfigError::new(pointer, problem));
        }
        Ok((Pointer::parse(pointer)?, values))
    };
    table.ok_or_else(|| ConfigError::new("", form))?.iter().map(condition).collect()
}
