//! The one budget for the bodies that an isolate holds. Its edge and all of its ledgers share 128 MB.
//!
//! Small and large bodies have a pool each, so large ones never crowd out ordinary events. A holder
//! may take half of a pool, so one that is stuck does not stop the others.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// A queue's largest batch counts as small.
pub const SMALL_BODY_BYTES: usize = 256 * KIB;
const SMALL_POOL: usize = 20 * MIB;
/// Half of this holds the largest body that a source may allow, with its metadata.
const LARGE_POOL: usize = 52 * MIB;
/// One source's small bodies leave a quarter of a holder's share to the other sources.
const SMALL_SHARE_OF_SOURCE: usize = SMALL_POOL / 2 * 3 / 4;
/// A request takes about this much memory apart from its body.
const LEAST_BYTES: usize = 4 * KIB;
/// An upload that has not grown for this long gives its room up to any body that needs it.
pub const STALLED_MS: i64 = 100;
/// Once large background work has waited this long, smaller work stops overtaking it.
const OVERTAKEN_MS: i64 = 30_000;
/// A waiter that has not asked for this long has left the line.
const LEFT_MS: i64 = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    /// Deliveries, and downloads.
    Edge,
    /// A ledger's calls, and its replies.
    Ledger,
    /// Hand-overs, and pages of feeds.
    Background,
}

/// Asks for room.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub holder: Holder,
    pub source: &'a str,
    pub bytes: usize,
    /// The host never drops work that it cancels, so the room is also given back at this time.
    pub until: i64,
}

#[derive(Default)]
pub struct Budget {
    entries: RefCell<Vec<Weak<Entry>>>,
    first_in_line: Cell<Option<Waiter>>,
}

/// Large background work that found no room, and keeps asking.
#[derive(Clone, Copy)]
struct Waiter {
    bytes: usize,
    since: i64,
    asked_at: i64,
}

/// Room in the budget, for as long as this lives.
pub struct Reservation(Rc<Entry>);

struct Entry {
    holder: Holder,
    source: String,
    until: i64,
    is_large: Cell<bool>,
    bytes: Cell<usize>,
    /// When an upload last grew. `None` for a body that is whole.
    grew_at: Cell<Option<i64>>,
    is_evicted: Cell<bool>,
}

/// Which uploads a body may take its room from.
#[derive(Clone, Copy)]
enum Evicts {
    Stalled,
    Any,
}

impl Budget {
    pub fn reserve(&self, claim: Claim, now: i64) -> Option<Reservation> {
        if claim.holder == Holder::Background && claim.bytes > SMALL_BODY_BYTES {
            self.reserve_in_line(claim, now)
        } else {
            self.reserve_now(claim, now)
        }
    }

    fn reserve_now(&self, claim: Claim, now: i64) -> Option<Reservation> {
        let reservation = self.add(claim);
        self.make_room(&reservation.0, Evicts::Stalled, now).then_some(reservation)
    }

    /// Without a line, a steady flow of smaller bodies would keep the largest out for ever.
    fn reserve_in_line(&self, claim: Claim, now: i64) -> Option<Reservation> {
        let first = self.first_in_line.get().filter(|first| now < first.asked_at + LEFT_MS);
        match first {
            Some(first) if claim.bytes >= first.bytes => {}
            Some(first) if now >= first.since + OVERTAKEN_MS => return None,
            Some(_) => return self.reserve_now(claim, now),
            None => {}
        }
        let room = self.reserve_now(claim, now);
        let since = first.map_or(now, |first| first.since);
        let waiter = Waiter { bytes: claim.bytes, since, asked_at: now };
        self.first_in_line.set(room.is_none().then_some(waiter));
        room
    }

    /// Room for a delivery that has come whole. Strangers' open uploads cannot keep it out.
    pub fn reserve_first(&self, claim: Claim, now: i64) -> Option<Reservation> {
        let reservation = self.add(claim);
        self.make_room(&reservation.0, Evicts::Any, now).then_some(reservation)
    }

    /// An upload has no room until it grows. The bytes that it claims only choose its pool.
    pub fn start_upload(&self, claim: Claim) -> Reservation {
        let upload = self.add(claim);
        upload.0.bytes.set(0);
        upload
    }

    /// Says whether there is room for an upload to reach this size.
    pub fn grow(&self, Reservation(upload): &Reservation, bytes: usize, now: i64) -> bool {
        upload.bytes.set(bytes);
        upload.is_large.update(|is_large| is_large || bytes > SMALL_BODY_BYTES);
        upload.grew_at.set(Some(now));
        !upload.is_evicted.get() && self.make_room(upload, Evicts::Stalled, now)
    }

    fn add(&self, claim: Claim) -> Reservation {
        let entry = Rc::new(Entry {
            holder: claim.holder,
            source: claim.source.into(),
            until: claim.until,
            is_large: Cell::new(claim.bytes > SMALL_BODY_BYTES),
            bytes: Cell::new(claim.bytes.max(LEAST_BYTES)),
            grew_at: Cell::new(None),
            is_evicted: Cell::new(false),
        });
        self.entries.borrow_mut().push(Rc::downgrade(&entry));
        Reservation(entry)
    }

    /// Evicts uploads, the longest stalled first, until `wanted` fits. Says whether it does.
    fn make_room(&self, wanted: &Entry, evicts: Evicts, now: i64) -> bool {
        let may_evict = |entry: &Entry| match (entry.grew_at.get(), evicts) {
            (None, _) => false,
            (Some(grew_at), Evicts::Stalled) => grew_at + STALLED_MS < now,
            (Some(_), Evicts::Any) => true,
        };
        while let Some(crowd) = self.crowd(wanted, now) {
            let uploads = crowd.iter().filter(|entry| may_evict(entry));
            match uploads.min_by_key(|entry| entry.grew_at.get()) {
                Some(upload) => upload.is_evicted.set(true),
                None => return false,
            }
        }
        true
    }

    /// The entries, `wanted` among them, that together are over one of the limits.
    fn crowd(&self, wanted: &Entry, now: i64) -> Option<Vec<Rc<Entry>>> {
        let mut all = self.entries.borrow_mut();
        let counts = |entry: Rc<Entry>| entry.until >= now && !entry.is_evicted.get();
        all.retain(|entry| entry.upgrade().is_some_and(counts));

        let is_large = wanted.is_large.get();
        let pool = if is_large { LARGE_POOL } else { SMALL_POOL };
        let share_of_source = if is_large { pool } else { SMALL_SHARE_OF_SOURCE };
        let in_pool = |entry: &Entry| entry.is_large.get() == is_large;
        let of_holder = |entry: &Entry| in_pool(entry) && entry.holder == wanted.holder;
        let of_source = |entry: &Entry| of_holder(entry) && entry.source == wanted.source;
        let over = |limit: usize, is_in: &dyn Fn(&Entry) -> bool| {
            let entries = || all.iter().filter_map(Weak::upgrade).filter(|entry| is_in(entry));
            let bytes: usize = entries().map(|entry| entry.bytes.get()).sum();
            (bytes > limit).then(|| entries().collect())
        };
        over(share_of_source, &of_source)
            .or_else(|| over(pool / 2, &of_holder))
            .or_else(|| over(pool, &in_pool))
    }
}

impl Reservation {
    pub fn is_evicted(&self) -> bool {
        self.0.is_evicted.get()
    }

    /// The upload has come whole, and can no longer be evicted.
    pub fn finish_upload(&self, bytes: usize) {
        self.0.bytes.set(bytes.max(LEAST_BYTES));
        self.0.grew_at.set(None);
    }
}
