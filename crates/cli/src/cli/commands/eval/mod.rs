//! `eval`: each labelled claim goes through the whole protocol, and its case through the audit.

mod figures;
pub(super) mod labelled;
mod notebook;
mod report;
mod runner;
mod statistics;
mod tables;

use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::HumanDuration;

use self::{
    figures::{Figures, Marked, Preparation},
    labelled::Labelled,
    notebook::Notebook,
    runner::Runner,
};
use crate::{
    cli::{args::Eval, context::Context, exit::Exit, interrupt, terminal},
    conditions::Conditions,
};

pub(super) async fn run(cx: &Context, args: Eval) -> Result<Exit> {
    let mut claims = labelled::read(&args.claims)?;
    claims.truncate(args.limit.map_or(usize::MAX, |limit| limit as usize));
    args.report.as_deref().map(report::check_destination).transpose()?;
    let (court, options) = (cx.court().await?, args.trial.options(0).without_deadline());
    interrupt::advise(cx, "Nothing is lost: the same command, without --fresh, carries on.");

    let started = Instant::now();
    let (paths, min_sites) = (&options.corpus, options.sites());
    // Every claim is heard on one snapshot, so that the results belong together.
    let sources = court.snapshot(paths, min_sites).await?;
    let indexing_seconds = started.elapsed().as_secs_f64();
    let conditions = Conditions::of(&court, &*sources, min_sites).await?;
    let mut notebook = Notebook::open(&court, &conditions, args.fresh)?;

    let (mut results, mut untried) = (Vec::new(), Vec::new());
    for (place, claim) in claims.iter().enumerate() {
        match notebook.tried(&claim.key) {
            Some(tried) => results.push((place, marked(claim, tried.clone(), true))),
            None => untried.push((place, claim)),
        }
    }
    if !results.is_empty() {
        note!("{}/{} are kept in {}", results.len(), claims.len(), notebook.path.display());
    }
    let mut loading_seconds = None;
    if !untried.is_empty() {
        let started = Instant::now();
        // The models load now, so that no claim is timed with that.
        court.engine(sources.clone()).await?;
        let runner = Runner { court: &court, options: &options, sources, wait: args.wait.wait };
        loading_seconds = Some(started.elapsed().as_secs_f64());
        let started = Instant::now();
        for (done, (place, claim)) in (1..).zip(untried) {
            let result = marked(claim, runner.run(claim, &mut notebook).await?, false);
            announce(&result, results.len() + 1, claims.len(), started.elapsed() / done);
            results.push((place, result));
        }
    }
    results.sort_by_key(|(place, _)| *place);

    let path = args.report.clone().unwrap_or_else(|| notebook.path.with_extension("html"));
    let figures = Figures::of(
        results.into_iter().map(|(_, result)| result).collect(),
        Preparation { indexing_seconds, loading_seconds },
        conditions,
        path.display().to_string(),
    );
    report::write(&path, &figures, &args.claims)?;
    emit(cx, &figures);
    Ok(if figures.gave_up == 0 { Exit::Done } else { Exit::Unsettled })
}

fn marked(claim: &Labelled, tried: notebook::Tried, reused: bool) -> Marked {
    Marked { claim: claim.submission.statement.clone(), label: claim.label, reused, tried }
}

fn announce(Marked { claim, label, tried, .. }: &Marked, done: usize, all: usize, pace: Duration) {
    let result = tried.result.map_or("GAVE_UP", |result| result.as_str());
    let left = (done < all).then(|| HumanDuration(pace.mul_f64((all - done) as f64)));
    let left = left.map(|left| format!(", about {left} left")).unwrap_or_default();
    note!("{done}/{all}{left}: {result}, labelled {label}: {claim}");
}

fn emit(cx: &Context, figures: &Figures) {
    let notice = figures.reuse_notice();
    if cx.json {
        notice.iter().for_each(|notice| note!("{notice}"));
        return terminal::json(figures);
    }
    note!("");
    tables::all(figures).iter().for_each(tables::Table::print);
    if let Some(notice) = notice {
        say!(Doubtful: "{notice}");
    }
    terminal::raw(&format!("Report: {}", figures.report));
}
