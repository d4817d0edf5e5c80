//! The keys, seats and terms that these tests share. A key is known by its number.

use std::sync::LazyLock;

use openverdict_protocol::{
    Hash, PublicKey, RunKey, SecretKey,
    beacon::{Beacon, Escrow, LockedKey, RoundSignature},
    juror::{FailureStatus, Role},
    rules::*,
    vote::{self, Outcome, Phase, Vote, VotePreimage},
};

/// The admin enrolls the seats below this number: three families in three roles.
pub(crate) const ENROLLED: u8 = 9;
pub(crate) const ADMIN: u8 = 20;
pub(crate) const OPERATOR: u8 = 21;
pub(crate) const CREATOR: u8 = 22;
pub(crate) const PROPOSER: u8 = 23;
pub(crate) const CHALLENGER: u8 = 24;
pub(crate) const STAKER: u8 = 25;
pub(crate) const TREASURER: u8 = 26;
/// Is never a party, and never has a coin.
pub(crate) const STRANGER: u8 = 27;

pub(crate) const SUI: u64 = 1_000_000_000;
pub(crate) const HOUR_MS: u64 = 3_600_000;
pub(crate) const DAY_MS: u64 = 24 * HOUR_MS;

pub(crate) const APPROVE: SeatAction =
    SeatAction::Approve { run_hash: Hash::ZERO, sealed_hash: Hash::ZERO };
pub(crate) const FAIL: SeatAction =
    SeatAction::Fail { status: FailureStatus::Timeout, record_hash: Hash::ZERO };

static KEYS: LazyLock<Vec<SecretKey>> =
    LazyLock::new(|| (0..=STRANGER).map(|n| SecretKey::from_seed([n; 32])).collect());

pub(crate) fn key(n: u8) -> &'static SecretKey {
    &KEYS[usize::from(n)]
}

pub(crate) fn address(n: u8) -> PublicKey {
    key(n).public()
}

pub(crate) fn holder(owner: PublicKey) -> u8 {
    (0..=STRANGER).find(|&n| address(n) == owner).unwrap()
}

pub(crate) fn profile(n: u8, independent: bool) -> NewAgent {
    let family = n / 3 % 3;
    NewAgent {
        owner: address(n),
        manifest_hash: Hash([n; 32]),
        model_id: format!("model-{family}"),
        family: format!("family-{family}"),
        role: Role::ALL[usize::from(n % 3)],
        independent,
    }
}

pub(crate) fn admit(profile: NewAgent, staker: u8) -> RegistryChange {
    RegistryChange::Admit(Admission { profile, staker: address(staker) })
}

pub(crate) fn runner(seat: &Seat) -> u8 {
    if seat.agent.profile.independent { holder(seat.agent.profile.owner) } else { OPERATOR }
}

pub(crate) fn terms(committee: u64) -> Terms {
    Terms {
        content_hash: Hash::ZERO,
        submission_hash: Hash::ZERO,
        evidence_cutoff_ms: 0,
        not_before_ms: None,
        min_sites: 2,
        search_provider: "corpus".into(),
        ladder: Ladder::STANDARD,
        budget: Budget { committee, ..Budget::default() },
        optimistic: None,
        beacon: None,
        draws_from_beacon: false,
        acceptance_ms: None,
        quilt: None,
        options: None,
        deadline_ms: None,
        appeal_window_ms: None,
        statement_hash: None,
    }
}

pub(crate) fn freeze(phase: Phase) -> ClaimAction {
    ClaimAction::FreezeEvidence {
        phase,
        root: Hash::ZERO,
        manifest_hash: Hash::ZERO,
        source_count: 1,
    }
}

pub(crate) fn challenge(bond: u64) -> ClaimAction {
    let objection = Objection { reason: "The register says stone.".into(), urls: Vec::new() };
    ClaimAction::Challenge { bond, objection }
}

/// For a seat of the attempt's last round.
pub(crate) fn commit(
    attempt: &Attempt,
    seat: &Seat,
    outcome: Outcome,
    escrow: Option<Escrow>,
) -> SeatAction {
    let preimage = VotePreimage {
        attempt_id: attempt.attempt_id,
        agent_profile_id: seat.agent.agent_profile_id,
        jury_seat_id: seat.id,
        phase: attempt.rounds.last().unwrap().phase,
        vote: Vote { outcome, confidence_bps: 9_000 },
        evidence_root: Hash::ZERO,
        output_hash: Hash::ZERO,
        run_hash: Hash::ZERO,
        salt: &vote::salt(&RunKey(seat.id.0)).0,
    };
    SeatAction::Commit { commitment: preimage.commitment(), escrow }
}

pub(crate) fn reveal(seat: &Seat, outcome: Outcome) -> SeatAction {
    let vote = Vote { outcome, confidence_bps: 9_000 };
    SeatAction::Reveal { vote, output_hash: Hash::ZERO, run_key: RunKey(seat.id.0) }
}

/// The rules cannot look inside a lock, so any bytes do.
pub(crate) fn locked_to(round: u64) -> Option<Escrow> {
    Some(Escrow::Locked { round, key: LockedKey([0; 176]) })
}

/// What quicknet published as its round 1000.
pub(crate) fn round_1000() -> RoundSignature {
    "b44679b9a59af2ec876b1a6b1ad52ea9b1615fc3982b19576350f93447cb1125\
     e342b73a8dd2bacbe47e4b6b63ed5e39"
        .parse()
        .unwrap()
}

/// Quicknet's key on a slow clock: a draw that is scheduled within 30 s waits for round 1000.
pub(crate) fn beacon_near_round_1000(now_ms: u64) -> Beacon {
    Beacon { genesis_ms: now_ms + 3_000 - 998 * 30_000, period_ms: 30_000, ..Beacon::quicknet() }
}

pub(crate) fn appeal(bond: u64, fee: u64) -> ClaimAction {
    let objection = Objection { reason: "The jury misread it.".into(), urls: Vec::new() };
    ClaimAction::Appeal { bond, fee, objection }
}
