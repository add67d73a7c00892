//! How often an isolate may call a ledger for something that anyone can cause.

use crate::{host::SECOND, protocol::REJECTION_EVERY_MS};
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

const PREVIOUS_SECRET_EVERY: i64 = 60 * SECOND;
/// Only the ledger can tell a wrong path to a body.
const GUESSES_PER_SECOND: u32 = 20;

#[derive(Default)]
pub struct Rations {
    next_rejection: Cell<i64>,
    next_previous_secret: RefCell<BTreeMap<String, i64>>,
    /// A second, and the downloads begun in it that have not proved right.
    guesses: Cell<(i64, u32)>,
}

impl Rations {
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
