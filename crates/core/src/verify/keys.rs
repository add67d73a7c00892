//! Which of a sender's schemes a secret may verify for.

#[cfg(feature = "x509")]
use crate::crypto::{certificate, chain::Root};
use crate::{
    Sender,
    crypto::{key::Key, key_error::KeyError},
    limits,
    scheme::secret::{self, KeyRule, Purpose},
};

/// One secret, as one scheme uses it.
pub(crate) struct SchemeKey {
    pub secret_index: usize,
    pub scheme_index: usize,
    pub key: Key,
    /// Where the secret is a certificate that a request's own must lead to.
    #[cfg(feature = "x509")]
    pub root: Option<Box<Root>>,
}

/// The keys that one secret gives. It must give one for the sender's main header.
pub(crate) fn keys_of(
    sender: &Sender,
    secret_index: usize,
    secret: &str,
    has_endpoint_id: bool,
) -> Result<Vec<SchemeKey>, KeyError> {
    if secret_index >= limits::SECRETS {
        return Err(KeyError::Unsafe(
            "is one too many; remove the secrets that are no longer in use",
        ));
    }
    let may_hold_chain = secret::is_pem(secret) || sender.main_scheme().key == KeyRule::Pem;
    let limit = if may_hold_chain { limits::PEM_BYTES } else { limits::SECRET_BYTES };
    if secret.len() > limit {
        return Err(KeyError::Unsafe(
            "is too long to be a signing secret; copy it again from the sender",
        ));
    }
    let mut keys = Vec::new();
    let mut unfit = None;
    for (scheme_index, scheme) in sender.schemes.iter().enumerate() {
        match key_of(sender, scheme_index, secret_index, secret) {
            Ok(_) if scheme.signs_endpoint_id() && !has_endpoint_id => {
                unfit = unfit.or(Some("needs the endpoint id that the sender gave with it"));
            }
            Ok(key) => keys.push(key),
            Err(KeyError::Unfit(problem)) => unfit = unfit.or(Some(problem)),
            Err(error) => return Err(error),
        }
    }
    // A signature that names no endpoint could be another endpoint's, under the same key pair.
    let is_bound = |key: &SchemeKey| sender.schemes[key.scheme_index].signs_endpoint_id();
    if keys.iter().any(is_bound) {
        keys.retain(is_bound);
    }
    let is_main =
        |key: &SchemeKey| sender.schemes[key.scheme_index].shares_place_with(sender.main_scheme());
    match unfit {
        Some(problem) if !keys.iter().any(is_main) => Err(KeyError::Unfit(problem)),
        _ => Ok(keys),
    }
}

fn key_of(
    sender: &Sender,
    scheme_index: usize,
    secret_index: usize,
    secret: &str,
) -> Result<SchemeKey, KeyError> {
    let scheme = &sender.schemes[scheme_index];
    let bytes = sender.key_bytes(scheme, secret, Purpose::Verify)?;
    #[cfg(feature = "x509")]
    if scheme.key == KeyRule::Pem {
        let root = if scheme.chain.is_empty() { None } else { Root::new(&bytes).map(Box::new) };
        let key = match root {
            Some(_) => Key::for_root(scheme.algorithm, bytes),
            None => certificate::key(scheme.algorithm, &bytes)?,
        };
        return Ok(SchemeKey { secret_index, scheme_index, key, root });
    }
    // The secret's form has shown that it was meant for this scheme.
    let key = Key::new(scheme.algorithm, bytes).map_err(|error| match error {
        KeyError::Unfit(problem) => KeyError::Unsafe(problem),
        other => other,
    })?;
    Ok(SchemeKey {
        secret_index,
        scheme_index,
        key,
        #[cfg(feature = "x509")]
        root: None,
    })
}
