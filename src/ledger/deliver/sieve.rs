//! Takes out of a call the events that `latest` or `skip_stale` has made pointless, those that
//! wait for another ledger's, and those whose outcome a full ledger has no room to record.

use super::{
    in_flight::{Call, Chosen},
    inherited::{Ahead, wait_after},
};
use crate::{
    event::SkipReason,
    host::{LedgerHost, MINUTE, Result},
    ledger::{
        outdated::{self, Outdated},
        state::{Context, EventStatus, Kind, Space},
        store::log::{Headers, LogRow},
    },
};
use hooksill_config::{Destination, Source};
use std::collections::{BTreeMap, BTreeSet};

pub enum Sifted {
    /// What is left of the call may go.
    Send,
    ChooseAgain,
    /// All of its events must wait for another call to end.
    Wait,
}

pub struct Sieve<'a, H> {
    pub context: &'a Context<H>,
    pub source: &'a Source,
    pub to: &'a Destination,
    pub ahead: Ahead<'a>,
}

impl<H: LedgerHost> Sieve<'_, H> {
    /// `being_sent` are the events of the destination's other calls.
    pub fn sift(
        &self,
        call: &mut Call,
        rows: &[LogRow],
        mut being_sent: Vec<i64>,
    ) -> Result<Sifted> {
        let is_exhausted =
            call.kind == Kind::FirstTry && self.context.space_for(0)? == Space::Exhausted;
        // Waiting for a first try's receipt takes a new row.
        if is_exhausted && call.events.iter().any(|event| event.needs_receipt(self.to)) {
            self.hold(call.events.iter());
            return Ok(Sifted::ChooseAgain);
        }
        if self.put_off_tied(call, rows, is_exhausted)? {
            return Ok(Sifted::ChooseAgain);
        }
        being_sent.extend(call.sequences());
        let mut reasons = BTreeMap::new();
        let mut undecided = BTreeSet::new();
        for row in rows {
            let sequence = row.event.sequence;
            match outdated::judge(self.context, self.source, self.to, row, &being_sent)? {
                Outdated::No => {}
                Outdated::Yes(reason) => _ = reasons.insert(sequence, reason),
                Outdated::NotYetKnown => _ = undecided.insert(sequence),
                Outdated::KnownAtStart => {
                    // The newer one is awaited, so this consumer can be asked for a receipt.
                    let own = call.events.iter_mut().filter(|it| it.owed.sequence == sequence);
                    own.for_each(|event| event.has_receipts = true);
                }
            }
        }
        // Skipping a first try takes a new row. Sending a superseded event takes none, and does no harm.
        if is_exhausted {
            if reasons.values().any(|reason| *reason == SkipReason::Stale) {
                self.hold(call.events.iter().filter(|it| reasons.contains_key(&it.owed.sequence)));
                return Ok(Sifted::ChooseAgain);
            }
            reasons.clear();
        }
        if !reasons.is_empty() {
            return self.skip(call, &reasons).map(|()| Sifted::ChooseAgain);
        }
        if undecided.len() == call.events.len() {
            return Ok(Sifted::Wait);
        }
        call.events.retain(|event| !undecided.contains(&event.owed.sequence));
        Ok(Sifted::Send)
    }

    /// Says whether some events must follow a predecessor's. The wait costs them no try.
    fn put_off_tied(&self, call: &Call, rows: &[LogRow], is_exhausted: bool) -> Result<bool> {
        let host = &self.context.host;
        let keys =
            BTreeMap::from_iter(call.events.iter().map(|it| (it.owed.sequence, it.owed.key)));
        let mut tied = Vec::new();
        for row in rows {
            let key = keys.get(&row.event.sequence).copied().flatten();
            tied.extend(self.ahead.holds(host, row, key)?.then_some(row.event.sequence));
        }
        if tied.is_empty() {
            return Ok(false);
        }
        if is_exhausted {
            self.hold(call.events.iter().filter(|it| tied.contains(&it.owed.sequence)));
            return Ok(true);
        }
        let now = host.now();
        self.context.commit(|unsaved| {
            for mut event in EventStatus::read(host, &unsaved.cursors, &tied, Headers::Without)? {
                let mut exception = event.exception_or_new(&self.to.name, now);
                exception.at = now + wait_after(now - event.row.event.metadata.received_at);
                unsaved.put_exception(host, &mut event, exception, now)?;
            }
            Ok(true)
        })
    }

    fn skip(&self, call: &Call, reasons: &BTreeMap<i64, SkipReason>) -> Result<()> {
        let host = &self.context.host;
        let name = &self.to.name;
        let now = host.now();
        let sequences = Vec::from_iter(reasons.keys().copied());
        self.context.commit(|unsaved| {
            let events = EventStatus::read(host, &unsaved.cursors, &sequences, Headers::Without)?;
            for mut event in events {
                let Some(&reason) = reasons.get(&event.sequence()) else { continue };
                let mut exception = event.exception_or_new(name, now);
                exception.skip(reason, now);
                unsaved.put_exception(host, &mut event, exception, now)?;
            }
            for tenant in call.tenants() {
                unsaved.cursor(name).tenants.of(tenant).turn_at = now;
            }
            Ok(())
        })
    }

    /// The tenants of these events wait for pruning or an erasure to make room.
    fn hold<'e>(&self, events: impl Iterator<Item = &'e Chosen>) {
        let until = self.context.host.now() + MINUTE;
        self.context.in_memory(|unsaved| {
            let tenants = &mut unsaved.cursor(&self.to.name).tenants;
            for event in events {
                tenants.of(event.tenant.as_deref()).idle_until = until;
            }
        });
    }
}
