//! What was handed on, in records that many events share. Each row also holds all of the cursors as
//! of its last write, so one write moves every cursor.

use super::values::{json, take_json};
use crate::{
    host::{Result, Row, Sql},
    protocol::Attempt,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Comes before every row.
pub const NO_ROW: i64 = -1;

/// The names of its fields are stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    pub opened_at: i64,
    /// First tries that succeeded, each with the sequences of its events.
    pub batches: Vec<(Attempt, Vec<i64>)>,
    /// Events that no destination is owed any more. Pruning works through these.
    pub finished: Vec<i64>,
}

#[derive(Clone, Default)]
pub struct JournalRow {
    pub id: i64,
    /// When its record last grew.
    pub at: i64,
    pub record: Record,
}

impl JournalRow {
    fn read(row: &mut Row) -> Result<Self> {
        Ok(Self { id: row.take("id")?, at: row.take("at")?, record: take_json(row, "record")? })
    }
}

pub fn put(sql: &impl Sql, row: &JournalRow, cursors: &impl Serialize) -> Result<()> {
    let put = "INSERT INTO journal VALUES (?1, ?2, ?3, ?4)
        ON CONFLICT DO UPDATE SET at = ?2, record = ?3, progress = ?4";
    sql.execute(put, &[row.id.into(), row.at.into(), json(&row.record)?, json(cursors)?])
}

/// The last row, with its cursors.
pub fn last<C: DeserializeOwned>(sql: &impl Sql) -> Result<Option<(JournalRow, C)>> {
    sql.row("SELECT * FROM journal ORDER BY id DESC LIMIT 1", &[])?.map(with_cursors).transpose()
}

/// The first row from `id` on, with its cursors.
pub fn first_from<C: DeserializeOwned>(sql: &impl Sql, id: i64) -> Result<Option<(JournalRow, C)>> {
    let select = "SELECT * FROM journal WHERE id >= ? ORDER BY id LIMIT 1";
    sql.row(select, &[id.into()])?.map(with_cursors).transpose()
}

fn with_cursors<C: DeserializeOwned>(mut row: Row) -> Result<(JournalRow, C)> {
    Ok((JournalRow::read(&mut row)?, take_json(&mut row, "progress")?))
}

/// The first row after `id`, if it last grew by `time`.
pub fn old_after(sql: &impl Sql, id: i64, time: i64) -> Result<Option<JournalRow>> {
    let select =
        "SELECT * FROM (SELECT id, at, record FROM journal WHERE id > ? ORDER BY id LIMIT 1)
        WHERE at <= ?";
    sql.row(select, &[id.into(), time.into()])?.as_mut().map(JournalRow::read).transpose()
}

pub fn time_after(sql: &impl Sql, id: i64) -> Result<Option<i64>> {
    sql.value("SELECT at FROM journal WHERE id > ? ORDER BY id LIMIT 1", &[id.into()])
}

pub fn delete_through(sql: &impl Sql, id: i64) -> Result<()> {
    sql.execute("DELETE FROM journal WHERE id <= ?", &[id.into()])
}
