//! What must hold once a run has settled. The numbers are those of the promises.

use super::{
    consumer, forger, mistake,
    story::{Replay, Story, TRAVEL_MS},
};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

pub const FORGED: &str = "1: a forgery was acknowledged";
pub const LOST: &str = "2: an acknowledged event was lost";
pub const DOUBLED: &str = "3: an event was admitted twice";
pub const LATE: &str = "4: an answer was late";
pub const UNEXPLAINED: &str = "5: a sample had the wrong proof";
pub const DELAYED: &str = "6: a bad one delayed a good one";
pub const UNTOLD: &str = "7: no alert was sent";

pub async fn judge(story: &Story) {
    let host = &story.host;
    let (listed, health) = match story.plan.is_kv {
        true => (Vec::new(), Value::Null),
        false => (host.events("").await, host.admin("GET /").await),
    };
    hand_overs(story);
    consumer::judge(story);
    nothing_lost(story, &listed);
    replays(story, &listed);
    if !story.plan.is_kv {
        books(story, &listed, &health);
    }
    if story.plan.has_wrong_secret {
        mistake::judge(story).await;
    } else {
        forger::judge_samples(story).await;
    }
    let is_missing = |line: &String| line.contains("is incomplete") || line.contains("is missing");
    story.check(!host.logs.borrow().iter().any(is_missing), "2: pruning took a waiting event");

    let again = story.events.iter().map(|event| event.accepted.get().saturating_sub(1)).sum();
    story.check(story.plan.is_kv || again == 0, "3: an event was accepted twice");
    story.count("admitted again", again);
    story.count("acknowledged", story.events.iter().filter_map(|it| it.stored_at.get()).count());
}

fn hand_overs(story: &Story) {
    let (deploys, handed_on) = (story.deploys.borrow(), story.host.handed_on.borrow());
    let (mut admissions, mut last_with_key) = (BTreeMap::new(), BTreeMap::new());
    let mut new_keys = BTreeMap::<_, BTreeSet<_>>::new();
    for shown in handed_on.iter() {
        let found = story.number_of(shown).map(|number| (number, &story.events[number]));
        let Some((number, event)) = found.filter(|(_, it)| shown["body"] == **it.body.borrow())
        else {
            return story.check(false, "1: what was handed on is not what the sender sent");
        };
        let (to, sequence) = (shown["destination"].as_str().unwrap(), shown["sequence"].as_i64());
        let is_replay = shown["origin"] == "replay";

        // A replay as new adds to the key.
        let (key, added) = shown["idempotencyKey"].as_str().unwrap().split_at(64);
        let first = *admissions.entry(number).or_insert((key, sequence));
        story.check(first == (key, sequence), DOUBLED);
        let own = new_keys.entry((number, to)).or_default();
        own.extend((!added.is_empty()).then_some(added));
        let may_be_new = is_replay && own.len() <= story.replays_as_new.get();
        story.check(added.is_empty() || may_be_new, "3: an idempotency key changed");

        let wants = |(_, settings): &(_, Value)| {
            to == "default" || settings["to"].get(to).is_some_and(|to| event.passes(to))
        };
        story.check(deploys.iter().any(wants), "a destination got what it did not want");
        let is_gone =
            event.erased_at.get().is_some_and(|at| shown["at"].as_i64() > Some(at + TRAVEL_MS));
        story.check(!is_gone, "an erased event was handed on");

        let (_, last) = &deploys[deploys.len() - 1];
        let order = &if to == "default" { last } else { &last["to"][to] }["order"];
        if !order.is_null() && !is_replay && !story.may_be_unordered(event) {
            let key = (to, event.tenant, (order != "arrival").then_some(event.customer));
            story.check(
                last_with_key.insert(key, sequence).flatten() <= sequence,
                "an event overtook",
            );
        }
    }
    let keys = BTreeSet::from_iter(admissions.values().map(|(key, _)| key));
    story.check(keys.len() == admissions.len(), "3: two events had one key");
}

fn nothing_lost(story: &Story, listed: &[Value]) {
    let taken = story.taken();
    let kept = listed.iter().filter(|shown| shown["hasBody"] == true);
    let kept = BTreeMap::from_iter(kept.map(|shown| (story.number_of(shown), shown)));
    for (number, event) in story.events.iter().enumerate() {
        let shown = kept.get(&Some(number));
        story.check(shown.is_none() || event.erased_at.get().is_none(), "an erased body was kept");
        let is_promised =
            event.stored_at.get().is_some() || event.is_kept.get() || story.plan.has_feed;
        for to in
            story.owed_to(event).into_iter().filter(|_| is_promised && !event.is_given_up.get())
        {
            let state = shown.and_then(|it| it["destinations"][&to]["state"].as_str());
            if let Some(shown) = shown.filter(|_| state == Some("dead")) {
                let tries = shown["destinations"][&to]["tries"].as_u64().unwrap();
                story.check(tries >= fewest_tries(story, &to), "2: an event died early");
            }
            story.check(
                matches!(state, Some("dead" | "waiting")) || taken.contains_key(&(number, to)),
                LOST,
            );
        }
    }
    for shown in listed.iter().filter(|shown| shown["hasBody"] == true) {
        let number = story.number_of(shown).unwrap();
        for (to, hand_over) in shown["destinations"].as_object().unwrap() {
            let is_it =
                |one: &&Value| story.number_of(one) == Some(number) && one["destination"] == **to;
            if hand_over["reason"] == "no_handler" {
                let handed_on = story.host.handed_on.borrow();
                story.check(handed_on.iter().filter(is_it).any(consumer::is_unhandled), LOST);
                story.count("without a handler", 1);
            }
        }
    }
    story.count("from a feed", listed.iter().filter(|shown| shown["origin"] == "feed").count());
}

/// By the least patient settings that the destination has had.
fn fewest_tries(story: &Story, to: &str) -> u64 {
    let tries = |(_, settings): &(_, Value)| {
        let to = if to == "default" { settings } else { &settings["to"][to] };
        let retries = to["retry"].as_array().map(|waits| waits.len() as u64);
        let has_handler =
            to["forward"].is_string() || (story.plan.has_consumer && to["workflow"].is_null());
        Some(1 + retries.or(has_handler.then_some(13))?)
    };
    story.deploys.borrow().iter().filter_map(tries).min().unwrap_or(u64::MAX)
}

fn replays(story: &Story, listed: &[Value]) {
    let handed_on = story.host.handed_on.borrow();
    for &Replay { number, to, at, is_as_new } in story.replays.borrow().iter() {
        let is_it = |shown: &&Value| story.number_of(shown) == Some(number);
        let own = handed_on.iter().filter(is_it).filter(|it| it["destination"] == to);
        let (before, after): (Vec<_>, Vec<_>) = own.partition(|it| it["at"].as_i64() < Some(at));
        let is_new =
            |it: &Value| before.iter().all(|old| old["idempotencyKey"] != it["idempotencyKey"]);
        let is_done = after.iter().any(|it| !is_as_new || is_new(it));
        let is_dead =
            listed.iter().filter(is_it).any(|it| it["destinations"][to]["state"] == "dead");
        let is_given_up = story.events[number].is_given_up.get();
        story.check(is_done || is_dead || is_given_up, "a replay was not made");
        story.count("replays followed", 1);
    }
}

/// The counts and the problems agree with the events.
fn books(story: &Story, listed: &[Value], health: &Value) {
    let ledger = &health["ledger"];
    for (name, to) in ledger["destinations"].as_object().unwrap() {
        let states = listed.iter().map(|shown| &shown["destinations"][name]["state"]);
        story.check(counts(states) == to["counts"] && to["failing"] == 0, "the counts drifted");
    }
    let all = counts(listed.iter().map(|shown| &shown["state"]));
    story.check(all == ledger["counts"], "the counts drifted");
    story.check(all["waiting"] == 0, "2: an event waits for ever");
    story.count("dead", all["dead"].as_u64().unwrap() as usize);

    let has = |code| health["problems"].as_array().unwrap().iter().any(|it| it["code"] == code);
    story.check(has("dead_events") == (all["dead"] != 0), "7: dead events did not show");
    story.check(!has("backlog") && !has("orphaned"), "7: a problem outlasted its cause");
}

fn counts<'a>(states: impl Iterator<Item = &'a Value> + Clone) -> Value {
    let count = |state| (state, states.clone().filter(|other| *other == state).count());
    Value::from_iter(["waiting", "delivered", "dead"].map(count))
}
