#![no_main]

use hooksill_core::{
    Delivery,
    explain::{Case, explain},
};
use hooksill_fuzz::{Prepared, URL, options, pick};

/// Enough for the likeliest repairs. The search costs more than all else, and is the same for any input.
const EFFORT: usize = 96 * 1024;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [sender, body @ ..] = input else { return };
    let Prepared { verifier, secret, forged } = pick(*sender);
    let headers = forged.header_pairs();
    let found = explain(&Case {
        sender: Some(verifier.sender().clone()),
        secrets: &[Some(secret)],
        options: options(),
        delivery: Delivery {
            url: str::from_utf8(body).ok().or(Some(URL)),
            ..Delivery::post(&headers, body)
        },
        now: 0,
        effort: EFFORT,
    });
    // The fuzzer can read a token out of the comparisons that it watches.
    let has_secret = String::from_utf8_lossy(body).contains(secret);
    assert!(has_secret || found.error.is_some() && found.causes.iter().all(|cause| !cause.proven));
});
