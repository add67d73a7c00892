//! The ledger: one SQLite database for each source, which admits an event once and hands it on.
//! This file routes its calls.
//!
//! An event that any destination is still owed implies a pending alarm, and is never pruned.

mod admit;
mod deliver;
mod feed;
mod forget;
mod health;
mod operate;
mod outdated;
mod refused;
mod room;
mod shard;
mod state;
mod store;
mod upkeep;

pub use feed::{ApiReply, Page};
pub use operate::{BodyText, TextSearch};

use crate::{
    event::NewEvents,
    host::{Body, Fault, LedgerHost, LedgerReply, Reservation, Result},
    protocol::{self, Action, Admitted, LedgerError, Reply, Request},
    shards::{self, Parts},
};
use deliver::{Outbox, receipts};
use feed::FeedReader;
use futures_util::future::{LocalBoxFuture, join, join3};
use health::Watch;
use operate::{audit, errors, inspect, pause, tenants};
use refused::Rechecker;
use shard::{
    HeirSearch, Lookups, member,
    predecessor::{self, Debts},
    root,
};
use state::Context;
use std::{cell::RefCell, rc::Rc};
use store::{log, rejections};
use upkeep::{
    Upkeep,
    directory::{self, Listing},
    migrate,
};

pub struct Ledger<H> {
    context: Context<H>,
    outbox: Outbox,
    feed: FeedReader,
    rechecker: Rechecker,
    watch: Watch,
    listing: Listing,
    lookups: Lookups,
    heir_search: HeirSearch,
    debts: Debts,
}

/// The body that goes with a reply.
#[derive(Default)]
struct Attachment {
    bytes: Vec<u8>,
    room: Option<Reservation>,
}

impl<H: LedgerHost> Ledger<H> {
    pub fn new(host: H) -> Self {
        Self {
            context: Context::new(host),
            outbox: Outbox::default(),
            feed: FeedReader::default(),
            rechecker: Rechecker::default(),
            watch: Watch::default(),
            listing: Listing::default(),
            lookups: Lookups::default(),
            heir_search: HeirSearch::default(),
            debts: Debts::default(),
        }
    }

    pub fn host(&self) -> &H {
        &self.context.host
    }

    /// Call this after a secret has changed. Calls that are under way go on with the old one.
    pub fn reread_settings(&self) {
        self.context.reread_settings();
        self.rechecker.stop();
    }

    /// Answers a call from the edge. Run [`Self::work`] in the background afterwards.
    pub async fn handle(&self, call: &H::Body) -> LedgerReply {
        self.context.requests.start_again();
        let mut attachment = Attachment::default();
        let reply = self.answer(call, &mut attachment).await;
        let Attachment { bytes, room } =
            if reply.is_ok() { attachment } else { Attachment::default() };
        LedgerReply { line: protocol::write_reply(&reply), body: bytes, room }
    }

    async fn answer(
        &self,
        call: &H::Body,
        attachment: &mut Attachment,
    ) -> Result<Reply, LedgerError> {
        let context = &self.context;
        let _room = room::for_call(context, call.declared_length().unwrap_or(0)).await?;
        let declared = call.declared_length();
        let call = call.up_to(usize::MAX).await?.unwrap_or_default();
        if declared.is_some_and(|length| length != call.len()) {
            return Err(Fault("the call was cut short".into()).into());
        }
        let (source, request, body) = protocol::read_call(&call)?;
        migrate::open(context)?;
        context.belong_to(source)?;
        feed::note_bypass(context)?;
        context.remember_retention()?;
        if member::is_outsider(context) {
            Box::pin(member::join(context)).await?;
        } else if context.state().shard.is_none() {
            root::follow_settings(context)?;
        }
        let may_add_work = request.may_add_work();
        let reply = if context.state().layout.is_some() && shards::is_for_all(&request) {
            Box::pin(self.answer_for_all(request, attachment)).await?
        } else {
            self.answer_alone(request, body, attachment).await?
        };
        // The wasm's copy of the body is not held through the wait for the alarm.
        drop(call);
        if may_add_work || context.migration.get().is_some() {
            self.upkeep().make_sure_of_alarm().await?;
        }
        Ok(reply)
    }

    /// A root's answer for its whole source.
    async fn answer_for_all(
        &self,
        request: Request,
        attachment: &mut Attachment,
    ) -> Result<Reply, LedgerError> {
        let context = &self.context;
        let state = context.state();
        if let Request::ReadEvents(call) = &request {
            attachment.room = Some(room::wait_for(context, call.body_limit).await?);
        }
        let room = RefCell::new(None);
        let own = |request| -> LocalBoxFuture<_> {
            Box::pin(async {
                let mut attachment = Attachment::default();
                let reply = self.answer_alone(request, &[], &mut attachment).await?;
                room.replace(attachment.room);
                Ok((reply, attachment.bytes))
            })
        };
        let parts = Parts {
            host: &context.host,
            own: &own,
            root_has_events: state.layout.as_ref().is_some_and(|layout| layout.root_has_events),
            root_keeps_requests: state.refused.used.requests > 0,
            skips_outdated: context.source().is_ok_and(|source| {
                source.destinations.iter().any(|to| to.skip_stale || to.latest.is_some())
            }),
            shards: context.shards(),
        };
        let reply = shards::answer(&parts, request, &mut attachment.bytes).await;
        attachment.room = attachment.room.take().or(room.take());
        reply
    }

    async fn answer_alone(
        &self,
        request: Request,
        body: &[u8],
        attachment: &mut Attachment,
    ) -> Result<Reply, LedgerError> {
        let context = &self.context;
        if context.migration.get().is_some() {
            Box::pin(migrate::prepare_for(context, &request)).await?;
        }
        if let Some(bytes) = inspect::attached_bytes(context, &request)? {
            attachment.room = Some(Box::pin(room::wait_for(context, bytes)).await?);
        }
        self.route(request, body, &mut attachment.bytes).await
    }

    async fn admit(&self, incoming: Rc<NewEvents>, body: &[u8]) -> Result<Admitted, LedgerError> {
        let context = &self.context;
        self.heir_search.run_if_needed(context).await?;
        admit::check_not_moved(context)?;
        let earlier = self.lookups.ask(context, &incoming).await?;
        let admit = || admit::admit(context, &incoming, body, &earlier);
        let admitted = match admit() {
            Err(LedgerError::Full) if self.upkeep().make_room(admit::bytes_for(&incoming))? => {
                admit()
            }
            admitted => admitted,
        }?;
        self.watch.note_admitted(context, &incoming);
        // The events are stored, whether or not this can be read.
        let refused = refused::list::of_tenant(context, incoming.tenant()).unwrap_or(None);
        Ok(Admitted { refused, ..admitted })
    }

    async fn wake(&self) -> Result<()> {
        let context = &self.context;
        let own = async {
            self.watch.ask_queues(context).await?;
            self.upkeep().on_cron().await?;
            refused::trouble::mark_unfollowed(context, &self.watch)?;
            audit::prune(context)
        };
        let (own, of_shards) = join(own, root::wake_shards(context, &self.watch)).await;
        own.and(of_shards)
    }

    // The rare calls are boxed, so that an admission's future is not as large as theirs.
    async fn route(
        &self,
        request: Request,
        body: &[u8],
        attached: &mut Vec<u8>,
    ) -> Result<Reply, LedgerError> {
        use Request::*;
        let context = &self.context;
        let host = &context.host;
        Ok(match request {
            Admit(call) => Reply::Admit(self.admit(call.0, body).await?),
            Download(call) => {
                *attached = inspect::download(context, &call.0)?;
                Reply::Download(())
            }
            TakeReceipts(call) => Reply::TakeReceipts(receipts::take(context, &call)?),
            Wake(_) => {
                Box::pin(self.wake()).await?;
                Reply::Wake(refused::list::for_cron(context)?)
            }
            TakeReport(report) => {
                let kept = refused::list::of_report(context, &report).unwrap_or_default();
                self.watch.take_report(context, report, body)?;
                Reply::TakeReport(kept)
            }
            GetHealth(_) => {
                Box::pin(self.watch.ask_queues(context)).await?;
                Reply::GetHealth(self.watch.health(context)?.into())
            }
            ListRejections(_) => Reply::ListRejections(rejections::newest_first(host)?),
            ListEvents(call) => Reply::ListEvents(inspect::list(context, &call)?),
            ReadEvents(call) => Reply::ReadEvents(inspect::read(context, &call, attached)?),
            GetEvent(call) => Reply::GetEvent(inspect::detail(context, &call, attached)?.into()),
            GetBody(call) => {
                *attached = inspect::body(context, call.sequence)?;
                Reply::GetBody(())
            }
            Act(call) => {
                if matches!(call.action, Action::Replay { .. }) && !call.dry_run {
                    self.debts.forget();
                    self.outbox.inherited.forget(context)?;
                }
                let tally = operate::act(context, &call)?;
                self.watch.measure_again();
                if let (Some(since), None) = (call.replays_all_since(), tally.next) {
                    self.watch.end_stalls(context, call.on.destination(), since)?;
                }
                Reply::Act(tally)
            }
            SetPaused(call) => {
                // Resuming a destination that is not paused says that nothing there needs a replay.
                if let (false, Some(name), None) = (call.paused, &call.destination, &call.tenant)
                    && !context.is_paused(name)
                {
                    self.watch.end_stalls(context, Some(name), i64::MIN)?;
                }
                Reply::SetPaused(pause::set(context, call)?)
            }
            ListErrors(_) => Reply::ListErrors(errors::list(context)?),
            DescribeTenants(call) => Reply::DescribeTenants(tenants::describe(context, call)?),
            AddToAudit(call) => Reply::AddToAudit(audit::add(context, call)?),
            ListAudit(call) => Reply::ListAudit(audit::list(context, &call)?),
            Reconcile(call) => {
                Reply::Reconcile(Box::pin(self.feed.run(context, call.since)).await?)
            }
            Keep(call) => Reply::Keep(refused::keep::keep(context, &self.watch, &call, body)?),
            ListRefused(call) => Reply::ListRefused(refused::list::page(host, &call)?),
            DiscardRefused(call) => {
                Reply::DiscardRefused(refused::remove::discard(context, &call)?)
            }
            StartRecheck(call) => Reply::StartRecheck(self.rechecker.start(context, call)?),
            Recheck(call) => {
                Reply::Recheck(Box::pin(self.rechecker.run_now(context, &self.watch, call)).await?)
            }
            Join(call) => Reply::Join(root::let_join(context, call)?.into()),
            ListShards(_) => {
                Reply::ListShards(context.shards().into_iter().map(|it| it.ledger).collect())
            }
            TellProblems(call) => Reply::TellProblems(self.watch.shards.take(context, call)?),
            EraseCopies(call) => Reply::EraseCopies(operate::erase_copies(context, &call)?),
            WakeShard(call) => {
                call.moved_to.map_or(Ok(()), |heir| member::give_way_to(context, heir))?;
                Box::pin(self.wake()).await?;
                Reply::WakeShard(member::is_empty(context)?)
            }
            Scan(call) => Reply::Scan(inspect::scan(context, &call)?),
            TimeOf(call) => Reply::TimeOf(log::received_through(host, call.0)?),
            ReadChosen(call) => Reply::ReadChosen(inspect::read_chosen(context, &call, attached)?),
            FindOutdated(call) => Reply::FindOutdated(outdated::among(context, &call.0)?),
            FindKeys(call) => Reply::FindKeys(admit::find_keys(context, &call.0)?),
            FindIds(call) => Reply::FindIds(feed::find_ids(context, call)?),
            GetDelivered(_) => Reply::GetDelivered(feed::delivered_types(context)?),
            LookUp(call) => Reply::LookUp(predecessor::answer(context, call)?),
            GetOwing(call) => Reply::GetOwing(self.debts.answer(context, call)?),
            ListLedgers(_) => Reply::ListLedgers(directory::ledgers(host)?),
            SetListed(call) => Reply::SetListed(directory::set_listed(host, call)?),
            NoteFailing(call) => {
                self.watch.note_failing(call.0);
                Reply::NoteFailing(())
            }
        })
    }

    /// Run [`Self::work`] in the background afterwards. This fails only if no alarm could be set,
    /// so that the host rings again.
    pub async fn on_alarm(&self) -> Result<()> {
        self.context.requests.start_again();
        self.upkeep().on_alarm().await
    }

    /// Does what is due. No call and no alarm waits for this, so a slow backend holds up neither.
    pub async fn work(&self) {
        if self.context.settings().is_err() || member::is_outsider(&self.context) {
            return;
        }
        // Health is looked at twice: for what the call changed, and for what the hand-overs did.
        let hand_on_and_look = async {
            self.hand_on().await;
            self.look_at_health().await;
        };
        join(self.look_at_health(), hand_on_and_look).await;
    }

    async fn hand_on(&self) {
        let context = &self.context;
        let Ok(source) = context.source() else { return };
        if feed::note_bypass(context).is_err() {
            return;
        }
        let hand_on = || self.outbox.run(context, source);
        let reconcile = async {
            if self.feed.run_if_due(context, source).await {
                hand_on().await;
            }
        };
        let recheck = async {
            match Box::pin(self.rechecker.run_if_asked(context, &self.watch)).await {
                Ok(true) => hand_on().await,
                Ok(false) => {}
                Err(error) => context.log_fault("recheck", &Fault(error.to_string())),
            }
        };
        join3(hand_on(), reconcile, recheck).await;
    }

    async fn look_at_health(&self) {
        let watched = self.watch.run(&self.context).await;
        let listed = self.listing.keep_up(&self.context, self.watch.has_news()).await;
        if let Err(fault) = watched.and(listed) {
            self.context.log_fault("health", &fault);
        }
    }

    fn upkeep(&self) -> Upkeep<'_, H> {
        Upkeep { context: &self.context, outbox: &self.outbox, watch: &self.watch }
    }
}
