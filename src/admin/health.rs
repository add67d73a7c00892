//! A source's health: its settings as the edge reads them, and what its ledger says.

use super::replies::{DedupeKind, DestinationKind, Health};
use crate::{edge::Edge, host::EdgeHost, protocol::GetHealth};
use hooksill_config::{Dedupe, Destination};

pub async fn of(edge: &Edge, host: &impl EdgeHost, name: &str) -> Health {
    let ready = edge.ready(name, host);
    let source = ready.as_ref().ok().map(|ready| &ready.source);
    let mistake = match &ready {
        Ok(ready) => ready.lacking(host).map(|error| error.to_string()),
        Err(refusal) => refusal.detail(),
    };
    let reply = match host.has_binding("LEDGER") {
        true => Some(edge.ask(host, name, GetHealth).await),
        false => None,
    };
    let (ledger, ledger_error) = match reply {
        Some(Ok((ledger, _))) => (Some(*ledger), None),
        Some(Err(refusal)) => (None, refusal.detail().or_else(|| Some(refusal.code().into()))),
        None => (None, None),
    };
    Health {
        source: name.into(),
        sender: source.map(|source| source.sender.name),
        mistake,
        dedupe: source.map(|source| match source.dedupe {
            Dedupe::Exact => DedupeKind::Exact,
            Dedupe::Kv => DedupeKind::Kv,
        }),
        destination: source.map(|source| match source.destination {
            Destination::Queue(_) => DestinationKind::Queue,
            Destination::Forward(_) => DestinationKind::Forward,
        }),
        ledger,
        ledger_error,
    }
}
