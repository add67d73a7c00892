//! Writes a form or a query as other encoders would have.

use super::{
    cause::Accident,
    mended::{MAX_BYTES, Mendings, Rarity, replaced},
};
use crate::{
    Delivery,
    json::{self, Children},
};
use std::borrow::Cow;

type Field<'a> = (Cow<'a, str>, Cow<'a, str>);

/// How common encoders write a form: the space, what they leave plain, and whether hex is upper case.
const STYLES: [(&str, &str, &[u8], bool); 8] = [
    ("+ for spaces, as browsers write it", "+", b"*-._", true),
    ("+ for spaces, as Go and Python write it", "+", b"-._~", true),
    ("+ for spaces, as PHP writes it", "+", b"-._", true),
    ("+ for spaces, as Ruby writes it", "+", b"*-._~", true),
    ("+ for spaces and lower-case escapes, as .NET writes it", "+", b"!()*-._", false),
    ("%20 for spaces, as in RFC 3986", "%20", b"-._~", true),
    ("%20 for spaces, as encodeURIComponent writes it", "%20", b"!'()*-._~", true),
    ("%20 for spaces, as encodeURI writes it", "%20", b"!$'()*,-./:;?@_~", true),
];

const USUAL_FIELD: &str = "payload";
const OTHER_FIELDS: [&str; 5] = ["data", "json", "body", "event", "message"];

/// The same fields in each other spelling, with its name.
pub(super) fn spellings(form: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let mut all = vec![
        ("+ for spaces", replaced(form, b"%20", b"+")),
        ("%20 for spaces", replaced(form, b"+", b"%20")),
    ];
    all.extend(in_each_style(&Vec::from_iter(form_urlencoded::parse(form))));
    all
}

pub(super) fn reencoded(body: &[u8]) -> Mendings {
    let Some(equals) = body.iter().position(|&byte| byte == b'=') else { return Vec::new() };
    let name = &body[..equals];
    let value = &body[equals + 1..];
    if json::starts_container(body) {
        Vec::new()
    } else if json::starts_container(value) && json::is_well_formed(value) {
        // The value was decoded whole, so its `&` and `+` are its own.
        named(in_each_style(&[(String::from_utf8_lossy(name), String::from_utf8_lossy(value))]))
    } else {
        named(spellings(body))
    }
}

/// A form that was parsed, and then printed as JSON.
pub(super) fn of_object(body: &[u8]) -> Mendings {
    let fields: Option<Vec<_>> = Children::of(body.trim_ascii())
        .map(|(key, rest)| Some((json::scalar(key?)?, json::scalar(rest)?)))
        .collect();
    fields.filter(|it| !it.is_empty()).map(|it| named(in_each_style(&it))).unwrap_or_default()
}

fn named(spellings: Vec<(&'static str, Vec<u8>)>) -> Mendings {
    spellings.into_iter().map(|(style, bytes)| (Accident::Form(style), bytes)).collect()
}

/// That JSON came out of a form is likely only where the request says that it has one.
pub(super) fn rarity_of_unwrapping(delivery: &Delivery) -> Rarity {
    let is_form = |kind: &str| kind.to_ascii_lowercase().contains("form-urlencoded");
    if delivery.header_values("content-type").any(is_form) { 1 } else { 4 }
}

pub(super) fn in_usual_field(body: &[u8]) -> Mendings {
    in_fields(&[USUAL_FIELD], body)
}

pub(super) fn in_other_fields(body: &[u8]) -> Mendings {
    // Forty copies at three times the size are held at once, so the body must be smaller than usual.
    const LARGEST_BODY: usize = MAX_BYTES / 16;
    if body.len() < LARGEST_BODY { in_fields(&OTHER_FIELDS, body) } else { Vec::new() }
}

fn in_fields(names: &[&'static str], body: &[u8]) -> Mendings {
    let unnamed = match str::from_utf8(body) {
        Ok(json) if json::starts_container(body) => in_each_style(&[("".into(), json.into())]),
        _ => Vec::new(),
    };
    let each = names.iter().flat_map(|name| unnamed.iter().map(move |(_, rest)| (name, rest)));
    each.map(|(name, rest)| (Accident::FormUnwrapped(name), [name.as_bytes(), rest].concat()))
        .collect()
}

/// Styles that give the same bytes are left out.
fn in_each_style(fields: &[Field]) -> Vec<(&'static str, Vec<u8>)> {
    let mut all = Vec::new();
    for (name, space, plain, upper) in STYLES {
        let digits = if upper { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
        let mut form = Vec::new();
        for (text, end) in fields.iter().flat_map(|(key, value)| [(key, b'='), (value, b'&')]) {
            for byte in text.bytes() {
                match byte {
                    b' ' => form.extend(space.bytes()),
                    _ if byte.is_ascii_alphanumeric() || plain.contains(&byte) => form.push(byte),
                    _ => {
                        let [high, low] = [byte >> 4, byte & 15].map(|it| digits[usize::from(it)]);
                        form.extend([b'%', high, low]);
                    }
                }
            }
            form.push(end);
        }
        form.pop();
        if all.iter().all(|(_, known)| *known != form) {
            all.push((name, form));
        }
    }
    all
}
