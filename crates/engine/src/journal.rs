//! What the outside world answered, written down before it is acted on.

use openverdict_database::{Database, Tx, params};
use openverdict_protocol::{
    Hash, Id,
    juror::Observation,
    seal::{self, Iv},
};

use crate::{Error, Keys, Lease};

/// One sequence of observations: a run's, or an attempt's debate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub verification_id: Id,
    /// The run id, or for a debate the claim id.
    pub id: Id,
    /// A write is refused unless this is the latest.
    pub lease: Option<Lease>,
}

#[async_trait::async_trait]
pub trait Journal: Send + Sync {
    async fn read(&self, slot: Slot) -> Result<Vec<Observation>, Error>;

    /// Writes `observation` at `position`, unless another writer was first. Either way it returns
    /// what the journal holds there, which is durable.
    async fn append(
        &self,
        slot: Slot,
        position: u32,
        observation: &Observation,
    ) -> Result<Observation, Error>;

    /// Drops the observations of a verification that has ended.
    async fn forget(&self, verification_id: Id) -> Result<(), Error>;
}

/// A journal in the data folder's database. It holds votes before their reveal, so it is encrypted.
#[derive(Clone)]
pub struct EmbeddedJournal {
    database: Database,
    key: [u8; 32],
}

const MIGRATIONS: &[&str] = &["
    CREATE TABLE journal (
        verification_id BLOB NOT NULL,
        slot BLOB NOT NULL,
        position INTEGER NOT NULL,
        iv BLOB NOT NULL,
        ciphertext BLOB NOT NULL,
        PRIMARY KEY (verification_id, slot, position)
    )
"];

impl EmbeddedJournal {
    pub fn open(database: Database, keys: &Keys) -> Result<Self, Error> {
        database.migrate("journal", MIGRATIONS)?;
        Ok(Self { database, key: keys.derive("journal") })
    }

    fn read_from(&self, tx: &Tx, slot: Slot, from: u32) -> Result<Vec<Observation>, Error> {
        let rows: Vec<(u32, [u8; 12], Vec<u8>)> = tx.all(
            "SELECT position, iv, ciphertext FROM journal
             WHERE verification_id = ?1 AND slot = ?2 AND position >= ?3 ORDER BY position",
            params![slot.verification_id.0, slot.id.0, from],
        )?;
        rows.into_iter()
            .map(|(position, iv, ciphertext)| {
                Ok(serde_json::from_slice(&seal::decrypt(
                    &self.key,
                    Iv(iv),
                    &place(slot, position),
                    &ciphertext,
                )?)?)
            })
            .collect()
    }
}

#[async_trait::async_trait]
impl Journal for EmbeddedJournal {
    async fn read(&self, slot: Slot) -> Result<Vec<Observation>, Error> {
        self.database.read(|tx| self.read_from(tx, slot, 0))
    }

    async fn append(
        &self,
        slot: Slot,
        position: u32,
        observation: &Observation,
    ) -> Result<Observation, Error> {
        let (place, plaintext) = (place(slot, position), serde_json::to_vec(observation)?);
        let iv = Iv::derive(&self.key, Hash::of_parts(&[place.as_bytes(), &plaintext]));
        let ciphertext = seal::encrypt(&self.key, iv, &place, &plaintext);
        let journal = self.clone();
        let earlier = self.database.write_async(move |tx| {
            slot.lease.iter().try_for_each(|lease| lease.fence(tx))?;
            let insert = "INSERT INTO journal VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
            let row = params![slot.verification_id.0, slot.id.0, position, iv.0, ciphertext];
            match tx.execute(insert, row)? {
                1 => Ok::<_, Error>(None),
                _ => Ok(journal.read_from(tx, slot, position)?.into_iter().next()),
            }
        });
        Ok(earlier.await?.unwrap_or_else(|| observation.clone()))
    }

    async fn forget(&self, verification_id: Id) -> Result<(), Error> {
        let delete = "DELETE FROM journal WHERE verification_id = ?1";
        self.database.write_async(move |tx| tx.execute(delete, params![verification_id.0])).await?;
        Ok(())
    }
}

/// Authenticated with each observation, so that it cannot be moved to another place.
fn place(slot: Slot, position: u32) -> String {
    format!("{}:{position}", slot.id)
}
