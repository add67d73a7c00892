//! Runs the suite on the Worker's own `Sql`. It takes those files by path, since a second build of
//! the whole Worker would take over a minute.

#![cfg(target_arch = "wasm32")]

#[path = "../../src/host"]
#[allow(dead_code, reason = "the Worker uses the rest")]
mod host {
    mod fault;
    mod sql;
    pub use {fault::*, sql::*};
}
#[path = "../../src/cloudflare/sql.rs"]
mod storage;
mod suite;

use host::{Cell, Fault, MAX_SQL_INTEGER, Result, Sql};
use wasm_bindgen::prelude::*;
use worker::{State, Storage, worker_sys::DurableObjectState};

impl From<worker::Error> for Fault {
    fn from(error: worker::Error) -> Self {
        Self(error.to_string())
    }
}

#[wasm_bindgen(js_name = caseNames)]
pub fn case_names() -> Vec<String> {
    suite::cases::<Storage>().into_iter().map(|(name, _)| name.into()).collect()
}

#[wasm_bindgen(js_name = runCase)]
pub fn run_case(index: usize, state: DurableObjectState) -> Result<(), String> {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
    let (_, case) = suite::cases()[index];
    case(&State::from(state).storage()).map_err(|Fault(text)| text)
}
