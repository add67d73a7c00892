//! One of the user's customers within a source, as the binding `TENANTS` holds it.

use crate::{Source, prepared::Credentials};
use hooksill_core::{Error, Options, fields::ConfigError, limits};
use serde::{Deserialize, Serialize};

pub const TENANTS: &str = "TENANTS";
/// Room for the most secrets at their longest.
pub const MAX_TENANT_BYTES: usize = 2 * limits::SECRETS * limits::SECRET_BYTES;
const VERSION: u32 = 1;

/// A tenant's JSON is stored, and is public contract.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Tenant {
    #[serde(default = "version")]
    version: u32,
    #[serde(default)]
    pub secrets: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub endpoint_id: Option<String>,
}

fn version() -> u32 {
    VERSION
}

impl Tenant {
    /// A tenant's key in `TENANTS`, which also keeps its events' keys apart from other tenants'.
    pub fn key(source: &Source, name: &str) -> String {
        format!("{}/{name}", source.first_name)
    }

    /// The error never quotes the JSON.
    pub fn parse(json: &[u8]) -> Result<Self, ConfigError> {
        let form = r#"must be JSON such as { "secrets": ["…"] }, with an optional "endpointId""#;
        if json.len() <= MAX_TENANT_BYTES
            && let Ok(tenant) = serde_json::from_slice::<Self>(json)
            && tenant.version == VERSION
        {
            return Ok(tenant);
        }
        Err(ConfigError::new("tenant", form))
    }

    pub fn credentials(&self, source: &Source) -> Result<Credentials, ConfigError> {
        let least = usize::from(source.sender.needs_secret());
        let most = limits::SECRETS;
        if !(least..=most).contains(&self.secrets.len()) {
            return Err(ConfigError::new("secrets", format!("must list {least} to {most}")));
        }
        let secrets = self.secrets.iter().cloned().map(Some).collect();
        let endpoint_id = self.endpoint_id.clone().or_else(|| source.options.endpoint_id.clone());
        let options = Options { endpoint_id, ..source.options.clone() };
        Credentials::new(source, secrets, options).map_err(|error| match error {
            Error::InvalidScheme(error) => error,
            other => ConfigError::new("secrets", format!("is wrong: {other}")),
        })
    }
}
