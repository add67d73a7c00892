//! What is worked out once from `env`: where ledgers are made, and the secrets that are bindings to
//! a Secrets Store. Those are read ahead, since the settings are read without waiting.

use super::{
    bindings::{StoredSecret, property},
    tasks::wait,
};
use crate::host::{Runtime, SECOND};
use futures_util::future::join_all;
use hooksill_config::{Env, Sources};
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};
use wasm_bindgen::prelude::*;

/// A stored secret can change without a deploy.
const FRESH_FOR: i64 = 60 * SECOND;
const AFTER_FAILURE: i64 = 5 * SECOND;
const PATIENCE_MS: u64 = 1000;

#[derive(Default)]
pub struct Prepared {
    pub locations: BTreeMap<String, &'static str>,
    /// A secret is unset until it has been read, and keeps its value if a later read fails.
    pub secrets: RefCell<BTreeMap<String, Option<String>>>,
    fresh_until: Cell<Option<i64>>,
}

impl Prepared {
    pub fn new(env: &impl Env) -> Self {
        let sources = Sources::read(env).ok();
        let stored = Sources::secret_names(sources.as_ref()).into_iter();
        let stored = stored.filter(|name| env.has_binding(name)).map(|name| (name, None));
        Self {
            locations: sources.as_ref().map(Sources::locations).unwrap_or_default(),
            secrets: RefCell::new(stored.collect()),
            fresh_until: Cell::new(None),
        }
    }

    pub fn is_stale(&self, host: &impl Runtime) -> bool {
        !self.secrets.borrow().is_empty()
            && self.fresh_until.get().is_none_or(|until| until <= host.now())
    }

    /// Says whether a secret is not what an earlier read found.
    pub async fn refresh(&self, host: &impl Runtime, env: &JsValue) -> bool {
        // Once there are values, one request reads and the others go on with those.
        self.fresh_until.update(|until| until.map(|_| host.now() + AFTER_FAILURE));
        let read = async |name: String| {
            let get = property(env, &name).unchecked_into::<StoredSecret>().get().ok()?;
            let value = host.within(PATIENCE_MS, wait(get)).await?.ok()?.as_string()?;
            Some((name, Some(value)))
        };
        let names = Vec::from_iter(self.secrets.borrow().keys().cloned());
        let found = join_all(names.into_iter().map(read)).await;
        let fresh_for = if found.iter().all(Option::is_some) { FRESH_FOR } else { AFTER_FAILURE };
        let was_read = self.fresh_until.replace(Some(host.now() + fresh_for)).is_some();
        let mut secrets = self.secrets.borrow_mut();
        let before = secrets.clone();
        secrets.extend(found.into_iter().flatten());
        was_read && *secrets != before
    }
}
