//! The rules of `SOURCES`, as docs/configuration.md states them.

#![cfg(test)]

use hooksill_config::{
    Dedupe, Destination, Env, Order, Ready, SetupError, Sources, check, secrets,
};
use serde_json::{Value, json};

const SECRET: &str = "whsec_YSBtYWRlLXVwIGtleSBmb3IgdGVzdHM=";
const BACKEND: &str = "https://backend.example/in";

struct Project {
    vars: Value,
    bindings: &'static [&'static str],
}

impl Env for Project {
    fn var(&self, name: &str) -> Option<Value> {
        self.vars.get(name).cloned()
    }

    fn has_binding(&self, name: &str) -> bool {
        self.bindings.contains(&name)
    }
}

impl Project {
    /// One source, `shop`, whose sender is Usher unless `settings` names another.
    fn with(mut settings: Value) -> Self {
        settings.as_object_mut().unwrap().entry("sender").or_insert("usher".into());
        let vars = json!({
            "SOURCES": { "shop": settings },
            "SHOP_WEBHOOK_SECRET": SECRET,
            "FORWARD_SECRET": SECRET,
        });
        Self { vars, bindings: &["LEDGER", "EVENTS", "SEEN"] }
    }

    fn and(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.vars[name] = value.into();
        self
    }

    fn shop(&self) -> Ready {
        Ready::new("shop", &Sources::read(self).unwrap(), self).unwrap()
    }

    /// The first mistake, in words; empty if there is none.
    fn mistake(&self) -> String {
        let mut errors = check(self).into_iter().filter_map(|(_, error)| error);
        errors.next().map(|error| error.to_string()).unwrap_or_default()
    }
}

#[test]
fn a_bare_source_has_the_documented_defaults() {
    let source = Project::with(json!({ "sender": "sursa" })).shop().source;
    assert_eq!((source.dedupe, source.dedupe_days, source.keep_days), (Dedupe::Exact, 35, 14));
    assert_eq!((source.budget_ms, source.max_body_bytes), (8000, 5_242_880));
    assert!(matches!(source.destination, Destination::Queue(binding) if binding == "EVENTS"));
    assert!(source.retry.is_none() && source.feed.is_none() && source.versions.is_some());
}

#[test]
fn forwarding_is_retried_for_three_days() {
    let source = Project::with(json!({ "forward": BACKEND, "order": " Arrival " })).shop().source;
    assert_eq!(source.retry.unwrap().iter().sum::<u64>() / 86_400, 3);
    let Destination::Forward(forward) = source.destination else { panic!("not forwarded") };
    assert!(forward.timeout_ms == 15_000 && matches!(forward.order, Some(Order::Arrival)));
}

#[test]
fn a_mistake_starts_with_its_key() {
    for (settings, start) in [
        (json!({ "tolerence": 5 }), "`tolerence` is not a known key"),
        (json!({ "sender": "strype" }), "`sender` is wrong: there is no sender named"),
        (json!({ "sender": { "signed": "{body}" } }), "`sender.signature` is needed"),
        (json!({ "budget_ms": 49 }), "`budget_ms` must be a whole number from 50 to 25000"),
        (json!({ "max_body_bytes": 26_214_401 }), "`max_body_bytes` must be"),
        (json!({ "dedupe": "sometimes" }), "`dedupe` must be one of"),
        (json!({ "dedupe": "kv", "retry": [1] }), "`retry` needs the ledger"),
        (json!({ "queue": "OTHER" }), "`queue` needs the binding OTHER"),
        (json!({ "queue": "EVENTS", "forward": BACKEND }), "`queue` cannot go with `forward`"),
        (json!({ "order": "arrival" }), "`order` needs `forward`"),
        (json!({ "url": "shop.example/hooks" }), "`url` must be the whole URL"),
        (json!({ "endpoint_id": " " }), "`endpoint_id` must not be empty"),
        (json!({ "sender": "sursa", "feed": { "types": "a, b" } }), "`feed.types` must list"),
    ] {
        let mistake = Project::with(settings).mistake();
        assert!(mistake.starts_with(start), "{mistake}");
    }
}

#[test]
fn events_leave_only_over_tls_or_to_this_machine() {
    let is_allowed = |url: &str| Project::with(json!({ "forward": url })).mistake().is_empty();
    for url in [
        " HTTPS://Backend.example:8443?a=b\n",
        "http://LOCALHOST:3000/in",
        "http://127.0.0.2",
        "http://[::1]:3000",
    ] {
        assert!(is_allowed(url), "{url}");
    }
    for url in [
        "backend.example",
        "ftp://backend.example",
        "http://backend.example/localhost",
        "http://backend.example?http://localhost",
        "http://localhost.backend.example",
        "http://localhost:1@backend.example",
        "https://user@backend.example",
        "https://backend.example/a b",
        "https://backend.example/#in",
    ] {
        assert!(!is_allowed(url), "{url}");
    }
}

#[test]
fn a_source_needs_only_the_bindings_that_it_uses() {
    let mistake = |settings, bindings| Project { bindings, ..Project::with(settings) }.mistake();
    assert_eq!(mistake(json!({ "forward": BACKEND }), &["LEDGER"]), "");
    assert_eq!(mistake(json!({ "dedupe": "kv" }), &["SEEN", "EVENTS"]), "");
    assert!(mistake(json!({}), &["SEEN", "EVENTS"]).contains("binding LEDGER"));
    assert!(mistake(json!({ "dedupe": "kv" }), &["LEDGER", "EVENTS"]).contains("binding SEEN"));
}

#[test]
fn an_unset_secret_is_told_from_a_wrong_one() {
    let forwarding = || Project::with(json!({ "forward": BACKEND }));
    for (project, name) in [
        (Project::with(json!({})).and("SHOP_WEBHOOK_SECRET", " \n"), "SHOP_WEBHOOK_SECRET"),
        (Project::with(json!({ "sender": "meta" })), "SHOP_VERIFY_TOKEN"),
        (Project::with(json!({ "sender": "sursa", "feed": true })), "SHOP_API_KEY"),
        (forwarding().and("FORWARD_SECRET", ""), "FORWARD_SECRET"),
    ] {
        assert_eq!(check(&project), [("shop".into(), Some(SetupError::UnsetSecret(name.into())))]);
    }
    for name in ["SHOP_WEBHOOK_SECRET_PREVIOUS", "SHOP_FORWARD_SECRET", "ADMIN_TOKEN"] {
        let project = forwarding().and(name, "!hunter2!");
        assert!(matches!(check(&project).pop(), Some((_, Some(SetupError::Mistake(_))))));
        let mistake = project.mistake();
        assert!(mistake.starts_with(&format!("`{name}`")) && !mistake.contains("hunter2"));
    }
}

#[test]
fn sources_that_would_share_a_secret_are_both_refused() {
    for other in ["shop_eu", "Shop-EU"] {
        let usher = json!({ "sender": "usher" });
        let sources = json!({ "shop": usher, "shop-eu": usher, other: usher });
        let project =
            Project::with(json!({})).and("SOURCES", sources).and("SHOP_EU_WEBHOOK_SECRET", SECRET);
        for (name, error) in check(&project) {
            let mistake = error.map(|error| error.to_string()).unwrap_or_default();
            assert_eq!(mistake.contains("would share SHOP_EU_WEBHOOK_SECRET"), name != "shop");
        }
    }
}

#[test]
fn sources_are_a_table_or_its_json_and_have_plain_names() {
    let mistake = |sources: Value| Project::with(json!({})).and("SOURCES", sources).mistake();
    assert_eq!(mistake(r#"{ "shop": { "sender": " Usher " } }"#.into()), "");
    for wrong in [Value::Null, json!("shop"), json!(["shop"])] {
        assert!(mistake(wrong).starts_with("`SOURCES` must be a table"));
    }
    assert!(mistake(json!({ "shop": "usher" })).starts_with("`SOURCES.shop` must be a table"));
    for name in ["", "a/b", "é", &"x".repeat(65)] {
        assert!(mistake(json!({ name: {} })).starts_with("`SOURCES` names must be"));
    }
}

#[test]
fn a_token_works_however_it_was_pasted() {
    let token = "0123456789abcdef".repeat(2);
    for pasted in [format!("{token}\r\n"), format!(" \"{token}\" "), format!("'{token}'")] {
        let project = Project::with(json!({})).and("ADMIN_TOKEN", pasted);
        assert_eq!(secrets::admin_token(&project), Ok(Some(token.clone())));
    }
}

#[test]
fn a_feed_wants_the_types_that_it_lists() {
    let settings = json!({ "sender": "sursa", "feed": { "types": ["card.*", " user.created"] } });
    let feed = Project::with(settings).shop().source.feed.unwrap();
    let wanted = ["card.updated", "user.created", "cardholder.created", "user.created.late"];
    assert_eq!(wanted.map(|kind| feed.wants(kind)), [true, true, false, false]);
}
