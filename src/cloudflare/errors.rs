//! JavaScript's errors as faults. A user's code may throw any value, so nothing here may throw.

use crate::host::{CallFault, Fault};
use js_sys::Reflect;
use wasm_bindgen::prelude::*;
use worker::KvError;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = String)]
    fn to_text(value: &JsValue) -> Result<String, JsValue>;
}

impl From<JsValue> for Fault {
    fn from(error: JsValue) -> Self {
        Self(to_text(&error).unwrap_or_else(|_| "a value that has no text was thrown".into()))
    }
}

impl From<worker::Error> for Fault {
    fn from(error: worker::Error) -> Self {
        JsValue::from(error).into()
    }
}

impl From<KvError> for Fault {
    fn from(error: KvError) -> Self {
        JsValue::from(error).into()
    }
}

impl From<JsValue> for CallFault {
    fn from(error: JsValue) -> Self {
        let flag = |name: &str| Reflect::get(&error, &name.into()).is_ok_and(|it| it.is_truthy());
        // Another try would only add to an overload.
        Self { is_retryable: flag("retryable") && !flag("overloaded"), fault: error.into() }
    }
}

impl From<worker::Error> for CallFault {
    fn from(error: worker::Error) -> Self {
        JsValue::from(error).into()
    }
}
