//! What an isolate keeps between requests.

use super::{answer::Refusal, body::BodyBudget, rations::Rations};
use crate::{
    host::EdgeHost,
    protocol::{self, Call},
};
use hooksill_config::{Env, Ready, SetupError, Sources, secrets};
use std::{cell::OnceCell, collections::BTreeMap};

/// For a ledger to answer anything but a delivery.
const LEDGER_PATIENCE_MS: u64 = 20_000;

pub struct Edge {
    sources: Result<Sources, SetupError>,
    /// Each source is prepared when it is first used.
    prepared: BTreeMap<String, OnceCell<Result<Ready, SetupError>>>,
    admin_token: Result<Option<String>, SetupError>,
    pub(super) body_budget: BodyBudget,
    pub(super) rations: Rations,
}

impl Edge {
    pub fn new(env: &impl Env) -> Self {
        let sources = Sources::read(env);
        let names = sources.iter().flat_map(Sources::iter).map(|(name, _)| name.to_owned());
        Self {
            prepared: names.map(|name| (name, OnceCell::new())).collect(),
            sources,
            admin_token: secrets::admin_token(env),
            body_budget: BodyBudget::default(),
            rations: Rations::default(),
        }
    }

    pub(crate) fn admin_token(&self) -> Result<Option<&str>, Refusal> {
        Ok(self.admin_token.as_ref()?.as_deref())
    }

    pub(crate) fn names(&self) -> Result<impl Iterator<Item = &str>, Refusal> {
        Ok(self.sources.as_ref()?.iter().map(|(name, _)| name))
    }

    pub(crate) fn ready(&self, name: &str, env: &impl Env) -> Result<&Ready, Refusal> {
        let sources = self.sources.as_ref()?;
        let prepared = self.prepared.get(name).ok_or(Refusal::NotFound)?;
        Ok(prepared.get_or_init(|| Ready::new(name, sources, env)).as_ref()?)
    }

    /// Asks the ledger of a configured source. Any other name would make a new one.
    pub(crate) async fn ask<C: Call>(
        &self,
        host: &impl EdgeHost,
        source: &str,
        call: C,
    ) -> Result<(C::Reply, Vec<u8>), Refusal> {
        if !self.names()?.any(|name| name == source) {
            return Err(Refusal::NotFound);
        }
        let reply = host.within(LEDGER_PATIENCE_MS, protocol::ask(host, source, call, Vec::new()));
        Ok(reply.await.ok_or(Refusal::OutOfTime)??)
    }
}
