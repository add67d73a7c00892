#![no_main]

use hooksill_core::{Delivery, Reception};
use hooksill_fuzz::{Prepared, URL, pick, request};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [sender, input @ ..] = input else { return };
    let Prepared { verifier, secret, .. } = pick(*sender);
    let (headers, body) = request(verifier.sender(), input);
    let delivery = Delivery { url: Some(URL), ..Delivery::post(&headers, body) };
    let is_event = matches!(verifier.receive(&(), &delivery, 0), Ok(Reception::Event(_)));
    // The fuzzer can read a token out of the comparisons that it watches.
    assert!(!is_event || headers.iter().any(|(_, value)| value.contains(secret)));
});
