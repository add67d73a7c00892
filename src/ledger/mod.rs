//! The ledger: one SQLite database for each source, which admits an event once and hands it on.
//!
//! An event that is not yet handed on implies a pending alarm, and is never pruned.

mod admit;
mod alarm;
mod backoff;
mod context;
mod feed;
mod health;
mod inspect;
mod outbox;
mod prune;
mod replay;
mod store;

use crate::{
    host::{DAY, HOUR, LedgerHost, LedgerReply, Result, SECOND},
    protocol::{
        self, Admit, Answer, Download, KeepRejection, LedgerError, Reply, Request, SetPaused,
    },
};
use alarm::WATCHDOG;
use context::Context;
use feed::FeedReader;
use futures_util::future::join;
use outbox::Outbox;
use std::cell::Cell;
use store::rejections;

pub struct Ledger<H> {
    context: Context<H>,
    outbox: Outbox,
    feed: FeedReader,
}

impl<H: LedgerHost> Ledger<H> {
    pub fn new(host: H) -> Self {
        Self { context: Context::new(host), outbox: Outbox::default(), feed: FeedReader::default() }
    }

    /// Answers a call from the edge. Run [`Self::work`] in the background afterwards.
    pub async fn handle(&self, call: &[u8]) -> LedgerReply {
        let protocol::Received { request, body, reply } = protocol::receive(call);
        reply(match request {
            Some((source, request)) => self.answer(source, request, body).await,
            None => Err(LedgerError::OtherRelease),
        })
    }

    async fn answer(&self, source: String, request: Request, body: &[u8]) -> Answer {
        let (context, host) = (&self.context, &self.context.host);
        context.belong_to(source)?;
        let mut attached = Vec::new();
        let reply = match request {
            Request::Admit(Admit(event)) => Reply::Admit(admit::admit(host, &event, body)?),
            Request::Download(Download(name)) => {
                attached = inspect::download(host, &name)?;
                Reply::Download(())
            }
            Request::Wake(_) => Reply::Wake(context.alarm.set(host, host.now()).await?),
            Request::KeepRejection(KeepRejection(rejection)) => {
                Reply::KeepRejection(rejections::keep(host, &rejection, host.now())?)
            }
            Request::PreviousSecretNeeded(_) => Reply::PreviousSecretNeeded(
                context.change_state(|state| state.previous_secret_at = Some(host.now()))?,
            ),
            Request::GetHealth(_) => Reply::GetHealth(health::of(context)?.into()),
            Request::ListRejections(_) => Reply::ListRejections(rejections::newest_first(host)?),
            Request::ListEvents(call) => Reply::ListEvents(inspect::list(host, &call)?),
            Request::GetEvent(call) => {
                Reply::GetEvent(inspect::detail(host, &call, &mut attached)?.into())
            }
            Request::GetBody(call) => {
                attached = inspect::body(host, call.sequence)?;
                Reply::GetBody(())
            }
            Request::EraseBody(call) => Reply::EraseBody(inspect::erase(host, call.sequence)?),
            Request::ReplayEvent(call) => Reply::ReplayEvent(replay::one(host, &call)?),
            Request::ReplayEvents(call) => Reply::ReplayEvents(replay::matching(host, &call)?),
            Request::SetPaused(SetPaused(paused)) => {
                Reply::SetPaused(outbox::set_paused(context, paused)?)
            }
            // Boxed, so that an admission's future is not as large as this one.
            Request::Reconcile(call) => {
                Reply::Reconcile(Box::pin(self.feed.run(context, call.since)).await?)
            }
        };
        // A duplicate too: the first copy's alarm may be what failed.
        if let Reply::Admit(_)
        | Reply::ReplayEvent(_)
        | Reply::ReplayEvents(_)
        | Reply::SetPaused(_)
        | Reply::Reconcile(_) = reply
        {
            context.alarm.watch(host).await?;
        }
        Ok((reply, attached))
    }

    /// Does what is due. No call and no alarm waits for it, so a slow backend holds up neither.
    pub async fn work(&self) {
        let context = &self.context;
        let Ok(source) = context.source() else { return };
        let calls_left = Cell::new(outbox::CALLS_PER_RUN);
        let drain = || self.outbox.drain(context, source, &calls_left);
        let reconcile = async {
            if self.feed.run_if_due(context, source).await {
                drain().await;
            }
        };
        join(drain(), reconcile).await;
    }

    /// Sets the next alarm, and prunes. Run [`Self::work`] in the background afterwards. It fails
    /// only if no alarm could be set, so that the host retries it.
    pub async fn on_alarm(&self) -> Result<()> {
        let (context, host) = (&self.context, &self.context.host);
        let now = host.now();
        let next = self.next_alarm(now).inspect_err(|fault| context.log_fault("alarm", fault));
        context.alarm.set(host, next.unwrap_or(now + WATCHDOG)).await?;
        let tidy = async {
            let Ok(source) = context.source() else { return Ok(()) };
            outbox::set_alarm_for_retries(context).await?;
            let has_more = prune::some(host, source)?;
            if has_more { context.alarm.set_by(host, now + SECOND).await } else { Ok(()) }
        };
        if let Err(fault) = tidy.await {
            context.log_fault("alarm", &fault);
        }
        Ok(())
    }

    fn next_alarm(&self, now: i64) -> Result<i64> {
        let context = &self.context;
        let feed_due = context.state(|state| state.feed.due_at)?;
        let Ok(source) = context.source().inspect_err(|fault| context.log_fault("settings", fault))
        else {
            // Only a deploy can mend this, and the cron wakes the ledger after one.
            return Ok(now + HOUR);
        };
        let due =
            outbox::next_due(context)?.into_iter().chain(source.feed.as_ref().map(|_| feed_due));
        // What is due already is about to be worked on.
        Ok(due.map(|due| if due <= now { now + WATCHDOG } else { due }).fold(now + DAY, i64::min))
    }
}
