//! Reads the sender's event feed, and admits what was never delivered.

mod page;
mod pass;
mod reader;

pub use reader::{FeedReader, note_bypass};
