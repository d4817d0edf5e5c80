//! Juries that reach a certificate.

use openverdict_protocol::{
    Hash, Id, RunKey,
    beacon::Escrow,
    juror::Role,
    rules::{ClaimAction::*, Refusal::*, SeatAction::*, *},
    vote::{
        Outcome::{No, Unsure, Yes},
        Phase, Vote,
    },
};

use crate::{cast::*, script::retire, trace::Trace};

pub(super) fn all() -> Vec<Trace> {
    vec![one_round(), reserves(), two_rounds(), verdicts()]
}

/// Each step comes at the last instant.
fn one_round() -> Trace {
    let mut t = Trace::seated("one_round");
    let starts_at_ms = t.now_ms + 5_000;
    let budget = Budget { creation: 11, committee: 1_000_003, evidence: 13 };
    t.does(0, Terms { not_before_ms: Some(starts_at_ms), budget, ..terms(0) });
    let Window { commit_ms, grace_ms, reveal_ms } = t.attempt().deadlines.first;
    t.refuses(NoEvidence, STRANGER, Roll);
    t.refuses(NoEvidence, STRANGER, DrawFromRoll);
    t.refuses(WrongSigner, ADMIN, freeze_sources(Phase::Two, 0));
    t.refuses(NoEvidence, OPERATOR, freeze_sources(Phase::Two, 0));
    t.refuses(WrongStage, OPERATOR, freeze(Phase::Two));
    t.refuses_at(commit_ms + 1, TooLate, OPERATOR, freeze(Phase::One));
    t.does_first_at(starts_at_ms, OPERATOR, freeze(Phase::One));
    t.refuses(AlreadyFrozen, OPERATOR, freeze_sources(Phase::One, 0));
    t.refuses(UnderWay, 0, Cancel);
    t.refuses(WrongStage, STRANGER, DrawFromRoll);
    t.refuses(WrongSeedSource, STRANGER, ScheduleDraw);
    // The certificate cites the registry of the roll, not that of the opening.
    t.does(ADMIN, RegistryChange::SetPaused { paused: true });
    t.does_last_at(commit_ms, STRANGER, Roll);
    t.refuses(AlreadyExists, STRANGER, Roll);

    // None of this reaches a claim whose roster is fixed.
    let roster = &t.court.registry().unwrap().roster;
    t.does(ADMIN, retire(roster.iter().map(|agent| agent.agent_profile_id)));
    let treasury = address(TREASURER);
    t.does(ADMIN, RegistryChange::SetTreasury { treasury, protocol_fee_bps: 1 });
    t.does_last_at(commit_ms, STRANGER, DrawFromRoll);
    t.refuses(WrongStage, STRANGER, Roll);

    for (jury_seat_id, phase) in [(Id([9; 32]), Phase::One), (t.seat(0).id, Phase::Two)] {
        t.refuses(
            UnknownSeat,
            t.owner(0),
            ClaimAction::Seat { jury_seat_id, phase, action: Accept },
        );
    }
    t.refuses(CommitteeNotLocked, OPERATOR, (0, APPROVE));
    t.does_last_at(commit_ms, t.owner(0), (0, Accept));
    t.refuses(AlreadyDone, t.owner(0), (0, Decline));
    t.lock();
    t.refuses(WrongSigner, t.owner(0), (0, APPROVE));
    t.refuses(RunNotApproved, t.owner(0), t.commitment(0, Yes, None));
    t.does_last_at(commit_ms, OPERATOR, (0, APPROVE));
    t.refuses(AlreadyDone, OPERATOR, (0, FAIL));
    t.refuses(WrongSigner, OPERATOR, t.commitment(0, Yes, None));
    t.refuses(InvalidEscrow, t.owner(0), t.commitment(0, Yes, Some(Escrow::Failed)));
    t.does_last_at(commit_ms, t.owner(0), t.commitment(0, Yes, None));
    t.refuses(AlreadyDone, t.owner(0), t.commitment(0, No, None));
    t.refuses(CommitsOutstanding, STRANGER, (0, reveal(t.seat(0), Yes)));

    let votes = [Yes, Yes, No, Yes, Yes];
    (1..5).for_each(|place| t.commit(place, votes[place]));
    let vote = Vote { outcome: Yes, confidence_bps: 10_001 };
    let overconfident = Reveal { vote, output_hash: Hash::ZERO, run_key: RunKey([0; 32]) };
    t.refuses(InvalidConfidence, STRANGER, (0, overconfident));
    t.refuses(CommitmentMismatch, STRANGER, (0, reveal(t.seat(0), No)));
    t.now_ms = reveal_ms;
    (0..3).for_each(|place| t.reveal(place, votes[place]));
    t.refuses(AlreadyDone, STRANGER, (0, reveal(t.seat(0), Yes)));
    t.now_ms = reveal_ms + 1;
    t.reveal(3, Yes);
    t.refuses(RevealsOutstanding, STRANGER, Finalize);
    t.does_last_at(grace_ms, STRANGER, (4, reveal(t.seat(4), Yes)));
    t.refuses(RoundSettled, OPERATOR, freeze(Phase::Two));
    t.now_ms += 40 * DAY_MS;
    t.refuses(NotLapsed, STRANGER, Lapse);
    t.does(STRANGER, Finalize);
    t.refuses(Concluded, STRANGER, Finalize);
    t.withdraw_all();
    t
}

/// The first reserve would leave the jury with no source checker, so the second is seated first.
fn reserves() -> Trace {
    let mut t = Trace::seated("reserves");
    t.does(CREATOR, terms(SUI));
    let checks_sources = |agent: &Agent| agent.profile.role == Role::SourceAuthenticity;
    t.draw_so(|draw| {
        let (jury, reserves) = (&draw.jury, &draw.reserves);
        let is_diverse = |jury: Vec<&Agent>| {
            let kin = |of: &Agent| {
                jury.iter().filter(|it| it.profile.family == of.profile.family).count()
            };
            jury.iter().all(|seat| kin(seat) <= 2)
        };
        jury.iter().filter(|seat| checks_sources(seat)).eq([&jury[0]])
            && checks_sources(reserves[1])
            && is_diverse([&reserves[..1], &jury[1..]].concat())
            && is_diverse([&reserves[1..], &jury[1..]].concat())
            && is_diverse([&reserves[..], &jury[2..]].concat())
    });
    let until_ms = t.now_ms + 20_000;
    t.refuses(WrongSigner, OPERATOR, (0, Decline));
    t.does(t.owner(0), (0, Decline));
    t.refuses(AlreadyDone, t.owner(0), (0, Accept));
    t.refuses(NotLapsed, STRANGER, Lapse);
    t.now_ms += 1;
    t.does(STRANGER, (0, Replace));
    t.refuses_at(until_ms, SeatNotVacant, STRANGER, (1, Replace));
    t.does_last_at(until_ms, t.owner(2), (2, Accept));
    (3..5).for_each(|place| t.does(t.owner(place), (place, Accept)));
    t.now_ms = until_ms + 1;
    t.does(STRANGER, (1, Replace));
    t.refuses_at(until_ms + 2, NoReserveFits, STRANGER, (0, Replace));
    t.vote([No; 5]);
    t.does(STRANGER, Finalize);
    t
}

/// Seats 0 and 1 are independent, and seat 0 reveals late in the first round alone.
fn two_rounds() -> Trace {
    let mut t = Trace::seated("two_rounds");
    let ids = [9, 13].map(|n| t.stake(profile(n, true), STAKER, SUI + 7));
    t.does(CREATOR, terms(SUI));
    t.draw_so(|draw| draw.jury[..2].iter().map(|seat| seat.agent_profile_id).eq(ids));
    let call = |ordinal| Call { ordinal, request_hash: Hash::of("request") };
    let speak = |ordinal| Speak { ordinal, reply_hash: Hash::of("reply") };
    t.refuses(WrongStage, OPERATOR, (0, call(0)));
    t.refuses(WrongStage, 9, (0, speak(0)));
    t.refuses(WrongSigner, OPERATOR, (0, APPROVE));
    t.refuses(WrongSigner, OPERATOR, (0, FAIL));
    t.lock();
    let votes = [Yes, No, Yes, Unsure, Yes];
    (0..5).for_each(|place| t.commit(place, votes[place]));
    (1..5).for_each(|place| t.reveal(place, votes[place]));
    let Ladder { first, discussion_ms, second } = t.attempt().deadlines;
    t.now_ms = first.grace_ms;
    t.reveal(0, Yes);
    t.refuses(NoFirstRoundQuorum, STRANGER, Finalize);

    t.refuses(WrongSigner, 9, (0, call(0)));
    t.refuses(NotIndependent, OPERATOR, (2, call(0)));
    t.refuses(NotItsTurn, OPERATOR, (0, call(15)));
    t.does(OPERATOR, (0, call(0)));
    t.refuses(WrongSigner, OPERATOR, (0, speak(0)));
    t.refuses(NotItsTurn, 9, (0, speak(1)));
    t.refuses(NotItsTurn, 13, (1, speak(0)));
    t.does_last_at(t.now_ms + 60_000, 9, (0, speak(0)));
    t.refuses(AlreadyDone, 9, (0, speak(0)));
    t.refuses(NotItsTurn, OPERATOR, (1, call(0)));
    t.does(OPERATOR, (1, call(1)));
    t.does_first_at(t.now_ms + 60_001, OPERATOR, (0, call(5)));
    t.now_ms = discussion_ms - 40_000;
    t.does(OPERATOR, (1, call(6)));
    t.does_last_at(discussion_ms - 30_000, 13, (1, speak(6)));
    t.does_last_at(discussion_ms, OPERATOR, (0, call(14)));
    t.does_last_at(discussion_ms, OPERATOR, freeze(Phase::Two));

    t.refuses(AlreadyDone, 9, (0, Decline));
    t.does_last_at(second.commit_ms, 9, (0, APPROVE));
    t.does(9, t.commitment(0, No, None));
    (1..5).for_each(|place| t.commit(place, No));
    (0..4).for_each(|place| t.reveal(place, No));
    t.does_last_at(second.grace_ms, STRANGER, (4, reveal(t.seat(4), No)));
    t.does(OPERATOR, Finalize);
    t.withdraw_all();
    t
}

/// One question, asked three times, on budgets too small for a fee or even for a reward.
fn verdicts() -> Trace {
    let mut t = Trace::seated("verdicts");
    t.does(CREATOR, Terms { content_hash: Hash::of("another question"), ..terms(0) });
    let split = [Yes, Yes, Yes, No, No];
    let rounds: [(u64, &[_]); 3] = [
        (0, &[[Unsure, Yes, Unsure, Unsure, Unsure]]),
        (4, &[split, split]),
        (19, &[[Unsure, Unsure, Unsure, No, No], [Yes, Yes, Yes, Yes, Unsure]]),
    ];
    for (budget, rounds) in rounds {
        t.does(CREATOR, terms(budget));
        t.draw();
        t.vote(rounds[0]);
        if let Some(second) = rounds.get(1) {
            t.does(OPERATOR, freeze(Phase::Two));
            t.vote(*second);
        }
        t.does(STRANGER, Finalize);
    }
    t
}
