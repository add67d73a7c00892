//! What a ledger holds in memory: its settings, its cursors, and what is not yet saved.

mod alarm;
pub mod backoff;
mod context;
mod cursors;
mod event_status;
mod settings;
mod try_lock;
mod unsaved;

pub use alarm::WATCHDOG;
pub use context::Context;
pub use cursors::{Cursors, DestinationCursor};
pub use event_status::EventStatus;
pub use settings::{Role, Settings};
pub use try_lock::TryLock;
pub use unsaved::Unsaved;
