//! Senders that retry on their documented schedules, over a network that loses things.

use crate::world::{Host, body};
use futures_util::future::join_all;
use hooksill_core::Sender;
use hooksill_worker::host::Runtime;
use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

const EVENTS: usize = 30;
/// Seconds before each retry.
const SURSA: &[u64] = &[60, 300, 1800, 7200, 18_000, 36_000, 86_400, 86_400];
const FEEDER: &[u64] = &[5, 30, 60, 300, 600, 1800, 1800, 1800];
const USHER: &[u64] = &[5, 300, 1800, 7200, 18_000, 36_000, 36_000];

#[derive(Default)]
pub struct Acknowledgements {
    /// For each event that got a 2xx, how often that said `accepted`.
    pub accepted: RefCell<BTreeMap<String, usize>>,
    pub deliveries: Cell<usize>,
    pub was_late: Cell<bool>,
}

pub async fn send_events(host: &Host, seen: &Acknowledgements) {
    let sender = Sender::describe(&host.settings.borrow()["sender"]).unwrap();
    let ids = (0..EVENTS).map(|number| format!("{}{number}", ["a", "b", "c"][number % 3]));
    if sender.name == "sursa" {
        // It sends strictly in order, so a failure holds back the rest.
        for id in ids {
            host.sleep(host.below(30_000)).await;
            send_event(host, seen, &sender, SURSA, &id).await;
        }
        return;
    }
    let schedule = if sender.name == "feeder" { FEEDER } else { USHER };
    let in_a_burst = async |id: String| {
        host.sleep(host.below(6) * 300_000 + host.below(200)).await;
        send_event(host, seen, &sender, schedule, &id).await;
    };
    join_all(ids.map(in_a_burst)).await;
}

async fn send_event(
    host: &Host,
    seen: &Acknowledgements,
    sender: &Sender,
    schedule: &[u64],
    id: &str,
) {
    for wait in [0].iter().chain(schedule) {
        host.sleep(wait * 1000).await;
        let copies = if host.below(10) == 0 { 3 } else { 1 };
        if join_all((0..copies).map(|_| attempt(host, seen, sender, id))).await.contains(&true) {
            return;
        }
    }
}

/// Says whether the sender heard a 2xx.
async fn attempt(host: &Host, seen: &Acknowledgements, sender: &Sender, id: &str) -> bool {
    seen.deliveries.update(|count| count + 1);
    let (started, hangs_up) = (host.now(), host.below(20) == 0);
    // Hanging up cancels the request at whatever await it has reached.
    let patience = if hangs_up { host.below(40) } else { sender.deadline_ms };
    let answer = host.within(patience, host.deliver(id, body(id).as_bytes())).await;
    seen.was_late.update(|late| late || host.now() - started > (sender.deadline_ms * 4 / 5) as i64);
    let Some(answer) = answer.filter(|answer| answer.status == 200) else { return false };
    let is_accepted = answer.headers.contains(&("hooksill-result", "accepted".into()));
    *seen.accepted.borrow_mut().entry(id.into()).or_default() += usize::from(is_accepted);
    host.below(10) > 0
}
