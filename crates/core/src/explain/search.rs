//! Tries single accidents, then pairs, until one verifies or the effort is spent.

use super::{
    body,
    case::Case,
    cause::Accident,
    mended::Mended,
    setup::{self, Setup},
    url,
};
use crate::{Delivery, Sender};
use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hasher},
    ops::ControlFlow::{self, Break, Continue},
};

/// What a public-key check costs, in bytes of hashing; and any other try, however short.
const CURVE_COST: usize = 512 * 1024;
const LEAST_COST: usize = 16 * 1024;

pub(super) struct Repair {
    pub accidents: Vec<Accident>,
    pub sender: Sender,
    pub body: Option<Vec<u8>>,
    pub url: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Tried {
    pub versions: usize,
    pub all: bool,
}

/// Breaks with the repair, or with `None` when the effort is spent.
type Step = ControlFlow<Option<Box<Repair>>>;

struct Search<'a> {
    given: Delivery<'a>,
    effort: usize,
    versions: usize,
    bodies: BTreeSet<u64>,
}

pub(super) fn repair(sender: &Sender, case: &Case) -> Result<Repair, Tried> {
    let mut search =
        Search { given: case.delivery, effort: case.effort, versions: 0, bodies: BTreeSet::new() };
    match search.run(&setup::all(sender, case)) {
        Break(Some(repair)) => Ok(*repair),
        ended => Err(Tried { versions: search.versions, all: ended.is_continue() }),
    }
}

impl Search<'_> {
    fn run(&mut self, setups: &[Setup]) -> Step {
        let with = |accidents: usize| {
            setups.iter().filter(move |setup| setup.accidents.len() == accidents)
        };
        let (as_given, given) = (with(0).next(), self.given);
        let urls = given.url.map(|url| url::alternatives(url, &given)).unwrap_or_default();
        let urls_for =
            |setup: &Setup| if setup.verifier.sender().signs_url() { &urls[..] } else { &[] };
        self.is_new(given.body);

        with(1).try_for_each(|setup| self.attempt(setup, None, None))?;
        for setup in with(0) {
            urls_for(setup).iter().try_for_each(|url| self.attempt(setup, None, Some(url)))?;
        }
        let mut mended = Vec::new();
        body::each_mending(given.body, &mut |body| {
            self.spend(body.bytes.len())?;
            if self.is_new(&body.bytes) {
                as_given.map_or(Continue(()), |setup| self.attempt(setup, Some(&body), None))?;
                mended.push(body);
            }
            Continue(())
        })?;

        with(2).try_for_each(|setup| self.attempt(setup, None, None))?;
        for setup in with(1) {
            urls_for(setup).iter().try_for_each(|url| self.attempt(setup, None, Some(url)))?;
            if !setup.is_unlikely() {
                mended.iter().try_for_each(|body| self.attempt(setup, Some(body), None))?;
            }
        }
        let Some(setup) = as_given else { return Continue(()) };
        for first in &mended {
            body::each_further_mending(first, &mut |body| {
                self.spend(body.bytes.len())?;
                if self.is_new(&body.bytes) {
                    self.attempt(setup, Some(&body), None)
                } else {
                    Continue(())
                }
            })?;
        }
        for url in urls_for(setup) {
            mended.iter().try_for_each(|body| self.attempt(setup, Some(body), Some(url)))?;
        }
        Continue(())
    }

    fn attempt(
        &mut self,
        setup: &Setup,
        body: Option<&Mended>,
        url: Option<&(Accident, String)>,
    ) -> Step {
        let delivery = Delivery {
            body: body.map_or(self.given.body, |body| &body.bytes),
            url: url.map(|(_, url)| url.as_str()).or(self.given.url),
            ..self.given
        };
        let keys = &setup.verifier.keys;
        let least = if keys.iter().any(|key| key.key.algorithm.is_public_key()) {
            CURVE_COST
        } else {
            LEAST_COST
        };
        self.spend(keys.len().saturating_mul(least.max(delivery.body.len())))?;
        self.versions += 1;
        if setup.verifier.authenticate(&delivery).is_err() {
            return Continue(());
        }
        let of_body = body.iter().flat_map(|body| &body.accidents);
        Break(Some(Box::new(Repair {
            accidents: of_body
                .chain(url.map(|(accident, _)| accident))
                .chain(&setup.accidents)
                .cloned()
                .collect(),
            sender: setup.verifier.sender().clone(),
            body: body.map(|body| body.bytes.clone()),
            url: url.map(|(_, url)| url.clone()),
        })))
    }

    fn spend(&mut self, bytes: usize) -> Step {
        let Some(left) = self.effort.checked_sub(bytes) else { return Break(None) };
        self.effort = left;
        Continue(())
    }

    fn is_new(&mut self, body: &[u8]) -> bool {
        let mut hash = DefaultHasher::new();
        hash.write(body);
        self.bodies.insert(hash.finish())
    }
}
