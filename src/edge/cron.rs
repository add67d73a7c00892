//! Wakes every ledger, in case Cloudflare gave up on its alarm.

use super::isolate::Edge;
use crate::{host::EdgeHost, protocol::Wake};
use futures_util::future::join_all;
use serde_json::json;

pub async fn run(edge: &Edge, host: &impl EdgeHost) {
    let wake = async |source| {
        let mistake = edge.ready(source, host).err();
        let failure = edge.ask(host, source, Wake).await.err();
        for refusal in mistake.into_iter().chain(failure) {
            let line =
                json!({ "source": source, "cron": refusal.code(), "detail": refusal.detail() });
            host.log(&line.to_string());
        }
    };
    // A source that now dedupes through KV may still have events waiting from before.
    if host.has_binding("LEDGER") {
        join_all(edge.names().into_iter().flatten().map(wake)).await;
    }
}
