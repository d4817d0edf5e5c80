//! Content-addressed blobs. Records cite a blob by its BLAKE2b hash alone, whatever stores it.
//!
//! [`Archive`] is the trait, which [`EmbeddedArchive`] keeps in the database and [`S3Archive`] in a
//! bucket. [`time_lock`] locks run keys to a beacon. It does not know what a blob holds, or who may
//! read it.

mod embedded;
mod s3;
pub mod time_lock;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use openverdict_protocol::{Hash, log::Quilt};

pub use embedded::EmbeddedArchive;
pub use s3::{S3Archive, S3Settings};

#[async_trait::async_trait]
pub trait Archive: Send + Sync {
    /// Stores the blobs of one step together. They are durable when this returns.
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), Error>;

    /// The bytes that have this hash.
    async fn get(&self, hash: Hash) -> Result<Vec<u8>, Error>;
}

/// Where a record's blobs go for strangers to read, at the step that first cites them.
#[async_trait::async_trait]
pub trait Publisher: Send + Sync {
    /// The blobs that `cited` are known to hold.
    fn held(&self, cited: &[Quilt]) -> Result<BTreeSet<Hash>, Error>;

    /// Writes one quilt of those `blobs` that none of `cited` holds, kept for at least `keep_for`.
    /// Writes nothing if they hold them all. What does not fit is left for a later step, so that
    /// no document can keep a claim from its certificate.
    async fn publish(
        &self,
        blobs: &BTreeMap<Hash, Vec<u8>>,
        cited: &[Quilt],
        keep_for: Duration,
    ) -> Result<Option<Quilt>, Error>;
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the archive has no blob {0}")]
    Missing(Hash),
    #[error("the archive's blob {0} is damaged")]
    Damaged(Hash),
    /// A store that is not on this machine cannot be reached, or refuses.
    #[error("{0}")]
    Unavailable(String),
    #[error(transparent)]
    Database(#[from] openverdict_database::Error),
}
