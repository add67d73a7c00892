//! The host's own hash.

/// A host that hashes faster than wasm can. The core still chooses the bytes and compares.
pub trait Hasher {
    /// SHA-256 of the three joined, or `None` to leave it to the core. The first is as secret as
    /// the key.
    fn sha256(&self, _message: [&[u8]; 3]) -> Option<[u8; 32]> {
        None
    }
}

impl Hasher for () {}
