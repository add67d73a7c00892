//! The ledger's one alarm. Setting it is a paid write, so it is set only when it must come sooner.

use crate::host::{Fault, LedgerHost, Result, SECOND};
use std::cell::Cell;

/// How soon the alarm rings if the work that is under way dies.
pub const WATCHDOG: i64 = 10 * SECOND;
const PATIENCE_MS: u64 = 5000;

#[derive(Clone, Copy, Default)]
enum Known {
    /// After a restart, until the host has been asked.
    #[default]
    NotAsked,
    Unset,
    At(i64),
    /// A call to set it for this time is under way, or has failed.
    Setting(i64),
}

#[derive(Default)]
pub struct Alarm {
    known: Cell<Known>,
    calls: Cell<u64>,
    rings: Cell<u64>,
}

impl Alarm {
    pub fn has_rung(&self, now: i64) {
        self.rings.update(|rings| rings + 1);
        // Only a call for a later time can still leave an alarm that matters.
        if !matches!(self.known.get(), Known::Setting(at) if at > now) {
            self.calls.update(|calls| calls + 1);
            self.known.set(Known::Unset);
        }
    }

    pub fn rings(&self) -> u64 {
        self.rings.get()
    }

    /// An alarm in the past may be one that the host has given up on.
    pub fn rings_by(&self, time: i64, now: i64) -> bool {
        matches!(self.known.get(), Known::At(at) if (now..=time).contains(&at))
    }

    /// Makes sure that the alarm rings at `time` or before.
    pub async fn set_by(&self, host: &impl LedgerHost, time: i64) -> Result<()> {
        if let Known::NotAsked = self.known.get()
            && let Some(Ok(at)) = host.within(PATIENCE_MS, host.alarm()).await
            && let Known::NotAsked = self.known.get()
        {
            self.known.set(at.map_or(Known::Unset, Known::At));
        }
        let now = host.now();
        let time = match self.known.get() {
            _ if self.rings_by(time, now) => return Ok(()),
            Known::Unset => time,
            Known::At(at) | Known::Setting(at) if at >= now => time.min(at),
            // The alarm that this replaces may be an early one, so it may not be pushed far.
            _ => time.min(now + WATCHDOG),
        };
        let call = self.calls.get() + 1;
        self.calls.set(call);
        self.known.set(Known::Setting(time));
        let set = host.within(PATIENCE_MS, host.set_alarm(time)).await;
        set.ok_or_else(|| Fault("setting the alarm took too long".into()))??;
        if self.calls.get() == call {
            self.known.set(Known::At(time));
        }
        Ok(())
    }
}
