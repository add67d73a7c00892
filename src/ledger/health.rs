//! A ledger's health. Nothing is scanned for it.

use super::{
    context::Context,
    store::{counts, events, volume},
};
use crate::{
    host::{HOUR, LedgerHost, Result},
    protocol::{LedgerHealth, Volume},
};
use hooksill_core::timestamp::rfc3339;

pub fn of(context: &Context<impl LedgerHost>) -> Result<LedgerHealth> {
    let (host, state) = (&context.host, context.state(Clone::clone)?);
    let now = host.now();
    let hours = now / HOUR - 23..=now / HOUR;
    let counted = volume::since(host, *hours.start())?;
    let volume_in = |hour| Volume {
        hour: rfc3339(hour * HOUR),
        events: counted.get(&hour).copied().unwrap_or(0),
    };
    Ok(LedgerHealth {
        paused: state.paused,
        counts: counts::read(host)?,
        oldest_waiting_at: events::oldest_waiting_at(host)?.map(rfc3339),
        held_until: (state.backoff.until > now).then(|| rfc3339(state.backoff.until)),
        storage_bytes: host.size(),
        previous_secret_needed_at: state.previous_secret_at.map(rfc3339),
        feed: state.feed.result,
        volume: hours.map(volume_in).collect(),
    })
}
