//! Requests that test an endpoint and are not events: how each is told, and what it expects.

use super::reply::status_and_text;
use crate::{
    Delivery,
    fields::{self, Fields, Mistake},
    json::Pointer,
    scheme::place::Place,
};
use serde_json::Value;

pub(crate) const CHALLENGE: &str = "webhook-challenge";

#[derive(Debug, Clone)]
pub(crate) enum Handshake {
    /// The `webhook-challenge` extension of Standard Webhooks.
    Challenge,
    Described(Box<Described>),
}

#[derive(Debug, Clone)]
pub(crate) struct Described {
    method: &'static str,
    when: Place,
    equals: Option<String>,
    /// Marks an event that would otherwise match.
    unless: Option<Place>,
    /// Whether it is answered only once its signature has verified.
    pub signed: bool,
    /// Must hold the receiver's verify token.
    pub token: Option<Place>,
    pub echo: Option<Place>,
    pub status: u16,
    pub reply: String,
}

impl Handshake {
    pub fn describe(value: &Value) -> fields::Result<Self> {
        if value == CHALLENGE {
            return Ok(Self::Challenge);
        }
        let keys = ["method", "when", "unless", "signed", "token", "echo", "status", "reply"];
        let fields = Fields::open(value, &keys)?;
        let when = fields.nested("when", |value| {
            let (place, fields) = Place::describe_with(value, &["equals"])?;
            Ok((place, fields.text("equals")?.map(String::from)))
        })?;
        let (when, equals) = when
            .ok_or_else(|| Mistake::new("when", "is needed, such as { query = \"challenge\" }"))?;
        let (status, reply) = status_and_text(fields, "reply")?;
        let described = Described {
            method: fields.choice("method", &[("POST", "POST"), ("GET", "GET")])?.unwrap_or("POST"),
            signed: fields.flag("signed")?.unwrap_or(true),
            unless: fields.nested("unless", Place::describe)?,
            token: fields.nested("token", Place::describe)?,
            echo: fields.nested("echo", Place::describe)?,
            reply: reply.into(),
            when,
            equals,
            status,
        };
        if reply.contains("{echo") && described.echo.is_none() {
            return Err(Mistake::new("reply", "uses {echo}, so set `echo` to say where it is"));
        }
        let echoes_signed_text = described.signed && matches!(described.echo, Some(Place::Body(_)));
        if reply.contains("{echo_hmac}") && !echoes_signed_text {
            return Err(Mistake::new(
                "reply",
                "would sign any text for anyone; {echo_hmac} needs an `echo` from a signed body",
            ));
        }
        Ok(Self::Described(described.into()))
    }

    pub fn method(&self) -> &'static str {
        match self {
            Self::Challenge => "POST",
            Self::Described(described) => described.method,
        }
    }

    pub fn needs_token(&self) -> bool {
        matches!(self, Self::Described(described) if described.token.is_some())
    }

    pub fn header_names(&self) -> Vec<&str> {
        let Self::Described(described) = self else { return vec![CHALLENGE] };
        let places = described
            .echo
            .iter()
            .chain(&described.token)
            .chain(&described.unless)
            .chain([&described.when]);
        places.flat_map(Place::header_names).map(String::as_str).collect()
    }
}

impl Described {
    pub fn matches(&self, delivery: &Delivery) -> bool {
        if self.unless.as_ref().is_some_and(|place| place.read(delivery).is_some()) {
            return false;
        }
        let is_empty = |pointer: &Pointer| {
            pointer.items(delivery.body).is_some_and(|mut items| items.next().is_none())
        };
        match (&self.when, self.equals.as_deref()) {
            (Place::Body(pointer), Some("[]")) => is_empty(pointer),
            (place, equals) => place
                .read(delivery)
                .is_some_and(|found| equals.is_none_or(|equals| equals == found)),
        }
    }
}
