//! Prints JSON as other serialisers would have. Numbers are copied, never parsed.

use super::{
    cause::Accident,
    mended::{MAX_BYTES, Mended, Visit},
};
use crate::json::{self, Children};
use std::{
    borrow::Cow,
    io::Write,
    ops::ControlFlow::{self, Continue},
};

const MAX_DEPTH: usize = 64;

/// Where white space goes.
struct Layout {
    name: &'static str,
    indent: Option<&'static str>,
    comma: &'static str,
    colon: &'static str,
}

const fn indented(name: &'static str, indent: &'static str) -> Layout {
    Layout { name, indent: Some(indent), comma: ",", colon: ": " }
}

const COMPACT: Layout = Layout { name: "compact", indent: None, comma: ",", colon: ":" };
const SPACED: Layout = Layout {
    name: "on one line, with spaces after commas and colons",
    indent: None,
    comma: ", ",
    colon: ": ",
};
const TWO: Layout = indented("indented by two spaces", "  ");
const FOUR: Layout = indented("indented by four spaces", "    ");
const TAB: Layout = indented("indented by tabs", "\t");

/// Which characters of a string are escaped, besides those that must be.
struct Escapes {
    name: &'static str,
    /// Written as `\uXXXX`.
    coded: fn(char) -> bool,
    slash: bool,
    upper: bool,
}

const fn coding(name: &'static str, coded: fn(char) -> bool) -> Escapes {
    Escapes { name, coded, slash: false, upper: false }
}

const JAVASCRIPT: Escapes =
    coding("with plain characters, as JavaScript and Ruby write them", |_| false);
const PYTHON: Escapes = coding("with \\uXXXX outside ASCII, as Python writes them", |c| c > '~');
const GO: Escapes =
    coding("with \\u003c for <, and likewise > and &, as Go and Rails write them", |c| {
        matches!(c, '<' | '>' | '&' | '\u{2028}' | '\u{2029}')
    });
const GSON: Escapes = coding("with \\uXXXX for < > & = and ', as Gson writes them", |c| {
    (GO.coded)(c) || matches!(c, '=' | '\'')
});
const NEWTONSOFT: Escapes =
    coding("with \\uXXXX for line separators, as Json.NET writes them", |c| {
        matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}')
    });
const SLASHES: Escapes = Escapes { slash: true, ..coding("with \\/ for /", |_| false) };
const PHP: Escapes = Escapes {
    slash: true,
    ..coding("with \\/ for / and \\uXXXX outside ASCII, as PHP writes them", |c| !c.is_ascii())
};
const DOTNET: Escapes = Escapes {
    upper: true,
    ..coding(
        "with upper-case \\uXXXX outside ASCII and for HTML's characters, as .NET writes them",
        |c| c > '~' || matches!(c, '<' | '>' | '&' | '\'' | '+' | '`' | '"'),
    )
};

/// Whether keys are sorted, a layout, and the escapes that serialisers use with it. `None` leaves
/// the strings as they are.
const STYLES: [(bool, &Layout, &[Option<&Escapes>]); 9] = [
    (
        false,
        &COMPACT,
        &[
            None,
            Some(&JAVASCRIPT),
            Some(&PYTHON),
            Some(&GO),
            Some(&PHP),
            Some(&SLASHES),
            Some(&DOTNET),
        ],
    ),
    (false, &SPACED, &[None, Some(&PYTHON)]),
    (false, &TWO, &[None, Some(&JAVASCRIPT), Some(&PYTHON), Some(&GO), Some(&DOTNET)]),
    (false, &FOUR, &[None, Some(&PYTHON), Some(&PHP)]),
    (false, &TAB, &[None, Some(&GO)]),
    (true, &COMPACT, &[None, Some(&GO), Some(&PYTHON)]),
    (true, &SPACED, &[None, Some(&PYTHON)]),
    (true, &TWO, &[None, Some(&GO)]),
    (true, &FOUR, &[None]),
];

pub(super) fn each_style<B>(body: &[u8], visit: &mut Visit<B>) -> ControlFlow<B> {
    let is_json = json::starts_container(body) && json::is_well_formed(body);
    let Some(mut tree) = is_json.then(|| Node::parse(body.trim_ascii(), 0)).flatten() else {
        return Continue(());
    };
    for escapes in [&JAVASCRIPT, &SLASHES, &PYTHON, &GO, &PHP, &DOTNET, &GSON, &NEWTONSOFT] {
        visit(Mended {
            accidents: vec![Accident::Escapes(escapes.name)],
            bytes: escapes.respell(body),
        })?;
    }
    for (sorted, layout, styles) in STYLES {
        if sorted {
            tree.sort();
        }
        let mut printed = Vec::with_capacity(body.len());
        tree.print(layout, 0, &mut printed);
        if printed.len() > MAX_BYTES {
            continue;
        }
        let order = if sorted { ", with its keys sorted" } else { "" };
        for escapes in styles {
            let mut accidents = vec![Accident::Reserialized(format!("{}{order}", layout.name))];
            accidents.extend(escapes.map(|escapes| Accident::Escapes(escapes.name)));
            let bytes =
                escapes.map_or_else(|| printed.clone(), |escapes| escapes.respell(&printed));
            visit(Mended { accidents, bytes })?;
        }
    }
    Continue(())
}

enum Node<'a> {
    /// A scalar or an empty container, as spelled.
    Leaf(&'a [u8]),
    Array(Vec<Member<'a>>),
    Object(Vec<Member<'a>>),
}

type Member<'a> = (Option<&'a [u8]>, Node<'a>);

impl<'a> Node<'a> {
    fn parse(json: &'a [u8], depth: usize) -> Option<Self> {
        let member = |(key, rest)| Some((key, Self::parse(rest, depth + 1)?));
        let members = || {
            (depth < MAX_DEPTH)
                .then(|| Children::of(json).map(member).collect::<Option<Vec<_>>>())?
        };
        Some(match json.first()? {
            b'[' => members().map(|items| {
                if items.is_empty() { Self::Leaf(b"[]") } else { Self::Array(items) }
            })?,
            b'{' => members().map(|members| {
                if members.is_empty() { Self::Leaf(b"{}") } else { Self::Object(members) }
            })?,
            _ => Self::Leaf(json::first_value(json)),
        })
    }

    fn sort(&mut self) {
        if let Self::Array(members) | Self::Object(members) = self {
            // Without the closing quote, which would sort "a" after "a b".
            members.sort_by_key(|(key, _)| key.and_then(|key| key.strip_suffix(b"\"")));
            members.iter_mut().for_each(|(_, value)| value.sort());
        }
    }

    fn print(&self, layout: &Layout, depth: usize, out: &mut Vec<u8>) {
        let (open, members, close) = match self {
            Self::Leaf(raw) => return out.extend_from_slice(raw),
            Self::Array(items) => (b'[', items, b']'),
            Self::Object(members) => (b'{', members, b'}'),
        };
        let new_line = |out: &mut Vec<u8>, depth| {
            if let Some(indent) = layout.indent {
                out.push(b'\n');
                (0..depth).for_each(|_| out.extend_from_slice(indent.as_bytes()));
            }
        };
        out.push(open);
        for (index, (key, value)) in members.iter().enumerate() {
            // Indenting deep JSON can make it a hundred times longer.
            if out.len() > MAX_BYTES {
                return;
            }
            if index > 0 {
                out.extend_from_slice(layout.comma.as_bytes());
            }
            new_line(out, depth + 1);
            if let Some(key) = key {
                out.extend_from_slice(key);
                out.extend_from_slice(layout.colon.as_bytes());
            }
            value.print(layout, depth + 1, out);
        }
        new_line(out, depth);
        out.push(close);
    }
}

impl Escapes {
    /// The same JSON with only its strings written again.
    fn respell(&self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(json.len() + json.len() / 8);
        let (mut copied, mut at) = (0, 0);
        // Most strings hold nothing that any style escapes, so only those that do are visited.
        let is_special = |byte: &u8| {
            matches!(byte, b'\\' | b'/' | b'<' | b'>' | b'&' | b'\'' | b'+' | b'`' | b'=' | 0x7f..)
        };
        let mut quote = None;
        while let Some(byte) = json.get(at) {
            match (byte, quote) {
                (b'"', _) => quote = quote.xor(Some(at)),
                (_, Some(start)) if is_special(byte) => {
                    let raw = json::first_value(&json[start..]);
                    if let Some(text) = json::scalar(raw) {
                        out.extend_from_slice(&json[copied..start]);
                        self.write(text, &mut out);
                        copied = start + raw.len();
                    }
                    (at, quote) = (start + raw.len() - 1, None);
                }
                _ => {}
            }
            at += 1;
        }
        out.extend_from_slice(&json[copied..]);
        out
    }

    fn write(&self, text: Cow<str>, out: &mut Vec<u8>) {
        out.push(b'"');
        for c in text.chars() {
            let short = "\"\\\u{8}\u{c}\n\r\t".bytes().position(|special| char::from(special) == c);
            if (self.coded)(c) || (c < ' ' && short.is_none()) {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    // Writing to a `Vec` cannot fail.
                    let _ = if self.upper {
                        write!(out, "\\u{unit:04X}")
                    } else {
                        write!(out, "\\u{unit:04x}")
                    };
                }
            } else if let Some(index) = short {
                out.extend([b'\\', b"\"\\bfnrt"[index]]);
            } else {
                out.extend((self.slash && c == '/').then_some(b'\\'));
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        out.push(b'"');
    }
}
