//! Hands stored events on, to each destination apart from the others. The `outbox` has each
//! destination `choose` among its `eligible` events, `send` them, and `record` the outcome.
//!
//! An event is owed until its hand-over has succeeded, so a crash repeats it and never loses it.

mod choose;
mod eligible;
mod in_flight;
mod outbox;
mod record;
mod send;

pub use outbox::{Outbox, calls_per_run};
