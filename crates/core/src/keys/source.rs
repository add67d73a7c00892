//! Where a sender's keys are, and the requests that get them.

use super::pattern::{self, AllowedUrl};
use crate::{
    Delivery, Error,
    fields::{self, ConfigError, Fields},
    json::Pointer,
    scheme::{
        encoding::Encoding,
        form,
        place::{Place, Token},
    },
};
use serde_json::Value;
use std::fmt;

pub(crate) const KEYS: [&str; 6] = ["url", "id", "body", "oauth", "at", "retired"];
const LONGEST_ID: usize = 128;

#[derive(Debug, Clone)]
pub(crate) struct KeySource {
    url: Address,
    /// Where a request names its key.
    id: Option<Place>,
    /// JSON to POST.
    body: Option<String>,
    /// The URL and the scope of an OAuth token that must be fetched first.
    oauth: Option<(String, String)>,
    /// The key in a reply that is neither a JWKS nor a certificate.
    pub at: Option<Pointer>,
    /// Set in that reply once the key is retired.
    pub retired: Option<Pointer>,
}

#[derive(Debug, Clone)]
enum Address {
    Fixed(String),
    InRequest(AllowedUrl),
}

/// The key that a delivery needs.
pub(super) struct Wanted {
    url: String,
    pub id: Option<String>,
    /// Equal for keys that one reply brings.
    pub name: String,
    /// Whether the request had no say in the name.
    pub is_fixed: bool,
}

/// An HTTPS request for the caller to make: a POST if it has a body, and otherwise a GET.
///
/// Follow no redirect, and stop at [`KEY_FETCH_MS`](crate::limits::KEY_FETCH_MS) or
/// [`KEY_REPLY_BYTES`](crate::limits::KEY_REPLY_BYTES).
#[derive(serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct KeyRequest {
    /// Give this back with the reply.
    pub name: String,
    /// Always one that the sender's description allows.
    pub url: String,
    /// The headers and the body may hold the API key, so never log them.
    pub headers: Vec<(String, String)>,
    /// JSON or a form, as `headers` say.
    pub body: Option<String>,
}

impl KeySource {
    pub fn describe(value: &Value, token: Token) -> fields::Result<Self> {
        let fields = Fields::open(value, &KEYS)?;
        let url = fields.nested("url", |url| match url.as_str() {
            Some(fixed) => pattern::https(fixed).map(Address::Fixed),
            None => AllowedUrl::describe(url, token).map(Address::InRequest),
        })?;
        let source = Self {
            url: url.ok_or_else(|| {
                ConfigError::new("url", "is needed: a URL, or a place with `allow`")
            })?,
            id: fields.nested("id", |id| Place::describe(id, token))?,
            body: fields.text("body")?.map(String::from),
            oauth: fields.nested("oauth", |oauth| {
                let fields = Fields::open(oauth, &["url", "scope"])?;
                let url = pattern::https(fields.text("url")?.unwrap_or(""));
                Ok((
                    url.map_err(|it| it.within("url"))?,
                    fields.text("scope")?.unwrap_or("").into(),
                ))
            })?,
            at: fields.nested("at", Pointer::describe)?,
            retired: fields.nested("retired", Pointer::describe)?,
        };
        if source.needs_api_key() && matches!(source.url, Address::InRequest(_)) {
            return Err(ConfigError::new("url", "must be fixed, since the API key is sent there"));
        }
        Ok(source)
    }

    pub fn needs_api_key(&self) -> bool {
        self.oauth.is_some() || self.body.iter().any(|body| body.contains("{client_"))
    }

    pub fn needs_token(&self) -> bool {
        self.oauth.is_some()
    }

    pub fn places(&self) -> impl Iterator<Item = &Place> {
        let url = if let Address::InRequest(url) = &self.url { Some(&url.place) } else { None };
        url.into_iter().chain(&self.id)
    }

    pub(super) fn wanted(
        &self,
        delivery: &Delivery,
        endpoint_id: Option<&str>,
    ) -> Result<Wanted, Error> {
        let id = self.id.as_ref().map(|place| place.require(delivery)).transpose()?;
        let is_word = |text: &&str| {
            (1..=LONGEST_ID).contains(&text.len()) && text.bytes().all(pattern::is_word)
        };
        let url = match &self.url {
            Address::InRequest(url) => url.read(delivery)?,
            Address::Fixed(url) if url.contains("{endpoint_id}") => {
                let unfit =
                    || ConfigError::new("endpoint_id", "must be letters, digits, - and _ alone");
                url.replace("{endpoint_id}", endpoint_id.filter(is_word).ok_or_else(unfit)?)
            }
            Address::Fixed(url) => url.clone(),
        };
        let mut name = url.clone();
        let is_by_id = self.body.iter().chain([&url]).any(|text| text.contains("{id}"));
        if is_by_id {
            let unfit =
                || Error::malformed("the key's id", "is not letters, digits, - and _ alone");
            name = format!("{url} {}", id.as_deref().filter(is_word).ok_or_else(unfit)?);
        }
        let is_fixed = !is_by_id && matches!(self.url, Address::Fixed(_));
        Ok(Wanted { url, id: id.map(String::from), name, is_fixed })
    }

    /// For the key; or for an OAuth token, where one is needed and `token` is `None`.
    pub(super) fn request(
        &self,
        wanted: &Wanted,
        api_key: &str,
        token: Option<&str>,
    ) -> KeyRequest {
        let header = |name: &str, value: &str| (name.to_owned(), value.to_owned());
        let name = wanted.name.clone();
        let id = wanted.id.as_deref().unwrap_or("");
        if let (Some((url, scope)), None) = (&self.oauth, token) {
            let headers = vec![
                header(
                    "authorization",
                    &format!("Basic {}", Encoding::Base64.encode(api_key.as_bytes())),
                ),
                header("content-type", "application/x-www-form-urlencoded"),
            ];
            let body = form::with_field(b"grant_type=client_credentials", "scope", scope);
            return KeyRequest { name, url: url.clone(), headers, body: Some(body) };
        }
        let (client_id, secret) = api_key.split_once(':').unwrap_or_default();
        let values = [("{id}", id), ("{client_id}", client_id), ("{client_secret}", secret)];
        let fill = |json: String, (name, value): (_, &str)| {
            json.replace(name, &Value::from(value).to_string())
        };
        let body = self.body.clone().map(|body| values.into_iter().fold(body, fill));
        let headers = [
            token.map(|token| header("authorization", &format!("Bearer {token}"))),
            body.as_ref().map(|_| header("content-type", "application/json")),
        ];
        KeyRequest {
            name,
            url: wanted.url(),
            headers: headers.into_iter().flatten().collect(),
            body,
        }
    }
}

impl Wanted {
    pub fn url(&self) -> String {
        self.url.replace("{id}", self.id.as_deref().unwrap_or(""))
    }
}

impl fmt::Debug for KeyRequest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("KeyRequest").field("url", &self.url).finish_non_exhaustive()
    }
}
