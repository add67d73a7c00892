//! How hard a destination may be pressed just now. The names of the fields are stored.

use crate::{
    destination::Outcome,
    host::{MINUTE, SECOND},
};
use serde::{Deserialize, Serialize};

/// Failures of this many different events, with no success between, mean that the destination is
/// down rather than that an event is bad.
const DOWN_AFTER: usize = 5;
const OUT_OF_REACH_AFTER: usize = 3;
/// The failed events that a probe is chosen to be unlike.
const REMEMBERED: usize = 16;
const LONGEST_HOLD: i64 = MINUTE;
/// After a 429, this many successes earn one more call at once.
const SUCCESSES_PER_EXTRA_CALL: usize = 100;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Backoff {
    /// The sequences of the events that failed since the last success.
    pub failed: Vec<i64>,
    pub last_failure: Option<String>,
    /// Tries in a row that no event can be to blame for.
    unreached: usize,
    /// Holds in a row. Each is twice as long as the one before.
    holds: usize,
    /// When the next probe is due, while the destination is down.
    pub probe_at: i64,
    /// What a `Retry-After` asked for. No success shortens it.
    pub asked_until: i64,
    /// Successes since the last 429, if that is recent enough to matter.
    successes: Option<usize>,
    /// When the destination's `rate` allows the next call, in fractions of a millisecond.
    pub next_call_at: f64,
}

/// One event's try that has failed.
pub struct FailedTry<'a> {
    pub sequence: i64,
    pub is_first_try: bool,
    pub outcome: &'a Outcome,
}

impl Backoff {
    pub fn is_down(&self) -> bool {
        self.failed.len() >= DOWN_AFTER
    }

    pub fn is_out_of_reach(&self) -> bool {
        self.unreached >= OUT_OF_REACH_AFTER
    }

    pub fn held_until(&self) -> i64 {
        self.asked_until.max(self.probe_at)
    }

    /// How many of the `configured` calls may run at once.
    pub fn concurrency(&self, configured: usize) -> usize {
        match self.successes {
            Some(successes) => configured.min(1 + successes / SUCCESSES_PER_EXTRA_CALL),
            None => configured,
        }
    }

    /// `rate` is in events a second.
    pub fn start(&mut self, events: usize, rate: Option<f64>, now: i64) {
        if let Some(rate) = rate {
            let takes = events as f64 * SECOND as f64 / rate;
            self.next_call_at = self.next_call_at.max(now as f64) + takes;
        }
    }

    /// The destination still counts as down until a call succeeds, which may now be made at once.
    pub fn end_holds(&mut self) {
        self.holds = 0;
        self.probe_at = 0;
        self.asked_until = 0;
        self.successes = None;
    }

    pub fn forget_failures(&mut self) {
        self.failed.clear();
        self.last_failure = None;
        self.unreached = 0;
        self.holds = 0;
        self.probe_at = 0;
    }

    pub fn succeed(&mut self) {
        self.forget_failures();
        self.successes = self.successes.map(|successes| successes.saturating_add(1));
    }

    /// Does what an answer asks of all events. A 503 can be about one alone, unless many fail.
    pub fn obey(&mut self, outcome: &Outcome, now: i64) {
        if outcome.is_throttled() {
            self.successes = Some(0);
        }
        let wait = match outcome.retry_after {
            Some(wait) if outcome.is_throttled() => wait,
            Some(wait) if self.is_down() => wait.min(LONGEST_HOLD),
            _ => return,
        };
        self.asked_until = self.asked_until.max(now + wait);
    }

    /// A hold is never longer than the `longest_wait` that the user allows an event.
    pub fn fail(&mut self, failure: FailedTry, longest_wait: Option<i64>, now: i64) {
        let is_unreachable = failure.outcome.is_unreachable();
        self.last_failure = failure.outcome.reason();
        self.unreached = if is_unreachable { self.unreached.saturating_add(1) } else { 0 };
        // An event that has failed before says little of a destination that answers.
        let is_evidence = failure.is_first_try || is_unreachable;
        if is_evidence && !self.failed.contains(&failure.sequence) {
            self.failed.push(failure.sequence);
            self.failed.drain(..self.failed.len().saturating_sub(REMEMBERED));
        }
        // Calls that were already under way do not lengthen a hold.
        if self.is_down() && self.probe_at <= now {
            self.probe_at = now + doubling(self.holds).min(longest_wait.unwrap_or(i64::MAX));
            self.holds = self.holds.saturating_add(1);
        }
    }
}

/// 1 s, 2 s, 4 s and so on, up to a minute.
pub fn doubling(failures: usize) -> i64 {
    let doubled = 2_i64.saturating_pow(failures.try_into().unwrap_or(u32::MAX));
    SECOND.saturating_mul(doubled).min(LONGEST_HOLD)
}
