use super::metadata::Metadata;
use serde::{Deserialize, Serialize};

/// An event in a ledger.
pub struct StoredEvent {
    pub sequence: i64,
    pub metadata: Metadata,
    /// Of the body, in bytes.
    pub size: usize,
    pub stale: bool,
    /// Random, so that the path to the body cannot be guessed.
    pub token: String,
}

impl StoredEvent {
    /// The last segment of the path that serves the body.
    pub fn body_name(&self) -> String {
        format!("{}-{}", self.sequence, self.token)
    }

    pub fn sequence_in(body_name: &str) -> Option<i64> {
        body_name.split_once('-')?.0.parse().ok()
    }
}

/// How far an event's hand-over has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum State {
    Waiting,
    Delivered,
    Dead,
}

impl State {
    pub const ALL: [Self; 3] = [Self::Waiting, Self::Delivered, Self::Dead];

    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Delivered => "delivered",
            Self::Dead => "dead",
        }
    }
}
