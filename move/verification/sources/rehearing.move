/// A claim that a jury found too early stays open under its id, and is heard again.
module openverdict_verification::rehearing;

use openverdict_registry::act::Act;
use openverdict_registry::money;
use openverdict_registry::refusal::{Self, require};
use openverdict_verification::events;
use openverdict_verification::payouts;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;

/// From this attempt on it waits for the deadline, so that the numbers cannot run out before then.
const MAX_EARLY_ATTEMPTS: u8 = 32;

/// Settles any bonds, and leaves the claim as it was before its proposal.
public(package) fun wait_for_deadline(verification: &mut Verification, act: &mut Act) {
    let votes = verification.attempt().jury().votes();
    // If two jurors thought that it had happened, the proposal was not plainly premature.
    let is_premature = verification.proposal().is_some_and!(|proposal| {
        votes.count!(|vote| vote.outcome() == proposal.outcome()) < 2
    });
    if (is_premature) payouts::award_bonds(verification, option::none(), act)
    else payouts::return_bonds(verification, act);
    reopen(verification, act)
}

/// In place of giving up. Otherwise anyone could end the claim, by calling a jury during an outage.
public(package) fun call_off(verification: &mut Verification, act: &mut Act) {
    verification.vault_mut().refund_fee(act);
    verification.launch_hearing(stage::too_early!(), act);
    payouts::return_bonds(verification, act);
    reopen(verification, act)
}

fun reopen(verification: &mut Verification, act: &mut Act) {
    verification.forget_proposal(act.now_ms());
    let deadline_ms = verification.terms().deadline_ms().destroy_some();
    events::claim_too_early(act, verification.attempt().attempt_id(), deadline_ms)
}

/// Past the deadline it needs no fee. Where the first jury was free, a stranger's is not.
public(package) fun rehear(verification: &mut Verification, fee: u64, act: &mut Act) {
    let (terms, payer) = (verification.terms(), act.signed_by());
    require(verification.is_too_early() && !terms.is_optimistic(), refusal::wrong_stage!());
    let least = if (!terms.is_early(act.now_ms())) 0
    else if (payer == verification.creator()) terms.committee_budget()
    else terms.committee_budget().max(money::min_bond!());
    require(fee >= least, refusal::budget_too_small!());
    require(fee <= money::max_supply!() / 2, refusal::amount_too_large!());
    events::rehearing_asked(act, verification.attempt().attempt_id(), payer, fee);
    if (fee > 0) verification.vault_mut().take_fee(payer, fee);
    act.charge(fee);
    hear_again(verification, stage::review_requested!(), act)
}

public(package) fun hear_again(verification: &mut Verification, stage: u8, act: &mut Act) {
    let has_room = verification.attempt().number() < MAX_EARLY_ATTEMPTS;
    require(has_room || !verification.terms().is_early(act.now_ms()), refusal::too_early!());
    verification.launch_hearing(stage, act)
}
