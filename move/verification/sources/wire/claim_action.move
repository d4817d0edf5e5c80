/// The commands on an open verification.
module openverdict_verification::claim_action;

use openverdict_registry::act::Act;
use openverdict_registry::beacon;
use openverdict_registry::quilt::{Self, Quilt};
use openverdict_registry::reader::Reader;
use openverdict_registry::refusal::{Self, require};
use openverdict_registry::registry::Registry;
use openverdict_verification::appeal;
use openverdict_verification::conclusion;
use openverdict_verification::inputs::Inputs;
use openverdict_verification::objection::{Self, Objection};
use openverdict_verification::optimistic;
use openverdict_verification::rehearing;
use openverdict_verification::seat_action::{Self, SeatAction};
use openverdict_verification::selection;
use openverdict_verification::verification::Verification;
use openverdict_verification::vote;

public enum ClaimAction has copy, drop {
    FreezeEvidence { phase: u8, root: address, manifest_hash: address, source_count: u16 },
    Draw,
    Seat { jury_seat_id: address, phase: u8, action: SeatAction },
    Finalize,
    Lapse,
    Relaunch,
    GiveUp,
    Propose { outcome: u8, bond: u64 },
    Challenge { bond: u64, objection: Objection },
    Cancel,
    ScheduleDraw,
    DrawFromBeacon { signature: vector<u8> },
    Roll,
    DrawFromRoll,
    Cite { quilt: Quilt },
    Appeal { bond: u64, fee: u64, objection: Objection },
    Rehear { fee: u64 },
}

public fun read(from: &mut Reader): ClaimAction {
    match (from.read_code(0, 16)) {
        0 => ClaimAction::FreezeEvidence {
            phase: vote::read_phase(from),
            root: from.read_address(),
            manifest_hash: from.read_address(),
            source_count: from.read_u16(),
        },
        1 => ClaimAction::Draw,
        2 => ClaimAction::Seat {
            jury_seat_id: from.read_address(),
            phase: vote::read_phase(from),
            action: seat_action::read(from),
        },
        3 => ClaimAction::Finalize,
        4 => ClaimAction::Lapse,
        5 => ClaimAction::Relaunch,
        6 => ClaimAction::GiveUp,
        7 => ClaimAction::Propose { outcome: vote::read_outcome(from), bond: from.read_u64() },
        8 => ClaimAction::Challenge { bond: from.read_u64(), objection: objection::read(from) },
        9 => ClaimAction::Cancel,
        10 => ClaimAction::ScheduleDraw,
        11 => ClaimAction::DrawFromBeacon { signature: beacon::read_signature(from) },
        12 => ClaimAction::Roll,
        13 => ClaimAction::DrawFromRoll,
        14 => ClaimAction::Cite { quilt: quilt::read(from) },
        15 => ClaimAction::Appeal {
            bond: from.read_u64(),
            fee: from.read_u64(),
            objection: objection::read(from),
        },
        _ => ClaimAction::Rehear { fee: from.read_u64() },
    }
}

public fun posts_bond(self: &ClaimAction): bool {
    match (self) {
        ClaimAction::Propose { .. } | ClaimAction::Challenge { .. } => true,
        ClaimAction::Appeal { .. } | ClaimAction::Rehear { .. } => true,
        _ => false,
    }
}

/// Whether it reads and changes nothing but its own claim, and so need not wait for the court.
public fun is_local(self: &ClaimAction): bool {
    match (self) {
        ClaimAction::FreezeEvidence { .. } | ClaimAction::Cite { .. } => true,
        ClaimAction::Seat { action, .. } => !action.fails(),
        _ => self.posts_bond(),
    }
}

public fun rolls(self: &ClaimAction): bool {
    self == ClaimAction::Roll
}

public fun fixes_roster(self: &ClaimAction): bool {
    self.rolls() || self == ClaimAction::ScheduleDraw
}

public fun finalizes(self: &ClaimAction): bool {
    self == ClaimAction::Finalize
}

/// Whether it carries the beacon's signature for the round that `verification` waits for.
public fun is_signed_by_beacon(self: &ClaimAction, verification: &Verification): bool {
    match (self) {
        ClaimAction::DrawFromBeacon { signature } => selection::is_awaited(verification, signature),
        _ => false,
    }
}

/// For an action that `is_local`, or a seat's failure.
public fun apply_local(
    self: ClaimAction,
    verification: &mut Verification,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    match (self) {
        ClaimAction::FreezeEvidence { phase, root, manifest_hash, source_count } => {
            let attempt = verification.attempt_mut();
            attempt.freeze_evidence(phase, root, manifest_hash, source_count, act, ctx)
        },
        ClaimAction::Seat { jury_seat_id, phase, action } => {
            action.apply(verification, jury_seat_id, phase, act, ctx)
        },
        ClaimAction::Propose { outcome, bond } => {
            optimistic::propose(verification, outcome, bond, act)
        },
        ClaimAction::Challenge { bond, objection } => {
            optimistic::challenge(verification, bond, &objection, act)
        },
        ClaimAction::Appeal { bond, fee, objection } => {
            appeal::appeal(verification, bond, fee, &objection, act)
        },
        ClaimAction::Rehear { fee } => rehearing::rehear(verification, fee, act),
        ClaimAction::Cite { quilt } => verification.cite(quilt, act),
        _ => require(false, refusal::wrong_entry!()),
    }
}

public fun apply(
    self: ClaimAction,
    verification: &mut Verification,
    registry: &Registry,
    inputs: &Inputs,
    act: &mut Act,
    ctx: &mut TxContext,
) {
    match (self) {
        ClaimAction::Draw => selection::refuse_draw_in_one_step(verification),
        ClaimAction::Finalize => conclusion::finalize(verification, inputs, act, ctx),
        ClaimAction::Lapse => verification.lapse(act),
        ClaimAction::Relaunch => conclusion::relaunch(verification, act),
        ClaimAction::GiveUp => conclusion::give_up(verification, act, ctx),
        ClaimAction::Cancel => conclusion::cancel(verification, act, ctx),
        ClaimAction::ScheduleDraw => selection::schedule_draw(verification, registry, inputs, act),
        ClaimAction::DrawFromBeacon { signature } => {
            selection::draw_from_beacon(verification, signature, registry, inputs, act)
        },
        ClaimAction::Roll => selection::roll(verification, registry, inputs, act),
        ClaimAction::DrawFromRoll => selection::draw_from_roll(verification, registry, act),
        other => other.apply_local(verification, act, ctx),
    }
}
