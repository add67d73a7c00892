//! A body with accidents undone.

use super::cause::Accident;
use std::ops::ControlFlow;

/// No larger body is repaired, and none is unpacked past this.
pub(super) const MAX_BYTES: usize = 5 * 1024 * 1024;

pub(super) struct Mended {
    pub accidents: Vec<Accident>,
    pub bytes: Vec<u8>,
}

pub(super) type Visit<'a, B> = dyn FnMut(Mended) -> ControlFlow<B> + 'a;
