//! What a delivery says of its event: the id, the type, and how its copies are known.

use super::{
    condition::Condition,
    place::{Place, Token},
};
use crate::{
    Delivery,
    fields::{self, ConfigError, Fields},
    json::Pointer,
    limits,
};
use std::borrow::Cow;

/// What a delivery may say of its event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Label {
    /// The same on every retry.
    Id,
    /// The event's type.
    Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dedupe {
    Id,
    /// Equal signed content means the same event, whatever the id.
    Signed,
    /// The same, unless a field that is not signed has changed.
    Details,
}

#[derive(Debug, Clone)]
pub(crate) struct Labels {
    pub id: Option<Place>,
    /// A signed value that no two deliveries of different events share.
    pub nonce: Option<Place>,
    /// Parts of the type, joined by dots.
    pub kind: Vec<Place>,
    /// Where `kind` finds nothing, the first of these that is there.
    kind_else: Vec<Place>,
    /// Types by condition, which come before `kind` and `kind_else`.
    kind_when: Vec<(Condition, String)>,
    pub dedupe: Dedupe,
    /// The part of the body that a retry repeats, if not all of it.
    pub same_on_retry: Option<Pointer>,
}

impl Dedupe {
    pub const NAMED: [(&str, Self); 3] =
        [("id", Self::Id), ("signed", Self::Signed), ("details", Self::Details)];
}

impl Labels {
    pub const KEYS: [&str; 7] =
        ["id", "nonce", "type", "type_else", "type_when", "dedupe", "same_on_retry"];

    pub fn describe(fields: Fields, token: Token) -> fields::Result<Self> {
        let place = |value| Place::describe(value, token);
        Ok(Self {
            id: fields.nested("id", place)?,
            nonce: fields.nested("nonce", place)?,
            kind: fields.list("type", place)?,
            kind_else: fields.list("type_else", place)?,
            kind_when: fields.list("type_when", |value| {
                let fields = Fields::open(value, &["when", "unless", "type"])?;
                let kind =
                    fields.text("type")?.ok_or_else(|| ConfigError::new("type", "is needed"))?;
                Ok((Condition::describe(fields, token)?, kind.into()))
            })?,
            dedupe: fields.choice("dedupe", &Dedupe::NAMED)?.unwrap_or(Dedupe::Id),
            same_on_retry: fields.nested("same_on_retry", Pointer::describe)?,
        })
    }

    pub fn has_type(&self) -> bool {
        !(self.kind.is_empty() && self.kind_else.is_empty() && self.kind_when.is_empty())
    }

    pub fn has(&self, label: Label) -> bool {
        if label == Label::Id { self.id.is_some() } else { self.has_type() }
    }

    /// The place that has the whole label whenever it has anything.
    pub fn first_place(&self, label: Label) -> Option<&Place> {
        match (label, &self.kind[..]) {
            (Label::Id, _) => self.id.as_ref(),
            (Label::Kind, [only]) if self.kind_when.is_empty() => Some(only),
            (Label::Kind, _) => None,
        }
    }

    pub fn id_in<'a>(&self, delivery: &Delivery<'a>) -> Option<Cow<'a, str>> {
        label(self.id.as_ref()?, delivery)
    }

    pub fn kind_in<'a>(&'a self, delivery: &Delivery<'a>) -> Option<Cow<'a, str>> {
        if let Some((_, kind)) = self.kind_when.iter().find(|(when, _)| when.holds(delivery)) {
            return Some(kind.into());
        }
        let read = |place| label(place, delivery);
        let kind = self.kind.iter().filter_map(read).reduce(|kind, part| kind + "." + part);
        kind.or_else(|| self.kind_else.iter().find_map(read))
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.id.iter().chain(self.kind_places())
    }

    pub fn kind_places(&self) -> impl Iterator<Item = &Place> {
        let conditions = self.kind_when.iter().flat_map(|(when, _)| when.places());
        self.kind.iter().chain(&self.kind_else).chain(conditions)
    }
}

fn label<'a>(place: &Place, delivery: &Delivery<'a>) -> Option<Cow<'a, str>> {
    place.read(delivery).filter(|text| fits_label(text))
}

pub(crate) fn fits_label(text: &str) -> bool {
    (1..=limits::ID_BYTES).contains(&text.len())
}
