//! Joined pieces can be split in another place under the same signature. This finds where they were.

use super::part::Part;
use crate::{Error, crypto::hash::Message, json};

/// A field's name and its value take a line each.
const LINES_OF_FIELD: usize = 2;

/// `pieces` are the bytes of `parts`. `time` is the part that is the timestamp, if any.
pub(super) fn check(parts: &[Part], pieces: &Message, time: Option<usize>) -> Result<(), Error> {
    let is_in_lines = parts.iter().any(|part| matches!(part, Part::Lines(_)));
    let mut has_lines = false;
    for (index, (part, piece)) in parts.iter().zip(pieces).enumerate() {
        match part {
            Part::Body if body_was_cut(&parts[..index], &pieces[..index], time, piece) => {
                return Err(Error::malformed("the body", "was cut from what is signed before it"));
            }
            Part::Lines(_)
                if piece.iter().filter(|&&byte| byte == b'\n').count() > LINES_OF_FIELD =>
            {
                return Err(extra_line());
            }
            // If two values could hold line breaks, the lines of one could pass for the other.
            Part::Value(_) if is_in_lines && parts.get(index + 1).is_some_and(starts_line) => {
                if has_lines && piece.contains(&b'\n') {
                    return Err(extra_line());
                }
                has_lines = true;
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether the last of the parts before the body is a value. Only then are the body's bytes read.
pub(crate) fn touches_body(parts: &[Part]) -> bool {
    !matches!(parts, [] | [.., Part::Literal(_)])
}

fn starts_line(part: &Part) -> bool {
    matches!(part, Part::Literal(text) if text.starts_with('\n'))
}

fn extra_line() -> Error {
    Error::malformed("a signed field", "holds a line break, which only the first may")
}

/// The start of a JSON body can move into the id or the URL, and the end of a value that touches
/// the body can move into it.
fn body_was_cut(parts: &[Part], before: &Message, time: Option<usize>, body: &[u8]) -> bool {
    let holds = |piece: &[u8], byte| memchr::memchr(byte, piece).is_some();
    if before.iter().any(|piece| holds(piece, b'{') && holds(piece, b'"')) {
        return true;
    }
    let last = match before.last() {
        Some(last) if touches_body(parts) => last,
        _ => return false,
    };
    // What is left of a time still reads as one only if it has lost nothing but digits.
    let is_time = time.is_some_and(|time| time + 1 == parts.len());
    let could_move = |byte: &&u8| {
        if is_time {
            byte.is_ascii_digit()
        } else {
            byte.is_ascii_graphic() && !b"{[".contains(byte)
        }
    };
    let stray = body.iter().take_while(could_move).count();
    let is_json_after_stray =
        stray > 0 && json::starts_container(&body[stray..]) && json::is_well_formed(&body[stray..]);
    is_json_after_stray || holds(last, b'{') || last.ends_with(b"[")
}
