//! A verdict with its reasons: the last round's votes, what each seat argued, and the evidence.

use axum::extract::State;
use openverdict_api::schema::{AssessmentWord, Hex32, OutcomeWord, RoleWord};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::Submission,
    evidence::Item,
    juror::{Assessment, Bundle, Role},
    rules::{Attempt, SeatRun, Verification},
    slice::Location,
    vote::Outcome,
};
use openverdict_record::Reader;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    audit_bundle::AuditBundle,
    finals::{Key, Rendered},
    lookup::attempt_of,
    outcome::Why,
    queue::{is_dropped, queued_state},
};
use crate::{
    ApiError, App,
    extract::{Path, Query},
};

const FORMULA: &str = "The mean, over the last round, of each vote's probability that the claim is \
true: its confidence for YES, the rest for NO, and a half for UNSURE.";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Which {
    /// By default, the latest.
    #[param(minimum = 1, maximum = 3)]
    attempt: Option<u8>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Report {
    #[schema(value_type = Hex32)]
    claim_id: Id,
    statement: String,
    submitted_urls: Vec<String>,
    /// YES, NO or UNRESOLVED. With no certificate: PENDING, VOIDED, GAVE_UP, CANCELLED or EXPIRED.
    label: &'static str,
    /// Present once there is a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Why>,
    /// From 0 to 100.
    truth_score: Option<f64>,
    truth_score_formula: &'static str,
    /// Those revealed so far, as with `agents`.
    final_round_votes: Vec<FinalVote>,
    agents: Vec<Argued>,
    /// What the last freeze holds.
    evidence: Vec<Evidence>,
    /// If it is UNRESOLVED, the first hundred files of the corpus that no juror could read.
    unread: Vec<Unread>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    evidence_root: Option<Hash>,
    audit_bundle: AuditBundle,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct FinalVote {
    #[schema(value_type = Hex32)]
    jury_seat_id: Id,
    #[schema(value_type = OutcomeWord)]
    outcome: Outcome,
    confidence_bps: u16,
    /// The rules take no reveal that does not match its commitment.
    valid: bool,
}

/// The vote is the ledger's. The rest is empty if an independent seat did not publish the run
/// that it committed to.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Argued {
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    run_id: Id,
    #[schema(value_type = Hex32)]
    owner: PublicKey,
    model_id: String,
    #[schema(value_type = RoleWord)]
    role: Role,
    #[schema(value_type = OutcomeWord)]
    outcome: Outcome,
    confidence_bps: u16,
    gonka_request_id: String,
    evidence_ids: Vec<String>,
    reasoning: String,
    public_reasoning_trace: Vec<Finding>,
    citations: Vec<Quote>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Finding {
    check: String,
    evidence_ids: Vec<String>,
    #[schema(value_type = AssessmentWord)]
    assessment: Assessment,
    finding: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Quote {
    evidence_id: String,
    url: String,
    /// Empty if it was not found on the page.
    quote: String,
    #[schema(value_type = QuoteLocation)]
    location: Location,
}

/// Where a quote starts in its file. Each part is absent if the file has no such thing.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes `Location`")]
struct QuoteLocation {
    page: Option<u32>,
    slide: Option<u32>,
    sheet: Option<String>,
    row: Option<u32>,
    /// Those above it, outermost first.
    headings: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
struct Unread {
    url: String,
    reason: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Evidence {
    evidence_id: String,
    source_url: String,
    /// The hash of its canonical text, which is a blob unless it is a document of a corpus.
    #[schema(value_type = Hex32)]
    blob_id: Hash,
    /// The hash of its bytes as they were fetched.
    #[schema(value_type = Hex32)]
    content_hash: Hash,
}

/// A claim's verdict, with each revealed vote of its last round and the reasons for it.
#[utoipa::path(get, path = "/api/claims/{id}/report", tag = "claims", operation_id = "claim_report",
    params(("id" = Hex32, Path), Which),
    responses(
        (status = 200, description = "The report so far", body = Report),
        (status = 404, description = "`claim_not_found`, `attempt_not_found`"),
    ))]
pub(super) async fn report(
    State(app): State<App>,
    Path(id): Path<Id>,
    Query(Which { attempt }): Query<Which>,
) -> Result<Rendered, ApiError> {
    let key = Key::Report { id, attempt };
    if let Some(kept) = app.finals.get(key) {
        return Ok(Rendered(kept));
    }
    let mut reader = app.service.reader();
    let Some(verification) = app.service.find_claim(id).await? else {
        let queued = app.queued(id)?;
        let label = if is_dropped(&queued) { queued_state(&queued).as_str() } else { "PENDING" };
        let report = Report::empty(id, reader.submission(&queued.ticket.terms).await?, label);
        return Ok(app.finals.render(key, &report, false));
    };
    let submission = reader.submission(&verification.terms).await?;
    let attempt = attempt_of(&verification, attempt)?;
    let report = Report::read(&mut reader, &verification, attempt, submission).await?;
    Ok(app.finals.render(key, &report, verification.conclusion.is_some() && reader.is_whole()))
}

impl Report {
    fn empty(claim_id: Id, submission: Submission, label: &'static str) -> Self {
        Self {
            claim_id,
            statement: submission.statement,
            submitted_urls: submission.urls,
            label,
            why: None,
            truth_score: None,
            truth_score_formula: FORMULA,
            final_round_votes: Vec::new(),
            agents: Vec::new(),
            evidence: Vec::new(),
            unread: Vec::new(),
            evidence_root: None,
            audit_bundle: AuditBundle::empty(claim_id),
        }
    }

    async fn read(
        reader: &mut Reader<'_>,
        verification: &Verification,
        attempt: &Attempt,
        submission: Submission,
    ) -> Result<Self, ApiError> {
        let is_latest = attempt.number == verification.attempt().number;
        let label = match (is_latest, &verification.conclusion) {
            (false, _) => "VOIDED",
            (true, None) => "PENDING",
            (true, Some(_)) => verification.state().as_str(),
        };
        let certificate = verification.certificate().filter(|_| is_latest);
        let frozen = attempt.evidence.last();
        let manifest = reader.evidence(attempt).await?;
        let unread = reader.unread(attempt, manifest.as_ref()).await?;
        let unread = unread.into_iter().flat_map(|unread| unread.files);
        let mut report = Self {
            why: Why::read(reader, verification, attempt).await?,
            unread: unread.map(|it| Unread { url: it.url, reason: it.reason }).collect(),
            truth_score: certificate.and_then(|it| Some(f64::from(it.truth_score_bps?) / 100.0)),
            evidence: manifest.into_iter().flat_map(|it| it.items).map(Evidence::of).collect(),
            evidence_root: frozen.map(|frozen| frozen.root),
            audit_bundle: AuditBundle::of(attempt, certificate),
            ..Self::empty(verification.id, submission, label)
        };
        let last_phase = attempt.rounds.last().map(|round| round.phase);
        let last = attempt.runs().filter(|run| Some(run.phase) == last_phase);
        for run in last.collect::<Vec<_>>() {
            report.add(run, reader.run(run.seat).await?);
        }
        Ok(report)
    }

    fn add(&mut self, SeatRun { seat, run_id, .. }: SeatRun, run: Option<Bundle>) {
        let Some(revealed) = seat.revealed else { return };
        let (outcome, confidence_bps) = (revealed.vote.outcome, revealed.vote.confidence_bps);
        let vote = FinalVote { jury_seat_id: seat.id, outcome, confidence_bps, valid: true };
        self.final_round_votes.push(vote);
        let mut argued = Argued {
            agent_profile_id: seat.agent.agent_profile_id,
            run_id,
            owner: seat.agent.profile.owner,
            model_id: seat.agent.profile.model_id.clone(),
            role: seat.agent.profile.role,
            outcome,
            confidence_bps,
            gonka_request_id: String::new(),
            evidence_ids: Vec::new(),
            reasoning: String::new(),
            public_reasoning_trace: Vec::new(),
            citations: Vec::new(),
        };
        if let Some(run) = run {
            argued.citations = (run.citations())
                .map(|(cited, checked)| Quote {
                    evidence_id: cited.evidence_id.clone(),
                    url: cited.url.clone(),
                    quote: cited.quote.clone(),
                    location: checked.location.clone(),
                })
                .collect();
            let Bundle { validated_output: output, audit, .. } = run;
            self.audit_bundle.add_run(seat, &audit);
            argued.evidence_ids = output.evidence_ids().cloned().collect();
            argued.evidence_ids.sort();
            argued.evidence_ids.dedup();
            argued.gonka_request_id = audit.gonka_request_id;
            argued.reasoning = output.reasoning;
            argued.public_reasoning_trace = (output.public_reasoning_trace.into_iter())
                .map(|it| Finding {
                    check: it.check,
                    evidence_ids: it.evidence_ids,
                    assessment: it.assessment,
                    finding: it.finding,
                })
                .collect();
        }
        self.agents.push(argued);
    }
}

impl Evidence {
    fn of(Item { evidence_id, source, .. }: Item) -> Self {
        Self {
            evidence_id,
            source_url: source.source_url,
            blob_id: source.canonical_hash,
            content_hash: source.content_hash,
        }
    }
}
