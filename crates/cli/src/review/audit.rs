//! Audits a review's bundle: its signature, each of its cases, and that they say what it does.

use std::path::Path;

use anyhow::Result;
use openverdict_api::{Review, ReviewedClaim};
use openverdict_audit::{CheckStatus, Report, RestsOn, Status};
use openverdict_protocol::PublicKey;
use openverdict_review::{bears_out, bundle::Bundle};
use serde::Serialize;

use crate::{audit, input};

pub(crate) struct BundleReport {
    pub(crate) status: Status,
    /// Believe it only as far as `status` says.
    pub(crate) review: Review,
    pub(crate) signer: Option<PublicKey>,
    /// Whether its cases are on a ledger of their own, for which the signer vouches.
    pub(crate) is_private: bool,
    /// For each claim. One with no verdict has none.
    pub(crate) cases: Vec<Option<Status>>,
    pub(crate) checks_passed: usize,
    /// Whether a key that the reader trusts has signed it.
    pub(crate) is_trusted: bool,
    /// Of each part, the weakest among its cases. Nothing unless all is verified.
    pub(crate) rests_on: Vec<RestsOn>,
    pub(crate) problems: Vec<Problem>,
}

#[derive(Serialize)]
pub(crate) struct Problem {
    /// From 1. Absent if it is of the whole bundle.
    pub(crate) claim: Option<usize>,
    pub(crate) status: Status,
    pub(crate) detail: String,
}

/// Makes the checks of a case that need more than its file.
#[async_trait::async_trait]
pub(crate) trait MoreChecks: Sync {
    async fn make(&self, report: &mut Report) -> Result<()>;
}

pub(crate) fn open(path: &Path) -> Result<Bundle> {
    Bundle::open(input::open(path)?).map_err(|cause| {
        bad_input!("{} cannot be read as a review's bundle: {cause}", path.display())
    })
}

pub(crate) fn is_bundle(path: &Path) -> bool {
    // A pipe can be read only once.
    path.is_file()
        && input::start(path).is_ok_and(|start| openverdict_review::bundle::is_start(&start))
}

pub(crate) async fn audit(
    path: &Path,
    trusted: &[PublicKey],
    more: &dyn MoreChecks,
) -> Result<BundleReport> {
    let bundle = open(path)?;
    let (signer, cases_key) = (bundle.signer, bundle.contents.cases_key);
    let is_trusted = signer.is_some_and(|signer| trusted.contains(&signer));
    let trusted = [trusted, &Vec::from_iter(is_trusted.then_some(cases_key))].concat();
    let mut found = BundleReport {
        status: Status::Verified,
        review: bundle.contents.review.clone(),
        signer,
        is_private: is_trusted && signer != Some(cases_key),
        cases: Vec::new(),
        checks_passed: 0,
        is_trusted,
        rests_on: Vec::new(),
        problems: Vec::new(),
    };
    let mut is_operators = false;
    for (number, claim) in (1..).zip(&bundle.contents.review.claims) {
        let Some(id) = claim.claim_id else {
            let bare = ReviewedClaim::new(claim.statement.clone(), claim.place.clone());
            if *claim != (ReviewedClaim { error: claim.error.clone(), ..bare }) {
                found.fault(Some(number), Status::Failed, "it has a verdict, and no case");
            }
            found.cases.push(None);
            continue;
        };
        let read = async { audit::bytes("its case", bundle.case(id)?, trusted.clone()).await };
        let status = match read.await {
            Err(cause) => found.fault(Some(number), Status::Failed, &cause.to_string()),
            Ok(mut report) => {
                more.make(&mut report).await?;
                let case = report.case.as_ref().filter(|_| report.status == Status::Verified);
                is_operators |= case.is_some_and(|it| Some(it.verification.operator) == signer);
                report.rests_on().into_iter().for_each(|part| found.weaken(part));
                found.judge(number, claim, &report, cases_key)
            }
        };
        found.cases.push(Some(status));
    }
    found.is_trusted |= is_operators;
    if signer.is_none() {
        found.fault(
            None,
            Status::Failed,
            "its signature does not fit its review, which has been changed",
        );
    } else if !found.is_trusted {
        found.fault(None, Status::Incomplete, "it is not signed by a key that you trust");
    } else if found.cases.iter().all(Option::is_none) {
        found.fault(None, Status::Incomplete, "none of its claims has a verdict");
    }
    if found.status != Status::Verified {
        found.rests_on.clear();
    }
    Ok(found)
}

impl BundleReport {
    fn weaken(&mut self, part: RestsOn) {
        match self.rests_on.iter_mut().find(|it| it.part == part.part) {
            Some(kept) if kept.standing < part.standing => *kept = part,
            Some(_) => {}
            None => self.rests_on.push(part),
        }
    }

    fn judge(
        &mut self,
        number: usize,
        claim: &ReviewedClaim,
        report: &Report,
        cases_key: PublicKey,
    ) -> Status {
        self.checks_passed +=
            report.checks.iter().filter(|it| it.status == CheckStatus::Pass).count();
        let is_same = report
            .case
            .as_ref()
            .is_some_and(|it| it.ledger_key == cases_key && bears_out(it, claim));
        let lacking = |status| report.checks.iter().find(|check| check.status == status);
        let worst = lacking(CheckStatus::Fail).or(lacking(CheckStatus::Unavailable));
        match worst {
            _ if !is_same && report.status != Status::Failed && report.case.is_some() => self
                .fault(
                    Some(number),
                    Status::Failed,
                    "its case has another statement, result, vote or quote",
                ),
            Some(check) => self.fault(
                Some(number),
                report.status,
                &format!("{}: {}", check.id.as_str(), check.detail),
            ),
            None => report.status,
        }
    }

    fn fault(&mut self, claim: Option<usize>, status: Status, detail: &str) -> Status {
        if self.status != Status::Failed {
            self.status = status;
        }
        self.problems.push(Problem { claim, status, detail: detail.into() });
        status
    }
}
