//! Which of a sender's schemes a secret may verify for.

use crate::{
    Sender, limits,
    scheme::{
        algorithm::Key,
        secret::{KeyError, Purpose},
    },
};

/// One secret, as one scheme uses it.
pub(crate) struct SchemeKey {
    pub secret_index: usize,
    pub scheme_index: usize,
    pub key: Key,
}

/// The keys that one secret gives. It must give one for the sender's main header.
pub(crate) fn keys_of(
    sender: &Sender,
    secret_index: usize,
    secret: &str,
    has_endpoint_id: bool,
) -> Result<Vec<SchemeKey>, &'static str> {
    if secret_index >= limits::SECRETS {
        return Err("is one too many; remove the secrets that are no longer in use");
    }
    if secret.len() > limits::SECRET_BYTES {
        return Err("is too long to be a signing secret; copy it again from the sender");
    }
    let (mut keys, mut unfit) = (Vec::new(), None);
    for (scheme_index, scheme) in sender.schemes.iter().enumerate() {
        let bytes = scheme.key.derive(secret, Purpose::Verify);
        match bytes.and_then(|bytes| Key::new(scheme.algorithm, bytes)) {
            Ok(_) if scheme.signs_endpoint_id() && !has_endpoint_id => {
                unfit = unfit.or(Some("needs the endpoint id that the sender gave with it"));
            }
            Ok(key) => keys.push(SchemeKey { secret_index, scheme_index, key }),
            Err(KeyError::Unfit(problem)) => unfit = unfit.or(Some(problem)),
            Err(KeyError::Unsafe(problem)) => return Err(problem),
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
        Some(problem) if !keys.iter().any(is_main) => Err(problem),
        _ => Ok(keys),
    }
}
