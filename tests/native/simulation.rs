//! The promises, checked over seeded runs in which everything goes wrong.

use crate::{
    senders::{self, Acknowledgements},
    world::{BACKEND, Call, Host, MINUTE, Mishap::*, Sabotage, body, run},
};
use futures_util::future::{join3, select};
use hooksill_worker::host::{DAY, HOUR, Runtime};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    pin::pin,
};

/// Read from storage, since asking the ledger would wake it as a lost alarm does not.
const WAITING: &str =
    "log WHERE sequence > (SELECT coalesce(max(progress ->> 'head'), 0) FROM journal)
    OR EXISTS (SELECT 1 FROM json_each((SELECT progress FROM journal ORDER BY id DESC), '$.tracks')
        WHERE value ->> '$.counts.waiting' > 0)";

#[derive(Default)]
struct Report {
    deliveries: usize,
    acknowledged: usize,
    dead: usize,
    /// Events that were answered `accepted` more than once, counted by the extra times.
    admitted_again: usize,
    broken: BTreeSet<&'static str>,
}

fn settings(seed: u64, kv: bool) -> Value {
    let sender = ["sursa", "feeder", "usher"][seed as usize % 3];
    let mut settings = match seed / 3 % 6 {
        _ if kv => json!({ "dedupe": "kv" }),
        0 => json!({}),
        1 => json!({ "forward": BACKEND }),
        2 => json!({ "forward": BACKEND, "order": "arrival", "retry": [1, 5, 60] }),
        3 => json!({ "forward": BACKEND, "order": "/customer", "retry": [1, 30] }),
        _ => json!({ "to": {
            "all": { "queue": "EVENTS" },
            "some": { "forward": BACKEND, "where": { "/customer": ["a", "b"] }, "retry": [1, 30] },
            "ordered": { "service": "APP", "order": "/customer", "retry": [1, 5, 60] },
            "few": { "workflow": "FLOW", "where": { "/customer": "a" } },
        } }),
    };
    // Pruning at the earliest moment that outlasts every sender's retries.
    (settings["sender"], settings["keep_days"], settings["dedupe_days"]) =
        (sender.into(), 0.into(), 4.into());
    settings
}

/// Changes the weather every few minutes. Only some seeds lose alarms, so that in the others no
/// cron can hide an alarm that we failed to set.
async fn trouble(host: &Host, loses_alarms: bool, is_long: bool) {
    let calls =
        [Call::KvGet, Call::KvPut, Call::Queue, Call::Backend, Call::Ledger, Call::SetAlarm];
    for _ in 0..12 {
        let mut faults = vec![
            (Call::Restart, FailBefore, host.below(30)),
            (Call::Ring, HangBefore, 200),
            (Call::Ring, FailAfter, 100),
        ];
        faults.extend([FailBefore, FailAfter].map(|mishap| (Call::Sql, mishap, host.below(15))));
        for call in calls {
            faults.extend(
                [FailBefore, FailAfter, HangBefore, HangAfter]
                    .map(|mishap| (call, mishap, host.below(40))),
            );
        }
        faults.extend(loses_alarms.then_some((Call::Ring, FailBefore, 200)));
        let outages = [Call::Grow, Call::Queue, Call::Backend, Call::Ledger, Call::KvPut];
        faults.splice(
            ..0,
            outages.get(host.below(10) as usize).map(|&call| (call, FailBefore, 1000)),
        );
        host.faults.replace(faults);
        host.sleep(host.below(5 * MINUTE)).await;
    }
    // An outage that outlasts `dedupe_days`, so that pruning meets events that are still waiting.
    if is_long {
        host.always(&[(Call::Queue, FailBefore), (Call::Backend, FailBefore)]);
        host.sleep(5 * DAY as u64).await;
    }
    host.always(&[]);
}

/// Pauses and replays at random. Any of it may fail.
async fn operate(host: &Host) {
    let names = destinations(&host.settings.borrow()).into_keys().collect::<Vec<_>>();
    for _ in 0..host.below(6) {
        host.sleep(host.below(10 * MINUTE)).await;
        let name = &names[host.below(names.len() as u64) as usize];
        let action = ["pause?", "resume?", "replay?state=dead&", "replay?asNew=true&"]
            [host.below(4) as usize];
        host.admin(&format!("POST /{action}destination={name}")).await;
    }
    while host.admin("POST /resume").await["paused"] != false {
        host.sleep(MINUTE).await;
    }
}

fn destinations(settings: &Value) -> BTreeMap<String, Value> {
    let named = settings["to"].as_object().map(|to| to.clone().into_iter().collect());
    named.unwrap_or_else(|| [("default".into(), settings.clone())].into())
}

async fn cron(host: &Host, is_on: bool) {
    loop {
        host.sleep(if is_on { 15 * MINUTE } else { 365 * DAY as u64 }).await;
        host.cron().await;
    }
}

fn simulate(seed: u64, kv: bool, sabotage: Option<Sabotage>, report: &mut Report) {
    run(seed, settings(seed, kv), async |host| {
        host.sabotage.set(sabotage);
        host.cron().await;
        let loses_alarms = seed.is_multiple_of(5);
        // By the seed and not by chance, since one such run takes as long as a hundred others.
        let is_long = seed % 150 == 149;
        let acknowledgements = Acknowledgements::default();
        let story = async {
            let sending = senders::send_events(&host, &acknowledgements);
            join3(sending, trouble(&host, loses_alarms, is_long), operate(&host)).await;
            for _ in 0..100 {
                host.sleep(HOUR as u64 / 2).await;
                if host.count(WAITING) == 0 {
                    break;
                }
            }
        };
        select(pin!(story), pin!(cron(&host, loses_alarms))).await;
        judge(&host, &acknowledgements, report).await;
    });
}

async fn judge(host: &Host, acknowledgements: &Acknowledgements, report: &mut Report) {
    let (handed_on, settings) = (host.handed_on.take(), host.settings.borrow().clone());
    let (events, ledger) = (host.events("").await, host.ledger().await);
    let mut check = |holds: bool, promise| report.broken.extend((!holds).then_some(promise));

    let mut sequences: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for event in &handed_on {
        let id = event["id"].as_str().unwrap();
        sequences.entry(id).or_default().insert(event["sequence"].as_i64());
        check(event["body"] == body(id), "a body changed");
    }
    check(sequences.values().all(|sequences| sequences.len() == 1), "an event was admitted twice");
    for (name, to) in destinations(&settings) {
        let wanted = &to["where"]["/customer"];
        let wants = |id: &str| wanted.is_null() || wanted.to_string().contains(&id[..1]);
        let (mut taken, mut last_with_key) = (BTreeSet::new(), BTreeMap::new());
        for event in handed_on.iter().filter(|event| event["destination"] == name) {
            let (id, sequence) = (event["id"].as_str().unwrap(), event["sequence"].as_i64());
            taken.insert(id);
            check(wants(id), "a destination got what it did not want");
            let key = if to["order"] == "arrival" { "" } else { &id[..1] };
            let is_ordered = !to["order"].is_null() && event["origin"] != "replay";
            check(
                !is_ordered || last_with_key.insert(key, sequence).flatten() <= sequence,
                "an event overtook",
            );
        }
        for id in acknowledgements.accepted.borrow().keys().filter(|id| wants(id)) {
            let is_dead = |event: &Value| {
                event["id"] == **id
                    && event["hasBody"] == true
                    && event["destinations"][&name]["state"] == "dead"
            };
            check(
                taken.contains(id.as_str()) || events.iter().any(is_dead),
                "an acknowledged event was lost",
            );
        }
        let states = events.iter().map(|event| &event["destinations"][&name]["state"]);
        check(counts(states) == ledger["destinations"][&name]["counts"], "the counts drifted");
    }
    check(
        counts(events.iter().map(|event| &event["state"])) == ledger["counts"],
        "the counts drifted",
    );
    check(ledger["counts"]["waiting"] == 0, "an event waits for ever");
    check(!acknowledgements.was_late.get(), "an answer was late");
    let is_missing = |line: &String| line.contains("is incomplete") || line.contains("is missing");
    check(!host.logs.borrow().iter().any(is_missing), "pruning took a waiting event");

    let accepted = acknowledgements.accepted.borrow();
    report.admitted_again += accepted.values().map(|times| times.max(&1) - 1).sum::<usize>();
    report.acknowledged += accepted.len();
    report.dead += events.iter().filter(|event| event["state"] == "dead").count();
    report.deliveries += acknowledgements.deliveries.get();
}

fn counts<'a>(states: impl Iterator<Item = &'a Value> + Clone) -> Value {
    let count = |state| (state, states.clone().filter(|other| *other == state).count());
    Value::from_iter(["waiting", "delivered", "dead"].map(count))
}

/// Runs seeds until `deliveries` have been made, or a promise breaks.
fn simulate_many(deliveries: usize, kv: bool, sabotage: Option<Sabotage>) -> (u64, Report) {
    let (mut seed, mut report) = (0, Report::default());
    while report.deliveries < deliveries && report.broken.is_empty() {
        seed += 1;
        simulate(seed, kv, sabotage, &mut report);
    }
    if sabotage.is_none() {
        let Report { deliveries, acknowledged, dead, admitted_again, .. } = report;
        let dedupe = if kv { "kv" } else { "exact" };
        // Unlike `eprintln!`, this shows although the test passes.
        writeln!(
            std::io::stderr(),
            "{dedupe}: {seed} seeds, {deliveries} deliveries, \
             {acknowledged} events acknowledged, {dead} dead, {admitted_again} admitted again"
        )
        .unwrap();
    }
    (seed, report)
}

fn deliveries() -> usize {
    std::env::var("DELIVERIES").map_or(6000, |number| number.parse().unwrap())
}

#[test]
fn the_promises_hold() {
    let (seed, report) = simulate_many(deliveries(), false, None);
    assert!(report.broken.is_empty(), "seed {seed}: {:?}", report.broken);
    assert_eq!(report.admitted_again, 0);
    assert!(report.dead > 0 && report.acknowledged > report.deliveries / 10);
}

#[test]
fn kv_mode_loses_nothing_but_lets_duplicates_through() {
    let (seed, report) = simulate_many(deliveries() / 5, true, None);
    assert!(report.broken.is_empty(), "seed {seed}: {:?}", report.broken);
    assert!(report.admitted_again > 0);
}

#[test]
fn the_checks_catch_a_worker_that_cuts_corners() {
    for sabotage in [Sabotage::MarkBeforeStoring, Sabotage::AnswerBeforeCommit] {
        let (_, report) = simulate_many(5000, false, Some(sabotage));
        assert!(report.broken.contains("an acknowledged event was lost"), "{sabotage:?}");
    }
}
