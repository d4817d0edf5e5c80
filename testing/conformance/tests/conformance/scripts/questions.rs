//! Named outcomes, claims that are too early, and a run that the operator rejects.

use openverdict_protocol::{
    Hash,
    claim::ClaimState,
    rules::{ClaimAction::*, Refusal::*, *},
    time,
    vote::{
        Outcome::{self, No, Unsure, Yes},
        Phase,
    },
};

use crate::{cast::*, trace::Trace};

const BUDGET: u64 = 10_000_019;

pub(super) fn all() -> Vec<Trace> {
    vec![options(), too_early(), premature(), rejected()]
}

fn options() -> Trace {
    let [first, second, third] = [1, 2, 3].map(Outcome::Option);
    let asked = Terms { options: Some(2), statement_hash: Some(Hash::of("bare")), ..terms(BUDGET) };
    let mut t = Trace::seated("options");
    for count in [0, 1, 17] {
        t.refuses(InvalidQuestion, CREATOR, Terms { options: Some(count), ..terms(0) });
    }
    t.does(CREATOR, asked.clone());
    t.draw();
    t.vote([second, second, first, second, second]);
    t.does(STRANGER, Finalize);

    t.does(CREATOR, Terms { content_hash: Hash::of("other criteria"), ..asked.clone() });
    t.draw();
    t.vote([first, second, first, Unsure, second]);
    t.does(OPERATOR, freeze(Phase::Two));
    t.vote([first; 5]);
    t.does(STRANGER, Finalize);
    assert_eq!(t.claim().certificate().unwrap().same_content_claims, 2);

    t.does(CREATOR, asked.clone());
    t.draw();
    t.lock();
    let votes = [Yes, third, first, first, first];
    (0..5).for_each(|place| t.commit(place, votes[place]));
    for (place, vote) in votes.into_iter().enumerate().take(2) {
        t.refuses(UnknownOutcome, STRANGER, (place, reveal(t.seat(place), vote)));
    }

    let optimistic = Some(Optimistic { bond: SUI, proposal_window_ms: 9, challenge_window_ms: 9 });
    t.does(CREATOR, Terms { optimistic, ..asked });
    t.refuses(UnknownOutcome, PROPOSER, Propose { outcome: No, bond: SUI });
    t.does(PROPOSER, Propose { outcome: second, bond: SUI });
    t.does_first_at(t.now_ms + 10, STRANGER, Finalize);
    t
}

fn hear(t: &mut Trace, votes: [Outcome; 5], state: ClaimState) {
    t.draw();
    t.vote(votes);
    t.does(STRANGER, Finalize);
    assert_eq!(t.claim().state(), state);
}

fn too_early() -> Trace {
    let mut t = Trace::seated("too_early");
    t.refuses(TimeOutOfRange, CREATOR, Terms { deadline_ms: Some(time::MAX_MS + 1), ..terms(0) });
    let deadline_ms = t.now_ms + 4_000 * DAY_MS;
    t.does(CREATOR, Terms { deadline_ms: Some(deadline_ms), ..terms(0) });
    t.refuses(WrongStage, CREATOR, Rehear { fee: 0 });
    hear(&mut t, [No; 5], ClaimState::TooEarly);
    t.refuses(BudgetTooSmall, CHALLENGER, Rehear { fee: MIN_BOND - 1 });
    t.does(CREATOR, Rehear { fee: 0 });
    hear(&mut t, [Yes; 5], ClaimState::Yes);

    t.does(CREATOR, Terms { deadline_ms: Some(deadline_ms), ..terms(BUDGET) });
    hear(&mut t, [Unsure; 5], ClaimState::TooEarly);
    for refused in [Finalize, GiveUp, Relaunch] {
        t.refuses(WrongStage, OPERATOR, refused);
    }
    t.refuses(BudgetTooSmall, CREATOR, Rehear { fee: BUDGET - 1 });
    t.refuses(AmountTooLarge, CREATOR, Rehear { fee: MAX_SUPPLY });
    t.does(CHALLENGER, Rehear { fee: BUDGET + 1 });
    hear(&mut t, [No; 5], ClaimState::TooEarly);
    t.does(CHALLENGER, Rehear { fee: BUDGET });
    t.lapses_after(t.attempt().deadlines.first.commit_ms, VoidReason::MissingEvidence);
    t.does(OPERATOR, GiveUp);
    assert_eq!(t.claim().state(), ClaimState::TooEarly);
    assert_eq!(t.claim().payouts.last().unwrap().reason, PayoutReason::FeeRefund);
    t.now_ms = deadline_ms;
    t.refuses(BudgetTooSmall, STRANGER, Rehear { fee: 0 });
    t.now_ms = deadline_ms + 1;
    t.does(STRANGER, Rehear { fee: 0 });
    hear(&mut t, [No; 5], ClaimState::No);
    t.withdraw_all();
    t
}

fn premature() -> Trace {
    let mut t = Trace::seated("premature");
    let deadline_ms = t.now_ms + 100 * DAY_MS;
    let optimistic = Some(Optimistic { bond: SUI, proposal_window_ms: 9, challenge_window_ms: 9 });
    t.does(CREATOR, Terms { optimistic, deadline_ms: Some(deadline_ms), ..terms(BUDGET) });
    for outcome in [No, Unsure] {
        t.refuses(Premature, PROPOSER, Propose { outcome, bond: SUI });
    }
    t.does(PROPOSER, Propose { outcome: Yes, bond: SUI });
    t.does(CHALLENGER, challenge(SUI));
    hear(&mut t, [Unsure, Unsure, Yes, Unsure, Unsure], ClaimState::TooEarly);
    assert_eq!(t.claim().lost_bonds.len(), 1);
    t.refuses(WrongStage, CREATOR, Rehear { fee: BUDGET });

    // A jury that never decides leaves it open.
    t.does(PROPOSER, Propose { outcome: Yes, bond: SUI });
    t.does(CHALLENGER, challenge(SUI));
    t.lapses_after(t.attempt().deadlines.first.commit_ms, VoidReason::MissingEvidence);
    t.does(OPERATOR, GiveUp);
    assert_eq!((t.claim().state(), t.claim().lost_bonds.len()), (ClaimState::TooEarly, 1));

    // Two jurors are with this one, so it keeps its bond.
    t.does(PROPOSER, Propose { outcome: Yes, bond: SUI });
    t.does(CHALLENGER, challenge(SUI));
    t.draw();
    let split = [Yes, Yes, Unsure, No, Unsure];
    t.vote(split);
    t.does(OPERATOR, freeze(Phase::Two));
    t.vote(split);
    t.does(STRANGER, Finalize);
    assert_eq!((t.claim().state(), t.claim().lost_bonds.len()), (ClaimState::TooEarly, 1));
    t.now_ms = deadline_ms;
    t.does_first_at(deadline_ms + 10, STRANGER, GiveUp);
    t.withdraw_all();
    t
}

fn rejected() -> Trace {
    let mut t = Trace::seated("rejected");
    let outsider = t.stake(profile(9, true), STAKER, SUI);
    let open = |t: &mut Trace| {
        t.does(CREATOR, terms(BUDGET));

        t.draw_so(|draw| draw.jury[0].agent_profile_id == outsider);
    };
    open(&mut t);
    t.refuses(WrongStage, OPERATOR, (0, SeatAction::Reject));
    t.vote([Yes; 5]);
    t.refuses(WrongSigner, STRANGER, (0, SeatAction::Reject));
    t.refuses(NotIndependent, OPERATOR, (1, SeatAction::Reject));
    t.does(OPERATOR, (0, SeatAction::Reject));
    assert!(t.attempt().conduct[0].sits_out && t.attempt().conduct[0].slashed > 0);
    t.refuses(WrongStage, OPERATOR, Finalize);
    t.does(OPERATOR, GiveUp);

    open(&mut t);
    t.vote([Yes; 5]);
    t.does_first_at(t.attempt().screening_deadline_ms().unwrap() + 1, STRANGER, Finalize);
    t
}
