//! Starts one instance of a workflow for each idempotency key, with the envelope as its payload.
//!
//! The key is the instance's id. It is hex digits and a dash, 97 at most, which an id may hold.

use super::{
    envelopes::{self, Address},
    transport::{Batch, ReadBody, Transport},
};
use crate::{
    event::StoredEvent,
    host::{LedgerHost, Result},
};

pub struct ToWorkflow<'a, H> {
    pub host: &'a H,
    pub address: Address<'a>,
    pub binding: &'a str,
}

impl<'a, H: LedgerHost> Transport<'a> for ToWorkflow<'a, H> {
    fn events_per_call(&self) -> usize {
        envelopes::PER_BATCH
    }

    fn pack(
        &self,
        first: &StoredEvent,
        others: &[StoredEvent],
        body: ReadBody,
    ) -> Result<Batch<'a>> {
        let Self { host, address, binding } = *self;
        let events = || [first].into_iter().chain(others);
        let ids: Vec<String> = events().map(|event| event.idempotency_key().into()).collect();
        let send = async move |payloads: Vec<String>| {
            host.start_instances(binding, &ids.into_iter().zip(payloads).collect::<Vec<_>>()).await
        };
        envelopes::pack(host, address, events(), body, send)
    }
}
