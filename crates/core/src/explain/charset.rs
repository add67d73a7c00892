//! Undoes a change of character set.

use super::{cause::Accident, mended::Mendings};
use encoding_rs::{Encoding, UTF_16LE, WINDOWS_1250, WINDOWS_1252, mem};

const CODE_PAGES: [(&str, &Encoding); 2] =
    [("Windows-1252", WINDOWS_1252), ("Windows-1250", WINDOWS_1250)];

pub(super) fn undo(body: &[u8]) -> Mendings {
    // Windows PowerShell writes this when output is redirected to a file.
    if let Some(units) = body.strip_prefix(b"\xFF\xFE") {
        let (text, _) = UTF_16LE.decode_without_bom_handling(units);
        return vec![converted_to("UTF-16", &text)];
    }
    if body.is_ascii() {
        return Vec::new();
    }
    match str::from_utf8(body) {
        Ok(text) => undo_misreading(text),
        Err(_) => undo_conversion(body),
    }
}

fn undo_conversion(body: &[u8]) -> Mendings {
    let mut undone = vec![converted_to("Latin-1", &mem::decode_latin1(body))];
    for (name, page) in CODE_PAGES {
        undone.push(converted_to(name, &page.decode_without_bom_handling(body).0));
    }
    undone
}

fn undo_misreading(text: &str) -> Mendings {
    let mut undone = Vec::new();
    if mem::is_str_latin1(text) {
        undone.push(read_as("Latin-1", &mem::encode_latin1_lossy(text)));
    }
    for (name, page) in CODE_PAGES {
        let (bytes, _, has_other_characters) = page.encode(text);
        if !has_other_characters {
            undone.push(read_as(name, &bytes));
        }
    }
    undone
}

fn converted_to(name: &str, signed: &str) -> (Accident, Vec<u8>) {
    (Accident::Charset(format!("converted from UTF-8 to {name}")), signed.into())
}

fn read_as(name: &str, signed: &[u8]) -> (Accident, Vec<u8>) {
    (Accident::Charset(format!("read as {name}, and written as UTF-8")), signed.into())
}
