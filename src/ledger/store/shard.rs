//! What a shard knows of its place among a source's ledgers. The names of the fields are stored.

use crate::protocol::{LedgerEnd, Place};
use hooksill_config::Generation;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct ShardState {
    pub place: Place,
    /// By predecessor, once that has answered a lookup.
    pub ends: BTreeMap<String, LedgerEnd>,
    /// By predecessor, once that has said so, the destinations that it has yet to hand events to.
    pub still_owed: BTreeMap<String, BTreeSet<String>>,
    /// Set once it admits no more.
    pub moved_to: Option<Generation>,
}

impl ShardState {
    /// The predecessors that may have events waiting for a destination.
    pub fn may_owe(&self, destination: &str) -> impl Iterator<Item = &String> {
        self.place.predecessors.iter().filter(move |ledger| {
            self.still_owed.get(*ledger).is_none_or(|owed| owed.contains(destination))
        })
    }
}
