//! Reads what Python, Ruby or Node prints for a value.

use serde_json::Value;
use std::str::Chars;

/// `b'…'`.
pub(super) fn bytes(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.trim().strip_prefix('b')?.chars();
    let quote = rest.next().filter(|c| matches!(c, '\'' | '"'))?;
    let inside = string(quote, &mut rest)?;
    if !rest.as_str().is_empty() {
        return None;
    }
    inside.chars().map(|c| u8::try_from(c).ok()).collect()
}

/// A dictionary or a list, as compact JSON. Numbers are copied.
pub(super) fn as_json(text: &str) -> Option<Vec<u8>> {
    let mut rest = Some(text.trim()).filter(|text| text.starts_with(['{', '[']))?.chars();
    let mut json = String::with_capacity(text.len());
    loop {
        let ahead = rest.as_str();
        match rest.next() {
            None => return Some(json.into()),
            Some(c) if c.is_whitespace() => {}
            Some(quote @ ('\'' | '"' | '`')) => {
                json += &Value::from(string(quote, &mut rest)?).to_string();
            }
            Some(c @ ('{' | '}' | '[' | ']' | ',' | ':')) => json.push(c),
            Some('=') => json.push(rest.next().filter(|&c| c == '>').map(|_| ':')?),
            Some(_) => {
                let end = ahead.find(|c: char| !c.is_alphanumeric() && !"_$+-.".contains(c));
                let (word, after) = ahead.split_at(end.filter(|&end| end > 0)?);
                rest = after.chars();
                match word {
                    _ if after.starts_with(':') => json += &format!("\"{word}\""),
                    "None" | "nil" => json += "null",
                    "True" | "False" => json += &word.to_ascii_lowercase(),
                    _ => json += word,
                }
            }
        }
    }
}

/// Reads up to the closing quote.
fn string(quote: char, rest: &mut Chars) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match rest.next()? {
            '\\' => match rest.next()? {
                'x' => coded(rest, 2)?,
                'u' => coded(rest, 4)?,
                'U' => coded(rest, 8)?,
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'b' => '\u{8}',
                'f' => '\u{c}',
                itself => itself,
            },
            c if c == quote => return Some(text),
            c => c,
        });
    }
}

fn coded(rest: &mut Chars, digits: usize) -> Option<char> {
    let (hex, after) = rest.as_str().split_at_checked(digits)?;
    *rest = after.chars();
    char::from_u32(u32::from_str_radix(hex, 16).ok()?)
}
