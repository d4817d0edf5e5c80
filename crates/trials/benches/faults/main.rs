//! How many attempts a failing provider voids: `cargo bench --bench faults [-- CLAIMS [SEED]]`.

use std::process::ExitCode;

use openverdict_trials::{Tally, on_paused_time};

/// Each court's database is in memory, so it is replaced after this many claims.
const CLAIMS_PER_COURT: u64 = 100;

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse().ok());
    let (claims, seed) = (numbers.next().unwrap_or(1_000), numbers.next().unwrap_or(1));
    let mut tally = Tally::default();
    for first in (0..claims).step_by(CLAIMS_PER_COURT as usize) {
        let numbers = first..claims.min(first + CLAIMS_PER_COURT);
        tally.add(on_paused_time(Tally::of_storm(seed, numbers)));
        eprintln!("{} of {claims} claims", tally.claims);
    }

    let voided: u64 = tally.voids.values().sum();
    println!("seed {seed}; requests: {:?}", tally.requests);
    println!("voided:    {voided} of {} attempts {:?}", tally.attempts, tally.voids);
    println!("certified: {} of {claims} claims", tally.certified);
    println!("verified:  {} of {claims} cases", tally.verified);
    println!("wrong:     {}, with {} outages of the search", tally.wrong, tally.search_outages);
    if tally.wrong == 0
        && voided * 100 <= tally.attempts
        && tally.certified * 1_000 >= claims * 999
        && tally.verified == claims
    {
        return ExitCode::SUCCESS;
    }
    eprintln!(
        "missed the target: at most 1 in 100 voided, 999 in 1,000 certified, all verified, none wrong"
    );
    ExitCode::FAILURE
}
