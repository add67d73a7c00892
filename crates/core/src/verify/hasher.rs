//! The host's own hash, which may be asynchronous.

use crate::{Error, fields::Mistake};
use std::{
    borrow::Cow,
    pin::pin,
    task::{Context, Poll, Waker},
};

/// A host that hashes faster than wasm can. The core still chooses the bytes and compares.
pub trait Hasher {
    /// HMAC-SHA256 of the joined `message`, or `None` to leave it to the core.
    async fn hmac_sha256(&self, _key: &[u8], _message: &[Cow<'_, [u8]>]) -> Option<Vec<u8>> {
        None
    }

    /// SHA-256 of the three joined, or `None` to leave it to [`Self::hmac_sha256`]. The first is as
    /// secret as the key.
    fn sha256(&self, _message: [&[u8]; 3]) -> Option<[u8; 32]> {
        None
    }
}

impl Hasher for () {}

/// Runs a check whose [`Hasher`] never waits.
pub fn at_once<T>(check: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    match pin!(check).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(Mistake::new("hasher", "must not wait in a synchronous check").into()),
    }
}
