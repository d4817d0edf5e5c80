//! Claims under a seeded rain of provider faults, through the gateway's real retries and hedges.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use openverdict_audit::Status;
use openverdict_models::gateway::HttpResponse;
use openverdict_protocol::{
    Hash,
    rules::VoidReason,
    text::head,
    vote::{Outcome, Verdict},
};
use tokio::time::Instant;

use crate::{
    Court, Cue, Line, SCRIPTED_MODELS, Scenario, ScriptedJury, Task, completion, submission,
};

const FAILING_PERCENT: u64 = 10;
const MALFORMED_PERCENT: u64 = 5;
const CALL_MS: Range<u64> = 2_000..15_000;
/// When a burst or an outage starts, from the jury's first call. A claim takes longer than this.
const ONSET_MS: Range<u64> = 0..30_000;
const BURST_MS: Range<u64> = 5_000..20_000;
const OUTAGE: Duration = Duration::from_secs(120);
const CLAIMS_PER_OUTAGE: u64 = 10;
const SEARCH_OUTAGE_MS: Range<u64> = 30_000..180_000;
/// Longer than research may take.
const LONG_SEARCH_OUTAGE: Duration = Duration::from_secs(900);
const CLAIMS_PER_LONG_OUTAGE: u64 = 200;
const CLAIMS_PER_SPLIT: u64 = 7;

/// What came of some claims.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub claims: u64,
    pub certified: u64,
    pub verified: u64,
    pub search_outages: u64,
    /// Certificates that are not YES, though every juror who can search says so.
    pub wrong: u64,
    pub attempts: u64,
    pub voids: BTreeMap<VoidReason, u64>,
    /// Requests to the provider, by what became of them.
    pub requests: BTreeMap<&'static str, u64>,
}

impl Tally {
    /// Hears the claims with these numbers in one court. Use it on paused time.
    pub async fn of_storm(seed: u64, claims: Range<u64>) -> Self {
        let (court, mut tally) = (Court::new(), Self::default());
        for number in claims {
            let storm = Arc::new(Mutex::new(Storm::new(seed, number)));
            let (script, sources) = (storm.clone(), court.sources.clone());
            let has_search_outage = storm.lock().expect("no panic").search_outage.is_some();
            let jury = ScriptedJury::new(move |cue| {
                let mut storm = script.lock().expect("no panic");
                if let Some(length) = storm.search_outage.take_if(|_| cue.task == Task::Research) {
                    sources.begin_outage(length);
                }
                storm.line(cue)
            });
            let statement = format!("Invented claim {number} of seed {seed} is true.");
            let trial = court.decide(&court.engine(&jury), &submission(&statement)).await;
            tally.add(Self {
                claims: 1,
                certified: trial.result().is_some().into(),
                verified: (trial.audit().status == Status::Verified).into(),
                search_outages: has_search_outage.into(),
                wrong: trial.result().is_some_and(|it| it != Verdict::Yes).into(),
                attempts: trial.verification.attempts.len() as u64,
                voids: BTreeMap::new(),
                requests: storm.lock().expect("no panic").requests.clone(),
            });
            trial.voids().into_iter().for_each(|why| *tally.voids.entry(why).or_default() += 1);
        }
        tally
    }

    pub fn add(&mut self, other: Self) {
        self.claims += other.claims;
        self.certified += other.certified;
        self.verified += other.verified;
        self.search_outages += other.search_outages;
        self.wrong += other.wrong;
        self.attempts += other.attempts;
        other.voids.into_iter().for_each(|(why, n)| *self.voids.entry(why).or_default() += n);
        other.requests.into_iter().for_each(|(end, n)| *self.requests.entry(end).or_default() += n);
    }
}

/// One claim's weather. Every claim meets a burst of 429s, every tenth an outage of a model, and
/// another tenth one of the search, which starts once its jury has.
struct Storm {
    dice: Dice,
    scenario: Scenario,
    burst: Range<Duration>,
    outage: Option<(&'static str, Range<Duration>)>,
    search_outage: Option<Duration>,
    first_call: Option<Instant>,
    requests: BTreeMap<&'static str, u64>,
}

impl Storm {
    fn new(seed: u64, number: u64) -> Self {
        let mut dice = Dice(Hash::of(format!("storm:{seed}:{number}")));
        let (burst_onset, outage_onset) = (dice.millis(ONSET_MS), dice.millis(ONSET_MS));
        let (model, _) = SCRIPTED_MODELS[dice.below(3) as usize];
        let is_split = number.is_multiple_of(CLAIMS_PER_SPLIT);
        Self {
            scenario: if is_split { Scenario::SplitSettled } else { Scenario::Unanimous },
            burst: burst_onset..burst_onset + dice.millis(BURST_MS),
            outage: (number.is_multiple_of(CLAIMS_PER_OUTAGE))
                .then_some((model, outage_onset..outage_onset + OUTAGE)),
            search_outage: match number % CLAIMS_PER_OUTAGE {
                1 if number % CLAIMS_PER_LONG_OUTAGE == 101 => Some(LONG_SEARCH_OUTAGE),
                1 => Some(dice.millis(SEARCH_OUTAGE_MS)),
                _ => None,
            },
            dice,
            first_call: None,
            requests: BTreeMap::new(),
        }
    }

    fn line(&mut self, cue: &Cue) -> Line {
        if cue.task != Task::Probe {
            self.first_call.get_or_insert_with(Instant::now);
        }
        let now = self.first_call.map_or(Duration::MAX, |first| first.elapsed());
        let is_out = |(model, span): &(&str, Range<_>)| *model == cue.model && span.contains(&now);
        let work = self.dice.millis(CALL_MS);
        let (end, line) = if self.outage.as_ref().is_some_and(is_out) {
            let kind = 1 + self.dice.below(3);
            ("in an outage", self.failure(kind, work))
        } else if self.burst.contains(&now) {
            ("in a burst of 429s", self.failure(0, work))
        } else if self.dice.below(100) < FAILING_PERCENT {
            let kind = self.dice.below(4);
            ("failed", self.failure(kind, work))
        } else if self.dice.below(100) < MALFORMED_PERCENT {
            ("malformed", self.malformed(&cue.model).after(work))
        } else {
            ("sound", self.scenario.line(cue).after(work))
        };
        *self.requests.entry(end).or_default() += 1;
        line
    }

    fn failure(&mut self, kind: u64, work: Duration) -> Line {
        match kind {
            0 => {
                let wait = ("retry-after".into(), (1 + self.dice.below(10)).to_string());
                let headers = if self.dice.below(2) == 0 { vec![wait] } else { Vec::new() };
                Line::Respond(HttpResponse { status: 429, headers, body: "slow down".into() })
            }
            1 => Line::http([500, 502, 503, 504][self.dice.below(4) as usize], "down").after(work),
            2 => Line::Hang,
            _ => Line::Disconnect.after(work),
        }
    }

    fn malformed(&mut self, model: &str) -> Line {
        let mut body = completion(model, "{");
        match self.dice.below(6) {
            0 => return Line::Say("Let me think about that.".into()),
            1 => return Line::edited(Outcome::Yes, |reply| head(&reply, reply.len() / 2).into()),
            2 => {
                return Line::edited(Outcome::Yes, |reply| reply.replacen('{', r#"{"note":1,"#, 1));
            }
            3 => return Line::http(200, body.to_string().replace(r#""{""#, r#""\ud83d""#)),
            4 => body["choices"][0]["finish_reason"] = "length".into(),
            _ => body["choices"][0]["message"]["content"] = serde_json::Value::Null,
        }
        Line::http(200, body.to_string())
    }
}

/// A hash chain, read as random numbers.
struct Dice(Hash);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = Hash::of(self.0.0);
        u64::from_le_bytes(std::array::from_fn(|index| self.0.0[index])) % bound
    }

    fn millis(&mut self, range: Range<u64>) -> Duration {
        Duration::from_millis(range.start + self.below(range.end - range.start))
    }
}
