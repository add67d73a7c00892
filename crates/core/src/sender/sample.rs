//! Secrets and bodies for trying a receiver out.

use super::Sender;
use crate::{
    Error,
    json::Pointer,
    scheme::{
        algorithm::Algorithm,
        encoding::Encoding,
        key_formats,
        place::Place,
        secret::{KeyError, KeyRule},
        template::Part,
    },
};
use serde_json::{Value, json};

impl Sender {
    /// A secret in this sender's format, and the one to sign with: another only for a key pair.
    pub fn secret_from(&self, random: &[u8; 32]) -> Result<(String, String), Error> {
        let scheme = self.main_scheme();
        let (public, private) = match scheme.algorithm {
            Algorithm::Ed25519 | Algorithm::Ed25519Sha256 => (
                key_formats::ed25519_private(random)?.verifying_key().to_bytes().into(),
                random.into(),
            ),
            Algorithm::EcdsaP256 => {
                key_formats::p256_pair(random).ok_or(KeyError::Unsafe("is out of range"))?
            }
            _ => (random.to_vec(), random.to_vec()),
        };
        let spell = |key: &[u8], pair_prefix: &str| match scheme.key {
            KeyRule::Whsec => format!("whsec_{}", Encoding::Base64.encode(key)),
            KeyRule::Whpk => format!("{pair_prefix}{}", Encoding::Base64.encode(key)),
            KeyRule::Base64 => Encoding::Base64.encode(key),
            _ => hex::encode(key),
        };
        Ok((spell(&public, "whpk_"), spell(&private, "whsk_")))
    }

    /// A small event with its id, type and time where this sender puts them.
    pub fn sample_body(&self, id: &str, now: i64) -> String {
        let mut event = json!({ "test": true });
        let mut set = |place: &Place, value: Value| {
            if let Place::Body(pointer) = place {
                put(&mut event, pointer, value);
            }
        };
        for scheme in &self.schemes {
            for part in &scheme.signed.0 {
                if let Part::Value(place) = part {
                    set(place, id.into());
                }
            }
            scheme.id.iter().for_each(|place| set(place, id.into()));
            scheme.kind.iter().take(1).for_each(|place| set(place, "hooksill.test".into()));
            scheme.timestamp.iter().for_each(|time| set(&time.place, time.format(now).into()));
        }
        let Some(each) = &self.main_scheme().each else { return event.to_string() };
        let mut batch = Value::Null;
        put(&mut batch, each, json!([event]));
        batch.to_string()
    }
}

fn put(body: &mut Value, pointer: &Pointer, value: Value) {
    if let Some(slot) = pointer.slot(body) {
        *slot = value;
    }
}
