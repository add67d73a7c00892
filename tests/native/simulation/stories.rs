//! A run is a storm, in which everything goes wrong, or a calm in which one thing does.

use super::{
    forger, judge, mistake, operator,
    senders::{self, post, signed},
    story::{Event, Story},
    upgrade, weather,
};
use crate::{
    queue::Handling,
    world::{Host, MINUTE, Reaction, Sabotage, secret_of},
};
use futures_util::future::{join, join5, select};
use hooksill_core::Sender;
use hooksill_worker::host::{HOUR, Runtime};
use serde_json::Value;
use std::{collections::BTreeSet, pin::pin};

/// Read from storage, since asking the ledger would wake it as a lost alarm does not.
const WAITING: &str =
    "log WHERE sequence > (SELECT coalesce(max(progress ->> 'head'), 0) FROM journal)
    OR EXISTS (SELECT 1 FROM json_each((SELECT progress FROM journal ORDER BY id DESC), '$.tracks')
        WHERE value ->> '$.counts.waiting' > 0)";
/// From an answer to its hand-over, with time to halve a batch.
const PROMPT_MS: i64 = 1000;
/// A call that hangs may hold a destination's only connection until it times out.
const TIMEOUT_MS: i64 = 15_000;

/// Far longer than any sender retries.
const LONGEST_STORY_MS: u64 = 30 * 24 * HOUR as u64;

pub async fn tell(story: &Story) {
    let Story { host, plan, .. } = story;
    host.neighbour();
    host.alert_status.set(plan.is_calm.then_some(200));
    if let Some(release) = plan.upgrades_from {
        upgrade::install(story, release);
    }
    host.cron().await;
    let whole = async {
        if plan.is_calm {
            calm(story).await
        } else {
            storm(story).await
        }
        // A feed is read hourly, and leaves the newest events to their deliveries.
        host.sleep(if plan.has_feed { 2 * HOUR as u64 } else { MINUTE }).await;
        // A backend's retries may be a day apart. Sabotage may leave an event waiting for ever.
        let rounds = if host.sabotage.get().is_some() { 1 } else { 100 };
        let is_busy =
            || host.all_places().iter().any(has_waiting) || host.queue.backlog().is_some();
        for _ in (0..rounds).take_while(|_| is_busy()) {
            host.sleep(HOUR as u64 / 2).await;
        }
    };
    let cron = pin!(weather::cron(host, plan.loses_alarms));
    let has_ended = host.within(LONGEST_STORY_MS, select(pin!(whole), cron)).await.is_some();
    story.check(has_ended, "the story never ended");
}

fn has_waiting(place: &Host) -> bool {
    place.count("sqlite_master WHERE name = 'journal'") > 0 && place.count(WAITING) > 0
}

async fn storm(story: &Story) {
    let operate = async {
        if let Some(release) = story.plan.upgrades_from {
            upgrade::run_until_upgrade(story, release).await;
        }
        if !story.plan.is_kv {
            join(operator::operate(story), operator::change_shards(story)).await;
            operator::put_right(story).await;
        }
    };
    let (sending, neighbour) = (senders::send_events(story), senders::send_to_neighbour(story));
    let mistake = async {
        if story.plan.has_wrong_secret {
            mistake::make_and_mend(story).await;
        }
    };
    join5(sending, neighbour, join(forge(story), mistake), weather::storm(story), operate).await;
    if story.plan.has_wrong_secret {
        // The last good delivery may have come before the ledger had the right secret.
        story.host.sleep(MINUTE).await;
        story.host.cron().await;
    }
}

async fn forge(story: &Story) {
    if story.plan.has_forger {
        forger::forge(story).await;
    }
}

async fn calm(story: &Story) {
    let host = &story.host;
    let (field, value) = match host.below(3) {
        // That sabotage shows only where many events in a row get 500.
        _ if host.sabotage.get() == Some(Sabotage::BlameTheDestination) => ("kind", "paid"),
        0 if story.plan.tenants.len() > 1 => ("tenant", "south"),
        0 | 1 => ("destination", host.pick(&["all", "some", "ordered", "few"])),
        _ => ("kind", host.pick(&["odd", "paid"])),
    };
    let refusals =
        [Reaction::Answer(500), Reaction::Answer(503), Reaction::Answer(429), Reaction::Hang];
    // The others are about a whole destination, or a whole tenant.
    let refusal = if field == "kind" { refusals[0] } else { host.pick(&refusals) };
    let settings = host.settings.borrow().clone();
    let is_bad = move |shown: &Value| {
        let to = &settings["to"][shown["destination"].as_str().unwrap()];
        let to = if to.is_null() { &settings } else { to };
        // None of the user's code runs while a queue takes a message.
        let has_bugs = ["forward", "service", "workflow"].iter().any(|kind| to[kind].is_string());
        match field {
            "kind" => has_bugs && shown["body"].as_str().is_some_and(|body| body.contains(value)),
            "tenant" if refusal == Reaction::Hang => {
                !to["workflow"].is_string() && has_bugs && shown[field] == value
            }
            _ => shown[field] == value,
        }
    };
    let reacts_to = is_bad.clone();
    host.react(move |shown| if reacts_to(shown) { refusal } else { Reaction::Take });
    if story.plan.has_consumer {
        let has_bug =
            move |shown: &Value| field == "kind" && shown["body"].to_string().contains(value);
        host.consume(move |shown| if has_bug(shown) { Handling::Throw } else { Handling::Return });
    }
    join(senders::send_events(story), forge(story)).await;
    host.sleep(17 * MINUTE).await;

    let hangs = field == "tenant" && refusal == Reaction::Hang;
    judge_delays(story, value, PROMPT_MS + if hangs { TIMEOUT_MS } else { 0 });
    let was_told = |alert: &Value| {
        alert["state"] == "firing"
            && !["rejecting", "refused_events"].contains(&alert["code"].as_str().unwrap())
    };
    let has_failed = host.requests.borrow().iter().any(is_bad);
    story.check(!has_failed || host.alerts.borrow().iter().any(was_told), judge::UNTOLD);
    operator::look(story).await;
    use_wrong_secret(story).await;
    host.react(|_| Reaction::Take);
    if story.plan.has_consumer {
        host.consume(|_| Handling::Return);
    }
}

/// Nothing waits for what is bad, but behind it with the same ordering key.
fn judge_delays(story: &Story, bad: &str, longest_wait: i64) {
    let taken = story.taken();
    let is_bad = |event: &Event| event.kind.starts_with(bad) || event.tenant == Some(bad);
    let bad_keys = story.events.iter().filter(|it| is_bad(it)).map(|it| (it.tenant, it.customer));
    let bad_keys = BTreeSet::from_iter(bad_keys);
    for (number, event) in story.events.iter().enumerate().filter(|(_, event)| !is_bad(event)) {
        let Some(stored_at) = event.stored_at.get() else { continue };
        let is_held = bad_keys.contains(&(event.tenant, event.customer));
        for to in
            story.owed_to(event).into_iter().filter(|to| to != bad && !(to == "ordered" && is_held))
        {
            let Some(&at) = taken.get(&(number, to.clone())) else {
                return story.check(false, "6: a bad one stopped a good one");
            };
            story.count("timed", 1);
            story.check(at <= stored_at + longest_wait, judge::DELAYED);
        }
    }
}

/// The sender's secret is no longer ours.
async fn use_wrong_secret(story: &Story) {
    let (host, event) = (&story.host, &story.events[0]);
    let (sender, body) = (Sender::named(story.plan.sender).unwrap(), event.body.borrow().clone());
    for _ in 0..3 {
        let signed = signed(&sender, &secret_of(Some("new")), &event.id, &body, host.now());
        post(story, event, &signed, &body).await;
        host.sleep(MINUTE / 2).await;
    }
    let problems = host.admin("GET /").await["problems"].take();
    let is_shown = problems.as_array().unwrap().iter().any(|it| it["code"] == "rejecting");
    story.check(is_shown, "7: healthy while deliveries were refused");
}
