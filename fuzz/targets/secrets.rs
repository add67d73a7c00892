#![no_main]

use hooksill_core::{Delivery, Draft, Options, Verifier, sign};
use hooksill_fuzz::{URL, pick};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [sender, secret @ ..] = input else { return };
    let (sender, secret) = (pick(*sender).verifier.sender(), String::from_utf8_lossy(secret));
    let body = sender.sample_body("id", 0);
    let draft =
        Draft { body: body.as_bytes(), id: "id", timestamp: 0, url: Some(URL), endpoint_id: None };
    let verifier = Verifier::new(sender.clone(), &[Some(&secret)], Options::default());
    let (Ok(verifier), Ok(signed)) = (verifier, sign(sender, &secret, &draft)) else { return };

    let headers = signed.header_pairs();
    let body = signed.body.as_deref().unwrap_or(draft.body);
    let verdict = verifier
        .verify(&Delivery { url: signed.url.as_deref(), ..Delivery::post(&headers, body) }, 0);
    let is_hmac =
        sender.summary()["algorithm"].as_str().is_some_and(|name| name.starts_with("hmac"));
    assert!(verdict.is_ok() || !is_hmac, "{verdict:?}");
});
