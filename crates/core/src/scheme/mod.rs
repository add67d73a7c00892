//! One way of signing: where the signature is, how the secret becomes a key, and what is signed.

pub mod algorithm;
pub mod encoding;
pub mod key_formats;
pub mod place;
pub mod secret;
pub mod template;
pub mod timestamp;
pub mod twilio;

use crate::{
    Delivery, Error,
    fields::{self, Fields, Mistake},
    json::{self, Pointer},
    limits,
};
use algorithm::{Algorithm, Content};
use encoding::Encoding;
use place::Place;
use secret::KeyRule;
use template::Template;
use timestamp::Timestamp;

#[derive(Debug, Clone)]
pub(crate) struct Scheme {
    pub signature: Place,
    /// Between the timestamp and the signature, when signing into one header.
    pub separator: String,
    pub algorithm: Algorithm,
    pub encoding: Encoding,
    pub key: KeyRule,
    pub signed: Template,
    /// An array whose entries are each signed; pointers then start at the entry.
    pub each: Option<Pointer>,
    pub timestamp: Option<Timestamp>,
    pub id: Option<Place>,
    /// Parts of the type, joined by dots.
    pub kind: Vec<Place>,
    /// The type, where `kind` finds nothing.
    pub kind_else: Option<Place>,
    /// Whether equal signed content means the same event, whatever the id.
    pub dedupe_on_signed: bool,
}

/// What a request asks us to believe: that one of `signatures` is over one of `contents`.
pub(crate) struct Claim<'a> {
    pub signatures: Vec<Vec<u8>>,
    pub contents: Vec<Content<'a>>,
}

impl Scheme {
    pub const KEYS: [&'static str; 12] = [
        "signature",
        "algorithm",
        "encoding",
        "key",
        "signed",
        "body_signed",
        "each",
        "timestamp",
        "id",
        "type",
        "type_else",
        "dedupe",
    ];

    pub fn describe(fields: Fields) -> fields::Result<Self> {
        let needed = |key, example| Mistake::new(key, format!("is needed, such as {example}"));
        let (signature, separator) = fields
            .nested("signature", |value| {
                let (place, fields) = Place::describe_with(value, &["separator"])?;
                Ok((place, fields.text("separator")?.unwrap_or(",").to_owned()))
            })?
            .ok_or_else(|| needed("signature", "{ header = \"x-signature\" }"))?;
        let algorithm =
            fields.choice("algorithm", &Algorithm::NAMED)?.unwrap_or(Algorithm::HmacSha256);
        let timestamp = fields.nested("timestamp", Timestamp::describe)?;
        let id = fields.nested("id", Place::describe)?;
        let (encoding, signed) =
            match (fields.choice("encoding", &Encoding::NAMED)?, fields.text("signed")?) {
                _ if algorithm == Algorithm::Token => (Encoding::Hex, ""),
                (Some(encoding), Some(signed)) => (encoding, signed),
                (None, _) => return Err(needed("encoding", "\"hex\" or \"base64\"")),
                (_, None) => return Err(needed("signed", "\"{body}\" or \"{timestamp}.{body}\"")),
            };
        let scheme = Self {
            signature,
            separator,
            algorithm,
            encoding,
            key: fields.choice("key", &KeyRule::NAMED)?.unwrap_or(KeyRule::Text),
            signed: Template::parse(signed, id.as_ref(), timestamp.as_ref().map(|t| &t.place))?,
            each: fields.nested("each", Pointer::describe)?,
            timestamp,
            id,
            kind: fields.list("type", Place::describe)?,
            kind_else: fields.nested("type_else", Place::describe)?,
            dedupe_on_signed: fields.choice("dedupe", &[("id", false), ("signed", true)])?
                == Some(true),
        };
        scheme.check(fields.flag("body_signed")?.unwrap_or(true))?;
        Ok(scheme)
    }

    /// Refuses a description that would protect less than its author thinks.
    fn check(&self, body_signed: bool) -> fields::Result<()> {
        let (token, public_key) =
            (self.algorithm == Algorithm::Token, self.algorithm.is_public_key());
        let in_body = matches!(self.signature, Place::Body(_));
        let (key, problem) = if !self.signs_body() && body_signed {
            (
                "signed",
                "leaves the body unsigned; add {body}, or accept that with `body_signed = false`",
            )
        } else if matches!(self.signature, Place::Query(_) | Place::Form(_)) {
            ("signature", "must be in a `header` or in the `body`")
        } else if in_body && (token || self.signed.signs_body()) {
            ("signature", "must be in a `header` when it is a token or covers the whole body")
        } else if self.each.is_some() && (!in_body || public_key) {
            ("each", "needs an HMAC `signature` in the `body` of each entry")
        } else if self.timestamp.as_ref().is_some_and(|time| !self.signed.signs(&time.place)) {
            ("timestamp", "is not signed, so it proves nothing; add {timestamp} to `signed`")
        } else if public_key && matches!(self.key, KeyRule::Text | KeyRule::Html | KeyRule::Whsec) {
            ("key", "must be \"hex\", \"base64\" or \"whpk\" for a public key")
        } else if !public_key && self.key == KeyRule::Whpk {
            ("key", "is a public key, which anyone could sign with; set a public-key `algorithm`")
        } else if token && (self.key != KeyRule::Text || self.dedupe_on_signed) {
            ("algorithm", "\"token\" signs nothing; remove `key` and `dedupe`")
        } else {
            return Ok(());
        };
        Err(Mistake::new(key, problem))
    }

    pub fn signs_body(&self) -> bool {
        self.signed.signs_body()
    }

    pub fn signs_endpoint_id(&self) -> bool {
        self.signed.0.contains(&template::Part::EndpointId)
    }

    /// Whether both schemes put their signatures in the same header or field.
    pub fn shares_place_with(&self, other: &Self) -> bool {
        self.signature == other.signature
            || self
                .signature
                .header_names()
                .iter()
                .any(|name| other.signature.header_names().contains(name))
    }

    pub fn is_present(&self, delivery: &Delivery) -> bool {
        match (&self.signature, &self.each) {
            (_, Some(each)) => each.items(delivery.body).is_some(),
            (Place::Body(_), None) => self.signature.read(delivery).is_some(),
            _ => self.signature.lines(delivery).next().is_some(),
        }
    }

    /// The separately signed parts of a request: the request itself, or each item of its body.
    pub fn units<'a>(&self, delivery: &Delivery<'a>) -> Result<Vec<Delivery<'a>>, Error> {
        // Lenient parsers would each find other values in it than the ones checked here.
        if matches!(self.signature, Place::Body(_)) && !json::is_well_formed(delivery.body) {
            return Err(Error::malformed("the body", "is not JSON"));
        }
        let Some(each) = &self.each else { return Ok(vec![*delivery]) };
        let array = template::sole_value(each, delivery.body)?.unwrap_or_default();
        let items = Pointer(Vec::new()).items(array).into_iter().flatten().take(limits::ITEMS + 1);
        let units: Vec<_> = items.map(|body| Delivery { body, ..*delivery }).collect();
        if units.is_empty() || units.len() > limits::ITEMS {
            let problem = format!("must hold 1 to {} items", limits::ITEMS);
            return Err(Error::malformed(Place::Body(each.clone()), problem));
        }
        Ok(units)
    }

    pub fn claim<'a>(
        &'a self,
        unit: &Delivery<'a>,
        endpoint_id: Option<&'a str>,
    ) -> Result<Claim<'a>, Error> {
        Ok(Claim {
            signatures: self.signatures(unit)?,
            contents: self.signed.fill(unit, endpoint_id)?,
        })
    }

    /// The signatures in a request that have this scheme's form.
    pub fn signatures(&self, unit: &Delivery) -> Result<Vec<Vec<u8>>, Error> {
        let mut signatures = Vec::new();
        self.each_signature(unit, &mut |text| {
            signatures.extend(match self.algorithm {
                Algorithm::Token => Some(text.as_bytes().to_vec()),
                algorithm => self.encoding.decode(text).filter(|bytes| algorithm.fits(bytes.len())),
            });
        })?;
        let most = if self.algorithm.is_public_key() {
            limits::PUBLIC_KEY_SIGNATURES
        } else {
            limits::SIGNATURES
        };
        if signatures.len() > most {
            return Err(Error::malformed(&self.signature, format!("has over {most} signatures")));
        }
        Ok(signatures)
    }

    /// Visits each signature, spelled as in the request.
    fn each_signature(&self, unit: &Delivery, visit: &mut dyn FnMut(&str)) -> Result<(), Error> {
        let Place::Header { prefix, .. } = &self.signature else {
            return self.signature.require(unit).map(|text| visit(&text));
        };
        let mut bytes = 0;
        for line in self.signature.lines(unit) {
            bytes += line.len();
            self.signature.check_size(bytes)?;
            match self.algorithm {
                // A token may hold any character, so it is not split.
                Algorithm::Token => {
                    place::unrepeated(line).strip_prefix(prefix).into_iter().for_each(&mut *visit)
                }
                _ => place::entries(line, prefix).for_each(&mut *visit),
            }
        }
        Ok(())
    }

    pub fn time(&self, unit: &Delivery) -> Result<Option<i64>, Error> {
        self.timestamp.as_ref().map(|time| time.parse(&time.place.require(unit)?)).transpose()
    }

    pub fn prefix(&self) -> &str {
        match &self.signature {
            Place::Header { prefix, .. } => prefix,
            _ => "",
        }
    }

    /// How a signature looks, for messages.
    pub fn form(&self) -> String {
        let prefix = self.prefix();
        let (algorithm, encoding) = (self.algorithm.name(), self.encoding.name());
        format!("{prefix}<{algorithm} in {encoding}> in {}", self.signature)
    }
}
