/// The right to speak for the court. The rules' packages have public functions, and each that emits
/// an event or issues a ruling asks for this.
module openverdict_rulings::authority;

/// There is only one, and the court is made from it. So a package of rulings has one court.
public struct FoundingCap has key, store { id: UID }

public struct Authority has drop, store ()

fun init(ctx: &mut TxContext) {
    transfer::transfer(FoundingCap { id: object::new(ctx) }, ctx.sender())
}

public fun new(cap: FoundingCap): Authority {
    let FoundingCap { id } = cap;
    id.delete();
    Authority()
}

public fun delegate(_: &Authority): Authority { Authority() }

#[test_only]
public fun founding_cap_for_testing(ctx: &mut TxContext): FoundingCap {
    FoundingCap { id: object::new(ctx) }
}

#[test_only]
public fun for_testing(): Authority { Authority() }
