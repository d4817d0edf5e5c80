//! Takes a draft's claims through the court, but for those that it has decided already.
//!
//! A folder for each set of conditions has a file for each statement, which holds its claim's id,
//! and one for each question about a pronoun, which holds the answer.

use std::{
    collections::HashMap,
    fs,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use openverdict_api::{Review, ReviewedClaim};
use openverdict_engine::{Activity, Options, QueueStatus};
use openverdict_protocol::{Hash, Id, claim::Submission};
use openverdict_review::OpenReference;
use openverdict_sources::Sources;
use tokio::sync::OwnedSemaphorePermit;

use super::{Draft, Evidence, FOLDER, Pace, pronouns};
use crate::{CheckOptions, Court, Summary, conditions::Conditions, court::Save};

/// Nothing shows when the web has changed, so a result from it is used again only for this long.
const WEB_LIFETIME: Duration = Duration::from_hours(7 * 24);
/// After so many, the fault is not the claims'.
const MAX_FAILURES_IN_A_ROW: usize = 5;
/// At the default limit of calls to one host, more would only wait.
const HOSTED_JOBS: usize = 3;

/// A claim has been tried, or its result was found.
pub(crate) struct Step<'a> {
    pub(crate) index: usize,
    pub(crate) claim: &'a ReviewedClaim,
    pub(crate) is_reused: bool,
    pub(crate) done: usize,
    pub(crate) total: usize,
    pub(crate) left: Option<Duration>,
}

pub(crate) trait Observer: Sync {
    fn step(&self, step: Step);

    /// Asked before each trial, which holds any permit. An error stops the review.
    fn admit(&self) -> BoxFuture<'_, Result<Option<OwnedSemaphorePermit>>> {
        Box::pin(async { Ok(None) })
    }

    fn jury(&self) -> Box<dyn Fn(Activity) + Send + Sync> {
        Box::new(drop)
    }
}

impl<F: Fn(Step) + Sync> Observer for F {
    fn step(&self, step: Step) {
        self(step);
    }
}

pub(super) struct Trials<'a> {
    court: &'a Court,
    sources: Arc<dyn Sources>,
    terms: Options,
    options: &'a CheckOptions,
    observer: &'a dyn Observer,
    folder: PathBuf,
    is_fresh: bool,
    /// Why no more claims are tried.
    stop: OnceLock<String>,
}

/// A statement to try.
struct Task<'d> {
    statement: String,
    /// A pronoun in it that no model has been asked about.
    open: Option<&'d OpenReference>,
    /// The claims that make it.
    places: Vec<usize>,
}

impl Task<'_> {
    /// The pronoun stays if the answer is of no use.
    fn take_answer(&mut self, answer: &str) {
        let resolved = self.open.take().and_then(|open| open.statement(answer));
        if let Some(statement) = resolved.filter(|it| Submission::new(it, None, None, &[]).is_ok())
        {
            self.statement = statement;
        }
    }
}

impl<'a> Trials<'a> {
    pub(super) async fn run(
        court: &'a Court,
        draft: &Draft,
        Evidence { sources, words, warnings }: Evidence,
        options: &'a CheckOptions,
        pace: Pace,
        observer: &'a dyn Observer,
    ) -> Result<Review> {
        let terms =
            court.terms(&CheckOptions { out: None, ..options.clone().without_deadline() }).await?;
        let conditions = Conditions::of(court, &*sources, terms.min_sites).await?;
        let folder = court.home.folder.path.join(FOLDER).join(conditions.name());
        fs::create_dir_all(&folder)
            .map_err(|cause| anyhow!("cannot write {}: {cause}", folder.display()))?;
        let mut review =
            Review { searched: words, models: conditions.models, ..draft.review.clone() };
        review.warnings.extend(warnings);
        let trials = Self {
            court,
            sources,
            terms,
            options,
            observer,
            folder,
            is_fresh: pace.is_fresh,
            stop: OnceLock::new(),
        };
        trials.try_all(&mut review.claims, &draft.open, pace).await?;
        Ok(Review { reviewed_at: court.now(), ..review })
    }

    async fn try_all(
        &self,
        claims: &mut [ReviewedClaim],
        open: &[OpenReference],
        pace: Pace,
    ) -> Result<()> {
        let open: HashMap<_, _> = open.iter().map(|it| (it.claim, it)).collect();
        // A statement that a draft makes twice is tried once.
        let (mut tasks, mut known) = (Vec::<Task>::new(), HashMap::new());
        for (index, claim) in claims.iter().enumerate() {
            let mut task = Task {
                statement: claim.statement.clone(),
                open: open.get(&index).copied(),
                places: Vec::new(),
            };
            if let Some(answer) =
                task.open.and_then(|open| fs::read_to_string(self.path_of(&open.question())).ok())
            {
                task.take_answer(&answer);
            }
            let at = *known
                .entry((task.statement.clone(), task.open.map(|_| index)))
                .or_insert(tasks.len());
            tasks.extend((at == tasks.len()).then_some(task));
            tasks[at].places.push(index);
        }
        let (total, mut done) = (claims.len(), 0);
        let mut record = |task: &Task, outcome: &Result<ReviewedClaim, String>, is_reused, left| {
            for &index in &task.places {
                let claim = &mut claims[index];
                match outcome {
                    Ok(verdict) => {
                        *claim = ReviewedClaim { place: claim.place.clone(), ..verdict.clone() }
                    }
                    Err(cause) => claim.error = Some(cause.clone()),
                }
                done += 1;
                self.observer.step(Step { index, claim, is_reused, done, total, left });
            }
        };
        let mut untried = Vec::new();
        for task in tasks {
            match self.decided(&task).await {
                Some(verdict) => record(&task, &Ok(verdict), true, None),
                None => untried.push(task),
            }
        }
        if untried.is_empty() {
            return Ok(());
        }
        // The models load now, so that the time left is not reckoned with that.
        self.court.engine(self.sources.clone()).await?;
        let (jobs, count) = (self.jobs(pace).await?, untried.len());
        let (mut waiting, mut running, started) =
            (untried.into_iter(), FuturesUnordered::new(), Instant::now());
        let (mut tried, mut failures) = (0, 0);
        loop {
            for task in waiting.by_ref().take(jobs - running.len()) {
                running.push(self.try_task(task));
            }
            let Some((task, outcome)) = running.next().await else { return Ok(()) };
            (tried, failures) = (tried + 1, if outcome.is_ok() { 0 } else { failures + 1 });
            if let (Err(cause), MAX_FAILURES_IN_A_ROW) = (&outcome, failures) {
                self.stop.get_or_init(|| {
                    format!(
                        "it was not tried, since {failures} claims in a row had failed: {cause}"
                    )
                });
            }
            // The others that are under way are about half done.
            let pace = started
                .elapsed()
                .div_f64(tried as f64 + (jobs - 1).min(count - tried) as f64 / 2.0);
            record(&task, &outcome, false, Some(pace.mul_f64((count - tried) as f64)));
        }
    }

    async fn jobs(&self, pace: Pace) -> Result<usize> {
        let Court { jury, home, reporter, .. } = self.court;
        if let Some(jobs) = pace.jobs {
            return Ok(jobs.min(jury.capacity()));
        }
        // A host that does not answer is found out at the first launch.
        drop(jury.shake_hands(&home.stores, reporter).await);
        // Local models use every core already, and a second claim only slows them.
        let is_parallel = !jury.has_local_models() && self.court.estimator().takes_many()?;
        Ok(if is_parallel { HOSTED_JOBS } else { 1 })
    }

    fn path_of(&self, text: &str) -> PathBuf {
        self.folder.join(hex::encode(Hash::of(text).0))
    }

    /// The claim that was last opened for `statement`.
    fn kept(&self, statement: &str) -> Option<Id> {
        let path = self.path_of(statement);
        let age = path.metadata().and_then(|it| it.modified()).ok()?.elapsed().unwrap_or_default();
        let is_stale = self.options.corpus.is_empty() && age > WEB_LIFETIME;
        fs::read_to_string(path).ok().filter(|_| !is_stale && !self.is_fresh)?.parse().ok()
    }

    /// Its verdict, if it has one and its case still verifies.
    async fn decided(&self, task: &Task<'_>) -> Option<ReviewedClaim> {
        let id = self.kept(&task.statement).filter(|_| task.open.is_none())?;
        self.court.summary(id, None, Save::To(None)).await.ok()?.reviewed
    }

    async fn try_task<'d>(&self, mut task: Task<'d>) -> (Task<'d>, Result<ReviewedClaim, String>) {
        let outcome = self.try_one(&mut task).await;
        (task, outcome)
    }

    async fn try_one(&self, task: &mut Task<'_>) -> Result<ReviewedClaim, String> {
        let admitted = self.observer.admit().await;
        let _permit =
            admitted.map_err(|cause| self.stop.get_or_init(|| cause.to_string()).clone())?;
        if let Some(cause) = self.stop.get() {
            return Err(cause.clone());
        }
        if let Some(open) = task.open {
            task.take_answer(&self.ask(open).await.map_err(|cause| cause.to_string())?);
            // An edit nearby makes a new question, and seldom a new statement.
            if let Some(verdict) = self.decided(task).await {
                return Ok(verdict);
            }
        }
        let summary = self.hear(&task.statement).await.map_err(|cause| cause.to_string())?;
        match (summary.reviewed, summary.held_back) {
            (Some(verdict), _) => Ok(verdict),
            (None, Some(outage)) => {
                Err(self.stop.get_or_init(|| format!("no jury could sit: {outage}")).clone())
            }
            (None, None) => {
                let detail = summary.voids.into_iter().filter_map(|void| void.detail).next_back();
                Err(format!(
                    "its jury could not finish: {}",
                    detail.or(summary.reason).unwrap_or_default()
                ))
            }
        }
    }

    async fn ask(&self, open: &OpenReference) -> Result<String> {
        let engine = self.court.engine(self.sources.clone()).await?;
        let answer =
            pronouns::ask(&engine, &self.court.home.stores, open, self.observer.jury()).await?;
        fs::write(self.path_of(&open.question()), &answer)?;
        Ok(answer)
    }

    async fn hear(&self, statement: &str) -> Result<Summary> {
        let (court, sources) = (self.court, || self.sources.clone());
        let hear =
            |hearing| court.hear(hearing, self.options.wait, Save::To(None), self.observer.jury());
        let queued =
            self.kept(statement).map(|id| court.home.stores.queue.item(id)).transpose()?.flatten();
        if let Some((item, QueueStatus::Open)) = queued {
            let summary = hear(court.take_up(item, sources()).await?).await?;
            // The interruption itself may have cost it its certificate.
            if summary.reviewed.is_some() || summary.state.is_some_and(|it| !it.is_final()) {
                return Ok(summary);
            }
        }
        let submission = Submission::new(statement, None, None, &[])?;
        let hearing = court.submit(&submission, self.terms.clone(), sources()).await?;
        fs::write(self.path_of(statement), hearing.item.verification_id.to_string())?;
        hear(hearing).await
    }
}
