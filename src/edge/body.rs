//! Reads bodies within the source's limit, and within the memory that an isolate's requests share.

use super::answer::Refusal;
use crate::host::Body;
use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

/// Large bodies that may be held at once. Each is copied a few times on its way to the ledger,
/// and an isolate has 128 MB.
const ROOM_BYTES: usize = 25 * 1024 * 1024;
/// A body up to this size is never shed, so large forgeries cannot crowd out ordinary events.
pub const SMALL_BODY_BYTES: usize = 128 * 1024;

/// The bytes that one request holds, for as long as this lives.
pub struct Reservation {
    bytes: Cell<usize>,
    /// A request that the host cancels is never dropped, so this also ends by time.
    until: i64,
}

#[derive(Default)]
pub struct BodyBudget(RefCell<Vec<Weak<Reservation>>>);

impl BodyBudget {
    pub async fn read(
        &self,
        mut body: impl Body,
        limit: usize,
        (now, until): (i64, i64),
    ) -> Result<(Vec<u8>, Rc<Reservation>), Refusal> {
        let held = Rc::new(Reservation { bytes: Cell::new(0), until });
        while let Some(chunk) = body.receive().await? {
            let before = held.bytes.replace(held.bytes.get().saturating_add(chunk));
            if held.bytes.get() > limit {
                return Err(Refusal::BodyTooLarge { limit });
            }
            if held.bytes.get() > SMALL_BODY_BYTES {
                if before <= SMALL_BODY_BYTES {
                    self.0.borrow_mut().push(Rc::downgrade(&held));
                }
                if self.total(now) > ROOM_BYTES {
                    return Err(Refusal::Busy);
                }
            }
        }
        Ok((body.into_bytes(), held))
    }

    fn total(&self, now: i64) -> usize {
        let mut reservations = self.0.borrow_mut();
        reservations.retain(|held| held.upgrade().is_some_and(|held| held.until >= now));
        reservations.iter().filter_map(Weak::upgrade).map(|held| held.bytes.get()).sum()
    }
}
