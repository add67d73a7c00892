//! A public key, before an algorithm has looked at it.

/// Whether a signature, the second argument, is the key's over the first.
pub(super) type Check = Box<dyn Fn(&[u8], &[u8]) -> bool + Send + Sync>;

pub(crate) enum PublicKey {
    /// A SubjectPublicKeyInfo.
    Der(Vec<u8>),
    Point(Vec<u8>),
    #[cfg_attr(not(all(feature = "rsa", feature = "x509")), allow(dead_code))]
    Rsa {
        n: Vec<u8>,
        e: Vec<u8>,
    },
}

#[cfg(feature = "x509")]
impl PublicKey {
    /// `None` for a private key, and for a shared one.
    pub fn from_jwk(json: &[u8]) -> Option<Self> {
        use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
        let jwk: serde_json::Value = serde_json::from_slice(json).ok()?;
        let bytes = |name| URL_SAFE_NO_PAD.decode(jwk[name].as_str()?.trim_end_matches('=')).ok();
        let is_private = !jwk["d"].is_null();
        if is_private || jwk["use"] == "enc" {
            return None;
        }
        match jwk["kty"].as_str()? {
            "RSA" => Some(Self::Rsa { n: bytes("n")?, e: bytes("e")? }),
            "OKP" if jwk["crv"] == "Ed25519" => Some(Self::Point(bytes("x")?)),
            "EC" => {
                const UNCOMPRESSED: u8 = 4;
                // Some signers leave out a number's leading zeros.
                let width = jwk["crv"].as_str()?.strip_prefix("P-").unwrap_or("256");
                let width = usize::from(width.parse::<u16>().ok()?.div_ceil(8));
                let padded =
                    |it: Vec<u8>| Some([vec![0; width.checked_sub(it.len())?], it].concat());
                Some(Self::Point(
                    [vec![UNCOMPRESSED], padded(bytes("x")?)?, padded(bytes("y")?)?].concat(),
                ))
            }
            _ => None,
        }
    }
}
