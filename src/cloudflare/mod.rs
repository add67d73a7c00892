//! The entry points, which Cloudflare calls through the JavaScript in `shell/`.

mod bindings;
mod fetch;
mod host;
mod object;
mod prepared;
mod reader;
mod shell;
mod sql;
mod tasks;
mod tenants;

use crate::{
    host::{Fault, Request, Response},
    receive::SMALL_BODY_BYTES,
    routes::Isolate,
};
use bindings::{Context, Message};
use host::Host;
use js_sys::{Object, Uint8Array};
use prepared::Prepared;
use reader::Reader;
use std::{cell::RefCell, rc::Rc};
use wasm_bindgen::prelude::*;

/// An isolate can outlive a change of secrets, so this is kept with the `env` it was made from.
struct Kept {
    env: JsValue,
    prepared: Rc<Prepared>,
    edge: Option<Rc<Isolate>>,
}

thread_local! {
    static KEPT: RefCell<Option<Kept>> = const { RefCell::new(None) };
}

fn host(env: JsValue, with: Option<Context>) -> Host {
    KEPT.with_borrow_mut(|kept| match kept {
        Some(kept) if Object::is(&kept.env, &env) => {
            Host { env, with, prepared: kept.prepared.clone() }
        }
        _ => {
            let host = Host::new(env.clone(), with);
            *kept = Some(Kept { env, prepared: host.prepared.clone(), edge: None });
            host
        }
    })
}

async fn edge(host: &Host) -> Rc<Isolate> {
    let has_changed = host.refresh_secrets().await;
    let new = || Rc::new(Isolate::new(host));
    KEPT.with_borrow_mut(|kept| match kept {
        Some(kept) if Rc::ptr_eq(&kept.prepared, &host.prepared) => {
            kept.edge.take_if(|_| has_changed);
            kept.edge.get_or_insert_with(new).clone()
        }
        _ => new(),
    })
}

/// `head` has a line each for the base, the method, the URL, and each header's name and value.
#[wasm_bindgen]
pub fn fetch(task: u32, head: String, request: Message, env: JsValue, context: Context) {
    tasks::start(task, None, async move {
        let host = host(env, Some(context));
        let edge = edge(&host).await;
        let report = {
            let head = { head };
            let mut lines = head.split('\n');
            let [base, method, url] = [(); 3].map(|()| lines.next().unwrap_or_default());
            let headers = Vec::from_iter(std::iter::from_fn(|| lines.next().zip(lines.next())));
            let head = Request { method, url, base, headers: &headers };
            let is_small = head.declared_length().is_some_and(|it| it <= SMALL_BODY_BYTES);
            let body = if is_small { Reader::Whole(request) } else { Reader::Streaming(request) };
            let (response, report) = edge.answer(&host, &head, body).await;
            respond(response);
            report
        };
        if let Some(report) = report {
            Box::pin(edge.report(&host, report)).await;
        }
    });
}

fn respond(Response { status, headers, body }: Response) {
    let lines = Vec::from_iter(headers.iter().flat_map(|(name, value)| [*name, value]));
    // Text crosses more cheaply, but would be given a content type where it has none.
    let is_typed = headers.iter().any(|(name, _)| *name == "content-type");
    let body = match str::from_utf8(&body) {
        Ok("") => JsValue::NULL,
        Ok(text) if is_typed && text.len() <= SMALL_BODY_BYTES => text.into(),
        _ => Uint8Array::from(&body[..]).into(),
    };
    if let Err(error) = shell::respond(status, &lines.join("\n"), body) {
        shell::fail(&Fault::from(error).0);
    }
}

#[wasm_bindgen]
pub fn scheduled(task: u32, env: JsValue) {
    tasks::start(task, None, async move {
        let host = host(env, None);
        edge(&host).await.cron(&host).await;
        shell::answer();
    });
}

#[wasm_bindgen(start)]
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| shell::log_error(&panic.to_string())));
}
