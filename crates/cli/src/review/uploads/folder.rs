//! What is on disk of one uploaded review.
//!
//! - `ID/state.json` is the review, and `ID/review.ovreview` its bundle.
//! - `ID/sources/` and `ID/ledger/` go once every claim has a result.
//! - `published/ID` is its row in the public list.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use openverdict_api::{Review, ReviewState};
use openverdict_engine::DataFolder;
use openverdict_protocol::Id;
use openverdict_review::Found;
use openverdict_server::{Document, Published};
use serde::{Deserialize, Serialize};

use crate::review::Draft;

const VERSION: u32 = 1;
const PUBLISHED: &str = "published";

pub(super) struct Folder {
    path: PathBuf,
    listing: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Kept {
    version: u32,
    /// Of the draft's file.
    name: String,
    /// As its draft was read.
    found: Found,
    pub(super) state: ReviewState,
    pub(super) error: Option<String>,
    pub(super) review: Review,
}

impl Kept {
    pub(super) fn new(Draft { name, review, open }: Draft, reviewed_at: String) -> Self {
        let (found, review) =
            (Found { review: review.clone(), open }, Review { reviewed_at, ..review });
        Self { version: VERSION, name, found, state: ReviewState::Running, error: None, review }
    }

    pub(super) fn draft(&self) -> Draft {
        let Found { review, open } = self.found.clone();
        Draft { name: self.name.clone(), review, open }
    }

    pub(super) fn again(mut self) -> Self {
        self.review.claims.iter_mut().for_each(|claim| claim.error = None);
        Self { state: ReviewState::Running, error: None, ..self }
    }

    pub(super) fn end(&mut self, review: Review) {
        self.error = review.claims.iter().rev().find_map(|claim| claim.error.clone());
        self.state =
            if self.error.is_some() { ReviewState::Stopped } else { ReviewState::Finished };
        self.review = review;
    }

    pub(super) fn stop(&mut self, cause: String) {
        (self.state, self.error) = (ReviewState::Stopped, Some(cause));
    }
}

impl Folder {
    pub(super) fn of(root: &Path, id: Id) -> Self {
        let name = id.to_string();
        Self { path: root.join(&name), listing: root.join(PUBLISHED).join(name) }
    }

    pub(super) fn all(root: &Path) -> impl Iterator<Item = (Id, Self)> {
        ids_in(root).map(|id| (id, Self::of(root, id)))
    }

    pub(super) fn all_published(root: &Path) -> impl Iterator<Item = Published> {
        ids_in(&root.join(PUBLISHED)).filter_map(|id| Self::of(root, id).published())
    }

    pub(super) fn state(&self) -> PathBuf {
        self.path.join("state.json")
    }

    pub(super) fn sources(&self) -> PathBuf {
        self.path.join("sources")
    }

    pub(super) fn ledger(&self) -> PathBuf {
        self.path.join("ledger")
    }

    pub(super) fn bundle(&self) -> PathBuf {
        self.path.join("review.ovreview")
    }

    pub(super) fn exists(&self) -> bool {
        self.state().exists()
    }

    pub(super) fn may_be_unfinished(&self) -> bool {
        !self.bundle().exists() || self.ledger().exists()
    }

    /// A published review stays. What a crash left without its state goes within hours.
    pub(super) fn has_expired(&self, lifetime: Duration) -> bool {
        let (path, lifetime) = if self.exists() {
            (self.state(), lifetime)
        } else {
            (self.path.clone(), Duration::from_hours(1))
        };
        let age =
            path.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
        self.published().is_none() && age.is_some_and(|age| age > lifetime)
    }

    pub(super) fn create(&self, sources: &[Document]) -> io::Result<()> {
        let folder = if sources.is_empty() { self.path.clone() } else { self.sources() };
        DataFolder::make_folder(&folder).map_err(io::Error::other)?;
        sources.iter().try_for_each(|source| fs::write(folder.join(&source.name), &source.bytes))
    }

    /// Nothing if another process has it.
    pub(super) fn lock(&self) -> io::Result<Option<File>> {
        let file = File::create(self.path.join("lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause),
        }
    }

    pub(super) fn read(&self) -> io::Result<Kept> {
        let kept: Kept = serde_json::from_slice(&fs::read(self.state())?)?;
        let newer = || io::Error::other("a newer OpenVerdict wrote this review");
        Some(kept).filter(|kept| kept.version == VERSION).ok_or_else(newer)
    }

    pub(super) fn write(&self, kept: &Kept) -> io::Result<()> {
        self.replace(&self.state(), kept)
    }

    pub(super) fn publish(&self, row: &Published) -> io::Result<()> {
        self.listing.parent().map_or(Ok(()), fs::create_dir_all)?;
        self.replace(&self.listing, row)
    }

    pub(super) fn published(&self) -> Option<Published> {
        serde_json::from_slice(&fs::read(&self.listing).ok().filter(|_| self.exists())?).ok()
    }

    /// What cannot go now goes with the review.
    pub(super) fn drop_sources_and_ledger(&self) {
        [self.sources(), self.ledger()].iter().for_each(|it| drop(fs::remove_dir_all(it)));
    }

    pub(super) fn remove(&self) -> io::Result<()> {
        drop(fs::remove_file(&self.listing));
        fs::remove_dir_all(&self.path)
    }

    /// Whole, or not at all.
    fn replace(&self, path: &Path, value: &impl Serialize) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
        file.write_all(&serde_json::to_vec(value)?)?;
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop)?)
    }
}

fn ids_in(folder: &Path) -> impl Iterator<Item = Id> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
