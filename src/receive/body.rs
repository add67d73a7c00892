//! Reads bodies within the source's limit, and within the memory that an isolate's requests share.

use crate::{
    edge::Refusal,
    host::{Body, Runtime},
};
use futures_util::future::{Either, select};
use std::{
    cell::{Cell, RefCell},
    pin::pin,
    rc::{Rc, Weak},
};

/// Large bodies that may be held at once. Each is copied a few times on its way to the ledger,
/// and an isolate has 128 MB.
const ROOM_BYTES: usize = 25 * 1024 * 1024;
/// A body up to this size takes none of that room, so large forgeries cannot crowd out ordinary events.
pub const SMALL_BODY_BYTES: usize = 128 * 1024;
/// An upload has stalled if it takes longer than this to bring another step, so that dripping bytes
/// does not count as going on.
const STALLED_MS: i64 = 100;
const STEP_BYTES: usize = 64 * 1024;
/// This many small bodies at once may take their whole budget to arrive. More get `HURRIED_MS`.
const PATIENT_READS: usize = 128;
const HURRIED_MS: u64 = 1000;

/// The bytes that one request holds, for as long as this lives.
pub struct Reservation {
    bytes: Cell<usize>,
    /// When the last step came. `None` once the whole body has.
    stepped_at: Cell<Option<i64>>,
    is_evicted: Cell<bool>,
    /// A request that the host cancels is never dropped, so this also ends by time.
    until: i64,
}

#[derive(Default)]
pub struct BodyBudget {
    large: RefCell<Vec<Weak<Reservation>>>,
    /// The deadline of each patient read.
    patient: RefCell<Vec<Weak<i64>>>,
}

impl BodyBudget {
    pub async fn read(
        &self,
        host: &impl Runtime,
        mut body: impl Body,
        limit: usize,
        until: i64,
    ) -> Result<(Vec<u8>, Option<Rc<Reservation>>), Refusal> {
        let small = read_small(&mut body, limit);
        let bytes = match self.take_patience(host.now(), until) {
            Some(_patience) => small.await?,
            None => host.within(HURRIED_MS, small).await.ok_or(Refusal::Busy)??,
        };
        if bytes <= SMALL_BODY_BYTES {
            return Ok((body.into_bytes(), None));
        }
        let held = Rc::new(Reservation {
            bytes: bytes.into(),
            stepped_at: Some(host.now()).into(),
            is_evicted: false.into(),
            until,
        });
        self.large.borrow_mut().push(Rc::downgrade(&held));
        // One request cannot wake another, so each looks for its own eviction.
        let evicted = async {
            while !held.is_evicted.get() {
                host.sleep(STALLED_MS as u64).await;
            }
        };
        match select(pin!(self.read_rest(host, &mut body, limit, &held)), pin!(evicted)).await {
            Either::Left((read, _)) => read?,
            Either::Right(_) => return Err(Refusal::Busy),
        }
        held.stepped_at.set(None);
        Ok((body.into_bytes(), Some(held)))
    }

    fn take_patience(&self, now: i64, until: i64) -> Option<Rc<i64>> {
        let mut patient = self.patient.borrow_mut();
        patient.retain(|until| until.upgrade().is_some_and(|until| *until >= now));
        let taken = (patient.len() < PATIENT_READS).then(|| Rc::new(until))?;
        patient.push(Rc::downgrade(&taken));
        Some(taken)
    }

    async fn read_rest(
        &self,
        host: &impl Runtime,
        body: &mut impl Body,
        limit: usize,
        held: &Reservation,
    ) -> Result<(), Refusal> {
        self.make_room(host.now())?;
        while let Some(chunk) = body.receive().await? {
            let before = held.bytes.replace(within(limit, held.bytes.get() + chunk)?);
            if before / STEP_BYTES != held.bytes.get() / STEP_BYTES {
                held.stepped_at.set(Some(host.now()));
                self.make_room(host.now())?;
            }
        }
        if held.is_evicted.get() { Err(Refusal::Busy) } else { Ok(()) }
    }

    /// If there is too little, uploads that have stalled give theirs up, the longest stalled first.
    fn make_room(&self, now: i64) -> Result<(), Refusal> {
        let mut reservations = self.large.borrow_mut();
        loop {
            let counts = |held: Rc<Reservation>| held.until >= now && !held.is_evicted.get();
            reservations.retain(|held| held.upgrade().is_some_and(counts));
            let all = || reservations.iter().filter_map(Weak::upgrade);
            if all().map(|held| held.bytes.get()).sum::<usize>() <= ROOM_BYTES {
                return Ok(());
            }
            let stalled =
                all().filter(|held| held.stepped_at.get().is_some_and(|at| at + STALLED_MS < now));
            stalled
                .min_by_key(|held| held.stepped_at.get())
                .ok_or(Refusal::Busy)?
                .is_evicted
                .set(true);
        }
    }
}

/// Reads until the body ends or proves large, and gives its size so far.
async fn read_small(body: &mut impl Body, limit: usize) -> Result<usize, Refusal> {
    let mut bytes = 0;
    while bytes <= SMALL_BODY_BYTES
        && let Some(chunk) = body.receive().await?
    {
        bytes = within(limit, bytes + chunk)?;
    }
    Ok(bytes)
}

fn within(limit: usize, bytes: usize) -> Result<usize, Refusal> {
    if bytes > limit { Err(Refusal::BodyTooLarge { limit }) } else { Ok(bytes) }
}
