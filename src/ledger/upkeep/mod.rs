//! What a ledger does by itself: the alarm, the cron, pruning, migrating, and the directory.

mod alarm;
pub mod directory;
pub mod migrate;
mod next_alarm;
mod prune;

pub use alarm::Upkeep;
