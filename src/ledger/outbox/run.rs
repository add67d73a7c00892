//! The loop that follows every call and alarm. Several may run at once, each on its own invocation.

use super::{
    dispatch::{AllCalls, Dispatcher, Step},
    plan::Plan,
};
use crate::{
    host::{LedgerHost, Result, SECOND},
    ledger::{alarm::WATCHDOG, context::Context},
};
use futures_util::{
    FutureExt, StreamExt,
    future::{Either, LocalBoxFuture, select},
    stream::FuturesUnordered,
};
use hooksill_config::{Destination, Source, Target};
use std::{cell::Cell, collections::VecDeque, pin::pin};

/// A shorter wait than this is slept through, since an alarm is a paid write.
const SLEPT: i64 = 2 * SECOND;

/// The calls that one invocation may make; the alarm takes up the rest. Cloudflare allows 32
/// through service bindings, and on the Free plan 50 in all, of which the feed needs some.
pub fn calls_per_run(source: &Source) -> usize {
    let is_service =
        |to: &Destination| matches!(&to.target, Target::Forward(to) if to.service.is_some());
    if source.destinations.iter().any(is_service) { 30 } else { 40 }
}

#[derive(Default)]
pub struct Outbox {
    calls: AllCalls,
    /// When a run that is asleep will look again, so that no other has to.
    wakes_at: Cell<Option<i64>>,
    /// Counts calls, so that another destination is first in line each time.
    turn: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Task<'a> {
    Calling(&'a str),
    Saving,
    SettingAlarm,
}

struct Run<'a, H> {
    outbox: &'a Outbox,
    context: &'a Context<H>,
    source: &'a Source,
    calls_left: &'a Cell<usize>,
    under_way: FuturesUnordered<LocalBoxFuture<'a, (Task<'a>, Result<()>)>>,
    /// This run does not try these again; the watchdog does.
    failed: Vec<Task<'a>>,
    /// The time for which this run has asked for the alarm, and how often it had rung by then.
    asked: Option<(i64, u64)>,
}

impl Outbox {
    /// Hands on what is due, in as many calls as are left to this invocation.
    pub async fn run(
        &self,
        context: &Context<impl LedgerHost>,
        source: &Source,
        calls_left: &Cell<usize>,
    ) {
        let (under_way, failed) = (FuturesUnordered::new(), Vec::new());
        let mut run =
            Run { outbox: self, context, source, calls_left, under_way, failed, asked: None };
        loop {
            let wake = [run.start_calls(), run.save()].into_iter().flatten().min();
            if !run.wait(wake).await {
                return;
            }
        }
    }

    /// When the alarm must ring for what is owed. Work that is due has a run, and needs a watchdog.
    pub fn alarm_at(
        &self,
        context: &Context<impl LedgerHost>,
        source: &Source,
    ) -> Result<Option<i64>> {
        let now = context.host.now();
        let mut times: Vec<_> = context.journal().save_at.into_iter().collect();
        for to in &source.destinations {
            let is_busy = !self.calls.to(to).under_way.is_empty();
            let held_until = context
                .journal()
                .progress
                .tracks
                .get(&to.name)
                .map(|track| track.pace.held_until());
            times.extend(match (Dispatcher { context, source, to, all: &self.calls }).plan()? {
                Plan::Wait(None) if !is_busy => None,
                Plan::Wait(until) if !is_busy => until.max(held_until),
                // An early probe may be lost, and so needs no alarm.
                _ => Some(now).max(held_until),
            });
        }
        Ok(times.into_iter().map(|at| if at <= now + SLEPT { now + WATCHDOG } else { at }).min())
    }
}

impl<'a, H: LedgerHost> Run<'a, H> {
    /// The destinations take turns, a call each. Gives when to look again, if that is soon.
    fn start_calls(&mut self) -> Option<i64> {
        let Self { outbox, context, source, calls_left, .. } = *self;
        let usable =
            source.destinations.iter().filter(|to| !self.failed.contains(&Task::Calling(&to.name)));
        let mut in_line: VecDeque<_> =
            usable.map(|to| Dispatcher { context, source, to, all: &outbox.calls }).collect();
        in_line.rotate_left(outbox.turn.get() % in_line.len().max(1));
        let mut times = Vec::new();
        while calls_left.get() > 0
            && let Some(next) = in_line.pop_front()
        {
            let task = Task::Calling(&next.to.name);
            match next.step() {
                Ok(Step::Started(call)) => {
                    self.under_way.push(Box::pin(call.map(move |ended| (task, ended))));
                    calls_left.update(|calls| calls - 1);
                    outbox.turn.update(|turn| turn.wrapping_add(1));
                    in_line.push_back(next);
                }
                Ok(Step::Wait(until)) => times.extend(until),
                Err(fault) => self.end((task, Err(fault))),
            }
        }
        // What is left of the line needs a new invocation, and so the alarm.
        let now = context.host.now();
        let left_over = in_line.iter().filter_map(|next| match next.plan() {
            Ok(Plan::Wait(until)) => until,
            _ => Some(now),
        });
        let (soon, later): (Vec<_>, _) = times.into_iter().partition(|at| *at <= now + SLEPT);
        if let Some(at) = left_over.chain(later).min() {
            self.set_alarm(at, now);
        }
        soon.into_iter().min()
    }

    fn set_alarm(&mut self, at: i64, now: i64) {
        let Context { alarm, host, .. } = self.context;
        // It asks again after a ring, since that alarm's run may have found the places taken.
        let is_asked =
            self.asked.is_some_and(|(asked, rings)| asked <= at && rings == alarm.rings());
        if !is_asked && !alarm.rings_by(at, now) && !self.failed.contains(&Task::SettingAlarm) {
            self.asked = Some((at, alarm.rings()));
            self.under_way
                .push(Box::pin(alarm.set_by(host, at).map(|set| (Task::SettingAlarm, set))));
        }
    }

    /// Saves the journal if it is time, and otherwise gives that time.
    fn save(&mut self) -> Option<i64> {
        let at = self.context.journal().save_at.filter(|_| !self.failed.contains(&Task::Saving))?;
        if at > self.context.host.now() {
            return Some(at);
        }
        self.end((Task::Saving, self.context.save()));
        None
    }

    /// Waits for a task to end, or until `wake`. Says whether there was anything to wait for.
    async fn wait(&mut self, wake: Option<i64>) -> bool {
        let host = &self.context.host;
        let timer = wake.and_then(|at| Timer::take(&self.outbox.wakes_at, at));
        let sleep = timer.as_ref().map(|timer| host.sleep((timer.at - host.now()).max(1) as u64));
        let ended = match sleep {
            None if self.under_way.is_empty() => return false,
            None => self.under_way.next().await,
            Some(sleep) if self.under_way.is_empty() => sleep.map(|()| None).await,
            Some(sleep) => match select(self.under_way.next(), pin!(sleep)).await {
                Either::Left((ended, _)) => ended,
                Either::Right(_) => None,
            },
        };
        ended.into_iter().for_each(|ended| self.end(ended));
        true
    }

    fn end(&mut self, (task, result): (Task<'a>, Result<()>)) {
        if let Err(fault) = result {
            self.context.log_fault("outbox", &fault);
            self.failed.push(task);
        }
    }
}

/// The right to sleep until a time, which one run has for all.
struct Timer<'a> {
    wakes_at: &'a Cell<Option<i64>>,
    at: i64,
}

impl<'a> Timer<'a> {
    fn take(wakes_at: &'a Cell<Option<i64>>, at: i64) -> Option<Self> {
        let is_first = wakes_at.get().is_none_or(|other| at < other);
        is_first.then(|| {
            wakes_at.set(Some(at));
            Self { wakes_at, at }
        })
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.wakes_at.update(|at| at.filter(|at| *at != self.at));
    }
}
