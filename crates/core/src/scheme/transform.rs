//! A template's filters: what it may do to a value before that is signed, as in `{body|sha256|hex}`.

use super::{encoding::Encoding, form};
use crate::{
    Error,
    crypto::hash::{Hash, Message},
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Transform {
    Hash(Hash),
    Md5,
    /// In decimal.
    Crc32,
    Encode(Encoding),
    Lower,
    /// As by JavaScript's `encodeURIComponent`.
    Escaped,
    /// With the escapes of a URL's delimiters undone.
    Unescaped,
    NoQuery,
    /// A query's decoded `name=value` pairs in order, joined by `&`.
    Sorted,
    /// An empty value skips the filters after this one.
    OrEmpty,
}

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

impl Transform {
    pub const NAMED: [(&str, Self); 13] = [
        ("sha256", Self::Hash(Hash::Sha256)),
        ("sha512", Self::Hash(Hash::Sha512)),
        ("md5", Self::Md5),
        ("crc32", Self::Crc32),
        ("hex", Self::Encode(Encoding::Hex)),
        ("base64", Self::Encode(Encoding::Base64)),
        ("base64url", Self::Encode(Encoding::Base64Url)),
        ("lower", Self::Lower),
        ("escaped", Self::Escaped),
        ("unescaped", Self::Unescaped),
        ("no_query", Self::NoQuery),
        ("sorted", Self::Sorted),
        ("or_empty", Self::OrEmpty),
    ];

    /// Whether nobody can find another input with the same result.
    pub fn is_binding(self) -> bool {
        matches!(self, Self::Hash(_) | Self::Md5 | Self::Encode(_) | Self::Escaped | Self::OrEmpty)
    }

    pub fn apply(self, input: &Message) -> Result<Vec<u8>, Error> {
        let text = || String::from_utf8_lossy(&input.concat()).into_owned();
        Ok(match self {
            Self::Hash(hash) => hash.digest(input),
            #[cfg(feature = "checksums")]
            Self::Md5 => crate::crypto::hash::digest::<md5::Md5>(input),
            #[cfg(feature = "checksums")]
            Self::Crc32 => {
                let mut crc = crc32fast::Hasher::new();
                input.iter().for_each(|piece| crc.update(piece));
                crc.finalize().to_string().into()
            }
            #[cfg(not(feature = "checksums"))]
            Self::Md5 | Self::Crc32 => return Err(Error::FeatureOff { feature: "checksums" }),
            Self::Encode(encoding) => encoding.encode(&input.concat()).into(),
            Self::Lower => input.concat().to_ascii_lowercase(),
            Self::Escaped => percent_encode(&input.concat(), ESCAPED).to_string().into(),
            Self::Unescaped => ":/?@!$'()*,;".chars().fold(text(), unescape).into(),
            Self::NoQuery => text().split('?').next().unwrap_or("").into(),
            Self::Sorted => {
                let query = input.concat();
                let pairs = form::sorted(&query)?.into_iter().map(|(name, it)| name + "=" + it);
                Vec::from_iter(pairs).join("&").into()
            }
            Self::OrEmpty => input.concat(),
        })
    }
}

fn unescape(url: String, plain: char) -> String {
    url.replace(&format!("%{:02X}", plain as u8), plain.encode_utf8(&mut [0; 4]))
}
