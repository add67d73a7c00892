//! The seven promises, checked over seeded runs. `DELIVERIES` says how long to go on,
//! `FIRST_SEED` where to start, and `SEED` runs one again.

mod consumer;
mod forger;
mod judge;
mod mistake;
mod operator;
mod plans;
mod release_1;
mod release_2;
mod senders;
mod settings;
mod stories;
mod story;
mod upgrade;
mod weather;

use crate::world::{Sabotage, run};
use std::{
    collections::BTreeSet,
    io::Write,
    panic::catch_unwind,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
};
use story::{Counts, Story};

#[derive(Default)]
struct Report {
    counts: Counts,
    /// With the seed of each.
    broken: BTreeSet<(u64, &'static str)>,
}

fn simulate(seed: u64, is_kv: bool, sabotage: Option<Sabotage>) -> Report {
    let told = catch_unwind(|| {
        run(seed, serde_json::Value::Null, async |host| {
            host.sabotage.set(sabotage);
            let story = Story::new(host, seed, is_kv);
            stories::tell(&story).await;
            judge::judge(&story).await;
            let broken = story.broken.take().into_iter().map(|promise| (seed, promise)).collect();
            Report { counts: story.counts.take(), broken }
        })
    });
    told.unwrap_or_else(|_| Report { broken: [(seed, "it panicked")].into(), ..Report::default() })
}

/// Runs seeds on every core, until `deliveries` have been made or ten checks have failed.
fn simulate_many(deliveries: usize, is_kv: bool) -> Report {
    if let Some(seed) = setting("SEED") {
        return simulate(seed as u64, is_kv, None);
    }
    let seeds = AtomicU64::new(setting("FIRST_SEED").unwrap_or(1) as u64);
    let total = Mutex::new(Report::default());
    let work = || {
        loop {
            let Report { counts, broken } = simulate(seeds.fetch_add(1, Relaxed), is_kv, None);
            let mut total = total.lock().unwrap();
            for (name, count) in counts.into_iter().chain([("seeds", 1)]) {
                *total.counts.entry(name).or_default() += count;
            }
            total.broken.extend(broken);
            if total.broken.len() >= 10 || total.counts["deliveries"] >= deliveries {
                return;
            }
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
    });
    total.into_inner().unwrap()
}

fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|number| number.parse().unwrap())
}

fn check_promises(deliveries: usize, is_kv: bool, must_happen: &[&str]) {
    let Report { counts, broken } = simulate_many(deliveries, is_kv);
    let mode = if is_kv { "kv" } else { "exact" };
    // Unlike `eprintln!`, this shows although the test passes.
    writeln!(std::io::stderr(), "{mode}: {counts:?}").unwrap();
    assert!(broken.is_empty(), "run one again with SEED=<number>: {broken:?}");
    for name in must_happen.iter().filter(|_| setting("SEED").is_none()) {
        assert!(counts.get(name).is_some_and(|count| *count > 0), "none were {name}");
    }
}

fn deliveries() -> usize {
    setting("DELIVERIES").unwrap_or(5000)
}

#[test]
fn the_promises_hold() {
    let must_happen = [
        "acknowledged",
        "batches",
        "changes of shards",
        "crashes",
        "dead",
        "erased",
        "explained",
        "forged",
        "from a feed",
        "handled",
        "handled in order",
        "ignored",
        "orders added",
        "pauses",
        "rechecked",
        "refused for good",
        "replayed",
        "replays followed",
        "seen in trouble",
        "timed",
        "upgraded from 1",
        "upgraded from 2",
    ];
    check_promises(deliveries(), false, &must_happen);
}

#[test]
fn kv_mode_loses_nothing_but_lets_duplicates_through() {
    check_promises(deliveries() / 10, true, &["acknowledged", "admitted again"]);
}

#[test]
fn the_checks_catch_a_worker_that_breaks_any_promise() {
    use Sabotage::*;
    for (sabotage, check) in [
        (ShareSecrets, judge::FORGED),
        (MarkBeforeStoring, judge::LOST),
        (AnswerBeforeCommit, judge::LOST),
        (CursorBeforeHandOver, judge::LOST),
        (PrunePastSlow, judge::LOST),
        (AckBeforeReceipt, judge::LOST),
        (SkipKeyLookUp, judge::DOUBLED),
        (RunWithoutAsking, consumer::OVERTAKEN),
        (StartClockLate, judge::LATE),
        (HideProofs, judge::UNEXPLAINED),
        (BlameTheDestination, judge::DELAYED),
        (DropAlerts, judge::UNTOLD),
    ] {
        let is_caught =
            |seed| simulate(seed, false, Some(sabotage)).broken.contains(&(seed, check));
        // These checks are made only in a calm, which every fourth seed is.
        let step = if [judge::DELAYED, judge::UNTOLD].contains(&check) { 4 } else { 1 };
        assert!((1..100).map(|number| number * step).any(is_caught), "{sabotage:?}");
    }
}
