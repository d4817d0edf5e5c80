//! What a claim is likely to take, from the size of usual calls and the speed of each host's handshake.

use std::{collections::BTreeMap, time::Duration};

use anyhow::Result;
use openverdict_engine::Stores;
use openverdict_models::gateway::{Handshake, Price};
use openverdict_protocol::{juror::ModelPin, vote::JURY_SIZE};
use serde::Serialize;

use crate::{jury::Jury, progress::Reporter};

/// One seat's share of a phase.
#[derive(Clone, Copy)]
struct Work {
    calls: u32,
    /// Each call is charged for the whole conversation so far.
    prompt_tokens: u32,
    /// A host reads only what is new in it.
    read_tokens: u32,
    completion_tokens: u32,
}

/// With web pages, which fill their slices.
const LOOP: Work =
    Work { calls: 5, prompt_tokens: 20_000, read_tokens: 7_000, completion_tokens: 400 };
/// A guided vote, a turn of the debate or a table vote.
const ONE_CALL: Work =
    Work { calls: 1, prompt_tokens: 1_700, read_tokens: 1_700, completion_tokens: 170 };
/// Two turns and a table vote.
const SPLIT_CALLS: u32 = 3;
const THINKING_TOKENS: u32 = 800;

/// The standard time for research, and for one turn of the debate.
const RESEARCH: Duration = Duration::from_secs(540);
const TURN: Duration = Duration::from_secs(60);
/// Half of all claims take longer than the estimate.
const HEADROOM: f64 = 1.5;

#[derive(Clone)]
pub(crate) struct Estimator {
    models: Vec<(ModelPin, Option<Price>)>,
    stores: Stores,
    multiplier: u8,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Estimate {
    calls: u32,
    prompt_tokens: u32,
    completion_tokens: u32,
    /// Absent unless every hosted model has a price.
    cost: Option<f64>,
    /// Absent unless some model is hosted, and every host was measured.
    seconds: Option<u64>,
}

/// A hosted model, and the seats that it holds on average.
struct Hosted<'a> {
    pin: &'a ModelPin,
    price: Option<Price>,
    handshake: Option<Handshake>,
    seats: f64,
}

impl Estimator {
    /// Whether every hosted model is known to be at a host that takes many calls at once.
    pub(crate) fn takes_many(&self) -> Result<bool> {
        let mut hosted = self.hosted()?.into_iter();
        Ok(hosted.all(|it| it.handshake.is_some() && it.own_machine().is_none()))
    }

    pub(crate) fn new(jury: &Jury, stores: &Stores, multiplier: u8) -> Self {
        let models = jury.members.iter().map(|it| (it.pin.clone(), it.price)).collect();
        Self { models, stores: stores.clone(), multiplier }
    }

    /// A verdict in one round, and what a split adds.
    pub(crate) fn estimates(&self) -> Result<[Estimate; 2]> {
        let hosted = self.hosted()?;
        Ok([first_round(&hosted), split(&hosted)])
    }

    /// The least with which the measured speeds meet the deadlines. Nothing if one is unknown.
    pub(crate) fn needed_multiplier(&self) -> Result<Option<u8>> {
        let hosted = self.hosted()?;
        let Some(seconds) = first_round(&hosted).seconds else { return Ok(None) };
        let turn = |it: &Hosted| {
            let times = if it.thinks() { 2 } else { 1 };
            Some(it.time_of(ONE_CALL)?.div_duration_f64(TURN * times))
        };
        let times =
            hosted.iter().filter_map(turn).fold(seconds as f64 / RESEARCH.as_secs_f64(), f64::max);
        Ok(Some((times * HEADROOM).ceil().max(1.0) as u8))
    }

    /// Why the deadlines are too short, if they are.
    pub(crate) fn slowness(&self) -> Result<Option<String>> {
        Ok(self.needed_multiplier()?.filter(|needed| *needed > self.multiplier).map(|needed| {
            format!(
                "at the measured speed of its hosts, the jury may not meet its deadlines; set \
                 `multiplier = {needed}` in [deadlines]"
            )
        }))
    }

    /// A store that cannot be read is left for the claim itself to meet.
    pub(crate) fn warn_if_slow(&self, reporter: &Reporter) {
        if let Ok(Some(slowness)) = self.slowness() {
            reporter.warn(&slowness);
        }
    }

    fn hosted(&self) -> Result<Vec<Hosted<'_>>> {
        let seats = JURY_SIZE as f64 / self.models.len() as f64;
        let hosted = self.models.iter().filter(|(pin, _)| pin.hosted().is_some());
        hosted
            .map(|(pin, price)| {
                Ok(Hosted { pin, price: *price, handshake: self.stores.handshake(pin)?, seats })
            })
            .collect()
    }
}

/// The seats work at once, but those on one machine of one's own share it.
fn first_round(hosted: &[Hosted]) -> Estimate {
    let work = |it: &Hosted| if it.pin.is_guided() { ONE_CALL } else { LOOP };
    let mut by_machine = BTreeMap::<_, Duration>::new();
    for (index, it) in hosted.iter().enumerate() {
        let (time, machine) = (it.time_of(work(it)).unwrap_or_default(), it.own_machine());
        let seats = if machine.is_some() { it.seats } else { 1.0 };
        *by_machine.entry(machine.ok_or(index)).or_default() += time.mul_f64(seats);
    }
    Estimate::of(hosted, work, by_machine.into_values().max().unwrap_or_default())
}

/// The seats speak one after another.
fn split(hosted: &[Hosted]) -> Estimate {
    let Work { calls, prompt_tokens, read_tokens, completion_tokens } = ONE_CALL;
    let [calls, prompt_tokens, read_tokens, completion_tokens] =
        [calls, prompt_tokens, read_tokens, completion_tokens].map(|it| it * SPLIT_CALLS);
    let work = Work { calls, prompt_tokens, read_tokens, completion_tokens };
    let time = hosted.iter().filter_map(|it| Some(it.time_of(work)?.mul_f64(it.seats))).sum();
    Estimate::of(hosted, |_| work, time)
}

impl Estimate {
    fn of(hosted: &[Hosted], work: impl Fn(&Hosted) -> Work, time: Duration) -> Self {
        let total = |part: &dyn Fn(&Hosted) -> u32| {
            hosted.iter().map(|it| f64::from(part(it)) * it.seats).sum::<f64>().round() as u32
        };
        let cost = |it: &Hosted| {
            let (price, work) = (it.price?, work(it));
            let input = f64::from(work.prompt_tokens) * price.input;
            Some((input + f64::from(it.written(work)) * price.output) * it.seats / 1e6)
        };
        let is_measured = !hosted.is_empty() && hosted.iter().all(|it| it.handshake.is_some());
        Self {
            calls: total(&|it| work(it).calls),
            prompt_tokens: total(&|it| work(it).prompt_tokens),
            completion_tokens: total(&|it| it.written(work(it))),
            cost: hosted.iter().try_fold(0.0, |sum, it| Some(sum + cost(it)?)),
            seconds: is_measured.then(|| time.as_secs().max(1)),
        }
    }

    pub(crate) fn words(&self) -> String {
        let Self { calls, prompt_tokens, completion_tokens, cost, seconds } = self;
        let cost = cost.map_or("an unknown cost (give each model a price)".into(), |it| {
            format!("a cost of {it:.4}")
        });
        let time = match seconds {
            Some(seconds @ ..120) => format!("{seconds} s"),
            Some(seconds) => format!("{} minutes", seconds / 60),
            None => "a time that could not be measured".into(),
        };
        format!(
            "{calls} calls, {prompt_tokens} tokens in and {completion_tokens} out, {cost}, and {time}"
        )
    }
}

impl Hosted<'_> {
    fn thinks(&self) -> bool {
        self.handshake.as_ref().is_some_and(|it| it.accepts.thinks)
    }

    fn written(&self, work: Work) -> u32 {
        work.completion_tokens + if self.thinks() { work.calls * THINKING_TOKENS } else { 0 }
    }

    fn time_of(&self, work: Work) -> Option<Duration> {
        Some(self.handshake.as_ref()?.time_of(work.read_tokens, self.written(work)))
    }

    /// The name of its host, if that works through its requests one after another.
    fn own_machine(&self) -> Option<String> {
        self.handshake.as_ref()?.accepts.server?;
        Some(reqwest::Url::parse(&self.pin.hosted()?.base_url).ok()?.host_str()?.into())
    }
}
