//! The ledger's one alarm. Setting it is a paid write, so it is set only when it must move.

use crate::host::{Fault, LedgerHost, Result, SECOND};
use std::cell::Cell;

/// How soon the alarm rings if the work that is under way dies.
pub const WATCHDOG: i64 = 10 * SECOND;
const PATIENCE_MS: u64 = 5000;

#[derive(Default)]
pub struct Alarm {
    /// When it is known to ring. Unknown while a call to set it is under way.
    at: Cell<Option<i64>>,
    /// The time in the last call to set it.
    asked: Cell<i64>,
    calls: Cell<u64>,
}

impl Alarm {
    /// Makes sure that new work is taken up even if this ledger dies now.
    pub async fn watch(&self, host: &impl LedgerHost) -> Result<()> {
        self.set_by(host, host.now() + WATCHDOG).await
    }

    /// Makes sure that the alarm rings at `time` or before.
    pub async fn set_by(&self, host: &impl LedgerHost, time: i64) -> Result<()> {
        // An alarm in the past may be one that the host has given up on.
        let now = host.now();
        match self.at.get() {
            Some(at) if (now..=time).contains(&at) => Ok(()),
            Some(at) if at > time => self.set(host, time).await,
            // The alarm that this replaces may be an early one, so it may not be pushed far.
            _ => {
                let asked = Some(self.asked.get()).filter(|&asked| asked >= now);
                self.set(host, time.min(asked.unwrap_or(now + WATCHDOG))).await
            }
        }
    }

    pub async fn set(&self, host: &impl LedgerHost, time: i64) -> Result<()> {
        let call = self.calls.get() + 1;
        self.calls.set(call);
        self.at.set(None);
        self.asked.set(time);
        let set = host.within(PATIENCE_MS, host.set_alarm(time)).await;
        set.ok_or_else(|| Fault("setting the alarm took too long".into()))??;
        if self.calls.get() == call {
            self.at.set(Some(time));
        }
        Ok(())
    }
}
