//! The ledger, for the shell's Durable Object.

use super::{bindings::Storage, host::Host, shell, tasks};
use crate::{host::Fault, ledger};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Ledger {
    id: Rc<str>,
    ledger: Rc<ledger::Ledger<Host<Storage>>>,
}

/// Each task answers first, and then does the work that is due.
#[wasm_bindgen]
impl Ledger {
    #[wasm_bindgen(constructor)]
    pub fn new(id: &str, storage: Storage, env: JsValue) -> Self {
        tasks::abandon(id);
        Self { id: id.into(), ledger: ledger::Ledger::new(Host::new(env, storage)).into() }
    }

    pub fn call(&self, task: u32, call: Vec<u8>) {
        let ledger = self.ledger.clone();
        tasks::start(task, Some(self.id.clone()), async move {
            refresh_secrets(&ledger).await;
            {
                let reply = ledger.handle(&{ call }).await;
                shell::reply_to_edge(&reply.line, &reply.body);
            }
            ledger.work().await;
        });
    }

    pub fn alarm(&self, task: u32) {
        let ledger = self.ledger.clone();
        tasks::start(task, Some(self.id.clone()), async move {
            refresh_secrets(&ledger).await;
            match ledger.on_alarm().await {
                Ok(()) => shell::answer(),
                Err(Fault(text)) => shell::fail(&text),
            }
            ledger.work().await;
        });
    }
}

async fn refresh_secrets(ledger: &ledger::Ledger<Host<Storage>>) {
    if ledger.host().refresh_secrets().await {
        ledger.reread_settings();
    }
}
