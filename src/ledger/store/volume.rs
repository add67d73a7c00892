//! How many events came in each hour since 1970. A trigger counts them.

use crate::host::{Result, Sql};
use std::collections::BTreeMap;

pub fn since(sql: &impl Sql, hour: i64) -> Result<BTreeMap<i64, i64>> {
    let rows = sql.query("SELECT * FROM volume WHERE hour >= ?", &[hour.into()])?;
    rows.into_iter().map(|mut row| Ok((row.take("hour")?, row.take("events")?))).collect()
}

pub fn delete_before(sql: &impl Sql, hour: i64) -> Result<()> {
    sql.execute("DELETE FROM volume WHERE hour < ?", &[hour.into()])
}
