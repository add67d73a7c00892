//! What a ledger tells the shards that have taken its place: which events it has, and which it still owes.

use super::member::give_way_to;
use crate::{
    host::{LedgerHost, MAX_SQL_INTEGER, Result, SECOND},
    ledger::{
        admit::{Known, look_up},
        deliver::ties_of,
        operate::hand_on_if_wanted,
        outdated,
        state::{Context, DestinationCursor, Kind, TenantCursor},
        store::{
            exceptions,
            log::{self, Headers},
            nonces,
            owed::Line,
        },
    },
    protocol::{AllOwing, GetOwing, LedgerEnd, LookUp, LookedUp, Owing, Seen, Sought},
};
use hooksill_config::Destination;
use std::{cell::RefCell, collections::BTreeMap};

/// Past so many events that could go next, all of their tenant's are taken to be owed.
const MOST_NAMED: usize = 2000;
const MOST_NAMED_OF_TENANT: usize = 50;
/// Past the first of these numbers of tenants no event is named, and past the second no tenant.
const FEW_TENANTS: usize = 200;
const MOST_TENANTS: usize = 10_000;
/// But for a replay, what is owed only shrinks, so an answer that is a little old is safe.
const REUSED_FOR: i64 = SECOND / 2;

pub fn answer(context: &Context<impl LedgerHost>, call: LookUp) -> Result<LookedUp> {
    let host = &context.host;
    give_way_to(context, call.heir)?;
    let is_empty = context.cursors().is_empty() && context.migration.get().is_none();
    Ok(LookedUp {
        events: call.events.iter().map(|event| seen(context, event)).collect::<Result<_>>()?,
        are_spent: call
            .nonces
            .iter()
            .map(|it| nonces::is_spent(host, it))
            .collect::<Result<_>>()?,
        end: LedgerEnd {
            last_arrival: if is_empty { 0 } else { host.now() },
            nonces_until: nonces::last_until(host)?,
        },
    })
}

fn seen(context: &Context<impl LedgerHost>, event: &Sought) -> Result<Seen> {
    let mut seen = Seen::default();
    match (look_up(context, event.keys.iter())?, &event.version) {
        (Known::InLog(sequence), _) if event.is_wanted => {
            seen.is_known = true;
            seen.is_handed_on = hand_on_if_wanted(context, &[sequence])? > 0;
        }
        (Known::InLog(_) | Known::Unmoved, _) => seen.is_known = true,
        (Known::No, Some(version)) if outdated::has_newer(context, version)? => {
            seen.is_stale = true;
            seen.outdated_at = outdated::destinations_with_newer(context, version)?;
        }
        (Known::No, _) => {}
    }
    Ok(seen)
}

/// The last answer to [`GetOwing`], and its time.
#[derive(Default)]
pub struct Debts(RefCell<Option<(i64, AllOwing)>>);

impl Debts {
    /// Call this before a replay.
    pub fn forget(&self) {
        self.0.take();
    }

    pub fn answer(&self, context: &Context<impl LedgerHost>, call: GetOwing) -> Result<AllOwing> {
        give_way_to(context, call.heir)?;
        let now = context.host.now();
        if let Some((_, owing)) = self.0.borrow().as_ref().filter(|(at, _)| now < at + REUSED_FOR) {
            return Ok(owing.clone());
        }
        // After a crash, a success that was not saved would be sent again, behind the heir's events.
        if context.unsaved().save_at.is_some() {
            context.save()?;
        }
        let (source, cursors) = (context.source()?, context.cursors());
        let mut all = BTreeMap::new();
        for (name, cursor) in cursors.destinations.iter().filter(|(_, it)| it.counts.waiting > 0) {
            let owing = match source.destination(name) {
                Some(to) => owing_at(context, to, cursor)?,
                None => Owing::unknown_ties(),
            };
            all.insert(name.clone(), owing);
        }
        let all = AllOwing::new(all);
        self.0.replace(Some((now, all.clone())));
        Ok(all)
    }
}

fn owing_at(
    context: &Context<impl LedgerHost>,
    to: &Destination,
    cursor: &DestinationCursor,
) -> Result<Owing> {
    if to.is_limited() && is_busy(context, to, cursor) {
        return Ok(Owing::everything());
    }
    if !to.has_related_events() {
        return Ok(Owing::unknown_ties());
    }
    let may_hide_some = context.migration.get().is_some_and(|it| it.may_hide(0, false));
    if may_hide_some || cursor.tenants.len() > MOST_TENANTS {
        return Ok(Owing::everything());
    }
    let mut owing = Owing::default();
    for (tenant, own) in cursor.tenants.iter().filter(|(_, it)| it.waiting > 0) {
        let line = Line { destination: &to.name, tenant };
        let named = if cursor.tenants.len() <= FEW_TENANTS {
            next_to_go(context, line, own)?
        } else {
            None
        };
        match (named, tenant) {
            (Some(named), _) => {
                let sequences = Vec::from_iter(named.keys().copied());
                for row in log::rows(&context.host, &sequences, Headers::Without)? {
                    let key = named.get(&row.event.sequence).copied().flatten();
                    owing.ties.extend(ties_of(&context.host, to, &row, key)?);
                }
            }
            (None, Some(tenant)) => _ = owing.tenants.insert(tenant.into()),
            (None, None) => return Ok(Owing::everything()),
        }
    }
    Ok(owing)
}

/// Whether first tries are waiting for nothing but the destination's limits.
fn is_busy(
    context: &Context<impl LedgerHost>,
    to: &Destination,
    cursor: &DestinationCursor,
) -> bool {
    cursor.tenants.iter().any(|(tenant, own)| {
        let is_stopped = context.is_paused_for(Line { destination: &to.name, tenant })
            || own.throttle.asked_until > context.host.now()
            || own.hangs(Kind::FirstTry);
        own.waiting > 0 && own.seen_through() < own.last && (tenant.is_none() || !is_stopped)
    })
}

/// The events that all of a tenant's others wait behind, with their ordering keys, if known and few.
fn next_to_go(
    context: &Context<impl LedgerHost>,
    line: Line,
    cursor: &TenantCursor,
) -> Result<Option<BTreeMap<i64, Option<i64>>>> {
    if cursor.seen_through() < cursor.last {
        return Ok(None);
    }
    let most = if line.tenant.is_some() { MOST_NAMED_OF_TENANT } else { MOST_NAMED };
    let mut named = BTreeMap::from_iter(cursor.open.iter().map(|owed| (owed.sequence, owed.key)));
    for is_replay in [false, true] {
        let waiting =
            exceptions::due(&context.host, line, is_replay, 0..=MAX_SQL_INTEGER, most + 1)?;
        named.extend(waiting.iter().map(|exception| (exception.sequence, exception.ordering_key)));
    }
    Ok((named.len() <= most).then_some(named))
}
