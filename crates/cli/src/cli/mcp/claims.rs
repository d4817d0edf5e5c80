//! Where the tools' claims go: to a server if one is named, else to a jury in this process.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use openverdict_engine::Activity;
use openverdict_protocol::{
    Id,
    claim::{ClaimState, Submission},
    rules::Event,
};
use openverdict_server::{Document, Documents};
use tokio::{
    sync::{OnceCell, Semaphore, mpsc, watch},
    time::timeout,
};

use super::shapes::{Audited, CheckInput, ClaimStatus};
use crate::{
    check_options::CheckOptions,
    cli::{
        args::{Mcp, Timing, instant_ms},
        cases,
        context::Context,
        ids,
        remote::{self, Server},
    },
    court::{Court, Save},
    input,
    review::{
        audit::{audit, is_bundle},
        uploads::Uploads,
    },
    summary::Summary,
    text,
};

/// A caller in a loop could otherwise spend tokens without end.
const MAX_RUNNING: usize = 8;
const KEEP_PRIVATE: &str = "this court's claims are public, so `check` takes no sources; give them to `review`, with the statement in `claims`";

/// Progress, in our own words alone.
pub(super) type Steps = mpsc::UnboundedSender<String>;

pub(super) struct Claims {
    pub(super) cx: Context,
    pub(super) args: Mcp,
    /// These are opened on first use, so that a fault in them reaches the caller as a tool's error.
    server: OnceCell<Server>,
    court: OnceCell<Arc<Court>>,
    pub(super) uploads: OnceLock<Arc<Uploads>>,
    /// A permit for each claim that may be under way.
    room: OnceLock<Arc<Semaphore>>,
    hearings: Mutex<BTreeMap<Id, watch::Receiver<Progress>>>,
}

/// A claim that this process has taken on.
#[derive(Clone)]
enum Progress {
    Running(String),
    Stopped(String),
    Ended(Box<Summary>),
}

impl Claims {
    pub(super) fn new(cx: Context, args: Mcp) -> Result<Self> {
        if cx.server.is_some() && (!args.corpus.paths.is_empty() || args.min_sites.is_some()) {
            return Err(bad_input!("a server chooses its own --corpus and --min-sites"));
        }
        let (server, court, uploads, room, hearings) = Default::default();
        Ok(Self { cx, args, server, court, uploads, room, hearings })
    }

    pub(super) async fn submit(&self, input: &mut CheckInput) -> Result<Id> {
        let (criteria, text) = (input.criteria.as_deref(), input.text.as_deref());
        let submission = Submission::new(&input.claim, criteria, text, &input.urls)?
            .with_options(&input.options)?
            .with_source(input.source.as_deref())?;
        submission.check_answerable()?;
        let instant = |field, given: &Option<String>| {
            given.as_deref().map(instant_ms).transpose().map_err(|cure| anyhow!("{field}: {cure}"))
        };
        let timing = Timing {
            not_before: instant("notBefore", &input.not_before)?,
            evidence_cutoff: instant("evidenceCutoff", &input.evidence_cutoff)?,
        };
        let deadline_ms = instant("deadline", &input.deadline)?;
        let sources = Documents::sources(input.sources.drain(..).map(Into::into).collect())?;
        match self.server().await? {
            Some(_) if !sources.is_empty() => Err(anyhow!(KEEP_PRIVATE)),
            Some(server) => {
                Ok(server.submit(&self.cx, &submission, timing, deadline_ms, None, None).await?.id)
            }
            None => self.launch(&submission, timing, deadline_ms, &sources).await,
        }
    }

    pub(super) async fn find(&self, name: &str) -> Result<Id> {
        let whole = ids::require_id_prefix(name)?.parse().ok();
        let own = whole.filter(|id| self.hearings().contains_key(id));
        match (&self.cx.server, own) {
            (Some(client), _) => remote::find(client, name).await,
            (None, Some(id)) => Ok(id),
            (None, None) => ids::find(&self.cx.setup.home_with_ledger()?, name).await,
        }
    }

    /// The claim once it has ended, or `patience` has run out.
    pub(super) async fn status(
        &self,
        id: Id,
        patience: Duration,
        steps: Steps,
    ) -> Result<ClaimStatus> {
        let Some(server) = self.server().await? else {
            return Ok(ClaimStatus::of(id, &self.own_summary(id, patience, steps).await?, true));
        };
        let follow = server.follow(id, |event| {
            remote::milestone(event).into_iter().for_each(|step| drop(steps.send(step.into())));
        });
        timeout(patience, follow).await.unwrap_or(Ok(()))?;
        let summary = server.summary(&self.cx, id, &self.args.trust, None).await?;
        Ok(ClaimStatus::of(id, &summary, server.is_trusted))
    }

    /// The caller may be repeating a page, so it can have nothing fetched, and no other file read.
    pub(super) async fn audit(&self, name: &str) -> Result<Audited> {
        let path = Path::new(name);
        if path.extension().is_some_and(|it| it == "ovreview") && is_bundle(path) {
            let (cx, trust) = (&self.cx, &self.args.trust);
            let found =
                audit(path, &cases::trusted_keys(cx, trust), &cases::Confirming(cx, trust)).await?;
            return Ok(Audited::of_bundle(&found));
        }
        let is_case_file = path.extension().is_some_and(|it| it == "ovcase") && path.is_file();
        let is_id = ids::require_id_prefix(name).is_ok() && !path.exists();
        ensure!(
            (is_case_file || is_id) && !input::is_url(name),
            "case: give a claim's id, or the path of a .ovcase file or a .ovreview file"
        );
        Ok(Audited::of(&cases::audit(&self.cx, name, &self.args.trust).await?))
    }

    async fn launch(
        &self,
        submission: &Submission,
        timing: Timing,
        deadline_ms: Option<u64>,
        sent: &[Document],
    ) -> Result<Id> {
        let court = self.court().await?.clone();
        ensure!(sent.is_empty() || court.require_private_ledger().is_ok(), KEEP_PRIVATE);
        let most = MAX_RUNNING.min(court.jury.capacity());
        let permit =
            self.room.get_or_init(|| Semaphore::new(most).into()).clone().try_acquire_owned();
        let permit = permit
            .map_err(|_| anyhow!("{most} claims are under way; wait for one with `status`"))?;
        // Its snapshot holds the documents for as long as the claim needs them.
        let scratch = tempfile::tempdir()?;
        let folder = scratch.path().join("sources");
        std::fs::create_dir(&folder)?;
        sent.iter().try_for_each(|it| input::write(&folder.join(&it.name), &it.bytes))?;
        let options = timing.on(if sent.is_empty() {
            self.options()
        } else {
            CheckOptions::corpus([folder])
        });
        let terms = court.terms(&CheckOptions { deadline_ms, ..options.clone() }).await?;
        let sources = court.snapshot(&options.corpus, terms.min_sites).await?;
        let hearing = court.submit(submission, terms, sources).await?;
        let id = hearing.item.verification_id;
        let (tell, progress) = watch::channel(Progress::Running("Waiting for its launch".into()));
        self.hearings().insert(id, progress);
        let teller = tell.clone();
        let observer = move |activity| {
            if let Activity::Ledger(Event::PhaseChanged { new_phase, .. }) = activity {
                let stage = text::words(new_phase.as_str());
                teller.send_replace(Progress::Running(format!("Stage: {stage}")));
            }
        };
        tokio::spawn(async move {
            let heard = court.hear(hearing, false, Save::To(None), observer).await;
            drop(permit);
            tell.send_replace(match heard {
                Ok(summary) => Progress::Ended(summary.into()),
                Err(cause) => Progress::Stopped(cause.to_string()),
            });
        });
        Ok(id)
    }

    async fn own_summary(&self, id: Id, patience: Duration, steps: Steps) -> Result<Summary> {
        let (court, hearing) = (self.court().await?, self.hearings().get(&id).cloned());
        let Some(mut hearing) = hearing else {
            return court.summary(id, None, Save::To(None)).await;
        };
        let ended = hearing.wait_for(|hearing| match hearing {
            Progress::Running(step) => steps.send(step.clone()).is_err(),
            _ => true,
        });
        // Either way, what it says now is what counts.
        drop(timeout(patience, ended).await);
        let (now, key) = (hearing.borrow().clone(), court.home.ledger_key());
        match now {
            Progress::Ended(summary) if summary.state.is_none_or(ClaimState::is_final) => {
                Ok(*summary)
            }
            // Since then a command may have carried the claim on, or the fault may have passed.
            Progress::Ended(summary) => court.summary(id, summary.held_back, Save::To(None)).await,
            Progress::Stopped(cause) => {
                let read = court.summary(id, None, Save::To(None)).await.ok();
                let ended = read.filter(|summary| summary.state.is_some_and(ClaimState::is_final));
                ended.ok_or_else(|| anyhow!("its jury stopped: {cause}"))
            }
            Progress::Running(_)
                if court.home.stores.ledger.find(&id.to_string(), 1).await?.is_empty() =>
            {
                Ok(Summary::queued(id, key))
            }
            Progress::Running(_) => Ok(court.summary(id, None, Save::To(None)).await?.under_way()),
        }
    }

    /// Those of the command line.
    pub(super) fn options(&self) -> CheckOptions {
        CheckOptions {
            min_sites: self.args.min_sites,
            ..CheckOptions::corpus(&self.args.corpus.paths)
        }
    }

    pub(super) async fn server(&self) -> Result<Option<&Server>> {
        let Some(client) = &self.cx.server else { return Ok(None) };
        let connect = || Server::connect(&self.cx, client, &self.args.trust.keys);
        self.server.get_or_try_init(connect).await.map(Some)
    }

    pub(super) async fn court(&self) -> Result<&Arc<Court>> {
        self.court.get_or_try_init(async || self.cx.court().await.map(Arc::new)).await
    }

    fn hearings(&self) -> MutexGuard<'_, BTreeMap<Id, watch::Receiver<Progress>>> {
        self.hearings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
