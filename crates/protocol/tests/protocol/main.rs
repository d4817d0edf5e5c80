mod canonical;
mod clock;
mod draw;
mod hashes;
mod order;
mod questions;
mod quotes;
mod rules;
mod sender;
mod slices;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
