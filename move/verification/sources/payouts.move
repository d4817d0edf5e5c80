/// Who is paid what when a verification ends. The tickets empty its vault, and none is for nothing.
module openverdict_verification::payouts;

use openverdict_registry::act::Act;
use openverdict_registry::ids::{Self, Label};
use openverdict_registry::money;
use openverdict_registry::payout;
use openverdict_rulings::ruling;
use openverdict_verification::events;
use openverdict_verification::proposal::Proposal;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;
use openverdict_verification::vote;

const CREATOR_REFUND: u8 = 1;
const JURY_REWARD: u8 = 2;
const PROPOSER_WIN: u8 = 3;
const CHALLENGER_WIN: u8 = 4;
const PROPOSER_REFUND: u8 = 5;
const CHALLENGER_REFUND: u8 = 6;
const CANCELLED: u8 = 7;
const PROTOCOL_FEE: u8 = 8;

public struct Tickets has drop {
    verification_id: address,
    label: Label,
}

public(package) fun pay_out(verification: &Verification, act: &mut Act) {
    let (id, terms, attempt) = (verification.id(), verification.terms(), verification.attempt());
    let tickets = Tickets { verification_id: id, label: ids::tickets(id) };
    let (spent, result) = if (attempt.is_settled()) {
        (tickets.pay_jury(verification, act), vote::result(&attempt.jury().votes()))
    } else (0, ruling::unresolved!());
    verification.proposal().do!(|proposal| {
        tickets.pay_bonds(proposal, terms.optimistic().bond(), result, act)
    });
    let reason = if (attempt.stage() == stage::cancelled!()) CANCELLED else CREATOR_REFUND;
    tickets.issue(verification.creator(), terms.total_budget() - spent, reason, option::none(), act)
}

/// Returns what it spent of the budget.
fun pay_jury(self: &Tickets, verification: &Verification, act: &mut Act): u64 {
    let (attempt, budget) = (verification.attempt(), verification.terms().committee_budget());
    let seats = attempt.jury().seats();
    let fee = money::share(budget, verification.protocol_fee_bps());
    let reward = (budget - fee) / seats.length();
    self.issue(verification.treasury(), fee, PROTOCOL_FEE, option::none(), act);
    seats.do_ref!(|seat| {
        let staker = seat.agent().staker().get_with_default(attempt.operator());
        self.issue(staker, reward, JURY_REWARD, option::some(seat.agent().id()), act)
    });
    fee + reward * seats.length()
}

/// Only a jury's YES or NO moves a bond from one side to the other.
fun pay_bonds(self: &Tickets, proposal: Proposal, bond: u64, jury_result: u8, act: &mut Act) {
    let (proposer, challenger) = (proposal.proposer(), proposal.challenger());
    let no_seat = option::none();
    if (jury_result == ruling::unresolved!()) {
        self.issue(proposer, bond, PROPOSER_REFUND, no_seat, act);
        challenger.do!(|challenger| self.issue(challenger, bond, CHALLENGER_REFUND, no_seat, act))
    } else if (jury_result == proposal.result()) {
        self.issue(proposer, 2 * bond, PROPOSER_WIN, no_seat, act)
    } else {
        self.issue(challenger.destroy_some(), 2 * bond, CHALLENGER_WIN, no_seat, act)
    }
}

fun issue(
    self: &Tickets,
    recipient: address,
    amount: u64,
    reason: u8,
    seat: Option<address>,
    act: &mut Act,
) {
    if (amount == 0) return;
    let ticket_id = self.label.nth(act.payouts().length());
    let payout = payout::new(ticket_id, self.verification_id, recipient, amount, reason, seat);
    events::payout_ticket_created(act, payout);
    act.pay_out(payout)
}
