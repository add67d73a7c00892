//! How long a destination's events have waited, in a few reads.

use crate::{
    event::State,
    host::{MAX_SQL_INTEGER, MINUTE, Result, Sql},
    ledger::{
        state::DestinationCursor,
        store::{
            Direction,
            exceptions::{self, Line},
            log,
            migrations::Migration,
        },
    },
};
use hooksill_config::DEFAULT_DESTINATION;

const LATE_AFTER: i64 = 15 * MINUTE;
/// Past this many events that a destination did not want, the time of the last is near enough.
const MOST_PASSED_OVER: i64 = 1000;

#[derive(Clone, Copy)]
pub struct Backlog {
    pub events: i64,
    /// When the oldest event arrived.
    pub oldest_at: i64,
    /// The same, but a replay counts from when it was asked for.
    pub waiting_since: i64,
}

impl Backlog {
    pub fn of(
        sql: &impl Sql,
        destination: &str,
        cursor: &DestinationCursor,
        migration: Option<Migration>,
    ) -> Result<Option<Self>> {
        if cursor.counts.waiting == 0 {
            return Ok(None);
        }
        let first_retry = first_waiting(sql, Line { destination, is_replay: false })?;
        let first_replay = first_waiting(sql, Line { destination, is_replay: true })?;
        let first_live = least(first_retry, first_untried(sql, destination, cursor)?);

        let arrival =
            |sequence: Option<i64>| sequence.map_or(Ok(None), |it| log::received_from(sql, it));
        let unmoved_at = match migration {
            Some(migration) if destination == DEFAULT_DESTINATION => {
                migration.oldest_waiting_at(sql)?
            }
            _ => None,
        };
        let live_at = least(arrival(first_live)?, unmoved_at);
        let waiting_since = least(live_at, exceptions::first_replayed_at(sql, destination)?);
        let oldest_at = least(live_at, arrival(first_replay)?);
        Ok(oldest_at.zip(waiting_since).map(|(oldest_at, waiting_since)| Self {
            events: cursor.counts.waiting,
            oldest_at,
            waiting_since,
        }))
    }

    pub fn late_from(&self) -> i64 {
        self.waiting_since + LATE_AFTER
    }
}

fn first_waiting(sql: &impl Sql, line: Line) -> Result<Option<i64>> {
    let all = 0..=MAX_SQL_INTEGER;
    Ok(exceptions::sequences(sql, line, State::Waiting, all, Direction::OldestFirst, 1)?.pop())
}

fn first_untried(
    sql: &impl Sql,
    destination: &str,
    cursor: &DestinationCursor,
) -> Result<Option<i64>> {
    let Some(from) = cursor.first_owed() else { return Ok(None) };
    let end = cursor.last.min(from + MOST_PASSED_OVER);
    Ok(match log::owed(sql, destination, from..=end, 1)?.pop() {
        Some(owed) => Some(owed.sequence),
        None => (end < cursor.last).then_some(end),
    })
}

fn least(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    a.into_iter().chain(b).min()
}
