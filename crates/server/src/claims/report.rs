//! A verdict with its reasons: the last round's votes, what each seat argued, and the evidence.

use axum::extract::State;
use openverdict_api::schema::{AssessmentWord, Hex32, OutcomeWord, RoleWord};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::Submission,
    evidence::Item,
    juror::{Assessment, Bundle, Role, RunRecord},
    rules::{Attempt, Certificate, Seat, SeatRun, Verification},
    slice::Location,
    vote::Outcome,
};
use openverdict_record::Reader;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    cache::{Key, Rendered},
    jury::EvidenceRoot,
    lookup::{attempt_of, is_dropped, queued_state},
    outcome::{Certified, Why},
};
use crate::{
    ApiError, App,
    extract::{Path, Query},
};

const FORMULA: &str = "The mean, over the last round, of each vote's probability that the claim is \
true: its confidence for YES, the rest for NO, and a half for UNSURE.";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ReportQuery {
    /// By default, the latest.
    #[param(minimum = 1, maximum = 255)]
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
    agents: Vec<SeatReport>,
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
struct SeatReport {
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
    params(("id" = Hex32, Path), ReportQuery),
    responses(
        (status = 200, description = "The report so far", body = Report),
        (status = 404, description = "`claim_not_found`, `attempt_not_found`"),
    ))]
pub(super) async fn report(
    State(app): State<App>,
    Path(id): Path<Id>,
    Query(ReportQuery { attempt }): Query<ReportQuery>,
) -> Result<Rendered, ApiError> {
    let key = Key::Report { id, attempt };
    if let Some(kept) = app.cache.get(key) {
        return Ok(Rendered(kept));
    }
    let mut reader = app.service.reader();
    let Some(verification) = app.service.find_claim(id).await? else {
        let queued = app.queued(id)?;
        let label = if is_dropped(&queued) { queued_state(&queued).as_str() } else { "PENDING" };
        let report = Report::empty(id, reader.submission(&queued.item.terms).await?, label);
        return Ok(app.cache.render(key, &report, false));
    };
    let submission = reader.submission(&verification.terms).await?;
    let attempt = attempt_of(&verification, attempt)?;
    let report = Report::read(&mut reader, &verification, attempt, submission).await?;
    Ok(app.cache.render(key, &report, verification.conclusion.is_some() && reader.is_whole()))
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
        let asked = reader.submission(&verification.terms).await?;
        let mut report = Self {
            why: Why::read(reader, verification, &asked, attempt).await?,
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
        let mut seat_report = SeatReport {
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
            seat_report.citations = (run.citations())
                .map(|(cited, checked)| Quote {
                    evidence_id: cited.evidence_id.clone(),
                    url: cited.url.clone(),
                    quote: cited.quote.clone(),
                    location: checked.location.clone(),
                })
                .collect();
            let Bundle { validated_output: output, audit, .. } = run;
            self.audit_bundle.add_run(seat, &audit);
            seat_report.evidence_ids = output.evidence_ids().cloned().collect();
            seat_report.evidence_ids.sort();
            seat_report.evidence_ids.dedup();
            seat_report.gonka_request_id = audit.gonka_request_id;
            seat_report.reasoning = output.reasoning;
            seat_report.public_reasoning_trace = (output.public_reasoning_trace.into_iter())
                .map(|it| Finding {
                    check: it.check,
                    evidence_ids: it.evidence_ids,
                    assessment: it.assessment,
                    finding: it.finding,
                })
                .collect();
        }
        self.agents.push(seat_report);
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

/// An index of the ids and hashes behind a report. The case file is what an audit takes.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct AuditBundle {
    version: u8,
    claim: Cited,
    #[serde(skip_serializing_if = "Option::is_none")]
    committee: Option<Committee>,
    evidence: Vec<EvidenceRoot>,
    /// The last round's, as with `reveals`.
    runs: Vec<RevealedRun>,
    run_approvals: Vec<RunApproval>,
    commitments: Vec<Committed>,
    reveals: Vec<Reveal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    certificate: Option<Certified>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Cited {
    /// The attempt's.
    #[schema(value_type = Hex32)]
    claim_id: Id,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Committee {
    #[schema(value_type = Vec<Hex32>)]
    agent_profile_ids: Vec<Id>,
    #[schema(value_type = Vec<Hex32>)]
    jury_seat_ids: Vec<Id>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RevealedRun {
    #[schema(value_type = Hex32)]
    run_id: Id,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    gonka_request_id: String,
    #[schema(value_type = Hex32)]
    prompt_hash: Hash,
    #[schema(value_type = Hex32)]
    input_hash: Hash,
    #[schema(value_type = Hex32)]
    output_hash: Hash,
    #[schema(value_type = Hex32)]
    tool_transcript_hash: Hash,
    #[schema(value_type = Hex32)]
    run_hash: Hash,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct RunApproval {
    #[schema(value_type = Hex32)]
    run_id: Id,
    #[schema(value_type = Hex32)]
    run_hash: Hash,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Committed {
    phase: u8,
    #[schema(value_type = Hex32)]
    jury_seat_id: Id,
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    #[schema(value_type = Hex32)]
    commitment: Hash,
    revealed: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Reveal {
    #[schema(value_type = Hex32)]
    run_id: Id,
    /// Whether it landed in the grace period.
    late: bool,
}

impl AuditBundle {
    fn empty(claim_id: Id) -> Self {
        Self {
            version: 1,
            claim: Cited { claim_id },
            committee: None,
            evidence: Vec::new(),
            runs: Vec::new(),
            run_approvals: Vec::new(),
            commitments: Vec::new(),
            reveals: Vec::new(),
            certificate: None,
        }
    }

    fn of(attempt: &Attempt, certificate: Option<&Certificate>) -> Self {
        let mut bundle = Self {
            committee: attempt.rounds.first().map(|round| Committee {
                agent_profile_ids: round.seats.iter().map(|it| it.agent.agent_profile_id).collect(),
                jury_seat_ids: round.seats.iter().map(|seat| seat.id).collect(),
            }),
            evidence: EvidenceRoot::all(attempt),
            certificate: certificate.map(Certified::of),
            ..Self::empty(attempt.attempt_id)
        };
        for SeatRun { phase, seat, run_id, .. } in attempt.runs() {
            let approval = seat.approval.map(|it| RunApproval { run_id, run_hash: it.run_hash });
            bundle.run_approvals.extend(approval);
            bundle.commitments.extend(seat.commitment.map(|commitment| Committed {
                phase: phase as u8,
                jury_seat_id: seat.id,
                agent_profile_id: seat.agent.agent_profile_id,
                commitment,
                revealed: seat.revealed.is_some(),
            }));
            let last = seat.revealed.filter(|_| phase as usize == attempt.rounds.len());
            bundle.reveals.extend(last.map(|revealed| Reveal { run_id, late: revealed.late }));
        }
        bundle
    }

    fn add_run(&mut self, seat: &Seat, record: &RunRecord) {
        self.runs.push(RevealedRun {
            run_id: record.run_id,
            agent_profile_id: seat.agent.agent_profile_id,
            gonka_request_id: record.gonka_request_id.clone(),
            prompt_hash: record.prompt_hash,
            input_hash: record.input_hash,
            output_hash: record.output_hash,
            tool_transcript_hash: record.tool_transcript_hash,
            run_hash: record.hash(),
        });
    }
}
