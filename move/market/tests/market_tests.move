#[test_only]
module market::market_tests;

use market::market::{Self, Market, Position};
use openverdict_rulings::certificate::{Certificate, NoCertificate};
use openverdict_rulings::testing;
use std::unit_test::{assert_eq, destroy};
use sui::clock::{Self, Clock};
use sui::coin;
use sui::test_scenario::{Self, Scenario};

const START_MS: u64 = 60_000;

public struct Chip has drop ()

/// A market in chips on a claim in SUI.
public struct Game {
    scenario: Scenario,
    clock: Clock,
    verification_id: address,
    market: Market<Chip>,
    positions: vector<Position>,
}

#[test]
fun yes_pays_the_whole_pot_to_those_who_said_yes() {
    let mut game = begin(vector[10, 20], vector[70]);
    game.settle(option::some(true));
    assert_eq!(game.redeem_all(), vector[33, 67, 0]);
}

#[test]
fun no_pays_the_whole_pot_to_those_who_said_no() {
    let mut game = begin(vector[10, 20], vector[70]);
    game.settle(option::some(false));
    assert_eq!(game.redeem_all(), vector[0, 0, 100]);
}

#[test]
fun an_option_pays_those_who_named_it() {
    let mut game = begin_with(vector[b"Arlen", b"Mere", b"Tarn"]);
    vector[1, 3, 2, 3].do!(|side| game.bet(10, side));
    testing::certify_option(game.verification_id, 3, game.scenario.ctx());
    game.settle_on_latest_certificate();
    assert_eq!(game.redeem_all(), vector[0, 20, 0, 20]);
}

#[test, expected_failure(abort_code = market::ENoSuchSide)]
fun a_bet_names_one_of_the_options() {
    begin_with(vector[b"Arlen", b"Mere", b"Tarn"]).bet(10, 4);
    abort
}

#[test]
fun the_largest_stakes_do_not_overflow() {
    let quarter = 1 << 62;
    let mut game = begin(vector[quarter, quarter], vector[quarter]);
    game.settle(option::some(true));
    assert_eq!(game.redeem_all(), vector[quarter / 2 * 3, quarter / 2 * 3, 0]);
}

#[test]
fun unresolved_refunds_everyone() {
    let mut game = begin(vector[10, 20], vector[70]);
    game.settle(option::none());
    assert_eq!(game.redeem_all(), vector[10, 20, 70]);
}

#[test]
fun a_result_that_nobody_backed_refunds_everyone() {
    let mut game = begin(vector[], vector[70, 5]);
    game.settle(option::some(true));
    assert_eq!(game.redeem_all(), vector[70, 5]);
}

#[test]
fun giving_up_refunds_everyone() {
    let mut game = begin(vector[10], vector[70]);
    let id = game.verification_id;
    game.call_off(id);
    assert_eq!(game.redeem_all(), vector[10, 70]);
}

#[test, expected_failure(abort_code = market::EOtherVerification)]
fun a_certificate_for_the_same_question_asked_again_settles_nothing() {
    let mut game = begin(vector[10], vector[70]);
    game.verification_id = game.create_twin();
    game.settle(option::some(true));
    abort
}

#[test, expected_failure(abort_code = market::EOtherVerification)]
fun another_claim_giving_up_refunds_nothing() {
    let mut game = begin(vector[10], vector[70]);
    let again = game.create_twin();
    game.call_off(again);
    abort
}

#[test, expected_failure(abort_code = market::EAlreadySettled)]
fun a_market_settles_once() {
    let mut game = begin(vector[10], vector[70]);
    game.settle(option::some(true));
    game.settle_on_latest_certificate();
    abort
}

#[test, expected_failure(abort_code = market::ENotSettled)]
fun nothing_is_redeemed_before_the_end() {
    begin(vector[10], vector[70]).redeem_all();
}

#[test, expected_failure(abort_code = market::EOtherMarket)]
fun a_position_is_good_only_in_its_own_market() {
    let mut game = begin(vector[10], vector[70]);
    game.create_twin();
    game.scenario.next_tx(@0xa);
    let mut twin: Market<Chip> = game.scenario.take_shared();
    let _coin = twin.redeem(game.positions.pop_back(), game.scenario.ctx());
    abort
}

#[test, expected_failure(abort_code = market::EClosed)]
fun bets_close_when_the_claim_starts() {
    let mut game = begin(vector[], vector[]);
    game.clock.increment_for_testing(1);
    game.bet(10, market::yes!());
    abort
}

#[test, expected_failure(abort_code = market::EClosed)]
fun bets_close_when_the_market_is_called_off() {
    let mut game = begin(vector[], vector[]);
    let id = game.verification_id;
    game.call_off(id);
    game.bet(10, market::yes!());
    abort
}

#[test, expected_failure(abort_code = market::EClosed)]
fun no_market_opens_that_has_closed() {
    let mut game = begin(vector[], vector[]);
    game.clock.increment_for_testing(1);
    game.create_twin();
    abort
}

#[test, expected_failure(abort_code = market::ENoStake)]
fun a_bet_needs_a_stake() {
    begin(vector[], vector[]).bet(0, market::yes!());
    abort
}

/// In the last millisecond for bets.
fun begin(on_yes: vector<u64>, on_no: vector<u64>): Game {
    let mut game = begin_with(vector[]);
    on_yes.do!(|stake| game.bet(stake, market::yes!()));
    on_no.do!(|stake| game.bet(stake, market::no!()));
    game
}

fun begin_with(options: vector<vector<u8>>): Game {
    let mut scenario = test_scenario::begin(@0xa);
    let mut clock = clock::create_for_testing(scenario.ctx());
    clock.set_for_testing(START_MS - 1);
    let verification_id = create(&mut scenario, &clock, options);
    scenario.next_tx(@0xa);
    let market = scenario.take_shared();
    Game { scenario, clock, verification_id, market, positions: vector[] }
}

fun bet(game: &mut Game, stake: u64, side: u8) {
    let coin = coin::mint_for_testing(stake, game.scenario.ctx());
    game.positions.push_back(game.market.bet(coin, side, &game.clock, game.scenario.ctx()))
}

fun create(scenario: &mut Scenario, clock: &Clock, options: vector<vector<u8>>): address {
    let (statement, ctx) = (b"The bridge opened in 1931.".to_string(), scenario.ctx());
    let budget = coin::mint_for_testing(1_000, ctx);
    let (criteria, options) = (option::none(), options.map!(|it| it.to_string()));
    testing::open(market::create<Chip>(statement, criteria, options, START_MS, START_MS, budget, clock, ctx))
}

fun create_twin(game: &mut Game): address {
    let Game { scenario, clock, .. } = game;
    create(scenario, clock, vector[])
}

fun call_off(game: &mut Game, verification_id: address) {
    testing::give_up(verification_id, game.scenario.ctx());
    game.scenario.next_tx(@0xb);
    let ending: NoCertificate = game.scenario.take_immutable();
    game.market.call_off(&ending);
    test_scenario::return_immutable(ending)
}

fun settle(game: &mut Game, answer: Option<bool>) {
    testing::certify(game.verification_id, answer, option::some(9_000), game.scenario.ctx());
    game.settle_on_latest_certificate()
}

fun settle_on_latest_certificate(game: &mut Game) {
    game.scenario.next_tx(@0xb);
    let certificate: Certificate = game.scenario.take_immutable();
    game.market.settle(&certificate);
    test_scenario::return_immutable(certificate)
}

/// What each position pays, in the order of the bets.
fun redeem_all(game: Game): vector<u64> {
    let Game { mut scenario, clock, mut market, positions, .. } = game;
    let paid = positions.map!(|it| market.redeem(it, scenario.ctx()).burn_for_testing());
    test_scenario::return_shared(market);
    destroy(clock);
    scenario.end();
    paid
}
