//! Honest cases from the real engine, each made once, and what the tests ask of a report.

use std::{
    fmt::Display,
    sync::{Arc, LazyLock},
};

use openverdict_audit::{
    Case, Check, CheckId, CheckStatus, Report, Standing, Status, audit, case_file,
};
use openverdict_engine::{Engine, Keys};
use openverdict_models::Model;
use openverdict_protocol::{canonical, claim::Submission, juror::Bundle, log::Entry};
use openverdict_trials::{
    Court, STATEMENT, Scenario, ScratchCorpus, ScriptedJury, Trial, submission,
};
use tokio::time::Duration;

use crate::{
    forger::{Part, forge},
    jurors,
};

/// Five vote YES. The statement, a text and a page are frozen, which makes three leaves.
pub(crate) static ONE_ROUND: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let (text, urls) = (Some("A plaque gives the year."), &court.sources.urls()[3..]);
        let submission = Submission::new(STATEMENT, None, text, urls).unwrap();
        court.decide(&court.engine(&paced(Scenario::Unanimous)), &submission).await
    })
});
pub(crate) static DEBATED: LazyLock<Honest> = LazyLock::new(|| Honest::of(Scenario::SplitSettled));
pub(crate) static UNRESOLVED: LazyLock<Honest> =
    LazyLock::new(|| Honest::of(Scenario::SplitUnresolved));
pub(crate) static RELAUNCHED: LazyLock<Honest> =
    LazyLock::new(|| Honest::of(Scenario::VoidThenRelaunch));
/// Heard on the files of a [`ScratchCorpus`], and UNRESOLVED, so that it names the unread one.
pub(crate) static EXCERPTED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let corpus = ScratchCorpus::default();
        let engine = corpus.engine(court, &paced(Scenario::SplitUnresolved));
        court.decide(&engine, &submission(STATEMENT)).await
    })
});
pub(crate) static LOCAL: LazyLock<Honest> = LazyLock::new(|| Honest::before(jurors::local));
pub(crate) static GONKA: LazyLock<Honest> =
    LazyLock::new(|| Honest::before(|| jurors::at_gonka(&paced(Scenario::Unanimous))));

pub(crate) struct Honest {
    pub(crate) file: Vec<u8>,
    pub(crate) keys: Keys,
    pub(crate) outsider_keys: Vec<Keys>,
    pub(crate) case: Case,
}

impl Honest {
    /// Panics unless the trial verifies.
    pub(crate) fn made_by(play: impl AsyncFnOnce(&Court) -> Trial) -> Self {
        in_court(async |court| {
            let trial = play(court).await;
            let (case, keys) = (trial.assert_verified(), court.stores.keys.clone());
            Self { file: trial.case_file, keys, outsider_keys: Vec::new(), case }
        })
    }

    pub(crate) fn of(scenario: Scenario) -> Self {
        Self::made_by(async |court| court.hear(&paced(scenario)).await)
    }

    pub(crate) fn before(models: impl FnOnce() -> Vec<Arc<dyn Model>>) -> Self {
        Self::made_by(async |court| hear(court, models()).await)
    }

    pub(crate) fn audit(&self, file: &[u8]) -> Report {
        audit(file, &[self.case.ledger_key]).unwrap()
    }

    pub(crate) fn forged(&self, lie: impl FnMut(Part)) -> Report {
        self.audit(&forge(self, lie))
    }

    /// A case that the rules would as well have allowed. Panics unless it verifies.
    pub(crate) fn retold(&self, change: impl FnMut(Part)) -> Self {
        let file = forge(self, change);
        let report = self.audit(&file);
        report.verifies();
        let (keys, outsider_keys) = (self.keys.clone(), self.outsider_keys.clone());
        Self { file, keys, outsider_keys, case: report.case.unwrap() }
    }

    #[track_caller]
    pub(crate) fn passes(&self, ids: &[CheckId]) {
        self.audit(&self.file).ends(Status::Verified, CheckStatus::Pass, ids);
    }

    /// PASS if any row of `id` is, else SKIPPED.
    pub(crate) fn best(&self, id: CheckId) -> CheckStatus {
        let checks = self.audit(&self.file).checks;
        checks.iter().filter(|check| check.id == id).map(|check| check.status).max().unwrap()
    }

    /// The parts that its report says it rests on.
    pub(crate) fn parts(&self) -> Vec<&'static str> {
        self.case.basis().iter().map(|basis| basis.part).collect()
    }

    pub(crate) fn uses(&self, part: &str) -> String {
        self.case.basis().into_iter().find(|basis| basis.part == part).unwrap().uses
    }

    /// The ledger's entries, in order.
    pub(crate) fn entries(&self) -> Vec<Entry> {
        let files = case_file::unzip(&self.file).unwrap().into_iter();
        let mut entries: Vec<Entry> = files
            .filter(|(name, _)| name.starts_with("ledger/") && name.ends_with(".json"))
            .map(|(_, bytes)| canonical::read(&bytes).unwrap())
            .collect();
        entries.sort_by_key(|entry| entry.index);
        entries
    }

    /// A first-round run of the last attempt.
    pub(crate) fn bundle(&self, seat: usize) -> &Bundle {
        self.case.attempts.last().unwrap().rounds[0][seat].bundle().unwrap()
    }
}

/// Those of the replies, the pages, the log and time.
pub(crate) fn standings(report: &Report) -> Vec<Standing> {
    report.rests_on().iter().map(|it| it.standing).collect()
}

pub(crate) async fn hear(court: &Court, models: Vec<Arc<dyn Model>>) -> Trial {
    let engine = Engine::new(court.stores.clone(), models, Arc::new(court.sources.clone()));
    court.decide(&engine.unwrap(), &submission(STATEMENT)).await
}

/// Plays in a new court, on paused time.
pub(crate) fn in_court<T>(play: impl AsyncFnOnce(&Court) -> T) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async { play(&Court::new()).await })
}

/// Each call takes a second, so that the record's times differ.
pub(crate) fn paced(scenario: Scenario) -> ScriptedJury {
    scenario.jury().with_delay(Duration::from_secs(1))
}

pub(crate) trait Findings {
    fn findings(&self) -> (Status, &[Check]);

    #[track_caller]
    fn verifies(&self) {
        self.ends(Status::Verified, CheckStatus::Pass, &[]);
    }

    #[track_caller]
    fn fails(&self, ids: &[CheckId]) {
        self.ends(Status::Failed, CheckStatus::Fail, ids);
    }

    #[track_caller]
    fn fails_only(&self, id: CheckId) -> &Check {
        let failed = self.findings().1.iter().filter(|check| check.status == CheckStatus::Fail);
        match failed.collect::<Vec<_>>()[..] {
            [check] if check.id == id => check,
            ref failed => panic!("expected {id:?} alone to fail, and these did: {failed:?}"),
        }
    }

    /// `id` alone fails, with these two values.
    #[track_caller]
    fn shows(&self, id: CheckId, expected: impl Display, found: impl Display) {
        let check = self.fails_only(id).clone();
        assert_eq!(
            check.expected.zip(check.found),
            Some((expected.to_string(), found.to_string()))
        );
    }

    #[track_caller]
    fn lacks(&self, id: CheckId) {
        self.ends(Status::Incomplete, CheckStatus::Unavailable, &[id]);
    }

    #[track_caller]
    fn ends(&self, status: Status, of_each: CheckStatus, ids: &[CheckId]) {
        let (found, checks) = self.findings();
        let has = |id: &CheckId| checks.iter().any(|it| it.id == *id && it.status == of_each);
        let troubles = checks.iter().filter(|check| check.status > CheckStatus::Pass);
        let troubles: Vec<_> = troubles.map(|check| (check.id, &check.detail)).collect();
        assert!(
            found == status && ids.iter().all(has),
            "expected {status:?} by {ids:?}, and it is {found:?} with {troubles:?}"
        );
    }
}

impl Findings for Report {
    fn findings(&self) -> (Status, &[Check]) {
        (self.status, &self.checks)
    }
}

impl Findings for openverdict_audit::LogReport {
    fn findings(&self) -> (Status, &[Check]) {
        (self.status, &self.checks)
    }
}
