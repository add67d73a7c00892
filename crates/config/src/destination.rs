//! Where a source's events go, in what order, and how often that is tried.

use crate::{Env, SetupError, secrets, url::outgoing_url};
use hooksill_core::{
    fields::{self, Fields, Mistake},
    forward::Forwarder,
    json::Pointer,
};

/// Seconds; a little over three days in all.
pub(crate) const DEFAULT_RETRY: [u64; 13] =
    [2, 10, 30, 120, 600, 1800, 3600, 7200, 14_400, 28_800, 43_200, 86_400, 86_400];

pub enum Destination {
    /// The producer's binding.
    Queue(String),
    Forward(Box<Forward>),
}

pub struct Forward {
    pub url: String,
    pub timeout_ms: u64,
    pub order: Option<Order>,
    pub forwarder: Forwarder,
}

pub enum Order {
    Arrival,
    By(Pointer),
}

impl Destination {
    pub(crate) fn read(source: &str, fields: Fields, env: &impl Env) -> Result<Self, SetupError> {
        let queue = fields.text("queue")?;
        let Some(url) = fields.nested("forward", outgoing_url)? else {
            if fields.get("order").is_some() {
                return Err(SetupError::mistake(
                    "order",
                    "needs `forward`, because Queues keep no order",
                ));
            }
            if fields.get("forward_timeout_ms").is_some() {
                return Err(SetupError::mistake(
                    "forward_timeout_ms",
                    "needs `forward`; set that, or remove this",
                ));
            }
            return Ok(Self::Queue(queue.unwrap_or("EVENTS").trim().into()));
        };
        if queue.is_some() {
            return Err(SetupError::mistake("queue", "cannot go with `forward`; remove one"));
        }
        let (name, secret) = secrets::forward_secret(source, env)?;
        let unusable = "must be a random key in base64; make one with \
            `echo whsec_$(openssl rand -base64 32)`";
        Ok(Self::Forward(Box::new(Forward {
            url,
            timeout_ms: fields.number("forward_timeout_ms", 100..=60_000)?.unwrap_or(15_000),
            order: fields.text("order")?.map(order).transpose()?,
            forwarder: Forwarder::new(secret).map_err(|_| Mistake::new(&name, unusable))?,
        })))
    }
}

fn order(text: &str) -> fields::Result<Order> {
    match text.trim() {
        word if word.eq_ignore_ascii_case("arrival") => Ok(Order::Arrival),
        pointer if pointer.starts_with('/') => Pointer::parse(pointer).map(Order::By),
        _ => Err(Mistake::new(
            "order",
            "must be \"arrival\", or a JSON pointer such as \"/object/id\"",
        )),
    }
}
