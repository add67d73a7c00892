//! The calls that are under way. A restart forgets them.

use crate::ledger::store::log::Owed;
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

/// Why events are sent. The kinds take turns, so that none starves another.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    FirstTry,
    /// Also an event that was held behind its ordering key.
    Retry,
    Replay,
}

/// A call to a destination that is down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probe {
    /// Made when a hold ends.
    Scheduled,
    /// Made sooner, with an event that has just come. If it fails, nothing is written.
    Early,
}

pub struct Call {
    pub kind: Kind,
    pub probe: Option<Probe>,
    pub events: Vec<Owed>,
    /// Whether another call was under way with this one.
    pub was_crowded: Cell<bool>,
}

/// The calls to one destination.
#[derive(Default)]
pub struct InFlight {
    pub calls: Vec<Rc<Call>>,
    /// Events that wait for room in the isolate's budget. They count as being sent, so that smaller
    /// ones behind them can go.
    pub set_aside: Vec<Owed>,
    /// When those are tried again.
    pub set_aside_until: i64,
    pub last_kind: Kind,
    /// After a retry or a replay, first tries go first for as long as that took.
    pub first_tries_lead_until: i64,
    pub last_probe_at: i64,
    /// A failed batch halves this limit, until one event fails alone. Each success doubles it.
    pub batch_limit: Option<usize>,
    /// The next batch fills up until then.
    pub lingers_until: i64,
}

/// By destination. Every run of the outbox shares it, so that no event is in two calls.
#[derive(Default)]
pub struct AllInFlight(RefCell<BTreeMap<String, InFlight>>);

impl InFlight {
    pub fn events(&self) -> impl Iterator<Item = &Owed> {
        self.calls.iter().flat_map(|call| &call.events).chain(&self.set_aside)
    }

    pub fn is_sending(&self, sequence: i64) -> bool {
        self.events().any(|owed| owed.sequence == sequence)
    }

    pub fn is_probing(&self, probe: Probe) -> bool {
        self.calls.iter().any(|call| call.probe == Some(probe))
    }

    pub fn add(&mut self, call: Rc<Call>, now: i64) {
        self.last_kind = call.kind;
        if call.probe.is_some() {
            self.last_probe_at = now;
        }
        self.calls.push(call);
        if self.calls.len() > 1 {
            self.calls.iter().for_each(|call| call.was_crowded.set(true));
        }
    }
}

impl AllInFlight {
    /// `work` may not use `self` again.
    pub fn to<T>(&self, destination: &str, work: impl FnOnce(&mut InFlight) -> T) -> T {
        work(self.0.borrow_mut().entry(destination.into()).or_default())
    }

    pub fn count(&self) -> usize {
        self.0.borrow().values().map(|in_flight| in_flight.calls.len()).sum()
    }
}
