//! What a sender is like, and made-up secrets and bodies for it.

use crate::{error::Thrown, settings::Settings};
use hooksill_core::{Sender, explain::built_in_senders, fields::ConfigError};
use wasm_bindgen::prelude::*;

/// The secret, and the one to sign with.
#[wasm_bindgen(js_name = generateSecret)]
pub fn generate_secret(settings: &str) -> Result<Vec<String>, Thrown> {
    let mut random = [0; 32];
    getrandom::fill(&mut random)
        .map_err(|_| ConfigError::new("crypto", "is missing from this runtime"))?;
    let (secret, signing) = Settings::parse(settings)?.sender()?.secret_from(&random)?;
    Ok(vec![secret, signing])
}

#[wasm_bindgen]
pub fn summarize(settings: &str) -> Result<String, Thrown> {
    Ok(Settings::parse(settings)?.sender()?.summary().to_string())
}

#[wasm_bindgen(js_name = sampleBody)]
pub fn sample_body(settings: &str, id: &str, now: f64) -> Result<String, Thrown> {
    Ok(Settings::parse(settings)?.sender()?.sample_body(id, now as i64))
}

#[wasm_bindgen(js_name = idInBody)]
pub fn id_in_body(settings: &str, body: &str) -> Result<Option<String>, Thrown> {
    Ok(Settings::parse(settings)?.sender()?.id_in_body(body.as_bytes()))
}

/// Every header that a built-in sender uses, or only those that hold its signature.
#[wasm_bindgen(js_name = headerNames)]
pub fn header_names(only_signatures: bool) -> Vec<String> {
    let of_one = |sender: &Sender| {
        let names = sender.headers().into_iter();
        let wanted = names.filter(|name| !only_signatures || sender.is_signature_header(name));
        Vec::from_iter(wanted.map(String::from))
    };
    built_in_senders().iter().flat_map(of_one).collect()
}
