//! The ledger: one SQLite database for each source, which admits an event once and hands it on.
//!
//! An event that any destination is still owed implies a pending alarm, and is never pruned.

mod act;
mod admit;
mod alarm;
mod busy;
mod context;
mod directory;
mod discard;
mod feed;
mod health;
mod inspect;
mod journal;
mod outbox;
mod pace;
mod pause;
mod progress;
mod prune;
mod replay;
mod search;
mod setup;
mod store;
mod text;
mod tracked;
mod upgrade;

use crate::{
    event::StoredEvent,
    host::{DAY, HOUR, LedgerHost, LedgerReply, Result, SECOND},
    protocol::{self, Action, Answer, LedgerError, Reply, Request},
};
use alarm::WATCHDOG;
use context::Context;
use directory::Listing;
use discard::{Discard, Erase};
use feed::FeedReader;
use futures_util::{FutureExt, future::join};
use health::Watch;
use hooksill_config::Source;
use outbox::Outbox;
use setup::Role;
use std::cell::Cell;
use store::rejections;

/// With the outbox's calls and the feed's, that is the 50 that the Free plan allows an invocation.
const ALERTS_PER_RUN: usize = 2;

pub struct Ledger<H> {
    context: Context<H>,
    outbox: Outbox,
    feed: FeedReader,
    watch: Watch,
    listing: Listing,
}

impl<H: LedgerHost> Ledger<H> {
    pub fn new(host: H) -> Self {
        Self {
            context: Context::new(host),
            outbox: Outbox::default(),
            feed: FeedReader::default(),
            watch: Watch::default(),
            listing: Listing::default(),
        }
    }

    pub fn host(&self) -> &H {
        &self.context.host
    }

    /// After a secret has changed. Calls that are under way go on with the old one.
    pub fn reread_settings(&self) {
        self.context.reread_settings();
    }

    /// Answers a call from the edge. Run [`Self::work`] in the background afterwards.
    pub async fn handle(&self, call: &[u8]) -> LedgerReply {
        protocol::write_reply(match protocol::read_call(call) {
            Ok((source, request, body)) => self.answer(source, request, body).await,
            Err(error) => Err(error),
        })
    }

    async fn answer(&self, source: String, request: Request, body: &[u8]) -> Answer {
        use Request::*;
        let (context, host) = (&self.context, &self.context.host);
        self.open()?;
        context.belong_to(source)?;
        feed::note_bypass(context)?;
        context.remember_retention()?;
        if context.migration.get().is_some() {
            Box::pin(self.migrate_for(&request)).await?;
        }
        // A duplicate too: the first copy's alarm may be what failed.
        let may_add_work =
            matches!(request, Admit(_) | Wake(_) | Act(_) | SetPaused(_) | Reconcile(_));
        let mut attached = Vec::new();
        let reply = match request {
            Admit(protocol::Admit(event)) => {
                let admission = admit::admit(context, &event, body)?;
                if let Some(tenant) = &event.metadata().tenant {
                    self.watch.note_admitted(context, tenant);
                }
                Reply::Admit(admission)
            }
            SpendNonce(call) => Reply::SpendNonce(store::nonces::add(host, &call.0, host.now())?),
            Download(protocol::Download(name)) => {
                attached = inspect::download(context, &name)?;
                Reply::Download(())
            }
            Wake(_) => Reply::Wake(Box::pin(self.on_cron()).await?),
            TakeReport(report) => Reply::TakeReport(self.watch.take_report(context, report, body)?),
            GetHealth(_) => Reply::GetHealth(self.watch.health(context)?.into()),
            ListRejections(_) => Reply::ListRejections(rejections::newest_first(host)?),
            ListEvents(call) => Reply::ListEvents(inspect::list(context, &call)?),
            ReadEvents(call) => Reply::ReadEvents(inspect::read(context, &call, &mut attached)?),
            GetEvent(call) => {
                Reply::GetEvent(inspect::detail(context, &call, &mut attached)?.into())
            }
            GetBody(call) => {
                attached = inspect::body(context, call.sequence)?;
                Reply::GetBody(())
            }
            Act(call) => Reply::Act(match call.action {
                Action::Replay { as_new } => replay::run(context, &call, as_new)?,
                Action::Discard => act::run(context, &call, &Discard { context, on: &call.on })?,
                Action::Erase => act::run(context, &call, &Erase { context, on: &call.on })?,
            }),
            SetPaused(call) => Reply::SetPaused(pause::set(context, call)?),
            ListLedgers(_) => Reply::ListLedgers(directory::ledgers(host)?),
            SetListed(call) => Reply::SetListed(directory::set_listed(host, call)?),
            NoteFailing(call) => {
                self.watch.note_failing(call.0);
                Reply::NoteFailing(())
            }
            // Boxed, so that an admission's future is not as large as this one.
            Reconcile(call) => {
                Reply::Reconcile(Box::pin(self.feed.run(context, call.since)).await?)
            }
        };
        if let Reply::Act(_) = reply {
            self.watch.measure_again();
        }
        if (may_add_work || context.migration.get().is_some())
            && !context.alarm.rings_by(host.now() + WATCHDOG, host.now())
        {
            self.set_alarm(false).await?;
        }
        Ok((reply, attached))
    }

    /// Does what is due. No call and no alarm waits for it, so a slow backend holds up neither.
    pub async fn work(&self) {
        let (context, alerts_left) = (&self.context, Cell::new(ALERTS_PER_RUN));
        if context.setup().is_err() {
            return;
        }
        let watch = async || {
            let watched = self.watch.run(context, &alerts_left).await;
            let listed = self.listing.keep_up(context, self.watch.has_news()).await;
            watched.and(listed).unwrap_or_else(|fault| context.log_fault("health", &fault));
        };
        // Before, for what the call changed; after, for what the hand-overs did.
        join(watch(), self.hand_on().then(|()| watch())).await;
    }

    async fn hand_on(&self) {
        let context = &self.context;
        let Ok(source) = context.source() else { return };
        if feed::note_bypass(context).is_err() {
            return;
        }
        let calls_left = Cell::new(outbox::calls_per_run(source));
        let hand_on = || self.outbox.run(context, source, &calls_left);
        let reconcile = async {
            if self.feed.run_if_due(context, source).await {
                hand_on().await;
            }
        };
        join(hand_on(), reconcile).await;
    }

    /// Run [`Self::work`] in the background afterwards. It fails only if no alarm could be set, so
    /// that the host retries it.
    pub async fn on_alarm(&self) -> Result<()> {
        let context = &self.context;
        context.alarm.has_rung(context.host.now());
        if let Err(fault) = context.open() {
            context.log_fault("alarm", &fault);
            return context.alarm.set_by(&context.host, context.host.now() + WATCHDOG).await;
        }
        self.set_alarm(self.tidy()).await
    }

    /// The cron backs up the alarm, and spares it the pruning.
    async fn on_cron(&self) -> Result<()> {
        let now = self.context.host.now();
        if self.context.state().cron_at + DAY < now {
            self.context.change_state(|state| state.cron_at = now)?;
        }
        if self.tidy() {
            self.set_alarm(true).await?;
        }
        self.watch.catch_up(&self.context)
    }

    /// A small ledger of an older format is migrated whole, before its first answer.
    fn open(&self) -> Result<()> {
        let context = &self.context;
        if !context.is_open() {
            context.open()?;
            if let Err(fault) = upgrade::step_if_due(context) {
                context.log_fault("migration", &fault);
            }
        }
        Ok(())
    }

    /// One step of migrating or pruning. Says whether there may be more.
    fn tidy(&self) -> bool {
        let context = &self.context;
        let tidied =
            upgrade::step_if_due(context).and_then(|has_stepped| match context.retention() {
                Some(retention) if !has_stepped => prune::some(context, retention),
                _ => Ok(has_stepped),
            });
        self.watch.measure_again();
        tidied.inspect_err(|fault| context.log_fault("alarm", fault)).unwrap_or(false)
    }

    /// Moves to the log the events of an older format that a call needs.
    async fn migrate_for(&self, request: &Request) -> Result<(), LedgerError> {
        let context = &self.context;
        let sequence = match request {
            Request::Download(call) => StoredEvent::sequence_in(&call.0),
            Request::GetEvent(call) => Some(call.sequence),
            Request::GetBody(call) => Some(call.sequence),
            Request::ListEvents(call) => {
                // The newest events move first, so the console's first page needs no others.
                let page_ends_at = inspect::list(context, call)?.next.unwrap_or(0);
                if upgrade::has_reached(context, page_ends_at) {
                    return Ok(());
                }
                return upgrade::finish(context).await;
            }
            Request::ReadEvents(_) | Request::Act(_) => return upgrade::finish(context).await,
            _ => None,
        };
        Ok(sequence.map_or(Ok(()), |sequence| upgrade::move_event(context, sequence))?)
    }

    async fn set_alarm(&self, has_more_to_tidy: bool) -> Result<()> {
        let (context, now) = (&self.context, self.context.host.now());
        let next = if has_more_to_tidy { Ok(Some(now)) } else { self.next_alarm(now) };
        let next = next.inspect_err(|fault| context.log_fault("alarm", fault));
        let Some(at) = next.unwrap_or(Some(now + WATCHDOG)) else { return Ok(()) };
        context.alarm.set_by(&context.host, at).await
    }

    fn next_alarm(&self, now: i64) -> Result<Option<i64>> {
        let context = &self.context;
        let migrate_at = context.migration.get().map(|migration| migration.due_at);
        if migrate_at.is_some_and(|at| at <= now) {
            return Ok(Some(now + SECOND));
        }
        let has_cron = context.state().cron_at + DAY + HOUR > now;
        let prune_at =
            context.retention().filter(|_| !has_cron).map(|it| prune::due_at(context, it));
        let prune_at = prune_at.transpose()?.flatten().map(|at| at.max(now + HOUR));
        let tidy_at = prune_at.into_iter().chain(migrate_at).min();
        let is_owed = context.journal().progress.counts.waiting > 0;
        let source = match (context.source(), context.setup().map(|setup| setup.role)) {
            (Ok(source), _) => source,
            (_, Ok(Role::Directory)) => return Ok(None),
            // Without a cron, this is how it learns that its source is back.
            (_, Ok(Role::Removed)) => return Ok(is_owed.then_some(now + HOUR).or(tidy_at)),
            (Err(fault), _) => {
                context.log_fault("settings", &fault);
                // Only a deploy can mend anything else, and the cron wakes the ledger after one.
                let may_pass = is_owed && context.setup()?.awaits_secret;
                return Ok(Some(now + if may_pass { 60 * SECOND } else { HOUR }));
            }
        };
        let feed_at = context.state().feed.due_at;
        let times = [
            self.outbox.alarm_at(context, source)?,
            source.feed.as_ref().map(|_| if feed_at <= now { now + WATCHDOG } else { feed_at }),
            self.last_resort(source, now),
            tidy_at,
        ];
        Ok(times.into_iter().flatten().min())
    }

    /// For what is owed and has no time of its own. A destination that this ledger does not know
    /// may come from a newer edge, and then the ledger's own deploy is minutes away.
    fn last_resort(&self, source: &Source, now: i64) -> Option<i64> {
        let progress = &self.context.journal().progress;
        let owed = progress.tracks.iter().filter(|(_, track)| track.counts.waiting > 0);
        let may_be_new = |name| source.destination(name).is_none() && progress.head_at + HOUR > now;
        owed.map(|(name, _)| now + if may_be_new(name) { 60 * SECOND } else { DAY }).min()
    }
}
