//! What can be said when no repair verifies. None of it is proven.

use super::{
    case::Case,
    cause::{AS_BYTES, Cause, Code, RAW_BODY},
    mended,
    search::Tried,
    wrapper::GZIP_START,
};
use crate::{Error, Sender, json, scheme::secret};

/// How API keys and other credentials start.
const OTHER_KINDS: [&str; 19] = [
    "sk_",
    "rk_",
    "pk_",
    "ck_",
    "cs_",
    "sk-",
    "we_",
    "re_",
    "ghp_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xapp-",
    "shpat_",
    "lin_api_",
    "pdl_live_apikey_",
    "SG.",
];

pub(super) fn about(
    sender: &Sender,
    case: &Case,
    error: Option<&Error>,
    tried: Tried,
) -> Vec<Cause> {
    let mut hints = Vec::new();
    let mut hint = |code: Code, message: String, fix: &str| {
        hints.push(Cause { code: code.into(), proven: false, message, fix: fix.into() })
    };

    let kind_of =
        |secret| OTHER_KINDS.into_iter().find(|kind| secret::tidy(secret).starts_with(kind));
    if !sender.signs_with_api_key
        && let Some(kind) = case.secrets.iter().copied().flatten().find_map(kind_of)
    {
        let fix = "Use the signing secret from the sender's webhook settings.";
        hint(
            Code::SecretWrongKind,
            format!("The secret starts with {kind}, as an API key or an id does."),
            fix,
        );
    }
    if !matches!(error, Some(Error::SignatureMismatch { signatures: 1.., .. })) {
        return hints;
    }

    let body = case.delivery.body;
    let header = |name| case.delivery.header_values(name).next();
    if memchr::memmem::find(body, "\u{fffd}".as_bytes()).is_some() {
        hint(
            Code::BodyCharset,
            "The body holds U+FFFD, which stands where decoding destroyed a byte.".into(),
            AS_BYTES,
        );
    }
    if header("content-encoding").is_some_and(|coding| coding.eq_ignore_ascii_case("gzip"))
        && !body.starts_with(GZIP_START)
    {
        let message = "The request was gzipped and this body is not; the packed bytes may be what \
            was signed.";
        hint(Code::BodyGzip, message.into(), RAW_BODY);
    }
    let declared = header("content-length").and_then(|length| length.parse::<usize>().ok());
    let resized = declared.filter(|&length| length != body.len());
    if body == b"[object Object]" {
        hint(
            Code::BodyReserialized,
            "The body is what JavaScript prints for a parsed object.".into(),
            RAW_BODY,
        );
    } else if resized.is_some() && json::starts_container(body) {
        hint(
            Code::BodyReserialized,
            "The JSON changed length on its way, as it does when it is printed again.".into(),
            RAW_BODY,
        );
    }

    let (key, fix) = match (sender.needs_secret(), &sender.endpoint) {
        (true, _) => (
            "secret",
            "Copy the secret again for this very endpoint (test and live ones differ)".into(),
        ),
        (false, Some(what)) => ("endpoint id", format!("Check that the endpoint id is {what}")),
        (false, None) => {
            ("key", "Leave the secret out, so that the sender's own key is used".into())
        }
    };
    let mut message = format!(
        "None of {} repaired versions verifies. A wrong {key} and a changed body look \
         alike, so this cannot tell which it is.",
        tried.versions
    );
    if let Some(length) = resized {
        message +=
            &format!(" Content-Length says {length} bytes, and this body has {}.", body.len());
    }
    if !tried.all || body.len() > mended::MAX_BYTES {
        message += " The search stopped at its limit, before trying everything.";
    }
    hint(Code::Unexplained, message, &format!("{fix}, and verify the body's raw bytes."));
    hints
}
