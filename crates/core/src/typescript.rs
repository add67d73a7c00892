//! TypeScript's types for what the core reads by hand: a sender's description, and the codes.
//!
//! Every key and choice comes from the list that the reader checks against. Only the kinds of
//! their values are written here, and a key that has none is `never`, which no test passes.

use crate::{
    Error,
    crypto::algorithm::Algorithm,
    explain, keys,
    scheme::{self, encoding::Encoding, labels::Dedupe, place, secret::KeyRule, timestamp::Unit},
    sender::{self, handshake},
};
use strum::VariantNames;

/// The declarations of `ErrorCode`, which has `more` too, and of `CauseCode`.
pub fn codes(more: &[&str]) -> String {
    let mut errors = [Error::VARIANTS, more].concat();
    errors.sort_unstable();
    errors.dedup();
    format!(
        "/** Why a delivery, or a set-up, was refused. These names are stable. */\n\
         export type ErrorCode = {};\n\nexport type CauseCode = {};\n",
        one_of(errors),
        one_of(explain::Code::VARIANTS.iter().copied()),
    )
}

/// The declaration of `SenderDescription`, and of its parts. It refers to `SenderName`.
pub fn description() -> String {
    let places = place::KINDS.map(|kind| format!("{{ {kind}: {} }}", in_place(kind))).join(" | ");
    let steps = members(&place::STEPS, |key| in_place(key).into());
    let scheme = members(&scheme::describe::keys(), in_scheme);
    let handshake = members(&handshake::KEYS, in_handshake);
    let keys = members(&keys::source::KEYS, |key| in_keys(key).into());
    let sender = members(&sender::describe::KEYS, in_sender);
    format!(
        "type OneOrMore<T> = T | T[];\n\n\
         /** Where a value is. */\n\
         type Place = ({places}) & {steps};\n\n\
         type AllowedUrl = Place & {{ allow: OneOrMore<string> }};\n\n\
         type Test = Place & {{ equals?: string }};\n\n\
         interface Scheme {scheme}\n\n\
         interface Handshake {handshake}\n\n\
         interface Keys {keys}\n\n\
         /** The same keys as in `wrangler.toml`. `false` removes a key that `extends` brought. */\n\
         export interface SenderDescription extends Scheme {sender}\n"
    )
}

fn in_place(key: &str) -> &'static str {
    match key {
        "header" | "claim" | "json" => "OneOrMore<string>",
        "decode" => "\"base64\"",
        _ => "string",
    }
}

fn in_scheme(key: &str) -> String {
    let kind = match key {
        "format" => &format!("{} | false", names(&scheme::describe::FORMATS)),
        "algorithm" => &names(&Algorithm::NAMED),
        "encoding" => &names(&Encoding::NAMED),
        "key" => &names(&KeyRule::NAMED),
        "dedupe" => &names(&Dedupe::NAMED),
        "timestamp" => &format!("(Place & {{ unit?: {} }}) | false", names(&Unit::NAMED)),
        "signature" => "Place & { separator?: string }",
        "chain" => "string[] | false",
        "signed" => "string",
        "listed" => "(Place & { each: string; joint?: string }) | false",
        "require" => "(Place & { equals: OneOrMore<string | number | boolean> })[] | false",
        "body_signed" => "boolean",
        "each" | "same_on_retry" => "string | false",
        "id" | "nonce" => "Place | false",
        "type" | "type_else" => "OneOrMore<Place> | false",
        "type_when" => "{ when?: Test; unless?: Test; type: string }[] | false",
        _ => "never",
    };
    kind.into()
}

fn in_handshake(key: &str) -> String {
    let kind = match key {
        "method" => &names(&handshake::METHODS),
        "echo_in" => &names(&handshake::ECHO_HEADERS),
        "when" | "unless" => "Test",
        "signed" => "boolean",
        "token" | "echo" => "Place",
        "visit" => "AllowedUrl",
        "status" => "number",
        "reply" => "string",
        _ => "never",
    };
    kind.into()
}

fn in_keys(key: &str) -> &'static str {
    match key {
        "url" => "string | AllowedUrl",
        "id" => "Place",
        "oauth" => "{ url: string; scope?: string }",
        "body" | "at" | "retired" => "string",
        _ => "never",
    }
}

fn in_sender(key: &str) -> String {
    let kind = match key {
        "methods" => &format!("({})[] | false", one_of(sender::describe::DELIVERY_METHODS)),
        "extends" => "SenderName",
        "title" => "string",
        "deadline_ms" => "number",
        "tolerance" | "retry_status" => "number | false",
        "error_bodies" | "signs_with_api_key" => "boolean",
        "endpoint" | "weakness" => "string | false",
        "variants" => "Scheme[] | false",
        "success" => "{ status?: number; body?: string } | false",
        "keys" => "Keys | false",
        "published_keys" => "OneOrMore<string> | false",
        "offers_secret" => "Place | false",
        "handshakes" => "(Handshake | \"webhook-challenge\")[] | false",
        "feed" => "Record<string, unknown> | false",
        "versions" => "{ object: OneOrMore<string>; time?: string; sequence?: string } | false",
        _ => "never",
    };
    kind.into()
}

fn members(keys: &[&str], kind_of: impl Fn(&str) -> String) -> String {
    let lines: String = keys.iter().map(|key| format!("  {key}?: {};\n", kind_of(key))).collect();
    format!("{{\n{lines}}}")
}

fn names<T>(choices: &[(&str, T)]) -> String {
    one_of(choices.iter().map(|(name, _)| *name))
}

fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(names.into_iter().map(|name| format!("\"{name}\""))).join(" | ")
}
