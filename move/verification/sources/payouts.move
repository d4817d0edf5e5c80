/// Who is paid what.
module openverdict_verification::payouts;

use openverdict_registry::act::Act;
use openverdict_registry::money;
use openverdict_verification::stage;
use openverdict_verification::verification::Verification;

const CREATOR_REFUND: u8 = 1;
const JURY_REWARD: u8 = 2;
const PROPOSER_WIN: u8 = 3;
const CHALLENGER_WIN: u8 = 4;
const PROPOSER_REFUND: u8 = 5;
const CHALLENGER_REFUND: u8 = 6;
const CANCELLED: u8 = 7;
const PROTOCOL_FEE: u8 = 8;
const APPELLANT_WIN: u8 = 9;
const APPELLANT_REFUND: u8 = 10;

public struct Bond has copy, drop {
    owner: address,
    amount: u64,
    is_right: bool,
    win: u8,
    refund: u8,
}

public(package) fun pay_jury(verification: &mut Verification, is_too_early: bool, act: &mut Act) {
    let (treasury, fee_bps) = (verification.treasury(), verification.protocol_fee_bps());
    let operator = verification.attempt().operator();
    let jury = verification.attempt().jury().seats().map_ref!(|seat| *seat.agent());
    let vault = verification.vault_mut();
    let amount = vault.spend(is_too_early);
    let fee = money::share(amount, fee_bps);
    let reward = (amount - fee) / jury.length();
    vault.issue(treasury, fee, PROTOCOL_FEE, option::none(), act);
    jury.do_ref!(|agent| {
        let staker = agent.staker().get_with_default(operator);
        vault.issue(staker, reward, JURY_REWARD, option::some(agent.id()), act)
    });
    vault.keep((amount - fee) % jury.length())
}

/// Those whom `decision` shows to be right share the others' bonds, in proportion to their own.
public(package) fun award_bonds(
    verification: &mut Verification,
    decision: Option<u8>,
    act: &mut Act,
) {
    let (winners, losers) = bonds(verification, decision).partition!(|bond| bond.is_right);
    let (backed, pot) = (total(&winners), total(&losers));
    let gains = winners.map_ref!(|it| ((pot as u128) * (it.amount as u128) / (backed as u128)) as u64);
    let mut remainder = gains.fold!(pot, |left, gain| left - gain);
    winners.zip_do!(gains, |it, gain| {
        let amount = it.amount + gain + remainder;
        verification.vault_mut().issue(it.owner, amount, it.win, option::none(), act);
        remainder = 0
    })
}

public(package) fun return_bonds(verification: &mut Verification, act: &mut Act) {
    bonds(verification, option::none()).do!(|it| {
        verification.vault_mut().issue(it.owner, it.amount, it.refund, option::none(), act)
    })
}

public(package) fun refund(verification: &mut Verification, act: &mut Act) {
    let is_cancelled = verification.attempt().stage() == stage::cancelled!();
    let creator = verification.creator();
    verification.vault_mut().refund(creator, if (is_cancelled) CANCELLED else CREATOR_REFUND, act)
}

/// An appellant is right if the decision that it appealed did not stand.
fun bonds(verification: &Verification, decision: Option<u8>): vector<Bond> {
    if (verification.proposal().is_none()) return vector[];
    let proposal = verification.proposal().destroy_some();
    let amount = verification.terms().optimistic().bond();
    let has_stood = decision.contains(&proposal.outcome());
    let mut bonds = vector[bond(proposal.proposer(), amount, has_stood, PROPOSER_WIN, PROPOSER_REFUND)];
    proposal.challenger().do!(|owner| {
        bonds.push_back(bond(owner, amount, !has_stood, CHALLENGER_WIN, CHALLENGER_REFUND))
    });
    verification.dispute().appeals().do!(|it| {
        let is_right = it.against() != decision;
        bonds.push_back(bond(it.appellant(), it.bond(), is_right, APPELLANT_WIN, APPELLANT_REFUND))
    });
    bonds
}

fun bond(owner: address, amount: u64, is_right: bool, win: u8, refund: u8): Bond {
    Bond { owner, amount, is_right, win, refund }
}

fun total(bonds: &vector<Bond>): u64 { (*bonds).fold!(0, |sum, bond| sum + bond.amount) }
