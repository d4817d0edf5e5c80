//! Run keys that anyone can open once a beacon reaches their round, and nobody before.

use std::{sync::Arc, time::Duration};

use openverdict_beacon::time_lock;
use openverdict_net::{ReadError, read_body};
use openverdict_protocol::{
    Hash, Id, RunKey,
    beacon::{Beacon, Escrow, LockedKey, RoundSignature},
    seal::Identity,
};
use reqwest::redirect::Policy;

const SECRET_DOMAIN: &[u8] = b"OPENVERDICT_ESCROW_SECRET_V1";
const FETCH_LIMIT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 4_096;

/// Where a beacon's rounds are published. It need not be trusted.
#[async_trait::async_trait]
pub trait Rounds: Send + Sync {
    async fn signature(&self, round: u64) -> Result<RoundSignature, Error>;
}

/// Seal's key servers, which keep a run's key until the deadline in its identity.
#[async_trait::async_trait]
pub trait KeyServers: Send + Sync {
    /// Seal's encrypted object, with the run id's text as its authenticated data. It needs no
    /// network, and gives the same bytes again after a crash. Nothing if it cannot be made.
    fn lock(&self, identity: &Identity, run_id: Id, key: &RunKey) -> Option<Vec<u8>>;

    /// Fails with [`Error::Refused`] if trying again may help, and otherwise [`Error::WrongEscrow`].
    async fn open(&self, escrow: &[u8], now_ms: u64) -> Result<RunKey, Error>;
}

#[derive(Clone)]
pub struct TimeLock {
    beacon: Beacon,
    rounds: Arc<dyn Rounds>,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the beacon's round {round} cannot be fetched: {cause}")]
    Unavailable { round: u64, cause: String },
    #[error("what was fetched for round {0} is not the beacon's signature")]
    Forged(u64),
    #[error("too few key servers gave their share: {0}")]
    Refused(String),
    #[error("the seat did not escrow its key")]
    NoEscrow,
    #[error("the seat's escrow does not hold a key for this run")]
    WrongEscrow,
}

impl TimeLock {
    pub fn new(beacon: Beacon, rounds: Arc<dyn Rounds>) -> Self {
        Self { beacon, rounds }
    }

    pub fn beacon(&self) -> Beacon {
        self.beacon
    }

    /// A round's signature, verified.
    pub async fn signature(&self, round: u64) -> Result<RoundSignature, Error> {
        let signature = self.rounds.signature(round).await?;
        if self.beacon.signed(round, &signature) {
            Ok(signature)
        } else {
            Err(Error::Forged(round))
        }
    }

    pub async fn open(&self, escrow: &Escrow, run_id: Id) -> Result<RunKey, Error> {
        let Escrow::Locked { round, key } = escrow else { return Err(Error::NoEscrow) };
        let secret = time_lock::unlock(key.lock(), &self.signature(*round).await?.0);
        secret.and_then(|secret| key.unwrap_with(&secret, run_id)).ok_or(Error::WrongEscrow)
    }
}

/// Locks `key` until the first round after `deadline_ms`. It needs no network.
pub fn lock(beacon: &Beacon, deadline_ms: u64, run_id: Id, key: &RunKey) -> Escrow {
    // tlock holds 16 bytes, so it holds a secret that wraps the key.
    let digest = Hash::of_parts(&[SECRET_DOMAIN, &key.0]);
    let (round, secret) = (beacon.round_after(deadline_ms), std::array::from_fn(|at| digest.0[at]));
    let Some(locked) = time_lock::lock(&beacon.public_key.0, round, &secret) else {
        return Escrow::Failed;
    };
    Escrow::Locked { round, key: LockedKey::wrap(&locked, &secret, run_id, key) }
}

/// A drand HTTP relay.
pub struct Drand {
    chain_url: String,
}

impl Drand {
    pub const QUICKNET_URL: &str =
        "https://api.drand.sh/52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971";

    /// `chain_url` serves `/public/ROUND`. Nothing is sent yet.
    pub fn new(chain_url: &str) -> Self {
        Self { chain_url: chain_url.trim_end_matches('/').into() }
    }

    async fn fetch(&self, round: u64) -> Result<Vec<u8>, ReadError> {
        // A round is public, and is checked against the chain's key wherever it comes from.
        let client = openverdict_net::client().redirect(Policy::default()).timeout(FETCH_LIMIT);
        let request = client.build()?.get(format!("{}/public/{round}", self.chain_url));
        read_body(request.send().await?.error_for_status()?, MAX_REPLY_BYTES).await
    }
}

#[async_trait::async_trait]
impl Rounds for Drand {
    async fn signature(&self, round: u64) -> Result<RoundSignature, Error> {
        #[derive(serde::Deserialize)]
        struct Published {
            signature: RoundSignature,
        }

        let unavailable = |cause: String| Error::Unavailable { round, cause };
        let body = self.fetch(round).await.map_err(|error| unavailable(error.to_string()))?;
        let published = serde_json::from_slice::<Published>(&body);
        Ok(published.map_err(|_| unavailable("the reply is not a drand round".into()))?.signature)
    }
}
