//! `doctor --live`: each hosted model's first exchange again, and real votes under a seat's rules.

use std::{fs, path::Path, sync::Arc, time::Instant};

use anyhow::{Result, anyhow, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use openverdict_engine::{DataFolder, Options, Stores, trial_vote};
use openverdict_models::Model;
use openverdict_protocol::{
    claim::Submission,
    juror::{Ending, Failure, FailureStatus, Observation, Seen},
    vote::{Outcome, Verdict},
};
use openverdict_sources::Sources;
use serde::Serialize;

use super::findings::Findings;
use crate::{
    check_options::CheckOptions,
    cli::{args::Doctor, commands::eval::labelled, context::Context},
    court::Court,
    jury::{Member, host_of},
    sources, text,
};

/// Invented, so that no model remembers it.
const STATEMENT: &str = "The Ostrel lighthouse was first lit in 1874.";
const PAGES: [(&str, &str); 3] = [
    (
        "harbour-board.txt",
        "The Ostrel lighthouse was first lit on 2 March 1874. Its tower is 31 metres tall.",
    ),
    (
        "coast-guide.txt",
        "Ships have had the light at Ostrel since 1874, when the lighthouse came into service.",
    ),
    (
        "town-history.txt",
        "Work on the Ostrel lighthouse began in 1871, after two wrecks on the reef.",
    ),
];

/// What came of one claim.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Vote {
    model: String,
    claim: String,
    label: Verdict,
    /// Absent if there was no valid ballot.
    outcome: Option<Outcome>,
    failure: Option<Failure>,
    seconds: f64,
    prompt_tokens: u32,
    completion_tokens: u32,
    /// What the model said in each call.
    replies: Vec<String>,
    mended: Vec<String>,
}

struct Trial<'a> {
    court: &'a Court,
    /// Holds the pages, which are no part of any claim.
    scratch: Stores,
    sources: Arc<dyn Sources>,
    terms: Options,
    claims: Vec<(Submission, Verdict)>,
}

pub(super) async fn try_models(
    cx: &Context,
    args: &Doctor,
    findings: &mut Findings,
) -> Result<Vec<Vote>> {
    let (court, folder) = (cx.court().await?, tempfile::tempdir()?);
    let is_asked = |it: &&Member| {
        host_of(&it.pin).is_some() && args.model.as_ref().is_none_or(|id| *id == it.pin.id)
    };
    let members: Vec<_> = court.jury.members.iter().filter(is_asked).collect();
    if let Some(id) = args.model.as_ref().filter(|_| members.is_empty()) {
        return Err(bad_input!("no hosted model is configured as {id:?}"));
    }
    let trial = Trial::new(&court, args, folder.path())?;
    // Whoever brings a corpus may have no use for the web.
    if args.corpus.is_empty()
        && let Ok(web) = sources::web(&court.config)
    {
        findings.add("search", web.probe().await.map_err(Into::into), |()| "it answers".into());
    }
    let mut votes = Vec::new();
    for member in members {
        let Ok(model) = court.jury.gateway(member).map(Arc::new) else { continue };
        if findings.add("host", trial.shake_hands(&*model).await, String::clone).is_none() {
            continue;
        }
        let asked =
            trial.claims.iter().map(|(claim, label)| trial.vote(model.clone(), claim, *label));
        let own: Vec<_> = stream::iter(asked).buffered(args.jobs.into()).try_collect().await?;
        findings.add("vote", judge(&member.pin.id, &own, args.claims.is_none()), String::clone);
        votes.extend(own);
    }
    if let Some(slowness) = court.estimator().slowness()? {
        findings.add("deadlines", Err::<(), _>(anyhow!(slowness)), |()| String::new());
    }
    Ok(votes)
}

impl<'a> Trial<'a> {
    fn new(court: &'a Court, args: &Doctor, folder: &Path) -> Result<Self> {
        let scratch = DataFolder::open(&folder.join("home"))?;
        let (claims, paths, min_sites) = match &args.claims {
            Some(path) => {
                let claims = labelled::read(path)?
                    .into_iter()
                    .take(args.limit.map_or(usize::MAX, |it| it as usize));
                let claims = claims.map(|it| (it.submission, it.label)).collect();
                (claims, args.corpus.clone(), CheckOptions::corpus(&args.corpus).sites())
            }
            None => {
                let pages = folder.join("pages");
                fs::create_dir(&pages)?;
                PAGES.iter().try_for_each(|(name, text)| fs::write(pages.join(name), text))?;
                (vec![(Submission::new(STATEMENT, None, None, &[])?, Verdict::Yes)], vec![pages], 2)
            }
        };
        let sources = match paths.is_empty() {
            true => sources::web(&court.config)?,
            false => Arc::new(sources::scan(
                &sources::corpus(&court.config, &paths, &scratch, &court.reporter)?,
                min_sites,
                &court.reporter,
            )?),
        };
        let mut terms = Options::default();
        (terms.min_sites, terms.deadline_multiplier) =
            (min_sites, court.config.deadlines.multiplier());
        Ok(Self { court, scratch: scratch.embedded_stores()?, sources, terms, claims })
    }

    async fn shake_hands(&self, model: &dyn Model) -> Result<String> {
        let (pin, stores) = (model.pin(), &self.court.home.stores);
        let made = model.handshake().await.map_err(|cause| anyhow!("{}: {cause}", pin.id))?;
        let made = made.ok_or_else(|| anyhow!("{} has no host", pin.id))?;
        let is_changed = stores.handshake(pin)?.is_some_and(|kept| kept.accepts != made.accepts);
        stores.keep_handshake(pin, &made)?;
        self.scratch.keep_handshake(pin, &made)?;
        let change = if is_changed {
            ". That has changed, so the next claim enrols its seats again"
        } else {
            ""
        };
        Ok(format!("{}{change}", text::pinned(&pin.id, &made.accepts)))
    }

    async fn vote(
        &self,
        model: Arc<dyn Model>,
        submission: &Submission,
        label: Verdict,
    ) -> Result<Vote> {
        let (pin, started) = (self.scratch.pinned(model.pin())?, Instant::now());
        let stores = self.scratch.clone();
        let (outcome, failure, mended, observations) =
            match trial_vote(stores, model, self.sources.clone(), submission, &self.terms).await? {
                Ending::Voted(run) => {
                    (Some(run.validated_output.outcome), None, run.mended, run.observations)
                }
                Ending::Failed(run) => (None, Some(run.failure), Vec::new(), run.observations),
            };
        let seconds = started.elapsed().as_secs_f64();
        let said = outcome.map_or("no vote", Outcome::as_str);
        note!("{}: {said} in {seconds:.0} s on {:?}", pin.id, submission.statement);
        let calls = || {
            observations.iter().filter_map(|Observation { seen, .. }| match seen {
                Seen::Reply(call) => Some(call),
                _ => None,
            })
        };
        let used = || calls().filter_map(|call| call.usage());
        Ok(Vote {
            replies: calls().filter_map(|call| Some(call.spoken(&pin).ok()?.0)).collect(),
            prompt_tokens: used().fold(0, |sum, it| sum.saturating_add(it.prompt_tokens)),
            completion_tokens: used().fold(0, |sum, it| sum.saturating_add(it.completion_tokens)),
            model: pin.id,
            claim: submission.statement.clone(),
            label,
            outcome,
            failure,
            seconds,
            mended,
        })
    }
}

/// A wrong vote is a fault only on the `is_plain` claim, which any juror should get right.
fn judge(model: &str, votes: &[Vote], is_plain: bool) -> Result<String> {
    let count = |test: &dyn Fn(&Vote) -> bool| votes.iter().filter(|it| test(it)).count();
    let valid = count(&|it| it.outcome.is_some());
    let decided = count(&|it| it.outcome.is_some_and(|it| it != Outcome::Unsure));
    let right = count(&|it| it.outcome.is_some_and(|vote| vote.as_str() == it.label.as_str()));
    let seconds = votes.iter().map(|it| it.seconds).sum::<f64>() / votes.len() as f64;
    let tally = format!(
        "{model} gave a valid ballot on {valid} of {} ({right} right, {} wrong, {} UNSURE), at {seconds:.0} s each",
        text::count(votes.len(), "claim"),
        count(&|it| it
            .outcome
            .is_some_and(|vote| vote != Outcome::Unsure && vote.as_str() != it.label.as_str())),
        valid - decided,
    );
    if let Some(Failure { status, message }) = votes.iter().find_map(|it| it.failure.as_ref()) {
        let cure = match status {
            FailureStatus::Timeout => {
                ". Raise `multiplier` in [deadlines], or set `research = \"guided\"`"
            }
            FailureStatus::InvalidSchema | FailureStatus::CitationInvalid => {
                ". Set `research = \"guided\"` or raise `max_output_tokens` in [[model]], or seat a larger model"
            }
            FailureStatus::ProviderError => "",
        };
        return Err(anyhow!("{tally}: {message}{cure}"));
    }
    ensure!(
        !is_plain || right == votes.len(),
        "{tally}, though two pages plainly say so. Seat a larger model"
    );
    Ok(tally)
}
