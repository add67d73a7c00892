//! Events, each with the state of its hand-over. The column `lane` holds the ordering key.

use crate::{
    event::{Event, Metadata, Origin, State, StoredEvent},
    host::{Cell, Fault, FromCell, Result, Row, Runtime, Sql},
    protocol::Attempt,
};

pub const COLUMNS: &str = "sequence, key, id, type, received_at, headers, origin, size, token, \
    stale, lane, has_body, state, tries, due_at";

/// Drops all of an event that the sender wrote, but for its id and type. A trigger does the body.
const WITHOUT_BODY: &str = "has_body = 0, headers = '{}', lane = NULL";

/// Adds the first parameter to an event's attempts, and keeps the last ten.
const RECORD_ATTEMPT: &str = "tries = tries + 1, attempts = json_insert(
    CASE WHEN json_array_length(attempts) < 10 THEN attempts ELSE json_remove(attempts, '$[0]') END,
    '$[#]', json(?))";

pub struct EventRow {
    pub event: StoredEvent,
    pub ordering_key: Option<String>,
    pub has_body: bool,
    pub state: State,
    pub tries: usize,
    /// `None` while it waits its turn, and once it no longer waits.
    pub due_at: Option<i64>,
}

impl EventRow {
    pub fn read(mut row: Row) -> Result<Self> {
        let metadata = Metadata {
            key: row.take("key")?,
            id: row.take("id")?,
            kind: row.take("type")?,
            received_at: row.take("received_at")?,
            headers: serde_json::from_slice(row.take::<String>("headers")?.as_bytes())?,
            origin: row.take("origin")?,
        };
        Ok(Self {
            event: StoredEvent {
                sequence: row.take("sequence")?,
                metadata,
                size: row.take("size")?,
                stale: row.take("stale")?,
                token: row.take("token")?,
            },
            ordering_key: row.take("lane")?,
            has_body: row.take("has_body")?,
            state: row.take("state")?,
            tries: row.take("tries")?,
            due_at: row.take("due_at")?,
        })
    }
}

impl FromCell for Origin {
    fn from_cell(cell: Cell) -> Option<Self> {
        let name = String::from_cell(cell)?;
        Self::ALL.into_iter().find(|origin| origin.name() == name)
    }
}

impl FromCell for State {
    fn from_cell(cell: Cell) -> Option<Self> {
        let name = String::from_cell(cell)?;
        Self::ALL.into_iter().find(|state| state.name() == name)
    }
}

pub fn has_key(sql: &impl Sql, key: &str) -> Result<bool> {
    Ok(sql.row("SELECT 1 FROM events WHERE key = ?", &[key.into()])?.is_some())
}

/// Gives the new event's sequence.
pub fn insert(host: &(impl Sql + Runtime), event: &Event, size: usize, stale: bool) -> Result<i64> {
    let (metadata, ordering_key) = (event.metadata(), event.ordering_key.as_deref());
    // `received_at` never goes back, so that a range of times is a range of sequences.
    let insert = "INSERT INTO events
        (key, id, type, received_at, headers, origin, size, token, stale, lane, due_at) VALUES
        (?, ?, ?, max(?, coalesce((SELECT max(received_at) FROM events), 0)), ?, ?, ?, ?, ?, ?, ?)
        RETURNING sequence";
    let cells = [
        metadata.key.as_str().into(),
        metadata.id.as_deref().into(),
        metadata.kind.as_deref().into(),
        metadata.received_at.into(),
        serde_json::to_string(&metadata.headers)?.into(),
        metadata.origin.name().into(),
        size.into(),
        hex::encode(host.random()?).into(),
        stale.into(),
        ordering_key.into(),
        due_under(host, ordering_key)?.into(),
    ];
    host.value(insert, &cells)?.ok_or_else(|| Fault("the insert gave no sequence".into()))
}

/// When an event with this ordering key is due: now, or once those ahead of it have gone.
fn due_under(host: &(impl Sql + Runtime), ordering_key: Option<&str>) -> Result<Option<i64>> {
    let ahead =
        "SELECT 1 FROM events INDEXED BY events_lane WHERE lane = ? AND state = 'waiting' LIMIT 1";
    let must_wait = ordering_key.is_some() && host.row(ahead, &[ordering_key.into()])?.is_some();
    Ok((!must_wait).then(|| host.now()))
}

pub fn get(sql: &impl Sql, sequence: i64) -> Result<Option<EventRow>> {
    let select = format!("SELECT {COLUMNS} FROM events WHERE sequence = ?");
    sql.row(&select, &[sequence.into()])?.map(EventRow::read).transpose()
}

pub fn attempts(sql: &impl Sql, sequence: i64) -> Result<Vec<Attempt>> {
    let select = "SELECT attempts FROM events WHERE sequence = ?";
    let json = sql.value::<String>(select, &[sequence.into()])?;
    Ok(serde_json::from_slice(json.as_deref().unwrap_or("[]").as_bytes())?)
}

pub fn due(
    sql: &impl Sql,
    now: i64,
    least_tried_first: bool,
    most: usize,
) -> Result<Vec<EventRow>> {
    let order = if least_tried_first { "tries, due_at" } else { "due_at" };
    let select = format!("SELECT {COLUMNS} FROM events WHERE due_at <= ? ORDER BY {order} LIMIT ?");
    sql.query(&select, &[now.into(), most.into()])?.into_iter().map(EventRow::read).collect()
}

pub fn first_due_after(sql: &impl Sql, time: i64) -> Result<Option<i64>> {
    sql.value("SELECT min(due_at) FROM events WHERE due_at > ?", &[time.into()])
}

pub fn oldest_waiting_at(sql: &impl Sql) -> Result<Option<i64>> {
    let select = "SELECT received_at FROM events INDEXED BY events_state
        WHERE state = 'waiting' ORDER BY sequence LIMIT 1";
    sql.value(select, &[])
}

/// Those that are also in `linked` went with a path to their body.
pub fn set_delivered(
    host: &(impl Sql + Runtime),
    sequences: &[i64],
    linked: &[i64],
    attempt: &Attempt,
) -> Result<()> {
    let update = format!(
        "UPDATE events SET {RECORD_ATTEMPT}, state = 'delivered', due_at = NULL, settled_at = ?,
            linked = linked OR sequence IN (SELECT value FROM json_each(?))
         WHERE sequence IN (SELECT value FROM json_each(?))"
    );
    let cells = [
        serde_json::to_string(attempt)?.into(),
        host.now().into(),
        serde_json::to_string(linked)?.into(),
        serde_json::to_string(sequences)?.into(),
    ];
    host.execute(&update, &cells)
}

/// Without a time for the next try, the event is dead.
pub fn set_failed(
    host: &(impl Sql + Runtime),
    sequence: i64,
    attempt: &Attempt,
    due_at: Option<i64>,
) -> Result<()> {
    let update = format!(
        "UPDATE events SET {RECORD_ATTEMPT}, state = ?, due_at = ?, settled_at = ? WHERE sequence = ?"
    );
    let (state, settled_at) =
        if due_at.is_some() { (State::Waiting, None) } else { (State::Dead, Some(host.now())) };
    let attempt = serde_json::to_string(attempt)?;
    let cells =
        [attempt.into(), state.name().into(), due_at.into(), settled_at.into(), sequence.into()];
    host.execute(&update, &cells)
}

pub fn set_replayed(host: &(impl Sql + Runtime), row: &EventRow) -> Result<()> {
    let update = "UPDATE events SET state = 'waiting', origin = 'replay', tries = 0,
        settled_at = NULL, due_at = ? WHERE sequence = ?";
    let due_at = due_under(host, row.ordering_key.as_deref())?;
    host.execute(update, &[due_at.into(), row.event.sequence.into()])
}

pub fn drop_body(sql: &impl Sql, sequence: i64) -> Result<()> {
    sql.execute(&format!("UPDATE events SET {WITHOUT_BODY} WHERE sequence = ?"), &[sequence.into()])
}

/// Gives how many it dropped.
pub fn drop_bodies_delivered_by(
    sql: &impl Sql,
    time: i64,
    linked: bool,
    most: usize,
) -> Result<usize> {
    let update = format!(
        "UPDATE events SET {WITHOUT_BODY} WHERE sequence IN (
            SELECT sequence FROM events INDEXED BY events_kept
            WHERE state = 'delivered' AND has_body AND linked = ? AND settled_at <= ? LIMIT ?
         ) RETURNING 1"
    );
    Ok(sql.query(&update, &[linked.into(), time.into(), most.into()])?.len())
}

/// Only events without a body. Gives how many it deleted.
pub fn delete_received_by(sql: &impl Sql, time: i64, most: usize) -> Result<usize> {
    let delete = "DELETE FROM events WHERE sequence IN (
        SELECT sequence FROM events INDEXED BY events_bare
        WHERE received_at <= ? AND NOT has_body LIMIT ?
    ) RETURNING 1";
    Ok(sql.query(delete, &[time.into(), most.into()])?.len())
}
