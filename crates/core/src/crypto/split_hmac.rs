//! HMAC-SHA256 with its long, inner hash left to a host. The `hmac` crate cannot hand that out, and a
//! host's own HMAC costs more to set up than a small body does to hash.

use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

pub(crate) const BLOCK: usize = 64;
const INNER_PAD: u8 = 0x36;
const OUTER_PAD: u8 = 0x5c;

/// A key, padded as in RFC 2104.
pub(crate) struct SplitHmac {
    /// What the inner hash takes before the message.
    pub inner_pad: Zeroizing<[u8; BLOCK]>,
    outer: Sha256,
}

impl SplitHmac {
    pub fn new(key: &[u8]) -> Self {
        let hashed = Sha256::digest(key);
        let key = if key.len() > BLOCK { &hashed[..] } else { key };
        let pad =
            |with: u8| Zeroizing::new(std::array::from_fn(|at| key.get(at).unwrap_or(&0) ^ with));
        Self {
            inner_pad: pad(INNER_PAD),
            outer: Sha256::new_with_prefix(pad(OUTER_PAD).as_slice()),
        }
    }

    #[inline]
    pub fn finish(&self, inner_hash: &[u8; 32]) -> [u8; 32] {
        self.outer.clone().chain_update(inner_hash).finalize().into()
    }
}
