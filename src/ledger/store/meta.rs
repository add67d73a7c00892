//! What a ledger knows apart from its events: one row of JSON.
//!
//! The names of these fields are stored. A renamed one would be read as its default.

use crate::{
    host::{Result, Sql},
    protocol::FeedResult,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LedgerState {
    /// An alarm does not say whose ledger it woke.
    pub source: Option<String>,
    pub paused: bool,
    /// When a delivery last verified under the previous secret alone.
    pub previous_secret_at: Option<i64>,
    /// Events that the source's filter has left out.
    pub ignored: u64,
    /// When the cron last came, to within a day.
    pub cron_at: i64,
    pub feed: FeedState,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FeedState {
    /// Every event before this is stored. It starts at the time when the source began.
    pub checkpoint: i64,
    pub due_at: i64,
    /// Of the last run.
    pub result: Option<FeedResult>,
    pub pass: Option<FeedPass>,
    /// Whether the source has been handing events on without its ledger.
    pub is_bypassed: bool,
}

/// A reading of the feed that has not reached its last page.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FeedPass {
    pub since: i64,
    pub until: i64,
    pub cursor: Option<String>,
    pub pages: u32,
    /// Renewed at each power of two, so that a loop of any length comes back to it.
    #[serde(rename = "landmark")]
    pub earlier_cursor: Option<String>,
}

pub fn load(sql: &impl Sql) -> Result<LedgerState> {
    let json = sql.value::<String>("SELECT value FROM meta WHERE name = 'notes'", &[])?;
    Ok(serde_json::from_slice(json.as_deref().unwrap_or("{}").as_bytes())?)
}

pub fn save(sql: &impl Sql, state: &LedgerState) -> Result<()> {
    sql.execute("REPLACE INTO meta VALUES ('notes', ?)", &[serde_json::to_string(state)?.into()])
}
