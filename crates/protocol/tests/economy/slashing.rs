use openverdict_protocol::{
    rules::{
        ClaimAction::{Finalize, Lapse, Relaunch},
        Conduct::*,
        *,
    },
    vote::{Outcome::*, Phase},
};

use crate::{case::Case, cast::*, ledger::Ledger};

const FINE: u64 = 20_000_000;

/// The staked seat's conduct, what it lost, and whether it is left out of the next draw.
fn fate(independent: bool, story: impl Fn(Case) -> Case) -> (Conduct, u64, bool) {
    let (case, id) = Case::with_staked_seat(independent);
    let case = story(case);
    let (bank, eligible) = (&case.ledger.bank, case.claim().eligible(&case.ledger.registry));
    let book = &bank.seats[&id];
    assert_eq!((book.bond, book.slashed), (SUI / 10 - bank.burned, bank.burned));
    assert_eq!((book.record.values().sum::<u32>(), book.duties.len()), (1, 0));
    let sits_out = eligible.iter().all(|agent| agent.agent_profile_id != id);
    (*book.record.keys().next().unwrap(), book.slashed, sits_out)
}

fn all_reveal_but(hidden: usize, case: Case) -> Case {
    let mut case = case.locked().committed([Yes; 5]);
    (0..5).filter(|place| *place != hidden).for_each(|place| case.reveal(place, Yes).unwrap());
    case
}

#[test]
fn a_vote_that_stays_hidden_costs_a_fifth() {
    let story = |case| all_reveal_but(0, case).after(780_001).then(STRANGER, Lapse);
    assert_eq!(fate(false, story), (MissedReveal, FINE, false));
    assert_eq!(fate(true, story), (MissedReveal, FINE, true));
}

#[test]
fn a_vote_opened_after_the_deadline_counts_and_earns_but_is_slashed() {
    let revealed_after = |ms| {
        move |case| {
            let mut case = all_reveal_but(0, case).after(ms);
            case.reveal(0, Yes).unwrap();
            let case = case.then(OPERATOR, Finalize);
            assert_eq!(case.payouts()[1], (PayoutReason::JuryReward, STAKER, 1_900_000));
            case
        }
    };
    assert_eq!(fate(true, revealed_after(720_000)), (Served, 0, false));
    assert_eq!(fate(true, revealed_after(720_001)), (RevealedLate, FINE, true));
    assert_eq!(fate(false, revealed_after(780_000)), (RevealedLate, FINE, false));
}

#[test]
fn two_offences_in_one_attempt_are_slashed_once() {
    let story = |case: Case| {
        let votes = [Yes, Yes, Yes, No, No];
        let mut case = case.locked().committed(votes).after(720_001);
        (0..5).for_each(|place| case.reveal(place, votes[place]).unwrap());
        case.then(OPERATOR, freeze(Phase::Two)).after(HOUR_MS).then(STRANGER, Lapse)
    };
    assert_eq!(fate(true, story), (RevealedLate, FINE, true));
}

#[test]
fn only_an_independent_seat_pays_for_never_committing() {
    let silent = |case: Case| case.locked().after(600_001).then(STRANGER, Lapse);
    assert_eq!(fate(false, silent), (MissedCommit, 0, false));
    assert_eq!(fate(true, silent), (MissedCommit, FINE, true));
    let failing = |case: Case| {
        let mut case = case.locked();
        case.seat(runner(case.at(0)), 0, FAIL).unwrap();
        case
    };
    assert_eq!(fate(false, failing), (Failed, 0, false));
    assert_eq!(fate(true, failing), (Failed, FINE, true));
}

#[test]
fn the_operator_cannot_fail_or_approve_an_independent_seat() {
    let mut case = Case::with_staked_seat(true).0.locked();
    assert_eq!(case.seat(OPERATOR, 0, FAIL), Err(Refusal::WrongSigner));
    assert_eq!(case.seat(OPERATOR, 0, APPROVE), Err(Refusal::WrongSigner));
}

#[test]
fn no_seat_pays_for_the_fault_of_another() {
    let stories: [fn(Case) -> Case; 4] = [
        |case| all_reveal_but(1, case).after(780_001).then(STRANGER, Lapse),
        |case| {
            let mut case = case.locked();
            case.commit(0, Yes, None).unwrap();
            case.after(DAY_MS).then(STRANGER, Lapse)
        },
        |case| {
            let mut case = case.locked();
            case.seat(OPERATOR, 1, FAIL).unwrap();
            case
        },
        |mut case| {
            case.seat(ENROLLED, 0, SeatAction::Accept).unwrap();
            case.after(DAY_MS).then(STRANGER, Lapse)
        },
    ];
    for story in stories {
        assert_eq!(fate(true, story), (Interrupted, 0, false));
    }
}

#[test]
fn a_seat_that_declines_and_is_replaced_is_only_counted() {
    let mut ledger = Ledger::funded();
    let id = ledger.stake(profile(ENROLLED, true), STAKER);
    let replaced = |case: &Case| {
        let mut case = case.clone();
        case.seat(ENROLLED, 0, SeatAction::Decline)?;
        case.seat(STRANGER, 0, SeatAction::Replace).map(|()| case)
    };
    let case = Case::drawn_so(&ledger, terms(0), |case| replaced(case).is_ok());
    let case = replaced(&case).unwrap().locked().after(600_001).then(STRANGER, Lapse);
    let served =
        SeatConduct { agent_profile_id: id, conduct: Declined, slashed: 0, sits_out: false };
    assert_eq!(case.attempt().conduct[5], served);
}

/// Reserves have no family cap, so one refusal can leave a seat that neither of them fits.
#[test]
fn an_independent_seat_that_voids_an_attempt_by_declining_pays_and_sits_out() {
    let mut ledger = Ledger::funded();
    let id = ledger.stake(profile(ENROLLED, true), STAKER);
    let vetoed = |case: &Case| {
        let mut case = case.clone();
        case.seat(ENROLLED, 0, SeatAction::Decline)?;
        case.act(STRANGER, Lapse).map(|()| case)
    };
    let case = Case::drawn_so(&ledger, terms(0), |case| vetoed(case).is_ok());
    let case = vetoed(&case).unwrap().then(OPERATOR, Relaunch);
    let eligible = case.claim().eligible(&case.ledger.registry);
    assert!(eligible.iter().all(|agent| agent.agent_profile_id != id));
    assert_eq!((eligible.len(), case.ledger.bank.burned), (9, 20_000_000));

    let silent = |case: Case| case.after(600_001).then(STRANGER, Lapse);
    assert_eq!(fate(true, silent), (Declined, 20_000_000, true));
    assert_eq!(fate(false, silent), (Declined, 0, false));
}

#[test]
fn five_offences_burn_the_whole_bond_and_a_sixth_burns_nothing() {
    let mut ledger = Ledger::funded();
    let id = ledger.stake(profile(ENROLLED, true), STAKER);
    let mut burned = Vec::new();
    for nonce in 0..=255 {
        let case = Case::open_as(&ledger, CREATOR, nonce, terms(0)).unwrap().drawn();
        if (0..5).any(|place| case.owner(place) == ENROLLED) {
            ledger = case.locked().after(600_001).then(STRANGER, Lapse).ledger;
            burned.push((ledger.bank.burned / FINE, ledger.bank.seats[&id].is_spent()));
        }
        if burned.len() == 6 {
            break;
        }
    }
    assert_eq!(burned, [(1, false), (2, false), (3, false), (4, false), (5, true), (5, true)]);
}

#[test]
fn a_second_seat_under_the_same_key_sits_out_too() {
    let (case, id) = Case::with_staked_seat(true);
    let case = all_reveal_but(0, case).after(780_001).then(STRANGER, Lapse);
    let mut registry = Registry::clone(&case.ledger.registry);
    let mut twin = registry.roster.iter().find(|it| it.agent_profile_id == id).unwrap().clone();
    twin.agent_profile_id.0[0] ^= 1;
    registry.roster.push(twin.clone());
    assert!(!case.claim().eligible(&registry).contains(&twin));
}
