//! Tells the operator of a problem, in a POST that Slack takes as an incoming webhook.

use crate::{
    destination::{Outcome, post},
    host::{Fetch, Outgoing},
};
use serde::{Deserialize, Serialize};

const PATIENCE_MS: u64 = 8000;

/// Its fields are public contract, and their names are stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub text: String,
    pub source: Option<String>,
    pub code: String,
    pub state: AlertState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AlertState {
    Firing,
    Resolved,
}

impl Alert {
    /// The error says why sending failed, and never holds the URL, which is a secret.
    pub async fn send(&self, host: &impl Fetch, url: &str) -> Result<(), String> {
        // Slack would take `<!channel>` or `<url|label>` for markup.
        let text = self.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let body = serde_json::to_vec(&Self { text, ..self.clone() }).ok();
        let headers = vec![("content-type".into(), "application/json".into())];
        let request = Outgoing { url, service: None, headers, body };
        match post(host, request, PATIENCE_MS).await {
            Outcome { ok: true, .. } => Ok(()),
            Outcome { status: Some(status), .. } => Err(format!("ALERT_URL answered {status}")),
            Outcome { is_timeout: true, .. } => Err("ALERT_URL did not answer in time".into()),
            _ => Err("ALERT_URL could not be reached".into()),
        }
    }
}
