//! The whole configuration at once, for `hooksill check`.

use crate::{Env, Ready, SetupError, Sources, secrets};

/// Each source's name and its first mistake; also `SOURCES` and `ADMIN_TOKEN`, if they have one.
pub fn check(env: &impl Env) -> Vec<(String, Option<SetupError>)> {
    let first_error = |name: &str, sources| match Ready::new(name, sources, env) {
        Ok(ready) => (name.into(), ready.lacking(env)),
        Err(error) => (name.into(), Some(error)),
    };
    let sources = Sources::read(env);
    let mut found = match &sources {
        Ok(sources) => sources.iter().map(|(name, _)| first_error(name, sources)).collect(),
        Err(error) => vec![(Sources::VAR.into(), Some(error.clone()))],
    };
    if let Err(error) = secrets::admin_token(env) {
        found.push((secrets::ADMIN_TOKEN.into(), Some(error)));
    }
    found
}
