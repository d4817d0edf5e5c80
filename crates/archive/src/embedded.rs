//! Blobs in the database.

use std::collections::BTreeMap;

use openverdict_database::{Database, compress, decompress, params};
use openverdict_protocol::Hash;

use crate::{Archive, Error};

const MIGRATIONS: &[&str] = &[
    "CREATE TABLE blobs (hash BLOB PRIMARY KEY, bytes BLOB NOT NULL)",
    "CREATE TABLE blobs_in_s3 (hash BLOB PRIMARY KEY, size INTEGER NOT NULL)",
    // A blob with a size is compressed.
    "ALTER TABLE blobs ADD COLUMN size INTEGER",
];

pub struct EmbeddedArchive(Database);

pub(crate) enum Stored {
    Here(Vec<u8>),
    InS3 { size: usize },
}

impl EmbeddedArchive {
    pub fn open(database: Database) -> Result<Self, Error> {
        database.migrate("archive", MIGRATIONS)?;
        Ok(Self(database))
    }

    /// Whether it has no blob, here or in S3.
    pub fn is_empty(&self) -> Result<bool, Error> {
        let any = "SELECT EXISTS (SELECT 1 FROM blobs) OR EXISTS (SELECT 1 FROM blobs_in_s3)";
        Ok(!self.0.read(|tx| tx.one::<(bool,)>(any, params![]))?.0)
    }

    /// The blobs in the database whose bytes do not have their hash. It reads them all.
    pub fn damaged(&self) -> Result<Vec<Hash>, Error> {
        let next = "SELECT hash, bytes, size FROM blobs WHERE hash > ?1 ORDER BY hash LIMIT 1";
        let (mut damaged, mut after) = (Vec::new(), Vec::new());
        while let Some((hash, stored, size)) =
            self.0.read(|tx| tx.optional(next, params![after]))?
        {
            after = Vec::from(hash);
            damaged.extend(whole(Hash(hash), stored, size).is_none().then_some(Hash(hash)));
        }
        Ok(damaged)
    }

    pub(crate) fn find(&self, hash: Hash) -> Result<Stored, Error> {
        let (here, in_s3) = self.0.read(|tx| {
            let here =
                tx.optional("SELECT bytes, size FROM blobs WHERE hash = ?1", params![hash.0])?;
            let here = here.map(|(stored, size)| whole(hash, stored, size));
            let in_s3 = match here {
                Some(Some(_)) => None,
                _ => {
                    tx.optional("SELECT size FROM blobs_in_s3 WHERE hash = ?1", params![hash.0])?
                }
            };
            Ok::<_, Error>((here, in_s3))
        })?;
        match (here, in_s3) {
            (Some(Some(bytes)), _) => Ok(Stored::Here(bytes)),
            (_, Some((size,))) => Ok(Stored::InS3 { size }),
            (Some(None), None) => Err(Error::Damaged(hash)),
            (None, None) => Err(Error::Missing(hash)),
        }
    }
}

fn whole(hash: Hash, stored: Vec<u8>, size: Option<u32>) -> Option<Vec<u8>> {
    decompress(stored, size).filter(|bytes| Hash::of(bytes) == hash)
}

#[async_trait::async_trait]
impl Archive for EmbeddedArchive {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), Error> {
        // In one order, so that two writers never each hold a row that the other needs.
        let row = |bytes: &&[u8]| (Hash::of(bytes), (compress(bytes), bytes.len()));
        let rows: BTreeMap<_, _> = blobs.iter().map(row).collect();
        // Otherwise a damaged copy of a page would spoil every later claim that opens it.
        let insert = "INSERT INTO blobs VALUES (?1, ?2, ?3) ON CONFLICT (hash)
            DO UPDATE SET bytes = ?2, size = ?3 WHERE blobs.bytes <> ?2 OR blobs.size <> ?3";
        let write = self.0.write_async(move |tx| {
            for (hash, (stored, size)) in rows {
                tx.execute(insert, params![hash.0, stored, size])?;
            }
            Ok(())
        });
        write.await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, Error> {
        match self.find(hash)? {
            Stored::Here(bytes) => Ok(bytes),
            Stored::InS3 { .. } => Err(Error::Unavailable(format!(
                "the blob {hash} is in S3, and this configuration has no [s3]"
            ))),
        }
    }
}
