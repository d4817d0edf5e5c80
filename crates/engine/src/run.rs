//! One seat's run: what it needs is fetched, journalled, and only then fed to it.
//!
//! One model's first-round vote, under a seat's own rules but with no jury and no ledger.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use openverdict_models::{Model, local::guide};
use openverdict_protocol::{
    Hash, Id,
    claim::{Docket, Submission},
    evidence::{EvidenceManifest, Fetched},
    juror::{Answer, Assignment, Ending, Hit, Manifest, Need, Observation, Role, Run, Seen},
    rules::Ladder,
    versions::{Behaviour, Conversation},
    vote::Phase,
};
use openverdict_sources::Sources;

use crate::{Activity, Engine, Error, Options, Stores, Work, drive::Step, pages::Pages};

const FIRST_SEARCH_PAUSE: Duration = Duration::from_secs(1);
const MAX_SEARCH_PAUSE: Duration = Duration::from_secs(15);
/// A search is given up this long before the deadline, so that the record says why.
const SEARCH_MARGIN_MS: u64 = 1_000;

impl Engine {
    /// What `work` comes to, or [`Seen::Deadline`] if the deadline for its start comes first.
    pub(crate) async fn observe<F: Future<Output = Result<Seen, Error>>>(
        &self,
        not_before_ms: u64,
        deadline_for: impl FnOnce(u64) -> u64,
        work: impl FnOnce(u64) -> F,
    ) -> Result<Observation, Error> {
        // After a restart, the clock may have been set back behind the journal.
        self.sleep_past(not_before_ms.saturating_sub(1)).await;
        let started_at_ms = self.now_ms();
        let deadline_ms = deadline_for(started_at_ms);
        let seen = tokio::select! {
            biased;
            () = self.sleep_past(deadline_ms) => Seen::Deadline,
            seen = work(deadline_ms) => seen?,
        };
        if let Seen::Reply(call) = &seen
            && let Some(usage) = call.usage()
        {
            let tokens = u64::from(usage.prompt_tokens) + u64::from(usage.completion_tokens);
            self.report(Activity::Consumed { tokens });
        }
        Ok(Observation { started_at_ms, completed_at_ms: self.now_ms(), seen })
    }

    /// Gets a run what it needs from the outside.
    async fn meet(
        &self,
        need: Need<'_>,
        behaviour: Behaviour,
        model: impl FnOnce() -> Result<Arc<dyn Model>, Error>,
        pages: &Pages<'_>,
        deadline_ms: u64,
        report: impl Fn(Work) + Sync,
    ) -> Result<Seen, Error> {
        Ok(match need {
            Need::Reply(request) => {
                report(Work::Thinking);
                let (model, is_troubled) = (model()?, AtomicBool::new(false));
                let on_trouble = || {
                    if !is_troubled.swap(true, Ordering::Relaxed) {
                        report(Work::Retrying { until_ms: deadline_ms });
                    }
                };
                let call = self.ask(model.as_ref(), request, deadline_ms, &on_trouble).await;
                if is_troubled.into_inner() && !matches!(call.answer, Answer::Failed(_)) {
                    report(Work::Answered);
                }
                Seen::Reply(call)
            }
            Need::Search { query, intent, limit } => {
                report(Work::Searching { query: query.into(), intent });
                let hit = |hit| recorded_hit(hit, behaviour.conversation);
                Seen::Search(match self.search(pages, query, limit, deadline_ms).await? {
                    Ok(hits) => Fetched::Found(hits.into_iter().map(hit).collect()),
                    Err(cause) => {
                        self.note_search_outage(&cause)?;
                        Fetched::Error(cause)
                    }
                })
            }
            Need::Pages(urls) => {
                report(Work::Opening(urls.clone()));
                Seen::Pages(pages.whole(&urls).await?)
            }
            Need::Slices(requests) => {
                report(Work::Opening(requests.iter().map(|it| it.url.clone()).collect()));
                Seen::Pages(pages.slices(requests).await?)
            }
        })
    }

    /// Tries until the deadline, for as long as the trouble is of a kind that passes.
    async fn search(
        &self,
        pages: &Pages<'_>,
        query: &str,
        limit: usize,
        deadline_ms: u64,
    ) -> Result<Result<Vec<openverdict_sources::Hit>, String>, Error> {
        let (mut pause, mut trouble) = (FIRST_SEARCH_PAUSE, None);
        let tries = async {
            loop {
                match pages.search(query, limit).await? {
                    Err(openverdict_sources::Error::Outage { cause }) => {
                        if trouble.replace(cause.clone()).is_none() {
                            self.report(Activity::BadWeather(format!("{cause}; trying again")));
                        }
                    }
                    found => return Ok(found.map_err(|error| error.to_string())),
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(MAX_SEARCH_PAUSE);
            }
        };
        tokio::select! {
            biased;
            found = tries => found,
            () = self.sleep_past(deadline_ms.saturating_sub(SEARCH_MARGIN_MS)) => {
                Ok(Err(trouble.unwrap_or_else(|| "no answer came before the deadline".into())))
            }
        }
    }
}

pub(crate) fn recorded_hit(hit: openverdict_sources::Hit, conversation: Conversation) -> Hit {
    let headings = if conversation == Conversation::V1 { Vec::new() } else { hit.headings };
    Hit {
        title: hit.title,
        url: hit.url,
        snippet: hit.snippet,
        published_at: hit.published_at,
        headings,
    }
}

impl Step<'_> {
    /// Feeds `run` its journal, then live answers, until it ends.
    pub(crate) async fn finish(
        &self,
        mut run: Run,
        seat: usize,
        assignment: &Assignment,
    ) -> Result<Ending, Error> {
        let journal = &self.engine.stores.journal;
        let slot = self.engine.stores.slot(self.verification.id, assignment.run_id());
        let mut journalled = journal.read(slot).await?.into_iter();
        let (mut position, mut latest_ms) = (0, 0);
        while let Some(need) = run.need() {
            let observation = match journalled.next() {
                Some(observation) => observation,
                None => {
                    let work = |deadline_ms| {
                        self.meet(need, run.behaviour(), seat, assignment, deadline_ms)
                    };
                    let deadline_for = |start_ms| run.deadline_ms(start_ms);
                    let live = self.engine.observe(latest_ms, deadline_for, work).await?;
                    journal.append(slot, position, &live).await?
                }
            };
            // Another process may have journalled pages that this one never fetched.
            self.pages.recall(observation.sources().collect()).await?;
            (position, latest_ms) = (position + 1, observation.completed_at_ms);
            run.feed(observation, &self.pages.texts())?;
        }
        // After a step of the clock, the claim's time resumes from its last entry.
        self.engine.sleep_past(latest_ms.saturating_sub(1)).await;
        Ok(run.ending().expect("a run that needs nothing has ended").clone())
    }

    async fn meet(
        &self,
        need: Need<'_>,
        behaviour: Behaviour,
        seat: usize,
        assignment: &Assignment,
        deadline_ms: u64,
    ) -> Result<Seen, Error> {
        // An independent seat could read what the operator's seats look at, and follow them.
        let mut jury = self.attempt.rounds.iter().flat_map(|round| &round.seats);
        let is_discreet = assignment.manifest.independent.is_none()
            && jury.any(|seat| seat.agent.profile.independent);
        let report = |work| {
            let is_research = matches!(work, Work::Searching { .. } | Work::Opening(_));
            let work = if is_discreet && is_research { Work::Thinking } else { work };
            self.engine.report(Activity::Working { seat, work });
        };
        let model = || self.model(&assignment.manifest);
        self.engine.meet(need, behaviour, model, self.pages, deadline_ms, report).await
    }
}

/// It uses the handshake that `stores` has kept, and leaves the pages there. Submitted URLs are not fetched.
pub async fn trial_vote(
    stores: Stores,
    model: Arc<dyn Model>,
    sources: Arc<dyn Sources>,
    submission: &Submission,
    options: &Options,
) -> Result<Ending, Error> {
    let pin = stores.pinned(model.pin())?;
    let manifest = Manifest::standard(stores.keys.juror().public(), Role::Investigator, pin);
    let engine = Engine::unchecked(stores, vec![model.clone()], sources);
    let now_ms = engine.now_ms();
    let id = Id::of_label(&format!("trial:{now_ms}"));
    let docket = Docket {
        attempt_id: id,
        submission: submission.clone(),
        objection: None,
        min_sites: options.min_sites,
        search_provider: engine.search_provider().into(),
        evidence_cutoff_ms: now_ms,
        deadline_ms: None,
        is_early: false,
    };
    let (pages, ladder) =
        (Pages::new(&engine, None), Ladder::STANDARD.times(options.deadline_multiplier));
    let evidence = EvidenceManifest::first(&docket, Vec::new(), now_ms);
    for text in [&submission.statement].into_iter().chain(&submission.text) {
        pages.texts().insert(text.clone());
    }
    let assignment = Assignment {
        attempt_id: id,
        jury_seat_id: id,
        agent_profile_id: id,
        position: 0,
        phase: Phase::One,
        evidence_root: Hash(id.0),
        commit_deadline_ms: now_ms + ladder.first.commit_ms,
        multiplier: ladder.multiplier(),
        manifest: manifest.into(),
    };
    let mut run = Run::research(assignment, &docket, &evidence, &pages.texts(), guide)?;
    let mut latest_ms = 0;
    while let Some(need) = run.need() {
        let work = |deadline_ms| {
            engine.meet(need, run.behaviour(), || Ok(model.clone()), &pages, deadline_ms, drop)
        };
        let observation = engine.observe(latest_ms, |start| run.deadline_ms(start), work).await?;
        latest_ms = observation.completed_at_ms;
        run.feed(observation, &pages.texts())?;
    }
    Ok(run.ending().expect("a run that needs nothing has ended").clone())
}
