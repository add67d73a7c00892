//! The host traits, on Cloudflare's bindings.

use super::{
    bindings::{Context, KvNamespace, Namespace, Storage, Stub, Workflow, object, property},
    prepared::Prepared,
    reader::Reader,
    shell,
    tasks::{timer, wait},
};
use crate::host::{Alarm, Body, Fault, Kv, Ledgers, Queue, Result, Runtime, Workflows};
use hooksill_config::split_ledger;
use hooksill_core::Hasher;
use js_sys::JSON;
use serde_json::{Value, json};
use std::rc::Rc;
use wasm_bindgen::prelude::*;

/// Wasm cannot reach the processor's SHA instructions, which from this size are worth a call.
const HOST_HASH_BYTES: usize = 4096;
const LEDGER_TRIES: usize = 3;

/// `env`, with a request's context at the edge and with the storage in a ledger.
pub struct Host<With = Option<Context>> {
    pub env: JsValue,
    pub with: With,
    pub prepared: Rc<Prepared>,
}

impl<With> Host<With> {
    pub fn new(env: JsValue, with: With) -> Self {
        let host = Self { env, with, prepared: Rc::default() };
        Self { prepared: Prepared::new(&host).into(), ..host }
    }

    /// Says whether a secret in a Secrets Store has changed.
    pub async fn refresh_secrets(&self) -> bool {
        self.prepared.is_stale(self) && Box::pin(self.prepared.refresh(self, &self.env)).await
    }

    fn ledger(&self, name: &str) -> Result<Stub> {
        let mut ledgers = self.binding::<Namespace>("LEDGER")?;
        match split_ledger(name).1.map(|name| ledgers.jurisdiction(name).map_err(Fault::from)) {
            // Local workerd has no jurisdictions, and its data stays where it is.
            Some(Err(Fault(text))) if text.contains("not implemented in workerd") => {}
            Some(confined) => ledgers = confined?,
            None => {}
        }
        Ok(match self.prepared.locations.get(name) {
            Some(&near) => ledgers.get_near(name, &object(&[("locationHint", &near.into())])?)?,
            None => ledgers.get_by_name(name)?,
        })
    }

    pub fn binding<T: JsCast>(&self, name: &str) -> Result<T> {
        let binding = Some(property(&self.env, name)).filter(JsValue::is_object);
        binding.map(JsCast::unchecked_into).ok_or_else(|| Fault(format!("{name} is not bound")))
    }
}

impl Hasher for Host {
    fn sha256(&self, [head, middle, tail]: [&[u8]; 3]) -> Option<[u8; 32]> {
        let mut digest = [0; 32];
        (middle.len() >= HOST_HASH_BYTES && shell::sha256(head, middle, tail, &mut digest).ok()?)
            .then_some(digest)
    }
}

impl<With> hooksill_config::Env for Host<With> {
    fn var(&self, name: &str) -> Option<Value> {
        if let Some(stored) = self.prepared.secrets.borrow().get(name) {
            return stored.clone().map(Value::String);
        }
        let json = JSON::stringify(&property(&self.env, name)).ok()?.as_string()?;
        serde_json::from_slice(json.as_bytes()).ok()
    }

    fn has_binding(&self, name: &str) -> bool {
        self.binding::<JsValue>(name).is_ok()
    }
}

impl<With> Runtime for Host<With> {
    fn now(&self) -> i64 {
        js_sys::Date::now() as i64
    }

    async fn sleep(&self, ms: u64) {
        drop(timer(ms).await);
    }

    fn random(&self) -> Result<[u8; 16]> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| Fault(error.to_string()))?;
        Ok(bytes)
    }

    fn log(&self, line: &str) {
        shell::log(line);
    }
}

impl<With> Queue for Host<With> {
    async fn send(&self, binding: &str, messages: &[String]) -> Result<()> {
        let sending =
            shell::enqueue(&self.binding(binding)?, &format!("[{}]", messages.join(",")))?;
        wait(sending).await?;
        Ok(())
    }
}

impl Workflows for Host<Storage> {
    async fn start_instances(&self, binding: &str, instances: &[(String, String)]) -> Result<()> {
        let entry = |(id, payload): &(String, String)| {
            format!(r#"{{"id":{},"params":{payload}}}"#, json!(id))
        };
        let batch =
            JSON::parse(&format!("[{}]", Vec::from_iter(instances.iter().map(entry)).join(",")))?;
        // Unlike `create`, this passes over an id that is in use.
        wait(self.binding::<Workflow>(binding)?.create_batch(&batch)?).await?;
        Ok(())
    }
}

impl<With> Kv for Host<With> {
    async fn contains(&self, key: &str) -> Result<bool> {
        Ok(wait(self.binding::<KvNamespace>("SEEN")?.get(key)?).await?.is_string())
    }

    fn put(&self, key: &str, value: &str, ttl_seconds: u64) -> impl Future<Output = ()> {
        let put = |kv| shell::put_mark(&kv, key, value, ttl_seconds as f64).ok();
        let writing = self.binding("SEEN").ok().and_then(put);
        async move {
            if let Some(writing) = writing {
                drop(wait(writing).await);
            }
        }
    }
}

impl<With> Ledgers for Host<With> {
    async fn call(&self, ledger: &str, line: String, body: Vec<u8>) -> Result<Vec<u8>> {
        let call = shell::joined(line.as_bytes(), &{ body });
        let mut tries = 1;
        let reply = loop {
            // A stub that has failed stays broken, so each try takes a new one.
            let calling = shell::call_ledger(&self.ledger(ledger)?, &call);
            match wait(calling).await {
                Err(error) if tries < LEDGER_TRIES && is_retryable(&error) => tries += 1,
                reply => break reply?,
            }
        };
        if let Some(line) = reply.as_string() {
            return Ok(line.into());
        }
        Ok(Reader::Whole(reply.unchecked_into()).up_to(usize::MAX).await?.unwrap_or_default())
    }
}

fn is_retryable(error: &JsValue) -> bool {
    property(error, "retryable").is_truthy() && !property(error, "overloaded").is_truthy()
}

impl Alarm for Host<Storage> {
    async fn alarm(&self) -> Result<Option<i64>> {
        Ok(wait(self.with.get_alarm()?).await?.as_f64().map(|at| at as i64))
    }

    async fn set_alarm(&self, at: i64) -> Result<()> {
        wait(self.with.set_alarm(at as f64)?).await?;
        Ok(())
    }
}
