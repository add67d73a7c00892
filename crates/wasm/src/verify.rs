//! Verifiers live in numbered slots that JavaScript reuses, so there is nothing to free.

use crate::{error::Thrown, host, host_hash::HostHasher, input, settings::Settings};
use hooksill_core::{
    Delivery, Error, Reception, Verified, Verifier, at_once, fields::Mistake, url::public_url,
};
use serde::Serialize;
use serde_json::json;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl From<hooksill_core::Reply> for Reply {
    fn from(hooksill_core::Reply { status, headers, body }: hooksill_core::Reply) -> Self {
        Self { status, headers, body }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SenderInfo {
    name: &'static str,
    /// Those that verifying may read.
    headers: Vec<String>,
    methods: Vec<&'static str>,
    success: Reply,
    error_bodies: bool,
}

struct Slot {
    verifier: Verifier,
    headers: Vec<String>,
    /// A receiver's, as the sender knows it.
    url: Option<String>,
}

thread_local! {
    static SLOTS: RefCell<Vec<Slot>> = const { RefCell::new(Vec::new()) };
}

/// Puts a verifier in `slot`, which is in use or the next one, and describes its sender.
#[wasm_bindgen]
pub fn prepare(slot: usize, settings: &str) -> Result<String, Thrown> {
    let settings = Settings::parse(settings)?;
    let verifier = settings.verifier()?;
    let sender = verifier.sender();
    let headers: Vec<String> = sender.headers().into_iter().map(String::from).collect();
    let info = json!(SenderInfo {
        name: sender.name,
        headers: headers.clone(),
        methods: sender.methods().split(", ").collect(),
        success: sender.success.clone().into(),
        error_bodies: sender.error_bodies,
    });
    let filled = Slot { verifier, headers, url: settings.fields().text("url")?.map(String::from) };
    SLOTS.with_borrow_mut(|slots| match slots.get_mut(slot) {
        Some(used) => *used = filled,
        None => slots.push(filled),
    });
    Ok(info.to_string())
}

#[wasm_bindgen]
pub fn verify(slot: usize, length: usize, now: f64) -> Result<JsValue, Thrown> {
    with_request(slot, length, |Slot { verifier, .. }, delivery| {
        Ok(verdict(&at_once(verifier.verify_on(&HostHasher, delivery, now as i64))?, None))
    })
}

/// A verdict with its dedupe key, a reply or an offered secret as JSON, or null for a wrong method.
#[wasm_bindgen]
pub fn receive(slot: usize, length: usize, now: f64, source: &str) -> Result<JsValue, Thrown> {
    with_request(slot, length, |Slot { verifier, url, .. }, delivery| {
        let url = public_url(url.as_deref(), delivery.url.unwrap_or(""));
        let delivery = Delivery { url: Some(&url), ..*delivery };
        Ok(match at_once(verifier.receive(&HostHasher, &delivery, now as i64))? {
            Reception::Event(verified) => verdict(&verified, verified.key(source).as_deref()),
            Reception::Handshake(reply) => json!(Reply::from(reply)).to_string().into(),
            Reception::SecretOffered(secret) => json!({ "offered": secret }).to_string().into(),
            Reception::WrongMethod => JsValue::NULL,
        })
    })
}

#[wasm_bindgen(js_name = checkHeaders)]
pub fn check_headers(slot: usize, length: usize, now: f64) -> Result<(), Thrown> {
    with_request(slot, length, |Slot { verifier, .. }, delivery| {
        verifier.check_headers(delivery, now as i64)
    })
}

#[wasm_bindgen(js_name = challengeResponse)]
pub fn challenge_response(slot: usize, challenge: &str) -> Result<String, Thrown> {
    with_request(slot, 0, |Slot { verifier, .. }, _| Ok(verifier.challenge_response(challenge)))
}

#[wasm_bindgen(js_name = isChallengeResponse)]
pub fn is_challenge_response(slot: usize, challenge: &str, response: &str) -> Result<bool, Thrown> {
    with_request(slot, 0, |Slot { verifier, .. }, _| {
        Ok(verifier.is_challenge_response(challenge, response))
    })
}

fn with_request<T>(
    slot: usize,
    length: usize,
    run: impl FnOnce(&Slot, &Delivery) -> Result<T, Error>,
) -> Result<T, Thrown> {
    SLOTS.with_borrow(|slots| {
        let slot = slots.get(slot).ok_or_else(|| Mistake::new("verifier", "was not prepared"))?;
        Ok(input::with_delivery(length, &slot.headers, |delivery| run(slot, delivery))?)
    })
}

fn verdict(verified: &Verified, key: Option<&str>) -> JsValue {
    let time = verified.timestamp().map(|time| time as f64);
    host::verdict(
        verified.id(),
        verified.kind(),
        time,
        verified.secret_index(),
        verified.id_signed(),
        verified.body_signed(),
        key,
    )
}
