//! Backers behind a seat, from its limit to their bonds' return.

use openverdict_protocol::{
    Id,
    rules::{BankAction::*, Refusal::*, *},
    vote::Outcome::Yes,
};

use crate::{cast::*, relay::Relay, trace::Trace};

pub(super) fn all() -> Vec<Trace> {
    vec![limits(), shares()]
}

fn limits() -> Trace {
    let mut t = Trace::seated("pool_limits");
    let enrolled = t.court.registry().unwrap().roster[0].agent_profile_id;
    let agent_profile_id = t.stake(profile(9, true), STAKER, SUI);
    let limit = |limit| SetPoolLimit { agent_profile_id, limit };
    let join = |amount| JoinPool { agent_profile_id, amount };
    let (leave, nobody) = (LeavePool { agent_profile_id }, Id([9; 32]));

    t.refuses(UnknownAgent, STAKER, SetPoolLimit { agent_profile_id: nobody, limit: SUI });
    t.refuses(UnknownAgent, STAKER, JoinPool { agent_profile_id: nobody, amount: SUI });
    t.refuses(UnknownAgent, STAKER, LeavePool { agent_profile_id: nobody });
    t.refuses(WrongSigner, 0, SetPoolLimit { agent_profile_id: enrolled, limit: SUI });
    t.refuses(WrongSigner, 9, limit(u64::MAX));
    t.refuses(AmountTooLarge, STAKER, limit(MAX_SUPPLY + 1));
    t.refuses(StakeTooSmall, CREATOR, join(MIN_STAKE - 1));
    t.refuses(PoolFull, CREATOR, join(MIN_STAKE));

    t.does(STAKER, limit(16 * SUI));
    t.refuses(AlreadyExists, STAKER, join(0));
    t.refuses(StakeTooSmall, 0, join(SUI - 1));
    t.refuses(PoolFull, 0, join(16 * SUI + 1));
    t.aborts(InsufficientFunds.code(), Relay { coins: vec![SUI - 1], ..t.relay(0, join(SUI)) });
    (0..16).for_each(|backer| t.does(backer, join(SUI)));
    t.refuses(AlreadyExists, 0, join(SUI));
    t.does(STAKER, limit(32 * SUI));
    t.refuses(PoolFull, 16, join(2 * SUI));
    t.does(STAKER, limit(0));

    t.refuses(WrongSigner, STAKER, leave);
    t.refuses(NotUnstaking, 0, Reclaim { agent_profile_id });
    t.does(0, leave);
    t.refuses(AlreadyDone, 0, leave);
    t.does_first_at(t.now_ms + UNSTAKE_DELAY_MS, 0, Reclaim { agent_profile_id });
    t.refuses(WrongSigner, 0, Reclaim { agent_profile_id });

    t.does(STAKER, RegistryChange::Unstake { agent_profile_id });
    t.refuses(UnknownAgent, STAKER, limit(SUI));
    t.refuses(UnknownAgent, 0, join(SUI));
    t.refuses(AlreadyDone, 1, leave);
    t.does_first_at(t.now_ms + UNSTAKE_DELAY_MS, STAKER, Reclaim { agent_profile_id });
    t.does(1, Reclaim { agent_profile_id });
    t
}

/// One backer stays, one leaves before the draw, one leaves after it, and one joins after it.
fn shares() -> Trace {
    let mut t = Trace::seated("pool_shares");
    let agent_profile_id = t.stake(profile(9, true), STAKER, SUI + 7);
    let join = |amount| JoinPool { agent_profile_id, amount };
    let (leave, reclaim) = (LeavePool { agent_profile_id }, Reclaim { agent_profile_id });
    let draw = |t: &mut Trace, budget| {
        t.does(CREATOR, terms(budget));
        t.draw_so(|draw| draw.jury[0].agent_profile_id == agent_profile_id);
    };
    t.does(STAKER, SetPoolLimit { agent_profile_id, limit: 8 * SUI });
    (10..13).for_each(|backer| t.does(backer, join(SUI / 2 + u64::from(backer))));
    t.does(11, leave);
    draw(&mut t, SUI);
    t.does(12, leave);
    t.does(13, join(3 * SUI));
    let due_ms = t.now_ms + UNSTAKE_DELAY_MS;
    t.refuses_at(due_ms, SeatOnDuty, 12, reclaim);

    // A late reveal is both paid and slashed.
    t.lock();
    (0..5).for_each(|place| t.commit(place, Yes));
    (1..5).for_each(|place| t.reveal(place, Yes));
    t.now_ms = t.attempt().deadlines.first.grace_ms;
    t.reveal(0, Yes);
    t.now_ms = due_ms;
    t.does(11, reclaim);
    t.does(OPERATOR, ClaimAction::Finalize);
    t.does(12, reclaim);
    t.withdraw_all();

    // This reward is too small for some to get any of it.
    draw(&mut t, 15);
    t.vote([Yes; 5]);
    t.does(OPERATOR, ClaimAction::Finalize);
    draw(&mut t, 0);
    t.lock();
    t.does(9, (0, FAIL));
    t
}
