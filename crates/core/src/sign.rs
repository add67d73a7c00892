//! Signs a delivery as its sender would.

use crate::{
    Delivery, Error, Sender,
    fields::Mistake,
    json::Pointer,
    scheme::{
        Scheme,
        algorithm::{self, Algorithm, Message},
        key_formats,
        place::Place,
        secret::{KeyBytes, KeyError, KeyRule, Purpose},
        template::Part,
        twilio,
    },
};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub body: &'a [u8],
    /// Used where the sender puts the id in a header.
    pub id: &'a str,
    /// Unix milliseconds.
    pub timestamp: i64,
    pub url: Option<&'a str>,
    pub endpoint_id: Option<&'a str>,
}

pub struct Signed {
    pub headers: Vec<(String, String)>,
    /// The body to send, where the signature is inside it; otherwise send the draft's.
    pub body: Option<Vec<u8>>,
    /// The URL to send to. Twilio adds a parameter to it.
    pub url: Option<String>,
}

/// Fills in every signature header that the sender sends.
pub fn sign(sender: &Sender, secret: &str, draft: &Draft) -> Result<Signed, Error> {
    let mut signed = Signed::start(draft)?;
    for (scheme, key) in signing_keys(sender, secret, draft.endpoint_id.is_some())? {
        signed.set_id_and_time(scheme, draft);
        if let (Some(url), [Part::Twilio]) = (draft.url, &scheme.signed.0[..]) {
            let delivery = Delivery { url: Some(url), ..Delivery::post(&[], draft.body) };
            signed.url = Some(twilio::url_for(url, &delivery));
        }
        if let Place::Body(pointer) = &scheme.signature {
            signed.body = Some(signed.sign_inside(scheme, pointer, &key, draft)?);
        } else {
            let signature = signed.signature(scheme, &key, draft.body, draft)?;
            signed.set_header(&scheme.signature, &signature, &scheme.separator);
        }
    }
    Ok(signed)
}

/// The SHA-256 of what the sender's main scheme signs, for signing elsewhere.
pub fn signed_digest(sender: &Sender, draft: &Draft) -> Result<[u8; 32], Error> {
    let mut signed = Signed::start(draft)?;
    signed.set_id_and_time(sender.main_scheme(), draft);
    signed.with_content(sender.main_scheme(), draft.body, draft, algorithm::sha256)
}

/// The public half of a `whsk_` key.
pub fn public_key(private_key: &str) -> Result<[u8; 32], Error> {
    let seed = KeyRule::Whpk.derive(private_key, Purpose::Sign)?;
    Ok(key_formats::ed25519_private(&seed)?.verifying_key().to_bytes())
}

/// For each signature header, the first scheme that the secret fits.
fn signing_keys<'a>(
    sender: &'a Sender,
    secret: &str,
    has_endpoint_id: bool,
) -> Result<Vec<(&'a Scheme, KeyBytes)>, Error> {
    let mut keys: Vec<(&Scheme, KeyBytes)> = Vec::new();
    let mut unfit = None;
    for scheme in &sender.schemes {
        let is_last = sender.schemes.last().is_some_and(|last| std::ptr::eq(last, scheme));
        if keys.iter().any(|(chosen, _)| chosen.shares_place_with(scheme))
            || (keys.is_empty() && !scheme.shares_place_with(sender.main_scheme()))
            || (scheme.signs_endpoint_id() && !has_endpoint_id && !is_last)
        {
            continue;
        }
        match scheme.key.derive(secret, Purpose::Sign) {
            Ok(key) => keys.push((scheme, key)),
            Err(error @ KeyError::Unfit(_)) => unfit = unfit.or(Some(error)),
            Err(error) => return Err(error.into()),
        }
    }
    match unfit {
        Some(error) if keys.is_empty() => Err(error.into()),
        _ => Ok(keys),
    }
}

impl Signed {
    /// The headers, as a [`Delivery`] takes them.
    pub fn header_pairs(&self) -> Vec<(&str, &str)> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect()
    }

    fn start(draft: &Draft) -> Result<Self, Error> {
        if draft.id.is_empty() || draft.id.trim() != draft.id || draft.id.contains(char::is_control)
        {
            let problem = "must not be empty, or hold line breaks or outer spaces";
            return Err(Mistake::new("id", problem).into());
        }
        Ok(Self { headers: Vec::new(), body: None, url: draft.url.map(String::from) })
    }

    fn set_id_and_time(&mut self, scheme: &Scheme, draft: &Draft) {
        if let Some(id) = &scheme.id {
            self.set_header(id, draft.id, "");
        }
        if let Some(time) = &scheme.timestamp {
            self.set_header(&time.place, &time.format(draft.timestamp), "");
        }
    }

    fn set_header(&mut self, place: &Place, value: &str, separator: &str) {
        let Place::Header { names, prefix } = place else { return };
        let Some(name) = names.first() else { return };
        match self.headers.iter_mut().find(|(other, _)| other == name) {
            Some((_, line)) if !separator.is_empty() => {
                *line += &format!("{separator}{prefix}{value}")
            }
            Some(_) => {}
            None => self.headers.push((name.clone(), format!("{prefix}{value}"))),
        }
    }

    fn signature(
        &self,
        scheme: &Scheme,
        key: &[u8],
        body: &[u8],
        draft: &Draft,
    ) -> Result<String, Error> {
        if scheme.algorithm == Algorithm::Token {
            return Ok(String::from_utf8_lossy(key).into());
        }
        let signature =
            self.with_content(scheme, body, draft, |content| scheme.algorithm.sign(key, content))?;
        Ok(scheme.encoding.encode(&signature?))
    }

    fn with_content<T>(
        &self,
        scheme: &Scheme,
        body: &[u8],
        draft: &Draft,
        read: impl FnOnce(&Message) -> T,
    ) -> Result<T, Error> {
        let headers = self.header_pairs();
        let delivery = Delivery { url: self.url.as_deref(), ..Delivery::post(&headers, body) };
        let contents = scheme.signed.fill(&delivery, draft.endpoint_id.map(str::trim))?;
        let content =
            contents.first().ok_or_else(|| Mistake::new("url", "holds another body's hash"))?;
        Ok(read(content))
    }

    /// Writes the signature into the body, and any signed time or token that the body lacks.
    fn sign_inside(
        &self,
        scheme: &Scheme,
        at: &Pointer,
        key: &[u8],
        draft: &Draft,
    ) -> Result<Vec<u8>, Error> {
        let not_json = || Mistake::new("body", format!("must be JSON with room for {at}"));
        let mut body: Value = serde_json::from_slice(draft.body).map_err(|_| not_json())?;
        let units = match &scheme.each {
            Some(each) => each
                .slot(&mut body)
                .and_then(Value::as_array_mut)
                .ok_or_else(|| Mistake::new("body", format!("must have an array at {each}")))?,
            None => std::slice::from_mut(&mut body),
        };
        for unit in units {
            for part in scheme.signed.0.iter().filter(|_| scheme.each.is_none()) {
                let Part::Value(place @ Place::Body(pointer)) = part else { continue };
                let time = scheme.timestamp.as_ref().filter(|time| time.place == *place);
                if let Some(empty @ Value::Null) = pointer.slot(unit) {
                    *empty =
                        time.map_or(draft.id.into(), |time| time.format(draft.timestamp)).into();
                }
            }
            let signature = self.signature(scheme, key, unit.to_string().as_bytes(), draft)?;
            *at.slot(unit).ok_or_else(not_json)? = signature.into();
        }
        Ok(body.to_string().into_bytes())
    }
}
