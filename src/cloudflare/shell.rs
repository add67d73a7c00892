//! What `shell/` does for Rust. Each of these stands for several crossings into JavaScript.
//!
//! The paths lead there from the build's folder.

use super::bindings::{KvNamespace, Message, Producer, Storage, Stub};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../../src/cloudflare/shell/tasks.js")]
extern "C" {
    pub fn watch(wait: u32, promise: JsValue);
    #[wasm_bindgen(js_name = startTimer)]
    pub fn start_timer(wait: u32, ms: f64);
    #[wasm_bindgen(js_name = cancelTimer)]
    pub fn cancel_timer(wait: u32);
    pub fn answer();
    pub fn fail(message: &str);
    pub fn finish();
}

#[wasm_bindgen(raw_module = "../../src/cloudflare/shell/services.js")]
extern "C" {
    #[wasm_bindgen(catch, js_name = putMark)]
    pub fn put_mark(
        kv: &KvNamespace,
        key: &str,
        value: &str,
        ttl_seconds: f64,
    ) -> Result<JsValue, JsValue>;
    /// `messages` is a JSON list.
    #[wasm_bindgen(catch)]
    pub fn enqueue(queue: &Producer, messages: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn sha256(
        head: &[u8],
        middle: &[u8],
        tail: &[u8],
        digest: &mut [u8],
    ) -> Result<bool, JsValue>;
    #[wasm_bindgen(catch)]
    pub fn query(storage: &Storage, statement: &str, parameters: &Array) -> Result<Array, JsValue>;
}

#[wasm_bindgen(raw_module = "../../src/cloudflare/shell/wire.js")]
extern "C" {
    /// `headers` are names and values, a line each.
    #[wasm_bindgen(catch)]
    pub fn respond(status: u16, headers: &str, body: JsValue) -> Result<(), JsValue>;
    pub fn joined(line: &[u8], body: &[u8]) -> Uint8Array;
    /// Gives the reply as text if it is only a line, and otherwise as a `Response`.
    #[wasm_bindgen(js_name = callLedger)]
    pub fn call_ledger(ledger: &Stub, call: &Uint8Array) -> JsValue;
    #[wasm_bindgen(js_name = replyToEdge)]
    pub fn reply_to_edge(line: &str, body: &[u8]);
}

#[wasm_bindgen(raw_module = "../../src/cloudflare/shell/pages.js")]
extern "C" {
    pub type Pages;
    #[wasm_bindgen(constructor, catch)]
    pub fn new(message: &Message) -> Result<Pages, JsValue>;
    #[wasm_bindgen(method)]
    pub fn receive(this: &Pages) -> JsValue;
    #[wasm_bindgen(method, js_name = copyTo)]
    pub fn copy_to(this: &Pages, bytes: &mut [u8]);
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    pub fn log(line: &str);
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    pub fn log_error(line: &str);
}
