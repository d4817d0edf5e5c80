//! Provisional verdicts, their appeals, and who is paid in the end.

use openverdict_protocol::{
    claim::ClaimState,
    rules::{ClaimAction::*, Refusal::*, *},
    vote::Outcome::{self, No, Unsure, Yes},
};

use crate::{cast::*, trace::Trace};

const BOND: u64 = SUI / 10 + 1;
const FEE: u64 = 1_000_003;
const WINDOW_MS: u64 = 5_000;

pub(super) fn all() -> Vec<Trace> {
    vec![overturned(), unfinished()]
}

fn disputed(t: &mut Trace, challenge_window_ms: u64, deadline_ms: Option<u64>) {
    let optimistic = Some(Optimistic { bond: BOND, proposal_window_ms: 9, challenge_window_ms });
    t.does(
        CREATOR,
        Terms { optimistic, deadline_ms, appeal_window_ms: Some(WINDOW_MS), ..terms(FEE) },
    );
    t.does(PROPOSER, Propose { outcome: Yes, bond: BOND });
    t.does(CHALLENGER, challenge(BOND));
}

/// Returns the last instant to appeal it.
fn hear(t: &mut Trace, vote: Outcome) -> u64 {
    t.draw();
    t.vote([vote; 5]);
    t.does(STRANGER, Finalize);
    assert_eq!((t.claim().state(), t.claim().certificate()), (ClaimState::Provisional, None));
    t.claim().provisional.unwrap().appeal_deadline_ms
}

fn overturned() -> Trace {
    let mut t = Trace::enrolled("overturned", (0..ENROLLED + 2).map(|n| profile(n, false)));
    t.refuses(InvalidWindow, CREATOR, Terms { appeal_window_ms: Some(1), ..terms(0) });
    disputed(&mut t, DAY_MS, None);
    t.refuses(WrongStage, STAKER, appeal(2 * BOND, FEE));
    let closes_ms = hear(&mut t, Yes);
    assert_eq!(closes_ms, t.claim().proposal.unwrap().challenge_deadline_ms);
    t.refuses(AppealBondTooSmall, STAKER, appeal(2 * BOND - 1, FEE));
    t.refuses(BudgetTooSmall, STAKER, appeal(2 * BOND, FEE - 1));
    t.refuses(AmountTooLarge, STAKER, appeal(MAX_SUPPLY, FEE));
    let objection = Objection { reason: " ".into(), urls: Vec::new() };
    t.refuses(
        InvalidObjection,
        STAKER,
        ClaimAction::Appeal { bond: 2 * BOND, fee: FEE, objection },
    );
    t.does_last_at(closes_ms, STAKER, appeal(9 * BOND, FEE));
    hear(&mut t, No);
    t.refuses(AppealBondTooSmall, PROPOSER, appeal(4 * BOND - 1, FEE));
    t.does(PROPOSER, appeal(4 * BOND, FEE + 7));
    let closes_ms = hear(&mut t, No);
    t.does_first_at(closes_ms + 1, STRANGER, Finalize);
    let lost = t.claim().lost_bonds.iter().map(|it| (holder(it.owner), it.amount));
    assert_eq!(Vec::from_iter(lost), [(PROPOSER, BOND), (PROPOSER, 4 * BOND)]);
    t.withdraw_all();
    t
}

fn unfinished() -> Trace {
    let mut t = Trace::seated("appeals_that_decide_nothing");
    disputed(&mut t, 9, None);
    hear(&mut t, No);
    t.does(STAKER, appeal(2 * BOND, FEE));
    for _ in 1..MAX_ATTEMPTS {
        t.lapses_after(t.attempt().deadlines.first.commit_ms, VoidReason::MissingEvidence);
        t.does(OPERATOR, Relaunch);
    }
    t.lapses_after(t.attempt().deadlines.first.commit_ms, VoidReason::MissingEvidence);
    t.refuses(AttemptsExhausted, OPERATOR, Relaunch);
    t.does(STRANGER, GiveUp);

    let deadline_ms = t.now_ms + DAY_MS;
    disputed(&mut t, 9, Some(deadline_ms));
    hear(&mut t, Unsure);
    t.does(STAKER, appeal(2 * BOND, FEE));
    let closes_ms = hear(&mut t, No);
    t.does_first_at(closes_ms + 1, STRANGER, Finalize);
    assert_eq!(t.claim().state(), ClaimState::TooEarly);
    t.withdraw_all();
    t
}
