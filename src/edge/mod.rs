//! The stateless half of the Worker. A delivery's path is in `receive.rs`.

mod answer;
mod body;
pub mod cron;
pub(crate) mod download;
mod isolate;
mod rations;
pub(crate) mod receive;
mod report;

pub(crate) use answer::Refusal;
pub use body::SMALL_BODY_BYTES;
pub use isolate::Edge;
pub use report::Report;
