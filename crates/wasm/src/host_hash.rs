//! Wasm cannot reach the processor's SHA instructions, so longer messages go to the host's hash.

use crate::host;
use hooksill_core::Hasher;

/// Below this, calling out costs more than it saves.
const CROSSOVER_BYTES: usize = 512;

pub struct HostHasher;

impl Hasher for HostHasher {
    fn sha256(&self, [head, middle, tail]: [&[u8]; 3]) -> Option<[u8; 32]> {
        let is_long = head.len() + middle.len() + tail.len() >= CROSSOVER_BYTES;
        let mut digest = [0; 32];
        (is_long && host::sha256(head, middle, tail, &mut digest).ok()?).then_some(digest)
    }
}
