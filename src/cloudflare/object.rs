//! The ledger, for the shell's Durable Object.

use super::{
    body::{self, Body},
    environment::Environment,
    host::Host,
    shell::HeldBody,
};
use crate::{
    host::{Fault, LedgerReply, SMALL_BODY_BYTES},
    ledger,
};
use futures_util::future::{AbortHandle, abortable};
use js_sys::Promise;
use std::{cell::RefCell, future::pending, rc::Rc};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use worker::{Env, State, Storage, web_sys, worker_sys::DurableObjectState};

type Inner = ledger::Ledger<Host<Storage>>;

/// Some work of the object with this id.
struct Work {
    object: Rc<str>,
    handle: AbortHandle,
}

thread_local! {
    static UNDER_WAY: RefCell<Vec<Rc<Work>>> = const { RefCell::new(Vec::new()) };
}

#[wasm_bindgen]
pub struct Ledger {
    id: Rc<str>,
    inner: Rc<Inner>,
}

#[wasm_bindgen]
impl Ledger {
    #[wasm_bindgen(constructor)]
    pub fn new(state: DurableObjectState, env: Env) -> Self {
        let state = State::from(state);
        let host = Host::new(Environment::new(env).into(), state.storage());
        Self { id: state.id().to_string().into(), inner: Inner::new(host).into() }
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<string | Response>")]
    pub fn call(&self, call: HeldBody) -> Promise {
        self.spawn(async |ledger| {
            refresh_secrets(ledger).await;
            Ok(reply_to_edge(ledger.handle(&Body::of_request(call)).await)?)
        })
    }

    pub fn alarm(&self) -> Promise {
        self.spawn(async |ledger| {
            refresh_secrets(ledger).await;
            ledger.on_alarm().await.map_err(|Fault(text)| JsError::new(&text))?;
            Ok(JsValue::UNDEFINED)
        })
    }

    pub fn work(&self) -> Promise {
        self.spawn(async |ledger| {
            ledger.work().await;
            Ok(JsValue::UNDEFINED)
        })
    }

    fn spawn(
        &self,
        task: impl AsyncFnOnce(&Inner) -> Result<JsValue, JsValue> + 'static,
    ) -> Promise {
        let ledger = self.inner.clone();
        let (task, handle) = abortable(async move { task(&ledger).await });
        let work = Rc::new(Work { object: self.id.clone(), handle });
        UNDER_WAY.with_borrow_mut(|all| all.push(work.clone()));
        future_to_promise(async move {
            let ended = task.await;
            UNDER_WAY.with_borrow_mut(|all| all.retain(|other| !Rc::ptr_eq(other, &work)));
            match ended {
                Ok(result) => result,
                // The promise belongs to the object that was reset, so it may not be settled.
                Err(_) => pending().await,
            }
        })
    }
}

/// When Cloudflare resets an object, nothing that its work waits for ever ends. So that work is
/// dropped when the object starts again, which frees its memory.
#[wasm_bindgen(js_name = dropWorkOf)]
pub fn drop_work_of(object: &str) {
    UNDER_WAY.with_borrow(|all| {
        all.iter().filter(|work| *work.object == *object).for_each(|work| work.handle.abort());
    });
}

async fn refresh_secrets(ledger: &Inner) {
    let host = ledger.host();
    if host.environment.refresh_secrets(host).await {
        ledger.reread_settings();
    }
}

/// A short reply is text. Any other is a `Response`, for which RPC has no limit of size.
fn reply_to_edge(LedgerReply { line, body, room }: LedgerReply) -> worker::Result<JsValue> {
    if body.is_empty() && line.len() <= SMALL_BODY_BYTES {
        return Ok(line.into());
    }
    let length = line.len() + body.len();
    let builder = worker::Response::builder().with_header("content-length", &length.to_string())?;
    let (response, _) = body::respond(builder, &line, body, room);
    Ok(web_sys::Response::from(response).into())
}
