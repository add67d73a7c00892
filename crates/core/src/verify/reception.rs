//! Tells events from handshakes. A handshake that must be signed is answered only once it verifies.

use super::{
    hasher::Hasher,
    verified::Verified,
    verifier::{NO_SECRET, Verifier},
};
use crate::{Delivery, Error, Reply, limits};

/// What a request to an endpoint turned out to be.
pub enum Reception<'a> {
    Event(Verified<'a>),
    Handshake(Reply),
    /// A secret for a person to confirm with the sender. Anyone could have sent it.
    SecretOffered(String),
    WrongMethod,
}

impl Verifier {
    /// Verifies a request to an endpoint, where it may also be a handshake.
    pub async fn receive<'a>(
        &'a self,
        host: &impl Hasher,
        delivery: &Delivery<'a>,
        now: i64,
    ) -> Result<Reception<'a>, Error> {
        if let Some(reply) = self.handshake_reply(delivery, None)? {
            return Ok(Reception::Handshake(reply));
        }
        if !delivery.method.eq_ignore_ascii_case("POST") {
            return Ok(Reception::WrongMethod);
        }
        let offer = self
            .sender
            .offers_secret
            .as_ref()
            .filter(|_| delivery.body.len() <= limits::SECRET_BYTES);
        match (offer.and_then(|place| place.read(delivery)), self.keys.is_empty()) {
            (Some(secret), true) => return Ok(Reception::SecretOffered(secret.into())),
            (Some(_), false) => return Ok(Reception::Handshake(Reply::empty())),
            (None, true) => return Err(NO_SECRET),
            (None, false) => {}
        }
        let verified = self.verify_on(host, delivery, now).await?;
        let reply = self.handshake_reply(delivery, Some(&verified.key.key))?;
        Ok(reply.map_or(Reception::Event(verified), Reception::Handshake))
    }
}
