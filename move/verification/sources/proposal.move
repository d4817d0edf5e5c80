/// A bonded answer to an optimistic claim, and who has matched its bond.
module openverdict_verification::proposal;

public struct Proposal has copy, drop, store {
    proposer: address,
    outcome: u8,
    challenge_deadline_ms: u64,
    challenger: Option<address>,
}

public(package) fun new(proposer: address, outcome: u8, challenge_deadline_ms: u64): Proposal {
    Proposal { proposer, outcome, challenge_deadline_ms, challenger: option::none() }
}

public(package) fun proposer(self: &Proposal): address { self.proposer }

public(package) fun outcome(self: &Proposal): u8 { self.outcome }

public(package) fun challenge_deadline_ms(self: &Proposal): u64 { self.challenge_deadline_ms }

public(package) fun challenger(self: &Proposal): Option<address> { self.challenger }

public(package) fun set_challenger(self: &mut Proposal, key: address) { self.challenger.fill(key) }
