//! Someone who pauses, replays, discards, erases, deploys and looks at health. Any of it may fail.

use super::story::{Replay, Story, TRAVEL_MS};
use crate::world::{Host, MINUTE, Sabotage};
use futures_util::future::join_all;
use hooksill_worker::host::Runtime;

/// How long a ledger may keep its old settings after a deploy.
pub const LAG: i64 = 5 * MINUTE as i64;
/// By when an event that is not getting through must show.
const SHOWS_AFTER: i64 = 16 * MINUTE as i64;

pub async fn operate(story: &Story) {
    let host = &story.host;
    for _ in 0..host.below(24) {
        host.sleep(host.below(5 * MINUTE)).await;
        let number = host.below(story.events.len() as u64) as usize;
        let event = &story.events[number];
        let to = host.pick(&["default", "all", "some", "ordered", "few"]);
        match host.below(13) {
            0 => {
                if host.admin(&format!("POST /pause?destination={to}")).await["paused"] == true {
                    story.paused_at.borrow_mut().entry(to).or_insert(host.now());
                }
            }
            1 => match host.pick(&[
                "POST /pause",
                "POST /resume",
                "POST /reconcile",
                "POST /pause?tenant=north",
            ]) {
                "POST /resume" => drop(resume(story).await),
                other => drop(host.admin(other).await),
            },
            2 => drop(replay(story, "state=dead", false).await),
            9 => {
                let errors = host.admin("GET /errors").await;
                if let Some(id) = errors["errors"][0]["id"].as_str() {
                    replay(story, &format!("error={id}"), false).await;
                }
            }
            3 => drop(replay(story, &format!("destination={to}"), host.below(2) == 0).await),
            7 | 8 | 11 => {
                let routed =
                    ["default", "all"].into_iter().find(|to| story.owed_to(event).contains(*to));
                let to = host.pick(&[routed.unwrap_or(to), routed.unwrap_or(to), to]);
                let (at, is_as_new) = (host.now(), host.below(2) == 0);
                if replay(story, &format!("destination={to}&{}", event.query()), is_as_new).await
                    == 1
                {
                    story.replays.borrow_mut().push(Replay { number, to, at, is_as_new });
                }
            }
            // Erasing shares a statement with pruning, which that sabotage changes.
            4 | 5 if host.sabotage.get() != Some(Sabotage::PrunePastSlow) => {
                event.is_given_up.set(true);
                let verb = host.pick(&["erase", "erase", "discard"]);
                if host.admin(&format!("POST /{verb}?{}", event.query())).await["erased"] == 1 {
                    event.erased_at.set(Some(host.now()));
                    story.count("erased", 1);
                }
            }
            6 => deploy(story, story.plan.settings(|choices| host.below(choices))).await,
            10 if story.plan.shards.is_some() => remove_and_add_order(story).await,
            _ => look(story).await,
        }
    }
}

/// Gives each destination back what it is owed.
pub async fn put_right(story: &Story) {
    let host = &story.host;
    if story.deploys.borrow().len() > 1 {
        deploy(story, story.plan.settings(|_| 0)).await;
    }
    let resume_tenant = async || host.admin("POST /resume?tenant=north").await["paused"] == false;
    while !resume(story).await || (story.plan.tenants.len() > 1 && !resume_tenant().await) {
        host.sleep(MINUTE).await;
    }
}

/// Says whether that was confirmed.
async fn resume(story: &Story) -> bool {
    for (to, since) in story.paused_at.take() {
        let requests = story.host.requests.borrow();
        let mut later = requests.iter().filter(|it| it["at"].as_i64() > Some(since + TRAVEL_MS));
        story.check(later.all(|it| it["destination"] != to), "a paused destination was sent to");
        story.count("pauses", 1);
    }
    let reply = story.host.admin("POST /resume").await;
    let mut is_confirmed = reply["paused"] == false;
    for to in reply["stillPaused"].as_array().into_iter().flatten().flat_map(|to| to.as_str()) {
        let reply = story.host.admin(&format!("POST /resume?destination={to}")).await;
        is_confirmed &= reply["paused"] == false;
    }
    is_confirmed
}

async fn replay(story: &Story, query: &str, is_as_new: bool) -> usize {
    story.replays_as_new.update(|asked| asked + usize::from(is_as_new));
    let reply = story.host.admin(&format!("POST /replay?{query}&asNew={is_as_new}")).await;
    let replayed = reply["replayed"].as_u64().unwrap_or(0) as usize;
    story.replayed_at.set(story.host.now());
    story.count("replayed", replayed);
    replayed
}

async fn deploy(story: &Story, settings: serde_json::Value) {
    story.host.old_edge.take();
    story.configure(settings);
    story.host.sleep(story.host.below(LAG as u64)).await;
    story.host.restart_ledgers();
    story.host.cron().await;
    story.count("deploys", 1);
}

/// Without its ordered destination, a source with no tenants has its shards chosen by id for a while.
async fn remove_and_add_order(story: &Story) {
    let (host, since) = (&story.host, story.host.now());
    let mut without = story.plan.settings(|_| 0);
    if without.get_mut("to").and_then(|to| to.as_object_mut()?.remove("ordered")).is_none() {
        return;
    }
    deploy(story, without).await;
    host.sleep(host.below(5 * MINUTE)).await;
    deploy(story, story.plan.settings(|_| 0)).await;
    if story.plan.tenants.len() == 1 {
        story.unordered.borrow_mut().push(since..=host.now());
    }
    story.count("orders added", 1);
}

/// Edges with the old number go on for a while, and each ledger gets the deploy in its own time.
pub async fn change_shards(story: &Story) {
    let Story { host, plan, .. } = story;
    let Some(shards) = &plan.shards else { return };
    for _ in 0..1 + host.below(2) {
        host.sleep(host.below(12 * MINUTE)).await;
        shards.update(|count| {
            if host.below(4) == 0 { count.div_ceil(2) } else { count + 1 + host.below(3) }
        });
        let mut settings = host.settings.borrow().clone();
        settings["shards"] = shards.get().into();
        host.old_edge.replace(Some(host.edge()));
        story.configure(settings);
        let restart = async |place: Host| {
            host.sleep(host.below(LAG as u64 / 2)).await;
            place.restart_ledger();
        };
        join_all(host.all_places().into_iter().map(restart)).await;
        host.sleep(host.below(LAG as u64 / 2)).await;
        host.old_edge.take();
        story.count("changes of shards", 1);
    }
}

/// While an acknowledged event is not getting through, health must have a problem.
pub async fn look(story: &Story) {
    let host = &story.host;
    // An event may wait in the ledger for nearly that long, and then in the queue.
    let late = host.now()
        - SHOWS_AFTER * if story.plan.has_consumer && !story.plan.is_calm { 2 } else { 1 };
    let health = host.admin("GET /").await;
    let taken = story.taken();
    let is_stuck = story.events.iter().enumerate().any(|(number, event)| {
        event.stored_at.get().is_some_and(|at| at < late)
            && !event.is_given_up.get()
            && story.owed_to(event).into_iter().any(|to| !taken.contains_key(&(number, to)))
    });
    // A replay's wait counts from when it was asked for.
    if is_stuck && story.replayed_at.get() < late {
        let is_healthy = health["problems"].as_array().is_some_and(Vec::is_empty);
        story.check(!is_healthy, "7: healthy while an event was stuck");
        story.count("seen in trouble", 1);
    }
}
