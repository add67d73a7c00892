//! Takes a body out of what hides its real shape.

use super::{
    cause::Accident,
    literal,
    mended::{MAX_BYTES, Mendings},
};
use crate::{
    json::{self, BOM, Children, Pointer},
    scheme::secret,
};
use flate2::read::GzDecoder;
use std::io::Read;

pub(super) const GZIP_START: &[u8] = b"\x1f\x8b";

pub(super) fn undo(body: &[u8]) -> Mendings {
    let trimmed = body.trim_ascii();
    let text = str::from_utf8(body).ok();
    [
        (Accident::Bom { signed: false }, body.strip_prefix(BOM).map(Vec::from)),
        (Accident::Base64, text.and_then(|text| secret::base64(text).ok())),
        (Accident::Gzip, unpacked(body)),
        (Accident::Printed("a JSON string that holds the signed text"), unquoted(trimmed)),
        (Accident::BufferJson, listed_bytes(trimmed)),
        (Accident::Printed("what Python's str() makes of bytes"), text.and_then(literal::bytes)),
        (
            Accident::Printed("the parsed JSON, as Python's str() or another language prints it"),
            if json::is_well_formed(body) { None } else { text.and_then(literal::as_json) },
        ),
    ]
    .into_iter()
    .filter_map(|(accident, bytes)| Some((accident, bytes?)))
    .collect()
}

fn unpacked(body: &[u8]) -> Option<Vec<u8>> {
    // A decoder takes tens of kilobytes to set up.
    if !body.starts_with(GZIP_START) {
        return None;
    }
    let mut unpacked = Vec::new();
    let read = GzDecoder::new(body).take(MAX_BYTES as u64 + 1).read_to_end(&mut unpacked);
    read.is_ok_and(|bytes| bytes <= MAX_BYTES).then_some(unpacked)
}

fn unquoted(json: &[u8]) -> Option<Vec<u8>> {
    let is_one_string = json.starts_with(b"\"") && json::first_value(json) == json;
    if !is_one_string {
        return None;
    }
    json::scalar(json).map(|text| text.as_bytes().into())
}

/// `JSON.stringify` makes `{"type":"Buffer","data":[…]}` of a `Buffer`, and `{"0":…}` of a
/// `Uint8Array`.
fn listed_bytes(json: &[u8]) -> Option<Vec<u8>> {
    let field = |name: &str| Pointer(vec![name.into()]);
    let is_buffer = field("type").text(json).is_some_and(|kind| kind == "Buffer");
    let list =
        if is_buffer { field("data").raw(json)? } else { field("0").raw(json).and(Some(json))? };
    Children::of(list).map(|(_, rest)| json::scalar(rest)?.parse().ok()).collect()
}
