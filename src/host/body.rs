//! Bodies that the host holds. They stay outside the wasm, whose memory never shrinks.

use super::{
    Result,
    budget::{Budget, Claim, Reservation},
    runtime::Runtime,
};

/// One wait brings this much of a body at most. The first brings a quarter of it.
pub const STEP_BYTES: usize = 64 * 1024;
/// One request cannot wake another, so one that waits for room looks again this often.
const LOOK_AGAIN_MS: u64 = 20;

pub trait Body {
    /// The length that came with the body, which may be untrue.
    fn declared_length(&self) -> Option<usize>;

    /// The bytes that have come so far.
    fn size(&self) -> usize;

    fn is_whole(&self) -> bool;

    /// Waits for the next step.
    async fn receive(&self) -> Result<()>;

    /// A copy of what has come.
    fn to_vec(&self) -> Vec<u8>;

    /// Frees what has come, which still counts in the size.
    fn forget(&self);

    /// The whole body, or `None` if it is over the limit.
    async fn up_to(&self, limit: usize) -> Result<Option<Vec<u8>>> {
        while !self.is_whole() && self.size() <= limit {
            self.receive().await?;
        }
        Ok((self.size() <= limit).then(|| self.to_vec()))
    }

    /// Reads to the end and keeps nothing. Says whether the end came within the limit.
    async fn skip(&self, limit: usize) -> Result<bool> {
        while !self.is_whole() && self.size() <= limit {
            self.receive().await?;
            self.forget();
        }
        Ok(self.size() <= limit)
    }
}

pub trait Bodies: Runtime {
    type Body: Body;

    /// Gives the host a body of our own to hold.
    fn hold(&self, bytes: &[u8]) -> Self::Body;

    /// The isolate's one budget.
    fn budget(&self) -> &Budget;

    async fn wait_for_room(&self, claim: Claim<'_>, patience_ms: u64) -> Option<Reservation> {
        let reserve = async {
            loop {
                if let Some(room) = self.budget().reserve(claim, self.now()) {
                    return room;
                }
                self.sleep(LOOK_AGAIN_MS).await;
            }
        };
        self.within(patience_ms, reserve).await
    }
}
