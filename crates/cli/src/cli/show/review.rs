//! A review in a terminal: its progress, and then what needs attention.

use std::{sync::Once, time::Duration};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use openverdict_api::{Review, ReviewedClaim};
use openverdict_engine::{Activity, Work};
use openverdict_protocol::{time, vote::Verdict};
use openverdict_review::source_name;

use crate::{
    Draft,
    cli::terminal::{self, Tone},
    text::{self, count},
};

/// In a log, a review of any length takes about this many lines.
const LOGGED_STEPS: usize = 10;

/// A bar on a terminal, and a few lines in a log.
pub(crate) struct Bar(ProgressBar);

impl Bar {
    pub(crate) fn new(total: usize) -> Self {
        let style = ProgressStyle::with_template("{spinner} {bar:24} {pos}/{len} {wide_msg}");
        Self(ProgressBar::new(total as u64).with_style(style.expect("the template is valid")))
    }

    /// For one claim's jury. A wait may be long, so it says once why.
    pub(crate) fn explaining_waits(&self) -> impl Fn(Activity) + use<> {
        let (bar, told) = (self.0.clone(), Once::new());
        move |activity| {
            let reason = match activity {
                Activity::Working { work: Work::Retrying { until_ms }, .. } => {
                    format!(
                        "a juror gets no answer from its host, and tries until {}",
                        time::iso(until_ms)
                    )
                }
                Activity::Waiting(reason) | Activity::Stalled(reason) => reason,
                _ => return,
            };
            told.call_once(|| bar.suspend(|| note!("Waiting: {reason}")));
        }
    }

    /// `left` is absent where a result was only looked up.
    pub(crate) fn advance(&self, done: usize, total: usize, left: Option<Duration>) {
        let tenth = |done| done * LOGGED_STEPS / total.max(1);
        let is_news = tenth(done) > tenth(self.0.position() as usize);
        self.0.set_length(total as u64);
        self.0.set_position(done as u64);
        let Some(left) = left.filter(|_| done < total) else { return };
        let left = format!("about {} left", HumanDuration(left.max(Duration::from_secs(1))));
        if !self.0.is_hidden() {
            self.0.set_message(left);
            self.0.enable_steady_tick(Duration::from_millis(120));
        } else if is_news {
            note!("{done}/{total}, {left}");
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

pub(crate) fn tally(review: &Review) -> String {
    let [no, unresolved, yes] =
        [Verdict::No, Verdict::Unresolved, Verdict::Yes].map(|it| review.count(Some(it)));
    let unchecked =
        Some(review.count(None)).filter(|it| *it > 0).map(|it| format!(", {it} not checked"));
    let claims = count(review.claims.len(), "claim");
    format!(
        "{claims}: {no} false, {unresolved} unresolved, {yes} supported{}",
        unchecked.unwrap_or_default()
    )
}

pub(crate) fn row(number: usize, claim: &ReviewedClaim) {
    let (tone, result) = match claim.result {
        Some(Verdict::No) => (Tone::Bad, "NO"),
        Some(Verdict::Yes | Verdict::Answered) => (Tone::Plain, "YES"),
        Some(Verdict::Unresolved) => (Tone::Plain, "UNRESOLVED"),
        None => (Tone::Doubtful, "NOT CHECKED"),
    };
    let is_doubted = claim.result == Some(Verdict::Unresolved) && claim.votes.no > 1;
    let doubt = if is_doubted { format!(" ({} voted NO)", claim.votes.no) } else { String::new() };
    terminal::line(tone, &format!("{result} {number}{doubt}: {}", claim.statement));
}

/// The claims that are supported are only counted.
pub(crate) fn print(review: &Review) {
    let mut last_error = None;
    for (number, claim) in
        review.by_urgency().into_iter().filter(|it| it.1.result != Some(Verdict::Yes))
    {
        row(number, claim);
        if let (Some(Verdict::No), Some(quote)) = (claim.result, claim.quotes.first()) {
            say!("    \"{}\"", quote.quote);
            say!(Faint: "    {}", text::place(&source_name(&quote.url), &quote.location, None));
        }
        // An outage is the same for all.
        if let Some(error) = claim.error.as_ref().filter(|it| last_error.replace(*it) != Some(it)) {
            say!("    {error}");
        }
    }
    if review.count(Some(Verdict::Yes)) < review.claims.len() {
        say!();
    }
    say!(Heading: "{}.", tally(review));
    if !review.passed_over.is_empty() {
        let mut reasons: Vec<_> = review.passed_over.iter().map(|it| it.reason.words()).collect();
        reasons.sort_unstable();
        let reasons =
            reasons.chunk_by(|a, b| a == b).map(|same| format!("{} ({})", same[0], same.len()));
        say!("Passed over: {}. The report lists them.", Vec::from_iter(reasons).join(", "));
    }
}

/// What would be checked, and what would not.
pub(crate) fn print_found(Draft { review, open, .. }: &Draft) {
    for (index, claim) in review.claims.iter().enumerate() {
        let is_open = open.binary_search_by_key(&index, |it| it.claim).is_ok();
        say!(
            "{}. {}{}",
            index + 1,
            claim.statement,
            if is_open { " [A model will say who or what is meant.]" } else { "" }
        );
    }
    if !review.passed_over.is_empty() {
        say!();
        say!(Heading: "Passed over");
    }
    review.passed_over.iter().for_each(|it| say!("  {}: {}", it.reason.words(), it.place.text));
}
