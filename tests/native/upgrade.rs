//! A large ledger of release 1, taken over while deliveries go on and the ledger keeps dying.

use crate::world::{BACKEND, Call, Host, MINUTE, Mishap::*, Reaction::*, body, run};
use hooksill_worker::host::{DAY, Runtime};
use serde_json::json;
use std::collections::BTreeMap;

const RECORDED: &str = include_str!("../released/1/audit.sql");

/// Release 1's tables and triggers, with events of three customers. Of every five, three wait, one
/// is delivered, and one is dead.
pub fn release_1_ledger(host: &Host, events: usize) {
    let now = host.now();
    let fill = format!(
        "{RECORDED}
        DELETE FROM events; DELETE FROM bodies; DELETE FROM sqlite_sequence;
        UPDATE meta SET value = json_set(value, '$.source', 'shop') WHERE name = 'notes';
        WITH RECURSIVE n(i) AS (SELECT 1 WHERE {events} UNION ALL SELECT i + 1 FROM n WHERE i < {events})
        INSERT INTO events (key, id, type, received_at, headers, origin, size, token, stale, lane)
        SELECT i, char(97 + i % 3) || i, 'old', {now} - {events} + i, '{{}}', 'delivery', 1, '', 0,
            char(97 + i % 3) FROM n;
        INSERT INTO bodies SELECT sequence * 32, x'21' FROM events;
        UPDATE events SET state = iif(sequence % 5, 'dead', 'delivered'), tries = 1, settled_at = {now}
            WHERE sequence % 5 < 2;"
    );
    host.database.execute_batch(&fill).unwrap();
}

#[test]
fn nothing_is_lost_or_reordered_wherever_the_upgrade_is_cut_short() {
    for seed in 1..=6 {
        let settings = json!({ "sender": "usher", "forward": BACKEND, "order": "/customer" });
        run(seed, settings, async |host| {
            release_1_ledger(&host, 2500);
            // A step has hundreds of statements, so most steps meet a fault somewhere.
            host.faults.replace(vec![(Call::Sql, FailAfter, 1), (Call::Restart, FailBefore, 30)]);
            for number in 0..60 {
                let id = format!("{}{}", ["a", "b", "c"][number % 3], 10_000 + number);
                while host.deliver(&id, body(&id).as_bytes()).await.status != 200 {}
            }
            host.always(&[]);
            host.sleep(5 * MINUTE).await;

            let mut last_of_customer = BTreeMap::new();
            for event in host.handed_on.borrow().iter() {
                let (customer, sequence) =
                    (&event["id"].as_str().unwrap()[..1], event["sequence"].as_i64());
                assert!(
                    last_of_customer.insert(customer.to_owned(), sequence).flatten() <= sequence
                );
            }
            let mut taken = host.taken("default");
            taken.sort();
            taken.dedup();
            assert_eq!(taken.len(), 1500 + 60);
            assert_eq!(
                host.ledger().await["counts"],
                json!({ "waiting": 0, "delivered": 2060, "dead": 500 })
            );
            assert_eq!(host.events("state=dead").await.len(), 500);
        });
    }
}

#[test]
fn opening_takes_one_step_and_shuts_release_1_out() {
    run(1, json!({ "sender": "usher" }), async |host| {
        release_1_ledger(&host, 20_000);
        host.react(|_| Hang);
        assert_eq!(host.ledger().await["counts"]["waiting"], 12_000);
        assert_eq!(host.count("exceptions"), 500);
        // Release 1 refuses a ledger of any version over 1.
        assert_eq!(host.count("meta WHERE name = 'version' AND value = 2"), 1);
        assert_eq!(host.events("state=dead").await.len(), 4000);
    });
}

#[test]
fn the_old_tables_go_once_their_events_are_pruned() {
    run(1, json!({ "sender": "usher", "keep_days": 1, "dedupe_days": 2 }), async |host| {
        release_1_ledger(&host, 1000);
        assert_eq!(host.admin("POST /events/5/replay").await["replayed"], 1);
        host.sleep(5 * DAY as u64).await;
        assert_eq!(
            host.ledger().await["counts"],
            json!({ "waiting": 0, "delivered": 0, "dead": 200 })
        );
        assert_eq!(host.count("bodies"), 200);

        host.admin("POST /events/1/erase").await;
        assert_eq!(host.admin("POST /replay?state=dead").await["replayed"], 199);
        host.sleep(5 * DAY as u64).await;
        assert_eq!(host.count("sqlite_master WHERE name IN ('events', 'objects')"), 0);
        assert_eq!(host.count("bodies") + host.count("exceptions"), 0);
        host.send("a1").await;
        assert_eq!(host.events("").await[0]["sequence"], 1001);
    });
}

#[test]
fn a_dead_event_that_release_1_erased_counts_as_discarded() {
    run(1, json!({ "sender": "usher" }), async |host| {
        release_1_ledger(&host, 5);
        host.database.execute("UPDATE events SET has_body = 0 WHERE state = 'dead'", []).unwrap();
        assert_eq!(host.events("state=discarded").await.len(), 1);
        assert_eq!(host.ledger().await["counts"]["dead"], 0);
    });
}
