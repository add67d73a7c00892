//! Reads the sender's event feed, and admits what was never delivered.
//!
//! A pass pages through everything since the checkpoint. Only its last page moves the checkpoint,
//! so the feed may list events in any order.

mod page;

use super::{
    admit::{admit, is_known},
    alarm::WATCHDOG,
    busy::Busy,
    context::Context,
    store::meta::{FeedPass, FeedState},
};
use crate::{
    destination::retry_after,
    event::Event,
    host::{DAY, Fault, HOUR, KV_PATIENCE_MS, LedgerHost, Outgoing, Result, SECOND},
    protocol::{Admission, FeedResult, LedgerError},
};
use hooksill_config::{Dedupe, Feed, Source, secrets};
use hooksill_core::timestamp::rfc3339;
use page::Page;

const EVERY: i64 = HOUR;
const AFTER_FAILURE: i64 = 300 * SECOND;
/// A run ends after this many pages or this long, and the alarm goes on with the pass.
const PAGES_PER_RUN: usize = 8;
const RUN_TIME: i64 = 8 * SECOND;
const PAGE_PATIENCE_MS: u64 = 10_000;
const PAGE_BYTES: usize = 10 * 1024 * 1024;

#[derive(Default)]
pub struct FeedReader {
    reading: Busy,
}

struct Failure {
    detail: String,
    wait: Option<i64>,
    /// False if the cursor may be what is wrong.
    can_resume: bool,
}

impl From<Fault> for Failure {
    fn from(Fault(detail): Fault) -> Self {
        Self { detail, wait: None, can_resume: true }
    }
}

impl From<String> for Failure {
    fn from(detail: String) -> Self {
        Self { detail, wait: None, can_resume: false }
    }
}

impl FeedReader {
    /// Says whether it was due.
    pub async fn run_if_due(&self, context: &Context<impl LedgerHost>, source: &Source) -> bool {
        let is_due = source.feed.is_some() && context.state().feed.due_at <= context.host.now();
        if is_due && let Err(LedgerError::Failed(detail)) = self.run(context, None).await {
            context.log_fault("feed", &Fault(detail));
        }
        is_due
    }

    /// One run, from the checkpoint or from `since`.
    pub async fn run(
        &self,
        context: &Context<impl LedgerHost>,
        since: Option<i64>,
    ) -> Result<FeedResult, LedgerError> {
        let (host, source) = (&context.host, context.source()?);
        let feed = source.feed.as_ref().ok_or(LedgerError::NoFeed)?;
        let _reading = self.reading.take().ok_or(LedgerError::FeedBusy)?;
        let now = host.now();
        let mut progress = context.state().feed.clone();
        let mut pass = progress.pass.take().filter(|_| since.is_none()).unwrap_or(FeedPass {
            // Ids from before `dedupe_days` are forgotten, so those events would be admitted again.
            since: since
                .unwrap_or(i64::MAX)
                .min(progress.checkpoint)
                .max(now - source.retention.dedupe_days as i64 * DAY + EVERY),
            until: now - feed.settle_seconds as i64 * SECOND,
            cursor: None,
            pages: 0,
            earlier_cursor: None,
        });
        let mut admitted = 0;
        let outcome = read_pages(context, source, feed, &mut pass, &mut admitted).await;
        let wait = match &outcome {
            Ok(true) => {
                progress.checkpoint = progress.checkpoint.max(pass.until);
                EVERY
            }
            Ok(false) => {
                progress.pass = Some(pass);
                SECOND
            }
            Err(failure) => {
                context.log_fault("feed", &Fault(failure.detail.clone()));
                let restarted = FeedPass { cursor: None, pages: 0, earlier_cursor: None, ..pass };
                progress.pass = Some(if failure.can_resume { pass } else { restarted });
                failure.wait.unwrap_or(AFTER_FAILURE).max(SECOND)
            }
        };
        let result = FeedResult {
            at: rfc3339(now),
            admitted,
            finished: matches!(outcome, Ok(true)),
            error: outcome.err().map(|failure| failure.detail),
            checkpoint: rfc3339(progress.checkpoint),
        };
        let due_at = host.now() + wait;
        (progress.due_at, progress.result) = (due_at, Some(result.clone()));
        context.change_state(|state| state.feed = progress)?;
        context.alarm.set_by(host, due_at).await?;
        Ok(result)
    }
}

/// Says whether the pass is finished.
async fn read_pages(
    context: &Context<impl LedgerHost>,
    source: &Source,
    feed: &Feed,
    pass: &mut FeedPass,
    admitted: &mut u32,
) -> Result<bool, Failure> {
    let host = &context.host;
    let key = secrets::api_key(&source.name, host).map_err(|error| error.to_string())?;
    if pass.until < pass.since {
        return Ok(true);
    }
    let started = host.now();
    for _ in (0..PAGES_PER_RUN).take_while(|_| host.now() - started < RUN_TIME) {
        let url = page::url(feed, pass.since, pass.cursor.as_deref());
        let reply = fetch_page(host, &url, &key).await?;
        let Page { mut entries, next } = Page::read(feed, &reply)?;
        entries.retain(|entry| {
            (pass.since - 2 * SECOND..=pass.until).contains(&entry.time)
                && feed.wants(&entry.kind)
                && source.filter.wants(Some(&entry.kind), entry.body)
        });
        entries.sort_by_key(|entry| entry.time);
        for entry in &entries {
            let event = Event::from_feed(source, entry, host.now());
            if !was_passed_on(context, &event).await? {
                *admitted += u32::from(admit(context, &event, entry.body)? == Admission::New);
            }
        }
        context.alarm.set_by(host, host.now() + WATCHDOG).await?;
        let Some(next) = next? else { return Ok(true) };
        if [&pass.cursor, &pass.earlier_cursor].iter().any(|seen| seen.as_ref() == Some(&next)) {
            return Err(String::from("the feed's cursor repeats; check `feed.cursor_param`").into());
        }
        pass.pages += 1;
        if pass.pages.is_power_of_two() {
            pass.earlier_cursor = Some(next.clone());
        }
        pass.cursor = Some(next);
    }
    Ok(false)
}

/// Whether KV knows an event that the ledger does not, as it does from a time of `dedupe = "kv"`.
async fn was_passed_on(context: &Context<impl LedgerHost>, event: &Event) -> Result<bool> {
    let host = &context.host;
    let mark = event.marks().pop().filter(|_| host.has_binding("SEEN"));
    let Some(mark) = mark else { return Ok(false) };
    Ok(!is_known(context, &event.metadata().key)? && host.is_marked(&mark, KV_PATIENCE_MS).await)
}

/// While a source goes round its ledger, the ledger learns no ids. So when the source comes back,
/// its feed starts from then.
pub fn note_bypass(context: &Context<impl LedgerHost>) -> Result<()> {
    let Ok(source) = context.source() else { return Ok(()) };
    let is_bypassed = source.dedupe == Dedupe::Kv;
    if is_bypassed == context.state().feed.is_bypassed {
        return Ok(());
    }
    let checkpoint = context.host.now();
    context.change_state(|state| {
        state.feed = FeedState { is_bypassed, checkpoint, ..FeedState::default() }
    })
}

/// The key goes only to the configured URL: a cursor is a parameter, and no redirect is followed.
async fn fetch_page(host: &impl LedgerHost, url: &str, key: &str) -> Result<Vec<u8>, Failure> {
    let headers = vec![
        ("authorization".into(), format!("Bearer {key}")),
        ("accept".into(), "application/json".into()),
    ];
    let request =
        host.fetch(Outgoing { url, service: None, headers, body: None, reply_limit: PAGE_BYTES });
    let reply = host.within(PAGE_PATIENCE_MS, request).await;
    let reply = reply.ok_or_else(|| Fault("the feed did not answer in time".into()))??;
    let too_large = || format!("a page is over {PAGE_BYTES} bytes; lower `feed.limit`").into();
    match reply.status {
        200 => reply.body.ok_or_else(too_large),
        status => Err(Failure {
            detail: format!("the feed answered {status}"),
            wait: retry_after(reply.retry_after.as_deref(), host.now()),
            can_resume: status == 429 || status >= 500,
        }),
    }
}
