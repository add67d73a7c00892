//! The hand-overs that a cursor cannot describe: retried, held, replayed, dead, discarded, or made
//! out of turn. An exception overrides the cursor, and stays for as long as its event.
//!
//! Of a destination's waiting exceptions with one ordering key, all but the oldest are held.

use super::values::{Direction, IS_LISTED, json, take_json};
use crate::{
    event::State,
    host::{Result, Row, Sql},
    protocol::Attempt,
};
use std::ops::RangeInclusive;

pub const KEPT_ATTEMPTS: usize = 10;

#[derive(Clone)]
pub struct Exception {
    pub sequence: i64,
    pub destination: String,
    pub state: State,
    /// When it is due, or when it stopped waiting.
    pub at: i64,
    pub ordering_key: Option<i64>,
    pub is_held: bool,
    /// When its last replay was asked for.
    pub replayed_at: Option<i64>,
    /// The idempotency key of a replay as new.
    pub replay_key: Option<String>,
    pub tries: usize,
    pub attempts: Vec<Attempt>,
}

/// A destination's retries, or its replays. The two wait in lines of their own.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub destination: &'a str,
    pub is_replay: bool,
}

impl Exception {
    pub fn waiting(sequence: i64, destination: &str, ordering_key: Option<i64>, at: i64) -> Self {
        Self {
            sequence,
            destination: destination.into(),
            state: State::Waiting,
            at,
            ordering_key,
            is_held: false,
            replayed_at: None,
            replay_key: None,
            tries: 0,
            attempts: Vec::new(),
        }
    }

    pub fn is_replay(&self) -> bool {
        self.replayed_at.is_some()
    }

    fn read(mut row: Row) -> Result<Self> {
        Ok(Self {
            sequence: row.take("sequence")?,
            destination: row.take("destination")?,
            state: row.take("state")?,
            at: row.take("at")?,
            ordering_key: row.take("ordering_key")?,
            is_held: row.take("is_held")?,
            replayed_at: row.take("replayed_at")?,
            replay_key: row.take("replay_key")?,
            tries: row.take("tries")?,
            attempts: take_json(&mut row, "attempts")?,
        })
    }
}

/// Writes an exception, and holds or releases the next with its ordering key. Says whether there
/// is such another.
pub fn put(sql: &impl Sql, exception: &Exception) -> Result<bool> {
    let Exception { sequence, destination, ordering_key, attempts, .. } = exception;
    let is_waiting = exception.state == State::Waiting;
    let other = match ordering_key {
        Some(key) => first_with_key(sql, destination, *key, *sequence)?,
        None => None,
    };
    let is_held = is_waiting && other.is_some_and(|other| other < *sequence);
    if let Some(other) = other {
        let update = "UPDATE exceptions SET is_held = ?1
            WHERE sequence = ?2 AND destination = ?3 AND is_held != ?1";
        let is_behind = is_waiting && other > *sequence;
        sql.execute(update, &[is_behind.into(), other.into(), destination.as_str().into()])?;
    }
    let cells = [
        (*sequence).into(),
        destination.as_str().into(),
        exception.state.name().into(),
        exception.at.into(),
        (*ordering_key).into(),
        is_held.into(),
        exception.is_replay().into(),
        exception.replayed_at.into(),
        exception.replay_key.as_deref().into(),
        exception.tries.into(),
        json(&attempts[attempts.len().saturating_sub(KEPT_ATTEMPTS)..])?,
    ];
    sql.execute("REPLACE INTO exceptions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", &cells)?;
    Ok(other.is_some())
}

/// The oldest event that waits with an ordering key, other than the one `but`.
pub fn first_with_key(
    sql: &impl Sql,
    destination: &str,
    key: i64,
    but: i64,
) -> Result<Option<i64>> {
    let select = "SELECT sequence FROM exceptions INDEXED BY exceptions_key
        WHERE destination = ? AND ordering_key = ? AND state = 'waiting' AND sequence != ?
        ORDER BY sequence LIMIT 1";
    sql.value(select, &[destination.into(), key.into(), but.into()])
}

/// The exceptions of these events, oldest event first.
pub fn of(sql: &impl Sql, sequences: &[i64]) -> Result<Vec<Exception>> {
    let select = format!("SELECT * FROM exceptions WHERE {IS_LISTED} ORDER BY sequence");
    sql.query(&select, &[json(sequences)?])?.into_iter().map(Exception::read).collect()
}

/// Those that wait, are not held and are due by `time`, in the order of when they are due.
pub fn in_line(
    sql: &impl Sql,
    Line { destination, is_replay }: Line,
    time: i64,
    direction: Direction,
    most: usize,
) -> Result<Vec<Exception>> {
    let select = format!(
        "SELECT * FROM exceptions INDEXED BY exceptions_due
         WHERE destination = ? AND is_replay = ? AND state = 'waiting' AND NOT is_held AND at <= ?
         ORDER BY at {0}, sequence {0} LIMIT ?",
        direction.sql()
    );
    let rows =
        sql.query(&select, &[destination.into(), is_replay.into(), time.into(), most.into()])?;
    rows.into_iter().map(Exception::read).collect()
}

/// The events in a line that are in `state`, which may be any but delivered.
pub fn sequences(
    sql: &impl Sql,
    Line { destination, is_replay }: Line,
    state: State,
    range: RangeInclusive<i64>,
    direction: Direction,
    most: usize,
) -> Result<Vec<i64>> {
    let select = format!(
        "SELECT sequence FROM exceptions INDEXED BY exceptions_state
         WHERE destination = ? AND state = ? AND state != 'delivered' AND is_replay = ?
         AND sequence BETWEEN ? AND ? ORDER BY sequence {} LIMIT {most}",
        direction.sql()
    );
    let (first, last) = range.into_inner();
    let cells =
        [destination.into(), state.name().into(), is_replay.into(), first.into(), last.into()];
    sql.query(&select, &cells)?.into_iter().map(|mut row| row.take("sequence")).collect()
}

/// When the oldest replay that still waits was asked for.
pub fn first_replayed_at(sql: &impl Sql, destination: &str) -> Result<Option<i64>> {
    let select = "SELECT replayed_at FROM exceptions INDEXED BY exceptions_replayed
        WHERE destination = ? AND state = 'waiting' AND is_replay ORDER BY replayed_at LIMIT 1";
    sql.value(select, &[destination.into()])
}

pub fn last_sequence(sql: &impl Sql) -> Result<Option<i64>> {
    sql.value("SELECT max(sequence) FROM exceptions", &[])
}

pub fn delete(sql: &impl Sql, sequences: &[i64]) -> Result<()> {
    sql.execute(&format!("DELETE FROM exceptions WHERE {IS_LISTED}"), &[json(sequences)?])
}
