//! Has the log's checkpoints cosigned, and keeps the cosignatures.

use std::{collections::BTreeMap, sync::Arc};

use futures::future::join_all;
use openverdict_database::{Tx, params};
use openverdict_protocol::{
    Id,
    log::{AddCheckpoint, Checkpoint, Cosigned, Excerpt, VerifierKey},
};
use tokio::sync::Mutex;

use super::{EmbeddedLedger, checkpoint_in, tables::damaged, tree::Tree};
use crate::Error;

/// A witness that failed is left alone for this long, so that it cannot slow every export.
const PAUSE_MS: u64 = 15_000;
/// Other processes on the database ask too, and each may get in between.
const TRIES: usize = 4;
/// A cosigned checkpoint is served in place of a later one for this long.
const FRESH_S: u64 = 60;

#[async_trait::async_trait]
pub trait Witness: Send + Sync {
    fn key(&self) -> &VerifierKey;

    /// It must give up within seconds.
    async fn add_checkpoint(&self, request: &AddCheckpoint) -> Result<WitnessReply, String>;
}

pub enum WitnessReply {
    /// Signature lines.
    Cosigned(String),
    /// The size that it cosigned last, which is not the request's.
    Conflict(u64),
}

pub(super) struct Followed {
    witness: Arc<dyn Witness>,
    /// Held during a request. It is fair, so one request serves all who waited for the last.
    trouble: Mutex<Option<Trouble>>,
}

struct Trouble {
    cause: String,
    paused_until_ms: u64,
    is_told: bool,
}

impl EmbeddedLedger {
    pub fn with_witnesses(self, witnesses: Vec<Arc<dyn Witness>>) -> Self {
        let followed =
            witnesses.into_iter().map(|witness| Followed { witness, trouble: Mutex::default() });
        Self { witnesses: followed.collect(), ..self }
    }

    /// Asks each witness that lacks the latest checkpoint.
    pub async fn cosign(&self) {
        if !self.witnesses.is_empty() {
            // `ask` meets a failure to read again, and reports it.
            self.cosign_first(self.read(|tables| tables.size()).unwrap_or(u64::MAX)).await;
        }
    }

    /// Asks each witness that lacks an entry of this claim.
    pub async fn cosign_claim(&self, id: Id) -> Result<(), Error> {
        if !self.witnesses.is_empty() {
            let last = "SELECT idx FROM ledger_entries WHERE chain = ?1 ORDER BY idx DESC LIMIT 1";
            let found =
                self.read(|tables| Ok(tables.0.optional::<(u64,)>(last, params![id.0])?))?;
            self.cosign_first(found.map_or(0, |(index,)| index + 1)).await;
        }
        Ok(())
    }

    /// Whether asking again could add to the cosignatures that `excerpt` would now get.
    pub fn lacks_cosignatures(&self, excerpt: &Excerpt) -> bool {
        let last = excerpt.cosigned.iter().filter(|it| {
            let size = VerifierKey::of_ledger(self.key()).open(&it.note).map_or(0, |it| it.0.size);
            excerpt.entries.iter().all(|entry| entry.index < size)
        });
        let notes = Vec::from_iter(last.map(|it| &it.note));
        let lacks = |key: &VerifierKey| notes.iter().all(|note| key.cosignature_in(note).is_err());
        self.witnesses.iter().any(|it| lacks(it.witness.key()))
    }

    async fn cosign_first(&self, entries: u64) {
        let asked = self.witnesses.iter().map(|Followed { witness, trouble }| async {
            let has_them = || {
                self.read(|tables| last_cosigned(tables.0, witness.key()))
                    .is_ok_and(|size| size >= entries)
            };
            if has_them() {
                return;
            }
            let mut trouble = trouble.lock().await;
            let is_due =
                trouble.as_ref().is_none_or(|it| self.clock.now_ms() >= it.paused_until_ms);
            if is_due && !has_them() {
                *trouble = self.ask(witness.as_ref()).await.err().map(|error| {
                    let cause =
                        format!("the witness {} has not cosigned: {error}", witness.key().name());
                    let is_told =
                        trouble.as_ref().is_some_and(|it| it.is_told && it.cause == cause);
                    Trouble { cause, paused_until_ms: self.clock.now_ms() + PAUSE_MS, is_told }
                });
            }
        });
        join_all(asked).await;
    }

    /// What has gone wrong with its witnesses since this was last asked.
    pub fn new_troubles(&self) -> Vec<String> {
        let untold = |followed: &Followed| {
            let mut trouble = followed.trouble.try_lock().ok()?;
            let trouble = trouble.as_mut()?;
            (!std::mem::replace(&mut trouble.is_told, true)).then(|| trouble.cause.clone())
        };
        self.witnesses.iter().filter_map(untold).collect()
    }

    async fn ask(&self, witness: &dyn Witness) -> Result<(), Error> {
        let (key, mut told) = (witness.key(), None);
        for _ in 0..TRIES {
            let Some((size, request)) = self.request(key, told)? else { return Ok(()) };
            let lines = match witness.add_checkpoint(&request).await.map_err(Error::Unavailable)? {
                WitnessReply::Cosigned(lines) => lines,
                WitnessReply::Conflict(old) => {
                    told = Some(old);
                    continue;
                }
            };
            let found = key.cosignature_in(&format!("{}{lines}", request.note));
            let (time_s, line) =
                found.map_err(|cause| Error::Unavailable(format!("its answer: {cause}")))?;
            let (key, note) = (key.to_string(), request.note + &line);
            let keep =
                "INSERT INTO ledger_cosignatures VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING";
            let kept = self
                .database
                .write_async(move |tx| tx.execute(keep, params![key, size, time_s, note]));
            return Ok(kept.await.map(drop)?);
        }
        Err(Error::Unavailable("its last checkpoint keeps changing".into()))
    }

    /// With the log's size. Nothing if the witness has cosigned that already.
    fn request(
        &self,
        key: &VerifierKey,
        told: Option<u64>,
    ) -> Result<Option<(u64, AddCheckpoint)>, Error> {
        self.read(|tables| {
            let kept = last_cosigned(tables.0, key)?;
            let (old, size) = (told.unwrap_or(kept), tables.size()?);
            if old > size {
                let cause = format!("it has seen {old} entries of this log, which now has {size}");
                return Err(Error::Unavailable(cause));
            } else if kept == size {
                return Ok(None);
            }
            let proof = Tree::prove_extension(tables.0, size, old)?;
            Ok(Some((size, AddCheckpoint { old, proof, note: checkpoint_in(tables)? })))
        })
    }

    /// For each entry of `excerpt`, each witness's first cosignature that covers it. A witness that
    /// has left the configuration still counts for what it saw.
    pub fn cosigned(&self, excerpt: &Excerpt) -> Result<Vec<Cosigned>, Error> {
        let keys = self.read(|tables| cosigners(tables.0))?;
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let latest = Checkpoint::open(&excerpt.checkpoint, self.key()).map_err(damaged)?.size;
        let first = "SELECT size, note FROM ledger_cosignatures WHERE witness = ?1 AND size > ?2 AND size <= ?3 \
                     ORDER BY size LIMIT 1";
        self.read(|tables| {
            let mut notes = BTreeMap::new();
            for key in &keys {
                let mut covered = 0;
                for included in &excerpt.entries {
                    if included.index < covered {
                        continue;
                    }
                    let found = tables.0.optional::<(u64, String)>(
                        first,
                        params![key.as_str(), included.index, latest],
                    )?;
                    let Some((size, note)) = found else { break };
                    merge(notes.entry(size).or_default(), &note);
                    covered = size;
                }
            }
            let proved = |(size, note)| {
                Ok(Cosigned { note, proof: Tree::prove_extension(tables.0, latest, size)? })
            };
            notes.into_iter().map(proved).collect()
        })
    }

    /// Of the witnesses' last checkpoints, the one that most have cosigned, unless all have fallen behind.
    pub fn cosigned_checkpoint(&self) -> Result<String, Error> {
        let last = "SELECT size, time_s FROM ledger_cosignatures WHERE witness = ?1 ORDER BY size DESC LIMIT 1";
        let one = "SELECT note FROM ledger_cosignatures WHERE witness = ?1 AND size = ?2";
        let keys = Vec::from_iter(self.witnesses.iter().map(|it| it.witness.key().to_string()));
        self.read(|tables| {
            let (latest, now_s) = (tables.size()?, self.clock.now_ms() / 1_000);
            let mut best = None;
            for key in &keys {
                let found = tables.0.optional::<(u64, u64)>(last, params![key.as_str()])?;
                let is_fresh =
                    |it: &(u64, u64)| it.0 == latest || it.1.saturating_add(FRESH_S) > now_s;
                let Some((size, _)) = found.filter(is_fresh) else { continue };
                let (mut count, mut merged) = (0, String::new());
                for key in &keys {
                    if let Some((note,)) =
                        tables.0.optional::<(String,)>(one, params![key.as_str(), size])?
                    {
                        merge(&mut merged, &note);
                        count += 1;
                    }
                }
                best = best.max(Some((count, size, merged)));
            }
            best.map_or_else(|| checkpoint_in(tables), |(.., note)| Ok(note))
        })
    }
}

/// The size of the log when this witness last cosigned it.
fn last_cosigned(tx: &Tx, key: &VerifierKey) -> Result<u64, Error> {
    let last = "SELECT size FROM ledger_cosignatures WHERE witness = ?1 ORDER BY size DESC LIMIT 1";
    Ok(tx.optional(last, params![key.to_string()])?.map_or(0, |(size,)| size))
}

/// Every witness that ever cosigned. `DISTINCT` would read all their rows.
fn cosigners(tx: &Tx) -> Result<Vec<String>, Error> {
    let next =
        "SELECT witness FROM ledger_cosignatures WHERE witness > ?1 ORDER BY witness LIMIT 1";
    let mut keys = Vec::<String>::new();
    while let Some((key,)) = tx.optional(next, params![keys.last().map_or("", String::as_str)])? {
        keys.push(key);
    }
    Ok(keys)
}

/// `note` is of the same checkpoint, and ends in its one cosignature.
fn merge(merged: &mut String, note: &str) {
    let line = note.split_inclusive('\n').next_back().filter(|_| !merged.is_empty());
    merged.push_str(line.unwrap_or(note));
}
