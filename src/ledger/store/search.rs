//! Finds events by a filter. Every condition is an equality or a range of sequences, so that one
//! index gives the rows in order and a page reads no more than it must.

use super::events::{COLUMNS, EventRow};
use crate::{
    event::State,
    host::{Cell, Result, Sql},
    protocol::Filter,
};

pub enum Direction {
    OldestFirst,
    NewestFirst,
}

pub struct Page {
    pub rows: Vec<EventRow>,
    /// The last row's sequence, if more follow.
    pub next: Option<i64>,
}

pub fn page(sql: &impl Sql, filter: &Filter, direction: Direction, limit: usize) -> Result<Page> {
    let index = match (&filter.id, filter.state, &filter.kind) {
        (Some(_), ..) => "INDEXED BY events_id",
        (_, None | Some(State::Delivered), Some(_)) => "INDEXED BY events_type",
        (_, Some(_), _) => "INDEXED BY events_state",
        _ => "NOT INDEXED",
    };
    let by_time = |comparison, order| {
        format!(
            "sequence {comparison} (SELECT sequence FROM events WHERE received_at {comparison} ?
             ORDER BY received_at {order}, sequence {order} LIMIT 1)"
        )
    };
    // SQLite narrows by the first bound on each side, and a cursor is the tighter one.
    let conditions: [(&str, Cell); 7] = [
        ("state = ?", filter.state.map(State::name).into()),
        ("type = ?", filter.kind.as_deref().into()),
        ("id = ?", filter.id.as_deref().into()),
        ("sequence > ?", filter.after.into()),
        ("sequence < ?", filter.before.into()),
        (&by_time(">=", "ASC"), filter.since.into()),
        (&by_time("<=", "DESC"), filter.until.into()),
    ];
    let set = conditions.into_iter().filter(|(_, value)| !matches!(value, Cell::Null));
    let (conditions, parameters): (String, Vec<_>) =
        set.map(|(condition, value)| (format!(" AND {condition}"), value)).unzip();
    let order = match direction {
        Direction::OldestFirst => "ASC",
        Direction::NewestFirst => "DESC",
    };
    // Headers can be large, and no list shows them.
    let columns = COLUMNS.replace("headers", "'{}' AS headers");
    let select = format!(
        "SELECT {columns} FROM events {index} WHERE TRUE{conditions} ORDER BY sequence {order} LIMIT {}",
        limit + 1
    );
    let rows = sql.query(&select, &parameters)?;
    let has_more = rows.len() > limit;
    let rows: Vec<_> = rows.into_iter().take(limit).map(EventRow::read).collect::<Result<_>>()?;
    Ok(Page { next: rows.last().map(|row| row.event.sequence).filter(|_| has_more), rows })
}
