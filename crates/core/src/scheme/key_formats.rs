//! Public and private keys, from the bytes that senders and `openssl` give out.

use super::secret::KeyError;
use ed25519_dalek::pkcs8::PublicKeyBytes;
use p256::{
    SecretKey, ecdsa,
    pkcs8::{DecodePrivateKey, DecodePublicKey},
};

pub(crate) fn ed25519_public(key: &[u8]) -> Result<ed25519_dalek::VerifyingKey, KeyError> {
    let key = ed25519_dalek::VerifyingKey::try_from(key).ok().filter(|key| !key.is_weak());
    key.ok_or(KeyError::Unsafe("is not an Ed25519 public key of 32 bytes"))
}

/// The seed alone, or the seed and then the public key.
pub(crate) fn ed25519_private(key: &[u8]) -> Result<ed25519_dalek::SigningKey, KeyError> {
    let seed = key.first_chunk().filter(|_| matches!(key.len(), 32 | 64));
    seed.map(ed25519_dalek::SigningKey::from_bytes)
        .ok_or(KeyError::Unsafe("is not an Ed25519 private key of 32 or 64 bytes"))
}

/// The 32 bytes of an Ed25519 public key, from its SubjectPublicKeyInfo.
pub fn ed25519_from_der(der: &[u8]) -> Option<[u8; 32]> {
    PublicKeyBytes::from_public_key_der(der).ok().map(|key| key.to_bytes())
}

/// A SubjectPublicKeyInfo.
pub(crate) fn p256_public(der: &[u8]) -> Result<ecdsa::VerifyingKey, KeyError> {
    ecdsa::VerifyingKey::from_public_key_der(der)
        .map_err(|_| KeyError::Unsafe("is not a P-256 public key"))
}

/// PKCS #8 or SEC 1.
pub(crate) fn p256_private(der: &[u8]) -> Result<ecdsa::SigningKey, KeyError> {
    let key = SecretKey::from_pkcs8_der(der).or_else(|_| SecretKey::from_sec1_der(der));
    key.map(Into::into)
        .map_err(|_| KeyError::Unfit("is not a P-256 private key in PEM, or its base64"))
}

/// A public key and its private key, in forms that the two functions above read.
#[cfg(feature = "samples")]
pub(crate) fn p256_pair(scalar: &[u8; 32]) -> Option<(Vec<u8>, Vec<u8>)> {
    use p256::pkcs8::EncodePublicKey;
    let key = SecretKey::from_slice(scalar).ok()?;
    Some((key.public_key().to_public_key_der().ok()?.into_vec(), key.to_sec1_der().ok()?.to_vec()))
}
