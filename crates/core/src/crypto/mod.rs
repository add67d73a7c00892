//! The cryptography, all of it from libraries. Every comparison with a secret is constant-time.

pub mod algorithm;
#[cfg(feature = "x509")]
pub mod certificate;
#[cfg(feature = "x509")]
pub mod chain;
pub mod ecdsa;
pub mod ed25519;
pub mod hash;
pub mod key;
pub mod key_error;
pub mod public_key;
#[cfg(feature = "rsa")]
pub mod rsa;
pub mod split_hmac;
