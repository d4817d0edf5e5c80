//! However an honest case moved its coins, it verifies, and its report says what that rests on.

use openverdict_audit::{CheckId::*, CheckStatus};
use openverdict_protocol::{
    evidence::OBJECTION_URL,
    rules::{Conclusion, Conduct, GiveUpReason, MIN_STAKE, PayoutReason, PayoutReason::*},
    vote::{Outcome, Verdict},
};
use openverdict_trials::Scenario;

use crate::{cases::*, staked::*};

fn reasons(honest: &Honest) -> Vec<PayoutReason> {
    let mut reasons: Vec<_> = honest.case.verification.payouts.iter().map(|it| it.reason).collect();
    reasons.dedup();
    reasons
}

#[test]
fn the_forgers_copy_of_a_case_with_coins_verifies_without_a_lie() {
    for honest in [&*UNCHALLENGED, &CHALLENGED, &CANCELLED, &SLASHED] {
        honest.forged(|_| {}).verifies();
    }
}

#[test]
fn an_unchallenged_proposal_verifies_and_says_that_no_jury_looked() {
    let certificate = UNCHALLENGED.case.verification.certificate().unwrap();
    assert_eq!((certificate.result, certificate.reviewed), (Verdict::No, false));
    UNCHALLENGED.passes(&[O1, O3, S1, S2, S3, M1]);
    assert_eq!(UNCHALLENGED.best(O2), CheckStatus::Skipped);
    assert_eq!(UNCHALLENGED.parts(), ["ledger", "review", "blobs", "coins"]);
    assert!(UNCHALLENGED.uses("review").contains("no jury looked at it"));
}

#[test]
fn a_challenged_proposal_verifies_with_the_challengers_case_in_evidence() {
    CHALLENGED.passes(&[O1, O2, E1, J1, M1, M2]);
    assert_eq!(CHALLENGED.best(O3), CheckStatus::Skipped);
    assert_eq!(reasons(&CHALLENGED), [ProtocolFee, JuryReward, ChallengerWin, CreatorRefund]);
    let items = &CHALLENGED.case.attempts[0].evidence.as_ref().unwrap().items;
    let urls: Vec<_> = items[1..].iter().map(|item| &item.source.source_url).collect();
    let objection = &CHALLENGED.case.verification.challenge.as_ref().unwrap().objection;
    assert_eq!(urls, [OBJECTION_URL, &objection.urls[0]]);
    let parts = ["ledger", "draw", "jurors", "sources", "blobs", "time lock", "coins"];
    assert_eq!(CHALLENGED.parts(), parts);
    assert_eq!(ONE_ROUND.parts(), parts[..6]);
}

#[test]
fn a_cancelled_claim_and_one_with_no_proposal_verify() {
    let ignored = Honest::made_by(async |court| {
        prepare(court).await;
        closed_after_its_window(court, opened(court).await).await
    });
    let gave_up = Conclusion::GaveUp(GiveUpReason::NoProposal);
    assert_eq!(ignored.case.verification.conclusion, Some(gave_up));
    assert_eq!([reasons(&CANCELLED), reasons(&ignored)], [[Cancelled], [CreatorRefund]]);
    CANCELLED.passes(&[L7, M1]);
    ignored.passes(&[L7, M1]);
}

#[test]
fn a_challenge_that_gives_up_verifies_with_both_bonds_refunded() {
    let jury = Scenario::GaveUp.jury();
    let honest = Honest::made_by(async |court| challenged(court, Outcome::No, &jury).await);
    assert_eq!(reasons(&honest), [ProposerRefund, ChallengerRefund, CreatorRefund]);
}

#[test]
fn a_late_reveal_verifies_with_its_seat_slashed() {
    SLASHED.passes(&[M2]);
    let conduct = &SLASHED.case.verification.attempt().conduct;
    let slashed = conduct.iter().filter(|served| served.slashed > 0);
    let slashed: Vec<_> = slashed.map(|served| (served.conduct, served.slashed)).collect();
    assert_eq!(slashed, [(Conduct::RevealedLate, MIN_STAKE / 5)]);
}

#[test]
fn a_reserve_earns_what_the_seat_that_declined_does_not() {
    let verification = &REPLACED.case.verification;
    let [declined] = &verification.attempt().committee.as_ref().unwrap().vacated[..] else {
        panic!("one seat was to be replaced");
    };
    let paid: Vec<_> = verification.payouts.iter().filter_map(|it| it.agent_profile_id).collect();
    assert!(paid.len() == 5 && !paid.contains(&declined.agent_profile_id));
    REPLACED.passes(&[J1, M1, M2]);
}
