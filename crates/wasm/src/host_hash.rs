//! Wasm cannot reach the processor's SHA instructions, so longer messages go to the host's hash.

use crate::host;
use hmac::{
    KeyInit, Mac, SimpleHmac,
    digest::{FixedOutput, HashMarker, Output, OutputSizeUser, Update, common::BlockSizeUser},
};
use hooksill_core::Hasher;
use sha2::{Digest, Sha256};
use std::borrow::Cow;

/// Below this, calling out costs more than it saves.
const CROSSOVER_BYTES: usize = 512;
/// Node's one-shot hash has a fraction of the fixed cost of its HMAC, but needs the message in one
/// piece. One over this size is not worth copying for that.
const COPY_BYTES: usize = 32 * 1024;

pub struct HostHasher;

impl Hasher for HostHasher {
    async fn hmac_sha256(&self, key: &[u8], message: &[Cow<'_, [u8]>]) -> Option<Vec<u8>> {
        let length: usize = message.iter().map(|piece| piece.len()).sum();
        if length < CROSSOVER_BYTES {
            return None;
        }
        if length > COPY_BYTES {
            let (last, others) = message.split_last()?;
            let mut digest = vec![0; 32];
            return host::hmac_sha256(key, &others.concat(), last, &mut digest)
                .ok()?
                .then_some(digest);
        }
        let mut mac = SimpleHmac::<OneShotSha256>::new_from_slice(key).ok()?;
        message.iter().for_each(|piece| Mac::update(&mut mac, piece));
        Some(mac.finalize().into_bytes().to_vec())
    }
}

/// SHA-256 that collects its input, and hashes it at the end wherever that is fastest.
struct OneShotSha256(Vec<u8>);

impl Default for OneShotSha256 {
    /// With room to spare, since growing costs more than memory that is never touched.
    fn default() -> Self {
        Self(Vec::with_capacity(2 * COPY_BYTES))
    }
}

impl Update for OneShotSha256 {
    fn update(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }
}

impl FixedOutput for OneShotSha256 {
    fn finalize_into(self, digest: &mut Output<Self>) {
        if self.0.len() < CROSSOVER_BYTES || !host::sha256(&self.0, digest).unwrap_or(false) {
            *digest = Sha256::digest(&self.0);
        }
    }
}

impl HashMarker for OneShotSha256 {}

impl BlockSizeUser for OneShotSha256 {
    type BlockSize = <Sha256 as BlockSizeUser>::BlockSize;
}

impl OutputSizeUser for OneShotSha256 {
    type OutputSize = <Sha256 as OutputSizeUser>::OutputSize;
}
