//! Forgets events that no destination is owed: first the body and headers, later the id.
//!
//! It works through the events that the journal lists as finished, so a slow destination or a dead
//! event keeps only its own. Each is checked again, since it may have been replayed.

use super::{
    context::Context,
    journal::Journal,
    store::{catalog, exceptions, journal, links, log::Headers, migrations::Expiry},
    tracked::Tracked,
};
use crate::host::{DAY, HOUR, LedgerHost, Result, Sql};
use hooksill_config::Retention;

/// Deliveries wait while this runs, so it works in small steps.
const STEP: usize = 500;
/// A message can wait this long in a queue, and a path in it must still lead to the body.
const LINK_LIFE: i64 = 14 * DAY;
/// Deleting also writes the counts, so it is done for a quarter of a day at a time.
const DELETE_EVERY: i64 = 6 * HOUR;

struct Lives {
    body: i64,
    id: i64,
}

impl Lives {
    fn of(Retention { keep_days, dedupe_days }: Retention) -> Self {
        let (body, id) = (keep_days as i64 * DAY, dedupe_days as i64 * DAY);
        Self { body, id: id.max(body) }
    }
}

/// Prunes one step, and says whether there may be more.
pub fn some(context: &Context<impl LedgerHost>, retention: Retention) -> Result<bool> {
    let (lives, now) = (Lives::of(retention), context.host.now());
    let ids_by = (now - lives.id) / DELETE_EVERY * DELETE_EVERY;
    let steps = [
        expire_links(context, now - LINK_LIFE)?,
        drop_bodies(context, now - lives.body)?,
        delete_events(context, ids_by)?,
    ];
    Ok(steps.contains(&true))
}

/// The times by which an event that is moved to the log would have been pruned.
pub fn expiry(retention: Retention, now: i64) -> Expiry {
    let lives = Lives::of(retention);
    Expiry {
        body: now - lives.body,
        linked_body: now - lives.body.max(LINK_LIFE),
        id: now - lives.id,
    }
}

/// When there will be something to prune.
pub fn due_at(context: &Context<impl LedgerHost>, retention: Retention) -> Result<Option<i64>> {
    let (host, lives, progress) =
        (&context.host, Lives::of(retention), &context.journal().progress);
    if progress.is_empty() {
        return Ok(None);
    }
    let times = [
        journal::time_after(host, progress.pruned_through)?.map(|at| at + lives.body),
        journal::time_after(host, -1)?.map(|at| at + lives.id + DELETE_EVERY),
        links::first_time(host)?.map(|at| at + LINK_LIFE),
    ];
    Ok(times.into_iter().flatten().min())
}

fn expire_links(context: &Context<impl LedgerHost>, time: i64) -> Result<bool> {
    let host = &context.host;
    if links::first_time(host)?.is_none_or(|at| at > time) {
        return Ok(false);
    }
    context.commit(|journal| {
        let expired = links::expire(host, time, STEP)?;
        expired.into_iter().for_each(|sequence| journal.finish(sequence, host.now()));
        Ok(true)
    })
}

fn drop_bodies(context: &Context<impl LedgerHost>, time: i64) -> Result<bool> {
    let (host, mut journal) = (&context.host, context.journal());
    let Some(old) = Finished::after(host, journal.progress.pruned_through, i64::MAX, time)? else {
        return Ok(false);
    };
    let linked = links::among(host, &old.sequences)?;
    let is_done = |event: &&Tracked| {
        event.row.has_body
            && event.state().is_settled()
            && event.exceptions.iter().all(|exception| exception.at <= time)
            && !linked.contains(&event.sequence())
    };
    let events = journal.tracked(host, &old.sequences, Headers::Without)?;
    let done: Vec<_> = events.iter().filter(is_done).map(|event| &event.row.event).collect();
    // The journal's own copy may be ahead of the stored one, by which the event is still owed.
    if !done.is_empty() && journal.save_at.is_some() {
        drop(journal);
        context.save()?;
        journal = context.journal();
    }
    host.transaction(|| journal.log(host).drop_bodies(&done))?;
    // Doing this twice is harmless, so only much of it is worth a write.
    journal.progress.pruned_through = old.through;
    if old.is_full {
        journal.save_at = Some(host.now());
    }
    Ok(old.is_full)
}

fn delete_events(context: &Context<impl LedgerHost>, time: i64) -> Result<bool> {
    let (host, pruned_through) = (&context.host, context.journal().progress.pruned_through);
    let Some(old) = Finished::after(host, -1, pruned_through, time)? else { return Ok(false) };
    context.commit(|journal| {
        let mut events = journal.tracked(host, &old.sequences, Headers::Without)?;
        events.retain(|event| !event.row.has_body);
        events.iter().for_each(|event| uncount(journal, event));
        let sequences: Vec<_> = events.iter().map(Tracked::sequence).collect();
        journal.log(host).delete(&sequences)?;
        exceptions::delete(host, &sequences)?;
        catalog::delete_emptied(host, &sequences)?;
        journal.forget_through(host, old.through, host.now())?;
        Ok(old.is_full)
    })
}

fn uncount(journal: &mut Journal, event: &Tracked) {
    journal.progress.count(event.state(), -1);
    for (destination, &state) in &event.states {
        journal.progress.track(destination).count(state, -1);
    }
}

/// The events that some old rows of the journal list.
struct Finished {
    sequences: Vec<i64>,
    /// The last of those rows.
    through: i64,
    is_full: bool,
}

impl Finished {
    /// From the rows after `id` and up to `last` that are no newer than `time`.
    fn after(sql: &impl Sql, id: i64, last: i64, time: i64) -> Result<Option<Self>> {
        let mut found = Self { sequences: Vec::new(), through: id, is_full: false };
        let mut work = 0;
        while !found.is_full
            && let Some(row) =
                journal::old_after(sql, found.through, time)?.filter(|row| row.id <= last)
        {
            work += row.record.finished.len() + row.record.batches.len() + 1;
            found.sequences.extend(row.record.finished);
            (found.through, found.is_full) = (row.id, work >= STEP);
        }
        Ok((found.through > id).then_some(found))
    }
}
