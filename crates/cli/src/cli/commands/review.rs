//! `review`.

use std::{
    io::Read,
    path::{self, Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use anyhow::{Result, anyhow};
use openverdict_api::Review;
use openverdict_engine::Activity;
use openverdict_extract::{MAX_BYTES, media_type_of};
use openverdict_protocol::vote::Verdict;
use serde_json::json;

use crate::{
    CheckOptions, Draft, Reviewed,
    cli::{
        args::{self, FailOn},
        context::Context,
        exit::Exit,
        interrupt, remote_review,
        show::review::{self as show, Bar},
        terminal,
    },
    input,
    review::{Observer, Pace, Step, check_destination, default_path},
    text::count,
};

struct Following {
    bar: Bar,
    reused: AtomicUsize,
}

impl Observer for Following {
    fn step(&self, step: Step) {
        self.reused.fetch_add(step.is_reused.into(), Ordering::Relaxed);
        self.bar.advance(step.done, step.total, step.left);
    }

    fn jury(&self) -> Box<dyn Fn(Activity) + Send + Sync> {
        Box::new(self.bar.explaining_waits())
    }
}

pub(super) async fn run(cx: &Context, args: args::Review) -> Result<Exit> {
    let (name, bytes) = read(&args.draft)?;
    let draft = Draft::parse(&name, bytes.clone(), args.list)?;
    draft.review.warnings.iter().for_each(|warning| note!("warning: {warning}"));
    if args.dry_run {
        if cx.json {
            terminal::json(&draft.review)
        } else {
            show::print_found(&draft)
        }
        return Ok(Exit::Done);
    }
    check_destinations(&args)?;
    let reviewed = match &cx.server {
        Some(client) => remote_review::run(cx, client, &draft, bytes, &args).await?,
        None => run_here(cx, &draft, &args).await?,
    };
    let reports = match &args.reports[..] {
        [] => vec![default_path(&cx.setup.home_path, &reviewed.review)?.with_extension("html")],
        named => named.to_vec(),
    };
    for path in &reports {
        let bytes = if is_csv(path) { reviewed.csv() } else { reviewed.html().into() };
        input::write(path, &bytes)
            .map_err(|cause| anyhow!("{cause}. The results are kept for the next run"))?;
    }
    emit(cx, &reviewed, &reports)?;
    Ok(exit(&reviewed.review, args.fail_on))
}

/// The draft's name, which gives its format, and its bytes.
fn read(path: &Path) -> Result<(String, Vec<u8>)> {
    if path != Path::new("-") {
        return Ok((path.display().to_string(), input::bytes(path, MAX_BYTES as u64)?));
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| input::unreadable(path, cause))?;
    Ok(("standard input".into(), bytes))
}

fn is_csv(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"))
}

fn check_destinations(args: &args::Review) -> Result<()> {
    for path in &args.reports {
        if args
            .out
            .as_ref()
            .is_some_and(|out| path::absolute(out).ok() == path::absolute(path).ok())
        {
            return Err(bad_input!("--report and --out name the same file"));
        } else if media_type_of(path).is_some_and(|it| !matches!(it, "text/html" | "text/csv"))
            && !path.exists()
        {
            return Err(bad_input!(
                "a report is HTML or CSV, so {} would not open; to get a PDF, print the HTML",
                path.display()
            ));
        }
        input::check_kind(path, "a report of `review`", |path| {
            let start = input::start(path)?;
            let openings = [openverdict_server::REPORT_OPENING, openverdict_review::CSV_OPENING];
            Ok(openings.iter().any(|it| start.starts_with(it.as_bytes())))
        })?;
    }
    args.out.as_deref().map_or(Ok(()), check_destination)
}

async fn run_here(cx: &Context, draft: &Draft, args: &args::Review) -> Result<Reviewed> {
    if !args.trust.keys.is_empty() || args.trust.endpoints().is_some() {
        return Err(bad_input!("`review` takes --trust and --sui-node only with --server"));
    }
    let court = cx.court().await?;
    if !args.publish {
        court.require_private_ledger()?;
    }
    interrupt::advise(cx, "Nothing is lost: the same command, without --fresh, carries on.");
    note!("Found {}", count(draft.claims().len(), "claim"));
    let options =
        CheckOptions { wait: args.wait.wait, out: args.out.clone(), ..args.trial.options(0) };
    let observer = Following { bar: Bar::new(draft.claims().len()), reused: AtomicUsize::new(0) };
    let pace = Pace { is_fresh: args.fresh, jobs: args.jobs.map(usize::from) };
    let reviewed = court.review_observed(draft, &options, pace, &observer).await?;
    let Following { bar, reused } = observer;
    drop(bar);
    if let reused @ 1.. = reused.into_inner() {
        note!(
            "Kept from an earlier review, with the same jury and sources: {}",
            count(reused, "verdict")
        );
    }
    Ok(reviewed)
}

fn emit(cx: &Context, Reviewed { review, bundle }: &Reviewed, reports: &[PathBuf]) -> Result<()> {
    let reports: Vec<_> = reports.iter().map(|path| path.display().to_string()).collect();
    if cx.json {
        let mut value = serde_json::to_value(review)?;
        (value["reports"], value["bundle"]) = (json!(reports), json!(bundle.display().to_string()));
        terminal::json(&value);
        return Ok(());
    }
    note!("");
    show::print(review);
    reports.iter().for_each(|path| terminal::raw(&format!("Report      {path}")));
    terminal::raw(&format!("Bundle      {}", bundle.display()));
    review.ledger_key.iter().for_each(|key| terminal::raw(&format!("Ledger key  {key}")));
    say!(Faint: "Both hold the whole draft. The bundle also holds what the jurors read of the sources.");
    if review.count(None) > 0 {
        say!(Doubtful: "Run the same command again for the claims that were not checked.");
    }
    Ok(())
}

fn exit(review: &Review, fail_on: Option<FailOn>) -> Exit {
    let has = |result| review.count(result) > 0;
    match fail_on {
        Some(_) if has(Some(Verdict::No)) => Exit::Failed,
        Some(FailOn::Unresolved) if has(Some(Verdict::Unresolved)) => Exit::Failed,
        _ if has(None) => Exit::Unsettled,
        _ => Exit::Done,
    }
}
