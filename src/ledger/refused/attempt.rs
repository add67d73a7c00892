//! Verifies one kept request again, as of its arrival, and stores its events if it passes.

use crate::{
    edge::{Refusal, Success},
    event::{Intake, NewEvents, Origin},
    host::{Fault, LedgerHost},
    ledger::{
        admit::is_only_in_kv,
        shard::root,
        state::Context,
        store::refused::{self, RefusedRow},
    },
    protocol::LedgerError,
    receive::{Check, Keyrings, Store},
    shards::Router,
};
use hooksill_config::{Dedupe, PreparedSource};
use hooksill_core::{Delivery, Reception, Verifier};

#[derive(Clone, Copy)]
pub enum Verdict {
    /// With how many events it held.
    Passed(Success, usize),
    Refused,
    /// Its key could not be fetched.
    Unjudged,
}

pub struct Attempt<'a, H> {
    pub context: &'a Context<H>,
    pub keyrings: Keyrings,
    pub prepared: &'a PreparedSource,
}

impl<H: LedgerHost> Attempt<'_, H> {
    pub async fn run(&self, row: &RefusedRow, verifier: &Verifier) -> Result<Verdict, LedgerError> {
        let Self { context: Context { host, .. }, ref keyrings, prepared } = *self;
        let source = &prepared.source;
        let tenant = row.tenant.as_deref();
        let Some((mut kept, request_id)) = refused::request(host, row.number)? else {
            return Ok(Verdict::Refused);
        };
        if row.size > source.sender.max_body_bytes {
            return Ok(Verdict::Refused);
        }
        verifier.restore(&mut kept, &request_id);
        let delivery = &Delivery {
            method: &kept.method,
            url: Some(&source.public_url(tenant, &kept.url)),
            headers: &kept.header_pairs(),
            body: &kept.body,
        };
        let events_of = |reception: Reception, _: &Verifier| {
            let verified = match reception {
                // The sender has acted on the refusal of a question, as by denying a sign-up.
                Reception::Event(verified) if !verified.needs_answer() => verified.late(),
                _ => return Ok(None),
            };
            let request_id = &|| Ok(request_id.clone());
            let intake =
                Intake { source, tenant, now: host.now(), origin: Origin::Recheck, request_id };
            let (mut incoming, found) = NewEvents::delivered(intake, &verified)?;
            let bodies = incoming.drop_unkept(source, &found).concat();
            Ok(Some((incoming, bodies)))
        };
        match (Check { host, keyrings, prepared, delivery, at: row.at })
            .run(verifier, events_of)
            .await
        {
            // It may have been erased while its key was fetched.
            Ok(_) if refused::find(host, row.number)?.is_none() => Ok(Verdict::Refused),
            Ok(Some((incoming, bodies))) => self.store(incoming, tenant, &bodies).await,
            Ok(None) => Ok(Verdict::Passed(Success::Ignored, 0)),
            Err(Refusal::NoKey(_)) => Ok(Verdict::Unjudged),
            Err(_) => Ok(Verdict::Refused),
        }
    }

    async fn store(
        &self,
        incoming: NewEvents,
        tenant: Option<&str>,
        bodies: &[u8],
    ) -> Result<Verdict, LedgerError> {
        let context = self.context;
        let (host, source) = (&context.host, &self.prepared.source);
        let events = incoming.events.len();
        if source.dedupe == Dedupe::Kv {
            let (generations, bodies) = (&Default::default(), &host.hold(bodies));
            let store = Store(Router { host, generations, source, tenant, bodies });
            // A queue that hangs would otherwise hold up every later run.
            let put = host.within(source.budget_ms, store.put(incoming)).await;
            let stored = match put.ok_or_else(|| Fault("the queue did not answer".into()))? {
                Ok(stored) => stored,
                Err(Refusal::MessageTooLarge) => return Ok(Verdict::Refused),
                Err(refusal) => return Err(Fault(refusal.reason()).into()),
            };
            stored.marks.write(host, source, host.now() + source.budget_ms as i64).await;
            return Ok(Verdict::Passed(stored.success, events));
        }
        let success = match &incoming.events[..] {
            [only] if incoming.nonce.is_none() && is_only_in_kv(context, only).await? => {
                Success::Duplicate
            }
            [] => root::admit(context, incoming, tenant, bodies).await.map(|_| Success::Ignored)?,
            _ => root::admit(context, incoming, tenant, bodies).await?.admission.into(),
        };
        Ok(Verdict::Passed(success, events))
    }
}
