//! The last few rejections, in a ring of slots.

use crate::{
    host::{Result, Sql},
    protocol::{REJECTION_EVERY_MS, Rejection},
};

const SLOTS: i64 = 20;

/// Each isolate rations its reports, but there may be many isolates.
pub fn keep(sql: &impl Sql, rejection: &Rejection, now: i64) -> Result<()> {
    let (slot, at): (i64, i64) =
        match sql.row("SELECT slot, at FROM rejections ORDER BY at DESC LIMIT 1", &[])? {
            Some(mut last) => (last.take("slot")?, last.take("at")?),
            None => (0, 0),
        };
    if now < at + REJECTION_EVERY_MS {
        return Ok(());
    }
    let cells = [((slot + 1) % SLOTS).into(), now.into(), serde_json::to_string(rejection)?.into()];
    sql.execute("REPLACE INTO rejections VALUES (?, ?, ?)", &cells)
}

pub fn newest_first(sql: &impl Sql) -> Result<Vec<Rejection>> {
    let rows = sql.query("SELECT json FROM rejections ORDER BY at DESC", &[])?;
    let texts = rows.into_iter().flat_map(|mut row| row.take::<String>("json"));
    Ok(texts.flat_map(|json| serde_json::from_slice(json.as_bytes())).collect())
}
