//! Where events go. Each kind is a file here that implements [`Destination`], and an arm below.

mod batch;
mod forward;
mod outcome;
mod queue;

pub use batch::{Batch, Destination};
pub use outcome::{Outcome, retry_after};

use crate::host::LedgerHost;
use hooksill_config::{self as config, Source};

pub fn of<'a>(source: &'a Source, host: &'a impl LedgerHost) -> Box<dyn Destination + 'a> {
    match &source.destination {
        config::Destination::Queue(binding) => {
            Box::new(queue::ToQueue { host, source: &source.name, binding })
        }
        config::Destination::Forward(to) => {
            Box::new(forward::ToBackend { host, source: &source.name, to })
        }
    }
}
