//! Puts envelopes on a queue.

use super::{
    envelopes::{self, Address},
    transport::{Batch, ReadBody, Transport},
};
use crate::{
    event::StoredEvent,
    host::{LedgerHost, Result},
};

pub struct ToQueue<'a, H> {
    pub host: &'a H,
    pub address: Address<'a>,
    pub binding: &'a str,
}

impl<'a, H: LedgerHost> Transport<'a> for ToQueue<'a, H> {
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
        let send = async move |messages: Vec<String>| host.send(binding, &messages).await;
        envelopes::pack(host, address, [first].into_iter().chain(others), body, send)
    }
}
