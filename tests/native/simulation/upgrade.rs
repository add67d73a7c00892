//! An earlier release answers for the ledger, until today's code takes its tables over.

use super::{release_1, release_2, story::Story};
use crate::world::MINUTE;
use hooksill_worker::host::{Alarm, Runtime};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Release {
    One,
    Two,
}

pub fn install(Story { host, .. }: &Story, release: Release) {
    match release {
        Release::One => release_1::install(host),
        Release::Two => release_2::install(host),
    }
}

/// Its outbox works, or is stalled, until the new code takes over.
pub async fn run_until_upgrade(story: &Story, release: Release) {
    let host = &story.host;
    let tries_a_minute = host.below(12);
    let mut outbox = release_2::Outbox::default();
    for _ in 0..host.below(25) {
        match release {
            Release::One => (0..tries_a_minute).for_each(|_| release_1::hand_on_oldest(host)),
            Release::Two => outbox.work(host, tries_a_minute),
        }
        host.sleep(MINUTE).await;
    }
    host.stand_in.set(None);
    match release {
        Release::One => story.count("upgraded from 1", host.count("events") as usize),
        Release::Two => story.count("upgraded from 2", host.count("log") as usize),
    }
    // Both releases leave an alarm for what waits.
    while host
        .within(MINUTE, host.set_alarm(host.now() + 10_000))
        .await
        .is_none_or(|set| set.is_err())
    {}
}

/// A stand-in's reply. It takes deliveries, and no other call.
pub fn reply(line: &str, admit: impl FnOnce(&Value) -> &'static str) -> Vec<u8> {
    let call: Value = serde_json::from_str(line).unwrap();
    let reply = match &call["message"][1]["Admit"] {
        Value::Null => json!({ "Err": "OtherRelease" }),
        call => json!({ "Ok": { "Admit": { "admission": admit(call) } } }),
    };
    json!({ "version": call["version"], "message": reply }).to_string().into()
}
