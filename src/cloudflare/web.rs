//! Between the web platform's requests and responses and ours.

use super::bindings::{collect, object};
use crate::host::{LedgerReply, Response};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;
use worker::web_sys;

/// Names and values, a line each, so that they cross into wasm as one string.
pub fn header_lines(headers: &web_sys::Headers) -> String {
    collect(headers).map(|pairs| pairs.flat(1).join("\n").into()).unwrap_or_default()
}

pub fn pairs(lines: &str) -> Vec<(&str, &str)> {
    let mut lines = lines.split('\n');
    std::iter::from_fn(|| lines.next().zip(lines.next())).collect()
}

pub fn header_list(headers: &[(impl AsRef<str>, String)]) -> Array {
    headers.iter().map(|(name, value)| Array::of2(&name.as_ref().into(), &value.into())).collect()
}

pub fn response(response: Response) -> Result<web_sys::Response, JsValue> {
    let headers = header_list(&response.headers);
    let init = object(&[("status", &response.status.into()), ("headers", &headers)])?;
    let body = (!response.body.is_empty()).then(|| Uint8Array::from(&response.body[..]));
    web_sys::Response::new_with_opt_js_u8_array_and_init(body.as_ref(), init.unchecked_ref())
}

pub fn ledger_reply(reply: LedgerReply) -> Result<web_sys::Response, JsValue> {
    let init = object(&[("status", &reply.status.into())])?;
    let bytes = joined(&[reply.line.as_bytes(), &reply.body]);
    web_sys::Response::new_with_opt_js_u8_array_and_init(Some(&bytes), init.unchecked_ref())
}

pub fn joined(pieces: &[impl AsRef<[u8]>]) -> Uint8Array {
    let whole =
        Uint8Array::new_with_length(pieces.iter().map(|piece| piece.as_ref().len() as u32).sum());
    pieces.iter().map(AsRef::as_ref).fold(0, |start, piece| {
        let end = start + piece.len() as u32;
        whole.subarray(start, end).copy_from(piece);
        end
    });
    whole
}
