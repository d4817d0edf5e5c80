//! A claim's outcome as `check`, `resume` and `show` give it to scripts.

use std::{collections::BTreeSet, path::Path};

use openverdict_audit::{Basis, Case, SeatRecord, Why};
use openverdict_protocol::{
    Id, PublicKey,
    claim::ClaimState,
    corpus::{PROVIDER, UnreadFile},
    evidence::Omission,
    juror::{Bundle, Citation, Ending, Role, StepResult},
    rules::{Certificate, Challenge, Conclusion, Payout, Proposal, Service},
    slice::Location,
    time,
    vote::{Outcome, Phase, Verdict},
    web,
};
use serde::Serialize;

use super::{coin::Coin, usage::Usage};
use crate::{exit::Exit, jury::Jury, setup::Setup, terminal};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary {
    /// Absent if the claim never reached the ledger.
    pub(crate) claim_id: Option<Id>,
    pub(crate) statement: Option<String>,
    pub(crate) result: Option<Verdict>,
    pub(crate) why: Option<Why>,
    pub(crate) truth_score_bps: Option<u16>,
    pub(crate) rounds: usize,
    pub(crate) attempts: usize,
    pub(crate) case_file: Option<String>,
    pub(crate) ledger_key: PublicKey,
    #[serde(skip)]
    pub(crate) is_on_sui: bool,
    pub(crate) state: Option<ClaimState>,
    /// Why there is no certificate.
    pub(crate) reason: Option<String>,
    pub(crate) certificate: Option<Certificate>,
    /// Those of the last attempt that were revealed.
    pub(crate) votes: Vec<SeatVote>,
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
    pub(crate) slashes: Vec<Service>,
    pub(crate) usage: Option<Usage>,
    pub(crate) basis: Vec<Basis>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SeatVote {
    pub(crate) round: Phase,
    pub(crate) seat: usize,
    pub(crate) model: String,
    pub(crate) role: Role,
    pub(crate) independent: bool,
    pub(crate) outcome: Outcome,
    pub(crate) confidence_bps: u16,
    pub(crate) reasoning: Option<String>,
    /// Only those that were found on their pages.
    pub(crate) quotes: Vec<Quote>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Quote {
    #[serde(flatten)]
    pub(crate) citation: Citation,
    pub(crate) location: Location,
    /// The URL of an earlier quote, if this one is from a copy of its article.
    pub(crate) copy_of: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct VoidedAttempt {
    pub(crate) attempt: u8,
    pub(crate) reason: &'static str,
    pub(crate) detail: Option<String>,
}

impl Summary {
    pub(crate) fn unlaunched(ledger_key: PublicKey, reason: String) -> Self {
        Self {
            claim_id: None,
            statement: None,
            result: None,
            why: None,
            truth_score_bps: None,
            rounds: 0,
            attempts: 0,
            case_file: None,
            ledger_key,
            is_on_sui: false,
            reason: Some(reason),
            certificate: None,
            votes: Vec::new(),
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
        Self { reason: self.reason.map(|it| it.replace(RESUME, "").replace(SETTLE, "")), ..self }
    }

    /// `held_back` is what stood in the way of a relaunch.
    pub(crate) fn of(case: &Case, jury: &Jury, held_back: Option<String>) -> Self {
        let (verification, last) = (&case.verification, case.attempts.last());
        let certificate = verification.certificate();
        let reason = match (&verification.conclusion, held_back) {
            (Some(Conclusion::Certified(_)), _) => None,
            (Some(Conclusion::GaveUp(reason)), None) => Some(format!("gave up: {reason}")),
            (Some(Conclusion::Cancelled), _) => Some("its creator cancelled it".into()),
            (Some(_), Some(trouble)) => Some(format!("gave up, since {trouble}")),
            (None, Some(trouble)) => Some(format!(
                "{trouble}. `openverdict settle` relaunches it, and refunds it after six hours"
            )),
            _ => Some(awaited(verification)),
        };
        let rounds = last.into_iter().flat_map(|attempt| &attempt.rounds);
        let votes = rounds.zip([Phase::One, Phase::Two]).flat_map(|(seats, round)| {
            (1..).zip(seats).filter_map(move |(number, seat)| SeatVote::of(round, number, seat))
        });
        let services = verification.attempts.iter().flat_map(|attempt| &attempt.services);
        let evidence = last.and_then(|attempt| attempt.evidence.as_ref());
        Self {
            claim_id: Some(verification.id),
            statement: case.submission.as_ref().map(|submission| submission.statement.clone()),
            result: certificate.map(|certificate| certificate.result),
            why: case.why(),
            truth_score_bps: certificate.and_then(|certificate| certificate.truth_score_bps),
            rounds: verification.attempt().rounds.len(),
            attempts: verification.attempts.len(),
            case_file: None,
            ledger_key: case.ledger_key,
            is_on_sui: case.origin.is_sui(),
            reason,
            certificate: certificate.cloned(),
            votes: votes.collect(),
            voids: voids(case),
            omitted_urls: evidence.map(|evidence| evidence.omitted.clone()).unwrap_or_default(),
            excerpted: excerpted(case),
            unread: case.unread.iter().flat_map(|unread| unread.files.clone()).collect(),
            unread_total: case.unread.as_ref().map_or(0, |unread| unread.total),
            state: Some(verification.state()),
            coin: if case.origin.is_sui() { Coin::Unknown } else { Coin::Sui },
            bond: verification.terms.optimistic.map(|optimistic| optimistic.bond),
            proposal: verification.proposal,
            challenge: verification.challenge.clone(),
            payouts: verification.payouts.clone(),
            slashes: services.filter(|service| service.slashed > 0).copied().collect(),
            usage: Usage::of(case, jury),
            basis: openverdict_engine::basis(case),
        }
    }

    pub(crate) fn in_coin(self, coin: Coin) -> Self {
        Self { coin, ..self }
    }

    pub(crate) fn saved_at(self, path: &Path) -> Self {
        Self { case_file: Some(path.display().to_string()), ..self }
    }

    pub(crate) fn emit(&self, setup: &Setup) -> Exit {
        if setup.json {
            terminal::json(self)
        } else {
            super::verdict::print(self)
        }
        self.exit()
    }

    pub(crate) fn exit(&self) -> Exit {
        if self.certificate.is_some() { Exit::Done } else { Exit::Unsettled }
    }
}

impl SeatVote {
    fn of(round: Phase, number: usize, record: &SeatRecord) -> Option<Self> {
        let (vote, profile) = (record.seat.revealed?.vote, &record.seat.agent.profile);
        let output = record.bundle().map(|bundle| &bundle.validated_output);
        let cited = record.bundle().into_iter().flat_map(Bundle::citations);
        let quotes =
            cited.filter(|(cited, _)| !cited.quote.is_empty()).map(|(citation, checked)| Quote {
                citation: citation.clone(),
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
const SETTLE: &str = ", and `openverdict settle` ends it after that";

fn awaited(verification: &openverdict_protocol::rules::Verification) -> String {
    let proposal = verification.proposal.filter(|_| verification.awaits_party());
    let is_undrawn = verification.attempts.iter().all(|attempt| attempt.rounds.is_empty());
    let not_before_ms = verification.terms.not_before_ms.filter(|_| is_undrawn);
    let (act, deadline_ms) = match (verification.proposal_deadline_ms(), proposal, not_before_ms) {
        (Some(deadline_ms), ..) => ("proposed on", deadline_ms),
        (_, Some(proposal), _) => ("challenged", proposal.challenge_deadline_ms),
        (.., Some(start_ms)) => {
            return format!("no jury sits before {}{RESUME}", time::iso(start_ms));
        }
        _ => return format!("its jury has not finished{RESUME}"),
    };
    format!("it can be {act} until {}{SETTLE}", time::iso(deadline_ms))
}

fn voids(case: &Case) -> Vec<VoidedAttempt> {
    let detail = |failed: Id| {
        let seat = case.seats().find(|record| record.seat.id == failed)?;
        let Some(Ending::Failed(record)) = &seat.ending else { return None };
        Some(format!("{}: {}", seat.seat.agent.profile.model_id, record.failure.message))
    };
    let attempts = case.verification.attempts.iter();
    attempts
        .filter_map(|attempt| {
            let void = attempt.void?;
            let detail = void.jury_seat_id.and_then(detail);
            Some(VoidedAttempt { attempt: attempt.number, reason: void.reason.as_str(), detail })
        })
        .collect()
}
