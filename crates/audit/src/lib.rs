//! Checks an OpenVerdict case file by replaying it, offline.
//!
//! Start with [`audit`]. It feeds the published record to the same state machines that made it, and
//! must arrive at the same messages, ballots, events and certificate. It does no I/O, and builds
//! for WebAssembly.
//!
//! ```
//! use openverdict_audit::{CheckId, CheckStatus, Status, audit};
//! use openverdict_protocol::{claim::Submission, vote::Verdict};
//!
//! # let trial = openverdict_trials::Scenario::Unanimous.run();
//! # let trial = openverdict_trials::on_paused_time(trial);
//! # let (case_file, published_key) = (trial.case_file, trial.ledger_key.to_string());
//! // The bytes of a `.ovcase` file, and what `openverdict key` printed for its operator.
//! let report = audit(&case_file, &[published_key.parse()?])?;
//! assert_eq!(report.status, Status::Verified);
//!
//! // A sound case may still be about something else.
//! let asked = Submission::new("The Harrowgate ferry first sailed in 1921.", None, None, &[])?;
//! let certificate = report.certificate().ok_or("there is no verdict")?;
//! assert_eq!(certificate.content_hash, asked.content_hash());
//! assert_eq!(certificate.result, Verdict::Yes);
//! assert_eq!(report.submission(), Some(&asked));
//! assert!(report.basis().iter().any(|basis| basis.part == "jurors"));
//!
//! // With no key to trust, the same case proves nothing.
//! let report = audit(&case_file, &[])?;
//! let lacking = report.checks.iter().find(|check| check.status == CheckStatus::Unavailable);
//! assert_eq!(lacking.map(|check| check.id), Some(CheckId::L2));
//! assert_eq!((report.status, report.certificate()), (Status::Incomplete, None));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A verified case kept the rules. That the models gave its replies, and that its pages are
//! genuine, may still be the operator's word: [`Report::rests_on`] says so, and [`Report::basis`] lists
//! all that is left to trust. [`Report::apply`] brings in the witnesses and enclaves of a [`Policy`].
//!
//! # What stays compatible
//!
//! Only what these pages show. The replayed record, the container, time locks, receipts, Sui's
//! confirmation and the audit of a whole log are `#[doc(hidden)]`: they are public for OpenVerdict's
//! other crates, which pin this one's exact version, and any release may change them.

#![warn(missing_docs)]
// An install from packaged crates has no overflow checks, and a coin or a time must never wrap.
#![warn(clippy::arithmetic_side_effects)]

#[doc(hidden)]
mod attestation;
mod basis;
#[doc(hidden)]
mod case;
#[doc(hidden)]
pub mod case_file;
mod check;
#[doc(hidden)]
mod checks;
mod confirmation;
mod extractions;
mod json;
mod policy;
#[doc(hidden)]
mod receipt;
mod replay;
#[doc(hidden)]
mod sealed_run;
mod standing;
mod unreadable;
mod vouching;
#[doc(hidden)]
mod whole_log;
mod why;

use openverdict_protocol::{Certificate, PublicKey, claim::Submission};

#[doc(hidden)]
pub use attestation::{Attestation, AttestationError, Measurements};
pub use basis::Basis;
#[doc(hidden)]
pub use basis::MeasuredJury;
#[doc(hidden)]
pub use case::{AttemptRecord, Case, Lookup, SeatRecord};
pub use check::{Check, CheckId, CheckStatus, Status};
#[doc(hidden)]
pub use checks::Checks;
pub use policy::{Policy, PolicyError};
#[doc(hidden)]
pub use receipt::ReceiptQuery;
#[doc(hidden)]
pub use replay::seat_subject;
#[doc(hidden)]
pub use sealed_run::{Opened, SealedRun, Unopenable};
pub use standing::{RestsOn, Standing};
pub use unreadable::Unreadable;
#[doc(hidden)]
pub use whole_log::{Asking, LogAudit, LogReport};
pub use why::Why;

/// What an audit found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Report {
    /// What the checks add up to.
    pub status: Status,
    /// A row for each check and subject.
    pub checks: Vec<Check>,
    /// As much of the record as could be read. Believe it only as far as `status` says.
    #[doc(hidden)]
    pub case: Option<Case>,
}

impl Report {
    /// The verdict, if the case is verified and ended in one.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.verified()?.verification.certificate()
    }

    /// What was asked, if the case is verified.
    pub fn submission(&self) -> Option<&Submission> {
        self.verified()?.submission.as_ref()
    }

    /// The reason for its result, if the case is verified and has one.
    pub fn why(&self) -> Option<Why> {
        self.verified()?.why()
    }

    /// What a verified case still rests on. Any other has none.
    pub fn basis(&self) -> Vec<Basis> {
        self.verified().map(Case::basis).unwrap_or_default()
    }

    /// Who vouches for a verified case's replies, pages, log and time. Any other has none.
    pub fn rests_on(&self) -> Vec<RestsOn> {
        self.verified().map(Case::rests_on).unwrap_or_default()
    }

    /// Puts `findings` in place of the rows of `ids`.
    #[doc(hidden)]
    pub fn amend(&mut self, ids: &[CheckId], findings: Checks) {
        self.checks.retain(|row| !ids.contains(&row.id));
        self.checks.extend(findings.finish(ids.iter().copied()));
        self.status = Status::of(&self.checks);
    }

    fn verified(&self) -> Option<&Case> {
        self.case.as_ref().filter(|_| self.status == Status::Verified)
    }
}

/// Audits the bytes of a case file. A case never vouches for itself: it is `Verified` only if its
/// ledger's key is among `trusted`, and a case from Sui is at best `Incomplete` here, since only a
/// node can confirm it. `openverdict audit --sui-node` asks one.
///
/// A PDF in a stranger's case can keep its parser busy for ever, so give the call a time limit.
///
/// # Errors
///
/// If the bytes are no case file at all. A false case gives a [`Report`] that has failed.
///
/// ```
/// use openverdict_audit::{Unreadable, audit};
///
/// assert!(matches!(audit(b"Trust me.", &[]), Err(Unreadable::Zip(_))));
/// ```
pub fn audit(bytes: &[u8], trusted: &[PublicKey]) -> Result<Report, Unreadable> {
    let mut checks = checks::Checks::default();
    let case = replay::case(&case_file::unpack(bytes)?, trusted, &mut checks);
    let checks = checks.finish(CheckId::ALL.iter().copied().filter(|id| !id.is_of_whole_log()));
    let mut report = Report { status: Status::of(&checks), checks, case };
    report.apply(&Policy::default());
    Ok(report)
}
