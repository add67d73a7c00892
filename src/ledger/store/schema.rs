//! The ledger's tables. A released step never changes: add a new one after it.

use crate::host::{Fault, Result, Sql};

const STEPS: [&[&str]; 1] = [&[
    // AUTOINCREMENT, so that a sequence is not used again once the table has been emptied.
    "CREATE TABLE events (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT NOT NULL UNIQUE,
        id TEXT,
        type TEXT,
        received_at INTEGER NOT NULL,
        headers TEXT NOT NULL,
        origin TEXT NOT NULL,
        size INTEGER NOT NULL,
        token TEXT NOT NULL,
        stale INTEGER NOT NULL,
        lane TEXT,
        has_body INTEGER NOT NULL DEFAULT 1,
        linked INTEGER NOT NULL DEFAULT 0,
        state TEXT NOT NULL DEFAULT 'waiting',
        tries INTEGER NOT NULL DEFAULT 0,
        attempts TEXT NOT NULL DEFAULT '[]',
        due_at INTEGER,
        settled_at INTEGER
    )",
    "CREATE INDEX events_due ON events (due_at) WHERE due_at IS NOT NULL",
    "CREATE INDEX events_kept ON events (linked, settled_at) WHERE state = 'delivered' AND has_body",
    "CREATE INDEX events_bare ON events (received_at) WHERE NOT has_body",
    "CREATE INDEX events_received ON events (received_at)",
    "CREATE INDEX events_state ON events (state)",
    "CREATE INDEX events_type ON events (type)",
    "CREATE INDEX events_id ON events (id)",
    "CREATE TABLE counts
        (waiting INTEGER NOT NULL, delivered INTEGER NOT NULL, dead INTEGER NOT NULL)",
    "INSERT INTO counts VALUES (0, 0, 0)",
    "CREATE TABLE volume (hour INTEGER PRIMARY KEY, events INTEGER NOT NULL)",
    "CREATE TRIGGER count_admitted AFTER INSERT ON events BEGIN
        UPDATE counts SET waiting = waiting + 1;
        INSERT INTO volume VALUES (new.received_at / 3600000, 1)
            ON CONFLICT DO UPDATE SET events = events + 1;
    END",
    "CREATE TRIGGER count_moved AFTER UPDATE OF state ON events WHEN new.state != old.state BEGIN
        UPDATE counts SET waiting = waiting + (new.state = 'waiting') - (old.state = 'waiting'),
            delivered = delivered + (new.state = 'delivered') - (old.state = 'delivered'),
            dead = dead + (new.state = 'dead') - (old.state = 'dead');
    END",
    "CREATE TRIGGER count_pruned AFTER DELETE ON events BEGIN
        UPDATE counts SET delivered = delivered - (old.state = 'delivered'),
            dead = dead - (old.state = 'dead');
    END",
    "CREATE TABLE rejections (slot INTEGER PRIMARY KEY, at INTEGER NOT NULL, json TEXT NOT NULL)",
    "CREATE INDEX events_lane ON events (lane) WHERE state = 'waiting' AND lane IS NOT NULL",
    // When an event stops waiting, dead or delivered, the next with its ordering key becomes due.
    "CREATE TRIGGER lane_moves AFTER UPDATE OF state ON events
     WHEN new.lane IS NOT NULL AND new.state != 'waiting' BEGIN
        UPDATE events SET due_at = new.settled_at WHERE due_at IS NULL AND sequence =
            (SELECT min(sequence) FROM events INDEXED BY events_lane
             WHERE lane = new.lane AND state = 'waiting');
    END",
    // The newest version of each object that has been admitted.
    "CREATE TABLE objects (
        object TEXT PRIMARY KEY,
        time INTEGER,
        sequence INTEGER,
        seen_at INTEGER NOT NULL
    ) WITHOUT ROWID",
    "CREATE INDEX objects_seen ON objects (seen_at)",
    // The rowid is the sequence times 32, plus the part: one range, and no second index to pay for.
    "CREATE TABLE bodies (part INTEGER PRIMARY KEY, bytes BLOB NOT NULL)",
    "CREATE TRIGGER body_dropped AFTER UPDATE OF has_body ON events WHEN NOT new.has_body BEGIN
        DELETE FROM bodies WHERE part BETWEEN new.sequence * 32 AND new.sequence * 32 + 31;
    END",
]];

/// Brings the tables up to this release's version, all or nothing.
pub fn migrate(sql: &impl Sql) -> Result<()> {
    sql.transaction(|| {
        // Durable Objects refuse `PRAGMA user_version`.
        sql.execute(
            "CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
            &[],
        )?;
        let stored = "SELECT CAST(value AS INTEGER) FROM meta WHERE name = 'version'";
        let version: usize = sql.value(stored, &[])?.unwrap_or(0);
        let steps = STEPS.get(version..).ok_or_else(|| {
            Fault(format!("the ledger is at version {version}; deploy the release that wrote it"))
        })?;
        for statement in steps.iter().copied().flatten() {
            sql.execute(statement, &[])?;
        }
        if !steps.is_empty() {
            sql.execute("REPLACE INTO meta VALUES ('version', ?)", &[STEPS.len().into()])?;
        }
        Ok(())
    })
}
