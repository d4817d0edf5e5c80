/// The stages of an attempt, by the codes that `PhaseChanged` carries.
module openverdict_verification::stage;

/// An optimistic claim that waits for its proposal.
public(package) macro fun created(): u8 { 0 }
public(package) macro fun proposed(): u8 { 1 }
public(package) macro fun challenged(): u8 { 2 }
public(package) macro fun review_requested(): u8 { 3 }
public(package) macro fun commit_1(): u8 { 4 }
public(package) macro fun reveal_1(): u8 { 5 }
public(package) macro fun discussion(): u8 { 6 }
public(package) macro fun commit_2(): u8 { 7 }
public(package) macro fun reveal_2(): u8 { 8 }
public(package) macro fun finalized_unchallenged(): u8 { 9 }
public(package) macro fun finalized_reviewed(): u8 { 10 }
public(package) macro fun unresolved(): u8 { 11 }
public(package) macro fun cancelled(): u8 { 12 }
public(package) macro fun voided(): u8 { 13 }
public(package) macro fun too_early(): u8 { 14 }
public(package) macro fun provisional(): u8 { 15 }

public(package) fun commit(phase: u8): u8 { if (phase == 1) commit_1!() else commit_2!() }

public(package) fun reveal(phase: u8): u8 { if (phase == 1) reveal_1!() else reveal_2!() }
