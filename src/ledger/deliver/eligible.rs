//! Finds the events that a destination could be sent now, in reads that do not grow with its backlog.
//!
//! An event with an ordering key is free only while no older one waits with that key, and none with
//! it is under way.

use super::in_flight::{InFlight, Kind};
use crate::{
    host::{MAX_SQL_INTEGER, Result, Sql},
    ledger::{
        state::DestinationCursor,
        store::{
            Direction,
            exceptions::{self, Exception, Line},
            log::{self, Owed},
        },
    },
};
use hooksill_config::{Destination, Order};
use std::collections::BTreeSet;

/// Open events that may be blocked before they are moved to exceptions, which cost writes.
const MOST_BLOCKED: usize = 64;
/// One read covers this many sequences at most, and one lookup this many reads.
const SPAN: i64 = 1000;
const READS: usize = 8;
/// Events at each end of the backlog among which a probe is chosen.
const WINDOW: usize = 50;
/// Only the events before it can tell whether one with a key is free, so such a probe is among the
/// oldest this many.
const KEYED_REACH: usize = 500;

pub enum Lookup {
    Events(Vec<Owed>),
    /// The open events are all blocked, and a free one comes after them.
    Blocked,
    /// Nothing is eligible before this time.
    Later(i64),
    Nothing,
}

pub struct Eligible<'a, S> {
    pub sql: &'a S,
    pub to: &'a Destination,
    pub cursor: &'a mut DestinationCursor,
    pub in_flight: &'a InFlight,
    pub now: i64,
}

impl<S: Sql> Eligible<'_, S> {
    /// Up to `most` events that have not been tried, oldest first. The cursor moves to find them.
    pub fn first_tries(&mut self, most: usize) -> Result<Lookup> {
        for read in 1..=READS {
            let free = self.free_among(&self.cursor.open, self.keys_under_way(), most)?;
            let idle = self.cursor.open.len().saturating_sub(self.in_flight.events().count());
            let has_too_many_blocked = idle.saturating_sub(free.len()) >= MOST_BLOCKED;
            let waits_its_turn = self.is_in_arrival_order() && !self.cursor.open.is_empty();
            let has_more = self.cursor.has_unread() && !waits_its_turn;

            let may_read_on = has_more && !has_too_many_blocked && read < READS;
            let is_batch_ready = free.len() == most || !may_read_on;
            if is_batch_ready && !free.is_empty() {
                return Ok(Lookup::Events(free));
            }
            if !has_more {
                return Ok(Lookup::Nothing);
            }
            if !has_too_many_blocked {
                let (events, through) = self.read_after(self.cursor.position, most.max(idle))?;
                self.cursor.open.extend(events);
                self.cursor.position = through;
            } else if !self.look_ahead()?.is_empty() {
                return Ok(Lookup::Blocked);
            } else if self.cursor.blocked_through >= self.cursor.last {
                return Ok(Lookup::Nothing);
            }
        }
        Ok(Lookup::Later(self.now + 1))
    }

    /// Untried events from both ends of the backlog. The cursor stays where it is.
    pub fn probes(&mut self) -> Result<Lookup> {
        if self.is_in_arrival_order() {
            return self.first_tries(1);
        }
        let mut free = self.free_among(&self.cursor.open, self.keys_under_way(), WINDOW)?;
        free.extend(self.look_ahead()?);
        free.extend(self.spread_of_keys()?);
        free.extend(self.newest_without_key()?);
        if !free.is_empty() {
            return Ok(Lookup::Events(free));
        }
        let has_unseen = self.cursor.seen_through() < self.cursor.last;
        let is_idle = self.in_flight.calls.is_empty();
        Ok(if has_unseen && is_idle { Lookup::Later(self.now + 1) } else { Lookup::Nothing })
    }

    fn newest_without_key(&self) -> Result<Vec<Owed>> {
        let after = self.cursor.position.max(self.cursor.last - WINDOW as i64);
        let (mut newest, _) = self.read_after(after, WINDOW)?;
        newest.retain(|owed| owed.key.is_none() && !self.in_flight.is_sending(owed.sequence));
        Ok(newest)
    }

    /// The first events of keys from all over the reach, the newest included.
    fn spread_of_keys(&self) -> Result<Vec<Owed>> {
        if self.to.order.is_none() {
            return Ok(Vec::new());
        }
        let (mut firsts, _) = self.read_after(self.cursor.seen_through(), KEYED_REACH)?;
        let mut taken = self.keys_in_hand();
        firsts.retain(|owed| owed.key.is_some_and(|key| taken.insert(key)));
        let stride = firsts.len() / WINDOW + 1;
        let spread: Vec<_> = firsts.into_iter().rev().step_by(stride).collect();
        self.free_among(&spread, BTreeSet::new(), WINDOW)
    }

    /// Exceptions that are due and have not been tried, from both ends of their line.
    pub fn untried_exceptions(&self, kind: Kind) -> Result<Vec<Owed>> {
        let mut untried = Vec::new();
        for direction in [Direction::OldestFirst, Direction::NewestFirst] {
            let due = exceptions::in_line(self.sql, self.line(kind), self.now, direction, WINDOW)?;
            untried.extend(due.iter().filter(|one| one.tries == 0 && self.is_free(one)).map(owed));
        }
        Ok(untried)
    }

    /// Up to `most` exceptions that are due.
    pub fn exceptions(&self, kind: Kind, most: usize) -> Result<Lookup> {
        // Each event under way, and each open one with a key, can stand in the way of one exception.
        let keyed = self.cursor.open.iter().filter(|owed| owed.key.is_some()).count();
        let limit = most + self.in_flight.events().count() + keyed;
        let any_time = MAX_SQL_INTEGER;
        let line = exceptions::in_line(
            self.sql,
            self.line(kind),
            any_time,
            Direction::OldestFirst,
            limit,
        )?;
        let mut free = line.iter().filter(|exception| self.is_free(exception)).peekable();
        Ok(match free.peek() {
            None => Lookup::Nothing,
            Some(first) if first.at > self.now => Lookup::Later(first.at),
            // An event that has failed goes alone, so that it spoils no batch.
            Some(first) if first.tries > 0 => Lookup::Events(vec![owed(first)]),
            Some(_) => {
                let untried = free.take_while(|next| next.at <= self.now && next.tries == 0);
                Lookup::Events(untried.take(most).map(owed).collect())
            }
        })
    }

    fn line(&self, kind: Kind) -> Line<'_> {
        Line { destination: &self.to.name, is_replay: kind == Kind::Replay }
    }

    fn is_free(&self, exception: &Exception) -> bool {
        let sequence = exception.sequence;
        if self.in_flight.is_sending(sequence) {
            return false;
        }
        let Some(key) = exception.ordering_key else { return true };
        // A replay can be of an event that is new to the destination, and so ahead of its cursor.
        let may_overtake =
            exception.is_replay() && self.cursor.seen_through() < sequence.min(self.cursor.last);
        let is_key_under_way = self.in_flight.events().any(|owed| owed.key == Some(key));
        let is_older = |owed: &Owed| owed.key == Some(key) && owed.sequence < sequence;
        !may_overtake && !is_key_under_way && !self.cursor.open.iter().any(is_older)
    }

    /// The free events in the first window past the cursor that is not known to be all blocked.
    fn look_ahead(&mut self) -> Result<Vec<Owed>> {
        let (events, through) = self.read_after(self.cursor.seen_through(), WINDOW)?;
        let free = self.free_among(&events, self.keys_in_hand(), WINDOW)?;
        // A probe that is under way may come to nothing, and is then free again.
        let first_unblocked = events
            .iter()
            .find(|owed| free.contains(owed) || self.in_flight.is_sending(owed.sequence));
        self.cursor.blocked_through = first_unblocked.map_or(through, |owed| owed.sequence - 1);
        Ok(free)
    }

    /// Up to `most` events after `sequence`, and the sequence through which that is all of them.
    fn read_after(&self, sequence: i64, most: usize) -> Result<(Vec<Owed>, i64)> {
        if sequence >= self.cursor.last {
            return Ok((Vec::new(), sequence));
        }
        let end = self.cursor.last.min(sequence + SPAN);
        let events = log::owed(self.sql, &self.to.name, sequence + 1..=end, most)?;
        let through = events.get(most - 1).map_or(end, |last| last.sequence);
        Ok((events, through))
    }

    /// `events` are oldest first, and `taken` has the ordering keys of those before them.
    fn free_among(
        &self,
        events: &[Owed],
        mut taken: BTreeSet<i64>,
        most: usize,
    ) -> Result<Vec<Owed>> {
        let mut free = Vec::new();
        for &owed in events.iter().filter(|owed| !self.in_flight.is_sending(owed.sequence)) {
            if free.len() == most {
                break;
            }
            let is_free = match owed.key {
                None => true,
                Some(key) => taken.insert(key) && !self.has_older_exception(key, owed.sequence)?,
            };
            if is_free {
                free.push(owed);
            }
        }
        Ok(free)
    }

    fn has_older_exception(&self, key: i64, sequence: i64) -> Result<bool> {
        let first = exceptions::first_with_key(self.sql, &self.to.name, key, sequence)?;
        Ok(first.is_some_and(|first| first < sequence))
    }

    fn keys_under_way(&self) -> BTreeSet<i64> {
        self.in_flight.events().filter_map(|owed| owed.key).collect()
    }

    fn keys_in_hand(&self) -> BTreeSet<i64> {
        self.in_flight.events().chain(&self.cursor.open).filter_map(|owed| owed.key).collect()
    }

    /// In arrival order nothing past a blocked event can be free, so there is no use in looking.
    fn is_in_arrival_order(&self) -> bool {
        matches!(self.to.order, Some(Order::Arrival))
    }
}

fn owed(exception: &Exception) -> Owed {
    Owed { sequence: exception.sequence, key: exception.ordering_key }
}
