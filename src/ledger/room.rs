//! A ledger's room in the isolate's budget, for a call's body and for a reply's.

use super::state::Context;
use crate::{
    host::{Claim, Holder, LedgerHost, MINUTE, Reservation, SMALL_BODY_BYTES},
    protocol::LedgerError,
};

const PATIENCE_MS: u64 = 5000;

/// A large call waits unread on the network. A small one is in memory already, so it may not wait.
pub async fn for_call(
    context: &Context<impl LedgerHost>,
    bytes: usize,
) -> Result<Reservation, LedgerError> {
    if bytes > SMALL_BODY_BYTES {
        return Box::pin(wait_for(context, bytes)).await;
    }
    let host = &context.host;
    host.budget().reserve(claim(context, bytes), host.now()).ok_or(LedgerError::Busy)
}

pub async fn wait_for(
    context: &Context<impl LedgerHost>,
    bytes: usize,
) -> Result<Reservation, LedgerError> {
    context.host.wait_for_room(claim(context, bytes), PATIENCE_MS).await.ok_or(LedgerError::Busy)
}

fn claim(context: &Context<impl LedgerHost>, bytes: usize) -> Claim<'_> {
    let source = context.name().unwrap_or_default();
    Claim { holder: Holder::Ledger, source, bytes, until: context.host.now() + MINUTE }
}
