//! Prints JSON as other serialisers would have: any layout, with any escapes.

use super::{
    cause::Accident,
    escapes::Escapes,
    layout::{Layout, Node},
    mended::{Mended, RAREST, Rarity, Stage, Visit},
};
use crate::json;
use std::{
    iter::once,
    ops::ControlFlow::{self, Continue},
};

/// Every mix is within reach, even of a body that first has to be unwrapped.
const RAREST_MIX: Rarity = RAREST - 1;

pub(super) fn each_style<B>(body: &[u8], rarity: Rarity, visit: &mut Visit<B>) -> ControlFlow<B> {
    let is_json = json::starts_container(body) && json::is_well_formed(body);
    if !is_json {
        return Continue(());
    }
    let Some(mut tree) = Node::parse(body.trim_ascii()) else { return Continue(()) };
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
        let compact = Layout::COMPACT.print(&tree);
        // Spelling costs more than laying out, so each spelling is made once for all its layouts.
        for escapes in once(None).chain(all_escapes.iter().map(Some)) {
            let own = usize::from(!order.is_empty()) + escapes.map_or(0, Escapes::rarity);
            let is_due = |layout: &&Layout| (own + layout.rarity()).min(RAREST_MIX) == rarity;
            if !layouts.iter().any(|layout| is_due(&layout)) {
                continue;
            }
            let respelled = escapes.map(|escapes| escapes.respell(&compact));
            let reparsed = respelled.as_deref().and_then(Node::parse);
            for layout in layouts.iter().filter(is_due) {
                let mut accidents = vec![Accident::Reserialized(layout.name() + order)];
                accidents.extend(escapes.map(|escapes| Accident::Escapes(escapes.name())));
                emit(accidents, layout.print(reparsed.as_ref().unwrap_or(&tree)))?;
            }
        }
    }
    Continue(())
}
