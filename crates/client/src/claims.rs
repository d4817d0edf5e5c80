//! Submitting claims, and reading about them.

use openverdict_api::{Accepted, ClaimPage, ClaimSummary, FactCheck, QueueEntry, schema::Moment};
use openverdict_protocol::{Id, canonical, claim::Submission, receipt::Receipt};

use crate::{
    Client, Error,
    http::{self, ANSWER_LIMIT, Repeat, TRANSFER_LIMIT},
};

const MAX_PAGE: usize = 200;

pub struct Request<'a> {
    pub submission: &'a Submission,
    pub not_before_ms: Option<u64>,
    pub evidence_cutoff_ms: Option<u64>,
    pub deadline_ms: Option<u64>,
    /// It is what makes a retry safe, so there always is one.
    pub idempotency_key: &'a str,
}

impl Client {
    /// A receipt for this very submission. Who signed it is for the caller to check.
    pub async fn submit(&self, request: Request<'_>) -> Result<Receipt, Error> {
        let Request { submission, not_before_ms, evidence_cutoff_ms, deadline_ms, idempotency_key } =
            request;
        let body = FactCheck {
            claim: submission.statement.clone(),
            resolution_criteria: Some(submission.resolution_criteria.clone()),
            text: submission.text.clone(),
            urls: Some(submission.urls.clone()),
            not_before: not_before_ms.map(Moment),
            evidence_cutoff: evidence_cutoff_ms.map(Moment),
            options: Some(submission.options.clone()).filter(|it| !it.is_empty()),
            source: submission.source.clone(),
            deadline: deadline_ms.map(Moment),
            webhook: None,
        };
        let request = || {
            let request = self.post("/fact-checks").header("Idempotency-Key", idempotency_key);
            request.json(&body).timeout(ANSWER_LIMIT)
        };
        let Accepted { receipt, .. } = http::json(Repeat::Harmless, request).await?;
        let promised = (receipt.promise.content_hash, receipt.promise.submission_hash);
        if promised != (submission.content_hash(), canonical::hash(submission)) {
            return Err(Error::malformed(&"its receipt is for another submission"));
        }
        Ok(receipt)
    }

    pub async fn queued(&self, id: Id) -> Result<QueueEntry, Error> {
        self.read(&format!("/fact-checks/queue/{id}")).await
    }

    /// The newest `limit` claims.
    pub async fn claims(&self, limit: usize) -> Result<Vec<ClaimSummary>, Error> {
        let mut claims = self.listed("&state=QUEUED", limit).await?;
        let on_ledger = self.listed("", limit).await?;
        // One may have left the queue between the two reads.
        claims.retain(|queued| on_ledger.iter().all(|it| it.claim_id != queued.claim_id));
        Ok(claims.into_iter().chain(on_ledger).take(limit).collect())
    }

    async fn listed(&self, filter: &str, limit: usize) -> Result<Vec<ClaimSummary>, Error> {
        let (mut claims, mut before) = (Vec::new(), String::new());
        while let left @ 1.. = limit.saturating_sub(claims.len()) {
            let path = format!("/claims?limit={}{filter}{before}", left.min(MAX_PAGE));
            let page: ClaimPage = self.read(&path).await?;
            let next = page.next.filter(|_| !page.claims.is_empty());
            claims.extend(page.claims.into_iter().take(left));
            let Some(next) = next else { break };
            before = format!("&before={next}");
        }
        Ok(claims)
    }

    /// The claim's case file as it stands, unaudited, if it has at most `limit` bytes.
    pub async fn case_file(&self, id: Id, limit: usize) -> Result<Vec<u8>, Error> {
        let request = || self.get(&format!("/claims/{id}/case")).timeout(TRANSFER_LIMIT);
        http::bytes(Repeat::Harmless, limit, request).await
    }
}
