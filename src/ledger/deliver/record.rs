//! Records how a call went: each event is delivered, due again, or dead.

use super::in_flight::{Call, Probe};
use crate::{
    destination::Outcome,
    event::State,
    host::{LedgerHost, Result, SECOND},
    ledger::{
        state::{
            Context, EventStatus,
            backoff::{self, FailedTry},
        },
        store::{exceptions::Exception, log::Headers},
    },
};
use hooksill_config::Destination;
use serde_json::json;

/// A wait grows by up to one part in this many, so that events that failed together do not return
/// together.
const JITTER_PARTS: i64 = 5;

pub struct EndedCall<'a, H> {
    pub context: &'a Context<H>,
    pub to: &'a Destination,
    pub call: &'a Call,
    pub outcome: &'a Outcome,
    pub started: i64,
}

impl<H: LedgerHost> EndedCall<'_, H> {
    pub fn record(&self) -> Result<()> {
        self.count_attempts();
        if self.outcome.ok {
            return self.record_success();
        }
        let mut is_dead = false;
        if self.uses_up_a_try() {
            is_dead = self.record_failure()?;
        } else {
            self.obey()?;
        }
        let line = json!({
            "source": self.context.name(), "ledger": "hand-over", "destination": self.to.name,
            "sequence": self.sequences().first(), "events": self.call.events.len(),
            "dead": u8::from(is_dead), "status": self.outcome.status, "detail": self.outcome.detail,
        });
        self.context.host.log(&line.to_string());
        Ok(())
    }

    fn uses_up_a_try(&self) -> bool {
        // Which event of a batch is at fault is not known.
        let is_batch = self.call.events.len() > 1;
        // A 429 among several calls is our own doing.
        let was_too_fast = self.outcome.is_throttled() && self.call.was_crowded.get();
        !is_batch && !was_too_fast && self.call.probe != Some(Probe::Early)
    }

    /// The count is saved with the next write.
    fn count_attempts(&self) {
        self.context.in_memory(|unsaved| {
            let attempts = &mut unsaved.cursor(&self.to.name).attempts;
            let count = match self.outcome {
                Outcome { ok: true, .. } => &mut attempts.delivered,
                Outcome { is_timeout: true, .. } => &mut attempts.timeout,
                outcome if outcome.is_throttled() => &mut attempts.throttled,
                _ => &mut attempts.failed,
            };
            *count += self.call.events.len() as i64;
            unsaved.has_attempts = true;
        });
    }

    fn record_success(&self) -> Result<()> {
        let host = &self.context.host;
        let name = &self.to.name;
        let now = host.now();
        let mut events = self.events()?;
        let are_all_open = self.context.in_memory(|unsaved| {
            let cursor = unsaved.cursor(name);
            cursor.backoff.succeed();
            events.iter().all(|event| cursor.is_open(event.sequence()))
        });
        if are_all_open {
            let attempt = self.outcome.attempt(name, self.started, now);
            self.context.in_memory(|unsaved| unsaved.deliver(&mut events, attempt, now));
            return Ok(());
        }
        self.context.commit(|unsaved| {
            for event in &mut events {
                let tried = self.with_attempt(event.exception_or_new(name, now));
                let delivered = Exception { state: State::Delivered, ..tried };
                unsaved.put_exception(host, event, &delivered, now)?;
            }
            Ok(())
        })
    }

    /// Says whether the event is dead.
    fn record_failure(&self) -> Result<bool> {
        let host = &self.context.host;
        let name = &self.to.name;
        let now = host.now();
        let [chance, ..] = host.random()?;
        self.context.commit(|unsaved| {
            let mut event = match self.events()?.pop() {
                Some(event) if event.state_at(name) == State::Waiting => event,
                // The event was discarded while the call ran.
                _ => return Ok(false),
            };
            let before = event.exception_or_new(name, now);
            let failure = FailedTry {
                sequence: event.sequence(),
                is_first_try: before.tries == 0,
                outcome: self.outcome,
            };
            let backoff = &mut unsaved.cursor(name).backoff;
            backoff.fail(failure, self.longest_wait(), now);
            backoff.obey(self.outcome, now);

            let wait = self.wait_after(before.tries);
            let mut exception = self.with_attempt(before);
            match wait {
                Some(wait) => {
                    let asked = self.outcome.retry_after.unwrap_or(0);
                    exception.at = now + with_jitter(wait, chance).max(asked);
                }
                None => exception.state = State::Dead,
            }
            unsaved.put_exception(host, &mut event, &exception, now)?;
            Ok(wait.is_none())
        })
    }

    /// How long an event waits that had been tried so often before. `None` means that it is dead.
    fn wait_after(&self, tries: usize) -> Option<i64> {
        match &self.to.retry {
            Some(waits) => waits.get(tries).map(|&seconds| seconds as i64 * SECOND),
            None => Some(backoff::doubling(tries)),
        }
    }

    fn longest_wait(&self) -> Option<i64> {
        let seconds = self.to.retry.as_ref()?.iter().max().copied().unwrap_or(0);
        Some(seconds as i64 * SECOND)
    }

    /// A wait that the destination asks for is kept at once, and stored so that it outlasts a restart.
    fn obey(&self) -> Result<()> {
        let has_changed = self.context.in_memory(|unsaved| {
            let backoff = &mut unsaved.cursor(&self.to.name).backoff;
            let before = backoff.clone();
            backoff.obey(self.outcome, self.context.host.now());
            *backoff != before
        });
        if has_changed { self.context.save() } else { Ok(()) }
    }

    fn with_attempt(&self, mut exception: Exception) -> Exception {
        let now = self.context.host.now();
        exception.attempts.push(self.outcome.attempt(&self.to.name, self.started, now));
        Exception { tries: exception.tries + 1, at: now, ..exception }
    }

    fn events(&self) -> Result<Vec<EventStatus>> {
        let cursors = self.context.cursors();
        EventStatus::read(&self.context.host, &cursors, &self.sequences(), Headers::Without)
    }

    fn sequences(&self) -> Vec<i64> {
        self.call.events.iter().map(|owed| owed.sequence).collect()
    }
}

fn with_jitter(wait: i64, chance: u8) -> i64 {
    let chances = 1 << u8::BITS;
    wait + wait * i64::from(chance) / (chances * JITTER_PARTS)
}
