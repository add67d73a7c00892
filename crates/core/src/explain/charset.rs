//! Undoes a change of character set.

use super::{cause::Accident, mended::Mendings};

/// The characters of bytes 128 to 255. In Latin-1 each is the code point of its byte.
const CODE_PAGES: [(&str, &str); 2] = [
    (
        "Windows-1252",
        "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ\
         \u{a0}¡¢£¤¥¦§¨©ª«¬\u{ad}®¯°±²³´µ¶·¸¹º»¼½¾¿\
         ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖ×ØÙÚÛÜÝÞß\
         àáâãäåæçèéêëìíîïðñòóôõö÷øùúûüýþÿ",
    ),
    (
        "Windows-1250",
        "€\u{81}‚\u{83}„…†‡\u{88}‰Š‹ŚŤŽŹ\u{90}‘’“”•–—\u{98}™š›śťžź\
         \u{a0}ˇ˘Ł¤Ą¦§¨©Ş«¬\u{ad}®Ż°±˛ł´µ¶·¸ąş»Ľ˝ľż\
         ŔÁÂĂÄĹĆÇČÉĘËĚÍÎĎĐŃŇÓÔŐÖ×ŘŮÚŰÜÝŢß\
         ŕáâăäĺćçčéęëěíîďđńňóôőö÷řůúűüýţ˙",
    ),
];

pub(super) fn undo(body: &[u8]) -> Mendings {
    // Windows PowerShell writes this when output is redirected to a file.
    if let Some(units) = body.strip_prefix(b"\xFF\xFE") {
        let units: Vec<u16> = units.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        let text = String::from_utf16_lossy(&units);
        return vec![(Accident::Charset("converted from UTF-8 to UTF-16".into()), text.into())];
    }
    if body.is_ascii() {
        return Vec::new();
    }
    let latin1 = ("Latin-1", ('\u{80}'..='\u{ff}').collect());
    let pages = CODE_PAGES.map(|(name, high)| (name, high.chars().collect()));
    let undone = [latin1].into_iter().chain(pages).filter_map(|(name, high): (_, Vec<char>)| {
        let Ok(text) = str::from_utf8(body) else {
            let decode = |&byte: &u8| {
                high.get(usize::from(byte).wrapping_sub(128)).copied().unwrap_or(byte.into())
            };
            let text: String = body.iter().map(decode).collect();
            return Some((format!("converted from UTF-8 to {name}"), text.into_bytes()));
        };
        let encode = |c: char| {
            if c.is_ascii() {
                Some(c as u8)
            } else {
                Some(high.iter().position(|&h| h == c)? as u8 + 128)
            }
        };
        Some((
            format!("read as {name}, and written as UTF-8"),
            text.chars().map(encode).collect::<Option<_>>()?,
        ))
    });
    undone.map(|(change, bytes)| (Accident::Charset(change), bytes)).collect()
}
