//! Chooses a destination's next call.

use super::{
    eligible::{Eligible, Lookup},
    in_flight::{Kind, Probe},
};
use crate::{
    host::{Result, SECOND, Sql},
    ledger::store::log::{self, Headers, LogRow, Owed},
};

/// The least time from any probe to an early one.
const EARLY_PROBE_AFTER: i64 = 2 * SECOND;

pub enum Choice {
    Send {
        kind: Kind,
        probe: Option<Probe>,
        events: Vec<Owed>,
    },
    /// Move the blocked open events to exceptions, and choose again.
    ParkBlocked,
    /// Choose again at that time. `None` waits for an event, or for a call to end.
    Wait(Option<i64>),
}

pub fn next_call(eligible: Eligible<impl Sql>, events_per_call: usize) -> Result<Choice> {
    let Eligible { to, ref cursor, in_flight, now, .. } = eligible;
    let backoff = &cursor.backoff;
    let concurrency = backoff.concurrency(to.concurrency);
    let has_idle_events = cursor.counts.waiting > in_flight.events().count() as i64;
    if cursor.paused || !has_idle_events || in_flight.calls.len() >= concurrency {
        return Ok(Choice::Wait(None));
    }
    let not_before =
        backoff.asked_until.max(backoff.next_call_at as i64).max(in_flight.lingers_until);
    if not_before > now {
        return Ok(Choice::Wait(Some(not_before)));
    }
    let is_down = backoff.is_down();
    let mut chooser = Chooser { eligible, wake_at: None };
    if is_down {
        return chooser.probe();
    }
    let per_second = to.rate.map(|rate| rate.ceil() as usize);
    let limits = [in_flight.batch_limit, per_second].into_iter().flatten();
    chooser.take_turns(concurrency, limits.fold(events_per_call, usize::min))
}

struct Chooser<'a, S> {
    eligible: Eligible<'a, S>,
    /// The first time at which something that was passed over falls due.
    wake_at: Option<i64>,
}

impl<S: Sql> Chooser<'_, S> {
    fn take_turns(&mut self, concurrency: usize, most: usize) -> Result<Choice> {
        let in_flight = self.eligible.in_flight;
        // Events that hang do so at every retry, so those leave half of the calls to first tries.
        let repeats = in_flight.calls.iter().filter(|call| call.kind != Kind::FirstTry).count();
        let may_repeat = repeats < (concurrency / 2).max(1);
        let mut kinds = [Kind::FirstTry, Kind::Retry, Kind::Replay];
        // With one call at a time, the kinds take turns by time.
        let first_tries_lead =
            concurrency <= 1 && in_flight.first_tries_lead_until > self.eligible.now;
        if !first_tries_lead {
            kinds.rotate_left(in_flight.last_kind as usize + 1);
        }
        let seen_through = self.eligible.cursor.seen_through();
        for kind in kinds {
            let lookup = match kind {
                Kind::FirstTry => self.eligible.first_tries(most)?,
                Kind::Retry | Kind::Replay if may_repeat => self.eligible.exceptions(kind, most)?,
                Kind::Retry | Kind::Replay => continue,
            };
            if let Lookup::Blocked = lookup {
                return Ok(Choice::ParkBlocked);
            }
            if let Some(events) = self.events_in(lookup) {
                return Ok(Choice::Send { kind, probe: None, events });
            }
        }
        // A cursor that has moved may have cleared the way for a replay.
        if self.eligible.cursor.seen_through() > seen_through {
            self.wake_by(self.eligible.now + 1);
        }
        Ok(Choice::Wait(self.wake_at))
    }

    /// Events that failed may be bad themselves, so a probe is an untried event wherever there is one.
    fn probe(&mut self) -> Result<Choice> {
        let Some(probe) = self.due_probe() else { return Ok(Choice::Wait(self.wake_at)) };
        let untried = self.untried(probe)?;
        if let Some((kind, event)) = self.likeliest(&untried)? {
            return Ok(Choice::Send { kind, probe: Some(probe), events: vec![event] });
        }
        if probe == Probe::Scheduled {
            for kind in [Kind::Replay, Kind::Retry] {
                let lookup = self.eligible.exceptions(kind, 1)?;
                if let Some(events) = self.events_in(lookup) {
                    return Ok(Choice::Send { kind, probe: Some(probe), events });
                }
            }
        }
        Ok(Choice::Wait(self.wake_at))
    }

    fn due_probe(&mut self) -> Option<Probe> {
        let Eligible { in_flight, now, ref cursor, .. } = self.eligible;
        let has_new_event = cursor.last > cursor.probed_through;
        let scheduled_at = cursor.backoff.probe_at;
        let early_at = in_flight.last_probe_at.min(now) + EARLY_PROBE_AFTER;
        if !in_flight.is_probing(Probe::Scheduled) && self.is_time(scheduled_at) {
            Some(Probe::Scheduled)
        } else if has_new_event && !in_flight.is_probing(Probe::Early) && self.is_time(early_at) {
            Some(Probe::Early)
        } else {
            None
        }
    }

    /// The events that a probe may take. An early one takes only those that came since the last.
    fn untried(&mut self, probe: Probe) -> Result<Vec<(Kind, Owed)>> {
        let lookup = self.eligible.probes()?;
        let events = self.events_in(lookup).unwrap_or_default();
        let mut untried = Vec::from_iter(events.into_iter().map(|owed| (Kind::FirstTry, owed)));
        if probe == Probe::Early {
            untried.retain(|(_, owed)| owed.sequence > self.eligible.cursor.probed_through);
            return Ok(untried);
        }
        for kind in [Kind::Replay, Kind::Retry] {
            let events = self.eligible.untried_exceptions(kind)?;
            untried.extend(events.into_iter().map(|owed| (kind, owed)));
        }
        Ok(untried)
    }

    /// Bad events come in runs and share a tenant or a type. So the event that is likeliest to pass
    /// has a tenant and a type that have not failed, and is far from the events that have.
    fn likeliest(&self, untried: &[(Kind, Owed)]) -> Result<Option<(Kind, Owed)>> {
        let sql = self.eligible.sql;
        let failed = &self.eligible.cursor.backoff.failed;
        let sequences: Vec<_> = untried.iter().map(|(_, owed)| owed.sequence).collect();
        let candidates = log::rows(sql, &sequences, Headers::Without)?;
        let has_choice = candidates.len() > 1;
        let failed_rows =
            if has_choice { log::rows(sql, failed, Headers::Without)? } else { Vec::new() };
        let rank = |LogRow { event, .. }: &&LogRow| {
            let failures = || failed_rows.iter().map(|row| &row.event.metadata);
            let is_other_tenant = failures().all(|it| it.tenant != event.metadata.tenant);
            let is_other_type = failures().all(|it| it.kind != event.metadata.kind);
            let distance = failed.iter().map(|sequence| sequence.abs_diff(event.sequence)).min();
            (is_other_tenant, is_other_type, distance, event.sequence)
        };
        let Some(best) = candidates.iter().max_by_key(rank) else { return Ok(None) };
        Ok(untried.iter().find(|(_, owed)| owed.sequence == best.event.sequence).copied())
    }

    fn events_in(&mut self, lookup: Lookup) -> Option<Vec<Owed>> {
        match lookup {
            Lookup::Events(events) => return Some(events),
            Lookup::Later(time) => self.wake_by(time),
            Lookup::Blocked | Lookup::Nothing => {}
        }
        None
    }

    fn is_time(&mut self, time: i64) -> bool {
        if time > self.eligible.now {
            self.wake_by(time);
        }
        time <= self.eligible.now
    }

    fn wake_by(&mut self, time: i64) {
        self.wake_at = Some(self.wake_at.map_or(time, |wake_at| wake_at.min(time)));
    }
}
