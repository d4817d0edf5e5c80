//! `audit` of a review's bundle.

use std::path::Path;

use anyhow::Result;
use openverdict_audit::{Report, Status};
use serde_json::json;

use crate::{
    cli::{
        cases::{Confirming, trusted_keys},
        context::Context,
        exit::Exit,
        further::Further,
        show::{findings, review},
        terminal,
    },
    review::audit::{self, BundleReport, MoreChecks},
    text::count,
};

const MAX_PROBLEMS: usize = 10;

struct EachCase<'a>(&'a Context, &'a Further<'a>);

#[async_trait::async_trait]
impl MoreChecks for EachCase<'_> {
    async fn make(&self, report: &mut Report) -> Result<()> {
        Confirming(self.0, &self.1.args().trust).make(report).await?;
        self.1.check(report).await
    }
}

pub(super) async fn audit(cx: &Context, path: &Path, mut further: Further<'_>) -> Result<Exit> {
    let args = further.args();
    if args.recompute {
        further.leave_out(&audit::open(path)?.contents.review)?;
    }
    let found = audit::audit(path, &trusted_keys(cx, &args.trust), &EachCase(cx, &further)).await?;
    if cx.json {
        let claims = found.review.claims.iter().zip(&found.cases).map(|(claim, status)| {
            json!({ "statement": claim.statement, "result": claim.result, "claimId": claim.claim_id, "status": status })
        });
        terminal::json(&json!({
            "status": found.status,
            "title": found.review.title,
            "ledgerKey": found.signer,
            "claims": Vec::from_iter(claims),
            "restsOn": found.rests_on,
            "problems": found.problems,
        }));
    } else {
        print(&found, args.verbose);
    }
    Ok(found.status.into())
}

fn print(found: &BundleReport, verbose: bool) {
    findings::status(found.status);
    let verified = found.cases.iter().filter(|it| **it == Some(Status::Verified)).count();
    let cases = count(found.cases.iter().flatten().count(), "case");
    say!("  {verified} of {cases} verified, in {} checks.", found.checks_passed);
    say!();
    say!("  Review of   {}", found.review.title);
    let lead = if found.status == Status::Verified { "Outcome" } else { "Claimed" };
    say!("  {lead}     {}", review::tally(&found.review));
    found.signer.iter().for_each(|key| terminal::raw(&format!("  Signed by   {key}")));
    findings::rests_on(&found.rests_on);
    if verbose {
        say!();
        (1..).zip(&found.review.claims).for_each(|(number, claim)| review::row(number, claim));
    }
    say!();
    // Those of the whole bundle were found last, and explain the others.
    let (whole, of_claims): (Vec<_>, Vec<_>) =
        found.problems.iter().partition(|it| it.claim.is_none());
    let shown = if verbose { usize::MAX } else { MAX_PROBLEMS };
    for problem in whole.iter().chain(of_claims.iter().take(shown)) {
        let subject = problem.claim.map_or("The bundle".into(), |number| format!("Claim {number}"));
        say!("  {} {subject}: {}", problem.status.as_str(), problem.detail);
    }
    if of_claims.len() > shown {
        say!("  And {} more, which --verbose prints.", of_claims.len() - shown);
    }
    match found.status {
        Status::Failed => say!("  Do not rely on this review."),
        Status::Incomplete if found.is_trusted => {
            say!("  Nothing is proved yet: no check failed, but not all could be made.")
        }
        Status::Incomplete => say!(
            "  Nothing is proved yet. Get the ledger's key from its operator, not from this file, and name it with --trust."
        ),
        Status::Verified => {
            say!(
                "  Each verdict's case keeps the rules, and has the statement, result, votes and quotes that the review gives it."
            );
            say!(Faint: "  That these are all of the draft's claims is the signer's word.");
            if found.is_private {
                say!(Faint: "  The cases are on a ledger of their own, so nothing shows how often the draft was reviewed.");
            }
        }
    }
}
