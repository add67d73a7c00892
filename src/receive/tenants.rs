//! Finds a delivery's tenant, in one read whatever their number, and without the ledger.

use crate::{
    edge::{Refusal, unbound_tenants},
    host::Tenants,
    monitor::NamedTenant,
};
use hooksill_config::{Source, TENANTS, Tenant, is_name};
use hooksill_core::{Verifier, fields::ConfigError};

/// A read that fails is 503 and never 404, so that the sender retries.
pub async fn find(
    host: &impl Tenants,
    source: &Source,
    name: &str,
) -> Result<(NamedTenant, Verifier), Refusal> {
    if let Some(error) = unbound_tenants(host, source) {
        return Err(Refusal::NotSetUp(error));
    }
    if !source.has_tenants || !is_name(name) {
        return Err(Refusal::NotFound);
    }
    let json = host.tenant(&Tenant::key(source, name)).await?.ok_or(Refusal::NotFound)?;
    let unusable =
        |error: ConfigError| Refusal::NotSetUp(error.within(name).within(TENANTS).into());
    let tenant = Tenant::parse(json.as_bytes()).map_err(unusable)?;
    let credentials = tenant.credentials(source).map_err(unusable)?;
    Ok((NamedTenant { name: name.into(), tenant }, credentials.verifier))
}
