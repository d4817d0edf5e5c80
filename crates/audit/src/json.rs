//! A report as JSON, which is the same from the command line and in a browser.

use serde_json::{Value, json};

use crate::{MeasuredJury, Opened, Report, SealedRun};

#[doc(hidden)]
impl Report {
    /// `voided_votes` has [`SealedRun::to_json`] of each run that a voided attempt left sealed.
    pub fn to_json(&self, measured: &MeasuredJury, voided_votes: &[Value]) -> Value {
        let case = self.case.as_ref();
        let certificate = case.and_then(|case| case.verification.certificate());
        json!({
            "status": self.status,
            "claimId": case.map(|case| case.verification.id),
            "statement": case.and_then(|case| Some(&case.submission.as_ref()?.statement)),
            "result": certificate.map(|certificate| certificate.result),
        "answer": case.and_then(|case| certificate?.outcome().pick(&case.submission.as_ref()?.options)),
            "truthScoreBps": certificate.and_then(|certificate| certificate.truth_score_bps),
            "ledgerKey": case.map(|case| case.ledger_key),
            "restsOn": self.rests_on(),
        "basis": case.map(|case| measured.basis_of(case)).unwrap_or_default(),
            "voidedVotes": voided_votes,
            "checks": self.checks,
        })
    }
}

#[doc(hidden)]
impl SealedRun {
    /// Why a run stays sealed in an audit that asks nobody.
    pub const NOT_ASKED: &str = "--online asks its time lock";
    /// Said first, if its key is in Seal.
    pub const NO_KEY_SERVERS: &str =
        "its key is in Seal, which takes key servers under [seal], and --online in an audit";

    /// With its vote, or with the reason that it stays sealed.
    pub fn to_json(&self, found: Result<&Opened, &str>) -> Value {
        let vote = found.ok().map(|opened| opened.vote);
        json!({
            "attempt": self.attempt,
            "round": self.phase,
            "seat": self.seat_number,
            "modelId": self.model_id,
            "void": self.is_void,
            "outcome": vote.map(|vote| vote.outcome),
            "confidenceBps": vote.map(|vote| vote.confidence_bps),
            "reason": found.err(),
        })
    }
}
