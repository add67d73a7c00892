//! Wakes every ledger, in case Cloudflare gave up on its alarm, and so that it looks at its health.

use crate::{
    edge::{Edge, Refusal, ask},
    host::EdgeHost,
    protocol::{DIRECTORY, NoteFailing, Wake},
};
use futures_util::future::join_all;
use serde_json::json;

pub async fn run(edge: &Edge, host: &impl EdgeHost) {
    // Even a source that dedupes through KV has a ledger, for its health and its older events.
    if !edge.has_ledgers {
        return;
    }
    if let Err(refusal) = wake_all(edge, host).await {
        log(host, DIRECTORY, &refusal);
    }
}

/// This fails only where the directory does.
async fn wake_all(edge: &Edge, host: &impl EdgeHost) -> Result<(), Refusal> {
    let sources = edge.sources().ok();
    let configured = sources.iter().flat_map(|all| all.iter()).map(async |(source, _)| {
        if let Err(refusal) = edge.prepared(source, host) {
            log(host, source, &refusal);
        }
        wake(host, source.into(), edge.ledger_of(source).ok()?).await
    });
    let mut failing = join_all(configured).await;

    let left = edge.left_ledgers(host).await?;
    let name = |ledger: &String| sources.map_or(ledger.clone(), |all| all.name_for(ledger));
    failing.extend(join_all(left.iter().map(|ledger| wake(host, name(ledger), ledger))).await);
    ask(host, DIRECTORY, NoteFailing(failing.into_iter().flatten().collect())).await?;
    Ok(())
}

/// Gives the source and the reason, if its ledger fails.
async fn wake(host: &impl EdgeHost, source: String, ledger: &str) -> Option<(String, String)> {
    let refusal = ask(host, ledger, Wake).await.err()?;
    log(host, &source, &refusal);
    Some((source, refusal.reason()))
}

fn log(host: &impl EdgeHost, source: &str, refusal: &Refusal) {
    let line = json!({ "source": source, "cron": refusal.code(), "detail": refusal.detail() });
    host.log(&line.to_string());
}
