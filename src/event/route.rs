//! Which destinations an event is owed to. That is settled on arrival, and stored with the event.

use super::{metadata::Metadata, version::value_at};
use hooksill_config::{Destination, Order};
use serde::{Deserialize, Serialize};

/// Cutting ordering keys short can only join two, which keeps the order of both.
const ORDERING_KEY_CHARS: usize = 256;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub destination: String,
    /// Events that share a key are handed on one at a time, in order.
    pub ordering_key: Option<String>,
    /// Only the ledger knows whether the event is stale.
    pub skip_stale: bool,
}

impl Route {
    /// `None` if the destination does not want the event.
    pub fn to(destination: &Destination, metadata: &Metadata, body: &[u8]) -> Option<Self> {
        let ordering_key = |order: &Order| match order {
            Order::Arrival | Order::Tenant => String::new(),
            Order::By(pointer) => {
                let whole = value_at(pointer, body).unwrap_or_default();
                whole.chars().take(ORDERING_KEY_CHARS).collect()
            }
        };
        destination.filter.wants(metadata.kind.as_deref(), body).then(|| Self {
            destination: destination.name.clone(),
            ordering_key: destination.order.as_ref().map(|order| metadata.own(ordering_key(order))),
            skip_stale: destination.skip_stale,
        })
    }

    /// Whether [`Self::to`] looks at the body.
    pub fn reads_body(destination: &Destination) -> bool {
        destination.filter.reads_body() || matches!(destination.order, Some(Order::By(_)))
    }
}
