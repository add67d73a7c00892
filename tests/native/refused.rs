//! Refused requests: what is kept, within what bounds, and how it gets back in.

use crate::world::{Call, Host, MINUTE, Mishap::*, SOURCE, body, run, secret_of};
use futures_util::future::join_all;
use hooksill_core::{Draft, Sender, sign};
use hooksill_worker::host::{DAY, HOUR, Runtime};
use serde_json::{Value, json};

const FORGED: [(&str, &str); 3] =
    [("webhook-id", "x"), ("webhook-timestamp", "1"), ("webhook-signature", "v1,AAAA")];

fn with(more: Value, story: impl AsyncFnOnce(Host)) {
    let mut settings = json!({ "sender": "usher" });
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    run(1, settings, story);
}

/// Deploys a wrong secret, or gives one to a tenant.
fn mistake(host: &Host, tenant: &str) {
    host.wrong_secrets.borrow_mut().insert(tenant.into(), Some(secret_of(Some("mistaken"))));
    restart(host);
}

fn mend(host: &Host) {
    host.wrong_secrets.take();
    restart(host);
}

fn restart(host: &Host) {
    host.new_isolate();
    host.restart_ledger();
}

/// Sends `<letters>0` and so on, and waits until the ledger has heard of them.
async fn refused(host: &Host, letters: &str, count: usize, status: u16) {
    for id in (0..count).map(|number| format!("{letters}{number}")) {
        assert_eq!(host.deliver(&id, body(&id).as_bytes()).await.status, status);
    }
    host.sleep(MINUTE / 2).await;
}

/// A hundred at a time.
async fn flood(host: &Host, tenant: impl Fn(usize) -> String, count: usize, body: &[u8]) {
    for first in (0..count).step_by(100) {
        let post = async |n| host.post_to(&format!("{SOURCE}/{}", tenant(n)), &FORGED, body).await;
        join_all((first..count.min(first + 100)).map(post)).await;
        host.sleep(400).await;
    }
}

async fn problems(host: &Host) -> Vec<String> {
    let all = host.admin("GET /").await["problems"].take();
    all.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().into()).collect()
}

fn ids(letters: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{letters}{number}")).collect()
}

#[test]
fn they_come_back_as_of_their_arrival_at_the_first_good_delivery_or_the_cron() {
    for dedupe in ["exact", "kv"] {
        for by_cron in [true, false] {
            with(json!({ "dedupe": dedupe }), async |host| {
                mistake(&host, "");
                refused(&host, "a", 450, 401).await;
                host.post(&FORGED, b"{}").await;
                // Far past the tolerance.
                host.sleep(2 * DAY as u64).await;
                host.cron().await;
                assert_eq!(problems(&host).await, ["refused_events"]);

                mend(&host);
                if by_cron {
                    host.cron().await
                } else {
                    host.send("good").await
                }
                host.sleep(MINUTE).await;
                let mut taken = host.taken("default");
                taken.retain(|id| id != "good");
                assert_eq!(taken, ids("a", 450), "{dedupe} {by_cron}");
                assert_eq!(host.handed_on.borrow().last().unwrap()["origin"], "recheck");

                // The forgery is neither admitted nor discarded.
                assert_eq!(problems(&host).await, ["refused_events"]);
                assert_eq!(host.admin("DELETE /refused").await, json!({ "discarded": 1 }));
                assert_eq!(problems(&host).await, [""; 0]);
            });
        }
    }
}

#[test]
fn one_good_delivery_does_not_announce_that_all_is_well() {
    with(json!({}), async |host| {
        host.alert_status.set(Some(200));
        let told = || {
            Vec::from_iter(
                host.alerts
                    .take()
                    .iter()
                    .map(|it| format!("{} {}", it["code"], it["state"]).replace('"', "")),
            )
        };
        for id in ids("a", 5) {
            let draft =
                Draft { body: b"{}", id: &id, timestamp: host.now(), url: None, endpoint_id: None };
            let signed =
                sign(&Sender::named("usher").unwrap(), &secret_of(Some("new")), &draft).unwrap();
            host.post(&signed.header_pairs(), b"{}").await;
        }
        host.sleep(MINUTE).await;
        let mut firing = told();
        firing.sort();
        assert_eq!(firing, ["refused_events firing", "rejecting firing"]);
        host.send("good").await;
        host.sleep(2 * DAY as u64).await;
        assert_eq!(told(), ["rejecting resolved"]);
        // Nothing looks, and there is no cron.
        host.sleep(DAY as u64 + 3 * HOUR as u64).await;
        assert_eq!(told(), ["refused_events resolved"]);
        assert_eq!(host.count("refused") + host.count("refused_shares"), 0);
    });
}

#[test]
fn a_recheck_that_passes_ends_the_refusals_too() {
    with(json!({}), async |host| {
        mistake(&host, "");
        refused(&host, "a", 3, 401).await;
        assert_eq!(problems(&host).await, ["rejecting", "refused_events"]);
        mend(&host);
        host.cron().await;
        host.sleep(MINUTE).await;
        host.restart_ledger();
        assert_eq!(problems(&host).await, [""; 0]);
    });
}

#[test]
fn one_refusal_that_no_good_delivery_follows_is_told_until_it_is_mended() {
    for tenant in ["", "north"] {
        with(json!({ "tenants": !tenant.is_empty() }), async |host| {
            host.alert_status.set(Some(200));
            host.tenant.replace(tenant.into());
            host.send("good").await;
            mistake(&host, tenant);
            refused(&host, "a", 1, 401).await;
            host.cron().await;
            assert_eq!(problems(&host).await, [""; 0]);
            if !tenant.is_empty() {
                host.tenant.replace("south".into());
                host.post(&FORGED, b"{}").await;
                host.sleep(1000).await;
                host.send("other").await;
            }
            host.sleep(15 * MINUTE).await;
            host.cron().await;
            host.sleep(MINUTE).await;
            let alert = host.alerts.take().remove(0)["text"].to_string();
            assert!(alert.contains("1 refused delivery is kept"), "{alert}");
            host.sleep(2 * DAY as u64).await;
            assert_eq!(problems(&host).await, ["refused_events"]);
            mend(&host);
            host.cron().await;
            host.sleep(MINUTE).await;
            assert_eq!(problems(&host).await, [""; 0]);
            assert!(host.taken("default").contains(&"a0".into()));
        });
    }
}

#[test]
fn scanners_and_stray_forgeries_raise_nothing() {
    with(json!({}), async |host| {
        for number in 0..20 {
            host.post(&[("user-agent", "scanner")], b"x").await;
            host.post(&FORGED, b"{}").await;
            host.sleep(1000).await;
            host.send(&format!("a{number}")).await;
        }
        assert_eq!(host.count("refused"), 20);
        assert_eq!(problems(&host).await, [""; 0]);
        // Nothing has changed, so they are not read again.
        let writes = host.writes();
        host.sleep(15 * MINUTE).await;
        let steps = host.steps.get();
        host.cron().await;
        host.sleep(MINUTE).await;
        assert!(host.writes() - writes < 8 && host.steps.get() - steps < 2000);
        assert_eq!(problems(&host).await, [""; 0]);
    });
}

#[test]
fn the_senders_own_retries_are_duplicates_either_way() {
    // Feeder's key is a hash of the body; this one's also goes by windows of ten minutes.
    let windowed =
        json!({ "extends": "feeder", "id": false, "dedupe": "id-or-body", "dedupe_seconds": 600 });
    for sender in [json!("usher"), json!("feeder"), windowed] {
        with(json!({ "sender": sender }), async |host| {
            mistake(&host, "");
            refused(&host, "a", 2, 401).await;
            refused(&host, "a", 2, 401).await;
            host.sleep(10 * MINUTE).await;
            mend(&host);
            host.send("a0").await;
            host.sleep(MINUTE).await;
            host.send("a1").await;
            host.sleep(MINUTE).await;
            assert_eq!((host.handed_on.borrow().len(), host.count("refused")), (2, 0), "{sender}");
        });
    }
}

#[test]
fn a_request_that_was_stale_when_it_came_stays_refused() {
    with(json!({}), async |host| {
        let draft = Draft {
            body: b"{}",
            id: "a",
            timestamp: host.now() - HOUR,
            url: None,
            endpoint_id: None,
        };
        let signed = sign(&Sender::named("usher").unwrap(), &secret_of(None), &draft).unwrap();
        mistake(&host, "");
        host.post(&signed.header_pairs(), b"{}").await;
        host.sleep(1000).await;
        mend(&host);
        let expected =
            json!({ "admitted": 0, "duplicates": 0, "ignored": 0, "refused": 1, "next": null });
        assert_eq!(host.admin("POST /recheck").await, expected);
        host.deploy(json!({ "sender": "usher", "tolerance": 7200 })).await;
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), ["a"]);
    });
}

#[test]
fn a_ledger_that_still_has_a_withdrawn_secret_admits_nothing_by_it() {
    with(json!({}), async |host| {
        host.send("first").await;
        host.admin("GET /").await;
        // The edge has the new secret, and whoever has the leaked one goes on.
        host.wrong_secrets.borrow_mut().insert("".into(), Some(secret_of(Some("new"))));
        host.new_isolate();
        refused(&host, "leaked", 3, 401).await;
        host.cron().await;
        assert_eq!(host.admin("POST /recheck").await["error"], "unavailable");
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), ["first"]);
    });
}

#[test]
fn what_came_before_the_source_was_set_up_is_kept() {
    for lacks_secret in [true, false] {
        with(if lacks_secret { json!({}) } else { json!({ "keep_days": "typo" }) }, async |host| {
            host.wrong_secrets.borrow_mut().extend(lacks_secret.then_some((String::new(), None)));
            host.post(&[("user-agent", "scanner")], b"x").await;
            refused(&host, "a", 1, 503).await;
            assert_eq!(problems(&host).await, ["not_set_up", "refused_events"]);
            host.wrong_secrets.take();
            host.deploy(json!({ "sender": "usher" })).await;
            host.sleep(MINUTE).await;
            assert_eq!((host.taken("default"), host.count("refused")), (ids("a", 1), 0));
        });
    }
}

#[test]
fn a_flood_fills_the_room_once_and_pushes_nothing_out() {
    with(json!({}), async |host| {
        mistake(&host, "");
        refused(&host, "a", 30, 401).await;
        flood(&host, |_| String::new(), 5100, b"{}").await;
        let refused = host.ledger().await["refused"].take();
        assert_eq!((&refused["requests"], &refused["full"]), (&json!(5000), &json!(true)));
        let health = host.admin("GET /").await;
        assert!(health["problems"][1]["message"].as_str().unwrap().contains("full"));

        // Each minute's call finds no room, and writes nothing.
        let writes = host.writes();
        for _ in 0..5 {
            host.sleep(MINUTE).await;
            flood(&host, |_| String::new(), 100, b"{}").await;
        }
        assert!(host.writes() - writes < 30, "{}", host.writes() - writes);

        // The forgeries are checked again too, while deliveries go on.
        mend(&host);
        for id in ids("b", 20) {
            assert!(host.time_to("default", &id).await < 300);
        }
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default").iter().filter(|id| id.starts_with('a')).count(), 30);
        assert_eq!(host.count("refused"), 4970);
    });
}

#[test]
fn large_requests_fill_50_mb_and_a_larger_one_is_only_named() {
    with(json!({}), async |host| {
        mistake(&host, "");
        assert_eq!(host.deliver("huge", &vec![b' '; 1024 * 1024 + 1]).await.status, 401);
        for _ in 0..55 {
            host.post(&FORGED, &vec![b' '; 1_000_000]).await;
            host.sleep(200).await;
        }
        let refused = host.ledger().await["refused"].take();
        assert_eq!((&refused["requests"], &refused["full"]), (&json!(54), &json!(true)));
        mend(&host);
        let mut after = json!(0);
        while !after.is_null() {
            let mut page = host.admin(&format!("POST /recheck?after={after}")).await;
            assert_eq!(page["admitted"], 0);
            after = page["next"].take();
        }
        let huge = host.admin("GET /refused?limit=200").await["refused"][53].take();
        assert_eq!(
            [&huge["id"], &huge["hasBody"], &huge["size"]],
            [&json!("huge"), &json!(false), &json!(1024 * 1024 + 1)]
        );
    });
}

#[test]
fn in_a_small_ledger_every_room_is_smaller() {
    with(json!({ "storage_limit_bytes": 2_000_000, "tenants": true }), async |host| {
        host.wrong_secrets.borrow_mut().insert("ghost".into(), None);
        for tenant in ["ghost", "loud", "north"] {
            flood(&host, |_| tenant.into(), 50, &[b' '; 20_000]).await;
            host.sleep(1000).await;
            assert_eq!(host.count(&format!("refused WHERE tenant = '{tenant}'")), 2);
        }
    });
}

#[test]
fn a_burst_that_the_edge_cannot_hold_shows_as_full_and_spares_other_tenants() {
    with(json!({ "tenants": true }), async |host| {
        flood(
            &host,
            |number| if number < 99 { "loud" } else { "north" }.into(),
            100,
            &[b' '; 100_000],
        )
        .await;
        host.sleep(5000).await;
        assert_eq!(host.count("refused WHERE tenant = 'north'"), 1);
        assert_eq!(host.ledger().await["refused"]["full"], true);
    });
}

#[test]
fn the_operators_recheck_does_not_race_the_ledgers_own() {
    let sender =
        json!({ "signature": { "header": "x-signature" }, "encoding": "hex", "signed": "{body}" });
    with(json!({ "sender": sender, "dedupe": "kv" }), async |host| {
        mistake(&host, "");
        refused(&host, "a", 30, 401).await;
        mend(&host);
        host.cron().await;
        host.admin("POST /recheck").await;
        host.sleep(MINUTE).await;
        assert_eq!(host.handed_on.borrow().len(), 30);
    });
}

#[test]
fn in_kv_mode_a_queue_that_hangs_holds_up_no_later_recheck() {
    with(json!({ "dedupe": "kv" }), async |host| {
        mistake(&host, "");
        refused(&host, "a", 3, 401).await;
        mend(&host);
        for faults in [&[(Call::Queue, HangBefore)][..], &[]] {
            host.always(faults);
            host.cron().await;
            host.sleep(MINUTE).await;
        }
        assert_eq!(host.taken("default"), ids("a", 3));
    });
}

#[test]
fn no_tenant_and_no_made_up_name_takes_anothers_room() {
    with(json!({ "tenants": true }), async |host| {
        let kept = |tenant: &str| host.count(&format!("refused WHERE tenant GLOB '{tenant}'"));
        let unknown = (0..1100).map(|number| (format!("ghost{number}"), None));
        host.wrong_secrets.borrow_mut().extend(unknown);
        flood(&host, |number| format!("ghost{number}"), 1100, b"{}").await;
        assert_eq!((kept("ghost*"), problems(&host).await), (1000, vec![]));
        flood(&host, |_| "loud".into(), 1100, b"{}").await;
        assert_eq!(kept("loud"), 1000);

        mistake(&host, "north");
        host.tenant.replace("north".into());
        refused(&host, "a", 1000, 401).await;
        flood(&host, |number| format!("t{}", number % 3), 2500, b"{}").await;
        assert_eq!(host.count("refused"), 5000);
        mistake(&host, "south");
        host.tenant.replace("south".into());
        refused(&host, "b", 60, 401).await;
        assert_eq!((kept("north"), kept("south")), (1000, 50));

        // A tenant's own good delivery brings its requests back, and the cron the others' in turn.
        mend(&host);
        host.wrong_secrets.borrow_mut().extend((0..1100).map(|n| (format!("ghost{n}"), None)));
        host.send("good").await;
        host.sleep(MINUTE).await;
        assert_eq!((kept("north"), kept("south")), (1000, 0));
        host.cron().await;
        host.sleep(MINUTE).await;
        assert_eq!((kept("north"), host.taken("default").len()), (0, 1051));
    });
}

#[test]
fn a_tenant_that_kv_does_not_show_yet_is_asked_to_retry_and_loses_nothing() {
    with(json!({ "tenants": true }), async |host| {
        host.wrong_secrets.borrow_mut().insert("north".into(), None);
        host.tenant.replace("north".into());
        refused(&host, "a", 4, 503).await;
        assert_eq!(host.post(&[("user-agent", "scanner")], b"x").await.status, 404);
        host.always(&[(Call::KvGet, FailBefore)]);
        refused(&host, "b", 1, 503).await;
        host.always(&[]);
        host.cron().await;
        assert_eq!(host.count("refused"), 5);

        host.wrong_secrets.take();
        host.cron().await;
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), ["a0", "a1", "a2", "a3", "b0"]);
    });
}

#[test]
fn a_fault_at_any_statement_neither_loses_nor_repeats_one() {
    // This sender's keys are random.
    let sender =
        json!({ "signature": { "header": "x-signature" }, "encoding": "hex", "signed": "{body}" });
    for statements in 0..40 {
        with(json!({ "sender": sender }), async |host| {
            mistake(&host, "");
            refused(&host, "a", 3, 401).await;
            mend(&host);
            host.admin("GET /").await;
            host.statements_left.set(Some(statements));
            host.admin("POST /recheck").await;
            host.statements_left.set(None);
            host.restart_ledger();
            host.cron().await;
            host.sleep(2 * MINUTE).await;
            assert_eq!((host.count("log"), host.count("refused")), (3, 0), "{statements}");
            assert_eq!(host.ledger().await["refused"]["requests"], 0);
        });
    }
}

#[test]
fn they_wait_at_the_edge_through_a_ledgers_restart() {
    with(json!({}), async |host| {
        mistake(&host, "");
        host.always(&[(Call::Ledger, FailBefore)]);
        host.deliver("a", b"{}").await;
        host.sleep(10_000).await;
        host.always(&[]);
        host.sleep(10_000).await;
        assert_eq!(host.count("refused"), 1);
    });
}

#[test]
fn erasing_reaches_them_and_nothing_else_shows_them() {
    with(json!({}), async |host| {
        host.send("b0").await;
        host.send("c0").await;
        host.sleep(MINUTE).await;
        mistake(&host, "");
        for letters in ["a", "b", "c", "d"] {
            refused(&host, letters, 2, 401).await;
        }
        for _ in 0..20 {
            host.post(&FORGED, &vec![b'z'; 1_000_000]).await;
            host.sleep(200).await;
        }
        assert_eq!(host.events("text=a0").await.len(), 0);
        assert_eq!(host.admin("GET /export").await["events"].as_array().unwrap().len(), 2);
        assert_eq!(host.admin("POST /replay?id=a0").await["replayed"], 0);

        let erase = async |query: &str| {
            let (mut after, mut counts) = (String::new(), (0, 0));
            loop {
                let page = host.admin(&format!("POST /erase?{query}{after}")).await;
                counts.0 += page["erased"].as_u64().unwrap();
                counts.1 += page["refused"].as_u64().unwrap_or(0);
                let Some(next) = page["next"].as_u64() else { return counts };
                after = format!("&after={next}");
            }
        };
        assert_eq!(erase("text=B0&dryRun=true").await, (1, 1));
        assert_eq!(host.count("refused"), 28);
        assert_eq!(erase("text=B0").await, (1, 1));
        assert_eq!(erase("id=d1").await, (0, 1));
        assert_eq!(host.admin("POST /events/2/erase").await["refused"], 1);
        assert_eq!(erase("text=zzz*").await, (0, 20));
        host.deploy(json!({ "sender": "usher", "keep_refused_days": 1 })).await;
        mend(&host);
        host.cron().await;
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), ["b0", "c0", "a0", "a1", "b1", "c1", "d0"]);
    });
}

#[test]
fn with_no_days_nothing_is_kept() {
    with(json!({ "keep_refused_days": 0 }), async |host| {
        for secret in [None, Some(secret_of(Some("mistaken")))] {
            host.wrong_secrets.borrow_mut().insert("".into(), secret);
            restart(&host);
            host.deliver("a", b"{}").await;
            host.sleep(MINUTE).await;
            assert_eq!(host.count("refused"), 0);
        }
    });
}
