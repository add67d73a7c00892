//! What has happened in one run, as seen from outside the Worker.

use super::{consumer::is_unhandled, settings::Plan};
use crate::world::Host;
use hooksill_worker::host::Runtime;
use serde_json::{Value, json};
use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
};

/// A call that was under way cannot be taken back, and arrives within this.
pub const TRAVEL_MS: i64 = 20;

pub type Counts = BTreeMap<&'static str, usize>;

pub struct Story {
    pub host: Host,
    pub plan: Plan,
    pub events: Vec<Event>,
    /// The source's settings, each with when it was deployed.
    pub deploys: RefCell<Vec<(i64, Value)>>,
    /// When the operator last asked for a replay, and how often for one as new.
    pub replayed_at: Cell<i64>,
    pub replays_as_new: Cell<usize>,
    /// Those of one event that the ledger said it would make.
    pub replays: RefCell<Vec<Replay>>,
    /// When a pause was confirmed, of each destination that nothing may have resumed since.
    pub paused_at: RefCell<BTreeMap<&'static str, i64>>,
    /// From when until when the Worker had a wrong secret.
    pub mistaken: Cell<Option<(i64, i64)>>,
    /// The times when events may have gone to shards that keep no order.
    pub unordered: RefCell<Vec<RangeInclusive<i64>>>,
    pub counts: RefCell<Counts>,
    pub broken: RefCell<BTreeSet<&'static str>>,
}

pub struct Replay {
    pub number: usize,
    pub to: &'static str,
    pub at: i64,
    pub is_as_new: bool,
}

#[derive(Default)]
pub struct Event {
    /// Tenants use the same ones.
    pub id: String,
    pub tenant: Option<&'static str>,
    pub kind: &'static str,
    pub customer: &'static str,
    pub created_at: Cell<Option<i64>>,
    pub body: RefCell<String>,
    /// When a 2xx first said that it was stored, and how often one said `accepted`.
    pub stored_at: Cell<Option<i64>>,
    pub accepted: Cell<usize>,
    /// Whether the ledger has listed a request for it among those that it keeps.
    pub is_kept: Cell<bool>,
    /// Whether the operator tried to discard or erase it, and when erasing was confirmed.
    pub is_given_up: Cell<bool>,
    pub erased_at: Cell<Option<i64>>,
}

impl Story {
    pub fn new(host: Host, seed: u64, is_kv: bool) -> Self {
        let plan = Plan::new(&host, seed, is_kv);
        let event = |number: usize| Event {
            id: format!("e{}", number / plan.tenants.len()),
            tenant: plan.tenants[number % plan.tenants.len()],
            kind: host.pick(&["paid", "paid", "paid", "paid.late", "sent", "sent", "odd", "noise"]),
            customer: host.pick(&["a", "b", "c"]),
            ..Event::default()
        };
        let events = (0..plan.events).map(event).collect();
        let story = Self {
            host,
            plan,
            events,
            deploys: Default::default(),
            replayed_at: Default::default(),
            replays_as_new: Default::default(),
            replays: Default::default(),
            paused_at: Default::default(),
            mistaken: Default::default(),
            unordered: Default::default(),
            counts: Default::default(),
            broken: Default::default(),
        };
        story.configure(story.plan.first_settings());
        story
    }

    /// New isolates take the settings at once, and the ledger when it next starts.
    pub fn configure(&self, settings: Value) {
        self.deploys.borrow_mut().push((self.host.now(), settings.clone()));
        self.host.settings.replace(settings);
        self.host.new_isolate();
    }

    pub fn count(&self, name: &'static str, more: usize) {
        *self.counts.borrow_mut().entry(name).or_default() += more;
    }

    pub fn check(&self, holds: bool, broken: &'static str) {
        self.broken.borrow_mut().extend((!holds).then_some(broken));
    }

    /// The place in `events` of one that the Worker shows or hands on.
    pub fn number_of(&self, shown: &Value) -> Option<usize> {
        let id: usize = shown["id"].as_str()?.strip_prefix('e')?.parse().ok()?;
        let tenant = self.plan.tenants.iter().position(|it| *it == shown["tenant"].as_str())?;
        Some(id * self.plan.tenants.len() + tenant).filter(|number| *number < self.events.len())
    }

    /// Each event and destination between which a hand-over has succeeded, with the time of the first.
    /// Where there is a consumer, its handler must have returned.
    pub fn taken(&self) -> BTreeMap<(usize, String), i64> {
        let handed_on = self.host.handed_on.borrow();
        let entry = |one: &Value| {
            Some(((self.number_of(one)?, one["destination"].as_str()?.into()), one["at"].as_i64()?))
        };
        let is_final = |one: &&Value| {
            !self.plan.has_consumer
                || one["receipt"].is_null()
                || (!self.plan.is_calm && is_unhandled(one))
        };
        let handled = self.host.queue.handled.borrow();
        handed_on.iter().filter(is_final).chain(&*handled).rev().filter_map(entry).collect()
    }

    /// Whether it may have been admitted while its source's shards kept no order.
    pub fn may_be_unordered(&self, event: &Event) -> bool {
        self.unordered.borrow().iter().any(|time| {
            event.created_at.get() <= Some(*time.end())
                && event.stored_at.get().is_none_or(|at| at >= *time.start())
        })
    }

    /// The destinations that wanted it under every setting by which it may have been admitted.
    pub fn owed_to(&self, event: &Event) -> BTreeSet<String> {
        let Some(from) = event.created_at.get() else { return BTreeSet::new() };
        let until = event.stored_at.get().unwrap_or(i64::MAX);
        let deploys = self.deploys.borrow();
        // A ledger reads a feed with its old settings until its deploy reaches it.
        let first =
            deploys.iter().rposition(|(at, _)| at + super::operator::LAG < from).unwrap_or(0);
        let in_force = deploys[first..].iter().take_while(|(at, _)| *at <= until);
        let wanting = in_force.map(|(_, settings)| event.wanted_by(settings));
        wanting.reduce(|all, these| &all & &these).unwrap_or_default()
    }
}

impl Event {
    /// The sender makes it.
    pub fn create(&self, now: i64, is_item: bool) {
        let Self { id, tenant, kind, customer, .. } = self;
        let at = hooksill_core::timestamp::rfc3339(now);
        let body = json!({
            "id": id, "message_id": id, "type": kind, "customer": customer, "shop": tenant,
            "created_at": at,
        });
        self.body.replace(if is_item { json!([body]) } else { body }.to_string());
        self.created_at.set(Some(now));
    }

    pub fn acknowledge(&self, now: i64) {
        self.stored_at.update(|at| at.or(Some(now)));
    }

    pub fn wanted_by(&self, settings: &Value) -> BTreeSet<String> {
        let named = settings["to"].as_object().into_iter().flatten();
        let default = settings["to"].is_null() || !settings["forward"].is_null();
        let names = named.filter(|(_, to)| self.passes(to)).map(|(name, _)| name.clone());
        names.chain(default.then(|| "default".into())).filter(|_| self.passes(settings)).collect()
    }

    /// The filters of a source or a destination, worked out apart from the Worker's own code.
    pub fn passes(&self, table: &Value) -> bool {
        let lists = |list: &Value, value: &str| {
            let fits =
                |one: &str| one.strip_suffix('*').map_or(one == value, |it| value.starts_with(it));
            list.as_array().is_none_or(|all| all.iter().filter_map(Value::as_str).any(fits))
        };
        lists(&table["types"], self.kind)
            && lists(&table["where"]["/type"], self.kind)
            && lists(&table["where"]["/customer"], self.customer)
    }

    /// For the admin API.
    pub fn query(&self) -> String {
        format!("id={}{}", self.id, self.tenant.map_or(String::new(), |it| format!("&tenant={it}")))
    }
}
