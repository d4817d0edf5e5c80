/// The commands on one seat of a jury.
module openverdict_verification::seat_action;

use openverdict_registry::act::Act;
use openverdict_registry::beacon::{Self, Escrow};
use openverdict_registry::reader::Reader;
use openverdict_verification::debate;
use openverdict_verification::verification::Verification;
use openverdict_verification::void;
use openverdict_verification::vote::{Self, Vote};
use openverdict_verification::voting;

/// The hashes that no rule reads are there for the audit, which finds them in the record.
public enum SeatAction has copy, drop {
    Accept,
    Decline,
    Replace,
    Approve { run_hash: address, sealed_hash: address },
    Commit { commitment: address, escrow: Option<Escrow> },
    Reveal { vote: Vote, output_hash: address, run_key: address },
    Fail { status: u8, record_hash: address },
    Call { ordinal: u32, request_hash: address },
    Speak { ordinal: u32, reply_hash: address },
    Reject,
}

public(package) fun read(from: &mut Reader): SeatAction {
    match (from.read_code(0, 9)) {
        0 => SeatAction::Accept,
        1 => SeatAction::Decline,
        2 => SeatAction::Replace,
        3 => SeatAction::Approve {
            run_hash: from.read_address(),
            sealed_hash: from.read_address(),
        },
        4 => SeatAction::Commit {
            commitment: from.read_address(),
            escrow: from.read_option!(|from| beacon::read_escrow(from)),
        },
        5 => SeatAction::Reveal {
            vote: vote::read(from),
            output_hash: from.read_address(),
            run_key: from.read_address(),
        },
        6 => SeatAction::Fail {
            status: void::read_failure(from),
            record_hash: from.read_address(),
        },
        7 => SeatAction::Call { ordinal: from.read_u32(), request_hash: from.read_address() },
        8 => SeatAction::Speak { ordinal: from.read_u32(), reply_hash: from.read_address() },
        _ => SeatAction::Reject,
    }
}

public(package) fun fails(self: &SeatAction): bool {
    match (self) {
        SeatAction::Fail { .. } | SeatAction::Reject => true,
        _ => false,
    }
}

public(package) fun apply(
    self: SeatAction,
    verification: &mut Verification,
    jury_seat_id: address,
    phase: u8,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    let (beacon, options) = (verification.terms().beacon(), verification.terms().options());
    let attempt = verification.attempt_mut();
    let index = attempt.seat_index(jury_seat_id, phase);
    match (self) {
        SeatAction::Accept => voting::answer_offer(attempt, index, true, act),
        SeatAction::Decline => voting::answer_offer(attempt, index, false, act),
        SeatAction::Replace => voting::replace(attempt, index, act),
        SeatAction::Approve { run_hash, .. } => voting::approve(attempt, index, run_hash, act),
        SeatAction::Commit { commitment, escrow } => {
            voting::commit(attempt, index, commitment, escrow, beacon, act)
        },
        SeatAction::Reveal { vote, output_hash, run_key } => {
            voting::reveal(attempt, index, vote, output_hash, run_key, act, ctx);
            vote::require_among(vote.outcome(), options)
        },
        SeatAction::Fail { status, record_hash } => {
            let void = voting::fail(attempt, index, status, record_hash, act);
            verification.void(void, act)
        },
        SeatAction::Reject => {
            let void = voting::reject(attempt, index, act);
            verification.void(void, act)
        },
        SeatAction::Call { ordinal, .. } => debate::call(attempt, index, ordinal, act),
        SeatAction::Speak { ordinal, .. } => debate::speak(attempt, index, ordinal, act),
    }
}
