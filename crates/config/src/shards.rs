//! `shards`: how a source's events are spread over ledgers, and what those are called.
//!
//! Events that bear on each other must meet in one ledger: copies, those in one order, and the states
//! of one object. So the key is chosen from the settings, and some settings allow none.

use crate::{Destination, Order, SetupError, Versions, name::is_name, placement::split_ledger};
use hooksill_core::{event_key, json::Pointer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const MOST_SHARDS: usize = 64;
const TAG_DIGITS: usize = 8;

/// Two plans that differ put some event in different shards. The names of the fields are stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShardPlan {
    pub count: usize,
    pub key: ShardKey,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ShardKey {
    Tenant,
    /// The ordering key at this pointer. Events that lack it share one order, and so one shard.
    Order(String),
    /// The values at these pointers, or if there are none or one is missing, the dedupe key.
    /// `former_keys` is the sender's `former`, since a change of that changes dedupe keys.
    Values {
        pointers: Vec<String>,
        former_keys: Option<String>,
    },
}

/// A plan, and the ledgers that follow it. The names of the fields are stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    pub plan: ShardPlan,
    pub tag: String,
}

/// A shard's ledger is named as in `stripe~8-1f2e3d4c-5`, and then by any jurisdiction.
pub struct ShardName {
    /// The source's own ledger.
    pub root: String,
    pub count: usize,
    pub tag: String,
    pub index: usize,
}

impl ShardPlan {
    /// For a source that has had more. One ledger serves any settings.
    pub const SINGLE: Self =
        Self { count: 1, key: ShardKey::Values { pointers: Vec::new(), former_keys: None } };

    /// Whether it keeps together the events that must meet, under settings that ask for this plan or none.
    pub fn suits(&self, asked: Option<&Self>) -> bool {
        self.count == 1 || asked.is_some_and(|asked| asked.key == self.key)
    }
}

impl Generation {
    /// An edge can work the first one of a plan out by itself. A plan that comes back needs a `salt`.
    pub fn of(plan: ShardPlan, salt: i64) -> Self {
        let plan_text = serde_json::to_string(&plan).unwrap_or_default();
        Self { tag: event_key(&salt.to_string(), &plan_text)[..TAG_DIGITS].into(), plan }
    }

    pub fn ledger(&self, root: &str, index: usize) -> String {
        let (name, jurisdiction) = split_ledger(root);
        let ending = jurisdiction.map(|it| format!(".{it}")).unwrap_or_default();
        format!("{name}~{}-{}-{index}{ending}", self.plan.count, self.tag)
    }

    pub fn has(&self, shard: &ShardName) -> bool {
        shard.tag == self.tag && shard.count == self.plan.count
    }
}

impl ShardName {
    pub fn parse(ledger: &str) -> Option<Self> {
        let (name, jurisdiction) = split_ledger(ledger);
        let (name, place) = name.split_once('~').filter(|(name, _)| is_name(name))?;
        let [count, tag, index] = Vec::from_iter(place.split('-'))[..] else { return None };
        // Another spelling of a number would be another ledger.
        let number = |text: &str| text.parse().ok().filter(|it: &usize| it.to_string() == text);
        let shard = Self {
            root: jurisdiction.map_or(name.into(), |it| format!("{name}.{it}")),
            count: number(count)?,
            tag: tag.into(),
            index: number(index)?,
        };
        (shard.index < shard.count).then_some(shard)
    }
}

/// What a source's plan depends on. `sender` is its setting of that name.
pub(crate) struct Needs<'a> {
    pub has_tenants: bool,
    pub destinations: &'a [Destination],
    pub versions: Option<&'a Versions>,
    pub sender: &'a Value,
}

pub(crate) fn plan(source: &Needs, count: usize) -> Result<ShardPlan, SetupError> {
    for to in source.destinations {
        if let Some(calls) = to.asked_concurrency.filter(|calls| *calls < count) {
            return Err(mistake(&format!(
                "the `concurrency` of {calls} at `{}`, since each shard needs a call of its own; raise \
                 that to {count}, or use `rate`",
                to.name
            )));
        }
    }
    let key = if source.has_tenants { ShardKey::Tenant } else { key_in_payload(source)? };
    Ok(ShardPlan { count, key })
}

/// The most that its other settings allow.
pub(crate) fn most(source: &Needs) -> usize {
    let limits = source.destinations.iter().filter_map(|to| to.asked_concurrency);
    let most = limits.fold(MOST_SHARDS, usize::min);
    if plan(source, most).is_ok() { most } else { 1 }
}

fn key_in_payload(source: &Needs) -> Result<ShardKey, SetupError> {
    let sender = source.sender;
    let mut needed = Vec::new();
    for to in source.destinations {
        needed.extend(pointers_of(to)?);
    }
    let object = source.versions.map(|versions| &versions.object[..]);
    let Some(((setting, pointer), others)) = needed.split_first() else {
        return Ok(by_values(object.unwrap_or_default(), sender));
    };
    if let Some((other, _)) = others.iter().find(|(_, other)| other != pointer) {
        return Err(mistake(&format!("both {setting} and {other}; give them the same pointer")));
    }
    if let Some(object) = object.filter(|object| !object.contains(pointer)) {
        let object = Vec::from_iter(object.iter().map(|it| format!("\"{it}\""))).join(" or ");
        return Err(mistake(&format!(
            "{setting}, since stale events are told by {object}; use that pointer, or give the \
             sender `versions = false`"
        )));
    }
    let is_ordered = source.destinations.iter().any(|to| to.order.is_some());
    Ok(match is_ordered {
        true => ShardKey::Order(pointer.to_string()),
        false => by_values(std::slice::from_ref(pointer), sender),
    })
}

/// The pointers that must choose the shard, each with the setting that has it.
fn pointers_of(to: &Destination) -> Result<Vec<(String, &Pointer)>, SetupError> {
    let order = match &to.order {
        Some(Order::By(pointer)) => Some(pointer),
        Some(Order::Arrival | Order::Tenant) => {
            return Err(mistake(&format!(
                "`order = \"arrival\"` at `{}`, which puts all events in one line; order them by a \
                 pointer",
                to.name
            )));
        }
        None => None,
    };
    let named = [("order", order), ("latest", to.latest.as_ref())].into_iter();
    let setting = |key, pointer| (format!("`{key} = \"{pointer}\"` at `{}`", to.name), pointer);
    Ok(named.filter_map(|(key, pointer)| Some(setting(key, pointer?))).collect())
}

fn by_values(pointers: &[Pointer], sender: &Value) -> ShardKey {
    ShardKey::Values {
        pointers: pointers.iter().map(Pointer::to_string).collect(),
        former_keys: sender.get("former").map(Value::to_string),
    }
}

fn mistake(what: &str) -> SetupError {
    SetupError::config("shards", format!("cannot go with {what}"))
}
