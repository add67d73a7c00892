//! Why a delivery or a set-up was refused. No error holds a secret or a computed signature.

use crate::fields::Mistake;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{place} is missing")]
    MissingHeader { place: String },
    #[error("{place} {problem}")]
    MalformedHeader { place: String, problem: String },
    #[error("{}", mismatch(.form, *.signatures, *.secrets, *.body_bytes))]
    SignatureMismatch { form: String, signatures: usize, secrets: usize, body_bytes: usize },
    #[error("the delivery is authentic, but {seconds} s old; {tolerance} s is allowed")]
    TimestampTooOld { seconds: u64, tolerance: u64 },
    #[error(
        "the delivery is authentic, but dated {seconds} s in the future; {tolerance} s is allowed"
    )]
    TimestampTooNew { seconds: u64, tolerance: u64 },
    #[error("secret {} {problem}", .index + 1)]
    InvalidSecret { index: usize, problem: &'static str },
    #[error("{}; use a built-in sender's name, or describe the sender", unknown(.name))]
    UnknownSender { name: String },
    #[error(transparent)]
    InvalidScheme(#[from] Mistake),
    #[error("`verify_token` is needed for this sender's handshake")]
    NoVerifyToken,
}

impl Error {
    /// The stable name of this kind of error: the same in Rust, JavaScript and HTTP.
    pub fn code(&self) -> &'static str {
        match self {
            Self::MissingHeader { .. } => "missing_header",
            Self::MalformedHeader { .. } => "malformed_header",
            Self::SignatureMismatch { .. } => "signature_mismatch",
            Self::TimestampTooOld { .. } => "timestamp_too_old",
            Self::TimestampTooNew { .. } => "timestamp_too_new",
            Self::InvalidSecret { .. } => "invalid_secret",
            Self::UnknownSender { .. } => "unknown_sender",
            Self::InvalidScheme(_) | Self::NoVerifyToken => "invalid_scheme",
        }
    }

    /// The codes for which the receiver's own settings are at fault, and not the delivery.
    pub const SETUP_CODES: [&str; 3] = ["invalid_secret", "unknown_sender", "invalid_scheme"];

    pub fn is_in_setup(&self) -> bool {
        Self::SETUP_CODES.contains(&self.code())
    }

    pub(crate) fn malformed(place: impl ToString, problem: impl Into<String>) -> Self {
        Self::MalformedHeader { place: place.to_string(), problem: problem.into() }
    }
}

fn mismatch(form: &str, signatures: usize, secrets: usize, body_bytes: usize) -> String {
    if signatures == 0 {
        return format!("no signature has the expected form: {form}");
    }
    format!(
        "no signature matches: tried {signatures} signature(s) with {secrets} secret(s) over a \
         body of {body_bytes} bytes"
    )
}

/// Repeats the name only if it looks like one: it may be a secret in the wrong place.
fn unknown(name: &str) -> String {
    if name.len() <= 20 && name.bytes().all(|b| b.is_ascii_alphabetic() || b" -".contains(&b)) {
        format!("there is no sender named \"{name}\"")
    } else {
        "there is no sender of that name".into()
    }
}
