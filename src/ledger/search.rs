//! Finds events by a filter. One call does a bounded amount of work, so a page may be short, or
//! empty, and still have a `next`.

use super::{
    journal::{Journal, bisect},
    store::{
        Direction,
        catalog::{self, BLOCK, Terms},
        exceptions,
        log::{Headers, Log, LogRow},
    },
    text::Text,
    tracked::Tracked,
};
use crate::{
    event::State,
    host::{Result, Sql},
    protocol::Filter,
};
use hooksill_config::TypePattern;
use std::ops::RangeInclusive;

/// Rows that one call may look at. Those that SQL passes over count a tenth.
const EFFORT: usize = 5000;
/// Reading a body counts as four rows, and one more for this many bytes.
const BYTES_PER_ROW: usize = 4096;

pub struct Page {
    pub events: Vec<Tracked>,
    /// The sequence to go on from, if the search is not over.
    pub next: Option<i64>,
}

/// `is_wanted` narrows the filter further.
pub fn page(
    sql: &impl Sql,
    journal: &Journal,
    filter: &Filter,
    (direction, limit): (Direction, usize),
    is_wanted: impl Fn(&Tracked) -> bool,
) -> Result<Page> {
    let log = journal.log(sql);
    let left = bounds(&log, journal, filter)?;
    let mut search = Search { log, journal, filter, direction, left };
    let (mut events, mut effort, text) = (Vec::new(), 0, filter.text.as_deref().map(Text::new));
    while events.len() <= limit && effort < EFFORT && !search.left.is_empty() {
        // Few rows at first, since most filters match most of what they are given.
        let rows = search.next_rows(limit + 1 - events.len() + effort.min(BLOCK as usize))?;
        effort += rows.len() + BLOCK as usize / 10;
        let found = Tracked::all(sql, &journal.progress, rows)?.into_iter();
        for event in found.filter(|event| matches(filter, event) && is_wanted(event)) {
            let Some(text) = &text else {
                events.push(event);
                continue;
            };
            let (sequence, stored) = (event.sequence(), &event.row.event);
            effort += 4 + stored.size / BYTES_PER_ROW;
            if text.is_in(search.log.body(stored)?) {
                events.push(event);
            }
            if effort >= EFFORT {
                search.pass(sequence..=sequence, None);
                break;
            }
        }
    }
    let next = match direction {
        _ if events.len() > limit => events.get(limit - 1).map(Tracked::sequence),
        _ if search.left.is_empty() => None,
        Direction::OldestFirst => Some(search.left.start() - 1),
        Direction::NewestFirst => Some(search.left.end() + 1),
    };
    events.truncate(limit);
    Ok(Page { events, next })
}

fn matches(filter: &Filter, event: &Tracked) -> bool {
    let (metadata, at) = (&event.row.event.metadata, filter.destination.as_deref());
    let state = at.map_or(event.state(), |destination| event.state_at(destination));
    let is_kind =
        |pattern| metadata.kind.as_deref().is_some_and(|kind| TypePattern(pattern).matches(kind));
    filter.state.is_none_or(|wanted| wanted == state)
        && filter.kind.as_deref().is_none_or(is_kind)
        && (filter.id.is_none() || filter.id == metadata.id)
        && (filter.tenant.is_none() || filter.tenant == metadata.tenant)
        && (filter.text.is_none() || event.row.has_body)
}

/// The sequences that the filter can match.
fn bounds(log: &Log<impl Sql>, journal: &Journal, filter: &Filter) -> Result<RangeInclusive<i64>> {
    let progress = &journal.progress;
    let first_from = |time: i64| {
        bisect(1..progress.head + 1, |sequence| {
            Ok(log.received_from(sequence)?.is_none_or(|at| at >= time))
        })
    };
    let mut ends = vec![progress.head];
    ends.extend(filter.before.map(|before| before - 1));
    ends.extend(
        filter.until.map(|until| first_from(until + 1)).transpose()?.map(|after| after - 1),
    );
    if filter.state == Some(State::Delivered) {
        let cursors = progress.tracks.values().map(|track| track.cursor);
        ends.push(cursors.chain(exceptions::last_sequence(log.sql)?).max().unwrap_or(0));
    }
    let since = filter.since.map(first_from).transpose()?;
    let keyed = filter.key.as_deref().map(|key| log.sequence_of(key)).transpose()?;
    ends.extend(keyed.map(|sequence| sequence.unwrap_or(0)));
    let start = since.max(filter.after.map(|after| after + 1)).max(keyed.flatten()).unwrap_or(1);
    Ok(start..=ends.into_iter().min().unwrap_or(0))
}

struct Search<'a, S> {
    log: Log<'a, S>,
    journal: &'a Journal,
    filter: &'a Filter,
    direction: Direction,
    /// The sequences that have not been looked at.
    left: RangeInclusive<i64>,
}

impl<S: Sql> Search<'_, S> {
    /// Up to `most` rows that may match, from the leading end of what is left.
    fn next_rows(&mut self, most: usize) -> Result<Vec<LogRow>> {
        let progress = &self.journal.progress;
        // Before this, an event in the wanted state must have an exception.
        let first_by_cursor = match self.filter.state {
            Some(State::Dead | State::Discarded) => progress.head + 1,
            Some(State::Waiting) => {
                let tracks = progress.tracks.iter().filter(|(name, _)| self.is_about(name));
                tracks
                    .filter_map(|(_, track)| track.first_owed())
                    .min()
                    .unwrap_or(progress.head + 1)
            }
            _ => 0,
        };
        let part = self.leading_side(self.left.clone(), first_by_cursor);
        match self.filter.state.filter(|_| *part.start() < first_by_cursor) {
            Some(state) => self.by_exceptions(part, state, most),
            None => self.by_log(part, most),
        }
    }

    fn by_exceptions(
        &mut self,
        part: RangeInclusive<i64>,
        state: State,
        most: usize,
    ) -> Result<Vec<LogRow>> {
        let mut sequences = Vec::new();
        for name in self.journal.progress.tracks.keys().filter(|name| self.is_about(name)) {
            for is_replay in [false, true] {
                let (sql, line) = (self.log.sql, (name.as_str(), state, is_replay));
                let found = exceptions::sequences(sql, line, part.clone(), self.direction, most)?;
                sequences.extend(found);
            }
        }
        sequences.sort_unstable();
        sequences.dedup();
        self.put_in_order(&mut sequences);
        sequences.truncate(most);
        self.pass(part, sequences.get(most - 1).copied());
        let mut rows = self.log.rows(&sequences, Headers::Without)?;
        self.put_in_order(&mut rows);
        Ok(rows)
    }

    fn by_log(&mut self, mut part: RangeInclusive<i64>, most: usize) -> Result<Vec<LogRow>> {
        let Filter { kind, id, tenant, .. } = self.filter;
        let terms = Terms { kind: kind.as_deref(), id: id.as_deref(), tenant: tenant.as_deref() };
        if terms != Terms::default() {
            let uncatalogued = (self.journal.progress.head + 1) / BLOCK * BLOCK;
            part = self.leading_side(part, uncatalogued);
            if *part.start() < uncatalogued {
                let blocks = part.start() / BLOCK..=part.end() / BLOCK;
                let Some(block) = catalog::find(self.log.sql, blocks, terms, self.direction)?
                else {
                    self.pass(part, None);
                    return Ok(Vec::new());
                };
                let (first, last) = catalog::sequences_in(block).into_inner();
                part = first.max(*part.start())..=last.min(*part.end());
            }
        }
        let rows = self.log.scan(part.clone(), terms, self.direction, most)?;
        self.pass(part, rows.get(most - 1).map(|row| row.event.sequence));
        Ok(rows)
    }

    fn is_about(&self, destination: &str) -> bool {
        self.filter.destination.as_ref().is_none_or(|only| only == destination)
    }

    /// The part of `range` that comes first, if it is cut just before `sequence`.
    fn leading_side(&self, range: RangeInclusive<i64>, sequence: i64) -> RangeInclusive<i64> {
        let (first, last) = range.into_inner();
        match self.direction {
            _ if sequence <= first || sequence > last => first..=last,
            Direction::OldestFirst => first..=sequence - 1,
            Direction::NewestFirst => sequence..=last,
        }
    }

    /// Moves past `part`, or only as far as the sequence at which reading it `stopped`.
    fn pass(&mut self, part: RangeInclusive<i64>, stopped: Option<i64>) {
        self.left = match self.direction {
            Direction::OldestFirst => stopped.unwrap_or(*part.end()) + 1..=*self.left.end(),
            Direction::NewestFirst => *self.left.start()..=stopped.unwrap_or(*part.start()) - 1,
        };
    }

    fn put_in_order<T>(&self, oldest_first: &mut [T]) {
        if self.direction == Direction::NewestFirst {
            oldest_first.reverse();
        }
    }
}
