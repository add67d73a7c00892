#![no_main]

use hooksill_core::{Delivery, Draft, Options, Reception, Sender, Verifier, sign};
use hooksill_fuzz::URL;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(Ok(sender)) = serde_json::from_slice(input).map(|value| Sender::describe(&value)) else {
        return;
    };
    let Ok((secret, signing)) = sender.secret_from(&[7; 32]) else { return };
    let body = sender.sample_body("id", 0);
    let draft =
        Draft { body: body.as_bytes(), id: "id", timestamp: 0, url: Some(URL), endpoint_id: None };
    let Ok(signed) = sign(&sender, &signing, &draft) else { return };
    let headers = signed.header_pairs();
    let body = signed.body.as_deref().unwrap_or(draft.body);
    let delivery = Delivery { url: Some(URL), ..Delivery::post(&headers, body) };
    let is_admitted = |secret: &str| {
        let verifier = Verifier::new(sender.clone(), &[Some(secret)], Options::default());
        verifier.is_ok_and(|it| matches!(it.receive(&(), &delivery, 0), Ok(Reception::Event(_))))
    };
    // However a sender is described, its deliveries need its own key.
    if is_admitted(&secret) {
        assert!(!sender.secret_from(&[8; 32]).is_ok_and(|(other, _)| is_admitted(&other)));
    }
});
