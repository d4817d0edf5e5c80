//! Takes one claim through the court, and times it.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use openverdict_engine::{Activity, QueueStatus};
use openverdict_protocol::{Id, time};
use openverdict_sources::Sources;

use super::{
    labelled::Labelled,
    notebook::{Notebook, Progress, Time, Tried},
};
use crate::{
    check_options::CheckOptions,
    court::{Court, Hearing, Save},
    summary::Summary,
};

pub(super) struct Runner<'a> {
    pub(super) court: &'a Court,
    pub(super) options: &'a CheckOptions,
    pub(super) sources: Arc<dyn Sources>,
    pub(super) wait: bool,
}

/// A wait lasts until the engine next reports anything.
#[derive(Default)]
struct Waits {
    since: Option<Instant>,
    total: Duration,
}

impl Runner<'_> {
    pub(super) async fn run(&self, claim: &Labelled, notebook: &mut Notebook) -> Result<Tried> {
        let carried_on = match notebook.progress(&claim.key) {
            Some(Progress::Submitted(id)) => self.carry_on(*id).await?.map(|it| (*id, it)),
            _ => None,
        };
        let (id, summary, time) = match carried_on {
            Some((id, summary)) => (id, summary, None),
            None => self.try_anew(claim, notebook).await?,
        };
        let now = time::iso(self.court.home.stores.clock.now_ms());
        let tried = Tried::of(id, summary, time, now);
        notebook.record(&claim.key, Progress::Ended(tried.clone()))?;
        Ok(tried)
    }

    async fn try_anew(
        &self,
        claim: &Labelled,
        notebook: &mut Notebook,
    ) -> Result<(Id, Summary, Option<Time>)> {
        let (started, terms) = (Instant::now(), self.court.terms(self.options).await?);
        let hearing = self.court.submit(&claim.submission, terms, self.sources.clone()).await?;
        let id = hearing.item.verification_id;
        notebook.record(&claim.key, Progress::Submitted(id))?;
        let (summary, waited) = self.hear(hearing).await?;
        // A relaunch that was held back counts too: keeping that result would keep the outage.
        if let Some(cause) = summary.held_back {
            bail!(
                "no jury could be launched: {cause}. The same command, without --fresh, carries on \
                 from this claim"
            );
        }
        let seconds = started.elapsed().saturating_sub(waited).as_secs_f64();
        Ok((id, summary, Some(Time { seconds, waiting_seconds: waited.as_secs_f64() })))
    }

    /// An interrupted claim, unless the interruption may have cost it its certificate.
    async fn carry_on(&self, id: Id) -> Result<Option<Summary>> {
        let summary = match self.court.home.stores.queue.item(id)? {
            Some((item, QueueStatus::Open)) => {
                note!("Resuming claim {id}");
                let hearing = self.court.take_up(item, self.sources.clone()).await?;
                Some(self.hear(hearing).await?.0)
            }
            _ => self.court.summary(id, None, Save::Nowhere).await.ok(),
        };
        Ok(summary.filter(|summary| summary.certificate.is_some()))
    }

    /// Also gives the time that it waited for its launches.
    async fn hear(&self, hearing: Hearing) -> Result<(Summary, Duration)> {
        let waits = Arc::<Mutex<Waits>>::default();
        let observed = waits.clone();
        let observer = move |activity| {
            let mut waits = observed.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = waits.since.take().map(|since| since.elapsed());
            waits.total += waited.unwrap_or_default();
            if let Activity::Waiting(reason) = activity {
                note!("Waiting: {reason}");
                waits.since = Some(Instant::now());
            }
        };
        let summary = self.court.hear(hearing, self.wait, Save::Nowhere, observer).await?;
        Ok((summary, waits.lock().unwrap_or_else(PoisonError::into_inner).total))
    }
}
