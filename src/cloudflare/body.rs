//! Bodies that the shell holds: reading them, and sending them on.

use super::{bindings::Aborter, shell::HeldBody};
use crate::host::{self, Reservation, Result, SMALL_BODY_BYTES};
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::future_to_promise;
use worker::{Response, ResponseBody, ResponseBuilder};

pub struct Body {
    pub held: HeldBody,
    origin: Origin,
}

enum Origin {
    /// The shell frees a request's body, since the request may be run again.
    Request,
    Ours,
    /// With what ends the request, if it went out by `fetch`.
    Reply(Option<AbortOnDrop>),
}

/// Frees the connection of a request that timed out, or whose reply was not read to its end.
pub struct AbortOnDrop(pub Option<Aborter>);

impl Body {
    pub fn of_request(held: HeldBody) -> Self {
        Self { held, origin: Origin::Request }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self { held: HeldBody::of_bytes(Uint8Array::from(bytes)), origin: Origin::Ours }
    }

    pub fn of_reply(reply: &Response, abort: Option<AbortOnDrop>) -> Result<Self> {
        let stream =
            if let ResponseBody::Stream(stream) = reply.body() { Some(stream) } else { None };
        let length = reply.headers().get("content-length")?;
        Ok(Self {
            held: HeldBody::of_reply(stream, length.as_deref()),
            origin: Origin::Reply(abort),
        })
    }
}

impl host::Body for Body {
    fn declared_length(&self) -> Option<usize> {
        self.held.declared_length().map(|length| length as usize)
    }

    fn size(&self) -> usize {
        self.held.size()
    }

    fn is_whole(&self) -> bool {
        self.held.is_whole()
    }

    async fn receive(&self) -> Result<()> {
        self.held.receive().await?;
        Ok(())
    }

    fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size()];
        self.held.copy_to(&mut bytes);
        bytes
    }

    fn forget(&self) {
        self.held.free();
    }
}

impl Drop for Body {
    fn drop(&mut self) {
        match &mut self.origin {
            Origin::Request => return,
            // A backend whose reply has ended may still be reading the request.
            Origin::Reply(Some(abort)) if self.held.is_whole() => abort.0 = None,
            Origin::Reply(None) if !self.held.is_whole() => self.held.cancel(),
            Origin::Reply(_) | Origin::Ours => {}
        }
        self.held.free();
    }
}

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        if let Some(aborter) = &self.0 {
            aborter.abort().ok();
        }
    }
}

/// A response of `head` and then `bytes`. A large one is a stream, which keeps its `room` until the
/// promise that comes with it has ended.
pub fn respond(
    builder: ResponseBuilder,
    head: &str,
    bytes: Vec<u8>,
    room: Option<Reservation>,
) -> (Response, Option<Promise>) {
    if bytes.len() <= SMALL_BODY_BYTES {
        let bytes = if head.is_empty() { bytes } else { [head.as_bytes(), &bytes].concat() };
        return (if bytes.is_empty() { builder.empty() } else { builder.fixed(bytes) }, None);
    }
    let body = HeldBody::of_bytes(Uint8Array::from(&bytes[..]));
    let sending = body.stream_last_after(head.as_bytes());
    let response = builder.stream(sending.readable());
    let ended = sending.sent();
    let sent = future_to_promise(async move {
        ended.await?;
        drop(room);
        Ok(JsValue::UNDEFINED)
    });
    (response, Some(sent))
}
