//! What a seed's run is about, and the settings that its source goes through.

use super::upgrade::Release;
use crate::world::{BACKEND, Host};
use serde_json::{Value, json};
use std::cell::Cell;

pub struct Plan {
    pub sender: &'static str,
    pub tenants: &'static [Option<&'static str>],
    pub events: usize,
    /// Its requests hold several events, which each attempt groups anew.
    pub batches: bool,
    pub is_kv: bool,
    /// Cloudflare works, and one thing of the user's does not.
    pub is_calm: bool,
    pub has_feed: bool,
    pub has_forger: bool,
    /// For a while the Worker has a wrong secret, and the sender may take a 401 as final.
    pub has_wrong_secret: bool,
    /// Its queues have a consumer that sends receipts.
    pub has_consumer: bool,
    /// It starts with that release's ledger.
    pub upgrades_from: Option<Release>,
    /// Only then is there a cron, so that in other runs none can hide an alarm that was not set.
    pub loses_alarms: bool,
    /// An outage outlasts `dedupe_days`. One such run takes as long as a hundred others.
    pub is_long: bool,
    /// The number of shards, if they are used. A storm changes it.
    pub shards: Option<Cell<u64>>,
    /// The keys of the destination `default`, if there is one.
    default: Option<Value>,
    has_others: bool,
    /// With none, pruning meets more; with one, replaying and erasing do.
    keep_days: u64,
}

impl Plan {
    pub fn new(host: &Host, seed: u64, is_kv: bool) -> Self {
        let sender = ["sursa", "feeder", "usher"][seed as usize % 3];
        let is_calm = !is_kv && seed.is_multiple_of(4);
        let is_from_1 = !is_kv && seed % 8 == 1;
        let orders_a_queue = !is_kv && seed % 8 == 2;
        let has_wrong_secret = seed % 8 == 3 && seed % 300 != 299;
        let has_others = is_calm || (!is_kv && !orders_a_queue && host.below(2) == 0);
        let has_tenants = !is_from_1 && host.below(3) == 0;
        let defaults = [
            json!({ "forward": BACKEND }),
            json!({ "forward": BACKEND, "order": "arrival", "retry": [1, 5, 60] }),
            json!({ "forward": BACKEND, "order": "/customer", "retry": [1, 30] }),
            json!({}),
        ];
        let ordered_queues =
            [json!({ "order": "/customer" }), json!({ "order": "arrival", "retry": [1, 30] })];
        let kinds = if is_kv {
            &defaults[3..]
        } else if orders_a_queue {
            &ordered_queues[..]
        } else {
            &defaults[..4 - usize::from(has_others)]
        };
        let default = (is_from_1 || !has_others).then(|| host.pick(kinds));
        let is_one_line =
            !has_tenants && default.as_ref().is_some_and(|it| it["order"] == "arrival");
        let has_shards = !is_kv && !is_one_line && seed % 7 % 2 == 1;
        let first_shards = if is_calm {
            4
        } else if is_from_1 {
            1
        } else {
            1 + seed / 7 % 2
        };
        let batches = sender == "usher" && !is_from_1 && (seed / 12).is_multiple_of(2);
        let fits_release_2 = !is_kv && !batches && (!has_shards || first_shards == 1);
        let is_from_2 = fits_release_2 && seed % 8 == 5;
        Self {
            sender,
            shards: has_shards.then(|| first_shards.into()),
            tenants: if has_tenants { &[Some("north"), Some("south")] } else { &[None] },
            // The many fill blocks of the catalog, and several steps of an upgrade.
            events: if !is_calm && seed % 23 == 22 { 1500 } else { 120 },
            batches,
            is_kv,
            is_calm,
            has_feed: sender == "sursa" && !is_kv && !has_tenants,
            has_forger: seed % 7 < 2 || has_wrong_secret,
            has_wrong_secret,
            has_consumer: orders_a_queue || (!is_kv && seed % 5 != 4),
            upgrades_from: is_from_1.then_some(Release::One).or(is_from_2.then_some(Release::Two)),
            loses_alarms: seed.is_multiple_of(5) && !is_calm,
            is_long: seed % 300 == 299,
            default,
            has_others,
            keep_days: host.below(2),
        }
    }

    /// Release 1 has one destination, and no filter.
    pub fn first_settings(&self) -> Value {
        if self.upgrades_from == Some(Release::One) { self.plain() } else { self.settings(|_| 0) }
    }

    /// `choose` picks among so many. Its first choice has every destination.
    pub fn settings(&self, choose: impl Fn(u64) -> u64) -> Value {
        let one_of = |values: Value| {
            values[choose(values.as_array().unwrap().len() as u64) as usize].clone()
        };
        let mut settings = self.plain();
        // Feeder's events have no type of their own.
        if self.sender == "feeder" {
            let types = json!([["paid", "paid.late", "sent", "odd"], ["paid", "odd"]]);
            settings["where"] = json!({ "/type": one_of(types) });
        } else {
            settings["types"] = one_of(json!([["paid*", "sent", "odd"], ["*"], ["paid", "odd"]]));
        }
        if !self.has_others {
            return settings;
        }
        let customers = || json!({ "/customer": one_of(json!([["a", "b"], ["a"], ["b", "c"]])) });
        let retry = || one_of(json!([[1, 30], [1, 5, 60], []]));
        let (queue, slow) = (json!({ "queue": "EVENTS" }), json!({ "queue": "EVENTS", "rate": 2 }));
        let mut to = json!({
            "all": one_of(json!([queue, { "workflow": "FLOW" }, slow])),
            "some": { "forward": BACKEND, "where": customers(), "retry": retry() },
            "ordered": { "service": "APP", "order": "/customer", "retry": retry() },
            "few": { "workflow": "FLOW", "where": customers() },
        });
        // An order that is added to shards holds only once they have the deploy. The operator notes when.
        let ordered = if self.shards.is_some() { "" } else { "ordered" };
        // A workflow that passes from one destination to another does not run an event again.
        let few = if to["all"]["workflow"].is_null() { "few" } else { "" };
        if let Some(removed) = ["", "", "some", ordered, few].get(choose(5) as usize) {
            to.as_object_mut().unwrap().remove(*removed);
        }
        if self.upgrades_from == Some(Release::One) && self.shards.is_some() {
            to.as_object_mut().unwrap().remove("ordered");
        }
        settings["to"] = to;
        settings
    }

    fn plain(&self) -> Value {
        let mut settings = self.default.clone().unwrap_or(json!({}));
        // Ids are pruned at the earliest moment that outlasts every sender's retries.
        let common = json!({
            "sender": self.sender, "keep_days": self.keep_days, "dedupe_days": 4,
            "tenants": self.tenants.len() > 1, "dedupe": if self.is_kv { "kv" } else { "exact" },
        });
        settings.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        if self.batches {
            let items = json!({ "at": "/*", "id": { "item": "/id" }, "type": { "item": "/type" } });
            settings["sender"] = json!({ "extends": self.sender, "items": items });
        }
        if let Some(shards) = &self.shards {
            settings["shards"] = shards.get().into();
        }
        // Its versions would choose the shard by another pointer than the order's.
        if self.shards.is_some() && self.sender == "sursa" {
            settings["sender"] = json!({ "extends": "sursa", "versions": false });
        }
        if self.has_feed {
            settings["feed"] = json!({ "limit": 40, "types": ["*"] });
        }
        settings
    }
}
