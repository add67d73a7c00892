//! What there is to explain.

use crate::{Delivery, Options, Sender};

/// Bytes that one explanation may hash and rewrite, at most.
pub const FULL_EFFORT: usize = 64 * 1024 * 1024;

pub struct Case<'a> {
    /// `None` detects it from the headers.
    pub sender: Option<Sender>,
    pub secrets: &'a [Option<&'a str>],
    pub options: Options,
    pub delivery: Delivery<'a>,
    pub now: i64,
    /// See [`FULL_EFFORT`].
    pub effort: usize,
}
