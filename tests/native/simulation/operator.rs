//! Someone who pauses, replays, discards, erases, deploys and looks at health. Any of it may fail.

use super::story::Story;
use crate::world::{MINUTE, Sabotage};
use hooksill_worker::host::Runtime;

/// How long a ledger may keep its old settings after a deploy.
pub const LAG: i64 = 5 * MINUTE as i64;
/// By when an event that is not getting through must show.
const SHOWS_AFTER: i64 = 16 * MINUTE as i64;

pub async fn operate(story: &Story) {
    let host = &story.host;
    for _ in 0..host.below(24) {
        host.sleep(host.below(5 * MINUTE)).await;
        let event = &story.events[host.below(story.events.len() as u64) as usize];
        let to = host.pick(&["default", "all", "some", "ordered", "few"]);
        match host.below(9) {
            0 => drop(host.admin(&format!("POST /pause?destination={to}")).await),
            1 => drop(
                host.admin(host.pick(&["POST /pause", "POST /resume", "POST /reconcile"])).await,
            ),
            2 => replay(story, "state=dead").await,
            3 => replay(story, &format!("destination={to}&asNew={}", host.below(2) == 0)).await,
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
    while host.admin("POST /resume").await["paused"] != false {
        host.sleep(MINUTE).await;
    }
}

async fn replay(story: &Story, query: &str) {
    story.replayed_as_new.update(|any| any || query.ends_with("asNew=true"));
    let replayed = story.host.admin(&format!("POST /replay?{query}")).await["replayed"].as_u64();
    story.replayed_at.set(story.host.now());
    story.count("replayed", replayed.unwrap_or(0) as usize);
}

async fn deploy(story: &Story, settings: serde_json::Value) {
    story.configure(settings);
    story.host.sleep(story.host.below(LAG as u64)).await;
    story.host.restart_ledger();
    story.host.cron().await;
    story.count("deploys", 1);
}

/// While an acknowledged event is not getting through, health must have a problem.
pub async fn look(story: &Story) {
    let (host, late) = (&story.host, story.host.now() - SHOWS_AFTER);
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
