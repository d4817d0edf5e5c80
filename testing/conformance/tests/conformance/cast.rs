//! The cast of the economy's tests, but with no two hashes alike, so that a swapped field shows.

use openverdict_protocol::{
    Hash, RunKey,
    beacon::Escrow,
    juror::FailureStatus,
    rules::*,
    vote::{self, MAX_BPS, Outcome, Phase, Vote, VotePreimage},
};

pub(crate) use crate::economy_cast::*;

pub(crate) const APPROVE: SeatAction =
    SeatAction::Approve { run_hash: Hash([0xa1; 32]), sealed_hash: Hash([0xa2; 32]) };
pub(crate) const FAIL: SeatAction = fail(FailureStatus::Timeout);

pub(crate) const fn fail(status: FailureStatus) -> SeatAction {
    SeatAction::Fail { status, record_hash: Hash([0xa3; 32]) }
}

pub(crate) fn terms(committee: u64) -> Terms {
    Terms {
        content_hash: Hash::of("content"),
        submission_hash: Hash::of("submission"),
        evidence_cutoff_ms: 1_600_000_000_000,
        ..crate::economy_cast::terms(committee)
    }
}

pub(crate) fn freeze(phase: Phase) -> ClaimAction {
    freeze_sources(phase, 300)
}

pub(crate) fn freeze_sources(phase: Phase, source_count: u16) -> ClaimAction {
    let [root, manifest_hash] = ["root", "manifest"].map(|it| Hash::of(format!("{it} {phase}")));
    ClaimAction::FreezeEvidence { phase, root, manifest_hash, source_count }
}

/// For a seat of the attempt's last round.
pub(crate) fn commit(
    attempt: &Attempt,
    seat: &Seat,
    outcome: Outcome,
    escrow: Option<Escrow>,
) -> SeatAction {
    let (vote, output_hash, run_key) = ballot(seat, outcome);
    let preimage = VotePreimage {
        attempt_id: attempt.attempt_id,
        agent_profile_id: seat.agent.agent_profile_id,
        jury_seat_id: seat.id,
        phase: attempt.rounds.last().unwrap().phase,
        vote,
        evidence_root: attempt.evidence.last().unwrap().root,
        output_hash,
        run_hash: seat.approval.map_or(Hash::ZERO, |approval| approval.run_hash),
        salt: &vote::salt(&run_key).0,
    };
    SeatAction::Commit { commitment: preimage.commitment(), escrow }
}

pub(crate) fn reveal(seat: &Seat, outcome: Outcome) -> SeatAction {
    let (vote, output_hash, run_key) = ballot(seat, outcome);
    SeatAction::Reveal { vote, output_hash, run_key }
}

fn ballot(seat: &Seat, outcome: Outcome) -> (Vote, Hash, RunKey) {
    let [.., low, high] = seat.id.0;
    // About one vote in five has a confidence at an end of its range.
    let confidence_bps = (u16::from_le_bytes([low, high]) % 12_000).saturating_sub(1_000);
    let vote = Vote { outcome, confidence_bps: confidence_bps.min(MAX_BPS) };
    let [output_hash, run_key] = ["output", "key"].map(|it| Hash::of(format!("{it} {}", seat.id)));
    (vote, output_hash, RunKey(run_key.0))
}
