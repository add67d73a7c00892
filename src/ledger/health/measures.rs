//! The figures that take a read to learn: the ledger's size, and each backlog.

use super::backlog::Backlog;
use crate::{
    host::{LedgerHost, Result, SECOND},
    ledger::state::{Context, Cursors},
};
use hooksill_config::Source;
use std::collections::BTreeMap;

/// What Cloudflare lets a ledger hold on each plan.
pub const FREE_BYTES: u64 = 1_000_000_000;
pub const PAID_BYTES: u64 = 10 * FREE_BYTES;
/// A Worker cannot ask which plan it is on, but a ledger of this size is not on the Free one.
const SURELY_PAID_BYTES: u64 = FREE_BYTES + FREE_BYTES / 10;

#[derive(Default)]
pub struct Measures {
    at: i64,
    pub storage_bytes: u64,
    /// By destination.
    pub backlogs: BTreeMap<String, Backlog>,
}

impl Measures {
    pub fn take(context: &Context<impl LedgerHost>) -> Result<Self> {
        let host = &context.host;
        let mut measures = Self { at: host.now(), storage_bytes: host.size(), ..Self::default() };
        for (name, cursor) in &context.cursors().destinations {
            if let Some(backlog) = Backlog::of(host, name, cursor, context.migration.get())? {
                measures.backlogs.insert(name.clone(), backlog);
            }
        }
        Ok(measures)
    }

    /// A busy ledger reuses its measures for a second, unless a backlog in them may have just ended.
    pub fn are_stale(&self, cursors: &Cursors, now: i64) -> bool {
        let may_have_ended = |(name, backlog): (&String, &Backlog)| {
            let cursor = cursors.destinations.get(name);
            let has_shrunk = cursor.is_some_and(|cursor| cursor.counts.waiting < backlog.events);
            backlog.late_from() <= now && has_shrunk
        };
        (now - self.at).abs() >= SECOND || self.backlogs.iter().any(may_have_ended)
    }

    pub fn storage_limit(&self, source: Option<&Source>) -> u64 {
        let by_plan = if self.storage_bytes > SURELY_PAID_BYTES { PAID_BYTES } else { FREE_BYTES };
        source.and_then(|source| source.storage_limit_bytes).unwrap_or(by_plan)
    }
}
