use super::headers::Headers;
use serde::{Deserialize, Serialize};

/// All that is known of an event but its body.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Metadata {
    /// What its copies have in common.
    pub key: String,
    pub tenant: Option<String>,
    pub id: Option<String>,
    pub kind: Option<String>,
    pub received_at: i64,
    pub headers: Headers,
    pub origin: Origin,
}

impl Metadata {
    /// Keeps a name from the body apart from the same name in another tenant's.
    pub(super) fn own(&self, name: String) -> String {
        self.tenant.as_ref().map(|tenant| format!("{tenant}/{name}")).unwrap_or(name)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Origin {
    Delivery,
    Feed,
    Replay,
}

impl Origin {
    pub const ALL: [Self; 3] = [Self::Delivery, Self::Feed, Self::Replay];

    pub fn name(self) -> &'static str {
        match self {
            Self::Delivery => "delivery",
            Self::Feed => "feed",
            Self::Replay => "replay",
        }
    }
}
