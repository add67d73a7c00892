//! A ledger of release 2, which is read where it is while it migrates.

use crate::world::{BACKEND, Call, Host, MINUTE, Mishap::*, Reaction::*, body, run};
use hooksill_core::event_key;
use hooksill_worker::host::{DAY, HOUR, Runtime, Sql};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

const RECORDED: &str = include_str!("../released/2/shops.sql");

/// Release 2's tables, with nothing in them.
pub fn empty_ledger(host: &Host) {
    let empty = format!(
        "{RECORDED}
        DELETE FROM log; DELETE FROM bodies; DELETE FROM exceptions; DELETE FROM links;
        DELETE FROM journal; DELETE FROM rejections; DELETE FROM meta WHERE name != 'version';
        INSERT INTO meta VALUES ('notes', '{{\"source\":\"shop\"}}');"
    );
    host.database.execute_batch(&empty).unwrap();
}

/// Release 2's tables, with events of three tenants that each have one ordering key. All are delivered
/// but for the last `waiting`. Of those, the first has failed and the second was being sent.
fn release_2_ledger(host: &Host, events: i64, waiting: i64, bytes: usize) {
    let (now, done) = (host.now(), events - waiting);
    let counts = json!({ "waiting": waiting, "delivered": done, "dead": 0 });
    let open = Vec::from_iter(
        (waiting > 0).then(|| json!({ "sequence": done + 2, "key": (done + 2) % 3 })),
    );
    let cursor =
        json!({ "cursor": events.min(done + 2), "open": open, "last": events, "counts": counts });
    let tracks = json!({ "default": cursor });
    let progress = json!({ "head": events, "head_at": now, "counts": counts, "tracks": tracks });
    empty_ledger(host);
    let fill = format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {events})
        INSERT INTO log SELECT i, lower(hex(randomblob(32))), 't' || (i % 3), 'e' || i, 'old',
            {now} - {events} + i, 1, 'delivery', {bytes}, 'token', 0, json_object('default', i % 3),
            NULL, NULL, NULL, 1, json_object('x-number', '' || i),
            CAST(printf('%-{bytes}d', i) AS BLOB) FROM n;
        INSERT INTO catalog SELECT DISTINCT sequence / 256, '{terms}' FROM log WHERE sequence % 256 = 255;
        INSERT INTO exceptions SELECT sequence, 'default', 'waiting', {now}, sequence % 3,
            0, 0, NULL, NULL, 1, '[]' FROM log WHERE sequence = {done} + 1;
        INSERT INTO journal SELECT 1 + sequence / 256, {now},
            json_object('opened_at', {now}, 'batches', json('[]'),
            'finished', json_group_array(sequence) FILTER (WHERE sequence <= {done})), '{progress}'
            FROM log GROUP BY sequence / 256;",
        terms = catalog_terms(&[], &["old"], &["t0", "t1", "t2"]),
    );
    host.database.execute_batch(&fill).unwrap();
}

/// The first six bytes of the text's SHA-256.
pub fn stored_hash(text: &str) -> i64 {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(text);
    (u64::from_be_bytes(digest[..8].try_into().unwrap()) >> 16) as i64
}

pub fn catalog_terms(ids: &[&str], types: &[&str], tenants: &[&str]) -> String {
    let hashed = |letter, text| format!("\n{letter}{:x}", stored_hash(text) >> 16);
    let mut terms = BTreeSet::from_iter(types.iter().map(|kind| format!("\nt{kind}")));
    terms.extend(ids.iter().map(|id| hashed('i', id)));
    terms.extend(tenants.iter().map(|tenant| hashed('n', tenant)));
    String::from_iter(terms) + "\n"
}

fn settings() -> Value {
    json!({ "sender": "usher", "tenants": true, "forward": BACKEND, "order": "arrival" })
}

fn has_old_table(host: &Host) -> bool {
    host.count("sqlite_master WHERE sql LIKE '%old_log%'") > 0
}

/// Each event that was handed on came in its tenant's order, and with its own body.
fn taken_in_order(host: &Host) -> BTreeSet<i64> {
    let mut last = BTreeMap::new();
    for event in host.handed_on.borrow().iter() {
        let sequence = event["sequence"].as_i64().unwrap();
        assert!(last.insert(event["tenant"].to_string(), sequence).unwrap_or(0) <= sequence);
        assert!(
            event["id"] == "new" || event["body"].as_str().unwrap().trim() == sequence.to_string()
        );
    }
    host.handed_on.borrow().iter().map(|event| event["sequence"].as_i64().unwrap()).collect()
}

#[test]
fn nothing_is_lost_or_reordered_wherever_the_upgrade_is_cut_short() {
    for seed in 1..=3 {
        run(seed, settings(), async |host| {
            release_2_ledger(&host, 1200, 600, 10);
            host.faults.replace(vec![(Call::Restart, FailBefore, 20), (Call::Sql, FailAfter, 1)]);
            host.tenant.replace("new".into());
            while host.deliver("new", body("new").as_bytes()).await.status != 200 {}
            host.sleep(MINUTE).await;
            host.always(&[]);
            host.cron().await;
            host.sleep(5 * MINUTE).await;
            assert_eq!(taken_in_order(&host), (601..=1201).collect());
            assert_eq!(
                host.ledger().await["counts"],
                json!({ "waiting": 0, "delivered": 1201, "dead": 0 })
            );
            assert!(!has_old_table(&host));
        });
    }
}

#[test]
fn a_fault_at_any_statement_leaves_the_same_events() {
    let migrate = |failing: Option<usize>| {
        run(1, settings(), async |host| {
            release_2_ledger(&host, 6, 4, 40_000);
            host.database
                .execute("UPDATE log SET size = 1, body = x'21' WHERE sequence > 4", [])
                .unwrap();
            host.database.execute("UPDATE log SET key = printf('%064x', sequence)", []).unwrap();
            let pause = "UPDATE meta SET value = json_set(value, '$.paused', json('true'))
                WHERE name = 'notes'";
            host.database.execute(pause, []).unwrap();
            host.statements_left.set(failing);
            host.admin("GET /").await;
            let has_failed = host.statements_left.take().is_none();
            host.restart_ledger();
            let mut shown = host.admin("GET /export").await;
            assert!(!has_old_table(&host));
            // The event that was being sent is due from the moment of the upgrade.
            shown["events"][3]["dueAt"].take();
            ((shown, host.ledger().await["counts"].take()), has_failed)
        })
    };
    let (expected, _) = migrate(None);
    assert_eq!(expected.0["events"][1]["headers"], json!({ "x-number": "2" }));
    for statement in 0.. {
        let (shown, has_failed) = migrate(Some(statement));
        assert!(shown == expected, "statement {statement}");
        if !has_failed {
            return assert!(statement > 50);
        }
    }
}

#[test]
fn events_are_read_where_they_are_and_move_within_the_free_plans_writes() {
    run(1, settings(), async |host| {
        release_2_ledger(&host, 13_000, 0, 10);
        let known = event_key("shop/t1", "e1");
        host.database.execute("UPDATE log SET key = ? WHERE sequence = 1", [&known]).unwrap();
        let before = host.writes();
        host.ledger().await;
        host.sleep(DAY as u64).await;
        // Each event's entry in the index is a row too.
        assert!(
            host.writes() - before + (host.count("log") as usize) < 40_000 && has_old_table(&host)
        );

        let (moved, steps) = (host.count("log"), host.steps.get());
        assert_eq!(host.admin("GET /events/2").await["headers"]["x-number"], "2");
        assert_eq!(host.get("/bodies/shop/3-token").await.body.trim_ascii(), b"3");
        assert_eq!(
            host.admin("GET /events?before=60").await["events"].as_array().unwrap().len(),
            50
        );
        assert_eq!(
            host.admin("GET /events?since=2020-01-01&limit=1").await["events"][0]["sequence"],
            13_000
        );
        assert_eq!(host.admin(&format!("GET /events?key={known}")).await["events"][0]["id"], "e1");
        assert_eq!(host.admin("POST /events/4/replay").await["replayed"], 1);
        host.tenant.replace("t1".into());
        host.send("e1").await;
        host.sleep(1000).await;
        assert_eq!(taken_in_order(&host), [4].into());
        assert!(host.count("log") <= moved + 250);
        assert!(
            host.steps.get() - steps < 50_000,
            "a table was scanned: {}",
            host.steps.get() - steps
        );

        assert_eq!(host.admin("POST /events/5/erase").await["erased"], 1);
        assert_eq!(host.admin("GET /events/5").await["hasBody"], false);
        host.sleep(12 * HOUR as u64).await;
        assert!(!has_old_table(&host));
        assert_eq!([host.count("log"), host.count("all_events WHERE pack")], [13_000, 12_999]);
    });
}

#[test]
fn events_are_pruned_in_time_whether_or_not_they_have_moved() {
    let mut settings = settings();
    (settings["keep_days"], settings["dedupe_days"]) = (0.into(), 1.into());
    run(1, settings, async |host| {
        release_2_ledger(&host, 7000, 0, 10);
        host.cron().await;
        host.sleep(2 * HOUR as u64).await;
        assert_eq!([host.count("all_events"), host.count("all_events WHERE pack")], [7000, 0]);
        host.sleep(2 * DAY as u64).await;
        host.cron().await;
        host.sleep(MINUTE).await;
        assert_eq!(
            ["log", "packs", "catalog", "journal"].map(|table| host.count(table)),
            [0, 0, 0, 1]
        );
        assert!(host.ledger().await["counts"]["delivered"] == 0 && !has_old_table(&host));
    });
}

#[test]
fn a_ledger_with_no_page_left_migrates_hands_on_and_admits_again() {
    run(1, settings(), async |host| {
        release_2_ledger(&host, 3000, 300, 2100);
        host.database.execute_batch("VACUUM").unwrap();
        host.cap(host.size());
        host.tenant.replace("new".into());
        for _ in 0..20 {
            host.deliver("new", body("new").as_bytes()).await;
            host.sleep(1000).await;
        }
        host.sleep(MINUTE).await;
        assert_eq!(taken_in_order(&host), (2701..=3001).collect());
        assert_eq!((host.handed_on.borrow().len(), host.resets_by_cap.get()), (301, 0));
        assert_eq!(host.count("all_events WHERE pack"), 3001);
    });
}

#[test]
fn so_does_one_with_large_bodies_or_with_many_events_that_have_failed() {
    for (events, bytes, failed) in [(200, 40_000, 0), (8000, 500, 6000)] {
        run(1, settings(), async |host| {
            release_2_ledger(&host, events, events, bytes);
            let fail = "INSERT OR IGNORE INTO exceptions SELECT sequence, 'default', 'waiting', 0,
                sequence % 3, sequence > 3, 0, NULL, NULL, 1, '[]' FROM log WHERE sequence BETWEEN 3 AND ?";
            host.database.execute(fail, [failed]).unwrap();
            let usual =
                r#"{"accept":"*/*","content-type":"application/json","user-agent":"Usher/1.0"}"#;
            host.database
                .execute("UPDATE log SET headers = json_patch(headers, ?)", [usual])
                .unwrap();
            host.database.execute_batch("VACUUM").unwrap();
            host.cap(host.size());
            host.cron().await;
            host.sleep(3000).await;
            assert!(taken_in_order(&host).len() > 100, "{bytes}");
            assert_eq!(host.resets_by_cap.get(), 0);
        });
    }
}

#[test]
fn an_old_backlog_of_one_tenant_delays_no_other() {
    run(1, settings(), async |host| {
        release_2_ledger(&host, 25_000, 24_000, 10);
        host.react(|event| if event["tenant"] == "t2" { Take } else { Hang });
        host.tenant.replace("t2".into());
        host.cron().await;
        host.sleep(3000).await;
        assert!(taken_in_order(&host).len() > 100);
        assert_eq!(
            host.admin("GET /events?state=waiting&tenant=t0&before=1100").await["events"]
                .as_array()
                .unwrap()
                .len(),
            33
        );
    });
}

#[test]
fn an_event_that_had_failed_still_counts_as_failing_until_it_is_handled() {
    run(1, settings(), async |host| {
        release_2_ledger(&host, 30, 10, 10);
        let failing = async || host.ledger().await["destinations"]["default"]["failing"].take();
        host.admin("POST /pause").await;
        host.events("state=waiting").await;
        assert_eq!(failing().await, 1);
        host.admin("POST /resume").await;
        host.sleep(MINUTE).await;
        assert_eq!(failing().await, 0);
    });
}
