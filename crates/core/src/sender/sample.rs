//! Secrets and bodies for trying a receiver out.

use super::Sender;
use crate::{
    Delivery, Error,
    crypto::ed25519,
    scheme::{
        encoding::Encoding, part::Part, place::Place, secret::KeyRule, step::Step, unsent::Unsent,
    },
};
use serde_json::{Value, json};

impl Sender {
    /// A secret in this sender's format, and the one to sign with: another only for a key pair.
    pub fn secret_from(&self, random: &[u8; 32]) -> Result<(String, String), Error> {
        let scheme = self.main_scheme();
        let (mut public, private) = scheme.algorithm.keys_from(random)?;
        if let (KeyRule::Pem, Ok(bare)) = (scheme.key, public[..].try_into()) {
            public = ed25519::to_der(bare);
        }
        let spell = |key: &[u8], pair_prefix: &str| match scheme.key {
            KeyRule::Whsec => format!("whsec_{}", Encoding::Base64.encode(key)),
            KeyRule::Whpk => format!("{pair_prefix}{}", Encoding::Base64.encode(key)),
            KeyRule::Base64 | KeyRule::Pem => Encoding::Base64.encode(key),
            _ => hex::encode(key),
        };
        Ok((spell(&public, "whpk_"), spell(&private, "whsk_")))
    }

    /// The id that a body gives its event, if this sender has a place for one there.
    pub fn id_in_body(&self, body: &[u8]) -> Option<String> {
        let mut places = self.schemes.iter().flat_map(|scheme| &scheme.labels.id);
        places.find_map(|place| place.read(&Delivery::post(&[], body))).map(String::from)
    }

    /// A small event with its id, type and time where this sender puts them. Where the body is a
    /// token, it is the token's claims.
    pub fn sample_body(&self, id: &str, now: i64) -> String {
        let main = self.main_scheme();
        let is_form = matches!(main.signature.root(), Place::Form(..))
            || main.labels.id.iter().any(|id| matches!(id, Place::Form(..)))
            || main.inputs().any(|part| *part == Part::Fields(None));
        let claims = main.token().filter(|token| token.is_in_body());
        let start: &[u8] = if is_form { b"test=true" } else { br#"{"test":true}"# };
        let mut event = Unsent { body: claims.map_or(start, |_| b"").into(), ..Unsent::default() };
        let mut set = |place: &Place, value: Value| {
            if place.is_in_body() && matches!(place.root(), Place::Form(..)) == is_form {
                // A sample can do without a value that has no room.
                event.write(place, value).ok();
            }
        };
        for scheme in &self.schemes {
            for part in scheme.signed.inputs() {
                // Signing fills in a token's values, and those that must equal something.
                if let Part::Value(place) = part
                    && scheme.token().is_none()
                    && scheme.require.iter().all(|required| required.place != *place)
                {
                    set(place, id.into());
                }
            }
            scheme.labels.id.iter().for_each(|place| set(place, id.into()));
            scheme.labels.kind.iter().take(1).for_each(|place| set(place, "hooksill.test".into()));
            scheme.timestamp.iter().for_each(|time| set(&time.place, time.format(now)));
        }
        let whole = claims.map_or(Place::Text, |token| token.jws_payload().then(Step::Base64Url));
        let event = event.read(&whole).unwrap_or_else(|| "{}".into());
        let Some(each) = &main.each else { return event };
        each.put(b"", json!([serde_json::from_str::<Value>(&event).ok()])).unwrap_or_default()
    }
}
