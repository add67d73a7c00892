//! Forgets events that were handed on: first the body and headers, later the id.

use super::store::{events, objects, volume};
use crate::host::{DAY, HOUR, LedgerHost, Result};
use hooksill_config::Source;

/// Deliveries wait while this runs, so it works in small steps.
const STEP: usize = 500;
/// A message can wait this long in a queue, and a path in it must still lead to the body.
const LINKED_DAYS: u64 = 14;

/// Prunes one step, and says whether there may be more.
pub fn some(host: &impl LedgerHost, source: &Source) -> Result<bool> {
    let ago = |days: u64| host.now() - days as i64 * DAY;
    let pruned = [
        events::drop_bodies_delivered_by(host, ago(source.keep_days), false, STEP)?,
        events::drop_bodies_delivered_by(host, ago(source.keep_days.max(LINKED_DAYS)), true, STEP)?,
        events::delete_received_by(host, ago(source.dedupe_days), STEP)?,
        objects::delete_seen_by(host, ago(source.dedupe_days), STEP)?,
    ];
    volume::delete_before(host, host.now() / HOUR - 24)?;
    Ok(pruned.contains(&STEP))
}
