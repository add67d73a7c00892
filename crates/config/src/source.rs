//! One configured endpoint: `[vars.SOURCES.<name>]`.

use crate::{
    Destination, Env, Feed, SetupError, Versions, destination::DEFAULT_RETRY, secrets,
    url::public_url,
};
use hooksill_core::{
    Options, Sender,
    fields::{self, Fields, Mistake},
    limits,
};
use serde_json::Value;

/// The most that `max_body_bytes` can be.
pub const MAX_BODY_BYTES: u64 = 25 * 1024 * 1024;
/// Cloudflare ends work 30 s after a client leaves.
const MAX_BUDGET_MS: u64 = 25_000;

pub const NAME_FORM: &str = "1 to 64 letters, digits, - and _";

const KEYS: [&str; 15] = [
    "sender",
    "tolerance",
    "budget_ms",
    "max_body_bytes",
    "queue",
    "dedupe",
    "dedupe_days",
    "keep_days",
    "url",
    "endpoint_id",
    "forward",
    "forward_timeout_ms",
    "retry",
    "order",
    "feed",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dedupe {
    Exact,
    Kv,
}

pub struct Source {
    pub name: String,
    pub sender: Sender,
    pub options: Options,
    pub url: Option<String>,
    pub budget_ms: u64,
    pub max_body_bytes: usize,
    pub destination: Destination,
    /// Seconds to wait after each failure, until the event is dead. `None` never gives up.
    pub retry: Option<Vec<u64>>,
    pub feed: Option<Feed>,
    pub versions: Option<Versions>,
    pub dedupe: Dedupe,
    pub dedupe_days: u64,
    pub keep_days: u64,
}

impl Source {
    pub fn read(name: &str, settings: &Value, env: &impl Env) -> Result<Self, SetupError> {
        if !is_name(name) {
            return Err(SetupError::mistake("SOURCES", format!("names must be {NAME_FORM}")));
        }
        let fields = Fields::open(settings, &KEYS).map_err(|mistake| {
            if settings.is_object() { mistake } else { mistake.within(name).within("SOURCES") }
        })?;
        let sender =
            Sender::describe(&sender_setting(name, settings)).map_err(SetupError::in_sender)?;
        // The margin is for the network, which the sender's deadline includes.
        let budget_ms = (sender.deadline_ms * 4 / 5).min(MAX_BUDGET_MS);
        let dedupe = fields.choice("dedupe", &[("exact", Dedupe::Exact), ("kv", Dedupe::Kv)])?;
        if dedupe == Some(Dedupe::Kv) {
            let is_set = |key: &&str| fields.get(key).is_some_and(|value| value != false);
            if let Some(key) = ["forward", "retry", "feed"].into_iter().find(is_set) {
                let problem = "needs the ledger; remove it, or `dedupe = \"kv\"`";
                return Err(SetupError::mistake(key, problem));
            }
        }
        let destination = Destination::read(name, fields, env)?;
        let retry = match (fields.get("retry"), &destination) {
            (Some(_), _) => {
                Some(fields.list("retry", |wait| fields::number(wait, &(0..=7 * 86_400)))?)
            }
            (None, Destination::Forward(_)) => Some(DEFAULT_RETRY.into()),
            (None, Destination::Queue(_)) => None,
        };
        let versions = sender.versions.as_ref().map(Versions::read).transpose();
        let source = Self {
            name: name.into(),
            options: Options {
                tolerance: fields.number("tolerance", 0..=u32::MAX.into())?,
                endpoint_id: fields.text("endpoint_id")?.map(String::from),
                await_secret: env.has_binding("SEEN"),
                verify_token: env.secret(&secrets::name(name, secrets::VERIFY_TOKEN)),
            },
            url: fields.nested("url", public_url)?,
            budget_ms: fields.number("budget_ms", 50..=MAX_BUDGET_MS)?.unwrap_or(budget_ms),
            max_body_bytes: fields
                .number("max_body_bytes", 1..=MAX_BODY_BYTES)?
                .map_or(limits::DEFAULT_BODY_BYTES, |bytes| bytes as usize),
            destination,
            retry,
            feed: fields.nested("feed", |feed| Feed::read(feed, &sender))?.flatten(),
            versions: versions.map_err(|mistake| mistake.within("sender.versions"))?,
            dedupe: dedupe.unwrap_or(Dedupe::Exact),
            dedupe_days: fields.number("dedupe_days", 1..=3650)?.unwrap_or(35),
            keep_days: fields.number("keep_days", 0..=3650)?.unwrap_or(14),
            sender,
        };
        source.check_bindings(env)?;
        Ok(source)
    }

    fn check_bindings(&self, env: &impl Env) -> fields::Result<()> {
        let store = match self.dedupe {
            Dedupe::Exact => ("dedupe", "LEDGER", "durable_objects.bindings"),
            Dedupe::Kv => ("dedupe", "SEEN", "kv_namespaces"),
        };
        let queue = match &self.destination {
            Destination::Queue(binding) => Some(("queue", binding.as_str(), "queues.producers")),
            Destination::Forward(_) => None,
        };
        for (key, binding, table) in [store].into_iter().chain(queue) {
            if !env.has_binding(binding) {
                let fix =
                    format!("needs the binding {binding}; add it to [[{table}]] in wrangler.toml");
                return Err(Mistake::new(key, fix));
            }
        }
        Ok(())
    }
}

pub fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=64).contains(&name.len()) && name.bytes().all(is_plain)
}

/// A source that names no sender is named after its sender.
pub fn sender_setting(name: &str, settings: &Value) -> Value {
    Some(&settings["sender"]).filter(|sender| !sender.is_null()).map_or(name.into(), Value::clone)
}
