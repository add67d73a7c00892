//! The order in which version 1's events move to the log, and how fast.

use super::old_events::{self, Expiry, Lookup, Moved};
use crate::{
    event::Version,
    host::{DAY, HOUR, Result, Sql},
    ledger::store::meta,
};
use serde::{Deserialize, Serialize};

const ROW: &str = "migration";
/// Deliveries wait while a step runs, so it moves this many events or bytes at most.
const STEP_EVENTS: usize = 250;
const STEP_BYTES: usize = 8 * 1024 * 1024;
/// Moving an event writes five rows. The Free plan allows 100,000 a day and then refuses every
/// delivery, so after this many steps, delivered events move at one step an hour.
const QUICK_STEPS: u32 = 20;
/// Version 1 wrote 20 rows for an event, so a ledger with more than this is not on the Free plan.
const MOST_EVENTS_ON_FREE_PLAN: i64 = 200_000;

/// How far the move has come. The names of its fields are stored.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Migration {
    stage: Stage,
    steps: u32,
    /// When the next step is due, unless a call needs it sooner.
    pub due_at: i64,
    /// No event after this sequence is still to be moved.
    pub last_unmoved: i64,
}

/// Which events are moving.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Stage {
    Waiting,
    Dead,
    Delivered,
}

impl Migration {
    pub(super) fn begin(sql: &impl Sql) -> Result<()> {
        let last_unmoved = old_events::last_sequence(sql)?.unwrap_or(0);
        meta::save(sql, ROW, &Self { stage: Stage::Waiting, steps: 0, due_at: 0, last_unmoved })
    }

    pub(super) fn load(sql: &impl Sql) -> Result<Option<Self>> {
        meta::find(sql, ROW)
    }

    /// Until every waiting event has moved, a newer one could overtake it.
    pub fn holds_hand_overs(self) -> bool {
        self.stage == Stage::Waiting
    }

    /// When the oldest waiting event that is still to be moved arrived.
    pub fn oldest_waiting_at(self, sql: &impl Sql) -> Result<Option<i64>> {
        old_events::oldest_waiting_at(sql)
    }

    /// Whether an event that is still to be moved has this dedupe key.
    pub fn has_key(self, sql: &impl Sql, key: &str) -> Result<bool> {
        old_events::has_key(sql, key)
    }

    /// The object's newest version, if that is still to be moved.
    pub fn newest_version(self, sql: &impl Sql, object: &str) -> Result<Option<Version>> {
        old_events::newest_version(sql, object)
    }

    /// Whether only delivered events are still to be moved.
    pub fn has_only_delivered(self) -> bool {
        self.stage == Stage::Delivered
    }

    /// Whether a call may take a step before it is due. Calls may get a day's steps ahead.
    pub fn may_step_early(self, now: i64) -> bool {
        self.due_at < now + DAY
    }

    /// The events of a lookup that are still to be moved.
    pub fn unmoved(self, sql: &impl Sql, lookup: Lookup) -> Result<Vec<i64>> {
        old_events::find(sql, lookup, STEP_EVENTS)
    }

    pub fn move_out_of_turn(self, sql: &impl Sql, sequences: &[i64], head: i64) -> Result<Moved> {
        old_events::move_to_log(sql, sequences, head, None)
    }

    /// Moves the next events, and gives what is left. `head` is the ledger's last sequence.
    pub fn step(
        mut self,
        sql: &impl Sql,
        head: i64,
        expiry: Option<Expiry>,
        is_on_paid_plan: bool,
        now: i64,
    ) -> Result<(Moved, Option<Self>)> {
        if let Some(expiry) = expiry {
            old_events::drop_expired_bodies(sql, expiry, STEP_EVENTS)?;
        }
        let sequences = self.next_events(sql)?;
        let moved = old_events::move_to_log(sql, &sequences, head, expiry)?;
        let Some(last_unmoved) = old_events::last_sequence(sql)? else {
            old_events::drop_tables(sql)?;
            meta::delete(sql, ROW)?;
            return Ok((moved, None));
        };
        self.last_unmoved = last_unmoved;
        self.steps += 1;
        let may_be_on_free_plan =
            !is_on_paid_plan && old_events::first_count(sql)? <= MOST_EVENTS_ON_FREE_PLAN;
        let is_slowed =
            self.stage == Stage::Delivered && self.steps >= QUICK_STEPS && may_be_on_free_plan;
        self.due_at = if is_slowed { self.due_at.max(now) + HOUR } else { now };
        meta::save(sql, ROW, &self)?;
        Ok((moved, Some(self)))
    }

    /// Goes on to the next stage whenever one has no more events.
    fn next_events(&mut self, sql: &impl Sql) -> Result<Vec<i64>> {
        let mut sequences = Vec::new();
        let mut bytes = 0;
        for (stage, state) in
            [(Stage::Waiting, "waiting"), (Stage::Dead, "dead"), (Stage::Delivered, "delivered")]
        {
            self.stage = stage;
            for (sequence, size) in old_events::newest_in(sql, state, STEP_EVENTS + 1)? {
                if sequences.len() == STEP_EVENTS || bytes >= STEP_BYTES {
                    return Ok(sequences);
                }
                sequences.push(sequence);
                bytes += size;
            }
        }
        Ok(sequences)
    }
}
