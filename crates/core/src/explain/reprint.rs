//! Prints JSON as other serialisers would have: any layout, with any escapes.

use super::{
    cause::Accident,
    escapes::Escapes,
    layout::{Layout, Node},
    mended::{MAX_BYTES, Mended, RAREST, Rarity, Stage, Visit},
};
use crate::json;
use std::ops::ControlFlow::{self, Continue};

/// Every mix is within reach, even of a body that first has to be unwrapped.
const RAREST_MIX: Rarity = RAREST - 1;

pub(super) fn each_style<B>(body: &[u8], rarity: Rarity, visit: &mut Visit<B>) -> ControlFlow<B> {
    let is_json = json::starts_container(body) && json::is_well_formed(body);
    let Some(mut tree) = is_json.then(|| Node::parse(body.trim_ascii())).flatten() else {
        return Continue(());
    };
    let mut emit = |accidents, bytes| visit(Mended { accidents, bytes, stage: Stage::Printing });
    let all_escapes = Escapes::all_for(body);
    for escapes in all_escapes.iter().filter(|escapes| escapes.rarity() == rarity) {
        emit(vec![Accident::Escapes(escapes.name())], escapes.respell(body))?;
    }
    let layouts = Layout::all_for(&tree);
    for order in ["", ", with its keys sorted"] {
        if !order.is_empty() && !tree.sort() {
            break;
        }
        for layout in &layouts {
            let own = layout.rarity() + usize::from(!order.is_empty());
            let is_due = |more: Rarity| (own + more).min(RAREST_MIX) == rarity;
            let due = Vec::from_iter(all_escapes.iter().filter(|it| is_due(it.rarity())));
            if due.is_empty() && !is_due(0) {
                continue;
            }
            let printed = layout.print(&tree);
            let accident = Accident::Reserialized(format!("{}{order}", layout.name()));
            // Whatever was printed is paid for, even if it is too long to respell.
            let is_whole = printed.len() <= MAX_BYTES;
            if is_due(0) || !is_whole {
                emit(vec![accident.clone()], printed.clone())?;
            }
            for escapes in due.iter().filter(|_| is_whole) {
                let accidents = vec![accident.clone(), Accident::Escapes(escapes.name())];
                emit(accidents, escapes.respell(&printed))?;
            }
        }
    }
    Continue(())
}
