//! What a sender is like, and made-up secrets and bodies for it.

use crate::{error::Thrown, settings::Settings};
use hooksill_core::fields::Mistake;
use wasm_bindgen::prelude::*;

/// The secret, and the one to sign with.
#[wasm_bindgen(js_name = generateSecret)]
pub fn generate_secret(settings: &str) -> Result<Vec<String>, Thrown> {
    let mut random = [0; 32];
    getrandom::fill(&mut random)
        .map_err(|_| Mistake::new("crypto", "is missing from this runtime"))?;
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
