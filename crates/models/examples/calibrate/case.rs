//! One claim, taken through the protocol's own research, with no ledger.

use std::sync::Arc;

use anyhow::{Result, bail};
use openverdict_local_juror::{Scorer, reply};
use openverdict_protocol::claim::{Docket, Submission};
use openverdict_protocol::evidence::{EvidenceManifest, Fetched, Source};
use openverdict_protocol::juror::{
    Answer, Assignment, Backend, Bundle, Ending, Hit, Manifest, ModelPin, Need, Observation, Role,
    Run, Seen, SliceRequest,
};
use openverdict_protocol::text::Texts;
use openverdict_protocol::vote::{Outcome, Phase, Verdict};
use openverdict_protocol::{Hash, Id, PublicKey};
use openverdict_sources::{Corpus, Sources};

/// A line of a file of claims.
#[derive(serde::Deserialize)]
pub(crate) struct Claim {
    pub(crate) claim: String,
    criteria: Option<String>,
    pub(crate) label: Verdict,
}

/// What a jury certifies if its two stronger models vote so. Neither changes its vote in round two.
pub(crate) fn verdict(outcomes: &[Outcome]) -> Verdict {
    match outcomes {
        [Outcome::Yes, Outcome::Yes, ..] => Verdict::Yes,
        [Outcome::No, Outcome::No, ..] => Verdict::No,
        _ => Verdict::Unresolved,
    }
}

pub(crate) struct Case<'a> {
    corpus: &'a Corpus,
    docket: Docket,
    evidence: EvidenceManifest,
    texts: Texts,
}

impl<'a> Case<'a> {
    pub(crate) fn new(claim: &Claim, corpus: &'a Corpus, min_sites: u8) -> Result<Self> {
        let docket = Docket {
            deadline_ms: None,
            is_early: false,
            objection: None,
            attempt_id: Id::of_label(&claim.claim),
            submission: Submission::new(&claim.claim, claim.criteria.as_deref(), None, &[])?,
            min_sites,
            search_provider: corpus.provider().to_owned(),
            evidence_cutoff_ms: u64::MAX,
        };
        let mut texts = Texts::default();
        texts.insert(docket.submission.statement.clone());
        Ok(Self {
            corpus,
            evidence: EvidenceManifest::first(&docket, Vec::new(), 0),
            docket,
            texts,
        })
    }

    /// Round one for a seat of `model`. Its role makes no difference.
    pub(crate) async fn research(
        &self,
        model: &ModelPin,
        scorer: &mut dyn Scorer,
    ) -> Result<Bundle> {
        let Backend::Local(pin) = &model.backend else { bail!("the seat is not a local one") };
        let manifest = Manifest::standard(PublicKey([0; 32]), Role::Investigator, model.clone());
        let id = self.docket.attempt_id;
        let assignment = Assignment {
            position: 0,
            attempt_id: id,
            jury_seat_id: id,
            agent_profile_id: id,
            phase: Phase::One,
            evidence_root: Hash::ZERO,
            commit_deadline_ms: FAR_FUTURE_MS,
            multiplier: 1,
            manifest: Arc::new(manifest),
        };
        let mut run = Run::research(
            assignment,
            &self.docket,
            &self.evidence,
            &self.texts,
            openverdict_local_juror::guide,
        )?;
        while let Some(need) = run.need() {
            let seen = match need {
                Need::Reply(request) => {
                    let (content, readings) = reply(pin, &request.messages, scorer)?;
                    Seen::Reply(Answer::Local { content, readings }.into())
                }
                Need::Search { query, limit, .. } => self.search(query, limit).await?,
                Need::Slices(asked) => self.open(asked).await?,
                Need::Pages(_) => bail!("a new run asks for slices"),
            };
            run.feed(Observation { started_at_ms: 0, completed_at_ms: 0, seen }, &self.texts)?;
        }
        match run.ending() {
            Some(Ending::Voted(bundle)) => Ok(*bundle.clone()),
            other => bail!("a run failed: {other:?}"),
        }
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Seen> {
        let hits = self.corpus.search(query, limit).await?.into_iter();
        let hits = hits.map(|it| Hit {
            title: it.title,
            url: it.url,
            snippet: it.snippet,
            published_at: it.published_at,
            headings: it.headings,
        });
        Ok(Seen::Search(Fetched::Found(hits.collect())))
    }

    async fn open(&self, asked: Vec<SliceRequest>) -> Result<Seen> {
        let mut sources = Vec::new();
        for SliceRequest { url, span, .. } in asked {
            let page = self.corpus.open(&url).await?;
            let slice = Some(page.document.slice(span));
            sources.push(Fetched::Found(Source { slice, ..page.source(&url, 0) }));
        }
        Ok(Seen::Pages(sources))
    }
}

/// It is the evidence cutoff too.
const FAR_FUTURE_MS: u64 = 4_000_000_000_000;
