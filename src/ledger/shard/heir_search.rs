//! Has a shard that no longer suits its settings ask the root for its heir, before it admits.
//!
//! An edge may go on calling such a shard, and so never call the root. An order that a deploy has added
//! would then not hold until the next cron.

use super::member::{ask_root, give_way_to};
use crate::{
    host::{Fault, LedgerHost, Result, SECOND},
    ledger::state::Context,
};
use futures_util::lock::Mutex;

/// The root names no heir until the deploy has reached it.
const ASK_AGAIN_AFTER: i64 = SECOND;

/// When the last search ended, and how. Requests share one, so that they cannot flood the root.
#[derive(Default)]
pub struct HeirSearch(Mutex<Option<(i64, Result<()>)>>);

impl HeirSearch {
    pub async fn run_if_needed(&self, context: &Context<impl LedgerHost>) -> Result<()> {
        if !needs_heir(context) {
            return Ok(());
        }
        let mut last = self.0.lock().await;
        if let Some((at, outcome)) = &*last
            && context.host.now() < at + ASK_AGAIN_AFTER
        {
            return outcome.clone();
        }
        let outcome = Box::pin(search(context)).await;
        *last = Some((context.host.now(), outcome.clone()));
        outcome
    }
}

fn needs_heir(context: &Context<impl LedgerHost>) -> bool {
    let state = context.state();
    let Some(shard) = state.shard.as_ref().filter(|it| it.moved_to.is_none()) else { return false };
    let plan = &shard.place.generation.plan;
    context.source().is_ok_and(|source| !plan.suits(source.shards.as_ref().map(|it| &it.plan)))
}

async fn search(context: &Context<impl LedgerHost>) -> Result<()> {
    let failed = |error| Fault(format!("a shard could not learn where events now go: {error}"));
    match ask_root(context).await.map_err(failed)?.and_then(|membership| membership.moved_to) {
        Some(heir) => give_way_to(context, heir),
        None => Ok(()),
    }
}
