//! A step that someone might well take next. Most are accepted, so that claims reach their ends.

use openverdict_protocol::{
    beacon::Escrow,
    rules::*,
    vote::{Outcome, Phase},
};

use super::dice::Dice;
use crate::{cast::*, ledger::Ledger};

/// Those with coins. The first two are the keys of an enrolled seat and of a staked one.
pub(super) const PARTIES: [u8; 7] = [0, ENROLLED, CREATOR, PROPOSER, CHALLENGER, STAKER, TREASURER];
const MOST_OPEN_CLAIMS: usize = 3;

pub(super) fn step(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    match dice.below(40) {
        0 => registry(ledger, dice),
        1..=4 => bank(ledger, dice),
        5 | 6 => pool(ledger, dice).unwrap_or_else(|| bank(ledger, dice)),
        _ if ledger.open_claims().count() < MOST_OPEN_CLAIMS && dice.one_in(6) => {
            open(ledger, dice)
        }
        _ => match dice.any(ledger.open_claims()) {
            Some(claim) => {
                let (signer, action) = advance(claim, ledger.now_ms, dice);
                (signer, ledger.to_claim(claim.id, action))
            }
            None => open(ledger, dice),
        },
    }
}

fn open(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    (dice.pick(PARTIES), Command::Open { nonce: dice.hash(), terms: any_terms(ledger, dice) })
}

pub(super) fn any_terms(ledger: &Ledger, dice: &mut Dice) -> Terms {
    let mut amount = || {
        let bound = dice.pick([1, 30, SUI / 10, SUI / 10]);
        dice.below(bound)
    };
    let budget = Budget { creation: amount(), committee: amount(), evidence: amount() };
    let optimistic = dice.one_in(2).then(|| Optimistic {
        bond: SUI / 1_000 + dice.below(SUI / 2),
        proposal_window_ms: dice.pick([500, HOUR_MS, 30 * DAY_MS]),
        challenge_window_ms: dice.pick([500, HOUR_MS, 30 * DAY_MS]),
    });
    let beacon = dice.one_in(4).then(|| beacon_near_round_1000(ledger.now_ms));
    Terms {
        budget,
        optimistic,
        beacon,
        draws_from_beacon: beacon.is_some() && dice.one_in(3),
        not_before_ms: dice.one_in(10).then_some(ledger.now_ms + 1_000),
        options: dice.one_in(5).then_some(3),
        deadline_ms: dice.one_in(5).then(|| ledger.now_ms + dice.pick([HOUR_MS, 60 * DAY_MS])),
        appeal_window_ms: optimistic.filter(|_| dice.one_in(2)).map(|_| dice.pick([500, DAY_MS])),
        ..terms(0)
    }
}

pub(super) fn registry(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    use RegistryChange::*;

    let registry = &ledger.registry;
    let agent = dice.pick(&registry.roster);
    let agent_profile_id = agent.agent_profile_id;
    let listing = profile(dice.pick(0..ENROLLED), false).listing();
    let (signer, change) = match (dice.below(12), dice.any(&registry.admitted)) {
        _ if registry.paused && dice.one_in(2) => (ADMIN, SetPaused { paused: false }),
        (0..=4, Some(Admission { profile, staker })) => {
            let amount = SUI / 10 + dice.below(SUI);
            (holder(*staker), Stake { manifest_hash: profile.manifest_hash, amount })
        }
        (0..=4, None) => {
            let profile = profile(dice.pick(ENROLLED..ADMIN), dice.one_in(2));
            (dice.pick([ADMIN, ADMIN, OPERATOR]), admit(profile, dice.pick(PARTIES)))
        }
        (5..=7, _) => {
            (agent.stake.map_or(ADMIN, |it| holder(it.staker)), Unstake { agent_profile_id })
        }
        (8, _) => (
            holder(agent.profile.owner),
            UpdateManifest { agent_profile_id, manifest_hash: dice.hash() },
        ),
        (9, _) => {
            let treasury = address(dice.pick([ADMIN, TREASURER]));
            (ADMIN, SetTreasury { treasury, protocol_fee_bps: dice.pick([0, 1, 333, 2_000]) })
        }
        _ => (
            ADMIN,
            match dice.below(5) {
                0 => SetPaused { paused: true },
                1 => Delist { model_id: listing.model_id },
                2 => List(listing),
                // So many that a claim's parties can leave too few for a jury.
                3 => Enroll {
                    add: Vec::new(),
                    retire: registry
                        .roster
                        .iter()
                        .filter(|it| it.stake.is_none())
                        .take(3)
                        .map(|it| it.agent_profile_id)
                        .collect(),
                },
                _ => Enroll { add: Vec::new(), retire: vec![agent_profile_id] },
            },
        ),
    };
    (signer, ledger.to_registry(change))
}

pub(super) fn bank(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    let leaving = ledger.bank.seats.iter().filter(|(_, seat)| seat.available_at_ms.is_some());
    let (signer, action) = match (dice.any(leaving), dice.any(ledger.bank.tickets.values())) {
        (Some((&agent_profile_id, seat)), _) if !seat.duties.is_empty() || dice.one_in(3) => {
            (holder(seat.stake.unwrap().staker), BankAction::Reclaim { agent_profile_id })
        }
        (_, Some(&Payout { ticket_id, recipient, .. })) if !dice.one_in(8) => {
            (holder(recipient), BankAction::Withdraw { ticket_id })
        }
        _ => (dice.pick(PARTIES), BankAction::Faucet { amount: 1 + dice.below(SUI) }),
    };
    (signer, ledger.to_bank(signer, action))
}

fn pool(ledger: &Ledger, dice: &mut Dice) -> Option<(u8, Command)> {
    use BankAction::*;

    let is_in_use =
        |seat: &SeatBook| seat.stake.is_some() && (seat.active || !seat.pool.backers.is_empty());
    let (&agent_profile_id, seat) =
        dice.any(ledger.bank.seats.iter().filter(|(_, it)| is_in_use(it)))?;
    let (signer, action) = match (dice.below(8), dice.any(&seat.pool.backers)) {
        (0..=3, Some(backer)) if backer.available_at_ms().is_some() => {
            (holder(backer.staker), Reclaim { agent_profile_id })
        }
        (0..=1, Some(backer)) => (holder(backer.staker), LeavePool { agent_profile_id }),
        (4, _) => (
            holder(seat.stake?.staker),
            SetPoolLimit { agent_profile_id, limit: dice.below(4 * SUI) },
        ),
        _ => {
            (dice.pick(PARTIES), JoinPool { agent_profile_id, amount: SUI / 10 + dice.below(SUI) })
        }
    };
    Some((signer, ledger.to_bank(signer, action)))
}

fn advance(claim: &Verification, now_ms: u64, dice: &mut Dice) -> (u8, ClaimAction) {
    use ClaimAction::*;

    let (attempt, party) = (claim.attempt(), dice.pick(PARTIES));
    let bond = claim.terms.optimistic.map_or(0, |it| it.bond);
    let anyone = |action| (STRANGER, action);
    match attempt.stage {
        _ if attempt.lapsed(now_ms).is_some() && !dice.one_in(4) => anyone(Lapse),
        Stage::Created | Stage::ReviewRequested if dice.one_in(20) => {
            (holder(claim.creator), Cancel)
        }
        Stage::Created if dice.one_in(5) => anyone(GiveUp),
        Stage::TooEarly if claim.terms.optimistic.is_none() => {
            (party, Rehear { fee: claim.rehearing_fee(address(party), now_ms) + dice.below(2) })
        }
        Stage::Created | Stage::TooEarly => {
            (party, Propose { outcome: dice.pick(claim.terms.outcomes()), bond })
        }
        Stage::Provisional if dice.one_in(2) => anyone(Finalize),
        Stage::Provisional => (
            party,
            appeal(
                claim.least_appeal_bond() + dice.below(3),
                claim.terms.budget.committee + dice.below(3),
            ),
        ),
        Stage::Proposed if dice.one_in(4) => anyone(Finalize),
        Stage::Proposed => (party, challenge(bond)),
        Stage::ReviewRequested if attempt.evidence.is_empty() => (OPERATOR, freeze(Phase::One)),
        Stage::ReviewRequested if !claim.terms.draws_from_beacon => anyone(Draw),
        Stage::ReviewRequested if attempt.schedule.is_none() => anyone(ScheduleDraw),
        Stage::ReviewRequested => anyone(DrawFromBeacon { signature: round_1000() }),
        Stage::Voided if dice.one_in(4) => (dice.pick([STRANGER, STRANGER, OPERATOR]), GiveUp),
        Stage::Voided => (OPERATOR, Relaunch),
        Stage::Discussion if dice.one_in(3) => (OPERATOR, freeze(Phase::Two)),
        _ if attempt.final_votes().is_ok() => {
            match dice.any(&attempt.rounds[attempt.rounds.len() - 1].seats) {
                Some(seat) if seat.agent.profile.independent && dice.one_in(2) => {
                    let phase = attempt.rounds[attempt.rounds.len() - 1].phase;
                    (OPERATOR, Seat { jury_seat_id: seat.id, phase, action: SeatAction::Reject })
                }
                _ => (dice.pick([STRANGER, OPERATOR]), Finalize),
            }
        }
        _ => serve(claim, now_ms, dice),
    }
}

fn serve(claim: &Verification, now_ms: u64, dice: &mut Dice) -> (u8, ClaimAction) {
    use SeatAction::*;

    let attempt = claim.attempt();
    let round = attempt.rounds.last().unwrap();
    let is_awaited = |seat: &&Seat| match attempt.stage {
        Stage::Discussion => seat.agent.profile.independent,
        _ if !round.is_locked() => seat.acceptance != Acceptance::Accepted,
        _ if !round.is_committed() => seat.commitment.is_none(),
        _ => seat.revealed.is_none(),
    };
    let seat = dice.any(round.seats.iter().filter(is_awaited)).unwrap_or(&round.seats[0]);
    let (owner, outcome) = (holder(seat.agent.profile.owner), opinion(claim, seat));
    let (signer, action) = match (attempt.stage, attempt.called_turns.last()) {
        (Stage::Discussion, Some(turn)) if turn.spoken.is_none() => {
            (owner, Speak { ordinal: turn.ordinal, reply_hash: dice.hash() })
        }
        (Stage::Discussion, _) => (
            OPERATOR,
            Call { ordinal: attempt.called_turns.len() as u32, request_hash: dice.hash() },
        ),
        _ if seat.is_vacant(now_ms) => (STRANGER, Replace),
        _ if !round.is_locked() => (owner, if dice.one_in(15) { Decline } else { Accept }),
        _ if seat.approval.is_none() => {
            (runner(seat), if dice.one_in(25) { FAIL } else { APPROVE })
        }
        _ if seat.commitment.is_none() => {
            let reveal_ms = attempt.deadlines.window(round.phase).reveal_ms;
            let escrow = claim.terms.beacon.and_then(|beacon| {
                dice.pick([locked_to(beacon.round_after(reveal_ms)), Some(Escrow::Failed)])
            });
            (owner, commit(attempt, seat, outcome, escrow))
        }
        _ => (dice.pick([owner, STRANGER]), reveal(seat, outcome)),
    };
    (signer, ClaimAction::Seat { jury_seat_id: seat.id, phase: round.phase, action })
}

/// It follows from ids, so that a reveal needs no memory of its commit. Most seats lean one way.
pub(super) fn opinion(claim: &Verification, seat: &Seat) -> Outcome {
    let leaning = if seat.id.0[0] < 96 { seat.id.0[1] } else { claim.attempt().attempt_id.0[0] };
    let outcomes = claim.terms.outcomes();
    outcomes[[0, 1, 0, 1, outcomes.len() - 1][usize::from(leaning % 5)]]
}
