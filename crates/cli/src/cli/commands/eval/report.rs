//! The report: one HTML file with no script, which loads nothing. Its two plots are inline SVG.

use std::{cmp::Reverse, fs, path::Path};

use anyhow::{Result, anyhow};
use maud::{Markup, PreEscaped, html};
use openverdict_protocol::vote::{MAX_BPS, Phase};

use super::{
    figures::{Figures, Marked},
    statistics::{Bin, Cut, Estimate, Mark, Statistics},
    tables::{self, Table, interval, percent},
};
use crate::{
    input,
    text::{self, count},
};

/// How every report starts, and so how an earlier one is known.
const OPENING: &str = "<!DOCTYPE html><!-- openverdict eval -->";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn check_destination(path: &Path) -> Result<()> {
    input::check_kind(path, "a report of `eval`", |path| {
        Ok(input::start(path)?.starts_with(OPENING.as_bytes()))
    })
}

pub(super) fn write(path: &Path, figures: &Figures, claims_file: &Path) -> Result<()> {
    let name = claims_file.file_name().unwrap_or_default().to_string_lossy();
    fs::write(path, page(figures, &name).into_string()).map_err(|cause| {
        anyhow!("cannot write {}: {cause}. The results are kept for the next run", path.display())
    })
}

fn page(figures: &Figures, name: &str) -> Markup {
    let (statistics, conditions) = (&figures.statistics, &figures.conditions);
    let latest = figures.results.iter().filter_map(|it| it.tried.tried_at.split('T').next()).max();
    html! {
        (PreEscaped(OPENING))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { "Evaluation on " (name) }
                style { (PreEscaped(openverdict_server::STYLESHEET)) (PreEscaped(include_str!("report.css"))) }
            }
            body {
                header.masthead { span.wordmark { "OpenVerdict" } span.small.muted { (conditions.release) ", " (latest.unwrap_or_default()) } }
                main {
                    p.eyebrow { "Evaluation" }
                    h1 { (text::count(statistics.jury.claims, "claim")) " from " (name) }
                    p.lede {
                        (conditions.models.join(", ")) ". Search: " (conditions.search)
                        ". A YES or NO must quote " (text::count(conditions.min_sites.into(), "site")) "."
                    }
                    @if let Some(notice) = figures.reuse_notice() { p.notice.unsure { (notice) } }
                    (headline(figures))
                    div.section.columns {
                        (reliability(&statistics.reliability))
                        (accuracy_by_coverage(statistics))
                    }
                    @for it in tables::all(figures) { (table(&it)) }
                    (mistakes(&figures.results))
                }
            }
        }
    }
}

fn headline(figures: &Figures) -> Markup {
    let jury = &figures.statistics.jury;
    let share = |name: &str, share: Option<Estimate>| {
        html! {
            @if let Some(Estimate { low, high, .. }) = share {
                div { dt { (name) } dd { (percent(share)) } dd { (format!("{:.0} to {:.0}%", 100.0 * low, 100.0 * high)) } }
            }
        }
    };
    html! {
        dl.headline.columns {
            (share("Decided", jury.coverage))
            (share("Right, of those", jury.accuracy))
            @if let Some(Estimate { value, low, high }) = jury.brier {
                div { dt { "Brier score" } dd { (format!("{value:.3}")) } dd { (format!("{low:.3} to {high:.3}")) } }
            }
            @if let Some((mean, slowest)) = figures.seconds_per_claim.zip(figures.slowest_seconds) {
                div { dt { "A claim" } dd { (format!("{mean:.1} s")) } dd { (format!("{slowest:.1} s at most")) } }
            }
        }
    }
}

fn table(Table { title, note, head, rows }: &Table) -> Markup {
    html! {
        section.section {
            h2 { (title) }
            p.small.muted { (note) }
            div.scroll tabindex="0" role="region" aria-label=(title) {
                table {
                    @if !head.is_empty() {
                        thead { tr { td {} @for name in &head[1..] { th.number scope="col" { (name) } } } }
                    }
                    tbody {
                        @for row in rows {
                            tr { th scope="row" { (row[0]) } @for cell in &row[1..] { td.number { (cell) } } }
                        }
                    }
                }
            }
        }
    }
}

fn mistakes(results: &[Marked]) -> Markup {
    let mut wrong: Vec<_> =
        results.iter().filter(|it| it.sample().verdict().mark() == Mark::Wrong).collect();
    wrong.sort_by_key(|it| Reverse(it.tried.truth_score_bps.map(|bps| bps.abs_diff(MAX_BPS / 2))));
    html! {
        section.section {
            h2 { "The claims that it got wrong" }
            p.small.muted { @if wrong.is_empty() { "None." } @else { "The surest come first." } }
            ol.mistakes.ruled { @for marked in wrong { (mistake(marked)) } }
        }
    }
}

fn mistake(Marked { claim, label, tried, .. }: &Marked) -> Markup {
    html! {
        li {
            p.serif dir="auto" { (claim) }
            p.row.small {
                @if let Some(result) = tried.result {
                    span class={ "badge " (text::words(result.as_str())) } { (result) }
                }
                span { "Labelled " (label) }
                @if let Some(bps) = tried.truth_score_bps { span { "Truth Score " (text::out_of_100(bps)) } }
                code { "openverdict trace " (text::short(tried.claim_id)) }
            }
            details.small {
                summary.muted { "The votes" }
                ul {
                    @for ballot in &tried.votes {
                        li {
                            @if ballot.round == Phase::Two { "After the debate, " }
                            (text::juror(&ballot.model, ballot.role, false)) ": " (text::vote(ballot.vote))
                        }
                    }
                }
            }
        }
    }
}

const WIDTH: f64 = 440.0;
const HEIGHT: f64 = 360.0;
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 14.0;
const BOTTOM: f64 = HEIGHT - 50.0;
/// As many as the stylesheet can tell apart.
const MODEL_STYLES: usize = 6;

/// A plot whose vertical axis starts at `floor`.
struct Frame {
    floor: f64,
}

pub(super) fn reliability(bins: &[Bin]) -> Markup {
    let frame = Frame { floor: 0.0 };
    let most = bins.iter().map(|bin| bin.claims).max().unwrap_or(1) as f64;
    let marks = html! {
        polyline.ideal points=(frame.points([(0.0, 0.0), (1.0, 1.0)])) {}
        @for Bin { claims, mean_score, labelled_yes: share } in bins {
            polyline.whisker points=(frame.points([share.low, share.high].map(|y| (*mean_score, y)))) {}
            circle.dot cx=(frame.x(*mean_score)) cy=(frame.y(share.value))
                r=(format!("{:.1}", 3.0 + 6.0 * (*claims as f64 / most).sqrt())) {
                title {
                    (count(*claims, "claim")) " scored about " (format!("{:.0}", 100.0 * mean_score))
                    ": " (interval(Some(*share))) " labelled YES"
                }
            }
        }
    };
    html! {
        figure {
            h2 { "Reliability" }
            (frame.draw("Truth Score", "Labelled YES", marks))
            figcaption.small.muted {
                "Claims are grouped by Truth Score, in tenths; a larger dot holds more. If the score \
                 can be read as a probability, nearly every 95% interval crosses the diagonal."
            }
        }
    }
}

pub(super) fn accuracy_by_coverage(statistics: &Statistics) -> Markup {
    let cuts = &statistics.accuracy_by_coverage;
    let verdicts = statistics.jury.coverage.zip(statistics.jury.accuracy);
    let models = || (0..MODEL_STYLES).cycle().zip(&statistics.models);
    let shown = cuts.iter().chain(models().flat_map(|(_, model)| &model.accuracy_by_coverage));
    let accuracies = shown.map(|cut| cut.accuracy).chain(statistics.jury.accuracy);
    let is_above_chance = accuracies.map(|accuracy| accuracy.value).all(|value| value >= 0.5);
    let frame = Frame { floor: if is_above_chance { 0.5 } else { 0.0 } };

    let edge = |of: fn(Estimate) -> f64| cuts.iter().map(move |it| (it.coverage, of(it.accuracy)));
    let marks = html! {
        polygon.band points=(frame.points(edge(|it| it.high).chain(edge(|it| it.low).rev()))) {}
        @for (style, model) in models() {
            (frame.curve(&format!("model-{style}"), &model.accuracy_by_coverage))
        }
        (frame.curve("jury", cuts))
        @if let Some((coverage, accuracy)) = verdicts {
            polyline.whisker points=(frame.points([accuracy.low, accuracy.high].map(|y| (coverage.value, y)))) {}
            circle.dot cx=(frame.x(coverage.value)) cy=(frame.y(accuracy.value)) r="6" {
                title { "The verdicts: " (interval(Some(accuracy))) " right" }
            }
        }
    };
    let key = |class: &str, name: &str| {
        html! {
            li { svg width="28" height="8" aria-hidden="true" { path class={ "curve " (class) } d="M0 4h28" {} } " " (name) }
        }
    };
    html! {
        figure {
            h2 { "Accuracy against coverage" }
            (frame.draw("Claims answered, surest first", "Right", marks))
            figcaption.small.muted {
                ul.legend.row {
                    (key("jury", "The jury"))
                    @for (style, model) in models() { (key(&format!("model-{style}"), &model.model)) }
                }
                "Each line answers by the side of its score, and the band is the jury's 95% \
                 interval. The dot is the verdicts, which need four votes."
            }
        }
    }
}

impl Frame {
    fn draw(&self, across: &str, up: &str, marks: Markup) -> Markup {
        let fifths = (0..=5).map(|fifth| f64::from(fifth) / 5.0);
        let percent = |share: f64| format!("{:.0}%", 100.0 * share);
        html! {
            svg.plot viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label={ (up) " against " (across) } {
                @for fifth in fifths {
                    @let level = self.floor + fifth * (1.0 - self.floor);
                    polyline.grid points=(self.points([(0.0, level), (1.0, level)])) {}
                    polyline.grid points=(self.points([(fifth, self.floor), (fifth, 1.0)])) {}
                    text x=(LEFT - 8.0) y=(self.y(level)) dy="4" text-anchor="end" { (percent(level)) }
                    text x=(self.x(fifth)) y=(BOTTOM + 20.0) text-anchor="middle" { (percent(fifth)) }
                }
                text x=(self.x(0.5)) y=(HEIGHT - 6.0) text-anchor="middle" { (across) }
                text transform="rotate(-90)" x=(-(TOP + BOTTOM) / 2.0) y="12" text-anchor="middle" { (up) }
                (marks)
            }
        }
    }

    /// Its last point is marked, since a line of one point would not show.
    fn curve(&self, class: &str, cuts: &[Cut]) -> Markup {
        html! {
            polyline class={ "curve " (class) }
                points=(self.points(cuts.iter().map(|cut| (cut.coverage, cut.accuracy.value)))) {}
            @if let Some(last) = cuts.last() {
                circle class={ "end " (class) } cx=(self.x(last.coverage)) cy=(self.y(last.accuracy.value)) r="2.5" {}
            }
        }
    }

    fn points(&self, points: impl IntoIterator<Item = (f64, f64)>) -> String {
        let points = points.into_iter().map(|(x, y)| format!("{},{}", self.x(x), self.y(y)));
        points.collect::<Vec<_>>().join(" ")
    }

    fn x(&self, share: f64) -> String {
        format!("{:.1}", LEFT + share * (RIGHT - LEFT))
    }

    fn y(&self, share: f64) -> String {
        let height = (share - self.floor).max(0.0) / (1.0 - self.floor);
        format!("{:.1}", BOTTOM - height * (BOTTOM - TOP))
    }
}
