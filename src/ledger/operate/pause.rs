//! Stops and restarts the hand-over, for a whole source or for one destination.

use crate::{
    host::{LedgerHost, Result},
    ledger::state::{Context, DestinationCursor},
    protocol::{LedgerError, SetPaused},
};

pub fn set(context: &Context<impl LedgerHost>, call: SetPaused) -> Result<(), LedgerError> {
    match &call.destination {
        Some(destination) => set_one(context, destination, call.paused),
        None => Ok(set_all(context, call.paused)?),
    }
}

fn set_all(context: &Context<impl LedgerHost>, paused: bool) -> Result<()> {
    context.commit(|unsaved| {
        if !paused {
            unsaved.cursors_mut().destinations.values_mut().for_each(resume);
        }
        Ok(())
    })?;
    context.change_state(|state| state.paused = paused)
}

fn set_one(
    context: &Context<impl LedgerHost>,
    name: &str,
    paused: bool,
) -> Result<(), LedgerError> {
    let source = context.source()?;
    source.destination(name).ok_or(LedgerError::NoSuchDestination)?;
    // To resume one destination of a paused source, the pause moves to each of the others.
    let moves_pause = !paused && context.state().paused;
    context.commit(|unsaved| {
        if moves_pause {
            source.destinations.iter().for_each(|to| unsaved.cursor(&to.name).paused = true);
        }
        if paused {
            unsaved.cursor(name).paused = true;
        } else {
            resume(unsaved.cursor(name));
        }
        Ok(())
    })?;
    if moves_pause {
        context.change_state(|state| state.paused = false)?;
    }
    Ok(())
}

/// Resuming also ends a hold: whoever does it has mended the destination.
fn resume(cursor: &mut DestinationCursor) {
    cursor.paused = false;
    cursor.backoff.end_holds();
}
