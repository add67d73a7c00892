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
    /// The predecessors that have nothing left to hand on.
    pub drained: BTreeSet<String>,
    /// Set once it admits no more.
    pub moved_to: Option<Generation>,
}

impl ShardState {
    pub fn undrained(&self) -> impl Iterator<Item = &String> {
        self.place.predecessors.iter().filter(|ledger| !self.drained.contains(*ledger))
    }
}
