//! The calls between a source's own ledger, its root, and its shards; and between a shard and the
//! ledgers that had its events before it, its predecessors.

use super::{
    filter::EventFilter,
    problem::Problem,
    replies::{EventSummary, Replayed},
};
use crate::event::{Nonce, Version};
use hooksill_config::Generation;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

/// A new shard, by its ledger's name, asks the root for its place.
#[derive(Serialize, Deserialize)]
pub struct Join(pub String);

#[derive(Serialize, Deserialize)]
pub struct Membership {
    pub place: Place,
    /// Set if it has been replaced already.
    pub moved_to: Option<Generation>,
    pub pauses: Pauses,
}

/// Where one shard stands. The names of the fields are stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub number: i64,
    pub generation: Generation,
    /// The ledgers that may have had its events before it.
    pub predecessors: Vec<String>,
    /// The most shards of its generation that ask any one of those.
    pub heirs: usize,
}

impl Place {
    /// The most calls that a shard makes, or that a predecessor gets, if each asks all of its own once.
    pub fn calls_per_round(&self) -> i64 {
        self.heirs.max(self.predecessors.len()) as i64
    }
}

#[derive(Serialize, Deserialize)]
pub struct Pauses {
    pub of_source: bool,
    pub with_source: BTreeSet<String>,
    pub destinations: Vec<String>,
    pub tenants: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Serialize, Deserialize)]
pub struct ListShards;

/// All of a shard's problems, for the root to tell of.
#[derive(Serialize, Deserialize)]
pub struct TellProblems {
    pub shard: i64,
    pub problems: Vec<Problem>,
}

/// The cron's call. The reply says whether the shard is empty.
#[derive(Serialize, Deserialize)]
pub struct WakeShard {
    pub moved_to: Option<Generation>,
}

/// Asks a predecessor what it knows of these. It admits nothing from then on, so the answer stays true.
#[derive(Serialize, Deserialize)]
pub struct LookUp {
    pub heir: Generation,
    pub events: Rc<[Sought]>,
    pub nonces: Rc<[Nonce]>,
}

#[derive(Serialize, Deserialize)]
pub struct Sought {
    pub keys: Vec<String>,
    pub is_wanted: bool,
    pub version: Option<Version>,
}

#[derive(Serialize, Deserialize)]
pub struct LookedUp {
    pub events: Vec<Seen>,
    pub are_spent: Vec<bool>,
    pub end: LedgerEnd,
}

/// Says for how long a predecessor must be asked. The names of the fields are stored.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LedgerEnd {
    /// No event arrived later. It is 0 if there is none.
    pub last_arrival: i64,
    pub nonces_until: i64,
}

/// What predecessors know of one event.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_known: bool,
    /// Whether it had been left out, and is wanted now.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_handed_on: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_stale: bool,
    /// The destinations that have, or will have, a newer state of its object.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outdated_at: Vec<String>,
}

impl Seen {
    pub fn add(&mut self, more: Self) {
        self.is_known |= more.is_known;
        self.is_handed_on |= more.is_handed_on;
        self.is_stale |= more.is_stale;
        self.outdated_at.extend(more.outdated_at);
    }
}

/// Like [`LookUp`], it ends the predecessor's admissions. The reply lacks a destination that is owed
/// nothing.
#[derive(Serialize, Deserialize)]
pub struct GetOwing {
    pub heir: Generation,
}

/// For each destination that has waiting events.
pub type AllOwing = Rc<BTreeMap<String, Owing>>;

/// What a predecessor has yet to hand to one destination.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Owing {
    /// Whether it is too much to name, or takes the whole of a `rate` or a `concurrency`.
    pub is_everything: bool,
    /// The same for the events of these tenants.
    pub tenants: BTreeSet<String>,
    /// Hashes of the ordering keys, the `latest` values and the objects of the other events.
    pub ties: BTreeSet<i64>,
    /// Its settings tie no events at that destination, or lack it. An heir's may be newer.
    pub are_ties_unknown: bool,
}

impl Owing {
    pub fn everything() -> Self {
        Self { is_everything: true, ..Self::default() }
    }

    pub fn unknown_ties() -> Self {
        Self { are_ties_unknown: true, ..Self::default() }
    }
}

/// A page of events, for merging with those of other shards.
#[derive(Serialize, Deserialize)]
pub struct Scan {
    pub filter: Box<EventFilter>,
    pub is_newest_first: bool,
    pub limit: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Scanned {
    pub events: Vec<EventSummary>,
    /// The time and the sequence to go on from, if the search is not over.
    pub next: Option<(i64, i64)>,
}

/// Where a sequence stands among the events of other shards.
#[derive(Serialize, Deserialize)]
pub struct TimeOf(pub i64);

/// As `ReadEvents`, for those of these that are still there.
#[derive(Default, Serialize, Deserialize)]
pub struct ReadChosen {
    pub sequences: Vec<i64>,
    pub body_limit: usize,
}

/// Drops the kept requests that claim these tenants and ids, and counts them.
#[derive(Serialize, Deserialize)]
pub struct EraseCopies {
    pub ids: Vec<(Option<String>, String)>,
    pub dry_run: bool,
}

/// Asks a later ledger about replays in an earlier one. The reply has those that its events have outdated.
#[derive(Serialize, Deserialize)]
pub struct FindOutdated(pub Rc<[Replayed]>);

/// Asks every ledger of a source, since an imported line may not say which shard has its event.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindKeys(pub Rc<[String]>);

#[derive(Serialize, Deserialize)]
pub struct FoundKeys {
    pub known: BTreeSet<String>,
    /// Where new events go, unless to the root.
    pub generation: Option<Generation>,
}

/// The reply has those of a feed's ids that some event has.
#[derive(Clone, Serialize, Deserialize)]
pub struct FindIds {
    pub ids: Vec<String>,
    /// The times of the first and the last entry.
    pub times: (i64, i64),
    /// Whether to look among the events that came long after those, and not among those near them.
    pub is_for_late_ones: bool,
}

/// The reply is `None` until the ledger has read the whole of its log.
#[derive(Clone, Serialize, Deserialize)]
pub struct GetDelivered;

#[derive(Serialize, Deserialize)]
pub struct DeliveredTypes {
    pub types: BTreeSet<String>,
    pub last_unsplit_at: i64,
}
