/// What an accepted command did to a verification. They are named and hashed as the registry's are.
module openverdict_verification::events;

use openverdict_registry::act::Act;
use openverdict_registry::conduct::SeatConduct;
use openverdict_registry::ladder::Ladder;
use openverdict_registry::payout::Payout;
use openverdict_registry::quilt::Quilt;
use openverdict_rulings::ruling::Ruling;
use openverdict_verification::void::Void;

public struct ClaimCreated has copy, drop {
    attempt_id: address,
    attempt: u8,
    creator: address,
    content_hash: address,
    deadlines: Option<Ladder>,
}

public(package) fun claim_created(
    act: &mut Act,
    attempt_id: address,
    attempt: u8,
    creator: address,
    content_hash: address,
    deadlines: Option<Ladder>,
) {
    emit!(act, 12, ClaimCreated { attempt_id, attempt, creator, content_hash, deadlines })
}

public struct BudgetFunded has copy, drop { attempt_id: address, creator: address, amount: u64 }

public(package) fun budget_funded(act: &mut Act, attempt_id: address, creator: address, amount: u64) {
    emit!(act, 13, BudgetFunded { attempt_id, creator, amount })
}

public struct OutcomeProposed has copy, drop {
    attempt_id: address,
    proposer: address,
    outcome: u8,
    amount: u64,
    challenge_deadline_ms: u64,
}

public(package) fun outcome_proposed(
    act: &mut Act,
    attempt_id: address,
    proposer: address,
    outcome: u8,
    amount: u64,
    challenge_deadline_ms: u64,
) {
    emit!(act, 14, OutcomeProposed { attempt_id, proposer, outcome, amount, challenge_deadline_ms })
}

public struct OutcomeChallenged has copy, drop {
    attempt_id: address,
    challenger: address,
    reason_hash: address,
    amount: u64,
    deadlines: Ladder,
}

public(package) fun outcome_challenged(
    act: &mut Act,
    attempt_id: address,
    challenger: address,
    reason_hash: address,
    amount: u64,
    deadlines: Ladder,
) {
    emit!(act, 15, OutcomeChallenged { attempt_id, challenger, reason_hash, amount, deadlines })
}

public struct ClaimCancelled has copy, drop { attempt_id: address }

public(package) fun claim_cancelled(act: &mut Act, attempt_id: address) {
    emit!(act, 16, ClaimCancelled { attempt_id })
}

public struct PhaseChanged has copy, drop { attempt_id: address, previous_phase: u8, new_phase: u8 }

public(package) fun phase_changed(
    act: &mut Act,
    attempt_id: address,
    previous_phase: u8,
    new_phase: u8,
) {
    emit!(act, 17, PhaseChanged { attempt_id, previous_phase, new_phase })
}

public struct EvidenceFrozen has copy, drop { attempt_id: address, phase: u8, root: address }

public(package) fun evidence_frozen(act: &mut Act, attempt_id: address, phase: u8, root: address) {
    emit!(act, 18, EvidenceFrozen { attempt_id, phase, root })
}

public struct DrawScheduled has copy, drop { attempt_id: address, round: u64 }

public(package) fun draw_scheduled(act: &mut Act, attempt_id: address, round: u64) {
    emit!(act, 19, DrawScheduled { attempt_id, round })
}

public struct CommitteeSelected has copy, drop {
    attempt_id: address,
    phase: u8,
    seed: Option<address>,
    agent_profile_ids: vector<address>,
    jury_seat_ids: vector<address>,
    reserve_profile_ids: vector<address>,
}

public(package) fun committee_selected(
    act: &mut Act,
    attempt_id: address,
    phase: u8,
    seed: Option<address>,
    agent_profile_ids: vector<address>,
    jury_seat_ids: vector<address>,
    reserve_profile_ids: vector<address>,
) {
    let event = CommitteeSelected {
        attempt_id,
        phase,
        seed,
        agent_profile_ids,
        jury_seat_ids,
        reserve_profile_ids,
    };
    emit!(act, 20, event)
}

public struct SeatAccepted has copy, drop { attempt_id: address, jury_seat_id: address }

public(package) fun seat_accepted(act: &mut Act, attempt_id: address, jury_seat_id: address) {
    emit!(act, 21, SeatAccepted { attempt_id, jury_seat_id })
}

public struct SeatDeclined has copy, drop { attempt_id: address, jury_seat_id: address }

public(package) fun seat_declined(act: &mut Act, attempt_id: address, jury_seat_id: address) {
    emit!(act, 22, SeatDeclined { attempt_id, jury_seat_id })
}

public struct SeatReplaced has copy, drop {
    attempt_id: address,
    vacant_seat_id: address,
    jury_seat_id: address,
    agent_profile_id: address,
}

public(package) fun seat_replaced(
    act: &mut Act,
    attempt_id: address,
    vacant_seat_id: address,
    jury_seat_id: address,
    agent_profile_id: address,
) {
    emit!(act, 23, SeatReplaced { attempt_id, vacant_seat_id, jury_seat_id, agent_profile_id })
}

public struct RunApproved has copy, drop {
    attempt_id: address,
    jury_seat_id: address,
    run_hash: address,
}

public(package) fun run_approved(
    act: &mut Act,
    attempt_id: address,
    jury_seat_id: address,
    run_hash: address,
) {
    emit!(act, 24, RunApproved { attempt_id, jury_seat_id, run_hash })
}

public struct VoteCommitted has copy, drop {
    attempt_id: address,
    jury_seat_id: address,
    phase: u8,
    commitment: address,
}

public(package) fun vote_committed(
    act: &mut Act,
    attempt_id: address,
    jury_seat_id: address,
    phase: u8,
    commitment: address,
) {
    emit!(act, 25, VoteCommitted { attempt_id, jury_seat_id, phase, commitment })
}

public struct VoteRevealed has copy, drop {
    attempt_id: address,
    jury_seat_id: address,
    phase: u8,
    outcome: u8,
    confidence_bps: u16,
    output_hash: address,
    run_hash: address,
}

public(package) fun vote_revealed(
    act: &mut Act,
    attempt_id: address,
    jury_seat_id: address,
    phase: u8,
    outcome: u8,
    confidence_bps: u16,
    output_hash: address,
    run_hash: address,
) {
    let event = VoteRevealed {
        attempt_id,
        jury_seat_id,
        phase,
        outcome,
        confidence_bps,
        output_hash,
        run_hash,
    };
    emit!(act, 26, event)
}

public struct TurnCalled has copy, drop { attempt_id: address, jury_seat_id: address, ordinal: u32 }

public(package) fun turn_called(
    act: &mut Act,
    attempt_id: address,
    jury_seat_id: address,
    ordinal: u32,
) {
    emit!(act, 27, TurnCalled { attempt_id, jury_seat_id, ordinal })
}

public struct TurnSpoken has copy, drop { attempt_id: address, jury_seat_id: address, ordinal: u32 }

public(package) fun turn_spoken(
    act: &mut Act,
    attempt_id: address,
    jury_seat_id: address,
    ordinal: u32,
) {
    emit!(act, 28, TurnSpoken { attempt_id, jury_seat_id, ordinal })
}

public struct JuryDischarged has copy, drop { attempt_id: address, seats: vector<SeatConduct> }

public(package) fun jury_discharged(act: &mut Act, attempt_id: address, seats: vector<SeatConduct>) {
    emit!(act, 29, JuryDischarged { attempt_id, seats })
}

public struct ClaimFinalized has copy, drop { ruling: Ruling }

public(package) fun claim_finalized(act: &mut Act, ruling: Ruling) {
    emit!(act, 30, ClaimFinalized { ruling })
}

public struct ClaimUnresolved has copy, drop { ruling: Ruling }

public(package) fun claim_unresolved(act: &mut Act, ruling: Ruling) {
    emit!(act, 31, ClaimUnresolved { ruling })
}

public struct VerificationVoided has copy, drop {
    verification_id: address,
    attempt: u8,
    void: Void,
}

public(package) fun verification_voided(
    act: &mut Act,
    verification_id: address,
    attempt: u8,
    void: Void,
) {
    emit!(act, 32, VerificationVoided { verification_id, attempt, void })
}

public struct VerificationRelaunched has copy, drop {
    verification_id: address,
    attempt: u8,
    relaunched_as: address,
}

public(package) fun verification_relaunched(
    act: &mut Act,
    verification_id: address,
    attempt: u8,
    relaunched_as: address,
) {
    emit!(act, 33, VerificationRelaunched { verification_id, attempt, relaunched_as })
}

public struct VerificationGaveUp has copy, drop {
    verification_id: address,
    attempt: u8,
    reason: u8,
}

public(package) fun verification_gave_up(
    act: &mut Act,
    verification_id: address,
    attempt: u8,
    reason: u8,
) {
    emit!(act, 34, VerificationGaveUp { verification_id, attempt, reason })
}

public struct PayoutTicketCreated has copy, drop { payout: Payout }

public(package) fun payout_ticket_created(act: &mut Act, payout: Payout) {
    emit!(act, 35, PayoutTicketCreated { payout })
}

public struct SeedRolled has copy, drop { attempt_id: address, seed: address }

public(package) fun seed_rolled(act: &mut Act, attempt_id: address, seed: address) {
    emit!(act, 38, SeedRolled { attempt_id, seed })
}

public struct QuiltCited has copy, drop { attempt_id: address, quilt: Quilt }

public(package) fun quilt_cited(act: &mut Act, attempt_id: address, quilt: Quilt) {
    emit!(act, 47, QuiltCited { attempt_id, quilt })
}

/// No outcome means that the jury found it too early.
public struct VerdictProvisional has copy, drop {
    attempt_id: address,
    outcome: Option<u8>,
    appeal_deadline_ms: u64,
}

public(package) fun verdict_provisional(
    act: &mut Act,
    attempt_id: address,
    outcome: Option<u8>,
    appeal_deadline_ms: u64,
) {
    emit!(act, 48, VerdictProvisional { attempt_id, outcome, appeal_deadline_ms })
}

public struct VerdictAppealed has copy, drop {
    attempt_id: address,
    appellant: address,
    reason_hash: address,
    bond: u64,
    fee: u64,
}

public(package) fun verdict_appealed(
    act: &mut Act,
    attempt_id: address,
    appellant: address,
    reason_hash: address,
    bond: u64,
    fee: u64,
) {
    emit!(act, 49, VerdictAppealed { attempt_id, appellant, reason_hash, bond, fee })
}

public struct ClaimTooEarly has copy, drop {
    attempt_id: address,
    deadline_ms: u64,
}

public(package) fun claim_too_early(
    act: &mut Act,
    attempt_id: address,
    deadline_ms: u64,
) {
    emit!(act, 50, ClaimTooEarly { attempt_id, deadline_ms })
}

public struct RehearingAsked has copy, drop {
    attempt_id: address,
    payer: address,
    fee: u64,
}

public(package) fun rehearing_asked(
    act: &mut Act,
    attempt_id: address,
    payer: address,
    fee: u64,
) {
    emit!(act, 51, RehearingAsked { attempt_id, payer, fee })
}

macro fun emit<$Event: copy + drop>($act: &mut Act, $number: u8, $event: $Event) {
    let (act, event) = ($act, $event);
    act.note($number, event);
    sui::event::emit(event)
}
