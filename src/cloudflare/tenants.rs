//! Tenants in KV, or in an embedding Worker's own store, which the shell makes look like KV.

use super::host::{AtEdge, Host};
use crate::host::{Result, TenantKey, TenantKeys, Tenants};
use hooksill_config::TENANTS;
use serde_json::Value;
use worker::KvStore;

impl Host<AtEdge> {
    fn tenant_store(&self) -> Result<KvStore> {
        Ok(KvStore::from_this(&self.place.invocation, TENANTS)?)
    }
}

impl Tenants for Host<AtEdge> {
    fn has_tenants(&self) -> bool {
        self.place.invocation.has_tenants()
    }

    async fn tenant(&self, key: &str) -> Result<Option<String>> {
        Ok(self.tenant_store()?.get(key).text().await?)
    }

    async fn put_tenant(&self, key: &str, json: &str, note: &Value) -> Result<()> {
        Ok(self.tenant_store()?.put(key, json)?.metadata(note)?.execute().await?)
    }

    async fn delete_tenant(&self, key: &str) -> Result<()> {
        Ok(self.tenant_store()?.delete(key).await?)
    }

    async fn list_tenants(&self, prefix: &str, cursor: Option<&str>) -> Result<TenantKeys> {
        let mut list = self.tenant_store()?.list().prefix(prefix.into());
        if let Some(cursor) = cursor {
            list = list.cursor(cursor.into());
        }
        let page = list.execute().await?;
        let key = |key: worker::kv::Key| TenantKey {
            key: key.name,
            note: key.metadata.unwrap_or_default(),
        };
        Ok(TenantKeys {
            keys: page.keys.into_iter().map(key).collect(),
            next: if page.list_complete { None } else { page.cursor },
        })
    }
}
