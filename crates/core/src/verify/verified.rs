//! Proof that a delivery passed. Only the engine can make one.

use super::keys::SchemeKey;
use crate::{
    Delivery,
    crypto::hash::Content,
    scheme::{
        Scheme,
        labels::{Dedupe, Label},
        part::Part,
        place::Place,
        timestamp::Times,
    },
    sender::handshake::could_be_challenge,
};
use sha2::{Digest, Sha256};
use std::{borrow::Cow, collections::BinaryHeap, fmt, ops::RangeInclusive};

/// Parsed JSON takes many times its size, and a captured item can be padded.
const PARSED_BYTES: usize = 64 * 1024;

/// What a signature that matches shows.
pub(crate) struct Proof<'a> {
    pub scheme: &'a Scheme,
    pub key: &'a SchemeKey,
    pub proven: Vec<Content<'a>>,
    pub times: Times,
    /// When the certificates behind the key hold.
    pub certified: RangeInclusive<i64>,
}

impl Proof<'_> {
    pub(super) fn could_be_challenge(&self) -> bool {
        self.proven
            .iter()
            .any(|content| could_be_challenge(content.iter().flat_map(|it| it.iter())))
    }
}

/// Proof that a delivery passed. Nothing but a [`Verifier`](crate::Verifier) can make one.
pub struct Verified<'a> {
    pub(crate) proof: Proof<'a>,
    delivery: Delivery<'a>,
    id: Option<Cow<'a, str>>,
    kind: Option<Cow<'a, str>>,
}

impl<'a> Verified<'a> {
    pub(crate) fn new(proof: Proof<'a>, delivery: &Delivery<'a>) -> Self {
        let [id, kind] = [Label::Id, Label::Kind].map(|it| proof.scheme.label(it, delivery));
        Self { proof, delivery: *delivery, id, kind }
    }

    /// The request that passed.
    pub fn delivery(&self) -> &Delivery<'a> {
        &self.delivery
    }

    /// The event's id, which is the same on every retry.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// The event's type.
    pub fn kind(&self) -> Option<&str> {
        self.kind.as_deref()
    }

    /// The signed time, in Unix milliseconds.
    pub fn timestamp(&self) -> Option<i64> {
        self.proof.times.signed
    }

    /// The first secret that matched.
    pub fn secret_index(&self) -> usize {
        self.proof.key.secret_index
    }

    /// If false, whoever captured the request could resend it under another id.
    pub fn id_signed(&self) -> bool {
        self.id.is_some() && self.proof.scheme.id_signed
    }

    /// If false, the signature covers only some of the body, or none.
    pub fn body_signed(&self) -> bool {
        self.proof.scheme.body_signed
    }

    /// What every copy of this event at `source` has in common, or `None` if copies cannot be
    /// told from new events.
    pub fn key(&self, source: &str) -> Option<String> {
        if self.proof.scheme.labels.dedupe != Dedupe::Id {
            // As a set, so that repeating or reordering captured items makes no new event.
            let mut contents: Vec<_> =
                self.proof.proven.iter().map(|content| content.concat()).collect();
            if self.proof.scheme.labels.dedupe == Dedupe::Details {
                let units = self.proof.scheme.units(&self.delivery).unwrap_or_default();
                contents
                    .iter_mut()
                    .zip(units)
                    .for_each(|(it, unit)| it.extend(self.details(&unit)));
            }
            let mut contents = BinaryHeap::from(contents).into_sorted_vec();
            contents.dedup();
            return Some(hash("signed", source, contents.iter().map(Vec::as_slice)));
        }
        let id = self.id()?;
        if self.id_signed() {
            return Some(event_key(source, id));
        }
        // Whoever captured one request could otherwise resend it under a coming event's id.
        let body = self.delivery.body;
        let repeated =
            self.proof.scheme.labels.same_on_retry.as_ref().and_then(|part| part.raw(body));
        let parts = [id.as_bytes(), repeated.unwrap_or(body)].into_iter();
        Some(hash("id+body", source, parts.chain(self.query().map(str::as_bytes))))
    }

    /// A second key, for senders whose signature also fits other bodies than the one that they
    /// sent. Remember it for every delivery, repeats too, and drop one whose nonce has been seen.
    pub fn nonce(&self, source: &str) -> Option<String> {
        let nonce = self.proof.scheme.labels.nonce.as_ref()?.read(&self.delivery)?;
        Some(hash("nonce", source, [nonce.as_bytes()]))
    }

    /// The URL's query, for a delivery that is not a POST and may have its event there.
    pub fn query(&self) -> Option<&'a str> {
        (!self.delivery.method.eq_ignore_ascii_case("POST")).then(|| self.delivery.query())
    }

    /// The fields that are not signed, however they are spelled and ordered.
    fn details(&self, unit: &Delivery) -> Vec<u8> {
        let parsed = (unit.body.len() <= PARSED_BYTES).then(|| serde_json::from_slice(unit.body));
        let Some(Ok(mut rest)) = parsed else { return unit.body.into() };
        let signed = self.proof.scheme.signed.parts.iter().filter_map(|part| match part {
            Part::Value(place) => Some(place),
            _ => None,
        });
        for place in signed.chain([&self.proof.scheme.signature]) {
            if let Place::Body(pointer) = place {
                pointer.remove(&mut rest);
            }
        }
        let rest = rest.to_string();
        if rest == "{}" { Vec::new() } else { rest.into() }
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
