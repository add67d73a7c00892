use hooksill_core::{Error, fields::ConfigError};
use wasm_bindgen::JsValue;

pub const FEATURE_OFF: &str = "feature_off";

pub struct Thrown(Error);

impl<E: Into<Error>> From<E> for Thrown {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        // JavaScript then turns to the build that has every feature.
        let code = if let Error::FeatureOff { .. } = error { FEATURE_OFF } else { error.code() };
        vec![code.to_owned(), message(&error)].into()
    }
}

/// JavaScript spells two options its own way.
pub fn message(error: &Error) -> String {
    match error {
        Error::NoVerifyToken => "`verifyToken` is needed for this sender's handshake".into(),
        Error::InvalidScheme(ConfigError { key, problem }) if key == "endpoint_id" => {
            ConfigError::new("endpointId", problem).to_string()
        }
        other => other.to_string(),
    }
}
