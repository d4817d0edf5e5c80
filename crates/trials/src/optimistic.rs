//! Opens an optimistic claim in one call, which the command line does in two.

use openverdict_engine::{Error, Options, Stores};
use openverdict_protocol::{Id, claim::Submission, rules::Optimistic, vote::Outcome};
use openverdict_sources::Sources;

#[async_trait::async_trait]
pub trait OpenOptimistic {
    async fn open_optimistic(
        &self,
        submission: &Submission,
        sources: &dyn Sources,
        options: Options,
        terms: Optimistic,
        outcome: Option<Outcome>,
    ) -> Result<Id, Error>;
}

#[async_trait::async_trait]
impl OpenOptimistic for Stores {
    async fn open_optimistic(
        &self,
        submission: &Submission,
        sources: &dyn Sources,
        options: Options,
        terms: Optimistic,
        outcome: Option<Outcome>,
    ) -> Result<Id, Error> {
        let item = self.queue_optimistic(submission, sources, options, terms, outcome).await?;
        self.open_queued(&item, outcome).await.map(|()| item.verification_id)
    }
}
