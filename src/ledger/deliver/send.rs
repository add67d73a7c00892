//! Makes the call that was chosen, within what all of a ledger's destinations share.

use super::{
    choose::{self, Choice},
    eligible::Eligible,
    in_flight::{AllInFlight, Call, InFlight, Kind, Probe},
    record::EndedCall,
};
use crate::{
    destination::{self, Batch, Outcome},
    event::{Origin, StoredEvent},
    host::{Claim, Fault, Holder, LedgerHost, MINUTE, Reservation, Result},
    ledger::{
        state::Context,
        store::{
            exceptions::{self, Exception},
            links,
            log::{self, Headers, Owed},
            migrations::Migration,
        },
    },
};
use futures_util::future::LocalBoxFuture;
use hooksill_config::{CONNECTIONS, Destination, Source};
use std::rc::Rc;

/// No call lasts this long.
const LONGEST_CALL: i64 = 2 * MINUTE;
/// Events that find no room in memory are tried again after this long.
const SET_ASIDE_MS: i64 = 100;
const MOST_SET_ASIDE: usize = 32;
/// After a batch that had room left, the next gets this long to fill.
const LINGER_MS: i64 = 100;
/// A batch is small by its own choice if the limit on batches is over this many times its size.
const FAR_UNDER_LIMIT: usize = 4;

pub enum NextCall<'a> {
    Started(LocalBoxFuture<'a, Result<()>>),
    /// Try again at that time. `None` waits for an event, or for a call to end.
    Wait(Option<i64>),
}

/// Sends to one destination.
pub struct Courier<'a, H> {
    pub context: &'a Context<H>,
    pub source: &'a Source,
    pub to: &'a Destination,
    pub in_flight: &'a AllInFlight,
}

impl<'a, H: LedgerHost> Courier<'a, H> {
    pub fn choose(&self) -> Result<Choice> {
        let Self { context, source, to, in_flight } = *self;
        let host = &context.host;
        let is_migrating = context.migration.get().is_some_and(Migration::holds_hand_overs);
        if is_migrating || context.state().paused || in_flight.count() >= CONNECTIONS {
            return Ok(Choice::Wait(None));
        }
        let events_per_call = destination::transport(host, source, to).events_per_call();
        context.in_memory(|unsaved| {
            let Some(cursor) = unsaved.cursors_mut().destinations.get_mut(&to.name) else {
                return Ok(Choice::Wait(None));
            };
            in_flight.to(&to.name, |in_flight| {
                let now = host.now();
                if in_flight.set_aside_until <= now {
                    in_flight.set_aside.clear();
                }
                let eligible = Eligible { sql: host, to, cursor, in_flight, now };
                let choice = choose::next_call(eligible, events_per_call)?;
                Ok(waking_for_set_aside(choice, in_flight))
            })
        })
    }

    /// Starts the destination's next call, if it has one and there is room.
    pub fn start_next(&self) -> Result<NextCall<'a>> {
        match self.choose()? {
            Choice::Send { kind, probe, events } => self.start(kind, probe, events),
            Choice::ParkBlocked => {
                self.park_blocked()?;
                Ok(NextCall::Wait(Some(self.context.host.now())))
            }
            Choice::Wait(until) => Ok(NextCall::Wait(until)),
        }
    }

    fn start(&self, kind: Kind, probe: Option<Probe>, mut owed: Vec<Owed>) -> Result<NextCall<'a>> {
        let Self { context, source, to, in_flight } = *self;
        let host = &context.host;
        let now = host.now();
        let mut ordering_keys = owed.iter().filter_map(|owed| owed.key);
        if ordering_keys.any(|key| context.unsaved().has_success_with(key)) {
            context.save()?;
        }
        owed.sort_by_key(|owed| owed.sequence);
        let events = self.events(kind, &owed)?;
        let (first, others) = match events.split_first() {
            Some(split) if events.len() == owed.len() => split,
            _ => return Err(Fault("an event that is owed is missing".into())),
        };
        let transport = destination::transport(host, source, to);
        let claim = Claim {
            holder: Holder::Background,
            source: &source.ledger,
            bytes: transport.bytes_for(&events),
            until: now + LONGEST_CALL,
        };
        let Some(room) = host.budget().reserve(claim, now) else {
            return Ok(self.set_aside(&owed, now));
        };
        let batch = transport.pack(first, others, &|event| log::body(host, event))?;
        links::record(host, &batch.linked, now)?;
        owed.truncate(batch.events);

        context.in_memory(|unsaved| {
            let cursor = unsaved.cursor(&to.name);
            cursor.backoff.start(owed.len(), to.rate, now);
            if probe.is_some() && kind == Kind::FirstTry {
                cursor.probed_through = cursor.probed_through.max(first.sequence);
            }
        });
        let call = Rc::new(Call { kind, probe, events: owed, was_crowded: false.into() });
        in_flight.to(&to.name, |in_flight| in_flight.add(call.clone(), now));
        Ok(NextCall::Started(Box::pin(
            UnderWay { context, to, in_flight, call, _room: room }.finish(batch),
        )))
    }

    /// Lets the events behind these go first.
    fn set_aside(&self, owed: &[Owed], now: i64) -> NextCall<'a> {
        self.in_flight.to(&self.to.name, |in_flight| {
            if in_flight.set_aside.is_empty() {
                in_flight.set_aside_until = now + SET_ASIDE_MS;
            }
            if in_flight.set_aside.len() >= MOST_SET_ASIDE {
                return NextCall::Wait(Some(in_flight.set_aside_until));
            }
            in_flight.set_aside.extend(owed);
            NextCall::Wait(Some(now))
        })
    }

    /// The events as this destination gets them.
    fn events(&self, kind: Kind, owed: &[Owed]) -> Result<Vec<StoredEvent>> {
        let host = &self.context.host;
        let sequences: Vec<_> = owed.iter().map(|owed| owed.sequence).collect();
        let rows = log::rows(host, &sequences, Headers::With)?;
        let mut events: Vec<_> = rows.into_iter().map(|row| row.event).collect();
        if kind == Kind::Replay {
            let mut replays = exceptions::of(host, &sequences)?;
            replays.retain(|exception| exception.destination == self.to.name);
            for (event, replay) in events.iter_mut().zip(replays) {
                event.metadata.origin = Origin::Replay;
                event.replay_key = replay.replay_key;
            }
        }
        Ok(events)
    }

    fn park_blocked(&self) -> Result<()> {
        let host = &self.context.host;
        let name = &self.to.name;
        let is_blocked =
            |owed: &mut Owed| !self.in_flight.to(name, |it| it.is_sending(owed.sequence));
        self.context.commit(|unsaved| {
            for owed in unsaved.cursor(name).open.extract_if(.., is_blocked) {
                let exception = Exception::waiting(owed.sequence, name, owed.key, host.now());
                exceptions::put(host, &exception)?;
            }
            Ok(())
        })
    }
}

/// Keeps a call among those in flight for as long as this lives.
struct UnderWay<'a, H> {
    context: &'a Context<H>,
    to: &'a Destination,
    in_flight: &'a AllInFlight,
    call: Rc<Call>,
    _room: Reservation,
}

impl<H: LedgerHost> UnderWay<'_, H> {
    async fn finish(self, batch: Batch<'_>) -> Result<()> {
        let Self { context, to, in_flight, ref call, .. } = self;
        let started = context.host.now();
        let outcome = batch.send.await;
        let now = context.host.now();
        in_flight.to(&to.name, |in_flight| {
            let events = call.events.len();
            in_flight.batch_limit = next_batch_limit(in_flight, events, &outcome);
            if call.kind != Kind::FirstTry {
                let took = now - started;
                in_flight.first_tries_lead_until = now + took;
            }
            let was_unlimited =
                in_flight.batch_limit.is_none_or(|limit| limit > FAR_UNDER_LIMIT * events);
            if outcome.ok && batch.has_room && was_unlimited {
                in_flight.lingers_until = now + LINGER_MS;
            }
        });
        EndedCall { context, to, call, outcome: &outcome, started }.record()
    }
}

impl<H> Drop for UnderWay<'_, H> {
    fn drop(&mut self) {
        let is_other = |call: &Rc<Call>| !Rc::ptr_eq(call, &self.call);
        self.in_flight.to(&self.to.name, |in_flight| in_flight.calls.retain(is_other));
    }
}

/// Memory may be freed by another ledger, so events that are set aside wait for a time.
fn waking_for_set_aside(choice: Choice, in_flight: &InFlight) -> Choice {
    match choice {
        Choice::Wait(until) if !in_flight.set_aside.is_empty() => {
            Choice::Wait(Some(until.unwrap_or(i64::MAX).min(in_flight.set_aside_until)))
        }
        choice => choice,
    }
}

fn next_batch_limit(in_flight: &InFlight, events: usize, outcome: &Outcome) -> Option<usize> {
    if outcome.ok {
        in_flight.batch_limit.and_then(|limit| limit.checked_mul(2))
    } else if events == 1 {
        in_flight.batch_limit
    } else if outcome.is_timeout {
        // Halving would wait for many more timeouts.
        Some(1)
    } else {
        Some(events / 2)
    }
}
