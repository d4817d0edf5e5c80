//! One HTML file with no script, which loads nothing.

use std::{cmp::Reverse, fs, io::Read, path::Path};

use anyhow::{Result, anyhow};
use maud::{Markup, PreEscaped, html};
use openverdict_protocol::vote::{MAX_BPS, Phase};

use super::{
    figures::{Figures, Marked},
    plots,
    statistics::{estimate::Estimate, opinion::Mark},
    tables::{self, Table, percent},
};
use crate::{destination, input, text};

/// How every report starts, and so how an earlier one is known.
const OPENING: &str = "<!DOCTYPE html><!-- openverdict eval -->";
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn check_destination(path: &Path) -> Result<()> {
    destination::check_kind(path, "a report of `eval`", |path| {
        let mut start = Vec::new();
        input::open(path)?.take(OPENING.len() as u64).read_to_end(&mut start)?;
        Ok(start == OPENING.as_bytes())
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
                        (plots::reliability(&statistics.reliability))
                        (plots::accuracy_by_coverage(statistics))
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
