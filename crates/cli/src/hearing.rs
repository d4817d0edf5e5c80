//! Takes one accepted claim as far as it can go, and gives its outcome and case file.

use std::{
    ffi::OsString,
    fs,
    path::{self, Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, anyhow};
use openverdict_audit::{Case, Status};
use openverdict_engine::{Activity, Engine, Held, Home, Outcome, Patience, Ticket};
use openverdict_protocol::Id;
use openverdict_record::{Export, export};
use serde::{Deserialize, Serialize};

use crate::{
    cases, research,
    setup::Court,
    show::{coin::Coin, progress::Seats, summary::Summary},
};

const NOTE_VERSION: u32 = 1;

/// What a later command needs that the ledger does not hold. Paths are absolute, and need not be
/// UTF-8.
#[derive(Serialize, Deserialize)]
pub(crate) struct Note {
    version: u32,
    corpus: Vec<OsString>,
    out: Option<OsString>,
}

impl Note {
    pub(crate) fn new(corpus: &[PathBuf], out: Option<&Path>) -> Result<Self> {
        let absolute = |path: &Path| path::absolute(path).map(PathBuf::into_os_string);
        let corpus = corpus.iter().map(|path| absolute(path)).collect::<Result<_, _>>()?;
        Ok(Self { version: NOTE_VERSION, corpus, out: out.map(absolute).transpose()? })
    }

    pub(crate) fn of(ticket: &Ticket) -> Result<Self> {
        let note = serde_json::from_str::<Self>(&ticket.note).ok();
        note.filter(|note| note.version == NOTE_VERSION)
            .ok_or_else(|| anyhow!("it was begun by another program, or a newer OpenVerdict"))
    }

    pub(crate) fn out(&self) -> Option<&Path> {
        self.out.as_deref().map(Path::new)
    }
}

impl Court {
    /// An engine on the sources that `ticket` began with, or on `moved` if its documents have moved.
    pub(crate) async fn engine_for(&self, ticket: &Ticket, moved: &[PathBuf]) -> Result<Engine> {
        let (Note { corpus: began, .. }, terms) = (Note::of(ticket)?, &ticket.terms);
        let corpus: Vec<PathBuf> = match (moved, began.is_empty()) {
            ([], _) => began.into_iter().map(Into::into).collect(),
            (_, false) => moved.into(),
            (_, true) => {
                return Err(bad_input!(
                    "this claim's terms name {}, so it takes no --corpus",
                    terms.search_provider
                ));
            }
        };
        if let Some(snapshot) = ticket.snapshot.as_ref().filter(|_| !corpus.is_empty()) {
            let restored = self.home.stores.queue.restore(snapshot, &self.corpus(&corpus)?).await;
            let restored = restored.map_err(|error| match error {
                openverdict_engine::Error::Sources(error) => research::explain(error),
                other => other.into(),
            })?;
            return self.engine(Arc::new(restored)).await;
        }
        let sources = self.sources(&corpus, terms.min_sites)?;
        if sources.provider() != terms.search_provider {
            return Err(
                openverdict_engine::Error::SearchChanged(terms.search_provider.clone()).into()
            );
        }
        self.engine(sources).await
    }

    /// Settles `ticket`, which the caller holds, with its seats on show.
    pub(crate) async fn hear(
        &self,
        engine: Engine,
        ticket: &Ticket,
        wait: bool,
        out: Option<&Path>,
    ) -> Result<Summary> {
        let seats = Arc::new(Seats::default());
        let (observer, estimator) = (seats.clone(), self.estimator());
        let engine = engine.with_observer(move |activity| {
            let is_measured = matches!(activity, Activity::Pinned { .. });
            observer.report(activity);
            if is_measured {
                estimator.warn_if_slow();
            }
        });
        let outcome = settle(&engine, ticket, wait).await;
        seats.clear();
        note!("");
        match outcome? {
            Outcome { verification: None, held_back, .. } => {
                Ok(self.unlaunched(held_back.unwrap_or_default()))
            }
            Outcome { held_back, .. } => self.summary(ticket.verification_id, held_back, out).await,
        }
    }

    pub(crate) fn unlaunched(&self, reason: String) -> Summary {
        note!("error: no jury was launched: {reason}");
        Summary::unlaunched(self.home.ledger_key(), reason)
    }

    /// The claim as it stands. If it has ended, its case file is written.
    pub(crate) async fn summary(
        &self,
        id: Id,
        held_back: Option<String>,
        out: Option<&Path>,
    ) -> Result<Summary> {
        let (case, case_file) = review(&self.home, id).await?;
        let coin = Coin::on(&*self.home.stores.ledger, id).await;
        let summary = Summary::of(&case, &self.jury, held_back).in_coin(coin);
        if case.verification.conclusion.is_none() {
            return Ok(summary);
        }
        research::prune(&self.home);
        Ok(summary.saved_at(&save(&self.home, id, &case_file, out)?))
    }
}

pub(crate) async fn settle(engine: &Engine, ticket: &Ticket, wait: bool) -> Result<Outcome> {
    use {openverdict_engine::Error::Ledger, openverdict_ledger::Error::Unavailable};

    match engine.settle(ticket, if wait { Patience::Wait } else { Patience::GiveUp }).await {
        Err(Ledger(Unavailable(cause))) => {
            Err(anyhow!("{cause}. Nothing is lost: `openverdict resume` carries the claim on"))
        }
        settled => Ok(settled?),
    }
}

/// A claim and its case file. No outcome is returned that the file does not bear out.
pub(crate) async fn review(home: &Home, id: Id) -> Result<(Case, Vec<u8>)> {
    let Export { case_file, excerpt, .. } =
        export(&*home.stores.ledger, &*home.stores.archive, id).await?.whole()?;
    let mut report =
        cases::audit_bytes("the case", case_file.clone(), vec![home.ledger_key()]).await?;
    report.confirm(Ok(&excerpt));
    let is_borne_out = |case: &Case| match report.status {
        Status::Verified => true,
        Status::Incomplete => case.verification.conclusion.is_none(),
        Status::Failed => false,
    };
    let case = report.case.filter(is_borne_out).ok_or_else(|| {
        anyhow!(
            "the claim's own audit is {}, so its outcome is not shown. `openverdict audit {id}` \
             says why, and `openverdict export {id}` writes its case file",
            report.status.as_str()
        )
    })?;
    Ok((case, case_file))
}

/// Takes the right to drive a claim.
pub(crate) fn hold(home: &Home, id: Id) -> Result<Held> {
    home.hold(id)?.ok_or_else(|| anyhow!("another process is running the claim {id}"))
}

fn save(home: &Home, id: Id, case_file: &[u8], out: Option<&Path>) -> Result<PathBuf> {
    let folder = home.path.join("cases");
    let path = out.map_or_else(|| folder.join(format!("{id}.ovcase")), Path::to_owned);
    let ready = if out.is_none() { fs::create_dir_all(&folder) } else { Ok(()) };
    ready.and_then(|()| fs::write(&path, case_file)).map_err(|cause| {
        anyhow!(
            "cannot write {}: {cause}. The verdict is safe: `openverdict export {id}` writes its case file",
            path.display()
        )
    })?;
    Ok(path)
}
