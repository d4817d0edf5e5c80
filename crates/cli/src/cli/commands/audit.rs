//! `audit` of one case.

use anyhow::Result;
use openverdict_audit::{Case, CheckId, CheckStatus, Report, Status};

use super::open::{self, Recovery};
use crate::{
    cli::{
        args::Audit, cases, context::Context, exit::Exit, further::Further, show::findings,
        terminal,
    },
    review::audit::is_bundle,
    text,
};

const PROVES: [&str; 4] = [
    "The ledger has this record, and every step in it keeps the rules, payouts and slashes included.",
    "Each jury follows from its seed, and each vote was sealed before any was revealed.",
    "Each revealed vote follows from its model's recorded reply, under the pinned prompt and \
     budgets, and each quote is in what its juror was shown.",
    "The outcome and any Truth Score follow from those votes.",
];

pub(super) async fn run(cx: &Context, mut args: Audit) -> Result<Exit> {
    let further = Further::of(cx, &mut args)?;
    let args = further.args();
    let name = args.case.as_deref().unwrap_or_default();
    if is_bundle(name.as_ref()) {
        return super::bundle::audit(cx, name.as_ref(), further).await;
    }
    let mut report = cases::audit(cx, name, &args.trust).await?;
    further.check(&mut report).await?;
    let voided = match &report.case {
        Some(case) => open::voided(cx, case, args.online).await?,
        None => Vec::new(),
    };
    if cx.json {
        let voided: Vec<_> = voided.iter().map(Recovery::to_json).collect();
        terminal::json(&report.to_json(&openverdict_engine::measured_jury(), &voided));
    } else {
        print(&report, &voided, args.verbose, args.online);
    }
    Ok(report.status.into())
}

fn print(report: &Report, voided: &[Recovery], verbose: bool, online: bool) {
    findings::headline(report.status, &report.checks);
    report.case.iter().for_each(|case| describe(case, report.status));
    findings::rests_on(&report.rests_on());
    if !voided.is_empty() {
        say!();
        say!(Heading: "Votes sealed in voided attempts");
        voided.iter().for_each(|recovery| say!("  {}", recovery.line()));
    }
    findings::problems(&report.checks);
    if verbose {
        findings::section("Every check", report.checks.iter());
    } else if online {
        let receipts = report.checks.iter().filter(|check| check.id == CheckId::R17);
        findings::section("Receipts", receipts.filter(|check| check.status <= CheckStatus::Pass));
    }
    say!();
    say!(Heading: "What this audit proves");
    let has_jury = report.case.as_ref().is_some_and(|case| case.seats().next().is_some());
    let is_untrusted = report
        .checks
        .iter()
        .any(|it| (it.id, it.status) == (CheckId::L2, CheckStatus::Unavailable));
    match report.status {
        Status::Verified if !has_jury => say!("  {}", PROVES[0]),
        Status::Verified => PROVES.iter().for_each(|proof| say!("  {proof}")),
        Status::Failed => say!("  That this record breaks the rules. Do not rely on its outcome."),
        Status::Incomplete if is_untrusted => {
            say!("  Nothing: it is not signed by a key that you trust, and anyone can make one up.")
        }
        Status::Incomplete => say!("  Nothing yet: no check failed, but not all could be made."),
    }
    let documents = report.checks.iter().filter(|check| check.id == CheckId::E4);
    let compared = documents.filter(|check| check.status == CheckStatus::Pass).count();
    if report.status == Status::Verified && compared > 0 {
        say!(
            "  The slices of {} are in the files themselves (E4).",
            text::count(compared, "document")
        );
    }
    if let Some(case) = report.case.as_ref().filter(|_| report.status != Status::Failed) {
        say!();
        say!(Heading: "What it leaves to trust");
        for basis in openverdict_engine::basis(case) {
            say!("  {}: {}", basis.part, basis.uses);
            say!(Faint: "      {}", basis.trusts);
        }
    }
}

fn describe(case: &Case, status: Status) {
    let verification = &case.verification;
    let lead = if status == Status::Verified { "Outcome" } else { "Claimed" };
    let mut facts = vec![verification.state().to_string()];
    if let Some(certificate) = verification.certificate() {
        let options = case.submission.as_ref().map_or(&[][..], |it| &it.options);
        facts.extend(certificate.option.map(|_| certificate.outcome().name(options)));
        let score = certificate.truth_score_bps.map(text::out_of_100);
        facts.extend(score.map(|score| format!("Truth Score {score}")));
        facts.push(
            certificate
                .final_phase
                .map_or(text::UNREVIEWED.into(), |round| format!("round {round}")),
        );
        let asked = text::count(certificate.same_content_claims as usize, "time");
        facts.push(format!("asked {asked} on this ledger under any criteria"));
    }
    facts.push(text::count(verification.attempts.len(), "attempt"));
    say!();
    case.submission.iter().for_each(|submission| say!("  Statement   {}", submission.statement));
    say!("  {lead}     {}", facts.join(", "));
    terminal::raw(&format!("  Claim       {}", verification.id));
    terminal::raw(&format!("  Ledger key  {}", case.ledger_key));
}
