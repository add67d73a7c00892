//! What the edge tells a ledger after it has answered, for the admin API to show.

use super::{isolate::Edge, rations::IGNORED_EVERY};
use crate::{
    host::EdgeHost,
    protocol::{Cause, CountIgnored, KeepRejection, PreviousSecretNeeded, Rejection},
};
use hooksill_config::Ready;
use hooksill_core::{
    Delivery, Error, Reception,
    explain::{self, Case, explain},
    timestamp::rfc3339,
};

const EXPLAINED_BYTES: usize = 64 * 1024;
/// The Free plan allows a request 10 ms of processor time.
const EFFORT_BYTES: usize = 1024 * 1024;

pub struct Report {
    source: String,
    subject: Subject,
}

enum Subject {
    Ignored,
    PreviousSecret,
    Rejection { error: Error, bytes: usize, request: Option<KeptRequest> },
}

struct KeptRequest {
    method: String,
    url: Option<String>,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
}

impl Report {
    /// What there is to report of a delivery, if the admin API is on and the ration allows it.
    pub(super) fn of(
        edge: &Edge,
        source: &str,
        reception: &Result<Reception, Error>,
        delivery: &Delivery,
        now: i64,
    ) -> Option<Self> {
        edge.admin_token().ok()??;
        let subject = match reception {
            Ok(Reception::Event(verified)) if verified.secret_index() > 0 => {
                edge.rations.take_previous_secret(source, now).then_some(Subject::PreviousSecret)
            }
            Err(error) if !error.is_in_setup() => {
                edge.rations.take_rejection(now).then(|| Subject::Rejection {
                    error: error.clone(),
                    bytes: delivery.body.len(),
                    request: KeptRequest::of(delivery),
                })
            }
            _ => None,
        };
        Some(Self { subject: subject?, source: source.into() })
    }

    pub(super) fn of_ignored(edge: &Edge, source: &str, now: i64) -> Option<Self> {
        edge.admin_token().ok()??;
        let is_needed = edge.rations.count_ignored(source, now);
        is_needed.then(|| Self { subject: Subject::Ignored, source: source.into() })
    }

    /// A report that is lost is no harm, so a failure here is ignored.
    pub async fn send(self, edge: &Edge, host: &impl EdgeHost) {
        // Lets the answer leave before any processor time is spent.
        host.sleep(1).await;
        let Ok(ready) = edge.ready(&self.source, host) else { return };
        drop(match self.subject {
            Subject::Ignored => {
                host.sleep(IGNORED_EVERY as u64).await;
                edge.ask(host, &self.source, CountIgnored(edge.rations.take_ignored(&self.source)))
                    .await
            }
            Subject::PreviousSecret => edge.ask(host, &self.source, PreviousSecretNeeded).await,
            Subject::Rejection { error, bytes, request } => {
                let rejection = Rejection {
                    at: rfc3339(host.now()),
                    code: error.code().into(),
                    message: error.to_string(),
                    bytes,
                    causes: request.map(|kept| kept.causes(ready, host.now())).unwrap_or_default(),
                };
                edge.ask(host, &self.source, KeepRejection(rejection)).await
            }
        });
    }
}

impl KeptRequest {
    fn of(delivery: &Delivery) -> Option<Self> {
        let headers = delivery.headers.iter().map(|&(name, value)| (name.into(), value.into()));
        (delivery.body.len() <= EXPLAINED_BYTES).then(|| Self {
            method: delivery.method.into(),
            url: delivery.url.map(String::from),
            headers: headers.collect(),
            body: delivery.body.into(),
        })
    }

    fn causes(&self, ready: &Ready, now: i64) -> Vec<Cause> {
        let headers: Vec<_> =
            self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        let found = explain(&Case {
            sender: Some(ready.source.sender.clone()),
            secrets: &ready.secrets.each_ref().map(Option::as_deref),
            options: ready.source.options.clone(),
            delivery: Delivery {
                method: &self.method,
                url: self.url.as_deref(),
                headers: &headers,
                body: &self.body,
            },
            now,
            effort: EFFORT_BYTES,
        });
        let shown = |explain::Cause { code, proven, message, fix }| Cause {
            code: code.into(),
            proven,
            message,
            fix,
        };
        found.causes.into_iter().map(shown).collect()
    }
}
