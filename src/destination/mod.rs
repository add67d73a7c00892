//! Where events go. Each kind is a file here that implements [`Transport`], and an arm below.

mod envelopes;
mod forward;
mod outcome;
mod queue;
mod transport;
mod workflow;

pub use outcome::{Outcome, retry_after};
pub use transport::{Batch, Transport};

use crate::host::LedgerHost;
use envelopes::Address;
use hooksill_config::{Destination, Target};

pub fn transport<'a>(
    host: &'a impl LedgerHost,
    source: &'a str,
    destination: &'a Destination,
) -> Box<dyn Transport<'a> + 'a> {
    let address = Address { source, destination: &destination.name };
    match &destination.target {
        Target::Queue(binding) => Box::new(queue::ToQueue { host, address, binding }),
        Target::Workflow(binding) => Box::new(workflow::ToWorkflow { host, address, binding }),
        Target::Forward(to) => Box::new(forward::ToBackend { host, address, to }),
    }
}
