//! Says why a delivery does not verify, by undoing common accidents until it does.
//!
//! A repaired request is evidence and never an event: nothing here returns a `Verified`.

mod body;
mod case;
mod cause;
mod charset;
mod detect;
mod hints;
mod mended;
mod reprint;
mod search;
mod setup;
mod steps;
mod url;

pub use case::{Case, FULL_EFFORT};
pub use cause::Cause;
pub use detect::likeliest_senders;
pub use steps::Steps;

use crate::{Error, Sender, Verified, Verifier, scheme::timestamp::Unit};
use cause::Accident;

/// What [`explain`] found.
#[derive(Default)]
pub struct Explanation {
    /// What verifying says; `None` if the delivery is valid.
    pub error: Option<Error>,
    /// As given, or as detected.
    pub sender: Option<&'static str>,
    /// The simplest first.
    pub causes: Vec<Cause>,
    /// Present if the signature matches the request as it is, whatever the time.
    pub event: Option<Event>,
    /// The time that the request claims.
    pub time: Option<Time>,
    /// How the check went.
    pub steps: Option<Steps>,
    /// What was signed, where that is proven to differ from what was given.
    pub signed_body: Option<Vec<u8>>,
    /// The same for the URL.
    pub signed_url: Option<String>,
}

/// What an authentic request says of its event.
#[allow(missing_docs, reason = "each is the method of that name on `Verified`")]
pub struct Event {
    pub id: Option<String>,
    pub kind: Option<String>,
    pub secret_index: usize,
    pub id_signed: bool,
    pub body_signed: bool,
}

/// A signed time, or the time at which a token expired.
#[derive(Clone, Copy)]
pub struct Time {
    /// Unix milliseconds.
    pub timestamp: i64,
    /// Negative in the future.
    pub age_seconds: i64,
    /// Seconds, either way.
    pub tolerance: Option<u64>,
    unit: Unit,
}

/// Verifies a delivery, and if that fails says why.
pub fn explain(case: &Case) -> Explanation {
    let Some(sender) =
        case.sender.clone().or_else(|| likeliest_senders(case).first().map(|&it| it.clone()))
    else {
        let error = Error::MissingHeader { place: "the signature".into() };
        return Explanation { error: Some(error), ..Explanation::default() };
    };
    let mut found = Explanation {
        sender: Some(sender.name),
        time: Time::claimed(&sender, case),
        ..Explanation::default()
    };
    found.error = found.verify(&sender, case).err();
    if found.error.is_none() {
        return found;
    }
    let mut proven = found.event.is_some();
    if !proven {
        match search::repair(&sender, case) {
            Ok(repair) => {
                found.causes =
                    repair.accidents.iter().map(|accident| accident.cause(true)).collect();
                found.time = Time::claimed(&repair.sender, case);
                (found.signed_body, found.signed_url, proven) = (repair.body, repair.url, true);
            }
            Err(tried) => found.causes = hints::about(&sender, case, found.error.as_ref(), tried),
        }
    }
    if let Some(accident) = found.time.and_then(|time| time.accident(case.now)) {
        let before_last_word =
            found.causes.iter().take_while(|cause| cause.code != hints::UNEXPLAINED).count();
        found.causes.insert(before_last_word, accident.cause(proven));
    }
    found
}

impl Explanation {
    fn verify(&mut self, sender: &Sender, case: &Case) -> Result<(), Error> {
        let verifier = Verifier::new(sender.clone(), case.secrets, case.options.clone())?;
        let verified =
            verifier.authenticate(&case.delivery).map(|it| Verified::new(it, &case.delivery));
        self.steps =
            Steps::of(&verifier, &case.delivery, verified.as_ref().ok().map(|it| &it.proof));
        let verified = verified?;
        self.event = Some(Event {
            id: verified.id().map(String::from),
            kind: verified.kind().map(String::from),
            secret_index: verified.secret_index(),
            id_signed: verified.id_signed(),
            body_signed: verified.body_signed(),
        });
        let time = |at, tolerance| Time::of(at, tolerance, Unit::Rfc3339, case.now);
        let expired = verified.proof.times.expires.filter(|&expires| expires < case.now);
        self.time =
            (self.time).or(expired.map(|at| time(at, Some(verifier.leeway())))).or(verified
                .timestamp()
                .map(|at| time(at, case.options.tolerance.or(sender.tolerance))));
        verifier.check_times(&verified.proof, case.now)
    }
}

impl Time {
    fn claimed(sender: &Sender, case: &Case) -> Option<Self> {
        let scheme = sender.scheme_for(&case.delivery).ok()?;
        let timestamp = scheme.time(&case.delivery).ok()??;
        let tolerance = case.options.tolerance.or(sender.tolerance);
        Some(Self::of(timestamp, tolerance, scheme.timestamp.as_ref()?.unit, case.now))
    }

    fn of(timestamp: i64, tolerance: Option<u64>, unit: Unit, now: i64) -> Self {
        let age_seconds = now.div_euclid(1000) - timestamp.div_euclid(1000);
        Self { timestamp, age_seconds, tolerance, unit }
    }

    /// Whether it is within the tolerance.
    pub fn is_fresh(&self) -> bool {
        self.tolerance.is_none_or(|tolerance| self.age_seconds.unsigned_abs() <= tolerance)
    }

    fn accident(self, now: i64) -> Option<Accident> {
        let tolerance = self.tolerance.filter(|_| !self.is_fresh())?;
        let is_recent = |time: i64| time.abs_diff(now) < now.unsigned_abs() / 2;
        Some(match self.unit {
            Unit::Seconds if is_recent(self.timestamp / 1000) => {
                Accident::TimeUnit { sent: "milliseconds", wanted: "seconds" }
            }
            Unit::Milliseconds if is_recent(self.timestamp.saturating_mul(1000)) => {
                Accident::TimeUnit { sent: "seconds", wanted: "milliseconds" }
            }
            _ => Accident::Stale { age_seconds: self.age_seconds, tolerance },
        })
    }
}
