//! One delivery, from its first byte to its answer.
//!
//! A 2xx for a wanted event implies that it is stored, and so does a mark in KV. Nothing is written
//! before the signature has been checked.

use super::{
    answer::{Refusal, Success},
    isolate::Edge,
    keys,
    outcomes::{EXPLAINED_BYTES, Outcome},
    report::Report,
    tenants::{self, Found},
};
use crate::{
    event::{Event, Nonce, envelope::Envelope},
    host::{Body, EdgeHost, KV_PATIENCE_MS, Request, Response},
    protocol::{self, Admission, Admit, SpendNonce},
};
use hooksill_config::{DEFAULT_DESTINATION, Dedupe, Ready, Source, Target, secrets};
use hooksill_core::{Delivery, Error, Reception};
use serde::Serialize;
use std::cell::OnceCell;

const OFFER_SECONDS: u64 = 3600;

/// The log line of a delivery. The id and type are there only once it has verified.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct LogLine {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    tenant: Option<String>,
    result: &'static str,
    status: u16,
    ms: i64,
    bytes: Option<usize>,
    key: Option<String>,
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    secret_index: Option<usize>,
    detail: Option<String>,
    #[serde(skip)]
    refused_body: Option<Vec<u8>>,
    #[serde(skip)]
    found: Option<Found>,
}

pub async fn answer(
    edge: &Edge,
    host: &impl EdgeHost,
    (name, tenant): (&str, Option<&str>),
    request: &Request<'_>,
    body: impl Body,
) -> (Response, Option<Report>) {
    let started = host.now();
    let short = |name: &str| name.chars().take(64).collect();
    let mut line = LogLine { source: short(name), tenant: tenant.map(short), ..LogLine::default() };
    let (source, response, result) = match edge.ready(name, host) {
        Ok(ready) => {
            let (receiver, sender) =
                (Receiver { edge, host, ready, tenant, started }, &ready.source.sender);
            let result = receiver.within_budget(request, body, &mut line).await;
            let response = match &result {
                Ok(success) => success.response(sender),
                Err(refusal) => refusal.response_to(sender),
            };
            (Some(&ready.source), response, result)
        }
        Err(refusal) => (None, refusal.response(), Err(refusal)),
    };
    match &result {
        Ok(success) => line.result = success.code(),
        Err(refusal) => (line.result, line.detail) = (refusal.code(), refusal.detail()),
    }
    let now = host.now();
    (line.status, line.ms) = (response.status, now - started);
    host.log(&serde_json::to_string(&line).unwrap_or_default());

    let LogLine { bytes, secret_index, refused_body, found, .. } = line;
    let due_at = edge.is_watched(name).then(|| {
        let bytes = bytes.or_else(|| request.declared_length()?.try_into().ok()).unwrap_or(0);
        let result = result.as_ref();
        let outcome =
            Outcome { source, tenant: found, request, result, secret_index, bytes, refused_body };
        edge.outcomes.note(name, outcome, now)
    });
    (response, due_at.flatten().map(|due_at| Report { source: name.into(), due_at }))
}

struct Receiver<'a, H> {
    edge: &'a Edge,
    host: &'a H,
    ready: &'a Ready,
    tenant: Option<&'a str>,
    started: i64,
}

impl<H: EdgeHost> Receiver<'_, H> {
    async fn within_budget(
        &self,
        request: &Request<'_>,
        body: impl Body,
        line: &mut LogLine,
    ) -> Result<Success, Refusal> {
        let source = self.source();
        let received = self.host.within(source.budget_ms, self.receive(request, body, line));
        let (success, marks) = received.await.ok_or(Refusal::OutOfTime)??;
        for mark in marks {
            let marking = self.host.put(&mark, "1", source.mark_seconds());
            // Without a ledger, the mark is all that stops a prompt retry.
            if source.dedupe == Dedupe::Kv {
                let left = u64::try_from(self.deadline() - self.host.now()).unwrap_or(0);
                self.host.within(self.kv_patience().min(left), marking).await;
            }
        }
        Ok(success)
    }

    /// Gives the outcome, and the marks that it has earned.
    async fn receive(
        &self,
        request: &Request<'_>,
        body: impl Body,
        line: &mut LogLine,
    ) -> Result<(Success, Vec<String>), Refusal> {
        let wrong_method = || Refusal::WrongMethod { allow: self.source().sender.methods().into() };
        if !self.source().sender.uses_method(request.method) {
            return Err(wrong_method());
        }
        let of_tenant;
        let credentials = match self.tenant {
            // Boxed, so that a delivery without one has a smaller future.
            Some(name) => {
                let (found, own) = Box::pin(tenants::find(self.host, self.source(), name)).await?;
                (line.found, of_tenant) = (Some(found), own);
                &of_tenant
            }
            None => self.ready.credentials.as_ref().ok_or(Refusal::NotFound)?,
        };
        let limit = self.source().max_body_bytes;
        if request.declared_length().is_some_and(|length| length > limit as u64) {
            return Err(Refusal::BodyTooLarge { limit });
        }
        let (body, _reservation) =
            self.edge.body_budget.read(self.host, body, limit, self.deadline()).await?;
        line.bytes = Some(body.len());

        let url = self.source().public_url(self.tenant, request.url);
        let delivery = Delivery {
            method: request.method,
            url: Some(&url),
            headers: request.headers,
            body: &body,
        };
        let (mut verifier, with_key) = (&credentials.verifier, OnceCell::new());
        let mut reception = verifier.receive(self.host, &delivery, self.host.now());
        if let Err(Error::KeyUnavailable { .. }) = reception {
            let fetched = self.edge.keyrings.with_key(self.host, self.ready, verifier, &delivery);
            reception = match Box::pin(fetched).await {
                Ok(fetched) => {
                    verifier = with_key.get_or_init(|| Box::new(fetched));
                    verifier.receive(self.host, &delivery, self.host.now())
                }
                Err(error) => Err(error),
            };
        }
        if with_key.get().is_some() && matches!(reception, Ok(Reception::Event(_))) {
            self.edge.keyrings.remember(self.host, self.ready, verifier, &delivery);
        }
        let verified = match reception {
            Err(error) => {
                line.refused_body = (body.len() <= EXPLAINED_BYTES).then_some(body);
                return Err(self.refusal(error));
            }
            Ok(Reception::Event(verified)) => verified,
            Ok(Reception::Handshake(reply)) => {
                let url = verifier.confirmation_url(self.host, &delivery, self.host.now());
                if let Some(url) = url.map_err(|error| self.refusal(error))? {
                    Box::pin(keys::confirm(self.host, &url)).await?;
                }
                return Ok((Success::Handshake(reply), Vec::new()));
            }
            Ok(Reception::SecretOffered(secret)) => {
                return Ok((self.keep_offer(&secret, line).await, Vec::new()));
            }
            Ok(Reception::WrongMethod) => return Err(wrong_method()),
        };
        (line.id, line.kind) = (verified.id().map(String::from), verified.kind().map(String::from));
        line.secret_index = Some(verified.secret_index());
        if !self.source().filter.wants(verified.kind(), &body) {
            let nonce = Nonce::of(self.source(), self.tenant, &verified, self.host.now());
            return Ok((Success::Ignored, Box::pin(self.spend(nonce)).await?));
        }
        let event = Event::delivered(self.source(), self.tenant, &verified, self.host)?;
        line.key = Some(event.metadata().key.clone());
        self.store_once(event, body).await
    }

    /// An unwanted delivery's signature may also fit a body that is wanted. Gives the marks to write.
    async fn spend(&self, nonce: Option<Nonce>) -> Result<Vec<String>, Refusal> {
        match nonce {
            Some(nonce) if self.source().dedupe == Dedupe::Exact => {
                protocol::ask(self.host, &self.source().ledger, SpendNonce(nonce), Vec::new())
                    .await?;
                Ok(Vec::new())
            }
            nonce => Ok(nonce.iter().map(Nonce::mark).collect()),
        }
    }

    async fn store_once(
        &self,
        event: Event,
        body: Vec<u8>,
    ) -> Result<(Success, Vec<String>), Refusal> {
        // A ledger has to see each nonce, a repeat's too, so no mark may answer for it.
        let needs_ledger = event.nonce.is_some() && self.source().dedupe == Dedupe::Exact;
        let mut marks = if needs_ledger { Vec::new() } else { event.marks() };
        for seen in 0..marks.len() {
            if self.host.is_marked(&marks[seen], self.kv_patience()).await {
                marks.truncate(seen);
                return Ok((Success::Duplicate, marks));
            }
        }
        let success = self.store(event, body).await?;
        marks.retain(|_| success == Success::Accepted);
        Ok((success, marks))
    }

    fn refusal(&self, error: Error) -> Refusal {
        let unset = |ending| Refusal::NotSetUp(secrets::unset(&self.source().name, ending));
        match error {
            Error::InvalidSecret { .. } => unset(secrets::WEBHOOK_SECRET),
            Error::KeyUnavailable { .. } => Refusal::NoKey(error),
            Error::NoVerifyToken => unset(secrets::VERIFY_TOKEN),
            Error::InvalidScheme(mistake) => Refusal::NotSetUp(mistake.into()),
            other => Refusal::NotAuthentic(other),
        }
    }

    /// A person must read the secret, and it may not go in a log.
    async fn keep_offer(&self, secret: &str, line: &mut LogLine) -> Success {
        let key = format!("offered-secret:{}", self.source().name);
        self.host.put(&key, secret, OFFER_SECONDS).await;
        line.detail = Some(format!(
            "read the secret with `npx wrangler kv key get --binding SEEN --remote {key}`"
        ));
        Success::Handshake(self.source().sender.success.clone())
    }

    async fn store(&self, event: Event, body: Vec<u8>) -> Result<Success, Refusal> {
        let source = self.source();
        let target = source.destinations.first().map(|destination| &destination.target);
        let (Dedupe::Kv, Some(Target::Queue(queue))) = (source.dedupe, target) else {
            let (admission, _) =
                protocol::ask(self.host, &source.ledger, Admit(event.into()), body).await?;
            return Ok(match admission {
                Admission::New => Success::Accepted,
                Admission::Duplicate => Success::Duplicate,
            });
        };
        let message =
            Envelope::new(&source.name, DEFAULT_DESTINATION, event.metadata()).with_body(&body)?;
        self.host.send(queue, &[message.ok_or(Refusal::MessageTooLarge)?]).await?;
        Ok(Success::Accepted)
    }

    fn source(&self) -> &Source {
        &self.ready.source
    }

    fn deadline(&self) -> i64 {
        self.started + self.source().budget_ms as i64
    }

    fn kv_patience(&self) -> u64 {
        KV_PATIENCE_MS.min(self.source().budget_ms / 5)
    }
}
