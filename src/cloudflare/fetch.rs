//! Requests to the user's backend and alert receiver, and to senders' feeds.

use super::{
    bindings::{AbortController, Message, Stub, global_fetch, object},
    host::Host,
    reader::Reader,
    tasks::wait,
};
use crate::host::{Body, Fetch, Incoming, Outgoing, Result, Runtime};
use js_sys::{JSON, Uint8Array};
use wasm_bindgen::prelude::*;

const USER_AGENT: &str = concat!("hooksill/", env!("CARGO_PKG_VERSION"));
/// Cloudflare's own refusals are a line such as `error code: 1042`.
const CODE_BYTES: usize = 32;
const CODE_PATIENCE_MS: u64 = 50;

/// Frees the connection, whether the request timed out or its reply was not read to the end.
struct AbortOnDrop(AbortController);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl<With> Fetch for Host<With> {
    async fn fetch(&self, mut request: Outgoing<'_>) -> Result<Incoming> {
        // Firewalls block a request that has none.
        if request.headers.iter().all(|(name, _)| name != "user-agent") {
            request.headers.push(("user-agent".into(), USER_AGENT.into()));
        }
        let abort = AbortOnDrop(AbortController::new());
        let method = if request.body.is_some() { "POST" } else { "GET" };
        let body = request.body.map_or(JsValue::NULL, |body| Uint8Array::from(&body[..]).into());
        let init = object(&[
            ("method", &method.into()),
            ("headers", &JSON::parse(&serde_json::to_string(&request.headers)?)?),
            ("body", &body),
            // Following one would turn the POST into a GET, whose 200 would count as delivered.
            ("redirect", &"manual".into()),
            ("signal", &abort.0.signal()),
        ])?;
        let sent = match request.service {
            Some(service) => self.binding::<Stub>(service)?.fetch(request.url, &init)?,
            None => global_fetch(request.url, &init)?,
        };
        let reply: Message = wait(sent).await?.unchecked_into();
        let mut incoming = Incoming {
            status: reply.status(),
            retry_after: reply.headers().get("retry-after"),
            body: None,
        };
        let length = reply.headers().get("content-length").and_then(|text| text.parse().ok());
        let is_error_code =
            incoming.status >= 400 && length.is_some_and(|it: usize| it <= CODE_BYTES);
        if request.reply_limit > 0 {
            incoming.body = Reader::Streaming(reply).up_to(request.reply_limit).await?;
        } else if is_error_code {
            // The status is known, so a body that is slow or cut short may not change the outcome.
            let body = self.within(CODE_PATIENCE_MS, Reader::Streaming(reply).up_to(CODE_BYTES));
            incoming.body = body.await.and_then(Result::ok).flatten();
        }
        Ok(incoming)
    }
}
