//! A drand chain, which keeps run keys until their reveal deadline and may seed the draw.

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id, RunKey,
    seal::{self, Iv},
};

const SEED_DOMAIN: &[u8] = b"OPENVERDICT_BEACON_SEED_V1";
const WRAP_DOMAIN: &[u8] = b"OPENVERDICT_ESCROW_WRAP_V1";
/// Each wrapping key seals one run key, so the nonce need not vary.
const WRAP_IV: Iv = Iv([0; 12]);
const LOCK_BYTES: usize = 128;
const QUICKNET_KEY: &str = "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c\
                            8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb\
                            5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a";

fixed_bytes!(
    /// A compressed point on BLS12-381's G2.
    BeaconKey, 96
);
fixed_bytes!(
    /// A compressed point on G1: what a beacon publishes for one round.
    RoundSignature, 48
);
fixed_bytes!(
    /// The `tlock` of a wrapping key (128 bytes), then the run key under it in AES-256-GCM (48).
    LockedKey, 176
);

/// A chain of the scheme `bls-unchained-g1-rfc9380`. Its rounds count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Beacon {
    pub public_key: BeaconKey,
    /// When round 1 was published.
    pub genesis_ms: u64,
    pub period_ms: u64,
}

/// What a seat did with its run's key when it committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Escrow {
    /// `round` is the beacon's first after the reveal deadline.
    Locked { round: u64, key: LockedKey },
    /// The seat could not lock it. Its vote counts all the same.
    Failed,
}

impl Beacon {
    /// The League of Entropy's quicknet.
    pub fn quicknet() -> Self {
        let public_key = QUICKNET_KEY.parse().expect("it has 192 digits");
        Self { public_key, genesis_ms: 1_692_803_367_000, period_ms: 3_000 }
    }

    /// The first round that is published later than `time_ms`.
    pub fn round_after(&self, time_ms: u64) -> u64 {
        let elapsed_ms = time_ms.checked_sub(self.genesis_ms);
        elapsed_ms
            .map_or(1, |elapsed_ms| elapsed_ms.strict_div(self.period_ms.max(1)).saturating_add(2))
    }

    pub fn time_of(&self, round: u64) -> u64 {
        self.genesis_ms.saturating_add(round.saturating_sub(1).saturating_mul(self.period_ms))
    }

    pub fn signed(&self, round: u64, signature: &RoundSignature) -> bool {
        openverdict_beacon::verify(&self.public_key.0, round, &signature.0)
    }
}

impl LockedKey {
    /// `lock` is the `tlock` of `secret`.
    pub fn wrap(lock: &[u8; LOCK_BYTES], secret: &[u8; 16], run_id: Id, key: &RunKey) -> Self {
        let wrapped = seal::encrypt(&wrapping(secret), WRAP_IV, &run_id.to_string(), &key.0);
        Self([&lock[..], &wrapped].concat().try_into().expect("both lengths are fixed"))
    }

    pub fn lock(&self) -> &[u8; LOCK_BYTES] {
        self.0.first_chunk().expect("it is longer")
    }

    /// The run's key, given the secret that [`Self::lock`] held.
    pub fn unwrap_with(&self, secret: &[u8; 16], run_id: Id) -> Option<RunKey> {
        let wrapped = &self.0[LOCK_BYTES..];
        let key = seal::decrypt(&wrapping(secret), WRAP_IV, &run_id.to_string(), wrapped).ok()?;
        key.try_into().ok().map(RunKey)
    }
}

fn wrapping(secret: &[u8; 16]) -> [u8; 32] {
    Hash::of_parts(&[WRAP_DOMAIN, secret]).0
}

impl RoundSignature {
    /// Two claims that wait for one round still get different juries.
    pub fn seed(&self, attempt_id: Id) -> Hash {
        Hash::of_parts(&[SEED_DOMAIN, &self.0, &attempt_id.0])
    }
}
