/// The abort codes. Those below 1000 are the positions of the Rust rules' `Refusal`, which has
/// their messages. They are macros because a constant cannot leave its module.
module openverdict_registry::refusal;

/// Every refusal aborts here, so that the place of an abort tells ours from the framework's.
#[allow(lint(abort_without_constant))]
public fun require(holds: bool, code: u64) {
    if (!holds) abort code
}

public fun or_refuse<T>(option: Option<T>, code: u64): T {
    require(option.is_some(), code);
    option.destroy_some()
}

public macro fun unknown_version(): u64 { 0 }
public macro fun wrong_ledger(): u64 { 1 }
public macro fun expired(): u64 { 2 }
public macro fun bad_signature(): u64 { 3 }
public macro fun wrong_signer(): u64 { 4 }
public macro fun time_out_of_range(): u64 { 5 }
public macro fun missing_context(): u64 { 6 }
public macro fun stale_sequence(): u64 { 7 }
public macro fun no_registry(): u64 { 8 }
public macro fun already_exists(): u64 { 9 }
public macro fun unknown_agent(): u64 { 10 }
public macro fun invalid_agent(): u64 { 11 }
public macro fun roster_full(): u64 { 12 }
public macro fun no_jury(): u64 { 13 }
public macro fun invalid_ladder(): u64 { 14 }
public macro fun invalid_terms(): u64 { 15 }
public macro fun unknown_claim(): u64 { 16 }
public macro fun concluded(): u64 { 17 }
public macro fun wrong_stage(): u64 { 18 }
public macro fun too_early(): u64 { 19 }
public macro fun too_late(): u64 { 20 }
public macro fun already_frozen(): u64 { 21 }
public macro fun no_evidence(): u64 { 22 }
public macro fun round_settled(): u64 { 23 }
public macro fun unknown_seat(): u64 { 24 }
public macro fun already_done(): u64 { 25 }
public macro fun seat_not_vacant(): u64 { 26 }
public macro fun no_reserve_fits(): u64 { 27 }
public macro fun committee_not_locked(): u64 { 28 }
public macro fun run_not_approved(): u64 { 29 }
public macro fun commits_outstanding(): u64 { 30 }
public macro fun invalid_confidence(): u64 { 31 }
public macro fun commitment_mismatch(): u64 { 32 }
public macro fun reveals_outstanding(): u64 { 33 }
public macro fun no_first_round_quorum(): u64 { 34 }
public macro fun not_lapsed(): u64 { 35 }
public macro fun attempts_exhausted(): u64 { 36 }
public macro fun insufficient_funds(): u64 { 37 }
public macro fun amount_too_large(): u64 { 38 }
public macro fun zero_amount(): u64 { 39 }
public macro fun stale_nonce(): u64 { 40 }
public macro fun unknown_ticket(): u64 { 41 }
public macro fun bond_too_small(): u64 { 42 }
public macro fun bond_mismatch(): u64 { 43 }
public macro fun invalid_window(): u64 { 44 }
public macro fun invalid_objection(): u64 { 45 }
public macro fun own_proposal(): u64 { 46 }
public macro fun already_challenged(): u64 { 47 }
public macro fun under_way(): u64 { 48 }
public macro fun stake_too_small(): u64 { 49 }
public macro fun model_not_listed(): u64 { 50 }
public macro fun not_admitted(): u64 { 51 }
public macro fun not_unstaking(): u64 { 52 }
public macro fun seat_on_duty(): u64 { 53 }
public macro fun fee_too_high(): u64 { 54 }
public macro fun paused(): u64 { 55 }
public macro fun invalid_beacon(): u64 { 56 }
public macro fun wrong_seed_source(): u64 { 57 }
public macro fun bad_beacon_signature(): u64 { 58 }
public macro fun invalid_escrow(): u64 { 59 }
public macro fun not_independent(): u64 { 60 }
public macro fun not_its_turn(): u64 { 61 }
public macro fun no_faucet(): u64 { 62 }
public macro fun pool_full(): u64 { 63 }
public macro fun no_standard_terms(): u64 { 64 }
public macro fun budget_too_small(): u64 { 65 }
public macro fun invalid_question(): u64 { 66 }
public macro fun too_many_quilts(): u64 { 67 }
public macro fun unknown_outcome(): u64 { 68 }
public macro fun premature(): u64 { 69 }
public macro fun appeal_bond_too_small(): u64 { 70 }

/// The bytes are not exactly the canonical BCS of their type.
public macro fun malformed(): u64 { 1000 }
/// The court is not at this package's version.
public macro fun wrong_version(): u64 { 1001 }
/// Another function of `relay` takes this command.
public macro fun wrong_entry(): u64 { 1002 }
/// The ticket or the bond is in another coin.
public macro fun wrong_coin(): u64 { 1003 }
