//! The few things on Cloudflare that the `worker` crate has no binding for.

use js_sys::{Function, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Workflow;
    #[wasm_bindgen(method, catch, js_name = createBatch)]
    pub fn create_batch(this: &Workflow, instances: &JsValue) -> Result<Promise, JsValue>;

    /// A namespace of Durable Objects.
    pub type Jurisdictions;
    #[wasm_bindgen(method, catch)]
    pub fn jurisdiction(this: &Jurisdictions, name: &str) -> Result<JsValue, JsValue>;

    /// A ledger's stub.
    pub type LedgerRpc;
    /// A compatibility date before 2024-04-03 has no RPC.
    #[wasm_bindgen(method, getter, js_name = call)]
    pub fn call_method(this: &LedgerRpc) -> Option<Function>;
    #[wasm_bindgen(method, catch)]
    pub fn call(this: &LedgerRpc, call: &Uint8Array) -> Result<JsValue, JsValue>;

    /// An `AbortController`. One whose object was reset throws, which the crate's does not catch.
    pub type Aborter;
    #[wasm_bindgen(method, catch)]
    pub fn abort(this: &Aborter) -> Result<(), JsValue>;
}
