//! A server as a [`Ledger`](openverdict_ledger::Ledger) and an
//! [`Archive`](openverdict_archive::Archive).
//!
//! A verification's state is replayed here from signed entries, and a blob is checked against its
//! hash. The registry, balances, the entries' times and that no later entry is kept back remain the
//! server's word, as they do for a case file.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_api::{
    FoundVerifications, Holdings, LogExcerpt, RegistryState, Relayed, SeatBooks, SignedCommands,
};
use openverdict_archive::{Archive, Error as ArchiveError};
use openverdict_ledger::{Batch, Error, Ledger};
use openverdict_protocol::{
    Hash, Id, PublicKey, canonical,
    log::{Chain, Entry, Excerpt, Origin},
    rules::{Account, Event, Payout, Refusal, Registry, SeatBook, Verification},
};
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use crate::{
    Client,
    http::{self, ANSWER_LIMIT, Repeat, TRANSFER_LIMIT},
};

pub struct RemoteCourt {
    client: Client,
    origin: Origin,
    /// The verifications that were read, the latest first.
    followed: Mutex<VecDeque<(Id, Chain<Verification>)>>,
    /// The framed blobs of each step that is not accepted yet, by the hash of the first.
    unsent: Mutex<VecDeque<(Hash, Arc<[u8]>)>>,
}

impl RemoteCourt {
    /// Refuses a ledger that is not among `trusted`, unless that is empty. Either way, the server
    /// cannot name another later.
    pub async fn connect(client: Client, trusted: &[PublicKey]) -> Result<Self, crate::Error> {
        let origin = client.origin().await?;
        if !trusted.is_empty() && !trusted.contains(&origin.key()) {
            return Err(crate::Error::Untrusted(origin.key()));
        }
        Ok(Self { client, origin, followed: Mutex::default(), unsent: Mutex::default() })
    }

    async fn holdings(&self, owner: PublicKey) -> Result<Holdings, Error> {
        Ok(self.client.read(&format!("/ledger/accounts/{owner}")).await?)
    }

    /// `chain` after the entries of `id` in `excerpt`.
    async fn replay(
        &self,
        id: Id,
        mut chain: Chain<Verification>,
        excerpt: &Excerpt,
    ) -> Result<Chain<Verification>, Error> {
        for included in &excerpt.entries {
            let bad = |cause: &dyn std::fmt::Display| {
                crate::Error::malformed(&format!("entry {}: {cause}", included.index))
            };
            let entry: Entry = canonical::read(&included.entry).map_err(|cause| bad(&cause))?;
            match entry.signed.verification_id() {
                _ if entry.index != included.index => return Err(bad(&"it is misplaced").into()),
                Some(other) if other != id => return Err(bad(&"it is another claim's").into()),
                Some(_) => {}
                None => continue,
            }
            let registry = match entry.inputs.registry_head {
                Some(head) => Some(self.registry_at(head).await?),
                None => None,
            };
            chain.replay(self.origin, &entry, registry.as_ref()).map_err(|cause| bad(&cause))?;
        }
        Ok(chain)
    }

    fn unsent(&self, first: Hash) -> Option<Arc<[u8]>> {
        lock(&self.unsent).iter().find(|(hash, _)| *hash == first).map(|(_, blobs)| blobs.clone())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

const MAX_FOLLOWED: usize = 256;

#[async_trait::async_trait]
impl Ledger for RemoteCourt {
    fn id(&self) -> Id {
        self.origin.id()
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    /// It is sent again only if it never left. Otherwise a lost answer would come back as a stale
    /// nonce, and the caller would sign the same act anew.
    async fn submit_batch(&self, Batch { commands, .. }: Batch) -> Result<Vec<Event>, Error> {
        let cited = commands.iter().find_map(|signed| signed.message.command.cited_blob());
        let (blobs, body) =
            (cited.and_then(|it| self.unsent(it)), json!(SignedCommands { commands }));
        let request = || match &blobs {
            None => self.client.post("/ledger/commands").json(&body).timeout(ANSWER_LIMIT),
            Some(blobs) => {
                let request = self.client.post("/ledger/deliveries").timeout(TRANSFER_LIMIT);
                request
                    .header("OpenVerdict-Commands", BASE64_STANDARD.encode(body.to_string()))
                    .header(CONTENT_TYPE, "application/octet-stream")
                    .body(blobs.to_vec())
            }
        };
        let Relayed { events } = http::json(Repeat::IfUnsent, request).await?;
        lock(&self.unsent).retain(|(hash, _)| Some(*hash) != cited);
        Ok(events)
    }

    async fn registry(&self) -> Result<Option<Registry>, Error> {
        Ok(self.client.read::<RegistryState>("/ledger/registry").await?.registry)
    }

    async fn registry_at(&self, head: Hash) -> Result<Registry, Error> {
        let path = format!("/ledger/registry?head={head}");
        Ok(self.client.read::<RegistryState>(&path).await?.registry.ok_or(Refusal::NoRegistry)?)
    }

    async fn verification(&self, id: Id) -> Result<Verification, Error> {
        let known = lock(&self.followed).iter().find(|it| it.0 == id).map(|it| it.1.clone());
        let chain = known.unwrap_or_default();
        let from = chain.last.map_or(0, |last| last.index.saturating_add(1));
        let excerpt = self.client.excerpt(self.origin, id, from).await?;
        let mut chain = self.replay(id, chain, &excerpt).await?;

        let mut followed = lock(&self.followed);
        let place = followed.iter().position(|it| it.0 == id);
        let index_of = |chain: &Chain<Verification>| chain.last.map(|last| last.index);
        // Another read may have got further meanwhile, and a state never goes back.
        if let Some((_, other)) = place.and_then(|place| followed.remove(place))
            && index_of(&other) > index_of(&chain)
        {
            chain = other;
        }
        let verification = chain.state.clone().ok_or(Refusal::UnknownClaim)?;
        followed.push_front((id, chain));
        followed.truncate(MAX_FOLLOWED);
        Ok(verification)
    }

    async fn clock_offset_ms(&self, id: Id) -> Result<i64, Error> {
        let no_entries = format!("/ledger/verifications/{id}?from={}", i64::MAX);
        Ok(self.client.read::<LogExcerpt>(&no_entries).await?.clock_offset_ms)
    }

    async fn find(&self, prefix: &str, limit: u32) -> Result<Vec<Id>, Error> {
        let query = [("prefix", prefix), ("limit", &limit.to_string())];
        let request =
            || self.client.get("/ledger/verifications").query(&query).timeout(ANSWER_LIMIT);
        Ok(http::json::<FoundVerifications>(Repeat::Harmless, request).await?.ids)
    }

    async fn excerpt(&self, id: Id) -> Result<Excerpt, Error> {
        let excerpt = self.client.excerpt(self.origin, id, 0).await?;
        self.replay(id, Chain::default(), &excerpt).await?;
        Ok(excerpt)
    }

    async fn account(&self, owner: PublicKey) -> Result<Account, Error> {
        Ok(self.holdings(owner).await?.account)
    }

    async fn tickets(&self, recipient: PublicKey) -> Result<Vec<Payout>, Error> {
        Ok(self.holdings(recipient).await?.tickets)
    }

    async fn seats(&self) -> Result<BTreeMap<Id, SeatBook>, Error> {
        Ok(self.client.read::<SeatBooks>("/ledger/seats").await?.seats)
    }
}

/// That of an entry in a case file.
const MAX_BLOB_BYTES: usize = 64 << 20;
const MAX_UNSENT_STEPS: usize = 64;

#[async_trait::async_trait]
impl Archive for RemoteCourt {
    /// A server takes blobs only with the signed command that cites the first of them. So they wait
    /// here for that command, and are durable once it is accepted.
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), ArchiveError> {
        let Some(hash) = blobs.first().map(Hash::of) else { return Ok(()) };
        let mut framed = Vec::new();
        for blob in blobs {
            framed.extend((blob.len() as u64).to_be_bytes());
            framed.extend_from_slice(blob);
        }
        let mut unsent = lock(&self.unsent);
        unsent.retain(|(first, _)| *first != hash);
        unsent.push_front((hash, framed.into()));
        unsent.truncate(MAX_UNSENT_STEPS);
        Ok(())
    }

    /// Only one that a verification has made public, and only once that verification was read.
    async fn get(&self, hash: Hash) -> Result<Vec<u8>, ArchiveError> {
        let ids: Vec<_> = lock(&self.followed).iter().map(|(id, _)| *id).collect();
        for id in ids {
            let path = format!("/ledger/verifications/{id}/blobs/{hash}");
            let request = || self.client.get(&path).timeout(TRANSFER_LIMIT);
            match http::bytes(Repeat::Harmless, MAX_BLOB_BYTES, request).await {
                Ok(bytes) if Hash::of(&bytes) == hash => return Ok(bytes),
                Ok(_) => return Err(ArchiveError::Damaged(hash)),
                Err(error) if error.code() == Some("blob_not_found") => {}
                Err(error) => return Err(ArchiveError::Unavailable(error.to_string())),
            }
        }
        Err(ArchiveError::Missing(hash))
    }
}
