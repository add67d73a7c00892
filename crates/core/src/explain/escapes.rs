//! Which characters of a JSON string serialisers escape, besides those that they must.

use super::mended::Rarity;
use crate::json;
use memchr::memmem;
use std::io::Write;

/// The marks that are written as `\uXXXX`: by Go and Rails, Gson, .NET, and PHP with its flags.
const MARKS: [&str; 8] = ["", "<>&", "<>&='", "<>&'+`\"", "<>&'\"", "<>", "&", "'"];

/// Other characters that are written so, with their name.
type Wide = (&'static str, fn(char) -> bool);
const WIDE: [Wide; 5] = [
    ("", |_| false),
    ("outside ASCII", |c| !c.is_ascii()),
    ("outside ASCII and for DEL", |c| c > '~'),
    ("for line separators", |c| matches!(c, '\u{2028}' | '\u{2029}')),
    ("for line separators and U+0085", |c| matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}')),
];

#[derive(Clone, Copy)]
pub(super) struct Escapes {
    slash: bool,
    marks: &'static str,
    wide: Wide,
    upper: bool,
}

const PLAIN: Escapes = Escapes { slash: false, marks: MARKS[0], wide: WIDE[0], upper: false };

impl Escapes {
    /// Every mix that spells this JSON differently, each in its plainest form.
    pub fn all_for(json: &[u8]) -> Vec<Self> {
        let mut all = Vec::new();
        for (marks, wide) in MARKS.into_iter().flat_map(|marks| WIDE.map(|wide| (marks, wide))) {
            for (slash, upper) in [(false, false), (true, false), (false, true), (true, true)] {
                all.push(Self { slash, marks, wide, upper });
            }
        }
        all.sort_by_key(Self::kinds);
        let sample = special_characters(&PLAIN.respell(json));
        let mut seen = Vec::new();
        all.retain(|escapes| {
            let mut spelled = Vec::new();
            escapes.write(&sample, &mut spelled);
            let is_new = !seen.contains(&spelled);
            if is_new {
                seen.push(spelled);
            }
            is_new
        });
        all
    }

    pub fn rarity(&self) -> Rarity {
        self.kinds().clamp(1, 3)
    }

    fn kinds(&self) -> usize {
        let marks = MARKS.iter().position(|&marks| marks == self.marks).map_or(0, |it| it.min(2));
        let has_wide = !self.wide.0.is_empty();
        marks + usize::from(self.slash) + usize::from(has_wide) + usize::from(self.upper)
    }

    pub fn name(&self) -> String {
        let code = if self.upper { "upper-case \\uXXXX" } else { "\\uXXXX" };
        let marks = String::from_iter(self.marks.chars().flat_map(|mark| [' ', mark]));
        let kinds = [
            self.slash.then(|| "\\/ for /".into()),
            (!marks.is_empty()).then(|| format!("{code} for{}", marks.replace('`', "backticks"))),
            (!self.wide.0.is_empty()).then(|| format!("{code} {}", self.wide.0)),
        ];
        match Vec::from_iter(kinds.into_iter().flatten()).join(", and ") {
            none if none.is_empty() && self.upper => format!("{code} for control characters"),
            none if none.is_empty() => "plain characters, as JavaScript writes them".into(),
            kinds => kinds,
        }
    }

    /// The same JSON with only its strings written again.
    pub fn respell(&self, json: &[u8]) -> Vec<u8> {
        let mut out = Vec::with_capacity(json.len() + json.len() / 8);
        let mut copied = 0;
        let mut at = 0;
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
                        self.write(&text, &mut out);
                        copied = start + raw.len();
                    }
                    at = start + raw.len() - 1;
                    quote = None;
                }
                _ => {}
            }
            at += 1;
        }
        out.extend_from_slice(&json[copied..]);
        out
    }

    fn write(&self, text: &str, out: &mut Vec<u8>) {
        out.push(b'"');
        for c in text.chars() {
            if c.is_ascii_alphanumeric() {
                out.push(c as u8);
                continue;
            }
            let short = "\"\\\u{8}\u{c}\n\r\t".bytes().position(|special| char::from(special) == c);
            let is_other_control = c < ' ' && short.is_none();
            if self.marks.contains(c) || self.wide.1(c) || is_other_control {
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
                if self.slash && c == '/' {
                    out.push(b'\\');
                }
                out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        out.push(b'"');
    }
}

/// One of each kind of character in `plain` that serialisers disagree on.
fn special_characters(plain: &[u8]) -> String {
    let has = |text: &str| memmem::find(plain, text.as_bytes()).is_some();
    let own = "/<>&='+`\u{7f}\u{85}\u{2028}\u{2029}".chars();
    let others = [('"', has("\\\"")), ('\u{1b}', has("\\u00")), ('é', !plain.is_ascii())];
    own.filter(|c| has(c.encode_utf8(&mut [0; 4])))
        .chain(others.into_iter().filter_map(|(c, is_there)| is_there.then_some(c)))
        .collect()
}
