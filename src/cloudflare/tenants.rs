//! Tenants in KV, or in any object with `get`.

use super::{
    bindings::{TenantStore, object, property},
    host::Host,
    tasks::wait,
};
use crate::host::{Fault, Result, Tenants};
use hooksill_config::TENANTS;
use js_sys::JSON;
use wasm_bindgen::prelude::*;

impl Host {
    /// `handle` passes it with the request, since the user's may be made anew for each.
    fn store(&self) -> Result<TenantStore> {
        let given = self.with.as_ref().map(|context| property(context, "tenants"));
        match given.filter(|given| !given.is_undefined()) {
            Some(none) if none.is_null() => Err(Fault(format!("{TENANTS} is not bound"))),
            Some(given) => Ok(given.unchecked_into()),
            None => self.binding(TENANTS),
        }
    }
}

impl Tenants for Host {
    fn has_tenants(&self) -> bool {
        self.store().is_ok()
    }

    async fn tenant(&self, key: &str) -> Result<Option<String>> {
        let value = wait(self.store()?.get(key)?).await?;
        if value.is_null() || value.is_undefined() {
            return Ok(None);
        }
        value.as_string().map_or_else(|| json(&value), Ok).map(Some)
    }

    async fn put_tenant(&self, key: &str, json: &str, note: &str) -> Result<()> {
        let options = object(&[("metadata", &JSON::parse(note)?)])?;
        wait(self.store()?.put(key, json, &options)?).await?;
        Ok(())
    }

    async fn delete_tenant(&self, key: &str) -> Result<()> {
        wait(self.store()?.delete(key)?).await?;
        Ok(())
    }

    async fn list_tenants(&self, prefix: &str, cursor: Option<&str>) -> Result<String> {
        let options = object(&[("prefix", &prefix.into()), ("cursor", &cursor.into())])?;
        json(&wait(self.store()?.list(&options)?).await?)
    }
}

fn json(value: &JsValue) -> Result<String> {
    JSON::stringify(value)?.as_string().ok_or_else(|| Fault(format!("{TENANTS} gave no JSON")))
}
