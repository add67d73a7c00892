//! The variable `SOURCES`.

use crate::{Env, SetupError, secrets};
use serde_json::{Map, Value};

/// The settings of each source, by name and not yet checked.
pub struct Sources(Map<String, Value>);

impl Sources {
    pub const VAR: &str = "SOURCES";

    pub fn read(env: &impl Env) -> Result<Self, SetupError> {
        // The dashboard and `.dev.vars` hold JSON as text.
        let table = match env.var(Self::VAR) {
            Some(Value::String(text)) => serde_json::from_slice(text.as_bytes()).ok(),
            other => other,
        };
        let problem = "must be a table; add [vars.SOURCES.<name>] to wrangler.toml";
        match table {
            Some(Value::Object(sources)) => Ok(Self(sources)),
            _ => Err(SetupError::mistake(Self::VAR, problem)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, settings)| (name.as_str(), settings))
    }

    pub fn settings(&self, name: &str) -> Result<&Value, SetupError> {
        self.0.get(name).ok_or_else(|| SetupError::mistake(Self::VAR, "lacks this source"))
    }

    /// Each would accept the other's deliveries, so neither works until one is renamed.
    pub(crate) fn check_secrets_are_its_own(&self, name: &str) -> Result<(), SetupError> {
        let secret_of = |source| secrets::name(source, secrets::WEBHOOK_SECRET);
        let secret = secret_of(name);
        match self.0.keys().find(|other| *other != name && secret_of(other) == secret) {
            Some(other) => Err(SetupError::mistake(
                &format!("SOURCES.{name}"),
                format!("would share {secret} with the source {other}; rename one of them"),
            )),
            None => Ok(()),
        }
    }
}
