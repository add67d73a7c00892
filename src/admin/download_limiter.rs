//! Only a ledger can tell a wrong path to a body, so each isolate rations the downloads that fail.

use crate::host::SECOND;
use std::cell::Cell;

const PER_SECOND: u32 = 20;

#[derive(Default)]
pub struct DownloadLimiter {
    second: Cell<i64>,
    /// The downloads begun in that second that have not proved right.
    unproven: Cell<u32>,
}

impl DownloadLimiter {
    /// Says whether another download may begin.
    pub fn take(&self, now: i64) -> bool {
        if self.second.replace(now / SECOND) != now / SECOND {
            self.unproven.set(0);
        }
        let has_room = self.unproven.get() < PER_SECOND;
        if has_room {
            self.unproven.update(|unproven| unproven + 1);
        }
        has_room
    }

    pub fn give_back(&self) {
        self.unproven.update(|unproven| unproven.saturating_sub(1));
    }
}
