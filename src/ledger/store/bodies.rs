//! Bodies, in parts. A trigger removes them when their event drops its body.

use crate::{
    event::StoredEvent,
    host::{Cell, Fault, Result, Sql},
};

/// A row may hold 2 MB. The schema has room for 32 parts, and a body is 25 MiB at most.
const PART_BYTES: usize = 1024 * 1024;
const PARTS: i64 = 32;

pub fn insert(sql: &impl Sql, sequence: i64, body: &[u8]) -> Result<()> {
    for (part, bytes) in (sequence * PARTS..).zip(body.chunks(PART_BYTES)) {
        sql.execute("INSERT INTO bodies VALUES (?, ?)", &[part.into(), Cell::Blob(bytes.into())])?;
    }
    Ok(())
}

pub fn read(sql: &impl Sql, event: &StoredEvent) -> Result<Vec<u8>> {
    let mut body = Vec::with_capacity(event.size);
    // One part at a time, so that the host never holds a second copy of the whole.
    for part in (event.sequence * PARTS..).take(event.size.div_ceil(PART_BYTES)) {
        let bytes =
            sql.value::<Vec<u8>>("SELECT bytes FROM bodies WHERE part = ?", &[part.into()])?;
        body.extend(bytes.unwrap_or_default());
    }
    if body.len() != event.size {
        return Err(Fault(format!("the body of event {} is incomplete", event.sequence)));
    }
    Ok(body)
}
