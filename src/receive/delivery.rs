//! One delivery, from its first byte to its outcome.
//!
//! A 2xx for a wanted event implies that it is stored, and so does a mark in KV. Nothing is written
//! before the signature has been checked.

use super::{
    body,
    keys::{self, Keyrings},
    marks::Marks,
    tenants,
};
use crate::{
    edge::{Refusal, Success},
    event::{Event, Nonce, envelope::Envelope},
    host::{Body, EdgeHost, Request, Reservation},
    monitor::{EXPLAINED_BYTES, NamedTenant},
    protocol::{self, Admission, Admit, SpendNonce},
};
use hooksill_config::{DEFAULT_DESTINATION, Dedupe, PreparedSource, Source, Target, secrets};
use hooksill_core::{Delivery, Error, Reception, Reply, Verified, Verifier};

/// How long a secret that a sender offers stays in KV.
const OFFER_SECONDS: u64 = 3600;

pub struct Steps<'a, H: EdgeHost> {
    pub host: &'a H,
    pub keyrings: &'a Keyrings,
    pub prepared: &'a PreparedSource,
    pub tenant: Option<&'a str>,
    pub request: &'a Request<'a>,
    pub body: &'a H::Body,
    pub deadline: i64,
}

/// What the steps find out on the way, for the log and for health.
#[derive(Default)]
pub struct Learnt {
    pub tenant: Option<NamedTenant>,
    pub bytes: Option<usize>,
    /// This and the next three are known only of a delivery that has verified.
    pub secret_index: Option<usize>,
    pub id: Option<String>,
    pub kind: Option<String>,
    pub key: Option<String>,
    /// A body that did not verify, if it is small enough to explain.
    pub refused_body: Option<Vec<u8>>,
    /// What a person should do next.
    pub hint: Option<String>,
}

/// What a request that was not refused turned out to be.
enum Verdict {
    Wanted(Box<Event>),
    /// An event that the source's filter leaves out.
    Unwanted(Option<Nonce>),
    Handshake {
        reply: Reply,
        confirmation_url: Option<String>,
    },
    SecretOffered(String),
}

// The steps that few deliveries take are boxed, so that the others' futures stay small.
impl<H: EdgeHost> Steps<'_, H> {
    pub async fn run(&self, learnt: &mut Learnt) -> Result<Success, Refusal> {
        let received = self.host.within(self.host.ms_until(self.deadline), self.receive(learnt));
        let (success, marks) = received.await.ok_or(Refusal::OutOfTime)??;
        marks.write(self.host, self.source(), self.deadline).await;
        Ok(success)
    }

    async fn receive(&self, learnt: &mut Learnt) -> Result<(Success, Marks), Refusal> {
        self.check_method()?;
        let of_tenant = self.find_tenant(learnt).await?;
        let verifier = of_tenant.as_deref().or(self.own_verifier()).ok_or(Refusal::NotFound)?;
        let _room = self.read_body(learnt).await?;
        match self.verify(verifier, learnt).await? {
            Verdict::Wanted(event) => self.store_once(event).await,
            Verdict::Unwanted(nonce) => Ok((Success::Ignored, Box::pin(self.spend(nonce)).await?)),
            Verdict::Handshake { reply, confirmation_url } => {
                if let Some(url) = confirmation_url {
                    Box::pin(keys::confirm(self.host, &url)).await?;
                }
                Ok((Success::Handshake(reply), Marks::default()))
            }
            Verdict::SecretOffered(secret) => {
                Ok((self.keep_offer(&secret, learnt).await, Marks::default()))
            }
        }
    }

    fn check_method(&self) -> Result<(), Refusal> {
        let is_used = self.source().sender.uses_method(self.request.method);
        if is_used { Ok(()) } else { Err(self.wrong_method()) }
    }

    /// The verifier of the tenant that the path names, if it names one.
    async fn find_tenant(&self, learnt: &mut Learnt) -> Result<Option<Box<Verifier>>, Refusal> {
        let Some(name) = self.tenant else { return Ok(None) };
        let (tenant, verifier) = Box::pin(tenants::find(self.host, self.source(), name)).await?;
        learnt.tenant = Some(tenant);
        Ok(Some(verifier.into()))
    }

    async fn read_body(&self, learnt: &mut Learnt) -> Result<Reservation, Refusal> {
        let room = body::read(self.host, self.body, self.source(), self.deadline).await?;
        learnt.bytes = Some(self.body.size());
        Ok(room)
    }

    /// Checks the signature, with a key that is fetched if the sender publishes its keys.
    async fn verify(&self, verifier: &Verifier, learnt: &mut Learnt) -> Result<Verdict, Refusal> {
        let Request { method, url, headers, .. } = *self.request;
        let url = self.source().public_url(self.tenant, url);
        let body = self.body.to_vec();
        let delivery = Delivery { method, url: Some(&url), headers, body: &body };
        let mut verdict = self.judge(verifier, &delivery, learnt);
        if let Err(Refusal::NoKey(_)) = verdict {
            verdict = Box::pin(self.judge_with_fetched_key(verifier, &delivery, learnt)).await;
        }
        let is_unverified = verdict.is_err() && learnt.secret_index.is_none();
        if is_unverified && body.len() <= EXPLAINED_BYTES {
            learnt.refused_body = Some(body);
        }
        verdict
    }

    async fn judge_with_fetched_key(
        &self,
        verifier: &Verifier,
        delivery: &Delivery<'_>,
        learnt: &mut Learnt,
    ) -> Result<Verdict, Refusal> {
        let Self { host, keyrings, prepared, .. } = *self;
        let fetched = keyrings.with_key(host, prepared, verifier, delivery).await;
        let verifier = fetched.map_err(|error| self.refusal(error))?;
        let verdict = self.judge(&verifier, delivery, learnt);
        if learnt.secret_index.is_some() {
            keyrings.remember(host, prepared, &verifier, delivery);
        }
        verdict
    }

    fn judge(
        &self,
        verifier: &Verifier,
        delivery: &Delivery,
        learnt: &mut Learnt,
    ) -> Result<Verdict, Refusal> {
        let now = self.host.now();
        match verifier.receive(self.host, delivery, now).map_err(|error| self.refusal(error))? {
            Reception::Event(verified) => self.filter(&verified, learnt),
            Reception::Handshake(reply) => {
                let url = verifier.confirmation_url(self.host, delivery, now);
                let confirmation_url = url.map_err(|error| self.refusal(error))?;
                Ok(Verdict::Handshake { reply, confirmation_url })
            }
            Reception::SecretOffered(secret) => Ok(Verdict::SecretOffered(secret)),
            Reception::WrongMethod => Err(self.wrong_method()),
        }
    }

    fn filter(&self, verified: &Verified, learnt: &mut Learnt) -> Result<Verdict, Refusal> {
        let source = self.source();
        learnt.secret_index = Some(verified.secret_index());
        learnt.id = verified.id().map(String::from);
        learnt.kind = verified.kind().map(String::from);
        if !source.filter.wants(verified.kind(), verified.delivery().body) {
            return Ok(Verdict::Unwanted(Nonce::of(
                source,
                self.tenant,
                verified,
                self.host.now(),
            )));
        }
        let event = Event::delivered(source, self.tenant, verified, self.host)?;
        learnt.key = Some(event.metadata().key.clone());
        Ok(Verdict::Wanted(event.into()))
    }

    /// Dedupes through KV, and then stores.
    async fn store_once(&self, event: Box<Event>) -> Result<(Success, Marks), Refusal> {
        let source = self.source();
        let mut marks = Marks::of(&event, source);
        if marks.is_seen(self.host, source).await {
            return Ok((Success::Duplicate, marks));
        }
        let target = source.destinations.first().map(|destination| &destination.target);
        if let (Dedupe::Kv, Some(Target::Queue(queue))) = (source.dedupe, target) {
            self.enqueue(queue, &event).await?;
            return Ok((Success::Accepted, marks));
        }
        match protocol::ask(self.host, &source.ledger, Admit(event), Some(self.body)).await? {
            Admission::New => Ok((Success::Accepted, marks)),
            Admission::Duplicate => Ok((Success::Duplicate, Marks::default())),
        }
    }

    async fn enqueue(&self, queue: &str, event: &Event) -> Result<(), Refusal> {
        let envelope = Envelope::new(&self.source().name, DEFAULT_DESTINATION, event.metadata());
        let message = envelope.with_body(&self.body.to_vec())?.ok_or(Refusal::MessageTooLarge)?;
        Ok(self.host.send(queue, &[message]).await?)
    }

    /// An unwanted delivery's signature may also fit a body that is wanted, so its nonce is spent.
    async fn spend(&self, nonce: Option<Nonce>) -> Result<Marks, Refusal> {
        let Some(nonce) = nonce else { return Ok(Marks::default()) };
        if self.source().dedupe == Dedupe::Kv {
            return Ok(Marks(vec![nonce.mark()]));
        }
        protocol::ask(self.host, &self.source().ledger, SpendNonce(nonce), None).await?;
        Ok(Marks::default())
    }

    /// A person must read the secret, and it may not go in a log.
    async fn keep_offer(&self, secret: &str, learnt: &mut Learnt) -> Success {
        let key = format!("offered-secret:{}", self.source().name);
        self.host.put(&key, secret, OFFER_SECONDS).await;
        learnt.hint = Some(format!(
            "read the secret with `npx wrangler kv key get --binding SEEN --remote {key}`"
        ));
        Success::Handshake(self.source().sender.success.clone())
    }

    fn refusal(&self, error: Error) -> Refusal {
        let unset = |ending| Refusal::NotSetUp(secrets::unset(&self.source().name, ending));
        match error {
            Error::InvalidSecret { .. } => unset(secrets::WEBHOOK_SECRET),
            Error::KeyUnavailable { .. } => Refusal::NoKey(error),
            Error::NoVerifyToken => unset(secrets::VERIFY_TOKEN),
            Error::InvalidScheme(error) => Refusal::NotSetUp(error.into()),
            other => Refusal::NotAuthentic(other),
        }
    }

    fn wrong_method(&self) -> Refusal {
        Refusal::WrongMethod { allow: self.source().sender.methods().into() }
    }

    /// A source with tenants has none.
    fn own_verifier(&self) -> Option<&Verifier> {
        self.prepared.credentials.as_ref().map(|credentials| &credentials.verifier)
    }

    fn source(&self) -> &Source {
        &self.prepared.source
    }
}
