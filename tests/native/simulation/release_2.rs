//! A stand-in for release 2's ledger, which fills its recorded tables until an upgrade.

use super::upgrade;
use crate::{
    release_2::{catalog_terms, empty_ledger, stored_hash},
    world::Host,
};
use hooksill_core::timestamp::rfc3339;
use hooksill_worker::host::{HOUR, Runtime};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// Events in a row of the catalog.
const BLOCK: i64 = 256;
/// The oldest so many free hand-overs are among those that may end next.
const CALLS_AT_ONCE: usize = 6;

pub fn install(host: &Host) {
    empty_ledger(host);
    let start = "UPDATE meta SET value = json_set(value, '$.feed.checkpoint', ?)
        WHERE name = 'notes'";
    host.database.execute(start, [host.now()]).unwrap();
    host.stand_in.set(Some(|host, line, body| upgrade::reply(line, |it| admit(host, it, body))));
}

/// Writes only the log. The outbox counts the event later, or the upgrade must.
fn admit(host: &Host, call: &Value, body: &[u8]) -> &'static str {
    let event = &call["events"][0];
    if !event["left_out"].is_null() {
        return "LeftOut";
    }
    let routes = Value::from_iter(event["routes"].as_array().unwrap().iter().map(|route| {
        (route["destination"].as_str().unwrap(), route["ordering_key"].as_str().map(stored_hash))
    }));
    let insert = "WITH new(sequence, at) AS (SELECT coalesce(max(sequence), 0) + 1,
            max(?1 ->> 'received_at', coalesce(max(received_at), 0)) FROM log)
        INSERT OR IGNORE INTO log SELECT sequence, ?1 ->> 'key', ?1 ->> 'tenant', ?1 ->> 'id',
            ?1 ->> 'kind', at,
            coalesce((SELECT min(sequence) FROM log WHERE received_at >= at - at % ?5), sequence),
            'delivery', length(?4), 'token', 0, ?2, NULL, NULL, NULL, 1, ?3, ?4 FROM new";
    let (metadata, headers) = (event["metadata"].to_string(), call["headers"].to_string());
    if host.database.execute(insert, (metadata, routes.to_string(), headers, body, HOUR)) == Ok(0) {
        return "Duplicate";
    }
    let sequence = host.database.last_insert_rowid();
    if sequence % BLOCK == BLOCK - 1 {
        let block = sequence / BLOCK;
        let events = events_in(host, &format!("sequence / {BLOCK} = {block}"));
        let values = |field| Vec::from_iter(events.iter().filter_map(|it| it[field].as_str()));
        let terms = catalog_terms(&values("id"), &values("type"), &values("tenant"));
        host.database.execute("INSERT INTO catalog VALUES (?, ?)", (block, terms)).unwrap();
    }
    "New"
}

fn events_in(host: &Host, condition: &str) -> Vec<Value> {
    let select = format!(
        "SELECT json_group_array(json_object('sequence', sequence, 'id', id, 'type', type,
            'tenant', tenant, 'idempotencyKey', key, 'origin', origin, 'body', CAST(body AS TEXT),
            'routes', json(routes), 'received_at', received_at, 'first_of_hour', first_of_hour))
        FROM log WHERE {condition}"
    );
    let list: String = host.database.query_row(&select, [], |row| row.get(0)).unwrap();
    serde_json::from_str(&list).unwrap()
}

/// An event has the last of these that any of its hand-overs has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Delivered,
    Waiting,
    Dead,
}

const STATES: [(State, &str); 3] =
    [(State::Delivered, "delivered"), (State::Waiting, "waiting"), (State::Dead, "dead")];

struct HandOver {
    sequence: i64,
    ordering_key: Option<i64>,
    state: State,
    /// Each gives it an exception, but for a first that succeeds.
    attempts: Vec<Value>,
}

#[derive(Default)]
struct Track {
    cursor: i64,
    hand_overs: Vec<HandOver>,
}

#[derive(Default)]
pub struct Outbox {
    events: Vec<Value>,
    tracks: BTreeMap<String, Track>,
    /// The events that the journal has listed for pruning.
    finished: BTreeSet<i64>,
}

impl Outbox {
    /// Makes so many tries at each destination, and writes a row of the journal.
    pub fn work(&mut self, host: &Host, tries: u64) {
        for event in events_in(host, &format!("sequence > {}", self.events.len())) {
            for (to, key) in event["routes"].as_object().unwrap() {
                self.tracks.entry(to.clone()).or_default().hand_overs.push(HandOver {
                    sequence: event["sequence"].as_i64().unwrap(),
                    ordering_key: key.as_i64(),
                    state: State::Waiting,
                    attempts: Vec::new(),
                });
            }
            self.events.push(event);
        }
        let mut first_tries = Vec::new();
        for (to, track) in &mut self.tracks {
            first_tries.extend((0..tries).filter_map(|_| track.try_one(host, to, &self.events)));
        }
        self.save(host, first_tries);
    }

    fn save(&mut self, host: &Host, first_tries: Vec<Value>) {
        let Some(head) = self.events.last() else { return };
        let mut states = BTreeMap::new();
        for one in self.tracks.values().flat_map(|track| &track.hand_overs) {
            let worst = states.entry(one.sequence).or_insert(one.state);
            *worst = one.state.max(*worst);
        }
        let delivered = states.keys().filter(|sequence| states[sequence] == State::Delivered);
        let finished = Vec::from_iter(delivered.filter(|it| self.finished.insert(**it)));
        let record =
            json!({ "opened_at": host.now(), "batches": first_tries, "finished": finished });
        let tracks = Value::from_iter(self.tracks.iter().map(|(to, track)| (to, track.stored())));
        let progress = json!({
            "head": head["sequence"], "head_at": head["received_at"],
            "first_of_hour": head["first_of_hour"], "counts": counts(states.values().copied()),
            "tracks": tracks,
        });
        let cells = (host.now(), record.to_string(), progress.to_string());
        host.database.execute("INSERT INTO journal VALUES (NULL, ?, ?, ?)", cells).unwrap();
    }
}

impl Track {
    /// Gives the journal's entry, if a first try succeeded.
    fn try_one(&mut self, host: &Host, to: &str, events: &[Value]) -> Option<Value> {
        let mut keys = BTreeSet::new();
        let waiting = self.hand_overs.iter_mut().filter(|it| it.state == State::Waiting);
        let free = waiting.filter(|it| it.ordering_key.is_none_or(|key| keys.insert(key)));
        let one = free.take(1 + host.below(CALLS_AT_ONCE as u64) as usize).last()?;
        self.cursor = self.cursor.max(one.sequence);

        let is_taken = host.below(4) > 0;
        if is_taken {
            let mut shown = events[one.sequence as usize - 1].clone();
            (shown["destination"], shown["at"]) = (to.into(), host.now().into());
            host.handed_on.borrow_mut().push(shown);
        }
        // A restart cuts the call short, and the event stays open.
        if host.below(10) == 0 {
            return None;
        }
        let attempt = json!({
            "destination": to, "at": rfc3339(host.now()), "ok": is_taken,
            "status": if is_taken { 200 } else { 500 }, "ms": 1, "detail": null,
        });
        one.attempts.push(attempt.clone());
        if is_taken {
            one.state = State::Delivered;
        } else if has_last_try(host, to) && host.below(3) == 0 {
            one.attempts.resize(14, attempt.clone());
            one.state = State::Dead;
        }
        if is_taken && one.attempts.len() == 1 {
            return Some(json!([attempt, [one.sequence]]));
        }
        one.write_exception(host, to);
        None
    }

    fn stored(&self) -> Value {
        let open = self.hand_overs.iter().filter(|it| it.sequence <= self.cursor);
        let open = open.filter(|it| it.attempts.is_empty());
        let open = open.map(|it| json!({ "sequence": it.sequence, "key": it.ordering_key }));
        json!({
            "cursor": self.cursor, "open": Vec::from_iter(open),
            "last": self.hand_overs.last().unwrap().sequence,
            "counts": counts(self.hand_overs.iter().map(|it| it.state)),
        })
    }
}

impl HandOver {
    fn write_exception(&self, host: &Host, to: &str) {
        let put = "REPLACE INTO exceptions VALUES (?, ?, ?, ?, ?, 0, 0, NULL, NULL, ?, ?)";
        let (_, state) = STATES[self.state as usize];
        let (tries, attempts) = (self.attempts.len() as i64, json!(self.attempts).to_string());
        let cells = (self.sequence, to, state, host.now(), self.ordering_key, tries, attempts);
        host.database.execute(put, cells).unwrap();
    }
}

/// Release 2 tried a queue or a workflow for ever.
fn has_last_try(host: &Host, to: &str) -> bool {
    let settings = host.settings.borrow();
    let to = if to == "default" { &settings } else { &settings["to"][to] };
    to["forward"].is_string() || to["service"].is_string()
}

fn counts(states: impl Iterator<Item = State> + Clone) -> Value {
    let count = |(state, name)| (name, states.clone().filter(|other| *other == state).count());
    Value::from_iter(STATES.map(count))
}
