//! The engine. The signature is checked before the time, so a time error means "authentic, but
//! stale".

use super::{
    hasher::{Hasher, at_once},
    keys::{SchemeKey, keys_of},
    verified::Verified,
};
use crate::{
    Delivery, Error, Sender,
    fields::Mistake,
    scheme::{
        Claim, Scheme,
        algorithm::{self, Algorithm, Key},
        place::Place,
        timestamp,
    },
};
use std::fmt;

pub(crate) const NO_SECRET: Error = Error::InvalidSecret {
    index: 0,
    problem: "is missing; give the signing secret from the sender",
};

#[derive(Clone, Default)]
pub struct Options {
    /// Seconds either way, in place of the sender's.
    pub tolerance: Option<u64>,
    pub endpoint_id: Option<String>,
    /// The second secret that some handshakes ask for.
    pub verify_token: Option<String>,
    /// Allows no secret yet, if the sender hands it over in a first request.
    pub await_secret: bool,
}

impl Options {
    /// Without the white space that gets pasted along. A blank token is unset.
    fn trimmed(self) -> Self {
        let trim = |text: Option<String>| text.map(|text| text.trim().to_owned());
        let verify_token = trim(self.verify_token).filter(|token| !token.is_empty());
        Self { endpoint_id: trim(self.endpoint_id), verify_token, ..self }
    }
}

pub struct Verifier {
    pub(crate) sender: Sender,
    /// In the order of the secrets.
    pub(crate) keys: Vec<SchemeKey>,
    pub(crate) options: Options,
}

impl Verifier {
    /// A `None` among `secrets` is skipped, and the others keep their numbers.
    pub fn new(sender: Sender, secrets: &[Option<&str>], options: Options) -> Result<Self, Error> {
        let options = options.trimmed();
        if secrets.iter().all(Option::is_none)
            && !(options.await_secret && sender.offers_secret.is_some())
        {
            return Err(NO_SECRET);
        }
        if options.endpoint_id.as_ref().is_some_and(|id| id.is_empty() || id.contains('.')) {
            return Err(Mistake::new("endpoint_id", "must not be empty or hold a dot").into());
        }
        let mut keys = Vec::new();
        for (index, secret) in secrets.iter().enumerate() {
            let Some(secret) = secret else { continue };
            let derived = keys_of(&sender, index, secret, options.endpoint_id.is_some());
            keys.extend(derived.map_err(|problem| Error::InvalidSecret { index, problem })?);
        }
        Ok(Self { sender, keys, options })
    }

    pub fn sender(&self) -> &Sender {
        &self.sender
    }

    /// Verifies a delivery at the time `now`, in Unix milliseconds.
    pub fn verify<'a>(&'a self, delivery: &Delivery<'a>, now: i64) -> Result<Verified<'a>, Error> {
        at_once(self.verify_on(&(), delivery, now))
    }

    /// Like [`Self::verify`], with the host's hash.
    pub async fn verify_on<'a>(
        &'a self,
        host: &impl Hasher,
        delivery: &Delivery<'a>,
        now: i64,
    ) -> Result<Verified<'a>, Error> {
        let verified = self.authenticate(host, delivery).await?;
        self.check_age(verified.timestamp(), now)?;
        Ok(verified)
    }

    /// Checks that the headers are there and the time is fresh, and not the signature.
    pub fn check_headers(&self, delivery: &Delivery, now: i64) -> Result<(), Error> {
        let scheme = self.sender.scheme_for(delivery)?;
        scheme.signed.fill(delivery, self.options.endpoint_id.as_deref())?;
        self.check_age(scheme.time(delivery)?, now)
    }

    pub(crate) fn check_age(&self, time: Option<i64>, now: i64) -> Result<(), Error> {
        time.zip(self.tolerance())
            .map_or(Ok(()), |(time, tolerance)| timestamp::check_age(time, now, tolerance))
    }

    pub(crate) fn tolerance(&self) -> Option<u64> {
        self.options.tolerance.or(self.sender.tolerance)
    }

    /// Checks the signature, and not the time.
    pub(crate) async fn authenticate<'a>(
        &'a self,
        host: &impl Hasher,
        delivery: &Delivery<'a>,
    ) -> Result<Verified<'a>, Error> {
        let present = self.sender.scheme_for(delivery)?;
        let mut mismatch = (present, 0);
        for (scheme, key) in self.keys_for(present) {
            let units = scheme.units(delivery)?;
            // A malformed time is the more useful error, but the body is not read before it is
            // known to be authentic.
            let is_in_body =
                scheme.timestamp.as_ref().is_some_and(|time| matches!(time.place, Place::Body(_)));
            let time = if is_in_body { None } else { scheme.time(delivery)? };
            let mut proven = Vec::with_capacity(units.len());
            for unit in &units {
                let mut claim = scheme.claim(unit, self.options.endpoint_id.as_deref())?;
                if claim.signatures.len() > mismatch.1 {
                    mismatch = (scheme, claim.signatures.len());
                }
                match signed_content(host, &key.key, &claim).await {
                    Some(index) => proven.push(claim.contents.swap_remove(index)),
                    None => break,
                }
            }
            if proven.len() == units.len() {
                let time = if is_in_body { scheme.time(&units[0])? } else { time };
                return Ok(Verified::new(scheme, key, delivery, &units, proven, time));
            }
        }
        Err(Error::SignatureMismatch {
            form: if mismatch.1 == 0 { self.expected_form(present) } else { String::new() },
            signatures: mismatch.1,
            secrets: self.keys.chunk_by(|a, b| a.secret_index == b.secret_index).count(),
            body_bytes: delivery.body.len(),
        })
    }

    /// The keys to try when the signature of `present` is in a request.
    pub(crate) fn keys_for(&self, present: &Scheme) -> impl Iterator<Item = (&Scheme, &SchemeKey)> {
        let keys = self.keys.iter().map(|key| (&self.sender.schemes[key.scheme_index], key));
        keys.filter(move |(scheme, _)| {
            std::ptr::eq(*scheme, present) || scheme.shares_place_with(present)
        })
    }

    fn expected_form(&self, present: &Scheme) -> String {
        let scheme = self.keys_for(present).next().map_or(present, |(scheme, _)| scheme);
        let mut others = self.sender.schemes.iter().filter(|other| other.key == scheme.key);
        match others.find(|other| other.signs_endpoint_id() && self.options.endpoint_id.is_none()) {
            Some(bound) => format!("{}, or with an endpoint id {}", scheme.form(), bound.form()),
            None => scheme.form(),
        }
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Verifier").field("sender", &self.sender.name).finish_non_exhaustive()
    }
}

/// Which of a claim's contents `key` signed.
async fn signed_content(host: &impl Hasher, key: &Key, claim: &Claim<'_>) -> Option<usize> {
    if claim.signatures.is_empty() {
        return None;
    }
    for (index, content) in claim.contents.iter().enumerate() {
        let by_host = match key.algorithm {
            Algorithm::HmacSha256 => host.hmac_sha256(&key.bytes, content).await,
            _ => None,
        };
        let verifies = match by_host {
            Some(expected) => algorithm::any_equal(&expected, &claim.signatures),
            None => key.verifies(content, &claim.signatures),
        };
        if verifies {
            return Some(index);
        }
    }
    None
}
