//! Hands stored events on. A first try, a retry and a replay are all an event that is due.
//!
//! An event stays due until its hand-over has succeeded, so a crash repeats it and never loses it.
//! Of the events that share an ordering key, only one is due at a time.

mod settle;

use super::{
    context::Context,
    store::{
        bodies,
        events::{self, EventRow},
    },
};
use crate::{
    destination::{self, Batch, Destination},
    host::{LedgerHost, Result},
};
use futures_util::{StreamExt, stream::FuturesUnordered};
use hooksill_config::Source;
use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

/// The Free plan allows 50 outside requests in one invocation; the alarm takes up the rest.
pub const CALLS_PER_RUN: usize = 40;
const BYTES_AT_ONCE: usize = 16 * 1024 * 1024;

#[derive(Default)]
pub struct Outbox {
    /// The events of each batch that is under way. Every run shares it, so that none is in two.
    under_way: RefCell<Vec<Rc<[EventRow]>>>,
}

struct Claim<'a> {
    outbox: &'a Outbox,
    rows: Rc<[EventRow]>,
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.outbox.under_way.borrow_mut().retain(|rows| !Rc::ptr_eq(rows, &self.rows));
    }
}

impl Outbox {
    /// Hands on what is due, in as many calls as are left to this invocation.
    pub async fn drain(
        &self,
        context: &Context<impl LedgerHost>,
        source: &Source,
        calls_left: &Cell<usize>,
    ) {
        let destination = destination::of(source, &context.host);
        let mut sending = FuturesUnordered::new();
        let mut outcome = Ok(());
        loop {
            // After a fault this run starts nothing new, and the alarm that is pending tries again.
            while outcome.is_ok() && calls_left.get() > 0 {
                let Some(claimed) = self.claim(context, &*destination).transpose() else { break };
                calls_left.update(|calls| calls - 1);
                outcome = claimed
                    .map(|(claim, batch)| sending.push(hand_over(context, source, claim, batch)));
            }
            // Each time, since a run that the alarm starts can only fill the places that are free.
            if outcome.is_ok() && calls_left.get() == 0 {
                outcome = context.alarm.set_by(&context.host, context.host.now()).await;
            }
            let Some(sent) = sending.next().await else { break };
            outcome = outcome.and(sent);
        }
        if let Err(fault) = outcome {
            context.log_fault("outbox", &fault);
        }
    }

    /// Takes the next batch, if there is one and there is room for it.
    fn claim<'a>(
        &self,
        context: &Context<impl LedgerHost>,
        destination: &'a dyn Destination,
    ) -> Result<Option<(Claim<'_>, Batch<'a>)>> {
        let (host, now) = (&context.host, context.host.now());
        let (is_held, is_down) = context
            .state(|state| (state.paused || state.backoff.until > now, state.backoff.is_down()))?;
        let mut under_way = self.under_way.borrow_mut();
        if is_held || under_way.len() >= if is_down { 1 } else { destination.calls_at_once() } {
            return Ok(None);
        }
        // A probe takes the least tried event: those that failed may be bad themselves.
        let mut due =
            events::due(host, now, is_down, destination.events_per_call() + under_way.len())?;
        let taken = || under_way.iter().flat_map(|rows| rows.iter()).map(|row| &row.event);
        due.retain(|row| taken().all(|event| event.sequence != row.event.sequence));
        let offered: Vec<_> = due.iter().map(|row| &row.event).collect();
        let Some((first, others)) = offered.split_first() else { return Ok(None) };
        let bytes: usize = taken().map(|event| event.size).sum();
        if bytes + first.size > BYTES_AT_ONCE && !under_way.is_empty() {
            return Ok(None);
        }
        let batch = destination.pack(first, others, &|event| bodies::read(host, event))?;
        due.truncate(batch.events);
        let rows: Rc<[EventRow]> = due.into();
        under_way.push(rows.clone());
        Ok(Some((Claim { outbox: self, rows }, batch)))
    }
}

async fn hand_over(
    context: &Context<impl LedgerHost>,
    source: &Source,
    claim: Claim<'_>,
    batch: Batch<'_>,
) -> Result<()> {
    let started = context.host.now();
    let outcome = batch.send.await;
    if !outcome.ok {
        settle::failed(context, source, &claim.rows, &outcome, started)?;
        drop(claim);
        return set_alarm_for_retries(context).await;
    }
    settle::delivered(context, &claim.rows, &batch.linked, &outcome, started)?;
    if let Some(ms) = batch.linger_ms {
        context.host.sleep(ms).await;
    }
    Ok(())
}

/// Resuming also ends a hold: whoever does it has mended the destination.
pub fn set_paused(context: &Context<impl LedgerHost>, paused: bool) -> Result<()> {
    context.change_state(|state| (state.paused, state.backoff) = (paused, Default::default()))
}

/// When there is next something to hand on, which may be now or past.
pub fn next_due(context: &Context<impl LedgerHost>) -> Result<Option<i64>> {
    let (paused, held_until) = context.state(|state| (state.paused, state.backoff.until))?;
    let first = events::first_due_after(&context.host, 0)?;
    Ok(first.filter(|_| !paused).map(|due| due.max(held_until)))
}

/// Sets the alarm for the first event that must wait. Those that are due now have a run under way,
/// or the watchdog.
pub async fn set_alarm_for_retries(context: &Context<impl LedgerHost>) -> Result<()> {
    let (host, now) = (&context.host, context.host.now());
    let held_until = context.state(|state| state.backoff.until)?;
    let due = if held_until > now { Some(held_until) } else { events::first_due_after(host, now)? };
    let Some(due) = due else { return Ok(()) };
    context.alarm.set_by(host, due).await
}
