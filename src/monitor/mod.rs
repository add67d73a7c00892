//! How trouble comes to light: what the edge reports to the ledgers, the cron, and alerts.

pub mod alert;
pub mod cron;
mod outcomes;
mod report;

pub use outcomes::{AnsweredDelivery, EXPLAINED_BYTES, NamedTenant, Outcomes, Report};
