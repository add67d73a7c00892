//! The admin API: the one router for `/admin`.

mod access;
mod error;
mod health;
mod metrics;
mod query;
mod replies;
mod tenants;
#[cfg(test)]
mod typescript;

use crate::{
    destination::alert::{Alert, AlertState},
    edge::{Edge, Refusal, ask},
    host::{Body, EdgeHost, Request, Response},
    protocol::{
        Act, Action, Call, GetBody, GetEvent, LedgerError, ListEvents, ListRejections, ReadEvents,
        Reconcile, Selection, SetPaused,
    },
};
use access::Access;
use error::AdminError;
use hooksill_core::limits;
use query::Query;
use replies::{Acted, AlertTest, EventDetail, ExportPage, Paused, RejectionList};
use serde::Serialize;
use tenants::Tenants;

const SHOWN_BODY_BYTES: usize = 1024 * 1024;

/// `path` is what follows `/admin`.
pub async fn answer(
    edge: &Edge,
    host: &impl EdgeHost,
    request: &Request<'_>,
    path: &[&str],
    body: impl Body,
) -> Response {
    let routed = route(edge, host, request, path, body).await;
    routed.unwrap_or_else(|error| error.response()).kept_private()
}

async fn route(
    edge: &Edge,
    host: &impl EdgeHost,
    request: &Request<'_>,
    path: &[&str],
    body: impl Body,
) -> Result<Response, AdminError> {
    let access = Access::of(request, &edge.oversight)?;
    let query = Query::parse(request.query())?;
    access.allows(request.method, path, &query)?;
    let takes = |allow: &'static str| match allow.split(", ").any(|method| method == request.method)
    {
        true => Ok(()),
        false => Err(Refusal::WrongMethod { allow: allow.into() }),
    };
    let (source, path) = match path {
        ["sources"] => {
            takes("GET")?;
            return json(health::of_all(edge, host).await?);
        }
        ["metrics"] => {
            takes("GET")?;
            let body = metrics::text(&health::of_all(edge, host).await?, host.now()).into();
            let response = Response { status: 200, headers: Vec::new(), body };
            return Ok(response.with("content-type", metrics::CONTENT_TYPE));
        }
        ["alert-test"] => {
            takes("POST")?;
            return json(test_alert(edge, host).await?);
        }
        ["sources", source, path @ ..] => (*source, path),
        _ => return Err(AdminError::NoSuchPath),
    };
    let ledger = Ledger::of(edge, host, source).await?;
    let tenants = || Tenants::of(host, &edge.ready(source, host)?.source);
    match path {
        [] => {
            takes("GET")?;
            json(health::of(edge, host, source, &ledger.name).await)
        }
        ["rejections"] => {
            takes("GET")?;
            json(RejectionList { rejections: ledger.ask(ListRejections).await? })
        }
        ["tenants"] => {
            takes("GET")?;
            query.only(&["cursor"])?;
            json(tenants()?.list(query.text("cursor")).await?)
        }
        ["tenants", name] if request.method == "DELETE" => {
            query.only(&[])?;
            json(tenants()?.delete(name).await?)
        }
        ["tenants", name] => {
            takes("PUT, DELETE")?;
            query.only(&["keep"])?;
            let keep =
                query.number("keep", 0..=limits::SECRETS as i64)?.map(|count| count as usize);
            json(tenants()?.put(name, body, keep).await?)
        }
        ["events"] => {
            takes("GET")?;
            let filter = query.filter(&["limit", "before"])?;
            let limit = query.number("limit", 1..=200)?.unwrap_or(50) as usize;
            json(ledger.ask(ListEvents { filter, limit }).await?)
        }
        ["export"] => {
            takes("GET")?;
            let filter = query.filter(&["after", "before"])?;
            let call = ReadEvents { filter, body_limit: SHOWN_BODY_BYTES };
            let (page, bodies) = ask(host, &ledger.name, call).await?;
            json(ExportPage::new(page, &bodies))
        }
        ["events", event] => {
            takes("GET")?;
            let call = GetEvent { sequence: sequence(event)?, body_limit: SHOWN_BODY_BYTES };
            let (detail, body) = ask(host, &ledger.name, call).await?;
            json(EventDetail::new(*detail, &body))
        }
        ["events", event, "body"] => {
            takes("GET")?;
            let ((), body) =
                ask(host, &ledger.name, GetBody { sequence: sequence(event)? }).await?;
            Ok(Response::download(body))
        }
        ["events", event, verb @ ("replay" | "discard" | "erase")] => {
            takes("POST")?;
            ledger.act(&query, verb, Some(sequence(event)?)).await
        }
        [verb @ ("replay" | "discard" | "erase")] => {
            takes("POST")?;
            ledger.act(&query, verb, None).await
        }
        [action @ ("pause" | "resume")] => {
            takes("POST")?;
            query.only(&["destination"])?;
            let paused = *action == "pause";
            ledger.ask(SetPaused { paused, destination: query.destination() }).await?;
            json(Paused { paused })
        }
        ["reconcile"] => {
            takes("POST")?;
            query.only(&["since"])?;
            json(ledger.ask(Reconcile { since: query.time("since")? }).await?)
        }
        _ => Err(AdminError::NoSuchPath),
    }
}

async fn test_alert(edge: &Edge, host: &impl EdgeHost) -> Result<AlertTest, AdminError> {
    let url = edge.oversight.alert_url.as_ref().map_err(Refusal::from)?;
    let alert = Alert {
        text: "hooksill: this is a test. Alerts will come here.".into(),
        source: None,
        code: "test".into(),
        state: AlertState::Firing,
        destination: None,
    };
    let unset = AdminError::Conflict("there is nowhere to send it; set the secret ALERT_URL");
    let error = alert.send(host, url.as_ref().ok_or(unset)?).await.err();
    Ok(AlertTest { sent: error.is_none(), error })
}

struct Ledger<'a, H> {
    host: &'a H,
    name: String,
}

impl<'a, H: EdgeHost> Ledger<'a, H> {
    /// The source may be a removed one.
    async fn of(edge: &Edge, host: &'a H, source: &str) -> Result<Self, AdminError> {
        let sources = edge.sources()?;
        let name = match sources.ledger_of(source) {
            Some(name) => Some(name.into()),
            None => {
                let mut left = edge.left_ledgers(host).await?.into_iter();
                left.find(|ledger| sources.name_for(ledger) == source)
            }
        };
        Ok(Self { host, name: name.ok_or(AdminError::NoSuchSource)? })
    }

    async fn ask<C: Call>(&self, call: C) -> Result<C::Reply, Refusal> {
        Ok(ask(self.host, &self.name, call).await?.0)
    }

    /// Replays, discards or erases one event, or else those that the query finds.
    async fn act(
        &self,
        query: &Query,
        verb: &str,
        sequence: Option<i64>,
    ) -> Result<Response, AdminError> {
        let (action, options): (_, &[_]) = match verb {
            "replay" => (Action::Replay { as_new: query.flag("asNew")? }, &["dryRun", "asNew"]),
            "discard" => (Action::Discard, &["dryRun"]),
            _ => (Action::Erase, &["dryRun"]),
        };
        let on = if let Some(sequence) = sequence {
            query.only(&[options, &["destination"]].concat())?;
            Selection::One { sequence, destination: query.destination() }
        } else {
            let filter = query.narrowing_filter(&[options, &["after", "before", "limit"]].concat());
            let limit = query.number("limit", 1..=1_000_000_000)?.map(|limit| limit as usize);
            Selection::Matching { filter: filter?.into(), limit }
        };
        let dry_run = query.flag("dryRun")?;
        json(Acted::new(action, dry_run, self.ask(Act { action, on, dry_run }).await?))
    }
}

fn sequence(segment: &str) -> Result<i64, Refusal> {
    segment.parse().map_err(|_| LedgerError::NoSuchEvent.into())
}

fn json(reply: impl Serialize) -> Result<Response, AdminError> {
    Ok(Response::json(200, &reply))
}
