//! How often an isolate may call a ledger for something that stores no event.

use crate::{host::SECOND, protocol::REJECTION_EVERY_MS};
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

const PREVIOUS_SECRET_EVERY: i64 = 60 * SECOND;
/// Ignored events are gathered for this long, so that a flood of them costs one write.
pub const IGNORED_EVERY: i64 = 2 * SECOND;
/// Only the ledger can tell a wrong path to a body.
const GUESSES_PER_SECOND: u32 = 20;

#[derive(Default)]
pub struct Rations {
    next_rejection: Cell<i64>,
    next_previous_secret: RefCell<BTreeMap<String, i64>>,
    ignored: RefCell<BTreeMap<String, Ignored>>,
    /// A second, and the downloads begun in it that have not proved right.
    guesses: Cell<(i64, u32)>,
}

/// A source's ignored events that its ledger has not been told of.
#[derive(Default)]
struct Ignored {
    events: u32,
    /// When the report that will carry them was begun.
    reporting_since: Option<i64>,
}

impl Rations {
    /// Counts an ignored event, and says whether it needs a new report.
    pub fn count_ignored(&self, source: &str, now: i64) -> bool {
        let mut sources = self.ignored.borrow_mut();
        let ignored = sources.entry(source.into()).or_default();
        ignored.events += 1;
        // The host may have cancelled a report that is this old.
        let is_needed = ignored.reporting_since.is_none_or(|since| since + 2 * IGNORED_EVERY < now);
        if is_needed {
            ignored.reporting_since = Some(now);
        }
        is_needed
    }

    pub fn take_ignored(&self, source: &str) -> u32 {
        self.ignored.borrow_mut().remove(source).map_or(0, |ignored| ignored.events)
    }

    pub fn take_rejection(&self, now: i64) -> bool {
        let is_time = now >= self.next_rejection.get();
        if is_time {
            self.next_rejection.set(now + REJECTION_EVERY_MS);
        }
        is_time
    }

    pub fn take_previous_secret(&self, source: &str, now: i64) -> bool {
        let mut times = self.next_previous_secret.borrow_mut();
        let next = times.entry(source.into()).or_default();
        let is_time = now >= *next;
        if is_time {
            *next = now + PREVIOUS_SECRET_EVERY;
        }
        is_time
    }

    pub fn take_guess(&self, now: i64) -> bool {
        let (counted_in, guesses) = self.guesses.get();
        let guesses = if counted_in == now / SECOND { guesses } else { 0 };
        self.guesses.set((now / SECOND, GUESSES_PER_SECOND.min(guesses + 1)));
        guesses < GUESSES_PER_SECOND
    }

    pub fn return_guess(&self) {
        self.guesses.update(|(second, guesses)| (second, guesses.saturating_sub(1)));
    }
}
