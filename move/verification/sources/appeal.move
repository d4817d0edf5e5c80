/// A jury's verdict on a bonded claim is provisional, until a window passes with no appeal.
module openverdict_verification::appeal;

use openverdict_registry::act::Act;
use openverdict_registry::ids;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require, or_refuse};
use openverdict_verification::events;
use openverdict_verification::objection::Objection;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;

/// The window never ends before the challenge window would have.
public(package) fun open_window(
    verification: &mut Verification,
    outcome: Option<u8>,
    window_ms: u64,
    act: &mut Act,
) {
    let challenge_deadline_ms = verification.proposal().destroy_some().challenge_deadline_ms();
    let deadline_ms = (act.now_ms() + window_ms).max(challenge_deadline_ms);
    verification.dispute_mut().open_window(outcome, deadline_ms);
    events::verdict_provisional(act, verification.attempt().attempt_id(), outcome, deadline_ms)
}

/// The least bond follows from the number of appeals alone, so a large one cannot price out the next.
public(package) fun appeal(
    verification: &mut Verification,
    bond: u64,
    fee: u64,
    objection: &Objection,
    act: &mut Act,
) {
    let (dispute, terms) = (verification.dispute(), verification.terms());
    act.require_by(or_refuse(dispute.appeal_deadline_ms(), refusal::wrong_stage!()));
    let least = terms.optimistic().bond() << ((dispute.appeals().length() + 1) as u8);
    require(bond >= least, refusal::appeal_bond_too_small!());
    require(fee >= terms.committee_budget(), refusal::budget_too_small!());
    require(bond.max(fee) <= money::max_supply!() / 2, refusal::amount_too_large!());
    require(objection.is_sound(), refusal::invalid_objection!());

    let (attempt, appellant) = (verification.attempt(), act.signed_by());
    events::verdict_appealed(act, attempt.attempt_id(), appellant, ids::hash_of(objection), bond, fee);
    let jury = attempt.jury().seats().map_ref!(|seat| seat.agent().id());
    verification.dispute_mut().add_appeal(appellant, bond, jury);
    verification.vault_mut().take_fee(appellant, fee);
    act.charge(bond + fee);
    verification.launch_hearing(stage::review_requested!(), act)
}
