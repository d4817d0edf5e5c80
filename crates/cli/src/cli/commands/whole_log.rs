//! `audit --ledger` and `export --ledger`.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use openverdict_audit::{
    Asking, CheckId, CheckStatus, LogAudit, LogReport,
    case_file::{self, MAX_FILE_BYTES},
};
use openverdict_protocol::{Hash, time::iso};
use serde_json::json;

use crate::{
    cli::{
        args::Audit,
        cases,
        context::Context,
        exit::Exit,
        logs::{self, Header},
        show::findings,
        terminal,
    },
    input, text,
};

pub(super) async fn export(cx: &Context, out: Option<PathBuf>) -> Result<Exit> {
    let (path, mut entries) = (out.unwrap_or("ledger.ovlog".into()), 0);
    crate::input::check(&path)?;
    let failed = |cause| anyhow!("cannot write {}: {cause}", path.display());
    let start = |header: Header| {
        let mut file = BufWriter::new(File::create(&path).map_err(failed)?);
        writeln!(file, "{}", serde_json::to_string(&header)?).map_err(failed)?;
        Ok(file)
    };
    let mut file = logs::read(cx, None, start, |file, entry| {
        entries += 1;
        file.write_all(entry).and_then(|()| writeln!(file)).map_err(failed)
    })
    .await?;
    file.flush().map_err(failed)?;
    if cx.json {
        terminal::json(&json!({ "logFile": path.display().to_string(), "entries": entries }));
    } else {
        say!("Wrote {entries} entries to {}", path.display());
        say!(
            "It holds hashes, keys, votes, amounts and challengers' reasons, and no statement or document."
        );
    }
    Ok(Exit::Done)
}

pub(super) async fn audit(cx: &Context, args: Audit) -> Result<Exit> {
    let trusted = cases::trusted_keys(cx, &args.trust);
    let since = args.since.as_deref().map(earlier_checkpoint).transpose()?;
    let start = |Header { ledger_key, checkpoint, .. }| {
        let audit = LogAudit::new(ledger_key, &checkpoint, &trusted, since.as_deref());
        Ok((audit, ledger_key, checkpoint))
    };
    let (audit, key, checkpoint) =
        logs::read(cx, args.case.as_deref(), start, |(audit, ..), entry| {
            audit.feed(entry);
            Ok(())
        })
        .await?;
    let report = audit.finish();
    if cx.json {
        terminal::json(&json!({
            "status": report.status,
            "ledgerKey": key,
            "checkpoint": checkpoint,
            "entries": report.entries,
            "claims": report.claims,
            "clockSteps": report.clock_steps,
            "checks": report.checks,
        }));
    } else {
        print(&report, args.verbose, since.is_some());
    }
    Ok(report.status.into())
}

/// `given` is a checkpoint's text, a file that holds it, or a case file.
fn earlier_checkpoint(given: &str) -> Result<String> {
    let text = if given.contains('\n') {
        given.to_owned()
    } else {
        let bytes = input::bytes(given.as_ref(), MAX_FILE_BYTES)?;
        if bytes.starts_with(b"PK") {
            case_file::checkpoint(&bytes)
                .map_err(|cause| bad_input!("{given} cannot be read as a case file: {cause}"))?
        } else {
            encoding_rs::UTF_8.decode(&bytes).0.into_owned()
        }
    };
    // Shells and editors change line ends, and the signature covers them.
    let checkpoint: String = text.trim().lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    if !checkpoint.contains("\n\n\u{2014} ") {
        return Err(bad_input!(
            "--since needs a case file, or what `openverdict checkpoint` printed without --json"
        ));
    }
    Ok(checkpoint)
}

fn print(report: &LogReport, verbose: bool, has_earlier: bool) {
    findings::headline(report.status, &report.checks);
    say!(
        "  The log has {} entries and {}.",
        report.entries,
        text::count(report.claims.len(), "claim")
    );
    for step in report.clock_steps.iter().filter(|step| step.is_back()) {
        say!("  Its clock was set back from {} to {}.", iso(step.from_ms), iso(step.to_ms));
    }
    findings::problems(&report.checks);
    if report.checks.iter().any(|it| it.id == CheckId::G3 && it.status == CheckStatus::Fail) {
        say!("  G3 also fails if what --since names is from another ledger.");
    }
    if verbose {
        findings::section("Every check", report.checks.iter());
    }
    let mut by_question: BTreeMap<Hash, Vec<&Asking>> = BTreeMap::new();
    for asking in &report.claims {
        by_question.entry(asking.content_hash).or_default().push(asking);
    }
    // What a single case file could have left out.
    by_question.retain(|_, askings| askings.len() > 1 || askings[0].attempts > 1);
    if !by_question.is_empty() {
        say!();
        say!(Heading: "Questions that were tried more than once");
    }
    for askings in by_question.values() {
        let describe = |asking: &&Asking| {
            let attempts = text::count(asking.attempts.into(), "attempt");
            format!("{} {} ({attempts})", text::short(asking.claim_id), asking.state)
        };
        say!("  {}", askings.iter().map(describe).collect::<Vec<_>>().join(", then "));
    }
    say!();
    say!(Heading: "What it leaves to trust");
    say!("  The entries' times, and that the operator shows this same log to everyone.");
    if !has_earlier {
        say!(
            "  That it was never rewritten: keep a checkpoint or a case file, and name it later with --since."
        );
    }
}
