//! Each way, a message is one line of JSON that names its version, and then any attached body.
//!
//! Raise the version when a message could be misread by another release. A new call or field
//! needs none: a ledger declines what it does not know.

use super::calls::{Answer, Call, LedgerError, Reply, Request};
use crate::host::{Fault, LedgerReply, Ledgers};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    message: T,
}

/// Asks a source's ledger, and gives the reply with the body that is attached to it.
pub async fn ask<C: Call>(
    ledgers: &impl Ledgers,
    ledger: &str,
    call: C,
    body: Vec<u8>,
) -> Result<(C::Reply, Vec<u8>), LedgerError> {
    let request: Request = call.into();
    let mut bytes = ledgers.call(ledger, write(&(ledger, request))?, body).await?;
    let (line, body) = split(&bytes);
    let reply = read::<Result<Reply, LedgerError>>(line).ok_or(LedgerError::OtherRelease)??;
    bytes.drain(..bytes.len() - body.len());
    Ok((C::reply_in(reply).ok_or(LedgerError::OtherRelease)?, bytes))
}

/// The ledger's name, the request, and the body that is attached to it.
pub fn read_call(call: &[u8]) -> Result<(String, Request, &[u8]), LedgerError> {
    let (line, body) = split(call);
    let (ledger, request) = read(line).ok_or(LedgerError::OtherRelease)?;
    Ok((ledger, request, body))
}

pub fn write_reply(answer: Answer) -> LedgerReply {
    let (outcome, body) = match answer {
        Ok((reply, body)) => (Ok(reply), body),
        Err(error) => (Err(error), Vec::new()),
    };
    // No edge takes an empty line for a reply.
    LedgerReply { line: write(&outcome).unwrap_or_default(), body }
}

fn write(message: &impl Serialize) -> Result<String, Fault> {
    Ok(serde_json::to_string(&Versioned { version: VERSION, message })? + "\n")
}

fn read<T: DeserializeOwned>(line: &[u8]) -> Option<T> {
    let Versioned { version, message } = serde_json::from_slice(line).ok()?;
    (version == VERSION).then_some(message)
}

fn split(message: &[u8]) -> (&[u8], &[u8]) {
    let mut parts = message.splitn(2, |&byte| byte == b'\n');
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}
