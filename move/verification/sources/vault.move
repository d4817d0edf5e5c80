/// What a verification holds beside its bonds, and the tickets that it issues. None is for nothing.
module openverdict_verification::vault;

use openverdict_registry::act::Act;
use openverdict_registry::ids;
use openverdict_registry::payout;
use openverdict_registry::terms::Terms;
use openverdict_verification::events;

const FEE_REFUND: u8 = 11;

public struct Vault has store {
    verification_id: address,
    /// It returns to the creator in the end.
    unspent: u64,
    /// The part of that which is still for juries.
    committee: u64,
    /// Who paid `fee` for the current hearing, if the budget does not.
    payer: Option<address>,
    fee: u64,
    tickets: u64,
}

public(package) fun new(verification_id: address, terms: &Terms): Vault {
    let (unspent, committee) = (terms.total_budget(), terms.committee_budget());
    Vault { verification_id, unspent, committee, payer: option::none(), fee: 0, tickets: 0 }
}

public(package) fun take_fee(self: &mut Vault, payer: address, fee: u64) {
    self.payer = option::some(payer);
    self.fee = fee
}

/// A jury that finds it too early leaves half of the budget for the one at the deadline.
public(package) fun spend(self: &mut Vault, is_too_early: bool): u64 {
    if (self.payer.is_some()) {
        self.payer = option::none();
        return self.fee
    };
    let amount = if (is_too_early) self.committee / 2 else self.committee;
    self.committee = self.committee - amount;
    self.unspent = self.unspent - amount;
    amount
}

public(package) fun keep(self: &mut Vault, amount: u64) { self.unspent = self.unspent + amount }

public(package) fun refund_fee(self: &mut Vault, act: &mut Act) {
    let (payer, fee) = (self.payer, self.fee);
    self.payer = option::none();
    payer.do!(|payer| self.issue(payer, fee, FEE_REFUND, option::none(), act))
}

/// Empties it.
public(package) fun refund(self: &mut Vault, creator: address, reason: u8, act: &mut Act) {
    let unspent = self.unspent;
    self.refund_fee(act);
    self.issue(creator, unspent, reason, option::none(), act)
}

public(package) fun issue(
    self: &mut Vault,
    recipient: address,
    amount: u64,
    reason: u8,
    seat: Option<address>,
    act: &mut Act,
) {
    if (amount == 0) return;
    let ticket_id = ids::tickets(self.verification_id).nth(self.tickets);
    self.tickets = self.tickets + 1;
    let payout = payout::new(ticket_id, self.verification_id, recipient, amount, reason, seat);
    events::payout_ticket_created(act, payout);
    act.pay_out(payout)
}
