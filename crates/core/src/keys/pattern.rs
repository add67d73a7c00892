//! The URLs that a request may send us to. They are matched as text, whole, so no two parsers can
//! disagree about the host.

use crate::{
    Delivery, Error,
    fields::{self, ConfigError},
    scheme::place::{Place, Token},
};
use serde_json::Value;

const URL_BYTES: usize = 256;
const MOST_WILDCARDS: usize = 2;
/// The slashes of `https://`.
const SLASHES_BEFORE_HOST: usize = 2;

/// A place that holds a URL, and the patterns of which it must fit one.
#[derive(Debug, Clone)]
pub(crate) struct AllowedUrl {
    pub place: Place,
    allow: Vec<String>,
}

impl AllowedUrl {
    pub fn describe(value: &Value, token: Token) -> fields::Result<Self> {
        let (place, fields) = Place::describe_with(value, token, &["allow"])?;
        let allow = fields.list("allow", |pattern| https(pattern.as_str().unwrap_or("")))?;
        if allow.is_empty() {
            return Err(ConfigError::new(
                "allow",
                "is needed, such as \"https://example.com/keys/*\"",
            ));
        }
        Ok(Self { place, allow })
    }

    /// A pattern that ends in `?` allows any query.
    pub fn read(&self, delivery: &Delivery) -> Result<String, Error> {
        let url = self.place.require(delivery)?;
        let address = &url[..url.find('?').map_or(url.len(), |at| at + 1)];
        let is_allowed = |pattern: &String| {
            let text = if pattern.ends_with('?') { address } else { &url };
            text.len() <= URL_BYTES && fits(pattern, text, 0)
        };
        if !url.bytes().all(|byte| byte.is_ascii_graphic()) || !self.allow.iter().any(is_allowed) {
            return Err(Error::malformed(&self.place, "is not one of the sender's own URLs"));
        }
        Ok(url.into())
    }
}

/// A URL or a pattern from a description.
pub(crate) fn https(text: &str) -> fields::Result<String> {
    let (host, _) = text.trim().strip_prefix("https://").and_then(|it| it.split_once('/')).unzip();
    match host {
        Some(host) if !host.ends_with('*') && text.matches('*').count() <= MOST_WILDCARDS => {
            Ok(text.trim().into())
        }
        _ => {
            Err(ConfigError::new("", "must be https:// with a host and a path, and two * at most"))
        }
    }
}

pub(crate) fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_".contains(&byte)
}

/// `*` is letters, digits, `-` and `_`, and in the path also `/`. `slashes` have been passed.
fn fits(pattern: &str, text: &str, slashes: usize) -> bool {
    if let Some(rest) = pattern.strip_prefix('*') {
        let is_wild =
            |byte: &u8| is_word(*byte) || (*byte == b'/' && slashes > SLASHES_BEFORE_HOST);
        let most = text.bytes().take_while(is_wild).count();
        return (1..=most).any(|length| fits(rest, &text[length..], slashes));
    }
    if let Some(rest) = pattern.strip_prefix("{region}") {
        let (label, after) = text.split_at(text.find(['.', '/']).unwrap_or(text.len()));
        return is_region(label) && fits(rest, after, slashes);
    }
    let Some(first) = pattern.chars().next() else { return text.is_empty() };
    let slashes = slashes + usize::from(first == '/');
    text.strip_prefix(first).is_some_and(|text| fits(&pattern[first.len_utf8()..], text, slashes))
}

/// Such as `us-west-2` or `us-gov-east-1`. `s3-us-west-2` is none: anyone can own a bucket there.
fn is_region(label: &str) -> bool {
    let is_letters =
        |word: &&str| !word.is_empty() && word.bytes().all(|it| it.is_ascii_lowercase());
    match &Vec::from_iter(label.split('-'))[..] {
        [area, words @ .., number] if (1..=2).contains(&words.len()) => {
            let is_number =
                (1..=2).contains(&number.len()) && number.bytes().all(|it| it.is_ascii_digit());
            area.len() == 2 && is_letters(area) && words.iter().all(is_letters) && is_number
        }
        _ => false,
    }
}
