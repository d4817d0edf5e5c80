//! The stored hashes of the log's RFC 6962 tree. Those that a step needs are fetched together.

use std::{cell::RefCell, collections::BTreeMap, ops::Range};

use openverdict_database::{Param, Tx, params};
use openverdict_protocol::log::{Checkpoint, Included};
use tlog_tiles::{Hash, HashReader};

use super::tables::{damaged, placeholders};
use crate::Error;

/// How many hashes one statement asks for.
const FETCHED_TOGETHER: usize = 32;

pub(super) struct Tree {
    size: u64,
    known: BTreeMap<u64, Hash>,
}

/// Notes which hashes a computation asks for.
#[derive(Default)]
struct Wanted(RefCell<Vec<u64>>);

impl Tree {
    /// With the roots of its whole subtrees, which are all that it needs to grow.
    pub(super) fn edge(tx: &Tx, size: u64) -> Result<Self, Error> {
        Self::fetch(tx, size, tlog_tiles::sub_tree_index(0, size, Vec::new()))
    }

    /// Gives each of `entries` its proof in the tree of `size` entries.
    pub(super) fn prove(tx: &Tx, size: u64, entries: &mut [Included]) -> Result<(), Error> {
        let wanted = Wanted::default();
        for included in entries.iter() {
            _ = tlog_tiles::prove_record(size, included.index, &wanted);
        }
        let tree = Self::fetch(tx, size, wanted.0.into_inner())?;
        for included in entries {
            let proof = tlog_tiles::prove_record(size, included.index, &tree).map_err(damaged)?;
            included.proof = proof.into_iter().map(|hash| hash.0).collect();
        }
        Ok(())
    }

    /// That the tree of `size` entries begins with that of `old`.
    pub(super) fn prove_extension(
        tx: &Tx,
        size: u64,
        old: u64,
    ) -> Result<Vec<openverdict_protocol::Hash>, Error> {
        if old == 0 {
            return Ok(Vec::new());
        }
        let wanted = Wanted::default();
        _ = tlog_tiles::prove_tree(size, old, &wanted);
        let proof =
            tlog_tiles::prove_tree(size, old, &Self::fetch(tx, size, wanted.0.into_inner())?);
        Ok(proof
            .map_err(damaged)?
            .into_iter()
            .map(|hash| openverdict_protocol::Hash(hash.0))
            .collect())
    }

    pub(super) fn subtrees(
        tx: &Tx,
        height: u8,
        places: Range<u64>,
    ) -> Result<Vec<[u8; 32]>, Error> {
        let wanted: Vec<_> = places.map(|at| tlog_tiles::stored_hash_index(height, at)).collect();
        let hashes = Self::fetch(tx, 0, wanted.clone())?.read_hashes(&wanted).map_err(damaged)?;
        Ok(hashes.into_iter().map(|hash| hash.0).collect())
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn grow(&mut self, tx: &Tx, leaf: &[u8]) -> Result<(), Error> {
        for (at, hash) in self.extend(leaf)? {
            tx.execute("INSERT INTO ledger_tree VALUES (?1, ?2)", params![at, hash.0])?;
        }
        Ok(())
    }

    /// Grows it in memory alone, and gives the hashes that are new.
    pub(super) fn extend(&mut self, leaf: &[u8]) -> Result<Vec<(u64, Hash)>, Error> {
        let hashes = tlog_tiles::stored_hashes(self.size, leaf, self).map_err(damaged)?;
        let new: Vec<_> = (tlog_tiles::stored_hash_index(0, self.size)..).zip(hashes).collect();
        self.known.extend(new.iter().copied());
        self.size += 1;
        Ok(new)
    }

    /// Whether the database has every hash that this has.
    pub(super) fn is_stored(&self, tx: &Tx) -> Result<bool, Error> {
        Ok(Self::fetch(tx, self.size, self.known.keys().copied().collect())?.known == self.known)
    }

    pub(super) fn checkpoint(&self) -> Result<Checkpoint, Error> {
        let root = tlog_tiles::tree_hash(self.size, self).map_err(damaged)?;
        Ok(Checkpoint { size: self.size, root: root.0 })
    }

    fn fetch(tx: &Tx, size: u64, mut wanted: Vec<u64>) -> Result<Self, Error> {
        wanted.sort_unstable();
        wanted.dedup();
        let mut known = BTreeMap::new();
        for wanted in wanted.chunks(FETCHED_TOGETHER) {
            let list = placeholders(wanted.len());
            let query = format!("SELECT idx, hash FROM ledger_tree WHERE idx IN ({list})");
            let wanted: Vec<_> = wanted.iter().map(|at| at as &dyn Param).collect();
            known.extend(tx.all(&query, &wanted)?.into_iter().map(|(at, hash)| (at, Hash(hash))));
        }
        Ok(Self { size, known })
    }
}

impl HashReader for Tree {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        let hashes = indexes.iter().map(|at| self.known.get(at).copied());
        hashes.collect::<Option<_>>().ok_or(tlog_tiles::Error::IndexesNotInTree)
    }
}

impl HashReader for Wanted {
    fn read_hashes(&self, indexes: &[u64]) -> Result<Vec<Hash>, tlog_tiles::Error> {
        self.0.borrow_mut().extend(indexes);
        Err(tlog_tiles::Error::IndexesNotInTree)
    }
}
