use crate::{
    error::{self, Thrown},
    host_hash::HostHasher,
    settings::Settings,
};
use base64::{Engine, engine::general_purpose::STANDARD};
use hooksill_core::{
    Delivery, Error, Verifier,
    explain::{Case, Cause, FULL_EFFORT, explain_with, is_guess, likeliest_senders},
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn explain(settings: &str, body: &[u8], now: f64) -> Result<String, Thrown> {
    with_case(settings, body, now, |case| Ok(explanation(case)))
}

/// A description, or null.
#[wasm_bindgen]
pub fn discover(settings: &str, body: &[u8]) -> Result<String, Thrown> {
    with_case(settings, body, 0.0, |case| {
        Ok(json!(hooksill_core::explain::discover(&HostHasher, &case)))
    })
}

/// The `address` of the key that a request names, and that `key` if `reply` came from there.
#[wasm_bindgen(js_name = keyByHand)]
pub fn key_by_hand(settings: &str, body: &[u8], reply: &str) -> Result<String, Thrown> {
    let sender = Settings::parse(settings)?.sender()?;
    with_case(settings, body, 0.0, |Case { options, delivery, .. }| {
        let verifier = Verifier::new(sender, &[], options)?;
        let (address, key) = (verifier.key_address(&delivery)?, verifier.key_in(reply, &delivery)?);
        Ok(json!({ "address": address, "key": key }))
    })
}

/// Whether a request bears the marks of the sender. It proves nothing.
#[wasm_bindgen(js_name = mayHaveSent)]
pub fn may_have_sent(settings: &str, body: &[u8]) -> Result<String, Thrown> {
    with_case(settings, body, 0.0, |Case { sender, delivery, .. }| {
        Ok(json!(sender.is_some_and(|sender| {
            sender.may_have_sent(delivery.headers, Some(body))
                || delivery.url.is_some_and(|url| sender.has_secret_in(url))
        })))
    })
}

fn with_case(
    settings: &str,
    body: &[u8],
    now: f64,
    answer: impl FnOnce(Case) -> Result<Value, Error>,
) -> Result<String, Thrown> {
    let settings = Settings::parse(settings)?;
    let fields = settings.fields();
    let pairs = fields.get("headers").and_then(Value::as_array).into_iter().flatten();
    let headers: Vec<_> = pairs.filter_map(|pair| pair[0].as_str().zip(pair[1].as_str())).collect();
    let method = fields.text("method")?.unwrap_or("POST");
    let case = Case {
        sender: fields.get("sender").map(|_| settings.sender()).transpose()?,
        secrets: &settings.secrets(),
        options: settings.options()?,
        delivery: Delivery { method, url: fields.text("url")?, headers: &headers, body },
        now: now as i64,
        effort: FULL_EFFORT,
    };
    Ok(answer(case)?.to_string())
}

fn explanation(mut case: Case) -> Value {
    let fitting = if case.sender.is_none() { likeliest_senders(&case) } else { Vec::new() };
    case.sender = case.sender.or_else(|| fitting.first().map(|&sender| sender.clone()));
    let found = explain_with(&HostHasher, &case);
    let is_repaired = found.signed_body.is_some() || found.signed_url.is_some();
    json!({
        "valid": found.error.is_none(),
        "code": found.error.as_ref().map(|error| error.code()),
        "message": found.error.as_ref().map(error::message),
        "sender": found.sender,
        "alike": (fitting.len() > 1).then(|| Value::from_iter(fitting[1..].iter().map(|it| it.name))),
        "guessed": fitting.first().map(|sender| is_guess(sender, &case.delivery)),
        "causes": found.causes.iter().map(Cause::json).collect::<Value>(),
        "authentic": found.event.is_some(),
        "time": found.time.map(|time| json!({
            "timestamp": time.timestamp,
            "ageSeconds": time.age_seconds,
            "tolerance": time.tolerance,
            "fresh": time.is_fresh(),
        })),
        "event": found.event.map(|event| json!({
            "id": event.id,
            "type": event.kind,
            "secretIndex": event.secret_index,
            "idSigned": event.id_signed,
            "bodySigned": event.body_signed,
        })),
        "steps": found.steps.map(|steps| json!({
            "key": steps.key,
            "content": STANDARD.encode(steps.content),
            "contentBytes": steps.content_bytes,
            "comparison": steps.comparison,
        })),
        "signed": is_repaired.then(|| json!({
            "body": found.signed_body.map(|body| STANDARD.encode(body)),
            "url": found.signed_url,
        })),
    })
}
