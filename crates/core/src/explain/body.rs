//! What a body may have been before an accident.

use super::{
    cause::Accident,
    charset,
    mended::{MAX_BYTES, Mended, Visit},
    reprint,
};
use crate::{
    json::{self, BOM},
    scheme::secret,
};
use flate2::read::GzDecoder;
use std::{
    io::Read,
    ops::ControlFlow::{self, Continue},
};

const BREAK_ADDED: &str = "a line break was added to";

/// Each body that one accident, or one serialiser, could have turned into this one.
pub(super) fn each_mending<B>(body: &[u8], visit: &mut Visit<B>) -> ControlFlow<B> {
    if body.len() > MAX_BYTES {
        return Continue(());
    }
    for mend in [ends, line_endings, bom, unwrapped, charset::undo, forms] {
        visit_all(mend(body), visit)?;
    }
    // A Windows editor makes both changes, which is a likelier story than printing JSON again.
    if let Some(shorter) = body.strip_suffix(b"\r\n") {
        let accidents = vec![
            Accident::TrailingNewline(BREAK_ADDED),
            Accident::LineEndings { signed: "LF", given: "CRLF" },
        ];
        visit(Mended { accidents, bytes: replaced(shorter, b"\r\n", b"\n") })?;
    }
    reprint::each_style(body, visit)
}

/// Each likely second accident. Not every pair is tried, so that the search stays quick.
pub(super) fn each_further_mending<B>(first: &Mended, visit: &mut Visit<B>) -> ControlFlow<B> {
    let visit = &mut |second: Mended| {
        visit(Mended { accidents: [&first.accidents[..], &second.accidents].concat(), ..second })
    };
    let body = &first.bytes[..];
    match first.accidents.first() {
        // These hid the body's real shape, so anything may be underneath.
        Some(Accident::Base64 | Accident::Gzip | Accident::Bom { signed: false }) => {
            each_mending(body, visit)
        }
        Some(Accident::Charset(_)) => {
            [ends, line_endings].iter().try_for_each(|mend| visit_all(mend(body), visit))?;
            reprint::each_style(body, visit)
        }
        Some(Accident::Reserialized(_) | Accident::Escapes(_)) => {
            visit_all(ends(body).into_iter().take(1).chain(line_endings(body)), visit)
        }
        _ => [ends, line_endings, bom, forms]
            .iter()
            .try_for_each(|mend| visit_all(mend(body), visit)),
    }
}

fn visit_all<B>(
    found: impl IntoIterator<Item = (Accident, Vec<u8>)>,
    visit: &mut Visit<B>,
) -> ControlFlow<B> {
    found
        .into_iter()
        .try_for_each(|(accident, bytes)| visit(Mended { accidents: vec![accident], bytes }))
}

fn ends(body: &[u8]) -> Vec<(Accident, Vec<u8>)> {
    let (mut found, trimmed) = (Vec::new(), body.trim_ascii_end());
    let mut add = |change, bytes| found.push((Accident::TrailingNewline(change), bytes));
    if let Some(shorter) = body.strip_suffix(b"\r\n").or_else(|| body.strip_suffix(b"\n")) {
        add(BREAK_ADDED, shorter.into());
    }
    if trimmed.len() < body.len() {
        add("white space was added to", trimmed.into());
    }
    add("a line break (LF) was lost from", [body, b"\n"].concat());
    add("a line break (CRLF) was lost from", [body, b"\r\n"].concat());
    found
}

fn line_endings(body: &[u8]) -> Vec<(Accident, Vec<u8>)> {
    let change = |signed, given, bytes| (Accident::LineEndings { signed, given }, bytes);
    let lf = replaced(body, b"\r\n", b"\n");
    match (lf.len() < body.len(), memchr::memchr(b'\n', body).is_some()) {
        (true, _) => vec![
            change("CRLF", "a mixture", replaced(&lf, b"\n", b"\r\n")),
            change("LF", "CRLF", lf),
        ],
        (false, true) => vec![change("CRLF", "LF", replaced(body, b"\n", b"\r\n"))],
        (false, false) if body.contains(&b'\r') => {
            vec![change("LF", "CR", replaced(body, b"\r", b"\n"))]
        }
        (false, false) => Vec::new(),
    }
}

fn bom(body: &[u8]) -> Vec<(Accident, Vec<u8>)> {
    let without = body.strip_prefix(BOM);
    vec![(
        Accident::Bom { signed: without.is_none() },
        without.map_or_else(|| [BOM, body].concat(), Vec::from),
    )]
}

fn unwrapped(body: &[u8]) -> Vec<(Accident, Vec<u8>)> {
    let decoded = str::from_utf8(body).ok().and_then(|text| secret::base64(text).ok());
    let mut unpacked = Vec::new();
    let read = GzDecoder::new(body).take(MAX_BYTES as u64 + 1).read_to_end(&mut unpacked);
    let unpacked = read.is_ok_and(|bytes| bytes <= MAX_BYTES).then_some(unpacked);
    // As logs show a body, and as `JSON.stringify` makes it of a string.
    let quoted = Some(body.trim_ascii())
        .filter(|text| text.starts_with(b"\"") && json::first_value(text) == *text);
    let unquoted = quoted.and_then(json::scalar).map(|text| text.as_bytes().to_vec());
    [
        (Accident::Base64, decoded),
        (Accident::Gzip, unpacked),
        (Accident::Reserialized("the text inside this JSON string".into()), unquoted),
    ]
    .into_iter()
    .filter_map(|(accident, bytes)| Some((accident, bytes?)))
    .collect()
}

/// How common encoders write a form: the space, what they leave plain, and whether hex is upper case.
const FORM_STYLES: [(&str, &str, &[u8], bool); 7] = [
    ("+ for spaces, as browsers write it", "+", b"*-._", true),
    ("+ for spaces, as Go and Python write it", "+", b"-._~", true),
    ("+ for spaces, as PHP writes it", "+", b"-._", true),
    ("+ for spaces, as Ruby writes it", "+", b"*-._~", true),
    ("+ for spaces and lower-case escapes, as .NET writes it", "+", b"!()*-._", false),
    ("%20 for spaces, as in RFC 3986", "%20", b"-._~", true),
    ("%20 for spaces, as encodeURIComponent writes it", "%20", b"!'()*-._~", true),
];

fn forms(body: &[u8]) -> Vec<(Accident, Vec<u8>)> {
    if !body.contains(&b'=') || json::starts_container(body) {
        return Vec::new();
    }
    let swapped = [
        ("+ for spaces", replaced(body, b"%20", b"+")),
        ("%20 for spaces", replaced(body, b"+", b"%20")),
    ];
    let encoded = FORM_STYLES.map(|(name, space, plain, upper)| {
        let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
        let mut form = Vec::with_capacity(body.len());
        for (key, value) in form_urlencoded::parse(body) {
            for (text, end) in [(key, b'='), (value, b'&')] {
                for byte in text.bytes() {
                    match byte {
                        b' ' => form.extend(space.bytes()),
                        _ if byte.is_ascii_alphanumeric() || plain.contains(&byte) => {
                            form.push(byte)
                        }
                        _ => form.extend([
                            b'%',
                            digits[usize::from(byte >> 4)],
                            digits[usize::from(byte & 15)],
                        ]),
                    }
                }
                form.push(end);
            }
        }
        form.pop();
        (name, form)
    });
    swapped.into_iter().chain(encoded).map(|(name, bytes)| (Accident::Form(name), bytes)).collect()
}

fn replaced(bytes: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let (mut result, mut done) = (Vec::with_capacity(bytes.len()), 0);
    for at in memchr::memmem::find_iter(bytes, from) {
        result.extend_from_slice(&bytes[done..at]);
        result.extend_from_slice(to);
        done = at + from.len();
    }
    result.extend_from_slice(&bytes[done..]);
    result
}
