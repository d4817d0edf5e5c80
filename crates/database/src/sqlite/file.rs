//! Whether a database's file is still at its path. Unix lets an open file be moved or deleted, and
//! all that is then written to it is lost.

use std::path::{Path, PathBuf};

use crate::Error;

#[derive(Clone)]
pub(super) struct OpenFile {
    path: PathBuf,
    inode: Option<u64>,
}

impl OpenFile {
    pub(super) fn at(path: PathBuf) -> Self {
        Self { inode: inode(&path), path }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn require_in_place(&self) -> Result<(), Error> {
        let gone = || Error::Unwritable("its file was moved or deleted".into());
        (inode(&self.path) == self.inode).then_some(()).ok_or_else(gone)
    }
}

/// The file is not opened for this, since closing it would drop SQLite's locks.
#[cfg(unix)]
fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().as_ref().map(std::os::unix::fs::MetadataExt::ino)
}

#[cfg(not(unix))]
fn inode(_: &Path) -> Option<u64> {
    None
}
