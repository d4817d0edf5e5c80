/// For the tests of a package that settles on rulings. No court or jury is involved.
#[test_only]
module openverdict_rulings::testing;

use openverdict_rulings::authority;
use openverdict_rulings::certificate;
use openverdict_rulings::request::Request;
use openverdict_rulings::ruling;

/// Takes a request as the court would, and returns its verification's id.
public fun open(request: Request): address {
    let id = request.verification_id();
    let (_, _, _, budget) = request.into_parts(&authority::for_testing());
    budget.destroy_for_testing();
    id
}

/// Freezes a `Certificate`. `answer` is true for YES, false for NO or none for UNRESOLVED. Without
/// a score, it is that of a proposal which nobody challenged.
public fun certify(
    verification_id: address,
    answer: Option<bool>,
    truth_score_bps: Option<u16>,
    ctx: &mut TxContext,
) {
    let result = answer.map!(|is_true| if (is_true) ruling::yes!() else ruling::no!());
    publish(verification_id, result.destroy_or!(ruling::unresolved!()), truth_score_bps, option::none(), ctx)
}

/// The same for a question whose answer is the option `number`.
public fun certify_option(verification_id: address, number: u8, ctx: &mut TxContext) {
    publish(verification_id, ruling::answered!(), option::none(), option::some(number), ctx)
}

fun publish(
    verification_id: address,
    result: u8,
    truth_score_bps: Option<u16>,
    number: Option<u8>,
    ctx: &mut TxContext,
) {
    let authority = authority::for_testing();
    let mut ruling = ruling::new(
        &authority,
        verification_id,
        verification_id,
        @0x0,
        result,
        truth_score_bps,
        truth_score_bps.map!(|_| 1),
        vector[],
        vector[],
        1,
        b"wikipedia".to_string(),
        1,
        1,
        @0x0,
        @0x0,
        0,
    );
    number.do!(|number| ruling = ruling.with_option(&authority, number));
    certificate::publish(&authority, ruling, vector[], vector[], ctx);
}

/// Freezes a `NoCertificate`.
public fun give_up(verification_id: address, ctx: &mut TxContext) {
    certificate::publish_none(&authority::for_testing(), verification_id, ctx)
}
