//! Work in progress, on standard error: live rows on a terminal, and plain lines in a log.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Once, PoisonError},
    time::Duration,
};

use anyhow::Result;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use openverdict_engine::{Activity, Juror, Work};
use openverdict_protocol::{
    juror::Intent,
    rules::{Event, Stage},
    time,
    vote::Phase,
};

use crate::{cli::terminal::inert, summary::Summary, text};

const TICK: Duration = Duration::from_millis(120);

/// The five seats at work.
pub(crate) struct Seats {
    /// Whether a log gets each seat's steps too.
    is_verbose: bool,
    told_of_outage: Once,
    display: MultiProgress,
    rows: Mutex<Vec<(Juror, ProgressBar)>>,
}

impl Seats {
    pub(crate) fn new(is_verbose: bool) -> Self {
        Self {
            is_verbose,
            told_of_outage: Once::new(),
            display: MultiProgress::new(),
            rows: Mutex::default(),
        }
    }

    pub(crate) fn observer(self: &Arc<Self>) -> impl Fn(Activity) + use<> {
        let seats = self.clone();
        move |activity| seats.report(activity)
    }

    /// Takes the rows away once the claim has gone as far as it can.
    pub(crate) fn close(&self, heard: Result<Summary>) -> Result<Summary> {
        self.clear();
        let summary = heard?;
        note!("");
        if let (None, Some(reason)) = (summary.claim_id, &summary.reason) {
            note!("error: no jury was launched: {reason}");
        }
        Ok(summary)
    }

    fn report(&self, activity: Activity) {
        match activity {
            Activity::Seated { phase, jurors } => self.seat(phase, jurors),
            Activity::Working { seat, work } => self.working(seat, work),
            Activity::Failed { seat, failure } => {
                self.log(&format!(
                    "Seat {} failed, {}: {}",
                    seat + 1,
                    failure.status,
                    failure.message
                ));
            }
            Activity::Spoke(turn) => {
                let said = match &turn.speech {
                    Some(speech) => format!("argues for {}", speech.stance),
                    None => "is skipped".into(),
                };
                let seat = usize::from(turn.seat_number) - 1;
                self.status(seat, &format!("{said} in exchange {}", turn.exchange));
            }
            Activity::Pinned { model_id, accepts } => self.log(&text::pinned(&model_id, &accepts)),
            Activity::Waiting(reason) => self.log(&format!("Waiting: {reason}")),
            Activity::BadWeather(trouble) | Activity::Stalled(trouble) => {
                self.log(&format!("warning: {trouble}"))
            }
            Activity::Omitted(omission) => {
                self.log(&format!(
                    "warning: {} is not in evidence: {}",
                    omission.url, omission.reason
                ));
            }
            Activity::Ledger(event) => self.event(event),
            _ => {}
        }
    }

    fn clear(&self) {
        self.rows().drain(..).for_each(|(_, row)| row.finish_and_clear());
    }

    fn seat(&self, phase: Phase, jurors: Vec<Juror>) {
        self.clear();
        self.log(match phase {
            Phase::One => "Round 1: five seats research the claim on their own",
            Phase::Two => "Round 2: the five seats vote again, on what is on the table",
        });
        let style = ProgressStyle::with_template("{spinner} {prefix:.bold} {wide_msg}");
        let style = style.expect("the template is valid");
        for (number, juror) in (1..).zip(jurors) {
            let name = text::juror(&juror.model_id, juror.role, juror.independent);
            if phase == Phase::One && self.is_verbose {
                self.log(&format!("  Seat {number}: {name}"));
            }
            let row = self.display.add(ProgressBar::new_spinner().with_style(style.clone()));
            row.set_prefix(format!("Seat {number}"));
            if !self.display.is_hidden() {
                row.enable_steady_tick(TICK);
            }
            self.rows().push((juror, row));
        }
    }

    fn working(&self, seat: usize, work: Work) {
        match work {
            Work::Searching { query, intent } => {
                let side = if intent == Intent::Support { "for" } else { "against" };
                self.status(seat, &format!("searches {side}: {query}"));
            }
            Work::Opening(urls) => self.status(seat, &format!("reads {}", urls.join(", "))),
            // The wait may be long, so even a short log says why.
            Work::Retrying { until_ms } => {
                let news = format!(
                    "gets no answer from its host, and tries until {}",
                    time::iso(until_ms)
                );
                self.status(seat, &news);
                if !self.is_verbose && self.display.is_hidden() {
                    self.told_of_outage
                        .call_once(|| self.log(&format!("Seat {} {news}", seat + 1)));
                }
            }
            Work::Answered => self.status(seat, "has an answer from its host"),
            // What a seat last did says more than that it is thinking.
            _ => {
                if let Some((_, row)) = self.rows().get(seat).filter(|it| it.1.message().is_empty())
                {
                    row.set_message("thinks");
                }
            }
        }
    }

    fn event(&self, event: Event) {
        match event {
            Event::ClaimCreated { attempt_id, attempt: 1, .. } => {
                self.log(&format!("Claim {attempt_id}"))
            }
            Event::VoteCommitted { jury_seat_id, .. } => {
                let seat = self.rows().iter().position(|it| it.0.jury_seat_id == jury_seat_id);
                seat.into_iter().for_each(|seat| self.status(seat, "has sealed its vote"));
            }
            Event::PhaseChanged { new_phase: Stage::Discussion, .. } => {
                self.log("The votes are split, so the seats debate");
            }
            Event::VerificationVoided { attempt, void, .. } => {
                self.clear();
                self.log(&format!("Attempt {attempt} is void: {}", void.reason));
            }
            Event::DrawScheduled { round, .. } => {
                self.log(&format!("The jury will be drawn from the beacon's round {round}"));
            }
            Event::VerificationRelaunched { .. } => self.log("Relaunching with a new jury"),
            Event::RehearingAsked { .. } => {
                self.log("Its deadline has passed, so a new jury hears it")
            }
            _ => {}
        }
    }

    fn status(&self, seat: usize, text: &str) {
        let row = self.rows().get(seat).map(|(_, row)| row.clone());
        match row {
            Some(row) if !self.display.is_hidden() => row.set_message(inert(text)),
            _ if self.is_verbose => self.log(&format!("  Seat {} {text}", seat + 1)),
            _ => {}
        }
    }

    fn log(&self, text: &str) {
        self.display.suspend(|| note!("{text}"));
    }

    fn rows(&self) -> std::sync::MutexGuard<'_, Vec<(Juror, ProgressBar)>> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A bar for each model file that is being fetched.
#[derive(Default)]
pub(crate) struct Downloads(Mutex<BTreeMap<String, ProgressBar>>);

impl Downloads {
    pub(crate) fn report(&self, file: &str, done: u64, size: u64) {
        let mut bars = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if bars.is_empty() {
            note!("Downloading and preparing the local jury's models. This happens once.");
        }
        let bar = bars.entry(file.into()).or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:20} {bytes}/{total_bytes} {wide_msg}");
            let bar = ProgressBar::new(size).with_style(style.expect("the template is valid"));
            if bar.is_hidden() {
                note!("  {file} ({})", indicatif::HumanBytes(size));
            }
            bar.with_message(inert(file))
        });
        bar.set_position(done);
        if done == size && size > 0 {
            bar.finish_and_clear();
        }
    }
}
