//! Uses the crate's released exports, with their types. A change here needs an upgrade step in the
//! changelog.

#![cfg(test)]

use hooksill_core::{
    Delivery, Draft, Error, Hasher, Options, Reception, Reply, Sender, Signed, Verified, Verifier,
    event_key,
    explain::{Case, Cause, Event, Explanation, FULL_EFFORT, Steps, Time, explain},
    fields::{self, ConfigError, Fields},
    json::{self, Pointer},
    limits, public_key, same_secret, sign, signed_digest, timestamp,
};
use serde_json::{Value, json};

const SECRET: &str = "whsec_YSBtYWRlLXVwIGtleSBmb3IgdGVzdHM=";
const DRAFT: Draft = Draft { body: b"{}", id: "e1", timestamp: 0, url: None, endpoint_id: None };

struct Host;

impl Hasher for Host {
    fn sha256(&self, _: [&[u8]; 3]) -> Option<[u8; 32]> {
        None
    }
}

fn options() -> Options {
    Options { tolerance: Some(1), endpoint_id: None, verify_token: None, await_secret: false }
}

#[test]
fn signing_and_verifying() -> Result<(), Error> {
    let sender = Sender::describe(&json!("usher"))?;
    let signed @ Signed { headers: _, body: None, url: None } = sign(&sender, SECRET, &DRAFT)?
    else {
        panic!("only headers were to be added");
    };
    let _: [u8; 32] = signed_digest(&sender, &DRAFT)?;
    let _: Result<[u8; 32], Error> = public_key(SECRET);

    let (verifier, headers) =
        (Verifier::new(sender, &[Some(SECRET)], options())?, signed.header_pairs());
    let delivery = Delivery { method: "POST", url: None, ..Delivery::post(&headers, DRAFT.body) };
    assert_eq!(delivery.header_values("Webhook-Id").next(), Some("e1"));
    verifier.check_headers(&delivery, 0)?;
    verifier.verify_on(&Host, &delivery, 0)?;
    let verified: Verified = verifier.verify(&delivery, 0)?;
    assert_eq!((verified.id(), verified.kind(), verified.timestamp()), (Some("e1"), None, Some(0)));
    assert!(verified.secret_index() == 0 && verified.id_signed() && verified.body_signed());
    assert_eq!(verified.key("shop"), Some(event_key("shop", "e1")));
    assert!(same_secret(verified.delivery().body, DRAFT.body));
    assert!(verifier.is_challenge_response("a", &verifier.challenge_response("a")));
    match verifier.receive(&(), &delivery, 0)? {
        Reception::Event(_) => Ok(()),
        Reception::Handshake(Reply { status: _, headers: _, body: _ })
        | Reception::SecretOffered(_)
        | Reception::WrongMethod => panic!("not an event"),
    }
}

#[test]
fn senders() -> Result<(), Error> {
    let sender = Sender::named(Sender::names().find(|name| *name == "usher").unwrap())?;
    let _: (&str, &str, Option<u64>, u64) =
        (sender.name, &sender.title, sender.tolerance, sender.deadline_ms);
    let _: (&Reply, bool, [&Option<Value>; 2]) =
        (&sender.success, sender.error_bodies, [&sender.feed, &sender.versions]);
    assert!(sender.has_signed_id() && !sender.needs_verify_token() && !sender.signs_url());
    assert!(sender.is_signature_header("webhook-signature") && sender.methods() == "POST");
    let _: (Vec<&str>, Value, String) =
        (sender.headers(), sender.summary(), sender.sample_body("e1", 0));
    let (secret, _): (String, String) = sender.secret_from(&[1; 32])?;
    assert_eq!(Verifier::new(sender, &[Some(&secret)], Options::default())?.sender().name, "usher");
    Ok(())
}

#[test]
fn errors() {
    let text = String::new;
    let errors = [
        Error::MissingHeader { place: text() },
        Error::MalformedHeader { place: text(), problem: text() },
        Error::SignatureMismatch { form: text(), signatures: 0, secrets: 0, body_bytes: 0 },
        Error::TimestampTooOld { seconds: 0, tolerance: 0 },
        Error::TimestampTooNew { seconds: 0, tolerance: 0 },
        Error::InvalidSecret { index: 0, problem: "" },
        Error::UnknownSender { name: text() },
        Error::InvalidScheme(ConfigError { key: text(), problem: text() }),
    ];
    assert_eq!(
        errors.map(|error| error.code()).join(" "),
        "missing_header malformed_header signature_mismatch timestamp_too_old timestamp_too_new \
         invalid_secret unknown_sender invalid_scheme"
    );
}

#[test]
fn explaining() {
    let (secrets, delivery) = (&[Some(SECRET)], Delivery::post(&[], b""));
    let case =
        Case { sender: None, secrets, options: options(), delivery, now: 0, effort: FULL_EFFORT };
    let Explanation { error, sender, causes, event, time, steps, signed_body, signed_url } =
        explain(&case);
    let _: (Vec<Cause>, Option<Event>, Option<Time>, Option<Steps>) = (causes, event, time, steps);
    let _: (Option<&str>, Option<Vec<u8>>, Option<String>) = (sender, signed_body, signed_url);
    assert_eq!(error.map(|error| error.code()), Some("missing_header"));
}

#[test]
fn helper_modules() -> fields::Result<()> {
    let table = json!({ "n": 1 });
    assert_eq!(Fields::open(&table, &["n"])?.number("n", 0..=1)?, Some(1));
    assert_eq!(fields::number(&table["n"], &(0..=1))?, 1);
    assert_eq!(ConfigError::new("b", "is wrong").within("a").to_string(), "`a.b` is wrong");
    assert!(json::is_well_formed(b"[1]") && Pointer::parse("/0")?.text(b"[1]") == Some("1".into()));
    assert_eq!(timestamp::parse_rfc3339(&timestamp::rfc3339(1000)), timestamp::parse_any("1"));
    assert_eq!(timestamp::parse_http_date("Thu, 01 Jan 1970 00:00:01 GMT"), Some(1000));
    let _: [usize; 11] = [
        limits::HEADER_BYTES,
        limits::SIGNATURES,
        limits::PUBLIC_KEY_SIGNATURES,
        limits::ID_BYTES,
        limits::ITEMS,
        limits::FORM_FIELDS,
        limits::FORM_BYTES,
        limits::SECRETS,
        limits::SECRET_BYTES,
        limits::LIST_ENTRIES,
        limits::HANDSHAKE_BYTES,
    ];
    Ok(())
}
