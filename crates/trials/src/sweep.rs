//! Crashes a two-round claim at a chosen write, and checks what a resume makes of it.

use std::time::Duration;

use openverdict_protocol::rules::{Command, VoidReason};

use crate::{Crash, LedgerKind, Scenario, ScriptedJury, Trial, Write};

const CALL: Duration = Duration::from_secs(1);
/// Shorter than any deadline.
const BRIEF_DOWNTIME: Duration = Duration::from_secs(5);

/// The claim as it goes when nothing stops it. Use it on paused time. A check that fails panics.
#[non_exhaustive]
pub struct Sweep {
    pub writes: Vec<Write>,
    kind: LedgerKind,
    whole: Trial,
    calls: usize,
}

impl Sweep {
    /// Past an offer's window, a run's limit, each later deadline, and the queue's lifetime.
    pub const LONG_DOWNTIMES: [Duration; 8] = [
        Duration::from_secs(30),
        Duration::from_secs(560),
        Duration::from_secs(730),
        Duration::from_secs(1_535),
        Duration::from_secs(1_750),
        Duration::from_secs(1_910),
        Duration::from_secs(3_600),
        Duration::from_secs(7 * 3_600),
    ];

    pub async fn plan(kind: LedgerKind) -> Self {
        let jury = jury();
        let Crash { court, item, writes } = Crash::at(kind, &jury, |_, _| false).await;
        let whole = court.trial(item.verification_id).await;
        assert_eq!(whole.votes().len(), 2);
        Self { writes, kind, whole, calls: jury.calls().len() }
    }

    /// A prompt resume after `step` writes ends as if nothing had happened.
    pub async fn resume_promptly(&self, step: usize) {
        let jury = jury();
        let crash = Crash::after(self.kind, &jury, step).await;
        assert_eq!(crash.writes.len(), step);
        let calls_before = jury.calls().len();
        let trial = crash.resume(&jury, BRIEF_DOWNTIME).await.expect("it has not expired");

        assert_eq!((trial.voids(), trial.votes()), (vec![], self.whole.votes()), "step {step}");
        let (calls_after, journalled) =
            (jury.calls().len() - calls_before, crash.journalled_replies());
        assert_eq!(journalled + calls_after, self.calls, "model calls, step {step}");
        // The ledger refuses a second commit, which would fail the resume. This shows that it
        // accepted nothing else twice.
        let excerpt = crash.court.stores.ledger.excerpt(trial.verification.id).await;
        let entries = excerpt.expect("it was launched").entries.len();
        // Citations of quilts are added after the writes are counted.
        let citations = trial.verification.quilts.len();
        assert_eq!(entries - citations, self.case_entries(), "ledger entries, step {step}");
        trial.assert_verified();
    }

    /// A resume that comes too late still ends in a certificate, after the voids that are returned.
    /// Gives nothing if the claim expired in the queue.
    pub async fn resume_late(&self, step: usize, downtime: Duration) -> Option<Vec<VoidReason>> {
        let jury = jury();
        let trial = Crash::after(self.kind, &jury, step).await.resume(&jury, downtime).await?;
        assert!(trial.result().is_some() && trial.voids().len() <= 1, "step {step}, {downtime:?}");
        trial.assert_verified();
        Some(trial.voids())
    }

    /// The verification's own entries, and the one roster that they cite.
    fn case_entries(&self) -> usize {
        let is_own = |write: &&Write| matches!(write, Write::Command(command) if !matches!(**command, Command::Registry { .. }));
        self.writes.iter().filter(is_own).count() + 1
    }
}

fn jury() -> ScriptedJury {
    Scenario::SplitSettled.jury().with_delay(CALL)
}
