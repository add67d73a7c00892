//! The progress as it is now, which runs a little ahead of what is stored.
//!
//! Arrivals and first tries that succeed change it in memory alone: after a crash the former are
//! counted again from the log, and the latter are handed on again. Every other change is saved in
//! its own transaction, so what is stored always agrees with the exceptions.

use super::{
    progress::Progress,
    store::{
        exceptions::{self, Exception},
        journal::{self, JournalRow, Record},
        log::{Arrival, Headers, Log},
    },
    tracked::Tracked,
};
use crate::{
    event::State,
    host::{HOUR, Result, Sql},
    protocol::Attempt,
};

/// How long successes gather, to share one write.
const SAVE_AFTER_MS: i64 = 250;
/// A row takes more until it has this many batches or events, so that fewer rows need pruning.
const ROW_BATCHES: usize = 32;
const ROW_EVENTS: usize = 256;

#[derive(Clone, Default)]
pub struct Journal {
    pub progress: Progress,
    last: JournalRow,
    unsaved: Record,
    /// The ordering keys of unsaved successes. Sending the next event with one of these first
    /// would let a crash repeat the two out of order.
    unsaved_keys: Vec<i64>,
    pub save_at: Option<i64>,
    /// Of attempts, which a restart would not count again.
    pub has_unsaved_counts: bool,
}

impl Journal {
    pub fn load(sql: &impl Sql, now: i64) -> Result<Self> {
        let (last, progress) = journal::last(sql)?.unwrap_or_default();
        let mut journal = Self { progress, last, ..Self::default() };
        for arrival in journal.log(sql).arrivals(journal.progress.head + 1..=1 << 40)? {
            journal.arrive(&arrival, now);
        }
        Ok(journal)
    }

    pub fn save(&mut self, sql: &impl Sql, now: i64) -> Result<()> {
        let Record { batches, finished, .. } = std::mem::take(&mut self.unsaved);
        if !batches.is_empty() || !finished.is_empty() {
            if !self.last_has_room(now) {
                let record = Record { opened_at: now, ..Record::default() };
                self.last = JournalRow { id: self.last.id + 1, at: now, record };
            }
            self.last.at = now;
            self.last.record.batches.extend(batches);
            self.last.record.finished.extend(finished);
        }
        // Nothing is known of a destination with no events that it would not learn again.
        self.progress.tracks.retain(|_, track| track.paused || !track.is_empty());
        (self.unsaved_keys, self.save_at, self.has_unsaved_counts) = (Vec::new(), None, false);
        journal::put(sql, &self.last, &self.progress)
    }

    fn last_has_room(&self, now: i64) -> bool {
        let Record { opened_at, batches, finished } = &self.last.record;
        self.last.id > self.progress.pruned_through
            && now < opened_at + HOUR
            && batches.len() < ROW_BATCHES
            && finished.len() < ROW_EVENTS
    }

    /// Deletes rows up to `id`. The last is written again, empty, since it holds the progress.
    pub fn forget_through(&mut self, sql: &impl Sql, id: i64, now: i64) -> Result<()> {
        if id == self.last.id {
            (self.last.at, self.last.record) = (now, Record::default());
        }
        journal::delete_through(sql, id)
    }

    pub fn log<'a, S>(&self, sql: &'a S) -> Log<'a, S> {
        Log { sql }
    }

    pub fn tracked(
        &self,
        sql: &impl Sql,
        sequences: &[i64],
        headers: Headers,
    ) -> Result<Vec<Tracked>> {
        Tracked::all(sql, &self.progress, self.log(sql).rows(sequences, headers)?)
    }

    pub fn arrive(&mut self, arrival: &Arrival, now: i64) {
        self.progress.arrive(arrival);
        if arrival.routes.is_empty() {
            self.finish(arrival.sequence, now);
        }
    }

    /// Lists an event for pruning to look at, `keep_days` from now.
    pub fn finish(&mut self, sequence: i64, now: i64) {
        self.unsaved.finished.push(sequence);
        self.save_at.get_or_insert(now + SAVE_AFTER_MS);
    }

    /// Open events have gone through at their first try.
    pub fn deliver(&mut self, events: &mut [Tracked], attempt: Attempt, now: i64) {
        let destination = &attempt.destination;
        for event in events.iter_mut() {
            self.recount(event, destination, State::Delivered, now);
            if let Some(&Some(key)) = event.row.routes.get(destination) {
                self.progress.track(destination).release(key);
                self.unsaved_keys.push(key);
            }
        }
        self.unsaved.batches.push((attempt, events.iter().map(Tracked::sequence).collect()));
        self.save_at.get_or_insert(now + SAVE_AFTER_MS);
    }

    pub fn put_exception(
        &mut self,
        sql: &impl Sql,
        event: &mut Tracked,
        exception: &Exception,
        now: i64,
    ) -> Result<()> {
        self.recount(event, &exception.destination, exception.state, now);
        let is_key_held = exceptions::put(sql, exception)? || exception.state == State::Waiting;
        if let Some(key) = exception.ordering_key.filter(|_| !is_key_held) {
            self.progress.track(&exception.destination).release(key);
        }
        Ok(())
    }

    /// Moves one hand-over to a state that the cursor no longer has to stand for.
    fn recount(&mut self, event: &mut Tracked, destination: &str, state: State, now: i64) {
        let (before, track) = (event.state(), self.progress.track(destination));
        track.open.retain(|owed| owed.sequence != event.sequence());
        track.count(event.state_at(destination), -1);
        track.count(state, 1);
        event.states.insert(destination.into(), state);
        self.progress.count(before, -1);
        self.progress.count(event.state(), 1);
        if event.state().is_settled() {
            self.finish(event.sequence(), now);
        }
    }

    pub fn has_unsaved(&self, key: i64) -> bool {
        self.unsaved_keys.contains(&key)
    }

    /// The first try that delivered an event to a destination, if one did.
    pub fn first_try(
        &self,
        sql: &impl Sql,
        destination: &str,
        sequence: i64,
    ) -> Result<Option<Attempt>> {
        // It is in the first row by which the event was no longer owed.
        let is_past = |id| {
            Ok(journal::from(sql, id)?.is_none_or(|(_, then)| !then.owes(destination, sequence)))
        };
        let row = journal::from(sql, bisect(0..self.last.id + 1, is_past)?)?;
        let saved = row.iter().flat_map(|(row, _)| &row.record.batches);
        let mut batches = saved.chain(&self.unsaved.batches);
        let found = batches
            .find(|(attempt, all)| attempt.destination == destination && all.contains(&sequence));
        Ok(found.map(|(attempt, _)| attempt.clone()))
    }
}

/// The first number in `range` from which `is_past` holds, or else its end.
pub fn bisect(
    mut range: std::ops::Range<i64>,
    is_past: impl Fn(i64) -> Result<bool>,
) -> Result<i64> {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end - 1);
        range = if is_past(middle)? { range.start..middle } else { middle + 1..range.end };
    }
    Ok(range.start)
}
