//! The newest version of each object that has been admitted.

use crate::{
    event::Version,
    host::{Result, Sql},
};

pub fn newest(sql: &impl Sql, object: &str) -> Result<Option<Version>> {
    let row = sql.row("SELECT time, sequence FROM objects WHERE object = ?", &[object.into()])?;
    let Some(mut row) = row else { return Ok(None) };
    Ok(Some(Version {
        object: object.into(),
        time: row.take("time")?,
        sequence: row.take("sequence")?,
    }))
}

pub fn record(sql: &impl Sql, version: &Version, now: i64) -> Result<()> {
    let Version { object, time, sequence } = version;
    let cells = [object.as_str().into(), (*time).into(), (*sequence).into(), now.into()];
    sql.execute("REPLACE INTO objects VALUES (?, ?, ?, ?)", &cells)
}

/// Gives how many it deleted.
pub fn delete_seen_by(sql: &impl Sql, time: i64, most: usize) -> Result<usize> {
    let delete = "DELETE FROM objects WHERE object IN
        (SELECT object FROM objects WHERE seen_at <= ? LIMIT ?) RETURNING 1";
    Ok(sql.query(delete, &[time.into(), most.into()])?.len())
}
