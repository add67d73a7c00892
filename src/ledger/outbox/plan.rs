//! Decides a destination's next call.

use super::{
    calls::{Calls, Kind, Probe},
    ready::{Found, Ready},
};
use crate::{
    host::{Result, SECOND, Sql},
    ledger::{
        journal::Journal,
        store::log::{Headers, Owed},
    },
};
use hooksill_config::Destination;

/// The least time from any probe to an early one.
const EARLY_PROBE_AFTER: i64 = 2 * SECOND;

pub enum Plan {
    Send {
        kind: Kind,
        probe: Option<Probe>,
        events: Vec<Owed>,
    },
    /// Move the blocked open events to exceptions, and plan again.
    Unjam,
    /// Plan again then. `None` waits for an event, or for a call to end.
    Wait(Option<i64>),
}

pub fn next(
    sql: &impl Sql,
    journal: &mut Journal,
    to: &Destination,
    calls: &Calls,
    events_per_call: usize,
    now: i64,
) -> Result<Plan> {
    let log = journal.log(sql);
    let Some(track) = journal.progress.tracks.get_mut(&to.name) else {
        return Ok(Plan::Wait(None));
    };
    let places = track.pace.places(to.places);
    let has_idle_events = track.counts.waiting > calls.events().count() as i64;
    if track.paused || !has_idle_events || calls.under_way.len() >= places {
        return Ok(Plan::Wait(None));
    }
    let not_before =
        track.pace.asked_until.max(track.pace.next_call_at as i64).max(calls.lingers_until);
    if not_before > now {
        return Ok(Plan::Wait(Some(not_before)));
    }
    let is_down = track.pace.is_down();
    let ready = Ready { log, to, track, calls, now };
    let mut planner = Planner { ready, wake: None };
    if is_down {
        return planner.probe();
    }
    let limits = calls.batch_limit.into_iter().chain(to.rate.map(|rate| rate.ceil() as usize));
    planner.take_turns(places, limits.fold(events_per_call, usize::min))
}

struct Planner<'a, S> {
    ready: Ready<'a, S>,
    wake: Option<i64>,
}

impl<S: Sql> Planner<'_, S> {
    fn take_turns(&mut self, places: usize, most: usize) -> Result<Plan> {
        let calls = self.ready.calls;
        // Events that hang do so at every retry, so those leave half of the places to first tries.
        let others = calls.under_way.iter().filter(|call| call.kind != Kind::FirstTry);
        let has_room = others.count() < (places / 2).max(1);
        let mut kinds = [Kind::FirstTry, Kind::Retry, Kind::Replay];
        // With one place, they take turns by time.
        if places > 1 || calls.first_tries_lead_until <= self.ready.now {
            kinds.rotate_left(calls.last_kind as usize + 1);
        }
        let seen_through = self.ready.track.seen_through();
        for kind in kinds {
            let found = match kind {
                Kind::FirstTry => self.ready.first_tries(most)?,
                Kind::Retry | Kind::Replay if has_room => {
                    self.ready.exceptions(kind == Kind::Replay, most)?
                }
                _ => continue,
            };
            if let Found::Jam = found {
                return Ok(Plan::Unjam);
            }
            if let Some(events) = self.events_in(found) {
                return Ok(Plan::Send { kind, probe: None, events });
            }
        }
        // That may have cleared the way for a replay.
        if self.ready.track.seen_through() > seen_through {
            self.wake_by(self.ready.now + 1);
        }
        Ok(Plan::Wait(self.wake))
    }

    /// Those that failed may be bad themselves, so a probe is an event that has not been tried
    /// wherever there is one.
    fn probe(&mut self) -> Result<Plan> {
        let Ready { calls, now, ref track, .. } = self.ready;
        let (probe_at, probed_through) = (track.pace.probe_at, track.probed_through);
        let has_new = track.last > probed_through;
        let is_scheduled = !calls.is_probing(Probe::Scheduled) && self.is_time(probe_at);
        let is_early = !is_scheduled
            && has_new
            && !calls.is_probing(Probe::Early)
            && self.is_time(calls.last_probe_at.min(now) + EARLY_PROBE_AFTER);
        let probe = Some(if is_scheduled { Probe::Scheduled } else { Probe::Early });

        let mut untried = Vec::new();
        if is_scheduled || is_early {
            let found = self.ready.probes()?;
            let events = self.events_in(found).into_iter().flatten();
            let fresh = events.filter(|owed| is_scheduled || owed.sequence > probed_through);
            untried.extend(fresh.map(|owed| (Kind::FirstTry, owed)));
        }
        let others = || [Kind::Replay, Kind::Retry].into_iter().filter(|_| is_scheduled);
        for kind in others() {
            let events = self.ready.untried_exceptions(kind == Kind::Replay)?;
            untried.extend(events.into_iter().map(|owed| (kind, owed)));
        }
        if let Some((kind, likeliest)) = self.likeliest(&untried)? {
            return Ok(Plan::Send { kind, probe, events: vec![likeliest] });
        }
        for kind in others() {
            let found = self.ready.exceptions(kind == Kind::Replay, 1)?;
            if let Some(events) = self.events_in(found) {
                return Ok(Plan::Send { kind, probe, events });
            }
        }
        Ok(Plan::Wait(self.wake))
    }

    /// Bad events come in runs and share a tenant or a type, so this is of ones that have not
    /// failed, and as far as can be from the events that have.
    fn likeliest(&self, untried: &[(Kind, Owed)]) -> Result<Option<(Kind, Owed)>> {
        let Ready { log, track, .. } = &self.ready;
        let sequences: Vec<_> = untried.iter().map(|(_, owed)| owed.sequence).collect();
        let rows = log.rows(&sequences, Headers::Without)?;
        let failed = if rows.len() > 1 {
            log.rows(&track.pace.failed, Headers::Without)?
        } else {
            Vec::new()
        };
        let best = rows.iter().map(|row| &row.event).max_by_key(|event| {
            let failed = || failed.iter().map(|row| &row.event.metadata);
            let is_other_tenant = failed().all(|it| it.tenant != event.metadata.tenant);
            let is_other_type = failed().all(|it| it.kind != event.metadata.kind);
            let distance = track.pace.failed.iter().map(|at| at.abs_diff(event.sequence)).min();
            (is_other_tenant, is_other_type, distance, event.sequence)
        });
        Ok(best.and_then(|best| {
            untried.iter().find(|(_, owed)| owed.sequence == best.sequence).copied()
        }))
    }

    fn events_in(&mut self, found: Found) -> Option<Vec<Owed>> {
        match found {
            Found::Events(events) => return Some(events),
            Found::Later(time) => self.wake_by(time),
            Found::Jam | Found::Nothing => {}
        }
        None
    }

    fn is_time(&mut self, time: i64) -> bool {
        if time > self.ready.now {
            self.wake_by(time);
        }
        time <= self.ready.now
    }

    fn wake_by(&mut self, time: i64) {
        self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
    }
}
