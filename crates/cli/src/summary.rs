//! A claim as its audited record has it. `check`, `show`, `eval` and the MCP tools all give this.

use std::{collections::BTreeSet, path::Path};

use openverdict_api::{ReviewedClaim, SourceQuote};
use openverdict_audit::{Basis, Case, SeatRecord, Why};
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Id, PublicKey,
    claim::ClaimState,
    corpus::{PROVIDER, UnreadFile},
    evidence::Omission,
    juror::{Bundle, Ending, ModelPin, Observation, Role, Seen, StepResult},
    rules::{
        Appeal, Attempt, Certificate, Challenge, Conclusion, Payout, Proposal, SeatConduct,
        VoidReason, in_sui,
    },
    slice::Location,
    time,
    vote::{Outcome, Phase, Verdict, Vote},
    web,
};
use serde::{Deserialize, Serialize};

use crate::jury::Jury;

/// A claim and its verdict. It serialises as `openverdict check --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// Absent if the claim never reached the ledger.
    pub claim_id: Option<Id>,
    /// What was claimed.
    pub statement: Option<String>,
    /// Absent if there is no certificate, and then `reason` says why.
    pub result: Option<Verdict>,
    /// The option that was certified, if the result is [`Verdict::Answered`].
    pub answer: Option<String>,
    /// What a jury decided, while that can still be appealed.
    pub provisional_result: Option<ClaimState>,
    /// The option that it decided on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provisional_answer: Option<String>,
    /// The question's named outcomes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) deadline: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) appeal_deadline: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) appeals: Vec<Appeal>,
    /// The reason for the result, in one sentence.
    pub why: Option<Why>,
    /// The jury's mean probability that the claim is true, from 0 to 10,000.
    pub truth_score_bps: Option<u16>,
    pub(crate) rounds: usize,
    pub(crate) attempts: usize,
    /// Where the case file was written, once the claim has ended.
    pub case_file: Option<String>,
    /// The key that a stranger needs in order to audit the case file.
    pub ledger_key: PublicKey,
    /// Whether that audit needs a Sui node too.
    #[serde(skip)]
    pub(crate) needs_node: bool,
    /// Absent if no jury could be launched.
    pub state: Option<ClaimState>,
    /// Why there is no certificate.
    pub reason: Option<String>,
    /// What stood in the way of a launch or a relaunch.
    #[serde(skip)]
    pub(crate) held_back: Option<String>,
    /// What the ledger issued.
    pub certificate: Option<Certificate>,
    /// Those of the last attempt that were revealed.
    pub votes: Vec<SeatVote>,
    /// Each distinct quote once: for a YES or NO those on its side, and those of most jurors first.
    pub quotes: Vec<SourceQuote>,
    /// What a review says of it.
    #[serde(skip)]
    pub(crate) reviewed: Option<ReviewedClaim>,
    pub(crate) voids: Vec<VoidedAttempt>,
    pub(crate) omitted_urls: Vec<Omission>,
    /// The URLs of the corpus's documents of which the case holds any text.
    pub(crate) excerpted: BTreeSet<String>,
    /// The first hundred of its files that no juror could read, if the result is UNRESOLVED.
    pub(crate) unread: Vec<UnreadFile>,
    pub(crate) unread_total: u32,
    /// Of the bond and the payouts.
    pub(crate) coin: Coin,
    /// What each side posts, if the claim is optimistic.
    pub(crate) bond: Option<u64>,
    pub(crate) proposal: Option<Proposal>,
    pub(crate) challenge: Option<Challenge>,
    pub(crate) payouts: Vec<Payout>,
    pub(crate) slashes: Vec<SeatConduct>,
    pub(crate) usage: Option<Usage>,
    pub(crate) basis: Vec<Basis>,
}

/// One seat's vote in one round.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SeatVote {
    /// The first is research, and the second follows a debate.
    pub round: Phase,
    /// From 1 to 5.
    pub seat: usize,
    /// The id of its model.
    pub model: String,
    pub(crate) role: Role,
    pub(crate) independent: bool,
    /// What it voted.
    pub outcome: Outcome,
    /// How sure it was, from 0 to 10,000.
    pub confidence_bps: u16,
    /// In its own words.
    pub reasoning: Option<String>,
    /// Only those that were found on their pages.
    pub quotes: Vec<Quote>,
}

/// Words that a juror quoted from a document.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Quote {
    pub(crate) evidence_id: String,
    /// The document.
    pub url: String,
    /// The words.
    pub quote: String,
    pub(crate) location: Location,
    /// The URL of an earlier quote, if this one is from a copy of its article.
    pub copy_of: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct VoidedAttempt {
    pub(crate) attempt: u8,
    pub(crate) reason: VoidReason,
    pub(crate) detail: Option<String>,
    /// That of the seat whose run failed.
    #[serde(skip)]
    pub(crate) model: Option<String>,
}

impl Summary {
    pub(crate) fn unlaunched(ledger_key: PublicKey, reason: String) -> Self {
        Self {
            claim_id: None,
            statement: None,
            result: None,
            answer: None,
            provisional_result: None,
            provisional_answer: None,
            options: Vec::new(),
            source: None,
            deadline: None,
            appeal_deadline: None,
            appeals: Vec::new(),
            why: None,
            truth_score_bps: None,
            rounds: 0,
            attempts: 0,
            case_file: None,
            ledger_key,
            needs_node: false,
            held_back: Some(reason.clone()),
            reason: Some(reason),
            certificate: None,
            votes: Vec::new(),
            quotes: Vec::new(),
            reviewed: None,
            voids: Vec::new(),
            omitted_urls: Vec::new(),
            excerpted: BTreeSet::new(),
            unread: Vec::new(),
            unread_total: 0,
            state: None,
            coin: Coin::Unknown,
            bond: None,
            proposal: None,
            challenge: None,
            payouts: Vec::new(),
            slashes: Vec::new(),
            usage: None,
            basis: Vec::new(),
        }
    }

    /// A claim that has been accepted, and is not on the ledger yet.
    pub(crate) fn queued(id: Id, ledger_key: PublicKey) -> Self {
        let waiting = Self::unlaunched(ledger_key, "it waits in the queue".into());
        Self { claim_id: Some(id), state: Some(ClaimState::Queued), ..waiting }
    }

    /// For a claim that a running process carries on, so that nobody is told to do that.
    pub(crate) fn under_way(self) -> Self {
        Self {
            reason: self
                .reason
                .map(|it| it.replace(RESUME, "").replace(SETTLE, "").replace(REHEAR, "")),
            ..self
        }
    }

    /// `held_back` is what stood in the way of a relaunch.
    pub(crate) fn of(case: &Case, jury: &Jury, held_back: Option<String>) -> Self {
        let (verification, last) = (&case.verification, case.attempts.last());
        let certificate = verification.certificate();
        let reason = match (&verification.conclusion, &held_back) {
            (Some(Conclusion::Certified(_)), _) => None,
            (Some(Conclusion::GaveUp(reason)), None) => Some(format!("gave up: {reason}")),
            (Some(Conclusion::Cancelled), _) => Some("its creator cancelled it".into()),
            (Some(_), Some(trouble)) => Some(format!("gave up, since {trouble}")),
            (None, Some(trouble)) if verification.awaits_party() => {
                Some(format!("{trouble}{RESUME}"))
            }
            (None, Some(trouble)) => Some(format!(
                "{trouble}. `openverdict settle` relaunches it, and refunds it after six hours"
            )),
            _ => Some(awaited(verification, 0)),
        };
        let rounds = last.into_iter().flat_map(|attempt| &attempt.rounds);
        let votes = rounds.zip([Phase::One, Phase::Two]).flat_map(|(seats, round)| {
            (1..).zip(seats).filter_map(move |(number, seat)| SeatVote::of(round, number, seat))
        });
        let conduct = verification.attempts.iter().flat_map(|attempt| &attempt.conduct);
        let evidence = last.and_then(|attempt| attempt.evidence.as_ref());
        let (asked, provisional) = (case.submission.as_ref(), verification.provisional);
        let options = asked.map(|it| it.options.clone()).unwrap_or_default();
        Self {
            claim_id: Some(verification.id),
            statement: case.submission.as_ref().map(|submission| submission.statement.clone()),
            result: certificate.map(|certificate| certificate.result),
            answer: certificate.and_then(|it| it.outcome().pick(&options).cloned()),
            provisional_result: provisional.map(|it| it.result()),
            provisional_answer: provisional.and_then(|it| it.outcome?.pick(&options).cloned()),
            options,
            source: asked.and_then(|it| it.source.clone()),
            deadline: verification.terms.deadline_ms.filter(|ms| *ms > 0).map(time::iso),
            appeal_deadline: provisional.map(|it| time::iso(it.appeal_deadline_ms)),
            appeals: verification.appeals.clone(),
            why: case.why(),
            truth_score_bps: certificate.and_then(|certificate| certificate.truth_score_bps),
            rounds: verification.attempt().rounds.len(),
            attempts: verification.attempts.len(),
            case_file: None,
            ledger_key: case.ledger_key,
            needs_node: !case.origin.capabilities().has_log,
            reason,
            held_back,
            certificate: certificate.cloned(),
            votes: votes.collect(),
            quotes: openverdict_review::quotes_of(case),
            reviewed: openverdict_review::verdict_of(case),
            voids: voids(case),
            omitted_urls: evidence.map(|evidence| evidence.omitted.clone()).unwrap_or_default(),
            excerpted: excerpted(case),
            unread: case.unread.iter().flat_map(|unread| unread.files.clone()).collect(),
            unread_total: case.unread.as_ref().map_or(0, |unread| unread.total),
            state: Some(verification.state()),
            coin: if !case.origin.capabilities().has_faucet { Coin::Unknown } else { Coin::Sui },
            bond: verification.terms.optimistic.map(|optimistic| optimistic.bond),
            proposal: verification.proposal,
            challenge: verification.challenge.clone(),
            payouts: verification.payouts.clone(),
            slashes: conduct.filter(|served| served.slashed > 0).copied().collect(),
            usage: Usage::of(case, jury),
            basis: openverdict_engine::basis(case),
        }
    }

    /// For a claim whose own time is `offset_ms` ahead of the reader's.
    pub(crate) fn on_ledgers_time(self, case: &Case, offset_ms: i64) -> Self {
        let is_awaited = case.verification.conclusion.is_none() && self.held_back.is_none();
        let shifted = is_awaited.then(|| awaited(&case.verification, offset_ms));
        Self { reason: shifted.or(self.reason), ..self }
    }

    pub(crate) fn in_coin(self, coin: Coin) -> Self {
        Self { coin, ..self }
    }

    pub(crate) fn saved_at(self, path: &Path) -> Self {
        Self { case_file: Some(path.display().to_string()), ..self }
    }
}

impl SeatVote {
    pub(crate) fn vote(&self) -> Vote {
        Vote { outcome: self.outcome, confidence_bps: self.confidence_bps }
    }

    fn of(round: Phase, number: usize, record: &SeatRecord) -> Option<Self> {
        let (vote, profile) = (record.seat.revealed?.vote, &record.seat.agent.profile);
        let output = record.bundle().map(|bundle| &bundle.validated_output);
        let cited = record.bundle().into_iter().flat_map(Bundle::citations);
        let quotes =
            cited.filter(|(cited, _)| !cited.quote.is_empty()).map(|(citation, checked)| Quote {
                evidence_id: citation.evidence_id.clone(),
                url: citation.url.clone(),
                quote: citation.quote.clone(),
                location: checked.location.clone(),
                copy_of: checked.copy_of.clone(),
            });
        Some(Self {
            round,
            seat: number,
            model: profile.model_id.clone(),
            role: profile.role,
            independent: profile.independent,
            outcome: vote.outcome,
            confidence_bps: vote.confidence_bps,
            reasoning: output.map(|output| output.reasoning.clone()),
            quotes: quotes.collect(),
        })
    }
}

/// A search result's snippet is an excerpt too.
fn excerpted(case: &Case) -> BTreeSet<String> {
    let transcripts = case.seats().filter_map(SeatRecord::transcript);
    let searched = transcripts.filter(|it| it.provider == PROVIDER && case.snapshot().is_some());
    let results = searched.flat_map(|it| &it.steps).flat_map(|step| match &step.result {
        StepResult::Search { results } => &results[..],
        _ => &[],
    });
    let found = results.filter_map(|result| web::normal_url(&result.url));
    case.excerpted().into_iter().map(|source| source.source_url).chain(found).collect()
}

const RESUME: &str = "; `openverdict resume` carries it on";
const REHEAR: &str = " by `openverdict resume`, or sooner by `openverdict rehear`";
const SETTLE: &str = ", and `openverdict settle` ends it after that";

fn awaited(verification: &openverdict_protocol::rules::Verification, offset_ms: i64) -> String {
    let iso = |ms: u64| time::iso(ms.saturating_sub_signed(offset_ms));
    if let Some(provisional) = verification.provisional {
        return format!("it can be appealed until {}{SETTLE}", iso(provisional.appeal_deadline_ms));
    } else if let Some(deadline_ms) = verification.rehearing_ms() {
        return format!("it stays open, and is heard again after {}{REHEAR}", iso(deadline_ms));
    }
    let proposal = verification.proposal.filter(|_| verification.awaits_party());
    let is_undrawn = verification.attempts.iter().all(|attempt| attempt.rounds.is_empty());
    let not_before_ms = verification.terms.not_before_ms.filter(|_| is_undrawn);
    let (act, deadline_ms) = match (verification.proposal_deadline_ms(), proposal, not_before_ms) {
        (Some(deadline_ms), ..) => ("proposed on", deadline_ms),
        (_, Some(proposal), _) => ("challenged", proposal.challenge_deadline_ms),
        (.., Some(start_ms)) => {
            return format!("no jury sits before {}{RESUME}", iso(start_ms));
        }
        _ => return format!("its jury has not finished{RESUME}"),
    };
    format!("it can be {act} until {}{SETTLE}", iso(deadline_ms))
}

fn voids(case: &Case) -> Vec<VoidedAttempt> {
    let voided = |attempt: &Attempt| {
        let void = attempt.void?;
        let failed = case.seats().find(|record| Some(record.seat.id) == void.jury_seat_id);
        let model = failed.map(|record| record.seat.agent.profile.model_id.clone());
        let detail = match (&model, failed.and_then(|record| record.ending.as_ref())) {
            (Some(model), Some(Ending::Failed(run))) => {
                Some(format!("{model}: {}", run.failure.message))
            }
            _ => None,
        };
        Some(VoidedAttempt { attempt: attempt.number, reason: void.reason, detail, model })
    };
    case.verification.attempts.iter().filter_map(voided).collect()
}

/// On Sui, whoever opens a claim picks its coin, and its record does not name it.
#[derive(Clone, Debug, Serialize)]
pub(crate) enum Coin {
    #[serde(rename = "SUI")]
    Sui,
    /// Its Move type.
    #[serde(untagged)]
    Foreign(String),
    #[serde(untagged)]
    Unknown,
}

impl Coin {
    pub(crate) async fn on(ledger: &dyn Ledger, claim: Id) -> Self {
        ledger
            .foreign_coin(claim)
            .await
            .map_or(Self::Unknown, |it| it.map_or(Self::Sui, Self::Foreign))
    }

    pub(crate) fn amount(&self, units: u64) -> String {
        match self {
            Self::Sui => in_sui(units),
            Self::Foreign(coin) => format!("{units} units of {coin}"),
            Self::Unknown => format!("{units} units of a coin that no node has named"),
        }
    }
}

/// The tokens that a case's hosted calls used, and what they cost.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Usage {
    pub(crate) prompt_tokens: u64,
    pub(crate) completion_tokens: u64,
    /// Absent unless every model that used tokens has a price.
    pub(crate) cost: Option<f64>,
}

impl Usage {
    /// Runs that a void left sealed, and tries that gave no answer, are not counted.
    pub(crate) fn of(case: &Case, jury: &Jury) -> Option<Self> {
        let mut total = Self { prompt_tokens: 0, completion_tokens: 0, cost: Some(0.0) };
        for seat in case.seats() {
            let observations = match &seat.ending {
                Some(Ending::Voted(bundle)) => &bundle.observations[..],
                Some(Ending::Failed(record)) => &record.observations,
                None => &[],
            };
            if let Some(manifest) = &seat.manifest {
                observations.iter().for_each(|seen| total.add(seen, &manifest.model, jury));
            }
        }
        for attempt in &case.attempts {
            for (turn, proof) in attempt.turns() {
                let mut seats = attempt.rounds.iter().flatten();
                let speaker = seats.find(|seat| seat.seat.id == turn.jury_seat_id);
                if let Some(manifest) = speaker.and_then(|seat| seat.manifest.as_ref()) {
                    total.add(&proof.observation, &manifest.model, jury);
                }
            }
        }
        (total.prompt_tokens + total.completion_tokens > 0).then_some(total)
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            prompt_tokens: self.prompt_tokens + other.prompt_tokens,
            completion_tokens: self.completion_tokens + other.completion_tokens,
            cost: self.cost.zip(other.cost).map(|(ours, theirs)| ours + theirs),
        }
    }

    fn add(&mut self, observation: &Observation, model: &ModelPin, jury: &Jury) {
        let Seen::Reply(call) = &observation.seen else { return };
        let Some(used) = call.usage() else { return };
        self.prompt_tokens += u64::from(used.prompt_tokens);
        self.completion_tokens += u64::from(used.completion_tokens);
        let price = jury.member(model).and_then(|member| member.price);
        self.cost = self.cost.zip(price).map(|(cost, price)| {
            let input = f64::from(used.prompt_tokens) * price.input;
            cost + (input + f64::from(used.completion_tokens) * price.output) / 1e6
        });
    }
}
