//! A ledger's figures. Nothing is scanned for them.

use super::{
    alerts::Alerts,
    problems::{Measures, storage_limit},
};
use crate::{
    host::{HOUR, LedgerHost, Result, Sql},
    ledger::{context::Context, journal::Journal, progress::Track, setup::Role},
    protocol::{DestinationHealth, DestinationState, LedgerHealth, Traffic, Volume},
};
use hooksill_core::timestamp::rfc3339;
use std::collections::BTreeMap;

pub fn of(
    context: &Context<impl LedgerHost>,
    traffic: &Traffic,
    measures: &Measures,
    alerts: &Alerts,
) -> Result<LedgerHealth> {
    let (host, state, journal) = (&context.host, context.state(), context.journal());
    let (setup, progress, now) = (context.setup()?, &journal.progress, host.now());
    let (source, mut tracks) = (setup.source.as_ref().ok(), progress.tracks.clone());
    for to in source.iter().flat_map(|source| &source.destinations) {
        tracks.entry(to.name.clone()).or_default();
    }
    let describe = |(name, track): (String, Track)| {
        let is_removed = setup.role == Role::Removed
            || source.is_some_and(|source| source.destination(&name).is_none());
        let (paused, backlog) = (state.paused || track.paused, measures.backlogs.get(&name));
        let held_until = Some(track.pace.held_until()).filter(|until| *until > now);
        let is_failing = track.pace.last_failure.is_some() || held_until.is_some();
        let is_late = backlog.is_some_and(|backlog| backlog.late_from() <= now);
        let health = DestinationHealth {
            state: match () {
                () if is_removed => DestinationState::Removed,
                () if paused => DestinationState::Paused,
                () if track.is_down() => DestinationState::Down,
                () if is_late || track.counts.dead > 0 => DestinationState::Behind,
                () if is_failing && track.counts.waiting > 0 => DestinationState::Retrying,
                () => DestinationState::Ok,
            },
            paused,
            counts: track.counts,
            attempts: track.attempts,
            oldest_waiting_at: backlog.map(|backlog| rfc3339(backlog.oldest_at)),
            waiting_since: backlog.map(|backlog| rfc3339(backlog.waiting_since)),
            held_until: held_until.map(rfc3339),
        };
        (name, health)
    };
    let destinations: BTreeMap<_, _> = tracks.into_iter().map(describe).collect();
    let mut deliveries = traffic.successes.clone();
    *deliveries.entry("accepted".into()).or_default() += progress.accepted;
    Ok(LedgerHealth {
        paused: state.paused,
        counts: progress.counts,
        skipped: progress.skipped,
        discarded: progress.discarded,
        ignored: deliveries.get("ignored").copied().unwrap_or(0),
        deliveries,
        refusals: traffic.refusals.clone(),
        last_delivery_at: traffic.answered_at.max(progress.accepted_at).map(rfc3339),
        oldest_waiting_at: measures.backlogs.values().map(|one| one.oldest_at).min().map(rfc3339),
        held_until: destinations.values().filter_map(|to| to.held_until.clone()).max(),
        destinations,
        storage_bytes: measures.storage_bytes,
        storage_limit_bytes: storage_limit(source, measures.storage_bytes),
        alert_error: alerts.error.clone(),
        previous_secret_needed_at: traffic.previous_secret_at.map(rfc3339),
        feed: state.feed.result.clone(),
        volume: volume(host, &journal, now)?,
    })
}

fn volume(sql: &impl Sql, journal: &Journal, now: i64) -> Result<Vec<Volume>> {
    let (log, hours) = (journal.log(sql), now / HOUR - 23..=now / HOUR);
    let mut counted = BTreeMap::<i64, i64>::new();
    // From each hour's last event to the last of the hour before.
    let mut sequence = journal.progress.head;
    while let Some(last) = log.arrivals(sequence..=sequence)?.pop()
        && last.received_at / HOUR >= *hours.start()
    {
        *counted.entry(last.received_at / HOUR).or_default() += sequence + 1 - last.first_of_hour;
        sequence = last.first_of_hour - 1;
    }
    let events = |hour| counted.get(&hour).copied().unwrap_or(0);
    Ok(hours.map(|hour| Volume { hour: rfc3339(hour * HOUR), events: events(hour) }).collect())
}
