//! Serves a body that was too large for its envelope.

use super::{answer::Refusal, isolate::Edge};
use crate::{
    host::{EdgeHost, Request, Response},
    protocol::{Download, LedgerError},
};

pub async fn answer(
    edge: &Edge,
    host: &impl EdgeHost,
    request: &Request<'_>,
    source: &str,
    body_name: &str,
) -> Response {
    if request.method != "GET" {
        return Refusal::WrongMethod { allow: "GET" }.response();
    }
    if !edge.rations.take_guess(host.now()) {
        return Refusal::Busy.response();
    }
    match edge.ask(host, source, Download(body_name.into())).await {
        Ok(((), body)) => {
            edge.rations.return_guess();
            Response::download(body).kept_private()
        }
        Err(Refusal::Ledger(LedgerError::NoSuchEvent)) => Refusal::NotFound.response(),
        Err(refusal) => refusal.response(),
    }
}
