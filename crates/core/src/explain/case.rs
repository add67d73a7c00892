//! What there is to explain.

use crate::{Delivery, Options, Sender};

/// Bytes that one explanation may hash and rewrite, at most.
pub const FULL_EFFORT: usize = 64 * 1024 * 1024;

/// A delivery, and all that a receiver would verify it with.
pub struct Case<'a> {
    /// With `None`, the sender is detected from the headers.
    pub sender: Option<Sender>,
    /// The secrets, as for [`Verifier::new`](crate::Verifier::new).
    pub secrets: &'a [Option<&'a str>],
    /// The options of that verifier.
    pub options: Options,
    /// The request, as it was saved.
    pub delivery: Delivery<'a>,
    /// Unix milliseconds.
    pub now: i64,
    /// See [`FULL_EFFORT`].
    pub effort: usize,
}
