//! Records how a hand-over went: each event is delivered, due again, or dead.

use crate::{
    destination::Outcome,
    host::{LedgerHost, Result, SECOND},
    ledger::{
        backoff,
        context::Context,
        store::events::{self, EventRow},
    },
};
use hooksill_config::Source;
use serde_json::json;

pub fn delivered(
    context: &Context<impl LedgerHost>,
    rows: &[EventRow],
    linked: &[i64],
    outcome: &Outcome,
    started: i64,
) -> Result<()> {
    let sequences: Vec<i64> = rows.iter().map(|row| row.event.sequence).collect();
    let attempt = outcome.attempt(started, context.host.now());
    events::set_delivered(&context.host, &sequences, linked, &attempt)?;
    context.change_state(|state| state.backoff.succeed())
}

pub fn failed(
    context: &Context<impl LedgerHost>,
    source: &Source,
    rows: &[EventRow],
    outcome: &Outcome,
    started: i64,
) -> Result<()> {
    let (host, now) = (&context.host, context.host.now());
    let attempt = outcome.attempt(started, now);
    // Up to a fifth more, so that events that failed together do not return together.
    let jitter = i64::from(host.random()?[0]);
    let in_ms = |&seconds: &u64| seconds as i64 * SECOND;
    let mut dead = 0;
    for row in rows {
        let wait = match &source.retry {
            Some(waits) => waits.get(row.tries).map(in_ms),
            None => Some(backoff::doubling(row.tries)),
        };
        let due_at = wait
            .map(|wait| now + (wait + wait * jitter / 1280).max(outcome.retry_after.unwrap_or(0)));
        events::set_failed(host, row.event.sequence, &attempt, due_at)?;
        dead += usize::from(due_at.is_none());
    }
    let first = rows.first().map_or(0, |row| row.event.sequence);
    let line = json!({
        "source": source.name, "ledger": "hand-over", "sequence": first, "events": rows.len(),
        "dead": dead, "status": outcome.status, "detail": outcome.detail,
    });
    host.log(&line.to_string());
    let longest_wait = source.retry.as_ref().map(|waits| waits.iter().max().map_or(0, in_ms));
    context.change_state(|state| state.backoff.fail(first, outcome, longest_wait, now))
}
