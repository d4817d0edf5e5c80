//! Where the tools' claims go: to a server if one is named, else to a jury in this process.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use openverdict_engine::{Activity, Engine, Ticket};
use openverdict_protocol::{Id, claim::Submission, rules::Event};
use tokio::{
    sync::{OnceCell, mpsc, watch},
    time::timeout,
};

use super::shapes::{Audited, CheckInput, Standing};
use crate::{
    args::{Mcp, Timing, instant_ms},
    cases,
    hearing::{self, Note},
    remote::{self, Server},
    research,
    setup::{Court, Setup},
    show::{self, summary::Summary},
};

/// A caller in a loop could otherwise spend tokens without end.
const MAX_RUNNING: usize = 8;

/// Progress, in our own words alone.
pub(super) type Steps = mpsc::UnboundedSender<String>;

pub(super) struct Docket {
    setup: Setup,
    args: Mcp,
    /// These are opened on first use, so that a fault in them reaches the caller as a tool's error.
    server: OnceCell<Server>,
    court: OnceCell<Court>,
    engine: OnceCell<Engine>,
    hearings: Mutex<BTreeMap<Id, watch::Receiver<Hearing>>>,
}

/// A claim that this process has taken on.
#[derive(Clone)]
enum Hearing {
    Running(String),
    Unlaunched(String),
    Stopped(String),
    /// With what held a relaunch back.
    Over(Option<String>),
}

impl Docket {
    pub(super) fn new(setup: Setup, args: Mcp) -> Result<Self> {
        if setup.server.is_some() && (!args.corpus.paths.is_empty() || args.min_sites.is_some()) {
            return Err(bad_input!("a server chooses its own --corpus and --min-sites"));
        }
        let (server, court, engine, hearings) = Default::default();
        Ok(Self { setup, args, server, court, engine, hearings })
    }

    pub(super) async fn submit(&self, input: &CheckInput) -> Result<Id> {
        let (criteria, text) = (input.criteria.as_deref(), input.text.as_deref());
        let submission = Submission::new(&input.claim, criteria, text, &input.urls)?;
        let instant = |field, given: &Option<String>| {
            given.as_deref().map(instant_ms).transpose().map_err(|cure| anyhow!("{field}: {cure}"))
        };
        let timing = Timing {
            not_before: instant("notBefore", &input.not_before)?,
            evidence_cutoff: instant("evidenceCutoff", &input.evidence_cutoff)?,
        };
        match self.server().await? {
            Some(server) => {
                Ok(server.submit(&self.setup, &submission, timing, None, None).await?.id)
            }
            None => self.launch(&submission, timing).await,
        }
    }

    pub(super) async fn find(&self, name: &str) -> Result<Id> {
        let whole = cases::require_id_prefix(name)?.parse().ok();
        let own = whole.filter(|id| self.hearings().contains_key(id));
        match (&self.setup.server, own) {
            (Some(client), _) => remote::find(client, name).await,
            (None, Some(id)) => Ok(id),
            (None, None) => cases::find(&self.setup.home_with_ledger()?, name).await,
        }
    }

    /// The claim once it has ended, or `patience` has run out.
    pub(super) async fn standing(
        &self,
        id: Id,
        patience: Duration,
        steps: Steps,
    ) -> Result<Standing> {
        let Some(server) = self.server().await? else {
            return Ok(Standing::of(id, &self.own_summary(id, patience, steps).await?, true));
        };
        let follow = server.follow(id, |event| {
            remote::feed::milestone(event)
                .into_iter()
                .for_each(|step| drop(steps.send(step.into())));
        });
        timeout(patience, follow).await.unwrap_or(Ok(()))?;
        let summary = server.summary(&self.setup, id, &self.args.trust, None).await?;
        Ok(Standing::of(id, &summary, server.is_trusted))
    }

    /// The caller may be repeating a page, so it can have nothing fetched, and no other file read.
    pub(super) async fn audit(&self, name: &str) -> Result<Audited> {
        let path = Path::new(name);
        let is_case_file = path.extension().is_some_and(|it| it == "ovcase") && path.is_file();
        let is_id = cases::require_id_prefix(name).is_ok() && !path.exists();
        ensure!(
            (is_case_file || is_id) && !crate::input::is_url(name),
            "case: give a claim's id, or the path of a .ovcase file"
        );
        Ok(Audited::of(&cases::audit(&self.setup, name, &self.args.trust).await?))
    }

    async fn launch(&self, submission: &Submission, timing: Timing) -> Result<Id> {
        let (court, corpus) = (self.court().await?, &self.args.corpus.paths);
        let min_sites = self.args.min_sites.unwrap_or_else(|| research::default_min_sites(corpus));
        let load = async || court.engine(court.sources(corpus, min_sites)?).await;
        let engine = self.engine.get_or_try_init(load).await?;
        let running = self.hearings().values().filter(|it| it.borrow().is_running()).count();
        ensure!(
            running < MAX_RUNNING.min(court.jury.capacity()),
            "{running} claims are under way; wait for one with `status`"
        );

        let mut options = court.default_options()?;
        (options.min_sites, options.note) =
            (min_sites, serde_json::to_string(&Note::new(corpus, None)?)?);
        let ticket = engine.submit(submission, timing.on(options)).await?;
        let (id, held) =
            (ticket.verification_id, hearing::hold(&court.home, ticket.verification_id)?);
        let (tell, hearing) = watch::channel(Hearing::Running("Waiting for its launch".into()));
        self.hearings().insert(id, hearing);
        let engine = engine.clone().under(held.lease());
        tokio::spawn(async move {
            hear(engine, &ticket, Arc::new(tell)).await;
            drop(held);
        });
        Ok(id)
    }

    async fn own_summary(&self, id: Id, patience: Duration, steps: Steps) -> Result<Summary> {
        let (court, hearing) = (self.court().await?, self.hearings().get(&id).cloned());
        let Some(mut hearing) = hearing else { return court.summary(id, None, None).await };
        let ended = hearing.wait_for(|hearing| match hearing {
            Hearing::Running(step) => steps.send(step.clone()).is_err(),
            _ => true,
        });
        // Either way, what it says now is what counts.
        drop(timeout(patience, ended).await);
        let (now, key) = (hearing.borrow().clone(), court.home.ledger_key());
        match now {
            Hearing::Unlaunched(reason) => Ok(Summary::unlaunched(key, reason)),
            Hearing::Stopped(cause) => Err(anyhow!("its jury stopped: {cause}")),
            Hearing::Over(held_back) => court.summary(id, held_back, None).await,
            Hearing::Running(_)
                if court.home.stores.ledger.find(&id.to_string(), 1).await?.is_empty() =>
            {
                Ok(Summary::queued(id, key))
            }
            Hearing::Running(_) => Ok(court.summary(id, None, None).await?.under_way()),
        }
    }

    async fn server(&self) -> Result<Option<&Server>> {
        let Some(client) = &self.setup.server else { return Ok(None) };
        let connect = || Server::connect(&self.setup, client, &self.args.trust.keys);
        self.server.get_or_try_init(connect).await.map(Some)
    }

    async fn court(&self) -> Result<&Court> {
        self.court.get_or_try_init(async || self.setup.court().await).await
    }

    fn hearings(&self) -> MutexGuard<'_, BTreeMap<Id, watch::Receiver<Hearing>>> {
        self.hearings.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Hearing {
    fn is_running(&self) -> bool {
        matches!(self, Self::Running(_))
    }
}

async fn hear(engine: Engine, ticket: &Ticket, tell: Arc<watch::Sender<Hearing>>) {
    let teller = tell.clone();
    let engine = engine.with_observer(move |activity| {
        if let Activity::Ledger(Event::PhaseChanged { new_phase, .. }) = activity {
            teller.send_replace(Hearing::Running(format!(
                "Stage: {}",
                show::words(new_phase.as_str())
            )));
        }
    });
    tell.send_replace(match hearing::settle(&engine, ticket, false).await {
        Ok(outcome) if outcome.verification.is_some() => Hearing::Over(outcome.held_back),
        Ok(outcome) => Hearing::Unlaunched(outcome.held_back.unwrap_or_default()),
        Err(cause) => Hearing::Stopped(cause.to_string()),
    });
}
