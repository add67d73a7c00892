//! How far each destination has come, and the counts. The names of the fields are stored.
//!
//! Unless it has an exception, an event that a destination is owed is waiting if it is past that
//! destination's cursor or `open`, and delivered otherwise.

use super::{
    pace::Pace,
    store::log::{Arrival, Owed},
};
use crate::{
    event::{Origin, State},
    protocol::{Attempts, Counts},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The last event: its sequence, its time, and the sequence of its hour's first.
    pub head: i64,
    pub head_at: i64,
    pub first_of_hour: i64,
    /// The events that deliveries brought, and when the last did.
    pub accepted: u64,
    pub accepted_at: Option<i64>,
    /// Each event counts once, under its worst state.
    pub counts: Counts,
    pub skipped: i64,
    pub discarded: i64,
    pub tracks: BTreeMap<String, Track>,
    /// The last row of the journal whose finished events have dropped their bodies.
    pub pruned_through: i64,
}

/// One destination's way through the log.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Track {
    pub cursor: i64,
    /// Events that the cursor has passed and that are not done, oldest first. They let it go on
    /// while a call is slow.
    pub open: Vec<Owed>,
    /// The last event that was routed here.
    pub last: i64,
    /// From the cursor to here, every event waits behind another with its ordering key.
    pub blocked_through: i64,
    /// The newest event that has been a probe.
    pub probed_through: i64,
    pub counts: Counts,
    pub discarded: i64,
    pub attempts: Attempts,
    pub paused: bool,
    pub pace: Pace,
}

impl Progress {
    pub fn track(&mut self, destination: &str) -> &mut Track {
        self.tracks.entry(destination.into()).or_default()
    }

    pub fn owes(&self, destination: &str, sequence: i64) -> bool {
        self.tracks
            .get(destination)
            .is_none_or(|track| sequence > track.cursor || track.is_open(sequence))
    }

    pub fn arrive(&mut self, arrival: &Arrival) {
        let Arrival { sequence, received_at, first_of_hour, origin, ref routes } = *arrival;
        (self.head, self.head_at, self.first_of_hour) = (sequence, received_at, first_of_hour);
        if origin == Origin::Delivery {
            (self.accepted, self.accepted_at) = (self.accepted + 1, Some(received_at));
        }
        self.count(if routes.is_empty() { State::Skipped } else { State::Waiting }, 1);
        for destination in routes.keys() {
            let track = self.track(destination);
            // So it is never made to read what it did not want, nor what came before it existed.
            if !track.has_unread() {
                track.cursor = sequence - 1;
            }
            track.last = sequence;
            track.count(State::Waiting, 1);
        }
    }

    pub fn count(&mut self, state: State, change: i64) {
        let other = if state == State::Skipped { &mut self.skipped } else { &mut self.discarded };
        *number(&mut self.counts, state).unwrap_or(other) += change;
    }

    pub fn is_empty(&self) -> bool {
        self.counts == Counts::default() && self.skipped + self.discarded == 0
    }
}

impl Track {
    /// Too few events may be waiting for it to be probed, and yet it cannot be reached.
    pub fn is_down(&self) -> bool {
        self.pace.is_down() || (self.pace.is_out_of_reach() && self.counts.waiting > 0)
    }

    pub fn has_unread(&self) -> bool {
        self.cursor < self.last
    }

    /// Every event up to here is done, open, an exception, or behind one of those.
    pub fn seen_through(&self) -> i64 {
        self.cursor.max(self.blocked_through)
    }

    pub fn is_open(&self, sequence: i64) -> bool {
        self.open.iter().any(|owed| owed.sequence == sequence)
    }

    /// The first sequence that may be waiting without an exception.
    pub fn first_owed(&self) -> Option<i64> {
        let unread = self.has_unread().then_some(self.cursor + 1);
        self.open.first().map(|owed| owed.sequence).or(unread)
    }

    /// No exception holds this ordering key any more, so what was blocked by it may be free.
    pub fn release(&mut self, key: i64) {
        if self.open.iter().all(|owed| owed.key != Some(key)) {
            self.blocked_through = 0;
        }
    }

    pub fn count(&mut self, state: State, change: i64) {
        let other = (state == State::Discarded).then_some(&mut self.discarded);
        number(&mut self.counts, state).or(other).into_iter().for_each(|number| *number += change);
    }

    pub fn is_empty(&self) -> bool {
        self.counts == Counts::default() && self.discarded == 0
    }
}

fn number(counts: &mut Counts, state: State) -> Option<&mut i64> {
    match state {
        State::Skipped | State::Discarded => None,
        State::Delivered => Some(&mut counts.delivered),
        State::Waiting => Some(&mut counts.waiting),
        State::Dead => Some(&mut counts.dead),
    }
}
