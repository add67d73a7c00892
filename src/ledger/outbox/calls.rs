//! The calls that are under way to one destination. A restart forgets them.

use crate::ledger::store::log::Owed;
use std::{cell::Cell, rc::Rc};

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
    /// When a hold ends.
    Scheduled,
    /// Sooner, with an event that has just come. If it fails, nothing is written.
    Early,
}

pub struct Call {
    pub kind: Kind,
    pub probe: Option<Probe>,
    pub events: Vec<Owed>,
    /// Of the body that it holds in memory, if that is large.
    pub bytes: usize,
    /// Whether another call was under way with it.
    pub was_crowded: Cell<bool>,
}

#[derive(Default)]
pub struct Calls {
    pub under_way: Vec<Rc<Call>>,
    /// Events that wait for the memory of another's large body. They count as being sent, so that
    /// those behind them can go.
    pub set_aside: Vec<Owed>,
    pub last_kind: Kind,
    /// For as long again as the last retry or replay took.
    pub first_tries_lead_until: i64,
    pub last_probe_at: i64,
    /// A failed batch halves it, until one event fails alone. Each success doubles it.
    pub batch_limit: Option<usize>,
    /// The next batch fills up until then.
    pub lingers_until: i64,
}

impl Calls {
    pub fn events(&self) -> impl Iterator<Item = &Owed> {
        self.under_way.iter().flat_map(|call| &call.events).chain(&self.set_aside)
    }

    pub fn is_sending(&self, sequence: i64) -> bool {
        self.events().any(|owed| owed.sequence == sequence)
    }

    pub fn is_probing(&self, probe: Probe) -> bool {
        self.under_way.iter().any(|call| call.probe == Some(probe))
    }

    pub fn add(&mut self, call: Rc<Call>, now: i64) {
        self.last_kind = call.kind;
        if call.probe.is_some() {
            self.last_probe_at = now;
        }
        self.under_way.push(call);
        if self.under_way.len() > 1 {
            self.under_way.iter().for_each(|call| call.was_crowded.set(true));
        }
    }
}
