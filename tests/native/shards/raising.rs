use super::{change, ids, numbered, problems, result, settings, sorted, with_shards};
use crate::world::{BACKEND, Host, MINUTE, Reaction::*, run};
use futures_util::future::join_all;
use hooksill_worker::host::{DAY, HOUR, Runtime};
use serde_json::{Value, json};

/// Those of one customer, as the backend took them.
fn taken_of(host: &Host, letter: &str) -> Vec<String> {
    host.taken("default").into_iter().filter(|id| id.starts_with(letter)).collect()
}

async fn cron_for(host: &Host, days: i64) {
    for _ in 0..days * 4 {
        host.sleep(6 * HOUR as u64).await;
        host.cron().await;
    }
}

#[test]
fn with_a_backlog_and_old_edges_no_copy_is_admitted_and_no_key_is_reordered() {
    with_shards(1, json!({ "order": "/customer" }), async |host| {
        host.react(|_| TakeIn(300));
        host.admin("POST /pause").await;
        for (round, shards) in [1, 3, 8].into_iter().enumerate() {
            host.old_edge.replace(Some(host.edge()));
            change(&host, "shards", shards.into()).await;
            if round == 2 {
                host.admin("POST /resume").await;
            }
            // Each round sends the earlier ones' events again.
            for letter in ["a", "b", "c", "d"] {
                host.send_many(letter, 20 * (round + 1)).await;
            }
        }
        host.sleep(10 * MINUTE).await;
        for letter in ["a", "b", "c", "d"] {
            assert_eq!(taken_of(&host, letter), numbered(letter, 60));
        }
        assert_eq!((host.events("").await.len(), host.count("log")), (240, 80));
        assert_eq!(host.ledger().await["shards"], 8);
    });
}

#[test]
fn an_old_event_that_keeps_failing_holds_only_its_own_key() {
    for tenants in [false, true] {
        with_shards(1, json!({ "order": "/customer", "tenants": tenants }), async |host| {
            host.tenant.replace(if tenants { "north".into() } else { String::new() });
            host.react(|event| if event["id"] == "a0" { Answer(500) } else { Take });
            host.send_many("a", 3).await;
            change(&host, "shards", 2.into()).await;
            host.send_many("a", 6).await;
            for id in ["b0", "c0", "d0"] {
                assert!(host.time_to("default", id).await < 1000);
            }
            host.sleep(HOUR as u64).await;
            host.restart_ledgers();
            assert_eq!(taken_of(&host, "a"), [""; 0]);
            host.react(|_| Take);
            host.sleep(3 * HOUR as u64).await;
            assert_eq!(taken_of(&host, "a"), numbered("a", 6));
        });
    }
}

#[test]
fn a_ledger_that_is_at_its_cap_can_be_given_shards() {
    with_shards(1, json!({ "order": "/customer" }), async |host| {
        host.cap(6_000_000);
        host.admin("POST /pause").await;
        let event = json!({ "customer": "a", "pad": "x".repeat(50_000) });
        let mut stored = 0;
        while result(&host, &format!("a{stored}"), event.clone()).await == "accepted" {
            stored += 1;
        }
        change(&host, "shards", 4.into()).await;
        assert_eq!(result(&host, "a0", event.clone()).await, "duplicate");
        assert_eq!(result(&host, &format!("a{stored}"), event).await, "accepted");
        host.admin("POST /resume").await;
        host.sleep(10 * MINUTE).await;
        assert_eq!(host.taken("default"), numbered("a", stored + 1));
        assert_eq!(problems(&host).await, [] as [Value; 0]);
    });
}

#[test]
fn an_edge_that_is_ahead_of_the_root_uses_the_old_ledgers() {
    with_shards(1, json!({}), async |host| {
        host.send("a0").await;
        host.settings.borrow_mut()["shards"] = 4.into();
        host.new_isolate();
        host.send_many("a", 4).await;
        assert_eq!(host.count("log"), 4);
        host.restart_ledger();
        host.send_many("a", 8).await;
        assert_eq!((host.count("log"), host.events("").await.len()), (4, 8));
    });
}

#[test]
fn a_late_old_state_is_stale_and_skipped_after_a_raise() {
    let to = json!({ "copy": { "forward": BACKEND, "skip_stale": true }, "all": { "forward": BACKEND } });
    with_shards(1, json!({ "sender": "stripe", "forward": null, "to": to }), async |host| {
        let invoice = async |id: &str, created: i64| {
            let data = json!({ "object": { "id": "in_1" } });
            let event = json!({ "id": id, "type": "paid", "created": 1_800_000_000 + created, "data": data });
            assert_eq!(result(&host, id, event).await, "accepted");
            host.sleep(2000).await;
        };
        invoice("second", 2).await;
        change(&host, "shards", 4.into()).await;
        for (id, created) in [("first", 1), ("fourth", 4), ("third", 3)] {
            invoice(id, created).await;
        }
        let replayed = host.admin("POST /replay?id=second").await;
        assert_eq!(replayed["destinations"], json!({ "all": 1 }));
        assert_eq!(host.taken("copy"), ["second", "fourth"]);
        let stale =
            Vec::from_iter(host.events("").await.into_iter().filter(|it| it["stale"] == true));
        assert_eq!(
            (ids(&stale), host.ledger().await["skipped"].take()),
            (vec!["third".into(), "first".into()], json!(0))
        );
    });
}

#[test]
fn the_newest_is_sent_last_though_older_ones_wait_in_an_old_ledger() {
    with_shards(1, json!({ "latest": "/customer" }), async |host| {
        host.react(|event| if event["id"] == "a2" { Answer(500) } else { Take });
        host.admin("POST /pause").await;
        host.send_many("a", 3).await;
        change(&host, "shards", 4.into()).await;
        host.send_many("a", 6).await;
        host.admin("POST /resume").await;
        host.sleep(MINUTE).await;
        host.react(|_| Take);
        host.sleep(HOUR as u64).await;
        assert_eq!(host.taken("default"), ["a2", "a5"]);
        assert_eq!(host.admin("POST /events/3/replay").await["error"], "conflict");
    });
}

#[test]
fn an_order_that_is_added_later_gets_shards_of_its_own() {
    with_shards(4, json!({}), async |host| {
        host.send_many("a", 10).await;
        change(&host, "order", "/customer".into()).await;
        host.sleep(MINUTE).await;
        host.handed_on.take();
        host.react(|_| TakeIn(200));
        host.send_many("a", 30).await;
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), numbered("a", 30)[10..]);
        // The first shards admit nothing again, even if their plan comes back.
        change(&host, "order", Value::Null).await;
        host.send_many("a", 40).await;
        assert_eq!((host.events("").await.len(), host.shards(4).len()), (40, 12));
    });
}

#[test]
fn an_added_order_holds_with_no_cron_though_the_edge_was_sent_back_to_the_old_shards() {
    for (shards, order) in [(4, "/customer"), (1, "arrival")] {
        with_shards(4, json!({}), async |host| {
            host.send_many("b", 10).await;
            host.sleep(MINUTE).await;
            host.settings.replace(settings(shards, json!({ "order": order })));
            host.new_isolate();
            host.send_many("b", 20).await;
            host.sleep(MINUTE).await;
            host.restart_ledgers();

            host.react(|event| if event["id"] == "a0" { TakeIn(5000) } else { Take });
            host.send_many("a", 20).await;
            host.sleep(MINUTE).await;
            assert_eq!(taken_of(&host, "a"), numbered("a", 20), "{order}");
        });
    }
}

#[test]
fn an_old_backlog_goes_first_though_its_destination_or_its_order_was_gone_for_a_while() {
    let ordered = json!({ "forward": BACKEND, "order": "/customer" });
    let both = json!({ "late": ordered, "other": ordered });
    let without_order = json!({ "late": { "forward": BACKEND }, "other": ordered });
    for meanwhile in [json!({ "other": ordered }), without_order] {
        run(1, json!({ "sender": "usher", "to": both }), async |host| {
            let is_first_late = |it: &Value| it["id"] == "a0" && it["destination"] == "late";
            host.react(move |event| if is_first_late(event) { Answer(500) } else { Take });
            host.send_many("a", 3).await;
            change(&host, "to", meanwhile.clone()).await;
            change(&host, "shards", 2.into()).await;
            host.send("a3").await;
            host.sleep(1000).await;

            // The deploy that restores it reaches the old ledger last.
            host.settings.borrow_mut()["to"] = both.clone();
            host.new_isolate();
            host.shards(2).iter().for_each(Host::restart_ledger);
            host.send("a4").await;
            host.sleep(MINUTE).await;
            host.restart_ledger();
            host.react(|_| Take);
            host.cron().await;
            host.sleep(HOUR as u64).await;
            // That one came while there was no order.
            let mut taken = host.taken("late");
            taken.retain(|id| id != "a3");
            assert_eq!(taken, ["a0", "a1", "a2", "a4"], "{meanwhile}");
        });
    }
}

#[test]
fn an_old_ledger_that_is_down_holds_only_the_destinations_that_it_owes() {
    let to = json!({ "late": { "forward": BACKEND }, "other": { "forward": BACKEND, "order": "/customer" } });
    run(1, json!({ "sender": "usher", "to": to }), async |host| {
        host.admin("POST /pause?destination=late").await;
        host.send("a0").await;
        change(&host, "shards", 2.into()).await;
        host.send("a1").await;
        host.sleep(MINUTE).await;
        host.react(|_| Answer(500));
        host.send("a2").await;
        host.sleep(1000).await;
        host.is_down.set(true);
        host.shards(2).iter().for_each(Host::restart_ledger);
        host.react(|_| Take);
        host.sleep(5 * MINUTE).await;
        assert_eq!(host.taken("other"), numbered("a", 3));
    });
}

#[test]
fn shards_that_no_longer_suit_seldom_ask_the_root_and_refuse_while_it_is_down() {
    with_shards(4, json!({}), async |host| {
        host.send_many("b", 20).await;
        host.sleep(MINUTE).await;
        host.settings.borrow_mut()["order"] = "/customer".into();
        host.shards(4).iter().for_each(Host::restart_ledger);
        let send = async |id: String| result(&host, &id, json!({})).await;
        let send_all = |letter| join_all(numbered(letter, 100).into_iter().map(send));

        let before = host.calls.get();
        assert_eq!(send_all("c").await, ["accepted"; 100]);
        assert!(host.calls.get() - before < 10);
        host.sleep(2000).await;
        host.is_down.set(true);
        assert_eq!(send_all("d").await, ["503"; 100]);
    });
}

#[test]
fn a_lower_number_is_as_safe_and_one_allows_any_order() {
    with_shards(8, json!({ "order": "/customer" }), async |host| {
        host.react(|_| TakeIn(200));
        host.admin("POST /pause").await;
        for (round, shards) in [8, 3, 1].into_iter().enumerate() {
            host.old_edge.replace(Some(host.edge()));
            change(&host, "shards", shards.into()).await;
            for letter in ["a", "b"] {
                host.send_many(letter, 10 * (round + 1)).await;
            }
        }
        host.admin("POST /resume").await;
        host.sleep(5 * MINUTE).await;
        assert_eq!(
            [taken_of(&host, "a"), taken_of(&host, "b")],
            [numbered("a", 30), numbered("b", 30)]
        );

        host.old_edge.take();
        change(&host, "order", "arrival".into()).await;
        host.handed_on.take();
        let in_order = ["c0", "d0", "e0", "f0", "g0"];
        for id in in_order {
            host.send(id).await;
        }
        host.sleep(MINUTE).await;
        assert_eq!(
            (host.taken("default"), problems(&host).await),
            (in_order.map(String::from).into(), vec![])
        );
    });
}

#[test]
fn a_change_waits_while_too_many_ledgers_hold_events() {
    with_shards(64, json!({}), async |host| {
        for (round, shards) in [64, 63, 62, 61, 60, 59].into_iter().enumerate() {
            change(&host, "shards", shards.into()).await;
            host.send_many("a", round + 1).await;
        }
        let [problem] = &problems(&host).await[..] else { panic!() };
        assert!(problem["message"].as_str().unwrap().contains("still go to the 60 shards"));
        assert_eq!(sorted(ids(&host.events("").await)), numbered("a", 6));
    });
}

#[test]
fn a_replay_keeps_the_order_of_a_key_from_before_and_after_a_raise() {
    with_shards(1, json!({ "order": "/customer", "retry": [] }), async |host| {
        host.react(|_| Answer(500));
        host.send_many("a", 5).await;
        change(&host, "shards", 4.into()).await;
        host.send_many("a", 10).await;
        host.sleep(MINUTE).await;
        host.react(|_| TakeIn(200));
        host.admin("POST /replay?state=dead").await;
        host.sleep(5 * MINUTE).await;
        assert_eq!(host.taken("default"), numbered("a", 10));
    });
}

#[test]
fn an_event_that_a_filter_left_out_has_its_key_once_it_is_replayed() {
    let only_b = json!({ "order": "/customer", "where": { "/customer": "b" } });
    with_shards(1, only_b, async |host| {
        host.send_many("a", 2).await;
        change(&host, "shards", 4.into()).await;
        host.send_many("a", 4).await;
        change(&host, "where", Value::Null).await;
        host.react(|event| if event["id"] == "a0" { Answer(500) } else { Take });
        assert_eq!(host.admin("POST /replay?state=skipped").await["replayed"], 4);
        host.send("a4").await;
        host.sleep(MINUTE).await;
        assert_eq!(host.taken("default"), [""; 0]);
        host.react(|_| Take);
        host.sleep(HOUR as u64).await;
        assert_eq!(host.taken("default"), numbered("a", 5));
    });
}

#[test]
fn old_ledgers_are_left_alone_once_their_keys_have_expired() {
    with_shards(2, json!({ "dedupe_days": 4, "keep_days": 1 }), async |host| {
        host.send_many("a", 10).await;
        change(&host, "shards", 4.into()).await;
        host.send_many("b", 20).await;
        host.shards(2)[0].is_down.set(true);
        let mut results = Vec::new();
        for id in numbered("c", 10) {
            results.push(result(&host, &id, json!({})).await);
        }
        // Only the heirs of that one cannot tell a copy.
        assert!(results.contains(&"503".into()) && results.contains(&"accepted".into()));
        host.shards(2)[0].is_down.set(false);

        cron_for(&host, 6).await;
        host.shards(2).iter().for_each(|place| place.is_down.set(true));
        host.send_many("d", 20).await;
        assert_eq!(problems(&host).await, [] as [Value; 0]);
    });
}

#[test]
fn a_removed_source_stays_in_sight_while_a_shard_holds_events() {
    with_shards(4, json!({}), async |host| {
        host.admin("POST /pause").await;
        host.send_many("a", 10).await;
        host.sleep(MINUTE).await;
        host.neighbour();
        host.deploy(Value::Null).await;
        let [problem] = &problems(&host).await[..] else { panic!() };
        assert_eq!(
            problem["message"],
            "the source was removed or renamed with 10 events not handed on"
        );
        assert_eq!(host.admin("POST /discard?state=waiting").await["discarded"], 10);
        cron_for(&host, 400).await;
        host.sleep(DAY as u64).await;
        assert_eq!(host.admin("GET /").await["error"], "not_found");
    });
}
