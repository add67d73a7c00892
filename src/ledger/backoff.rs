//! When to try again: one event, and the outbox as a whole.

use crate::{destination::Outcome, host::SECOND};
use serde::{Deserialize, Serialize};

/// Failures of this many different events, with no success between, mean that the destination is
/// down rather than that an event is bad.
const DOWN_AFTER: usize = 5;
const LONGEST_HOLD: i64 = 60 * SECOND;

/// The names of its fields are stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backoff {
    failed: Vec<i64>,
    holds: usize,
    /// Nothing is tried before this time.
    pub until: i64,
}

impl Backoff {
    /// While this holds, one batch at a time probes the destination.
    pub fn is_down(&self) -> bool {
        self.failed.len() >= DOWN_AFTER
    }

    /// A wait that the backend asked for still stands.
    pub fn succeed(&mut self) {
        *self = Self { until: if self.is_down() { 0 } else { self.until }, ..Self::default() };
    }

    /// A hold is never longer than the `longest_wait` that the user allows an event.
    pub fn fail(&mut self, sequence: i64, outcome: &Outcome, longest_wait: Option<i64>, now: i64) {
        if !self.is_down() && !self.failed.contains(&sequence) {
            self.failed.push(sequence);
        }
        // Batches that were already under way do not lengthen a hold.
        if self.is_down() && self.until <= now {
            self.until = now + doubling(self.holds).min(longest_wait.unwrap_or(i64::MAX));
            self.holds = self.holds.saturating_add(1);
        }
        // A 503 can be about one event; a 429 is about them all.
        match outcome.retry_after {
            Some(wait) if outcome.status == Some(429) => self.until = self.until.max(now + wait),
            Some(wait) if self.is_down() => {
                self.until = self.until.max(now + wait.min(LONGEST_HOLD))
            }
            _ => {}
        }
    }
}

/// 1 s, 2 s, 4 s and so on, up to a minute.
pub fn doubling(failures: usize) -> i64 {
    (SECOND << failures.min(16)).min(LONGEST_HOLD)
}
