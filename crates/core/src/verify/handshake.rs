//! Answers a sender's handshakes.

use super::verifier::Verifier;
use crate::{
    Delivery, Error, Reply, limits,
    scheme::algorithm::{Key, hmac_sha256, same_secret},
    sender::{
        handshake::{CHALLENGE, Described, Handshake},
        reply::TEXT,
    },
};
use serde_json::Value;

impl Verifier {
    /// The reply, if the delivery is a handshake. `signer` is the key that it verified with, and
    /// `None` before verifying.
    pub(super) fn handshake_reply(
        &self,
        delivery: &Delivery,
        signer: Option<&Key>,
    ) -> Result<Option<Reply>, Error> {
        if delivery.body.len() > limits::HANDSHAKE_BYTES {
            return Ok(None);
        }
        let reply = |handshake: &Handshake| match handshake {
            _ if !delivery.method.eq_ignore_ascii_case(handshake.method()) => Ok(None),
            Handshake::Challenge => Ok(self.challenge_reply(delivery)),
            Handshake::Described(described)
                if described.signed == signer.is_some() && described.matches(delivery) =>
            {
                self.check_token(described, delivery)?;
                Ok(described_reply(described, delivery, signer))
            }
            Handshake::Described(_) => Ok(None),
        };
        self.sender.handshakes.iter().map(reply).find_map(Result::transpose).transpose()
    }

    fn challenge_reply(&self, delivery: &Delivery) -> Option<Reply> {
        let response = self.challenge_response(delivery.header_values(CHALLENGE).next()?);
        Some(Reply { headers: vec![("webhook-challenge-response", response)], ..Reply::empty() })
    }

    fn check_token(&self, handshake: &Described, delivery: &Delivery) -> Result<(), Error> {
        let Some(place) = &handshake.token else { return Ok(()) };
        let token = self.options.verify_token.as_ref().ok_or(Error::NoVerifyToken)?;
        if !same_secret(token.as_bytes(), place.require(delivery)?.trim().as_bytes()) {
            return Err(Error::malformed(place, "is not the verify token"));
        }
        Ok(())
    }
}

/// With nothing to echo, the delivery is an event that only looks like the handshake.
fn described_reply(
    handshake: &Described,
    delivery: &Delivery,
    signer: Option<&Key>,
) -> Option<Reply> {
    let echo = handshake.echo.as_ref().map_or(Some("".into()), |place| place.read(delivery))?;
    let hmac = signer.map(|key| hex::encode(hmac_sha256(&key.bytes, &[echo.as_bytes().into()])));
    let is_json = handshake.reply.starts_with("{\"");
    let spelled = |text: &str| if is_json { Value::from(text).to_string() } else { text.into() };
    // The echo goes in last, so that its own text is never taken for a placeholder.
    let body = handshake
        .reply
        .replace("{echo_hmac}", &spelled(&hmac.unwrap_or_default()))
        .replace("{echo}", &spelled(&echo));
    Some(Reply::typed(handshake.status, if is_json { "application/json" } else { TEXT }, body))
}
