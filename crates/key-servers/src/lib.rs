//! Escrows a run's key with Seal, and recovers it from the key servers after its deadline.
//!
//! [`Seal`] is the client of some [`KeyServer`]s. The cryptography is in `openverdict-seal`.

mod endpoint;

use std::{iter, time::Duration};

use futures::{StreamExt, stream::FuturesUnordered};
use openverdict_archive::time_lock::{self, KeyServers};
use openverdict_protocol::{Hash, Id, RunKey, seal::Identity};
use openverdict_seal::{Committee, Header, UserKey};

use crate::endpoint::{Endpoint, Request};

const ENTROPY_DOMAIN: &[u8] = b"OPENVERDICT_SEAL_ENTROPY_V1";
/// The policy approves an identity of no other length.
const IDENTITY_BYTES: usize = 73;
const TIME_LIMIT: Duration = Duration::from_secs(10);

/// What a key server's object on Sui says of it. A committee's URL is its aggregator's.
/// It has no `Debug`, because of the API key.
#[derive(Clone, PartialEq, Eq)]
pub struct KeyServer {
    pub object_id: Id,
    pub url: String,
    pub public_key: Vec<u8>,
    /// A header's name and its value. Mainnet's committee answers nobody without one.
    pub api_key: Option<(String, String)>,
}

#[derive(Clone)]
pub struct Seal {
    package: Id,
    committee: Committee,
    endpoints: Vec<Endpoint>,
    client: reqwest::Client,
    time_limit: Duration,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "key server {0} has a bad public key: copy the 96 bytes of `pk` from its object on Sui"
    )]
    PublicKey(Id),
    #[error("key server {0} has a bad URL: give an http or https address with no query")]
    Url(Id),
    #[error("the API key of key server {0}, or its header's name, cannot go in a header")]
    ApiKey(Id),
    #[error("key server {0} is listed twice: list each one once")]
    RepeatedServer(Id),
    #[error(transparent)]
    Threshold(openverdict_seal::Error),
    #[error("no HTTP client can be made for the key servers: {0}")]
    Client(reqwest::Error),
}

impl Seal {
    /// `package` is the id at which the package was first published, since Seal keeps that one
    /// across upgrades. Nothing is sent yet.
    pub fn new(package: Id, servers: Vec<KeyServer>, threshold: u8) -> Result<Self, Error> {
        let mut endpoints = Vec::<Endpoint>::new();
        for server in servers {
            if endpoints.iter().any(|earlier| earlier.object_id() == server.object_id) {
                return Err(Error::RepeatedServer(server.object_id));
            }
            endpoints.push(Endpoint::new(&server)?);
        }
        let servers = endpoints.iter().map(|endpoint| endpoint.server).collect();
        let committee = Committee::new(servers, threshold).map_err(Error::Threshold)?;
        let client = openverdict_net::client().no_gzip().build().map_err(Error::Client)?;
        Ok(Self { package, committee, endpoints, client, time_limit: TIME_LIMIT })
    }

    /// How long each server has to answer, in place of ten seconds.
    pub fn with_time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// Asks all of `endpoints` at once, and stops at `needed` verified keys.
    async fn gather(
        &self,
        endpoints: &[&Endpoint],
        request: &Request,
        needed: usize,
    ) -> Result<Vec<UserKey>, time_lock::Error> {
        let mut pending = FuturesUnordered::new();
        for (at, endpoint) in endpoints.iter().enumerate() {
            let answer = endpoint.ask(&self.client, request, self.time_limit);
            pending.push(async move { (at, answer.await) });
        }
        let (mut keys, mut answers) = (Vec::new(), vec!["gave its key".into(); endpoints.len()]);
        while let Some((at, answer)) = pending.next().await {
            match answer {
                Ok(key) => keys.push(key),
                Err(failure) => answers[at] = failure.to_string(),
            }
            if keys.len() == needed {
                return Ok(keys);
            }
        }
        let answers: Vec<_> = iter::zip(endpoints, answers)
            .map(|(endpoint, answer)| format!("{} {answer}", endpoint.object_id()))
            .collect();
        let (given, answers) = (keys.len(), answers.join("; "));
        Err(time_lock::Error::Refused(format!("{given} of the {needed} needed; {answers}")))
    }
}

#[async_trait::async_trait]
impl KeyServers for Seal {
    fn lock(&self, identity: &Identity, run_id: Id, key: &RunKey) -> Option<Vec<u8>> {
        let (identity, aad) = (identity.to_bytes(), run_id.to_string());
        let entropy = Hash::of_parts(&[ENTROPY_DOMAIN, &key.0, &identity]).0;
        Some(self.committee.encrypt(&self.package.0, &identity, aad.as_bytes(), &key.0, &entropy))
    }

    async fn open(&self, escrow: &[u8], now_ms: u64) -> Result<RunKey, time_lock::Error> {
        use time_lock::Error::{Refused, WrongEscrow};

        let header = Header::read(escrow).map_err(|_| WrongEscrow)?;
        let holds_a_share = |known: &&Endpoint| header.servers.contains(&known.server.object_id);
        let endpoints: Vec<_> = self.endpoints.iter().filter(holds_a_share).collect();
        let needed = usize::from(header.threshold);
        if header.package != self.package.0
            || header.identity.len() != IDENTITY_BYTES
            || endpoints.len() < needed
        {
            return Err(WrongEscrow);
        }
        let request = Request::new(self.package, &header.identity, now_ms)
            .map_err(|cause| Refused(format!("the system gave no randomness: {cause}")))?;
        let keys = self.gather(&endpoints, &request, needed).await?;
        let key = openverdict_seal::decrypt(escrow, self.committee.servers(), &keys).ok();
        key.and_then(|key| key.try_into().ok()).map(RunKey).ok_or(WrongEscrow)
    }
}
