//! What `audit` checks beyond the case file: by a policy, the reader's documents, models and receipts.

use anyhow::Result;
use futures::future::join_all;
use openverdict_api::Review;
use openverdict_audit::{Case, Policy, Report};
use openverdict_engine::Rescorer;
use openverdict_models::{gateway, local};
use openverdict_protocol::juror::{ModelPin, Reading};
use openverdict_review::{Likeness, OwnText, source_name};
use openverdict_sources::{Corpus, Snapshot, find_documents};
use tempfile::TempDir;

use crate::{
    cli::{args::Audit, context::Context},
    config, input,
    progress::Reporter,
    sources,
};

pub(crate) struct Further<'a> {
    args: &'a Audit,
    policy: Option<Policy>,
    /// Indexed afresh, so that nothing of the operator's goes into a search.
    documents: Option<(Snapshot, TempDir)>,
    reporter: Reporter,
}

impl<'a> Further<'a> {
    /// Adds the policy's ledgers to those that `args` trusts.
    pub(crate) fn of(cx: &Context, args: &'a mut Audit) -> Result<Self> {
        let mut policy = None;
        if let Some(path) = &args.policy {
            let refused = |cause: &dyn std::fmt::Display| {
                bad_input!("the policy {}: {cause}", path.display())
            };
            let read: Policy =
                input::text(path, config::MAX_BYTES)?.parse().map_err(|it| refused(&it))?;
            if read.ledger_keys().is_empty() && !read.logs.is_empty() {
                return Err(refused(&"none of its logs is an OpenVerdict ledger"));
            }
            args.trust.keys.extend(read.ledger_keys());
            policy = Some(read);
        }
        let mut documents = None;
        if args.recompute && !args.corpus.is_empty() {
            let folder = TempDir::new()?;
            documents = Some((
                Corpus::new(&args.corpus, folder.path()).scan().map_err(sources::explain)?,
                folder,
            ));
        }
        Ok(Self { args, policy, documents, reporter: cx.setup.reporter.clone() })
    }

    /// A review's draft and reports were not among its sources, though they lay in their folder.
    pub(crate) fn leave_out(&mut self, review: &Review) -> Result<()> {
        let Some((documents, _)) = &mut self.documents else { return Ok(()) };
        let own = OwnText::new("", review);
        let rest = documents.without(|url, title, text| {
            matches!(
                own.likeness(&source_name(url), title, text),
                Likeness::Copy | Likeness::Report
            )
        });
        if let Some(rest) = rest.map_err(sources::explain)? {
            *documents = rest;
        }
        Ok(())
    }

    pub(crate) fn args(&self) -> &'a Audit {
        self.args
    }

    pub(crate) async fn check(&self, report: &mut Report) -> Result<()> {
        self.policy.iter().for_each(|policy| report.apply(policy));
        if !self.args.corpus.is_empty() {
            let excerpted = report.case.as_ref().map(Case::excerpted).unwrap_or_default();
            report.compare_documents(
                &find_documents(&self.args.corpus, &excerpted).map_err(sources::explain)?,
            );
        }
        if self.args.recompute {
            openverdict_engine::recompute(report, self.documents.as_ref().map(|it| &it.0), self)
                .await?;
        }
        if self.args.online {
            fetch_receipts(report).await;
        }
        Ok(())
    }
}

#[async_trait::async_trait]
impl Rescorer for Further<'_> {
    async fn rescore(
        &self,
        pin: &ModelPin,
        statement: &str,
        readings: &[Reading],
    ) -> Result<Vec<Reading>, String> {
        let progress = |file: &str, done, size| self.reporter.download(file, done, size);
        local::rescore(pin, statement, readings, &progress).await.map_err(|error| error.to_string())
    }
}

async fn fetch_receipts(report: &mut Report) {
    let queries = report.receipt_queries();
    let asked = queries.iter().map(|query| gateway::receipt(&query.base_url, &query.request_id));
    for (query, receipt) in queries.iter().zip(join_all(asked).await) {
        let receipt = receipt.map_err(|error| error.to_string());
        report.corroborate(query, receipt.as_ref().map(Option::as_deref).map_err(String::as_str));
    }
}
