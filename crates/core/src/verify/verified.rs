//! Proof that a delivery passed. Only the engine can make one.

use super::keys::SchemeKey;
use crate::{
    Delivery, limits,
    scheme::{Scheme, algorithm::Content, place::Place},
};
use sha2::{Digest, Sha256};
use std::{borrow::Cow, fmt};

pub struct Verified<'a> {
    pub(crate) scheme: &'a Scheme,
    pub(crate) proven: Vec<Content<'a>>,
    delivery: Delivery<'a>,
    pub(crate) key: &'a SchemeKey,
    id: Option<Cow<'a, str>>,
    kind: Option<Cow<'a, str>>,
    timestamp: Option<i64>,
}

impl<'a> Verified<'a> {
    pub(crate) fn new(
        scheme: &'a Scheme,
        key: &'a SchemeKey,
        delivery: &Delivery<'a>,
        units: &[Delivery<'a>],
        proven: Vec<Content<'a>>,
        timestamp: Option<i64>,
    ) -> Self {
        // A batch has no id or type of its own, and its first item's would hide the others.
        let read = |place: &Place| match units {
            [only] => place.read(only).filter(|text| (1..=limits::ID_BYTES).contains(&text.len())),
            _ => None,
        };
        let kind = scheme.kind.iter().filter_map(read).reduce(|kind, part| kind + "." + part);
        Self {
            id: scheme.id.as_ref().and_then(read),
            kind: kind.or_else(|| scheme.kind_else.as_ref().and_then(read)),
            timestamp,
            delivery: *delivery,
            scheme,
            key,
            proven,
        }
    }

    pub fn delivery(&self) -> &Delivery<'a> {
        &self.delivery
    }

    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The event's type.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    /// The signed time, in Unix milliseconds.
    pub fn timestamp(&self) -> Option<i64> {
        self.timestamp
    }

    /// The first secret that matched.
    pub fn secret_index(&self) -> usize {
        self.key.secret_index
    }

    pub fn id_signed(&self) -> bool {
        self.id.is_some() && self.scheme.id.as_ref().is_some_and(|id| self.scheme.signed.signs(id))
    }

    pub fn body_signed(&self) -> bool {
        self.scheme.signs_body()
    }

    /// What every copy of this event at `source` has in common, or `None` if copies cannot be
    /// told from new events.
    pub fn key(&self, source: &str) -> Option<String> {
        if self.scheme.dedupe_on_signed {
            // As a set, so that repeating or reordering captured items makes no new event.
            let mut contents: Vec<_> = self.proven.iter().map(|content| content.concat()).collect();
            contents.sort_unstable();
            contents.dedup();
            return Some(hash("signed", source, contents.iter().map(Vec::as_slice)));
        }
        let id = self.id()?;
        // Whoever captured one request could otherwise resend it under a coming event's id.
        let unsigned = || hash("id+body", source, [id.as_bytes(), self.delivery.body]);
        Some(if self.id_signed() { event_key(source, id) } else { unsigned() })
    }
}

impl fmt::Debug for Verified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Verified").field("id", &self.id).finish_non_exhaustive()
    }
}

/// The dedupe key of the event with a signed `id`. Keys are stored, so this must never change.
pub fn event_key(source: &str, id: &str) -> String {
    hash("id", source, [id.as_bytes()])
}

fn hash<'a>(kind: &'a str, source: &'a str, parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in [kind.as_bytes(), source.as_bytes()].into_iter().chain(parts) {
        hash.update(format!("{}:", part.len()));
        hash.update(part);
    }
    hex::encode(hash.finalize())
}
