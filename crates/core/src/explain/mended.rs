//! A body with accidents undone.

use super::cause::Accident;
use std::ops::ControlFlow;

/// No larger body is repaired, and none is unpacked past this.
pub(super) const MAX_BYTES: usize = 5 * 1024 * 1024;

/// How seldom something happens: 1 for an everyday accident. Those of several accidents add up.
pub(super) type Rarity = usize;
/// Nothing rarer is tried.
pub(super) const RAREST: Rarity = 6;

/// The order in which accidents are undone. Only wrappers come more than once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stage {
    Wrapper,
    Printing,
    Form,
    Lines,
    Ends,
}

pub(super) struct Mended {
    pub accidents: Vec<Accident>,
    pub bytes: Vec<u8>,
    /// The stage of the last accident.
    pub stage: Stage,
}

pub(super) type Visit<'a, B> = dyn FnMut(Mended) -> ControlFlow<B> + 'a;

/// Bodies that one accident each could have turned into a given one.
pub(super) type Mendings = Vec<(Accident, Vec<u8>)>;

pub(super) fn replaced(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    let mut done = 0;
    for at in memchr::memmem::find_iter(bytes, from) {
        result.extend_from_slice(&bytes[done..at]);
        result.extend_from_slice(to);
        done = at + from.len();
    }
    result.extend_from_slice(&bytes[done..]);
    result
}
