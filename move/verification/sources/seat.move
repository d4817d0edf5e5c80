/// One seat of a round, from offer to reveal.
module openverdict_verification::seat;

use openverdict_registry::act::Act;
use openverdict_registry::agent::Agent;
use openverdict_registry::conduct;
use openverdict_registry::ids;
use openverdict_registry::refusal::{Self, require};
use openverdict_verification::void::{Self, Void};
use openverdict_verification::vote::Vote;

public struct Seat has drop, store {
    id: address,
    /// A copy, so that no later change to the registry reaches this jury.
    agent: Agent,
    acceptance: Acceptance,
    /// Set by the approval.
    run_hash: Option<address>,
    commitment: Option<address>,
    revealed: Option<Revealed>,
    /// Whether a reveal of either round landed in the grace period.
    was_late: bool,
}

public enum Acceptance has copy, drop, store {
    Offered { until_ms: u64 },
    Accepted,
    Declined,
}

public struct Revealed has drop, store {
    vote: Vote,
    /// The frozen `RevealedVote`.
    object: ID,
}

public(package) fun offer(attempt_id: address, agent: Agent, until_ms: u64): Seat {
    Seat {
        id: ids::seat(attempt_id, 1, agent.id()),
        agent,
        acceptance: Acceptance::Offered { until_ms },
        run_hash: option::none(),
        commitment: option::none(),
        revealed: option::none(),
        was_late: false,
    }
}

/// Round two has the same profile in a new seat, which it need not accept again.
public(package) fun begin_round_two(self: &mut Seat, attempt_id: address) {
    self.id = ids::seat(attempt_id, 2, self.agent.id());
    self.run_hash = option::none();
    self.commitment = option::none();
    self.revealed = option::none()
}

public(package) fun id(self: &Seat): address { self.id }

public(package) fun agent(self: &Seat): &Agent { &self.agent }

public(package) fun has_accepted(self: &Seat): bool { self.acceptance == Acceptance::Accepted }

public(package) fun run_hash(self: &Seat): Option<address> { self.run_hash }

public(package) fun commitment(self: &Seat): Option<address> { self.commitment }

public(package) fun has_revealed(self: &Seat): bool { self.revealed.is_some() }

public(package) fun vote(self: &Seat): Vote { self.revealed.borrow().vote }

public(package) fun vote_object(self: &Seat): ID { self.revealed.borrow().object }

/// Declined, or silent past its window.
public(package) fun is_vacant(self: &Seat, now_ms: u64): bool {
    match (self.acceptance) {
        Acceptance::Offered { until_ms } => now_ms > until_ms,
        Acceptance::Accepted => false,
        Acceptance::Declined => true,
    }
}

public(package) fun answer_offer(self: &mut Seat, accepts: bool, act: &Act) {
    match (self.acceptance) {
        Acceptance::Offered { until_ms } => act.require_by(until_ms),
        _ => require(false, refusal::already_done!()),
    };
    self.acceptance = if (accepts) Acceptance::Accepted else Acceptance::Declined
}

public(package) fun approve(self: &mut Seat, run_hash: address) {
    require(self.run_hash.is_none(), refusal::already_done!());
    self.run_hash.fill(run_hash)
}

public(package) fun commit(self: &mut Seat, commitment: address) {
    require(self.run_hash.is_some(), refusal::run_not_approved!());
    require(self.commitment.is_none(), refusal::already_done!());
    self.commitment.fill(commitment)
}

public(package) fun reveal(self: &mut Seat, vote: Vote, object: ID, is_late: bool) {
    self.revealed.fill(Revealed { vote, object });
    self.was_late = self.was_late || is_late
}

/// In an attempt that ends now, with `void` or with a certificate.
public(package) fun conduct(self: &Seat, void: &Option<Void>, now_ms: u64): u8 {
    if (self.was_late) return conduct::revealed_late!();
    if (void.is_none()) return conduct::served!();
    let (void, owes_commit) = (void.borrow(), self.has_accepted() && self.commitment.is_none());
    if (void.blames(self.id)) conduct::failed!()
    else if (void.reason() == void::missing_reveal!() && !self.has_revealed()) {
        conduct::missed_reveal!()
    } else if (void.reason() == void::missing_commit!() && owes_commit) conduct::missed_commit!()
    else if (self.is_vacant(now_ms)) conduct::declined!()
    else conduct::interrupted!()
}
