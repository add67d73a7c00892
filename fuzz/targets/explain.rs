#![no_main]

use hooksill_core::{
    Delivery,
    explain::{Case, explain},
};
use hooksill_fuzz::{Prepared, SENDERS, URL, options, pick};

/// Enough for the likeliest repairs. Less would gain little: most of a run is spent before the search.
const EFFORT: usize = 64 * 1024;
/// One signs the body, one the URL too, and one a form. Many others take far longer to set up.
const USUAL: [&str; 3] = ["feeder", "square", "twilio"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [sender, rare, body @ ..] = input else { return };
    let usual = USUAL[usize::from(*sender) % USUAL.len()];
    let found = SENDERS.iter().find(|it| *rare != 0xff && it.verifier.sender().name == usual);
    let Prepared { verifier, secret, forged } = found.unwrap_or_else(|| pick(*sender));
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
