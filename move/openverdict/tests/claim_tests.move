/// What a claim leaves for others to read: its state, its frozen objects and its trail.
#[test_only]
module openverdict::claim_tests;

use openverdict::claim::Claim;
use openverdict::compose;
use openverdict::record::Recorded;
use openverdict::test_court;
use openverdict_rulings::certificate::{Certificate, NoCertificate};
use openverdict_verification::evidence::EvidenceBundle;
use openverdict_verification::vote::RevealedVote;
use std::unit_test::assert_eq;
use sui::sui::SUI;
use sui::test_scenario;

#[test]
fun a_claim_and_its_frozen_certificate_hold_one_ruling() {
    let mut test_court = test_court::staffed();
    let claim = test_court.certified<SUI>(0);
    assert_eq!(state(&claim), vector[false, true, false]);
    test_court.next_tx();
    let id = claim.certificate_id().destroy_some();
    // A client reads it from the object's last bytes.
    let bytes = std::bcs::to_bytes(&claim);
    assert_eq!(vector::tabulate!(32, |at| bytes[bytes.length() - 32 + at]), id.to_bytes());
    let certificate: Certificate = test_court.scenario().take_immutable_by_id(id);
    let ruling = certificate.ruling();
    assert_eq!(claim.ruling(), option::some(*ruling));
    assert_eq!(ruling.verification_id(), claim.verification_id());
    assert_eq!(ruling.content_hash(), compose::content_hash());
    assert!(ruling.is_yes() && !ruling.is_no() && !ruling.is_unresolved() && ruling.is_reviewed());
    assert_eq!(ruling.truth_score_bps(), option::some(9_000));
    test_scenario::return_immutable(certificate);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun a_certificate_cites_its_frozen_evidence_and_five_frozen_votes() {
    let mut test_court = test_court::staffed();
    let claim = test_court.certified<SUI>(0);
    assert_eq!(test_court.next_tx().frozen().length(), 1 + 5 + 1);
    let scenario = test_court.scenario();
    let certificate: Certificate = scenario.take_immutable();
    let (bundles, votes) = certificate.cited_for_testing();
    assert_eq!(bundles, test_scenario::most_recent_immutable_id<EvidenceBundle>().to_vec());
    let votes = votes.map!(|id| scenario.take_immutable_by_id<RevealedVote>(id));
    assert_eq!(votes.length(), 5);
    votes.do!(|vote| test_scenario::return_immutable(vote));
    test_scenario::return_immutable(certificate);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun a_voided_claim_is_undecided_until_it_gives_up() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<SUI>(0, option::none());
    assert_eq!(claim.content_hash(), compose::content_hash());
    test_court.wait(100_001);
    test_court.act(&mut claim, compose::stranger(), compose::lapse());
    assert_eq!(state(&claim), vector[true, false, false]);
    test_court.act(&mut claim, compose::operator(), compose::give_up());
    assert_eq!(state(&claim), vector[false, false, true]);
    assert!(claim.ruling().is_none() && claim.certificate_id().is_none());
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun a_cancelled_claim_has_given_up() {
    let mut test_court = test_court::founded();
    let mut claim = test_court.open<SUI>(0, option::none());
    test_court.act(&mut claim, compose::creator(), compose::cancel());
    assert_eq!(state(&claim), vector[false, false, true]);

    test_court.next_tx();
    let ending: NoCertificate = test_court.scenario().take_immutable();
    assert_eq!(ending.verification_id(), claim.verification_id());
    test_scenario::return_immutable(ending);
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test]
fun each_record_names_the_transaction_of_the_one_before() {
    let mut test_court = test_court::founded();
    let opening = *test_court.scenario().ctx().digest();
    let mut claim = test_court.open<SUI>(0, option::none());
    test_court.act(&mut claim, compose::creator(), compose::cancel());
    let records = sui::event::events_by_type<Recorded>();
    let (chain, _, head, previous_transaction) = records[0].recorded_for_testing();
    assert_eq!(previous_transaction.to_bytes(), opening);

    let latest = *test_court.scenario().ctx().digest();
    let fixed = vector[object::id_bytes(&claim), chain.to_bytes(), head.to_bytes(), latest];
    assert_eq!(std::bcs::to_bytes(&claim).take(4 * 32), fixed.flatten());
    test_scenario::return_shared(claim);
    test_court.end();
}

#[test, expected_failure(abort_code = 16, location = openverdict_registry::refusal)]
fun a_command_for_one_claim_does_nothing_to_another() {
    let mut test_court = test_court::founded();
    let meant = test_court.open<SUI>(0, option::none());
    let mut other = test_court.open<SUI>(0, option::none());
    let command = test_court.next_step(&meant, compose::creator(), compose::cancel());
    let (court, clock, ctx) = test_court.parts();
    openverdict::relay::act(court, &mut other, command, clock, ctx);
    abort
}

fun state(claim: &Claim<SUI>): vector<bool> {
    vector[claim.is_undecided(), claim.is_certified(), claim.gave_up()]
}
