//! How many events are in each state. Triggers keep the one row.

use crate::{
    host::{Fault, Result, Sql},
    protocol::Counts,
};

pub fn read(sql: &impl Sql) -> Result<Counts> {
    let row = sql.row("SELECT * FROM counts", &[])?;
    let mut row = row.ok_or_else(|| Fault("the counts are missing".into()))?;
    Ok(Counts {
        waiting: row.take("waiting")?,
        delivered: row.take("delivered")?,
        dead: row.take("dead")?,
    })
}
