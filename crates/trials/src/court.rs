//! A real engine on stores that last as long as a test.

use std::{path::Path, sync::Arc};

use openverdict_archive::EmbeddedArchive;
use openverdict_audit::{Case, CheckStatus, Report, Status};
use openverdict_database::Database;
use openverdict_engine::{DataFolder, Engine, Error, Keys, Options, Patience, Stores};
use openverdict_ledger::EmbeddedLedger;
use openverdict_postgres_server::Postgres;
use openverdict_protocol::{
    Id, PublicKey,
    claim::Submission,
    log::Excerpt,
    rules::{Verification, VoidReason},
    time::Clock,
    vote::{Outcome, Verdict},
};
use openverdict_record::Export;

use crate::{Networks, STATEMENT, ScriptedJury, ScriptedSources, TokioClock, bridge::SharedClock};

/// The ledger that a court is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LedgerKind {
    Embedded,
    /// The embedded ledger in a real PostgreSQL. Without one it says so, and is [`Self::Embedded`].
    Postgres,
    SuiSimulator,
}

impl LedgerKind {
    pub fn court(self) -> Court {
        match self {
            Self::Embedded => Court::new(),
            Self::Postgres => {
                Postgres::find().map_or_else(Court::new, |it| Court::fresh(it.database()))
            }
            Self::SuiSimulator => Court::new().moved_to_sui(),
        }
    }
}

/// A submission of nothing but `statement`.
pub fn submission(statement: &str) -> Submission {
    Submission::new(statement, None, None, &[]).expect("the statement is within the limits")
}

/// Every key follows from `stores.keys`, so a test can sign as anyone. Methods panic on an error.
#[non_exhaustive]
pub struct Court {
    pub stores: Stores,
    pub ledger: Arc<EmbeddedLedger>,
    pub sources: ScriptedSources,
    pub database: Database,
    /// If there are any, `ledger` stays empty.
    pub networks: Option<Arc<Networks>>,
}

impl Default for Court {
    fn default() -> Self {
        Self::new()
    }
}

impl Court {
    /// On a database in memory. On paused time, the same script always gives the same case file.
    pub fn new() -> Self {
        Self::fresh(Database::in_memory().expect("SQLite opens in memory"))
    }

    fn fresh(database: Database) -> Self {
        Self::on(database, Keys::from_secret([7; 32]), Arc::new(TokioClock::default()))
    }

    /// An unused court's keys and database, on the simulated networks.
    pub fn moved_to_sui(self) -> Self {
        let (keys, clock) = (self.stores.keys, SharedClock::of(TokioClock::default()));
        let networks = Networks::start(&keys, self.database.clone(), clock.clone());
        Self::on(self.database, keys, clock).attached(Some(Arc::new(networks)))
    }

    pub fn on(database: Database, keys: Keys, clock: Arc<dyn Clock>) -> Self {
        Self::try_on(database, keys, clock).expect("the stores open")
    }

    pub fn try_on(database: Database, keys: Keys, clock: Arc<dyn Clock>) -> Result<Self, Error> {
        let ledger =
            Arc::new(EmbeddedLedger::open(database.clone(), keys.ledger(), clock.clone())?);
        let archive = Arc::new(EmbeddedArchive::open(database.clone())?);
        let stores = Stores::open(database.clone(), keys, clock, ledger.clone(), archive)?;
        Ok(Self { stores, ledger, sources: ScriptedSources::default(), database, networks: None })
    }

    fn attached(mut self, networks: Option<Arc<Networks>>) -> Self {
        if let Some(networks) = &networks {
            self.stores.ledger = networks.ledger(&self.stores, &self.database);
        }
        Self { networks, ..self }
    }

    /// On the data folder at `path`, which the command line can then take over.
    pub fn in_folder(path: &Path, clock: Arc<dyn Clock>) -> Self {
        let keys = DataFolder::open(path).expect("the folder opens").keys;
        Self::on(Database::open(&path.join("openverdict.sqlite")).expect("it opens"), keys, clock)
    }

    /// The same database as a new process would find it.
    pub fn reopened(&self) -> Self {
        let Stores { keys, clock, .. } = self.stores.clone();
        Self { sources: self.sources.clone(), ..Self::on(self.database.clone(), keys, clock) }
            .attached(self.networks.clone())
    }

    pub async fn fund(&self, account: &str, amount: u64) {
        let party = self.stores.party(account);
        match &self.networks {
            Some(networks) => networks.sui.fund(party.address().sui_address(), amount),
            None => party.faucet(amount).await.expect("the faucet runs"),
        }
    }

    /// An engine with `jury` behind real gateways, the scripted sources and the test beacon.
    pub fn engine(&self, jury: &ScriptedJury) -> Engine {
        self.engine_on(self.stores.clone(), jury)
    }

    /// The same on other stores.
    pub fn engine_on(&self, stores: Stores, jury: &ScriptedJury) -> Engine {
        let models = jury.gateways(stores.clock.clone());
        let engine = Engine::new(stores, models, Arc::new(self.sources.clone()))
            .expect("three families make a jury")
            .with_rounds(Arc::new(self.beacon()));
        match &self.networks {
            Some(networks) => engine.with_key_servers(networks.key_servers()),
            None => engine,
        }
    }

    /// Puts [`STATEMENT`] to `jury`.
    pub async fn hear(&self, jury: &ScriptedJury) -> Trial {
        self.decide(&self.engine(jury), &submission(STATEMENT)).await
    }

    /// Takes `submission` to its conclusion with any engine on these stores.
    pub async fn decide(&self, engine: &Engine, submission: &Submission) -> Trial {
        let item = engine.submit(submission, Options::default()).await.expect("it is queued");
        engine.settle(&item, Patience::Wait).await.expect("the engine concludes it");
        self.trial(item.verification_id).await
    }

    /// A verification as it stands. On Sui, its case file is what a stranger can gather.
    pub async fn trial(&self, id: Id) -> Trial {
        let Stores { ledger, archive, .. } = &self.stores;
        let verification = ledger.verification(id).await.expect("it was launched");
        let own = openverdict_record::export(ledger.as_ref(), archive.as_ref(), id).await;
        let Export { case_file: own, excerpt, .. } =
            own.and_then(Export::whole).expect("it exports");
        // It reads the whole log, so a benchmark's long one is spared.
        if self.networks.is_none() && excerpt.entries.iter().all(|it| it.index < 300) {
            self.ledger.check().expect("the ledger's tables follow from its entries");
        }
        let (case_file, on_sui) = match self.networks.as_ref().map(|it| it.gather(id)) {
            Some((gathered, on_sui)) => {
                let is_open = verification.conclusion.is_none();
                assert!(is_open || gathered == own, "Walrus lacks part of the operator's case");
                (gathered, Some(on_sui))
            }
            None => (own, None),
        };
        Trial { verification, case_file, ledger_key: ledger.origin().key(), on_sui }
    }
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Trial {
    pub verification: Verification,
    pub case_file: Vec<u8>,
    pub ledger_key: PublicKey,
    /// Its entries, as the simulated node has them.
    pub on_sui: Option<Excerpt>,
}

impl Trial {
    pub fn audit(&self) -> Report {
        let report = openverdict_audit::audit(&self.case_file, &[self.ledger_key]);
        let mut report = report.expect("the case file reads");
        self.on_sui.iter().for_each(|excerpt| report.confirm(Ok(excerpt)));
        report
    }

    /// The case as the audit read it. Panics with the checks that did not pass.
    #[track_caller]
    pub fn assert_verified(&self) -> Case {
        let report = self.audit();
        let wanting: Vec<_> = (report.checks.iter())
            .filter(|check| !matches!(check.status, CheckStatus::Pass | CheckStatus::Skipped))
            .collect();
        assert_eq!(report.status, Status::Verified, "{wanting:#?}");
        report.case.expect("a verified case was read")
    }

    pub fn result(&self) -> Option<Verdict> {
        self.verification.certificate().map(|certificate| certificate.result)
    }

    /// The revealed votes of each round of the last attempt, in seat order.
    pub fn votes(&self) -> Vec<Vec<Outcome>> {
        let rounds = self.verification.attempt().rounds.iter().filter_map(|round| round.votes());
        rounds.map(|votes| votes.iter().map(|vote| vote.outcome).collect()).collect()
    }

    /// Why each voided attempt was voided.
    pub fn voids(&self) -> Vec<VoidReason> {
        self.verification.attempts.iter().filter_map(|attempt| Some(attempt.void?.reason)).collect()
    }
}
