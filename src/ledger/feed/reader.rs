//! When the feed is read, and from where.
//!
//! A pass pages through everything since the checkpoint. Only its last page moves the checkpoint,
//! so the feed may list events in any order.

use super::pass::PassRun;
use crate::{
    host::{DAY, Fault, HOUR, LedgerHost, MINUTE, Result, SECOND},
    ledger::{
        state::{Context, TryLock},
        store::meta::{FeedPass, FeedState},
    },
    protocol::{FeedResult, LedgerError},
};
use hooksill_config::{Dedupe, Feed, Source};
use hooksill_core::timestamp::rfc3339;

const EVERY: i64 = HOUR;
const AFTER_FAILURE: i64 = 5 * MINUTE;

#[derive(Default)]
pub struct FeedReader {
    reading: TryLock,
}

impl FeedReader {
    /// Says whether a run was due.
    pub async fn run_if_due(&self, context: &Context<impl LedgerHost>, source: &Source) -> bool {
        let is_due = source.feed.is_some() && context.state().feed.due_at <= context.host.now();
        if is_due && let Err(LedgerError::Failed(detail)) = self.run(context, None).await {
            context.log_fault("feed", &Fault(detail));
        }
        is_due
    }

    /// One run, from the checkpoint or from `since`.
    pub async fn run(
        &self,
        context: &Context<impl LedgerHost>,
        since: Option<i64>,
    ) -> Result<FeedResult, LedgerError> {
        let host = &context.host;
        let source = context.source()?;
        let feed = source.feed.as_ref().ok_or(LedgerError::NoFeed)?;
        let _reading = self.reading.try_lock().ok_or(LedgerError::FeedBusy)?;
        let now = host.now();
        let mut state = context.state().feed.clone();
        let pass = match (state.pass.take(), since) {
            (Some(unfinished), None) => unfinished,
            (_, None) => new_pass(source, feed, state.checkpoint, now),
            (_, Some(since)) => new_pass(source, feed, since.min(state.checkpoint), now),
        };
        let mut run = PassRun { context, source, feed, pass, admitted: 0 };
        let outcome = run.read_pages().await;
        let PassRun { pass, admitted, .. } = run;
        let wait = match &outcome {
            Ok(true) => {
                state.checkpoint = state.checkpoint.max(pass.until);
                EVERY
            }
            Ok(false) => {
                state.pass = Some(pass);
                SECOND
            }
            Err(failure) => {
                context.log_fault("feed", &Fault(failure.detail.clone()));
                let restarted = FeedPass::new(pass.since, pass.until);
                state.pass = Some(if failure.can_resume { pass } else { restarted });
                failure.wait.unwrap_or(AFTER_FAILURE).max(SECOND)
            }
        };
        let result = FeedResult {
            at: rfc3339(now),
            admitted,
            finished: matches!(outcome, Ok(true)),
            error: outcome.err().map(|failure| failure.detail),
            checkpoint: rfc3339(state.checkpoint),
        };
        let due_at = host.now() + wait;
        let state = FeedState { due_at, result: Some(result.clone()), ..state };
        context.change_state(|ledger| ledger.feed = state)?;
        context.alarm.set_by(host, due_at).await?;
        Ok(result)
    }
}

fn new_pass(source: &Source, feed: &Feed, since: i64, now: i64) -> FeedPass {
    // Ids from before `dedupe_days` are forgotten, so those events would be admitted again.
    let oldest_known = now - source.retention.dedupe_days as i64 * DAY + EVERY;
    FeedPass::new(since.max(oldest_known), now - feed.settle_seconds as i64 * SECOND)
}

/// While a source goes round its ledger, the ledger learns no ids. So when the source comes back,
/// its feed starts from then.
pub fn note_bypass(context: &Context<impl LedgerHost>) -> Result<()> {
    let Ok(source) = context.source() else { return Ok(()) };
    let is_bypassed = source.dedupe == Dedupe::Kv;
    if is_bypassed == context.state().feed.is_bypassed {
        return Ok(());
    }
    let checkpoint = context.host.now();
    context.change_state(|state| {
        state.feed = FeedState { is_bypassed, checkpoint, ..FeedState::default() }
    })
}
