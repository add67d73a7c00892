//! The buffer that JavaScript writes a request into, so that a call allocates nothing for it.

use hooksill_core::Delivery;
use hooksill_wasm_plain::records::{BODY, FIRST_HEADER, METHOD, OTHER_HEADER, URL, records};
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local! {
    static INPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Grows the buffer to `bytes`, keeping what it holds, and gives its address.
#[wasm_bindgen]
pub fn reserve(bytes: usize) -> *mut u8 {
    INPUT.with_borrow_mut(|input| {
        input.resize(bytes.max(input.len()), 0);
        input.as_mut_ptr()
    })
}

pub fn with_delivery<T>(length: usize, names: &[String], run: impl FnOnce(&Delivery) -> T) -> T {
    INPUT.with_borrow(|input| {
        let mut delivery = Delivery::post(&[], &[]);
        let mut headers = Vec::with_capacity(names.len());
        for (slot, bytes) in records(input.get(..length).unwrap_or_default()) {
            let text = || str::from_utf8(bytes).unwrap_or_default();
            match slot {
                METHOD => delivery.method = text(),
                URL => delivery.url = Some(text()),
                BODY => delivery.body = bytes,
                OTHER_HEADER => headers.extend(text().split_once(':')),
                _ => headers
                    .extend(names.get(slot - FIRST_HEADER).map(|name| (name.as_str(), text()))),
            }
        }
        run(&Delivery { headers: &headers, ..delivery })
    })
}

/// The request, and the room after it.
pub fn with_room<T>(length: usize, run: impl FnOnce(&[u8], &mut [u8]) -> Option<T>) -> Option<T> {
    INPUT.with_borrow_mut(|input| {
        let (request, room) = input.split_at_mut_checked(length)?;
        run(request, room)
    })
}
