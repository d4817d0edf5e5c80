//! A claim as it stands.

use axum::extract::State;
use openverdict_api::schema::{Flag, Hex32, Mist, OutcomeWord};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::{ClaimState, Submission},
    debate,
    rules::{Attempt, Stage, Terms, Verification},
    vote::Outcome,
};
use openverdict_record::Reader;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    cache::{Key, Rendered},
    case::Recomputed,
    chain::ChainPlaces,
    jury::{AttemptChain, Commitment, Debate, EvidenceRoot, RoundSeats, SeatConduct, Turn},
    lookup::{attempt_of, is_dropped, queued_state},
    outcome::{Appealed, Certified, Challenged, Funds, PayoutTicket, Why},
};
use crate::{
    ApiError, App,
    extract::{Path, Query},
    frame::Client,
};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Detail {
    /// By default, the latest.
    #[param(minimum = 1, maximum = 255)]
    attempt: Option<u8>,
    /// Also audits the claim's case file.
    #[param(inline)]
    verify: Option<Flag>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Claim {
    /// The verification's id, in every attempt.
    #[schema(value_type = Hex32)]
    claim_id: Id,
    /// 1 direct, 2 optimistic.
    mode: u8,
    /// The attempt's: 0 CREATED, 1 PROPOSED, 2 CHALLENGED, 3 REVIEW_REQUESTED, 4 COMMIT_1,
    /// 5 REVEAL_1, 6 DISCUSSION, 7 COMMIT_2, 8 REVEAL_2, 9 FINALIZED_UNCHALLENGED,
    /// 10 FINALIZED_REVIEWED, 11 UNRESOLVED, 12 CANCELLED, 13 VOIDED, 14 TOO_EARLY, 15 PROVISIONAL.
    state: u8,
    /// The verification's. Only QUEUED, OPEN, PROPOSED, PROVISIONAL and TOO_EARLY can change.
    #[schema(value_type = String, pattern = "^(QUEUED|OPEN|PROPOSED|PROVISIONAL|TOO_EARLY|YES|NO|ANSWERED|UNRESOLVED|GAVE_UP|CANCELLED|EXPIRED)$")]
    status: ClaimState,
    /// Present once there is a result.
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<Why>,
    /// Empty if whoever opened the claim did not publish it.
    statement: String,
    resolution_criteria: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    submitted_urls: Vec<String>,
    /// A vote for the first is `OPTION_1`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    options: Vec<String>,
    /// The only page that jurors may cite.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    /// The option that was certified.
    #[serde(skip_serializing_if = "Option::is_none")]
    answer: Option<String>,
    /// What a jury decided, while that can be appealed. There is no `result` until it is final.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, pattern = "^(YES|NO|ANSWERED|UNRESOLVED|TOO_EARLY)$")]
    provisional_result: Option<ClaimState>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provisional_answer: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    appeals: Vec<Appealed>,
    /// Of the statement, criteria, options and source.
    #[schema(value_type = Hex32)]
    content_hash: Hash,
    min_sites: u8,
    search_provider: String,
    funds: Funds,
    deadlines: Deadlines,
    /// Absent until it is on the ledger, as are `creator` and `attemptChain`.
    #[serde(skip_serializing_if = "Option::is_none")]
    opened_at_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    creator: Option<PublicKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<OutcomeWord>)]
    proposed_outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Hex32>)]
    proposer: Option<PublicKey>,
    #[serde(skip_serializing_if = "Option::is_none")]
    challenge: Option<Challenged>,
    evidence_roots: Vec<EvidenceRoot>,
    /// The seats of both rounds.
    commitments: Vec<Commitment>,
    rounds: Vec<RoundSeats>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<Turn>)]
    deliberation: Vec<debate::Turn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    debate_converged_after_exchange: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempt_chain: Option<AttemptChain>,
    discharges: Vec<SeatConduct>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Certified>,
    payouts: Vec<PayoutTicket>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verification: Option<Recomputed>,
    /// Present on Sui.
    #[serde(skip_serializing_if = "Option::is_none")]
    sui: Option<ChainPlaces>,
    /// Why a claim that someone else opened on Sui gets no jury from this server.
    #[serde(skip_serializing_if = "Option::is_none")]
    not_heard: Option<String>,
}

/// Each is given once it is fixed.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Deadlines {
    evidence_cutoff_ms: u64,
    /// True while a claim that named no cutoff is queued. It is set again when the claim leaves the queue.
    evidence_cutoff_is_provisional: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_before_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    challenge_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    appeal_deadline_ms: Option<u64>,
    /// The last instant that the question is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    question_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_commit_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    first_reveal_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    discussion_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_commit_deadline_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    second_reveal_deadline_ms: Option<u64>,
}

/// A claim, from its acceptance on. The id of any of its attempts finds it.
#[utoipa::path(get, path = "/api/claims/{id}", tag = "claims", operation_id = "show_claim",
    params(("id" = Hex32, Path), Detail),
    responses(
        (status = 200, description = "The claim", body = Claim),
        (status = 404, description = "`claim_not_found`, `attempt_not_found`"),
        (status = 503, description = "`busy`"),
    ))]
pub(super) async fn show(
    State(app): State<App>,
    client: Client,
    Path(id): Path<Id>,
    Query(Detail { attempt, verify }): Query<Detail>,
) -> Result<Rendered, ApiError> {
    let is_verified = Flag::is_on(verify);
    let key = Key::Claim { id, attempt, is_verified };
    if let Some(kept) = app.cache.get(key) {
        return Ok(Rendered(kept));
    }
    let mut reader = app.service.reader();
    let Some(verification) = app.service.find_claim(id).await? else {
        let queued = app.queued(id)?;
        let terms = &queued.item.terms;
        let stage = if is_dropped(&queued) { Stage::Cancelled } else { Stage::Created };
        let mut claim =
            Claim::new(id, terms, reader.submission(terms).await?, stage, queued_state(&queued));
        claim.deadlines.evidence_cutoff_is_provisional = !queued.item.has_cutoff;
        return Ok(app.cache.render(key, &claim, false));
    };
    let attempt = attempt_of(&verification, attempt)?;
    let audit =
        if is_verified { Some(Recomputed::of(&app, client, &verification).await?) } else { None };
    let claim = Claim {
        verification: audit,
        ..Claim::read(&app, &mut reader, &verification, attempt).await?
    };
    let is_sound = reader.is_whole() && claim.verification.iter().all(Recomputed::is_verified);
    Ok(app.cache.render(key, &claim, verification.conclusion.is_some() && is_sound))
}

impl Claim {
    fn new(id: Id, terms: &Terms, asked: Submission, stage: Stage, status: ClaimState) -> Self {
        Self {
            claim_id: id,
            mode: 1 + u8::from(terms.optimistic.is_some()),
            state: stage.code(),
            status,
            why: None,
            statement: asked.statement,
            resolution_criteria: asked.resolution_criteria,
            text: asked.text,
            submitted_urls: asked.urls,
            options: asked.options,
            source: asked.source,
            answer: None,
            provisional_result: None,
            provisional_answer: None,
            appeals: Vec::new(),
            content_hash: terms.content_hash,
            min_sites: terms.min_sites,
            search_provider: terms.search_provider.clone(),
            funds: Funds::of(terms),
            deadlines: Deadlines::new(terms, None),
            opened_at_ms: None,
            creator: None,
            proposed_outcome: None,
            proposer: None,
            challenge: None,
            evidence_roots: Vec::new(),
            commitments: Vec::new(),
            rounds: Vec::new(),
            deliberation: Vec::new(),
            debate_converged_after_exchange: None,
            attempt_chain: None,
            discharges: Vec::new(),
            result: None,
            payouts: Vec::new(),
            verification: None,
            sui: None,
            not_heard: None,
        }
    }

    async fn read(
        app: &App,
        reader: &mut Reader<'_>,
        verification: &Verification,
        attempt: &Attempt,
    ) -> Result<Self, ApiError> {
        let Verification { id, terms, .. } = verification;
        let submission = reader.submission(terms).await?;
        let debate = Debate::read(app, reader, *id, attempt).await?;
        let attempt_chain = AttemptChain::read(reader, verification, attempt).await?;
        let certificate = verification.certificate().filter(|it| it.attempt == attempt.number);
        let (provisional, mut funds) = (verification.provisional, Funds::of(terms));
        funds.appeal_bond = provisional.map(|_| Mist(verification.least_appeal_bond()));
        let named = |outcome: Outcome| outcome.pick(&submission.options).cloned();
        Ok(Self {
            why: Why::read(reader, verification, &submission, attempt).await?,
            funds,
            answer: certificate.and_then(|it| named(it.outcome())),
            provisional_result: provisional.map(|it| it.result()),
            provisional_answer: provisional.and_then(|it| named(it.outcome?)),
            appeals: verification.appeals.iter().map(Appealed::of).collect(),
            deadlines: Deadlines::of(verification, attempt),
            opened_at_ms: Some(verification.opened_at_ms),
            creator: Some(verification.creator),
            proposed_outcome: verification.proposal.map(|proposal| proposal.outcome),
            proposer: verification.proposal.map(|proposal| proposal.proposer),
            challenge: Challenged::of(verification),
            evidence_roots: EvidenceRoot::all(attempt),
            commitments: attempt.runs().map(Commitment::of).collect(),
            rounds: attempt.rounds.iter().map(RoundSeats::of).collect(),
            deliberation: debate.turns,
            debate_converged_after_exchange: debate.converged_after_exchange,
            attempt_chain: Some(attempt_chain),
            discharges: SeatConduct::all(attempt),
            result: certificate.map(Certified::of),
            payouts: verification.payouts.iter().map(PayoutTicket::of).collect(),
            sui: app.service.ledger().on_chain(*id).await?.map(ChainPlaces::of),
            not_heard: app.service.why_unheard(*id)?,
            ..Self::new(*id, terms, submission, attempt.stage, verification.state())
        })
    }
}

impl Deadlines {
    pub(super) fn of(verification: &Verification, attempt: &Attempt) -> Self {
        let has_jury = verification.terms.optimistic.is_none()
            || attempt.stage > Stage::Proposed
                && attempt.stage != Stage::FinalizedUnchallenged
                && attempt.stage != Stage::Cancelled;
        Self {
            proposal_deadline_ms: verification.proposal_deadline_ms(),
            challenge_deadline_ms: verification.proposal.map(|it| it.challenge_deadline_ms),
            appeal_deadline_ms: verification.provisional.map(|it| it.appeal_deadline_ms),
            evidence_cutoff_ms: verification.evidence_cutoff_ms(attempt),
            ..Self::new(&verification.terms, has_jury.then_some(attempt))
        }
    }

    fn new(terms: &Terms, jury: Option<&Attempt>) -> Self {
        let ladder = jury.map(|attempt| attempt.deadlines);
        Self {
            evidence_cutoff_ms: terms.evidence_cutoff_ms,
            evidence_cutoff_is_provisional: false,
            not_before_ms: terms.not_before_ms,
            proposal_deadline_ms: None,
            challenge_deadline_ms: None,
            appeal_deadline_ms: None,
            question_deadline_ms: terms.deadline_ms,
            first_commit_deadline_ms: ladder.map(|it| it.first.commit_ms),
            first_reveal_deadline_ms: ladder.map(|it| it.first.reveal_ms),
            discussion_deadline_ms: ladder.map(|it| it.discussion_ms),
            second_commit_deadline_ms: ladder.map(|it| it.second.commit_ms),
            second_reveal_deadline_ms: ladder.map(|it| it.second.reveal_ms),
        }
    }
}
