//! The marks in KV by which a copy of an event is known without asking the ledger.
//!
//! A mark implies that its event is stored. A slow or failing KV only costs a call to the ledger.

use crate::{
    event::Event,
    host::{EdgeHost, KV_PATIENCE_MS},
};
use hooksill_config::{Dedupe, Source};

/// One call to KV may take one part in this many of a delivery's time.
const PARTS_OF_BUDGET: u64 = 5;

/// The marks that a delivery writes if it succeeds.
#[derive(Default)]
pub struct Marks(pub Vec<String>);

impl Marks {
    pub fn of(event: &Event, source: &Source) -> Self {
        // A ledger has to see each nonce, a repeat's too, so no mark may answer for it.
        let needs_ledger = event.nonce.is_some() && source.dedupe == Dedupe::Exact;
        if needs_ledger { Self::default() } else { Self(event.marks()) }
    }

    /// Whether KV has one of the marks. If so, only those before that one are left to write.
    pub async fn is_seen(&mut self, host: &impl EdgeHost, source: &Source) -> bool {
        for (index, mark) in self.0.iter().enumerate() {
            if host.is_marked(mark, patience(source)).await {
                self.0.truncate(index);
                return true;
            }
        }
        false
    }

    pub async fn write(self, host: &impl EdgeHost, source: &Source, deadline: i64) {
        for mark in self.0 {
            let writing = host.put(&mark, "1", source.mark_seconds());
            // Without a ledger, the mark is all that stops a prompt retry, so the answer waits for it.
            if source.dedupe == Dedupe::Kv {
                host.within(patience(source).min(host.ms_until(deadline)), writing).await;
            }
        }
    }
}

fn patience(source: &Source) -> u64 {
    KV_PATIENCE_MS.min(source.budget_ms / PARTS_OF_BUDGET)
}
