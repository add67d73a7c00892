//! The clock, chance and the log.

use super::Result;
use futures_util::future::{Either, select};
use std::pin::pin;

pub const SECOND: i64 = 1000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

pub trait Runtime {
    /// Unix milliseconds. On Cloudflare the clock moves only on I/O, so deadlines need [`Self::within`].
    fn now(&self) -> i64;

    async fn sleep(&self, ms: u64);

    fn random(&self) -> Result<[u8; 16]>;

    fn log(&self, line: &str);

    /// 0 for a time that has passed.
    fn ms_until(&self, time: i64) -> u64 {
        u64::try_from(time - self.now()).unwrap_or(0)
    }

    /// Runs `work` for at most `ms`.
    async fn within<T>(&self, ms: u64, work: impl Future<Output = T>) -> Option<T> {
        match select(pin!(work), pin!(self.sleep(ms))).await {
            Either::Left((done, _)) => Some(done),
            Either::Right(_) => None,
        }
    }
}

/// A request may be run again from its start, if another one breaks the wasm under it. These stay
/// the same, so that the second run repeats nothing and ends in time.
pub trait Restartable {
    fn arrived_at(&self) -> i64;

    /// 32 random hex digits.
    fn request_id(&self) -> Result<String>;
}
