//! A token's header, its claims and a key server's reply, a line each; then a signature.

#![no_main]

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use hooksill_core::{Delivery, url::Url};
use hooksill_fuzz::{Prepared, SENDERS, URL, options};
use sha2::Sha256;
use std::{fs, sync::LazyLock};

/// The senders that send a token, and the one in each's sample.
static TOKENS: LazyLock<Vec<(&Prepared, String)>> = LazyLock::new(|| {
    let token_of = |sender: &'static Prepared| {
        let body = String::from_utf8_lossy(sender.forged.body.as_deref()?);
        let texts = sender.forged.headers.iter().map(|(_, value)| &**value).chain([&*body]);
        let mut words = texts.flat_map(|text| text.split([' ', '"']));
        let token = words.find(|word| word.starts_with("eyJ") && word.matches('.').count() == 2)?;
        Some((sender, token.to_owned()))
    };
    SENDERS.iter().filter_map(token_of).collect()
});

/// They name every host that a key may come from.
static DESCRIPTIONS: LazyLock<String> = LazyLock::new(|| {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/core/senders"));
    let texts = files.into_iter().flatten().flatten().flat_map(|it| fs::read_to_string(it.path()));
    String::from_iter(texts).replace("{endpoint_id}", &options().endpoint_id.unwrap_or_default())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [sender, input @ ..] = input else { return };
    let lines = Vec::from_iter(input.splitn(4, |&byte| byte == b'\n'));
    let [header, claims, reply, signature] = lines[..] else { return };
    let (Prepared { verifier, secret, forged }, sample) =
        &TOKENS[usize::from(*sender) % TOKENS.len()];

    // An empty line keeps the sample's part. An empty signature is made with the secret: that is
    // authentic where it is shared, and a known trick where it is a public key.
    let parts = [header, claims].into_iter().zip(sample.split('.'));
    let parts =
        parts.map(|(new, old)| if new.is_empty() { old.into() } else { BASE64.encode(new) });
    let signed = Vec::from_iter(parts).join(".");
    let Ok(mac) = Hmac::<Sha256>::new_from_slice(secret.as_bytes()) else { return };
    let made = mac.chain_update(&signed).finalize().into_bytes();
    let token =
        format!("{signed}.{}", BASE64.encode(if signature.is_empty() { &made } else { signature }));

    let values = Vec::from_iter(forged.headers.iter().map(|(_, it)| it.replace(sample, &token)));
    let headers =
        Vec::from_iter(forged.headers.iter().zip(&values).map(|((name, _), it)| (&**name, &**it)));
    let body =
        String::from_utf8_lossy(forged.body.as_deref().unwrap_or_default()).replace(sample, &token);
    let delivery = Delivery { url: Some(URL), ..Delivery::post(&headers, body.as_bytes()) };
    if let Ok(verified) = verifier.verify(&delivery, 0) {
        let (_, _) = (verified.id(), verified.kind());
        assert!(verifier.sender().summary()["algorithm"] == "hmac-sha256");
        assert!(signature.is_empty() || *signature == *made);
    }
    if let Ok(key) = verifier.key_address(&delivery) {
        assert!(DESCRIPTIONS.contains(&format!("\"https://{}/", Url::split(&key.url).authority)));
    }
    if let Ok(Some(key)) = verifier.key_in(&String::from_utf8_lossy(reply), &delivery) {
        drop(verifier.with_key(&key));
    }
});
