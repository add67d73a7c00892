//! A source's health: its settings as the edge reads them, and what its ledger says.

use super::replies::{DedupeKind, Health};
use crate::{edge::Edge, host::EdgeHost, protocol::GetHealth};
use hooksill_config::{DEFAULT_DESTINATION, Dedupe};
use std::collections::BTreeMap;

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
    let configured = source.iter().flat_map(|source| &source.destinations);
    let destinations: BTreeMap<_, _> =
        configured.map(|to| (to.name.clone(), to.target.kind())).collect();
    Health {
        source: name.into(),
        sender: source.map(|source| source.sender.name),
        mistake,
        dedupe: source.map(|source| match source.dedupe {
            Dedupe::Exact => DedupeKind::Exact,
            Dedupe::Kv => DedupeKind::Kv,
        }),
        destination: destinations.get(DEFAULT_DESTINATION).copied(),
        destinations,
        ledger,
        ledger_error,
    }
}
