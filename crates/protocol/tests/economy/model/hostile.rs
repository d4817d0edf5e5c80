//! Commands that nobody honest would send, and jumps of time. The oracle judges any that get through.

use openverdict_protocol::{
    Hash, Id, RunKey,
    beacon::RoundSignature,
    rules::*,
    vote::{Outcome, Phase, Vote},
};

use super::{
    dice::Dice,
    plausible::{self, PARTIES},
};
use crate::{
    cast::*,
    ledger::{LEDGER, Ledger},
};

const ODD_AMOUNTS: [u64; 7] =
    [0, 1, SUI / 10 - 1, 1_001 * SUI, MAX_SUPPLY, u64::MAX / 2 + 1, u64::MAX];

/// `history` holds the commands accepted so far.
pub(super) fn command(ledger: &Ledger, history: &[Signed], dice: &mut Dice) -> Signed {
    let (signer, command) = match dice.below(12) {
        0 if !history.is_empty() => {
            return history[dice.below(history.len() as u64) as usize].clone();
        }
        1 => return spoiled(ledger, dice),
        2 => (dice.pick(0..=STRANGER), plausible::step(ledger, dice).1),
        3 => (dice.pick(PARTIES), plausible::registry(ledger, dice).1),
        4 => odd_amount(ledger, dice),
        5 => theft(ledger, dice),
        _ => out_of_turn(ledger, dice).unwrap_or_else(|| odd_amount(ledger, dice)),
    };
    ledger.sign(signer, command)
}

/// To within a millisecond of some deadline, or far ahead.
pub(super) fn jump(ledger: &Ledger, dice: &mut Dice) -> u64 {
    let mut marks = vec![ledger.now_ms + dice.pick([20_000, HOUR_MS, DAY_MS])];
    if let Some(claim) = dice.any(ledger.open_claims()) {
        let attempt = claim.attempt();
        let phase = attempt.rounds.last().map_or(Phase::One, |round| round.phase);
        let window = attempt.deadlines.window(phase);
        marks.extend([window.commit_ms, window.reveal_ms, window.grace_ms]);
        marks.extend(claim.proposal_deadline_ms());
        marks.extend(claim.proposal.map(|it| it.challenge_deadline_ms));
        marks.extend(attempt.void.map(|void| void.at_ms + RELAUNCH_WINDOW_MS));
        let scheduled =
            claim.terms.beacon.zip(attempt.schedule.as_ref().and_then(Schedule::beacon_round));
        marks.extend(scheduled.map(|(beacon, round)| beacon.time_of(round)));
    }
    marks.extend(dice.any(ledger.bank.seats.values().filter_map(|seat| seat.available_at_ms)));
    marks.retain(|&mark| mark > ledger.now_ms);
    dice.pick(marks) - 1 + dice.below(3)
}

/// A good command in a bad envelope.
fn spoiled(ledger: &Ledger, dice: &mut Dice) -> Signed {
    let (signer, command) = plausible::step(ledger, dice);
    let (key, now_ms) = (key(signer), ledger.now_ms);
    let mut signed = ledger.sign(signer, command.clone());
    match dice.below(5) {
        0 => signed = Signed::new(key, LEDGER, now_ms - 1, command),
        1 => signed = Signed::new(key, LEDGER, u64::MAX, command),
        2 => signed = Signed::new(key, Id([2; 32]), now_ms, command),
        3 => signed.message.version += 1,
        _ => signed.message.expires_at_ms += 1,
    }
    assert!(ledger.clone().submit(&signed).is_err(), "accepted {signed:?}");
    signed
}

fn odd_amount(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    let (signer, amount) = (dice.pick(PARTIES), dice.pick(ODD_AMOUNTS));
    let mut terms = plausible::any_terms(ledger, dice);
    let optimistic = Optimistic { bond: SUI, proposal_window_ms: 1, challenge_window_ms: 1 };
    match dice.below(8) {
        0 => return (signer, ledger.to_bank(signer, BankAction::Faucet { amount })),
        1 => {
            let admitted = dice.any(&ledger.registry.admitted);
            let (staker, manifest_hash) = admitted
                .map_or((signer, dice.hash()), |it| (holder(it.staker), it.profile.manifest_hash));
            return (staker, ledger.to_registry(RegistryChange::Stake { manifest_hash, amount }));
        }
        2 => {
            let protocol_fee_bps = dice.pick([2_001, u16::MAX]);
            let change = RegistryChange::SetTreasury { treasury: address(ADMIN), protocol_fee_bps };
            return (ADMIN, ledger.to_registry(change));
        }
        7 => {
            let agent_profile_id = *dice.pick(ledger.bank.seats.keys());
            let action = dice.pick([
                BankAction::JoinPool { agent_profile_id, amount },
                BankAction::SetPoolLimit { agent_profile_id, limit: amount },
            ]);
            return (signer, ledger.to_bank(signer, action));
        }
        3 => terms.budget = Budget { creation: amount, committee: amount, evidence: amount },
        4 => terms.budget.committee = amount,
        5 => terms.optimistic = Some(Optimistic { bond: amount, ..optimistic }),
        _ => terms.optimistic = Some(Optimistic { challenge_window_ms: amount, ..optimistic }),
    }
    (signer, Command::Open { nonce: dice.hash(), terms })
}

/// With a good nonce: a ticket or a bond that is someone else's, not yet due, or already paid.
fn theft(ledger: &Ledger, dice: &mut Dice) -> (u8, Command) {
    let ticket = dice.any(ledger.claims.values().flat_map(|claim| &claim.payouts));
    let (owner, action) = match ticket.filter(|_| dice.one_in(2)) {
        Some(&Payout { ticket_id, recipient, .. }) => {
            (holder(recipient), BankAction::Withdraw { ticket_id })
        }
        None => {
            let (&agent_profile_id, seat) =
                dice.pick(ledger.bank.seats.iter().filter(|(_, it)| it.stake.is_some()));
            let owner = dice.pick([seat.stake.unwrap().staker, seat.profile.owner]);
            (holder(owner), BankAction::Reclaim { agent_profile_id })
        }
    };
    let signer = dice.pick([owner, owner, ADMIN, OPERATOR]);
    (signer, ledger.to_bank(signer, action))
}

/// Any action at any stage of any attempt, signed by someone who could well have the right.
fn out_of_turn(ledger: &Ledger, dice: &mut Dice) -> Option<(u8, Command)> {
    use ClaimAction::*;

    let any_end = dice.one_in(10);
    let claim = dice.any(ledger.claims.values().filter(|it| any_end || it.conclusion.is_none()))?;
    let attempt = if dice.one_in(10) { dice.pick(&claim.attempts) } else { claim.attempt() };
    let fair = claim.terms.optimistic.map_or(SUI, |it| it.bond);
    let bond = dice.pick([fair, fair, fair - 1, fair + 1, u64::MAX]);
    let proposer = claim.proposal.map_or(STRANGER, |it| holder(it.proposer));
    let party = dice.pick([STRANGER, proposer, holder(claim.creator)]);
    let (signer, action) = match (dice.below(18), attempt.rounds.is_empty()) {
        (0..=8, false) => seat_out_of_turn(claim, attempt, dice),
        (0..=2, true) => (party, Propose { outcome: Outcome::Yes, bond }),
        (3..=6, true) | (9, _) => (party, challenge(bond)),
        (7..=8, true) => (
            party,
            Challenge { bond, objection: Objection { reason: " ".into(), urls: Vec::new() } },
        ),
        (10, _) => (OPERATOR, freeze(dice.pick([Phase::One, Phase::Two]))),
        (11, _) => (
            party,
            dice.pick([
                Draw,
                ScheduleDraw,
                DrawFromBeacon { signature: RoundSignature([0xc0; 48]) },
            ]),
        ),
        _ => (dice.pick([party, OPERATOR]), dice.pick([Finalize, Lapse, Relaunch, GiveUp, Cancel])),
    };
    Some((
        signer,
        Command::Claim { verification_id: claim.id, attempt_id: attempt.attempt_id, action },
    ))
}

fn seat_out_of_turn(claim: &Verification, attempt: &Attempt, dice: &mut Dice) -> (u8, ClaimAction) {
    let round = dice.pick(&attempt.rounds);
    let seat = dice.pick(&round.seats);
    let (owner, outcome) = (holder(seat.agent.profile.owner), plausible::opinion(claim, seat));
    let forged = |confidence_bps, run_key| SeatAction::Reveal {
        vote: Vote { outcome, confidence_bps },
        output_hash: Hash::ZERO,
        run_key: RunKey(run_key),
    };
    let (signer, action) = match dice.below(10) {
        0 => (owner, dice.pick([SeatAction::Accept, SeatAction::Replace])),
        1 => (runner(seat), APPROVE),
        2 => (dice.pick([OPERATOR, owner, ADMIN]), FAIL),
        3 => (owner, commit(attempt, seat, outcome, locked_to(1))),
        4 => (
            OPERATOR,
            SeatAction::Call { ordinal: dice.pick([0, u32::MAX]), request_hash: dice.hash() },
        ),
        5 => (owner, SeatAction::Speak { ordinal: 0, reply_hash: dice.hash() }),
        6 => (STRANGER, forged(10_001, seat.id.0)),
        7 => (STRANGER, forged(9_000, dice.hash().0)),
        _ => (STRANGER, reveal(seat, *dice.pick(Outcome::ALL))),
    };
    (signer, ClaimAction::Seat { jury_seat_id: seat.id, phase: round.phase, action })
}
