//! Finding an id, against `serde_json` where the body is tidy.

#![cfg(test)]

use hooksill_core::json::Pointer;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

fn find(pointer: &str, body: &[u8]) -> Option<String> {
    Pointer::parse(pointer).unwrap().text(body).map(String::from)
}

#[test]
fn an_id_is_found_whatever_else_the_body_holds() {
    let deep = format!(r#"{{"a":{}{},"id":"x"}}"#, "[".repeat(100_000), "]".repeat(100_000));
    for body in [
        b"\xEF\xBB\xBF \r\n{ \"id\" :\t\"x\" }".as_slice(),
        b"{\"a\":\"caf\xE9\n\",\"id\":\"x\"}",
        br#"{"a":"\ud800","\ud800":1e999,"b":NaN,"id":"x"}"#,
        br#"{"a":{"id":"inner"},"b":"\"id\":\"quoted\\","id":"x"}"#,
        br#"{"\u0069d":"\u0078"}"#,
        br#"{"id":"x","cut":[{"off"#,
        deep.as_bytes(),
    ] {
        assert_eq!(find("/id", body).as_deref(), Some("x"));
    }
    assert_eq!(
        find("/id", br#"{"id":12345678901234567890123}"#).unwrap(),
        "12345678901234567890123"
    );
}

#[test]
fn what_is_not_a_whole_scalar_is_no_id() {
    for body in [
        "",
        "id",
        "[]",
        r#"{"id":null}"#,
        r#"{"id":{}}"#,
        r#"{"id":"cut"#,
        r#"{"id":""#,
        r#"{"id""#,
    ] {
        assert_eq!(find("/id", body.as_bytes()), None, "{body}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = r#"[id"\\{}\[\],: č\n]{0,6}"#;
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<i64>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 32, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn agrees_with_a_full_parser(before in any_json(), id in ".*", cut in 0..200_usize) {
        let value = json!({ "a": before, "b/c": [before, { "id": id }] });
        for body in [value.to_string(), format!("{value:#}")] {
            prop_assert_eq!(find("/b~1c/1/id", body.as_bytes()), Some(id.clone()));
            let partial = find("/b~1c/1/id", &body.as_bytes()[..cut.min(body.len())]);
            prop_assert!(partial.is_none_or(|found| found == id));
        }
    }
}
