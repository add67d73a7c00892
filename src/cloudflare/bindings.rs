//! The few methods that we call on Cloudflare's objects. Most give a promise, for `tasks::wait`.

use crate::host::Fault;
use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    pub type Context;

    /// A request or a response.
    pub type Message;
    #[wasm_bindgen(method, getter)]
    pub fn status(this: &Message) -> u16;
    #[wasm_bindgen(method, getter)]
    pub fn headers(this: &Message) -> Headers;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    pub fn array_buffer(this: &Message) -> Result<JsValue, JsValue>;

    pub type Headers;
    #[wasm_bindgen(method)]
    pub fn get(this: &Headers, name: &str) -> Option<String>;

    pub type AbortController;
    #[wasm_bindgen(constructor)]
    pub fn new() -> AbortController;
    #[wasm_bindgen(method, getter)]
    pub fn signal(this: &AbortController) -> JsValue;
    #[wasm_bindgen(method)]
    pub fn abort(this: &AbortController);

    pub type KvNamespace;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &KvNamespace, key: &str) -> Result<JsValue, JsValue>;

    /// Like KV, but its methods need not give promises.
    pub type TenantStore;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &TenantStore, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn put(
        this: &TenantStore,
        key: &str,
        value: &str,
        options: &Object,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn delete(this: &TenantStore, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn list(this: &TenantStore, options: &Object) -> Result<JsValue, JsValue>;

    pub type StoredSecret;
    #[wasm_bindgen(method, catch)]
    pub fn get(this: &StoredSecret) -> Result<JsValue, JsValue>;

    pub type Producer;

    pub type Workflow;
    #[wasm_bindgen(method, catch, js_name = createBatch)]
    pub fn create_batch(this: &Workflow, instances: &JsValue) -> Result<JsValue, JsValue>;

    pub type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    pub fn get_by_name(this: &Namespace, name: &str) -> Result<Stub, JsValue>;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    pub fn get_near(this: &Namespace, name: &str, options: &Object) -> Result<Stub, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn jurisdiction(this: &Namespace, name: &str) -> Result<Namespace, JsValue>;

    /// A Durable Object, or a service.
    pub type Stub;
    #[wasm_bindgen(method, catch)]
    pub fn fetch(this: &Stub, url: &str, init: &Object) -> Result<JsValue, JsValue>;

    pub type Storage;
    #[wasm_bindgen(method, getter)]
    pub fn sql(this: &Storage) -> Database;
    #[wasm_bindgen(method, catch, js_name = getAlarm)]
    pub fn get_alarm(this: &Storage) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    pub fn set_alarm(this: &Storage, at: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    pub fn transaction_sync(
        this: &Storage,
        work: &mut dyn FnMut() -> Result<(), JsValue>,
    ) -> Result<(), JsValue>;

    pub type Database;
    #[wasm_bindgen(method, getter, js_name = databaseSize)]
    pub fn size(this: &Database) -> f64;

    #[wasm_bindgen(catch, js_name = fetch)]
    pub fn global_fetch(url: &str, init: &Object) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(js_name = String)]
    fn to_text(value: &JsValue) -> String;
}

pub fn property(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or_default()
}

pub fn object(entries: &[(&str, &JsValue)]) -> Result<Object, JsValue> {
    let object = Object::new();
    for (name, value) in entries {
        Reflect::set(&object, &(*name).into(), value)?;
    }
    Ok(object)
}

impl From<JsValue> for Fault {
    fn from(error: JsValue) -> Self {
        Self(to_text(&error))
    }
}
