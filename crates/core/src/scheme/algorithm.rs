//! The cryptography, all of it from libraries. Every comparison with a secret is constant-time.

use super::{
    key_formats::{ed25519_private, ed25519_public, p256_private, p256_public},
    secret::{KeyBytes, KeyError},
};
use ed25519_dalek::Signer;
use hmac::{Hmac, KeyInit, Mac};
use p256::ecdsa::{
    self,
    signature::hazmat::{PrehashSigner, PrehashVerifier},
};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use std::borrow::Cow;
use subtle::ConstantTimeEq;

/// What is signed, in pieces, so that the body is not copied.
pub(crate) type Message<'a> = [Cow<'a, [u8]>];
pub(crate) type Content<'a> = Vec<Cow<'a, [u8]>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Algorithm {
    HmacSha256,
    HmacSha1,
    HmacSha512,
    Ed25519,
    /// Plain Ed25519 over the message's SHA-256.
    Ed25519Sha256,
    EcdsaP256,
    /// No signature: the request carries the secret itself.
    Token,
}

impl Algorithm {
    pub const NAMED: [(&str, Self); 7] = [
        ("hmac-sha256", Self::HmacSha256),
        ("hmac-sha1", Self::HmacSha1),
        ("hmac-sha512", Self::HmacSha512),
        ("ed25519", Self::Ed25519),
        ("ed25519-sha256", Self::Ed25519Sha256),
        ("ecdsa-p256", Self::EcdsaP256),
        ("token", Self::Token),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub fn is_public_key(self) -> bool {
        matches!(self, Self::Ed25519 | Self::Ed25519Sha256 | Self::EcdsaP256)
    }

    /// Whether a signature of this algorithm can be `bytes` long.
    pub fn fits(self, bytes: usize) -> bool {
        match self {
            Self::HmacSha1 => bytes == 20,
            Self::HmacSha256 => bytes == 32,
            Self::HmacSha512 | Self::Ed25519 | Self::Ed25519Sha256 => bytes == 64,
            Self::EcdsaP256 => (8..=72).contains(&bytes),
            Self::Token => true,
        }
    }

    pub fn sign(self, key: &[u8], message: &Message) -> Result<Vec<u8>, KeyError> {
        Ok(match self {
            Self::HmacSha256 => hmac_sha256(key, message),
            Self::HmacSha1 => mac(keyed::<Hmac<Sha1>>(key), message),
            Self::HmacSha512 => mac(keyed::<Hmac<Sha512>>(key), message),
            Self::Ed25519 | Self::Ed25519Sha256 => {
                ed25519_private(key)?.sign(&self.ed25519_input(message)).to_bytes().into()
            }
            Self::EcdsaP256 => {
                let signature: Result<ecdsa::DerSignature, _> =
                    p256_private(key)?.sign_prehash(&sha256(message));
                signature.map_err(|_| KeyError::Unfit("cannot sign"))?.as_bytes().to_vec()
            }
            Self::Token => key.to_vec(),
        })
    }

    fn ed25519_input(self, message: &Message) -> Vec<u8> {
        if self == Self::Ed25519Sha256 { sha256(message).to_vec() } else { message.concat() }
    }
}

/// A key that is ready to verify with.
pub(crate) struct Key {
    pub algorithm: Algorithm,
    pub bytes: KeyBytes,
    prepared: Prepared,
}

enum Prepared {
    HmacSha256(Option<Hmac<Sha256>>),
    Ed25519(ed25519_dalek::VerifyingKey),
    P256(ecdsa::VerifyingKey),
    Nothing,
}

impl Key {
    pub fn new(algorithm: Algorithm, bytes: KeyBytes) -> Result<Self, KeyError> {
        let prepared = match algorithm {
            Algorithm::HmacSha256 => Prepared::HmacSha256(keyed(&bytes)),
            Algorithm::Ed25519 | Algorithm::Ed25519Sha256 => {
                Prepared::Ed25519(ed25519_public(&bytes)?)
            }
            Algorithm::EcdsaP256 => Prepared::P256(p256_public(&bytes)?),
            _ => Prepared::Nothing,
        };
        Ok(Self { algorithm, bytes, prepared })
    }

    /// Whether any of `signatures` is this key's over `message`.
    pub fn verifies(&self, message: &Message, signatures: &[Vec<u8>]) -> bool {
        match &self.prepared {
            Prepared::HmacSha256(keyed) => any_equal(&mac(keyed.clone(), message), signatures),
            Prepared::Ed25519(key) => {
                let input = self.algorithm.ed25519_input(message);
                let mut parsed =
                    signatures.iter().flat_map(|s| ed25519_dalek::Signature::from_slice(s));
                parsed.any(|signature| key.verify_strict(&input, &signature).is_ok())
            }
            Prepared::P256(key) => {
                let digest = sha256(message);
                let mut parsed = signatures.iter().flat_map(|s| ecdsa::Signature::from_der(s));
                parsed.any(|signature| key.verify_prehash(&digest, &signature).is_ok())
            }
            Prepared::Nothing if self.algorithm == Algorithm::Token => {
                signatures.iter().any(|token| same_secret(token, &self.bytes))
            }
            Prepared::Nothing => {
                let expected = self.algorithm.sign(&self.bytes, message);
                expected.is_ok_and(|expected| any_equal(&expected, signatures))
            }
        }
    }
}

/// Compares digests, so that the time taken tells neither the secret's bytes nor its length.
pub fn same_secret(a: &[u8], b: &[u8]) -> bool {
    sha256(&[a.into()]).ct_eq(&sha256(&[b.into()])).into()
}

pub(crate) fn any_equal(expected: &[u8], signatures: &[Vec<u8>]) -> bool {
    !expected.is_empty() && signatures.iter().any(|signature| signature.ct_eq(expected).into())
}

pub(crate) fn sha256(message: &Message) -> [u8; 32] {
    message.iter().fold(Sha256::new(), |hash, piece| hash.chain_update(piece)).finalize().into()
}

pub(crate) fn hmac_sha256(key: &[u8], message: &Message) -> Vec<u8> {
    mac(keyed::<Hmac<Sha256>>(key), message)
}

/// HMAC takes a key of any length, so this is never `None`.
fn keyed<M: KeyInit>(key: &[u8]) -> Option<M> {
    M::new_from_slice(key).ok()
}

fn mac<M: Mac>(keyed: Option<M>, message: &Message) -> Vec<u8> {
    let fed = keyed.map(|mac| message.iter().fold(mac, |mac, piece| mac.chain_update(piece)));
    fed.map(|mac| mac.finalize().into_bytes().to_vec()).unwrap_or_default()
}
