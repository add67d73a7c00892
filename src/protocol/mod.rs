//! What the edge asks a ledger, and what it gets back.
//!
//! A deploy leaves two releases talking to each other for minutes, either way round. Each side
//! understands the release before its own or declines, and neither may misread the other.

mod calls;
mod release1;
mod replies;
mod wire;

pub use calls::*;
pub use replies::*;
pub use wire::{Received, ask, receive};
