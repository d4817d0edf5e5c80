/// What a verification owes one key when it ends. The recipient can withdraw it once.
module openverdict_registry::payout;

public struct Payout has copy, drop, store {
    ticket_id: address,
    verification_id: address,
    recipient: address,
    amount: u64,
    reason: u8,
    /// The seat that earned a jury reward.
    agent_profile_id: Option<address>,
}

public fun new(
    ticket_id: address,
    verification_id: address,
    recipient: address,
    amount: u64,
    reason: u8,
    agent_profile_id: Option<address>,
): Payout {
    Payout { ticket_id, verification_id, recipient, amount, reason, agent_profile_id }
}

/// A part of the same payout.
public(package) fun part(
    self: &Payout,
    ticket_id: address,
    recipient: address,
    amount: u64,
): Payout {
    Payout {
        ticket_id,
        verification_id: self.verification_id,
        recipient,
        amount,
        reason: self.reason,
        agent_profile_id: self.agent_profile_id,
    }
}

public(package) fun ticket_id(self: &Payout): address { self.ticket_id }

public(package) fun verification_id(self: &Payout): address { self.verification_id }

public(package) fun recipient(self: &Payout): address { self.recipient }

public(package) fun amount(self: &Payout): u64 { self.amount }

public(package) fun agent_profile_id(self: &Payout): Option<address> { self.agent_profile_id }
