//! Hands stored events on, to each destination apart from the others.
//!
//! An event is owed until its hand-over has succeeded, so a crash repeats it and never loses it.

mod calls;
mod dispatch;
mod plan;
mod ready;
mod run;
mod settle;

pub use run::{Outbox, calls_per_run};
