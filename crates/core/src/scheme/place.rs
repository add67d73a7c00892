//! Where in a request a value is: a header, an entry of a header's list, or a field.

use crate::{
    Delivery, Error,
    fields::{self, Fields, Mistake, header_name},
    json::{self, Pointer},
    limits,
};
use serde_json::Value;
use std::{borrow::Cow, fmt};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    /// Any of `names`, in lower case. With a `prefix`, the entries of its list that start so.
    Header {
        names: Vec<String>,
        prefix: String,
    },
    Body(Pointer),
    Query(String),
    Form(String),
}

const KINDS: [&str; 4] = ["header", "body", "query", "form"];

impl Place {
    pub fn describe(value: &Value) -> fields::Result<Self> {
        Ok(Self::describe_with(value, &[])?.0)
    }

    /// Reads a place from a table that may also hold the `extra` keys.
    pub fn describe_with<'a>(
        value: &'a Value,
        extra: &[&str],
    ) -> fields::Result<(Self, Fields<'a>)> {
        let fields = Fields::open(value, &[&KINDS[..], &["prefix"], extra].concat())?;
        if KINDS.iter().filter(|kind| fields.get(kind).is_some()).count() != 1 {
            let fix = "must name one place, such as { header = \"x-id\" } or { body = \"/id\" }";
            return Err(Mistake::new("", fix));
        }
        let names =
            fields.list("header", |name| header_names(name.as_str().unwrap_or("")))?.concat();
        let prefix = fields.text("prefix")?.unwrap_or("").to_owned();
        let place = if !names.is_empty() {
            Self::Header { names, prefix }
        } else if !prefix.is_empty() {
            return Err(Mistake::new("prefix", "goes with `header` only; remove it"));
        } else if let Some(pointer) = fields.nested("body", Pointer::describe)? {
            Self::Body(pointer)
        } else if let Some(name) = fields.text("query")? {
            Self::Query(name.into())
        } else if let Some(name) = fields.text("form")? {
            Self::Form(name.into())
        } else {
            return Err(Mistake::new("header", "must name a header"));
        };
        Ok((place, fields))
    }

    pub fn header_names(&self) -> &[String] {
        match self {
            Self::Header { names, .. } => names,
            _ => &[],
        }
    }

    /// The values of this place's headers, whole.
    pub fn lines<'a>(&self, delivery: &Delivery<'a>) -> impl Iterator<Item = &'a str> {
        self.header_names().iter().flat_map(|name| delivery.header_values(name))
    }

    pub fn read<'a>(&self, delivery: &Delivery<'a>) -> Option<Cow<'a, str>> {
        let field = |encoded: &'a [u8], name: &str| {
            form_urlencoded::parse(encoded).find(|(key, _)| key == name).map(|(_, value)| value)
        };
        match self {
            Self::Header { prefix, .. } if prefix.is_empty() => {
                self.lines(delivery).next().map(|line| unrepeated(line).into())
            }
            Self::Header { prefix, .. } => {
                self.lines(delivery).find_map(|line| entries(line, prefix).next()).map(Cow::from)
            }
            Self::Body(pointer) => pointer.text(delivery.body),
            Self::Query(name) => field(delivery.query().as_bytes(), name),
            // Text inside a JSON string could pass for a field.
            Self::Form(_) if json::starts_container(delivery.body) => None,
            Self::Form(name) => field(delivery.body, name),
        }
    }

    /// Like [`Self::read`], for a value that verifying cannot do without.
    pub fn require<'a>(&self, delivery: &Delivery<'a>) -> Result<Cow<'a, str>, Error> {
        let value = self.read(delivery).ok_or_else(|| match self {
            Self::Header { prefix, .. } if self.lines(delivery).next().is_some() => {
                Error::malformed(self, format!("has no entry that starts with \"{prefix}\""))
            }
            _ => self.missing(),
        })?;
        self.check_size(value.len())?;
        Ok(value)
    }

    pub fn check_size(&self, bytes: usize) -> Result<(), Error> {
        if bytes > limits::HEADER_BYTES {
            return Err(Error::malformed(self, format!("is over {} bytes", limits::HEADER_BYTES)));
        }
        Ok(())
    }

    pub fn missing(&self) -> Error {
        Error::MissingHeader { place: self.to_string() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Header { names, .. } => {
                write!(f, "the {} header", names.first().map_or("", String::as_str))
            }
            Self::Body(pointer) => write!(f, "the body's {pointer}"),
            Self::Query(name) => write!(f, "the URL's {name} parameter"),
            Self::Form(name) => write!(f, "the form's {name} field"),
        }
    }
}

/// A name that ends in `*` stands for numbered headers.
fn header_names(name: &str) -> fields::Result<Vec<String>> {
    let Some(stem) = name.strip_suffix('*') else { return Ok(vec![header_name(name)?]) };
    (1..=limits::SIGNATURES).map(|number| header_name(&format!("{stem}{number}"))).collect()
}

/// What follows `prefix` in each entry of a list. Spaces, commas and semicolons all separate
/// entries, since no encoding of a signature uses them; a prefix may itself end in one (`v1,`).
pub(crate) fn entries<'a>(line: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let unprefixed = rest.strip_prefix(prefix);
            let text = unprefixed.unwrap_or(rest);
            let end = memchr::memchr3(b' ', b',', b';', text.as_bytes()).unwrap_or(text.len());
            rest = text.get(end + 1..).unwrap_or("");
            if unprefixed.is_some() && end > 0 {
                return text.get(..end);
            }
        }
        None
    })
}

/// A proxy that repeats a header turns `a` into `a, a`.
pub(crate) fn unrepeated(line: &str) -> &str {
    let Some(comma) = memchr::memchr(b',', line.as_bytes()) else { return line };
    let first = &line[..comma];
    if line.split(',').all(|copy| copy.trim_ascii() == first) { first } else { line }
}
