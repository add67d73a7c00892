//! How a check went, for people. It tells a key's length and never its bytes.

use crate::{
    Delivery, Verifier, crypto::algorithm::Algorithm, scheme::secret::KeyRule,
    verify::verified::Proof,
};

const SHOWN_BYTES: usize = 64 * 1024;

/// How a check went, in words.
pub struct Steps {
    /// Which secret was used, and how.
    pub key: String,
    /// The start of what is signed.
    pub content: Vec<u8>,
    /// The length of all of it.
    pub content_bytes: usize,
    /// What was looked for, and what was found.
    pub comparison: String,
}

impl Steps {
    pub(super) fn of(
        verifier: &Verifier,
        delivery: &Delivery,
        proof: Option<&Proof>,
    ) -> Option<Self> {
        let present = verifier.sender.scheme_for(delivery).ok()?;
        let (scheme, key) =
            proof.map(|it| (it.scheme, it.key)).or_else(|| verifier.keys_for(present).next())?;
        let unit = *scheme.units(delivery).ok()?.first()?;
        let claim = scheme.claim(&unit, verifier.options.endpoint_id.as_deref()).ok()?;
        let content = proof.map_or(&claim.contents, |proof| &proof.proven).first()?;
        let derived = match scheme.key {
            KeyRule::Text | KeyRule::Html | KeyRule::Nfkd | KeyRule::TextAfterPrefix => {
                "used as text"
            }
            KeyRule::AfterColon => "used as text from after its colon",
            KeyRule::Sha1 => "hashed with SHA-1",
            KeyRule::Pem => "read as a public key or a certificate",
            KeyRule::Base64 => "decoded from base64",
            KeyRule::Hex => "decoded from hex",
            KeyRule::Whsec => "decoded from the base64 after whsec_",
            KeyRule::Whpk => "decoded from the base64 after whpk_",
        };
        let form = match scheme.algorithm {
            Algorithm::Token => format!("the secret itself in {}", scheme.signature),
            _ => scheme.form(),
        };
        let outcome = match (proof, claim.signatures.len()) {
            (Some(_), 1) => "Found one, and it matches".into(),
            (Some(_), count) => format!("Found {count}, and one matches"),
            (None, 0) => "Found none".into(),
            (None, 1) => "Found one, and it does not match".into(),
            (None, count) => format!("Found {count}, and none matches"),
        };
        Some(Self {
            key: format!(
                "Secret {}, {derived}: a key of {} bytes.",
                key.secret_index + 1,
                key.key.bytes.len()
            ),
            content: content
                .iter()
                .flat_map(|piece| piece.iter().copied())
                .take(SHOWN_BYTES)
                .collect(),
            content_bytes: content.iter().map(|piece| piece.len()).sum(),
            comparison: format!("Looked for {form}. {outcome}."),
        })
    }
}
