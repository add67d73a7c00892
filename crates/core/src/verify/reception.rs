//! Tells events from handshakes. A handshake that must be signed is answered only once it verifies.

use super::{
    hasher::Hasher,
    verified::Verified,
    verifier::{NO_SECRET, Verifier},
};
use crate::{Delivery, Error, Reply, limits};

/// What a request to an endpoint turned out to be.
pub enum Reception<'a> {
    /// Store it, and then answer with [`Sender::success`](crate::Sender::success).
    Event(Verified<'a>),
    /// Answer with this, after any [`Verifier::confirmation_url`].
    Handshake(Reply),
    /// A secret for a person to confirm with the sender. Anyone could have sent it.
    SecretOffered(String),
    /// Answer 405.
    WrongMethod,
}

impl Verifier {
    /// Verifies a request to an endpoint, where it may also be a handshake.
    pub fn receive<'a>(
        &'a self,
        host: &impl Hasher,
        delivery: &Delivery<'a>,
        now: i64,
    ) -> Result<Reception<'a>, Error> {
        if let Some(reply) = self.handshake_reply(delivery, None)? {
            return Ok(Reception::Handshake(reply));
        }
        if !self.sender.delivers_by(delivery.method) {
            return Ok(Reception::WrongMethod);
        }
        let offered = match &self.sender.offers_secret {
            Some(place) if delivery.body.len() <= limits::SECRET_BYTES => place.read(delivery),
            _ => None,
        };
        match (offered, self.keys.is_empty()) {
            (Some(secret), true) => return Ok(Reception::SecretOffered(secret.into())),
            (Some(_), false) => return Ok(Reception::Handshake(Reply::empty())),
            (None, true) if self.sender.needs_secret() => return Err(NO_SECRET),
            (None, _) => {}
        }
        let verified = self.verify_on(host, delivery, now)?;
        let reply = self.handshake_reply(delivery, Some(&verified.proof.key.key))?;
        Ok(reply.map_or(Reception::Event(verified), Reception::Handshake))
    }
}
