//! Both sides of each limit on a claim's terms.

use openverdict_protocol::{
    beacon::Beacon,
    rules::{Refusal::*, *},
    time::MAX_MS,
};

use crate::{cast::*, trace::Trace};

const MONTH_MS: u64 = 30 * DAY_MS;

pub(super) fn all() -> Vec<Trace> {
    vec![limits()]
}

type Set = fn(&mut Terms, u64);

/// What is set, the values that pass, the values that do not, and their refusal.
const LIMITS: &[(Set, &[u64], &[u64], Refusal)] = &[
    (|it, n| it.evidence_cutoff_ms = n, &[MAX_MS], &[MAX_MS + 1], TimeOutOfRange),
    (|it, n| it.not_before_ms = Some(n), &[0, MAX_MS], &[MAX_MS + 1], TimeOutOfRange),
    (|it, n| it.acceptance_ms = Some(n), &[1, MONTH_MS], &[0, MONTH_MS + 1], InvalidWindow),
    (|it, n| it.min_sites = n as u8, &[1, 5], &[0, 6], InvalidTerms),
    (|it, n| it.search_provider = "x".repeat(n as usize), &[1, 64], &[0, 65], InvalidTerms),
    (|it, n| it.search_provider = "é".repeat(n as usize), &[32], &[33], InvalidTerms),
    (|it, n| it.budget.evidence = n, &[MAX_SUPPLY - 1], &[MAX_SUPPLY, u64::MAX], AmountTooLarge),
    (|it, n| optimistic(it).bond = n, &[MIN_BOND], &[MIN_BOND - 1], BondTooSmall),
    (|it, n| optimistic(it).bond = n, &[MAX_SUPPLY / 2], &[MAX_SUPPLY / 2 + 1], AmountTooLarge),
    (|it, n| optimistic(it).proposal_window_ms = n, &[MONTH_MS], &[0, MONTH_MS + 1], InvalidWindow),
    (
        |it, n| optimistic(it).challenge_window_ms = n,
        &[MONTH_MS],
        &[0, MONTH_MS + 1],
        InvalidWindow,
    ),
    (|it, n| beacon(it).period_ms = n, &[1_000, 30_000], &[0, 999, u64::MAX], InvalidBeacon),
    (|it, n| roomy_beacon(it).period_ms = n, &[], &[30_001], InvalidBeacon),
    (|it, n| beacon(it).genesis_ms = n, &[MAX_MS], &[MAX_MS + 1], InvalidBeacon),
    (|it, n| it.draws_from_beacon = n == 1, &[], &[1], InvalidBeacon),
    (|it, n| timed(it).first.grace_ms = n, &[726_000], &[725_999], InvalidBeacon),
    (|it, n| timed(it).second.grace_ms = n, &[1_926_000], &[1_925_999], InvalidBeacon),
    (|it, n| timed(it).first.grace_ms = n, &[], &[1], InvalidLadder),
    (|it, n| it.ladder.first.commit_ms = n, &[1, 719_999], &[0, 720_000], InvalidLadder),
    (|it, n| it.ladder.first.grace_ms = n, &[720_001], &[720_000, 1_560_000], InvalidLadder),
    (|it, n| it.ladder.second.commit_ms = n, &[], &[1_560_000, 1_920_000], InvalidLadder),
    (|it, n| it.ladder.second.grace_ms = n, &[MONTH_MS], &[1_920_000, MONTH_MS + 1], InvalidLadder),
];

fn limits() -> Trace {
    let set_to = |set: Set, value| {
        let mut terms = terms(1);
        set(&mut terms, value);
        terms
    };
    let mut t = Trace::new("limits_of_terms");
    for (set, _, refused, refusal) in LIMITS {
        refused.iter().for_each(|&it| t.refuses(refusal.clone(), CREATOR, set_to(*set, it)));
    }
    t.refuses(NoRegistry, CREATOR, terms(1));
    t.does(ADMIN, RegistryChange::Found { operator: address(OPERATOR) });
    for (set, accepted, ..) in LIMITS {
        accepted.iter().for_each(|&it| t.does(CREATOR, set_to(*set, it)));
    }
    t
}

fn optimistic(terms: &mut Terms) -> &mut Optimistic {
    terms.optimistic.insert(Optimistic { bond: SUI, proposal_window_ms: 1, challenge_window_ms: 1 })
}

fn beacon(terms: &mut Terms) -> &mut Beacon {
    terms.beacon.insert(Beacon::quicknet())
}

/// With grace periods that no beacon is too slow for.
fn roomy_beacon(terms: &mut Terms) -> &mut Beacon {
    terms.ladder.first.grace_ms += 600_000;
    terms.ladder.second.grace_ms += 600_000;
    beacon(terms)
}

/// The ladder of a claim with a beacon.
fn timed(terms: &mut Terms) -> &mut Ladder {
    beacon(terms);
    &mut terms.ladder
}
