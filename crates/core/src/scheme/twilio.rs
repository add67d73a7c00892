//! Twilio signs the URL and then a form's fields, or a URL that holds the body's hash.

use super::{
    algorithm::{Content, sha256},
    place::Place,
};
use crate::{Delivery, Error, json, limits, url::Url};

const BODY_HASH: &str = "bodySHA256";

/// What Twilio may have signed for this request; nothing if the body is not the one it names.
pub(crate) fn contents<'a>(url: &str, delivery: &Delivery<'a>) -> Result<Vec<Content<'a>>, Error> {
    let body_hash = Place::Query(BODY_HASH.into());
    let fields = match body_hash.read(delivery) {
        Some(hash) if hash.eq_ignore_ascii_case(&hex_hash(delivery.body)) => Vec::new(),
        Some(_) => return Ok(Vec::new()),
        None if json::starts_container(delivery.body) => return Err(body_hash.missing()),
        None => sorted_fields(delivery.body)?,
    };
    let content = |url: String| vec![url.into_bytes().into(), fields.clone().into()];
    Ok(spellings(url).into_iter().map(content).collect())
}

/// The URL that Twilio would send this body to.
pub(crate) fn url_for(url: &str, delivery: &Delivery) -> String {
    if !json::starts_container(delivery.body)
        || Place::Query(BODY_HASH.into()).read(delivery).is_some()
    {
        return url.into();
    }
    let joint = if Url::split(url).query.is_some() { '&' } else { '?' };
    format!("{url}{joint}{BODY_HASH}={}", hex_hash(delivery.body))
}

fn hex_hash(body: &[u8]) -> String {
    hex::encode(sha256(&[body.into()]))
}

fn sorted_fields(body: &[u8]) -> Result<Vec<u8>, Error> {
    if body.len() > limits::FORM_BYTES
        || memchr::memchr_iter(b'&', body).count() >= limits::FORM_FIELDS
    {
        return Err(Error::malformed("the form", "is over 256 KiB or 2,000 fields"));
    }
    let mut fields: Vec<_> = form_urlencoded::parse(body).collect();
    fields.sort_unstable();
    fields.dedup();
    Ok(fields.iter().flat_map(|(name, value)| name.bytes().chain(value.bytes())).collect())
}

/// The URL as given comes first. Twilio is not consistent about the port or about apostrophes.
fn spellings(url: &str) -> Vec<String> {
    let mut urls = vec![url.to_owned()];
    let Url { scheme, authority, host, target, .. } = Url::split(url);
    urls.extend(match scheme {
        "" => None,
        _ if host != authority => Some(format!("{scheme}://{host}{target}")),
        "https" => Some(format!("https://{host}:443{target}")),
        _ => Some(format!("{scheme}://{host}:80{target}")),
    });
    for (from, to) in [("%27", "'"), ("'", "%27")] {
        let respelled = urls.iter().take(2).filter(|url| url.contains(from));
        urls.extend(respelled.map(|url| url.replace(from, to)).collect::<Vec<_>>());
    }
    urls
}
