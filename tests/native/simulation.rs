//! The promises, checked over seeded runs in which everything goes wrong.

use crate::{
    senders::{self, Acknowledgements},
    world::{Call, Host, Mishap::*, Sabotage, run},
};
use futures_util::future::{join, select};
use hooksill_worker::host::{DAY, HOUR, Runtime};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    pin::pin,
};

const MINUTE: u64 = 60_000;
const BACKEND: &str = "https://backend.test";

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
    let mut settings = match seed / 3 % 4 {
        _ if kv => json!({ "dedupe": "kv" }),
        0 => json!({}),
        1 => json!({ "forward": BACKEND }),
        2 => json!({ "forward": BACKEND, "order": "arrival", "retry": [1, 5, 60] }),
        _ => json!({ "forward": BACKEND, "order": "/customer", "retry": [1, 30] }),
    };
    // Pruning at the earliest moment that outlasts every sender's retries.
    (settings["sender"], settings["keep_days"], settings["dedupe_days"]) =
        (sender.into(), 0.into(), 4.into());
    settings
}

/// Changes the weather every few minutes. Only some seeds lose alarms, so that in the others no
/// cron can hide an alarm that we failed to set.
async fn trouble(host: &Host, loses_alarms: bool) {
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
    if host.below(100) == 0 {
        host.always(&[(Call::Queue, FailBefore), (Call::Backend, FailBefore)]);
        host.sleep(5 * DAY as u64).await;
    }
    host.always(&[]);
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
        host.database
            .execute_batch(
                "CREATE TEMP TABLE taken (sequence);
             CREATE TEMP TRIGGER id_taken AFTER DELETE ON events WHEN old.state != 'delivered'
                BEGIN INSERT INTO taken VALUES (old.sequence); END;
             CREATE TEMP TRIGGER body_taken AFTER DELETE ON bodies
                BEGIN INSERT INTO taken SELECT sequence FROM events
                WHERE sequence = old.part / 32 AND state != 'delivered'; END;",
            )
            .unwrap();
        let loses_alarms = seed.is_multiple_of(5);
        let acknowledgements = Acknowledgements::default();
        let story = async {
            join(senders::send_events(&host, &acknowledgements), trouble(&host, loses_alarms))
                .await;
            for _ in 0..100 {
                host.sleep(HOUR as u64 / 2).await;
                if host.count("events WHERE state = 'waiting'") == 0 {
                    break;
                }
            }
        };
        select(pin!(story), pin!(cron(&host, loses_alarms))).await;
        judge(&host, &acknowledgements, report);
    });
}

fn judge(host: &Host, acknowledgements: &Acknowledgements, report: &mut Report) {
    let (handed_on, settings) = (host.handed_on.borrow(), host.settings.borrow());
    let mut check = |holds: bool, promise| report.broken.extend((!holds).then_some(promise));

    let mut sequences: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    let mut last_with_key = BTreeMap::new();
    for event in handed_on.iter() {
        let (id, sequence) = (event["id"].as_str().unwrap(), event["sequence"].as_i64());
        sequences.entry(id).or_default().insert(sequence);
        check(event["body"] == senders::body(id), "a body changed");
        let key = if settings["order"] == "arrival" { "" } else { &id[..1] };
        check(
            settings["order"].is_null()
                || last_with_key.insert(key, sequence).flatten() <= sequence,
            "an event overtook",
        );
    }
    check(sequences.values().all(|sequences| sequences.len() == 1), "an event was admitted twice");
    for (id, &accepted) in acknowledgements.accepted.borrow().iter() {
        let is_dead = || {
            host.count(&format!("events WHERE id = '{id}' AND state = 'dead' AND has_body")) == 1
        };
        check(sequences.contains_key(id.as_str()) || is_dead(), "an acknowledged event was lost");
        report.admitted_again += accepted.max(1) - 1;
        report.acknowledged += 1;
    }
    check(!acknowledgements.was_late.get(), "an answer was late");
    check(host.count("taken") == 0, "pruning took a waiting event");
    let dead = host.count("events WHERE state = 'dead'");
    let all = host.count("events");
    let counts = format!("counts WHERE dead = {dead} AND waiting + delivered + dead = {all}");
    check(host.count(&counts) == 1, "the counts drifted");
    report.dead += dead as usize;
    report.deliveries += acknowledgements.deliveries.get();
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
    std::env::var("DELIVERIES").map_or(15_000, |number| number.parse().unwrap())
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
