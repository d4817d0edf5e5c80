//! The Hugging Face cache on disk, where a file counts only if it has its pinned digest.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use openverdict_protocol::juror::WeightsFile;
use sha2::{Digest, Sha256};

/// One file's place in the cache.
///
/// Its stamp holds the size and modification time that the file had when its digest was checked,
/// so that a start does not hash gigabytes again.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) path: PathBuf,
    pub(super) partial: PathBuf,
    lock: PathBuf,
    stamp: PathBuf,
    sha256: String,
}

impl Entry {
    pub(super) fn new(cache: &Path, file: &WeightsFile) -> Self {
        let repo = format!("models--{}", file.repo.replace('/', "--"));
        let private =
            |kind| cache.join(".locks").join(&repo).join(format!("{}.{kind}", file.sha256));
        Self {
            path: cache.join(&repo).join("snapshots").join(&file.revision).join(&file.file),
            partial: cache.join(&repo).join("blobs").join(format!("{}.partial", file.sha256)),
            lock: private("lock"),
            stamp: private("verified"),
            sha256: file.sha256.clone(),
        }
    }

    /// Takes the lock that allows making the file, or gives `None` if it turns out to be there.
    pub(super) fn claim(&self) -> io::Result<Option<File>> {
        if digest(&self.path).is_ok_and(|found| found == self.sha256) {
            // A read-only cache still serves, at the price of hashing on each start.
            let _ = self.write_stamp();
            return Ok(None);
        }
        [&self.path, &self.partial, &self.lock].into_iter().try_for_each(|p| create_parent(p))?;
        let lock = File::create(&self.lock)?;
        lock.lock()?;
        Ok((!self.is_stamped()).then_some(lock))
    }

    /// Puts the finished `partial` in place. If it has another digest, discards it and gives that.
    pub(super) fn install(&self) -> io::Result<Result<(), String>> {
        let found = digest(&self.partial)?;
        if found != self.sha256 {
            fs::remove_file(&self.partial)?;
            return Ok(Err(found));
        }
        File::options().append(true).open(&self.partial)?.sync_all()?;
        fs::rename(&self.partial, &self.path)?;
        self.write_stamp().map(Ok)
    }

    /// How many bytes of it are on disk, whole or not.
    pub(super) fn held(&self) -> u64 {
        let sizes =
            [&self.path, &self.partial].map(|path| fs::metadata(path).map_or(0, |it| it.len()));
        sizes[0].max(sizes[1])
    }

    pub(super) fn is_stamped(&self) -> bool {
        matches!((fs::read_to_string(&self.stamp), self.fingerprint()), (Ok(a), Ok(b)) if a == b)
    }

    fn write_stamp(&self) -> io::Result<()> {
        create_parent(&self.stamp)?;
        fs::write(&self.stamp, self.fingerprint()?)
    }

    fn fingerprint(&self) -> io::Result<String> {
        let metadata = fs::metadata(&self.path)?;
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(format!("{} {}\n", metadata.len(), modified.as_nanos()))
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn digest(path: &Path) -> io::Result<String> {
    let mut hasher = Sha256::new();
    io::copy(&mut BufReader::with_capacity(1 << 20, File::open(path)?), &mut hasher)?;
    Ok(hex::encode(hasher.finalize()))
}
