//! What a scheme signs: a template such as `{id}.{timestamp}.{body}`, and filling it in.

use super::{algorithm::Content, place::Place, twilio};
use crate::{
    Delivery, Error,
    fields::{self, Mistake},
    json::{self, Pointer},
    limits,
};
use std::borrow::Cow;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Part {
    Literal(String),
    Body,
    /// A header or a field; `{id}` and `{timestamp}` are names for two of these.
    Value(Place),
    Method,
    Url,
    EndpointId,
    /// The URL with the escapes undone that HubSpot undoes.
    HubspotUrl,
    /// The URL in each of Twilio's spellings, then the form's fields.
    Twilio,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Template(pub Vec<Part>);

impl Template {
    pub fn parse(text: &str, id: Option<&Place>, time: Option<&Place>) -> fields::Result<Self> {
        let mistake = |problem: String| Mistake::new("signed", problem);
        let named = |key: &str, place: Option<&Place>| {
            let unset = || mistake(format!("uses {{{key}}}, so set `{key}` to say where it is"));
            place.cloned().map(Part::Value).ok_or_else(unset)
        };
        let mut pieces = text.split('{');
        let mut parts = vec![Part::Literal(pieces.next().unwrap_or("").into())];
        for piece in pieces {
            let (name, literal) =
                piece.split_once('}').ok_or_else(|| mistake("has a { with no }".into()))?;
            parts.push(match (name, name.split_once(':')) {
                ("body", _) => Part::Body,
                ("id", _) => named("id", id)?,
                ("timestamp", _) => named("timestamp", time)?,
                ("method", _) => Part::Method,
                ("url", _) => Part::Url,
                ("endpoint_id", _) => Part::EndpointId,
                ("hubspot_url", _) => Part::HubspotUrl,
                ("twilio", _) if text == "{twilio}" => Part::Twilio,
                (_, Some(("header", name))) => Part::Value(Place::Header {
                    names: vec![fields::header_name(name).map_err(|m| m.within("signed"))?],
                    prefix: String::new(),
                }),
                (_, Some(("body", pointer))) => Part::Value(Place::Body(
                    Pointer::parse(pointer).map_err(|m| m.within("signed"))?,
                )),
                _ => {
                    return Err(mistake(format!(
                        "has no placeholder {{{name}}}; use {{body}}, {{id}}, {{timestamp}}, \
                         {{method}}, {{url}}, {{endpoint_id}}, {{header:name}} or {{body:/pointer}}"
                    )));
                }
            });
            parts.push(Part::Literal(literal.into()));
            if parts.len() > 2 * limits::LIST_ENTRIES + 1 {
                return Err(mistake(format!("may have {} placeholders", limits::LIST_ENTRIES)));
            }
        }
        parts.retain(|part| !matches!(part, Part::Literal(text) if text.is_empty()));
        Ok(Self(parts))
    }

    pub fn signs_body(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Body | Part::Twilio))
    }

    pub fn signs_url(&self) -> bool {
        self.0.iter().any(|part| matches!(part, Part::Url | Part::HubspotUrl | Part::Twilio))
    }

    pub fn signs(&self, place: &Place) -> bool {
        let whole = match place {
            Place::Body(_) | Place::Form(_) => self.signs_body(),
            Place::Query(_) => self.signs_url(),
            Place::Header { .. } => false,
        };
        whole || self.0.iter().any(|part| matches!(part, Part::Value(signed) if signed == place))
    }

    /// What the sender may have signed: one content, except for Twilio.
    pub fn fill<'a>(
        &'a self,
        delivery: &Delivery<'a>,
        endpoint_id: Option<&'a str>,
    ) -> Result<Vec<Content<'a>>, Error> {
        let needed = |key, value: Option<&'a str>| {
            value.ok_or_else(|| Mistake::new(key, "is needed, because this sender signs it"))
        };
        let mut content = Vec::with_capacity(self.0.len());
        for (index, part) in self.0.iter().enumerate() {
            let text: Cow<str> = match part {
                Part::Body => {
                    let touches = !matches!(self.0[..index], [] | [.., Part::Literal(_)]);
                    if boundary_was_moved(&content, touches, delivery.body) {
                        return Err(Error::malformed(
                            "the body",
                            "was cut from what is signed before it",
                        ));
                    }
                    content.push(delivery.body.into());
                    continue;
                }
                Part::Twilio => return twilio::contents(needed("url", delivery.url)?, delivery),
                Part::Literal(text) => text.into(),
                Part::Value(Place::Body(pointer)) => signed_field(pointer, delivery.body)?,
                Part::Value(place) => place.require(delivery)?,
                Part::Method => delivery.method.to_ascii_uppercase().into(),
                Part::Url => needed("url", delivery.url)?.into(),
                Part::HubspotUrl => hubspot_url(needed("url", delivery.url)?).into(),
                Part::EndpointId => needed("endpoint_id", endpoint_id)?.into(),
            };
            content.push(match text {
                Cow::Borrowed(text) => text.as_bytes().into(),
                Cow::Owned(text) => text.into_bytes().into(),
            });
        }
        Ok(vec![content])
    }
}

/// Joined pieces can be split in another place under the same signature: the start of a JSON body
/// can move into the id or the URL, and the end of a value that `touches` the body can move into it.
fn boundary_was_moved(before: &Content, touches: bool, body: &[u8]) -> bool {
    let holds = |piece: &[u8], byte| memchr::memchr(byte, piece).is_some();
    if before.iter().any(|piece| holds(piece, b'{') && holds(piece, b'"')) {
        return true;
    }
    let Some(last) = before.last().filter(|_| touches) else { return false };
    let stray =
        body.iter().take_while(|byte| byte.is_ascii_graphic() && !b"{[".contains(byte)).count();
    let is_json_after_stray =
        stray > 0 && json::starts_container(&body[stray..]) && json::is_well_formed(&body[stray..]);
    is_json_after_stray || holds(last, b'{') || last.ends_with(b"[")
}

/// A field that is signed on its own. An absent one is signed as empty.
pub(crate) fn signed_field<'a>(pointer: &Pointer, body: &'a [u8]) -> Result<Cow<'a, str>, Error> {
    match sole_value(pointer, body)? {
        None | Some(b"null") => Ok("".into()),
        Some(value) => json::scalar(value).ok_or_else(|| {
            Error::malformed(Place::Body(pointer.clone()), "is not text or a number")
        }),
    }
}

pub(crate) fn sole_value<'a>(pointer: &Pointer, body: &'a [u8]) -> Result<Option<&'a [u8]>, Error> {
    pointer.sole(body).map_err(|_| Error::malformed(Place::Body(pointer.clone()), "is given twice"))
}

fn hubspot_url(url: &str) -> String {
    ":/?@!$'()*,;".chars().fold(url.into(), |url, plain| {
        url.replace(&format!("%{:02X}", plain as u8), plain.encode_utf8(&mut [0; 4]))
    })
}
