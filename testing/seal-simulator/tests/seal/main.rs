//! Our Seal against `@mysten/seal`, against the simulator, and against bad input.

mod bad_servers;
mod ciphertexts;
mod mysten;
mod recovery;
mod requests;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use openverdict_archive::time_lock::{Error, KeyServers};
use openverdict_key_servers::{KeyServer, Seal};
use openverdict_protocol::{Id, RunKey, seal::Identity, time::Clock, vote::Phase};
use openverdict_seal_simulator::SealSimulator;

const PACKAGE: Id = Id([0x0a; 32]);
const RUN: Id = Id([0x0b; 32]);
const KEY: RunKey = RunKey([0x0c; 32]);
const DEADLINE_MS: u64 = 1_800_000_000_123;
const NOW_MS: u64 = DEADLINE_MS + 1;
const IDENTITY: Identity = Identity {
    attempt_id: Id([1; 32]),
    jury_seat_id: Id([2; 32]),
    phase: Phase::One,
    reveal_deadline_ms: DEADLINE_MS,
};

struct SetClock(AtomicU64);

impl Clock for SetClock {
    fn now_ms(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }
}

/// Key servers whose clock is just past the deadline, and `KEY` locked to them.
struct Locked {
    network: SealSimulator,
    clock: Arc<SetClock>,
    seal: Seal,
    escrow: Vec<u8>,
}

impl Locked {
    async fn to(threshold: u8, servers: usize) -> Self {
        let clock = Arc::new(SetClock(NOW_MS.into()));
        let network = SealSimulator::start(servers, PACKAGE, clock.clone()).await;
        let seal = client(network.servers(), threshold);
        Self { escrow: seal.lock(&IDENTITY, RUN, &KEY).unwrap(), network, clock, seal }
    }

    fn set_time(&self, now_ms: u64) {
        self.clock.0.store(now_ms, Ordering::SeqCst);
    }

    async fn open(&self) -> Result<RunKey, Error> {
        self.seal.open(&self.escrow, self.clock.now_ms()).await
    }
}

/// Patient enough for a busy machine.
fn client(servers: Vec<KeyServer>, threshold: u8) -> Seal {
    Seal::new(PACKAGE, servers, threshold).unwrap().with_time_limit(Duration::from_secs(120))
}

/// The message, which must say `cause`.
#[track_caller]
fn refused(result: Result<RunKey, Error>, cause: &str) -> String {
    match result {
        Err(Error::Refused(message)) if message.contains(cause) => message,
        other => panic!("expected {cause:?}, and got {other:?}"),
    }
}
