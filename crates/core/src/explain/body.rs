//! What a body may have been before an accident.

use super::{
    cause::Accident,
    charset, form,
    mended::{MAX_BYTES, Mended, Mendings, Rarity, Stage, Visit, replaced},
    reprint, wrapper,
};
use crate::{Delivery, json::BOM};
use std::ops::ControlFlow::{self, Continue};

type Mend = fn(&[u8]) -> Mendings;

const BREAK_ADDED: Accident = Accident::TrailingNewline("a line break was added to");
const LF_TO_CRLF: Accident = Accident::LineEndings { signed: "LF", given: "CRLF" };

/// Each body that one more accident, of just this rarity, could have turned into `from`.
pub(super) fn each_mending<B>(
    from: &Mended,
    rarity: Rarity,
    delivery: &Delivery,
    visit: &mut Visit<B>,
) -> ControlFlow<B> {
    let body = &from.bytes[..];
    // A second change to a body that is already readable is a coincidence.
    let rarity = rarity.saturating_sub(usize::from(from.stage > Stage::Wrapper));
    if body.len() > MAX_BYTES || rarity == 0 {
        return Continue(());
    }
    let visit = &mut |next: Mended| {
        visit(Mended { accidents: [&from.accidents[..], &next.accidents].concat(), ..next })
    };
    let is_readable = from.stage == Stage::Wrapper;
    let field = form::rarity_of_unwrapping(delivery);
    let mendings: [(Stage, Rarity, Mend); 10] = [
        (Stage::Ends, 1, shortened),
        (Stage::Ends, 1, with_break),
        (Stage::Ends, 2, with_rare_ends),
        (Stage::Lines, 1, line_endings),
        (Stage::Wrapper, 1, wrapper::undo),
        (Stage::Wrapper, 1, charset::undo),
        (Stage::Printing, 1, form::reencoded),
        (Stage::Printing, field, form::of_object),
        (Stage::Form, field, form::in_usual_field),
        (Stage::Form, field + 2, form::in_other_fields),
    ];
    for (stage, own, mend) in mendings {
        if own == rarity && (is_readable || stage > from.stage) {
            for (accident, bytes) in mend(body) {
                visit(Mended { accidents: vec![accident], bytes, stage })?;
            }
        }
    }
    if !is_readable {
        return Continue(());
    }
    // A Windows editor makes both changes, which is a likelier story than printing JSON again.
    if rarity == 1
        && let Some(shorter) = body.strip_suffix(b"\r\n")
    {
        let accidents = vec![BREAK_ADDED, LF_TO_CRLF];
        let bytes = replaced(shorter, b"\r\n", b"\n");
        visit(Mended { accidents, bytes, stage: Stage::Ends })?;
    }
    reprint::each_style(body, rarity, visit)
}

fn shortened(body: &[u8]) -> Mendings {
    let unbroken = body.strip_suffix(b"\r\n").or_else(|| body.strip_suffix(b"\n"));
    let trimmed = Some(body.trim_ascii_end()).filter(|it| it.len() < body.len());
    [(BREAK_ADDED, unbroken), (Accident::TrailingNewline("white space was added to"), trimmed)]
        .into_iter()
        .filter_map(|(accident, bytes)| Some((accident, bytes?.into())))
        .collect()
}

fn with_break(body: &[u8]) -> Mendings {
    vec![(Accident::TrailingNewline("a line break (LF) was lost from"), [body, b"\n"].concat())]
}

fn with_rare_ends(body: &[u8]) -> Mendings {
    vec![
        (Accident::TrailingNewline("a line break (CRLF) was lost from"), [body, b"\r\n"].concat()),
        (Accident::Bom { signed: true }, [BOM, body].concat()),
    ]
}

fn line_endings(body: &[u8]) -> Mendings {
    let change = |signed, given, bytes| (Accident::LineEndings { signed, given }, bytes);
    let lf = replaced(body, b"\r\n", b"\n");
    let has_crlf = lf.len() < body.len();
    if has_crlf {
        vec![change("CRLF", "a mixture", replaced(&lf, b"\n", b"\r\n")), (LF_TO_CRLF, lf)]
    } else if memchr::memchr(b'\n', body).is_some() {
        vec![change("CRLF", "LF", replaced(body, b"\n", b"\r\n"))]
    } else if body.contains(&b'\r') {
        vec![change("LF", "CR", replaced(body, b"\r", b"\n"))]
    } else {
        Vec::new()
    }
}
