//! A stand-in for release 1's ledger, which fills its recorded tables until an upgrade.

use super::upgrade;
use crate::{migration::release_1_ledger, world::Host};
use hooksill_worker::host::Runtime;
use rusqlite::OptionalExtension;
use serde_json::{Value, json};

pub fn install(host: &Host) {
    release_1_ledger(host, 0);
    // Release 1 reads a feed at its first cron. A ledger with no result and no event was never used.
    let start = r#"UPDATE meta SET value = json_set(value, '$.feed.checkpoint', ?, '$.feed.result',
        iif(?, json('{"at":"","admitted":0,"finished":true,"checkpoint":""}'), NULL))
        WHERE name = 'notes'"#;
    let has_feed = !host.settings.borrow()["feed"].is_null();
    host.database.execute(start, (host.now(), has_feed)).unwrap();
    host.stand_in.set(Some(|host, line, body| upgrade::reply(line, |it| admit(host, it, body))));
}

fn admit(host: &Host, call: &Value, body: &[u8]) -> &'static str {
    let event = &call["events"][0];
    // As in release 1, `received_at` never goes back. Lists across shards rely on that.
    let insert =
        "INSERT INTO events (key, id, type, received_at, headers, origin, size, token, stale, lane)
        VALUES (?1 ->> 'key', ?1 ->> 'id', ?1 ->> 'kind',
            max(?1 ->> 'received_at', coalesce((SELECT max(received_at) FROM events), 0)),
            ?4, 'delivery', ?2, '', 0, ?3)
        ON CONFLICT DO NOTHING";
    let ordering_key = event["routes"][0]["ordering_key"].as_str();
    let cells = (
        event["metadata"].to_string(),
        body.len() as i64,
        ordering_key,
        call["headers"].to_string(),
    );
    if host.database.execute(insert, cells).unwrap() == 0 {
        return "Duplicate";
    }
    let insert = "INSERT INTO bodies SELECT max(sequence) * 32, ? FROM events";
    host.database.execute(insert, [body]).unwrap();
    "New"
}

pub fn hand_on_oldest(host: &Host) {
    let has_end = host.settings.borrow()["forward"].is_string();
    let state = if has_end && host.below(10) == 0 { "dead" } else { "delivered" };
    let settle = "UPDATE events SET state = ?1, tries = iif(?1 = 'dead', 14, 1), due_at = NULL,
            settled_at = ?2
        WHERE sequence = (SELECT min(sequence) FROM events WHERE state = 'waiting')
        RETURNING sequence, id, key, (SELECT CAST(bytes AS TEXT) FROM bodies WHERE part = sequence * 32)";
    let settled = host.database.query_row(settle, (state, host.now()), |row| {
        let text = |column| row.get_unwrap::<_, String>(column);
        Ok(json!({
            "sequence": row.get::<_, i64>(0)?, "id": text(1), "idempotencyKey": text(2),
            "body": text(3), "destination": "default", "origin": "delivery", "at": host.now(),
        }))
    });
    host.handed_on.borrow_mut().extend(settled.optional().unwrap().filter(|_| state != "dead"));
}
