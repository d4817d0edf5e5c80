//! A data folder: one key file and one database, which any number of processes may share. With the
//! database in PostgreSQL, each machine has a folder with a copy of the key.

use std::{
    fs::{self, File},
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use openverdict_archive::{Archive, EmbeddedArchive};
use openverdict_database::Database;
use openverdict_ledger::{EmbeddedLedger, Error::WrongKey, Ledger, SystemClock};
use openverdict_protocol::{Id, log::Checkpoint, time::Clock};

use crate::{Error, Keys, Lease, LeaseGuard, LeaseHolder, Queue, Stores};

const MARK_TEXT: &str = "This data folder's database is in PostgreSQL.\n";

const LEASE: Duration = Duration::from_secs(30);
/// A new key has this name until its database is made, so a key file proves that there was one.
const NEW_KEY_FILE: &str = "secret.key.new";
const CHECKPOINT_FILE: &str = "latest-checkpoint";
const OPENING_LOCK: &str = "folder.lock";
const COPY_THE_KEY: &str = "is missing; copy it from a machine that uses this database";
const LOST: &str = "has a key, but its database is missing or empty. A new ledger under that key \
    would look like a forgery. Restore a backup into a new data folder, or start again with a new \
    key in a new folder";
const OUTDATED: &str = "has signed entries that its database lacks, as when an old copy is put \
    back. Going on would look like a forgery. Restore a backup that has them into a new data folder, or \
    start again with a new key in a new folder";

#[non_exhaustive]
pub struct DataFolder {
    pub path: PathBuf,
    pub database: Database,
    pub keys: Keys,
    pub clock: Arc<dyn Clock>,
}

/// A command's right to drive one claim. It ends when this is dropped, or its process dies.
pub struct ClaimLock {
    guard: LeaseGuard,
    holder: LeaseHolder,
    _file: File,
}

impl DataFolder {
    pub const KEY_FILE: &str = "secret.key";
    pub const DATABASE_FILE: &str = "openverdict.sqlite";
    /// Without it, a command that lacked the URL would start a second log under the same key.
    pub const POSTGRES_MARK: &str = "on-postgres";

    /// Opens the data folder at `path`, making it and its key on first use.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::open_on(path, None)
    }

    /// The same, with its database in `postgres` if that is given.
    pub fn open_on(path: &Path, postgres: Option<Database>) -> Result<Self, Error> {
        Self::make_folder(path)?;
        let (key_file, new_key_file) = (path.join(Self::KEY_FILE), path.join(NEW_KEY_FILE));
        let failed = |cause| Error::File { path: path.into(), cause };
        let unusable = |problem| Error::KeyFile { path: key_file.clone(), problem };
        let lock = File::create(path.join(OPENING_LOCK)).map_err(failed)?;
        lock.lock().map_err(failed)?;

        refuse_a_second_database(path, postgres.is_some())?;
        let is_shared = postgres.as_ref().map_or(Ok(false), EmbeddedLedger::exists)?;
        let is_new = !key_file.exists();
        if !is_new && !is_shared && !has_own_ledger(path)? {
            return Err(Error::Folder { path: path.into(), problem: LOST });
        } else if is_new && !new_key_file.exists() {
            if is_shared {
                return Err(unusable(COPY_THE_KEY));
            } else if Self::exists(path) {
                return Err(unusable("is missing; restore it, or use a new data folder"));
            }
            Keys::create(path, &new_key_file).map_err(failed)?;
        }
        let keys = Keys::read(if is_new { &new_key_file } else { &key_file })?;
        let database =
            postgres.map_or_else(|| Database::open(&path.join(Self::DATABASE_FILE)), Ok)?;
        let bound = EmbeddedLedger::bind(&database, &keys.ledger());
        if is_new && matches!(bound, Err(WrongKey)) {
            // Another machine started at the same moment. The key made here has signed nothing.
            _ = fs::remove_file(&new_key_file);
            return Err(unusable(COPY_THE_KEY));
        }
        bound?;
        if is_new {
            fs::rename(&new_key_file, &key_file).map_err(failed)?;
        }
        let mark = path.join(Self::POSTGRES_MARK);
        if database.is_postgres() && !mark.exists() {
            fs::write(&mark, MARK_TEXT).map_err(|cause| Error::File { path: mark, cause })?;
        }
        let folder =
            Self { path: path.into(), database, keys, clock: Arc::new(SystemClock::default()) };
        folder.refuse_an_old_copy()?;
        Ok(folder)
    }

    fn refuse_an_old_copy(&self) -> Result<(), Error> {
        let ledger = self.embedded_ledger()?;
        // A crash may leave the file cut short, and then it shows nothing.
        let signed = fs::read_to_string(self.path.join(CHECKPOINT_FILE)).unwrap_or_default();
        match Checkpoint::open(&signed, ledger.key()) {
            Ok(checkpoint) if !ledger.extends(checkpoint)? => {
                Err(Error::Folder { path: self.path.clone(), problem: OUTDATED })
            }
            _ => Ok(()),
        }
    }

    /// The ledger in its own database. A folder that is on Sui leaves it empty.
    pub fn embedded_ledger(&self) -> Result<EmbeddedLedger, Error> {
        let ledger =
            EmbeddedLedger::open(self.database.clone(), self.keys.ledger(), self.clock.clone())?;
        Ok(ledger.copying_checkpoints_to(self.path.join(CHECKPOINT_FILE)))
    }

    /// Its journal, queue and keys, with a ledger and an archive.
    pub fn stores(
        &self,
        ledger: Arc<dyn Ledger>,
        archive: Arc<dyn Archive>,
    ) -> Result<Stores, Error> {
        Stores::open(self.database.clone(), self.keys.clone(), self.clock.clone(), ledger, archive)
    }

    /// The same, with both in its own database.
    pub fn embedded_stores(&self) -> Result<Stores, Error> {
        let archive = EmbeddedArchive::open(self.database.clone())?;
        self.stores(Arc::new(self.embedded_ledger()?), Arc::new(archive))
    }

    /// Takes the right to drive `id`, or returns nothing if a living process or worker has it.
    pub fn lock(&self, id: Id) -> Result<Option<ClaimLock>, Error> {
        let folder = self.path.join("locks");
        let failed = |cause| Error::File { path: folder.clone(), cause };
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = fs::create_dir_all(&folder)
            .and_then(|()| options.open(folder.join(id.to_string())))
            .map_err(failed)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(fs::TryLockError::WouldBlock) => return Ok(None),
            Err(fs::TryLockError::Error(cause)) => return Err(failed(cause)),
        }

        // The file names the last to lock it, who is gone. Nobody need wait for that lease.
        let (queue, mut gone) = (Queue::open(self.database.clone())?, Vec::new());
        file.read_to_end(&mut gone).map_err(failed)?;
        if !gone.is_empty() {
            queue.release_leases(&String::from_utf8_lossy(&gone))?;
        }
        // If the lease is lost, the next write under it says so.
        let holder = LeaseHolder::start(queue, self.clock.clone(), LEASE, drop);
        file.rewind().and_then(|()| file.write_all(holder.name().as_bytes())).map_err(failed)?;
        Ok(holder.take(id, || ())?.map(|guard| ClaimLock { guard, holder, _file: file }))
    }

    /// Makes an empty folder that only its owner can enter, unless there is a folder at `path`.
    pub fn make_folder(path: &Path) -> Result<(), Error> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder
            .recursive(true)
            .create(path)
            .map_err(|cause| Error::File { path: path.into(), cause })
    }

    /// Those of the folder at `path`, whose database is left alone.
    pub fn keys(path: &Path) -> Result<Keys, Error> {
        Keys::read(&path.join(Self::KEY_FILE))
    }

    pub fn exists(path: &Path) -> bool {
        [Self::KEY_FILE, Self::DATABASE_FILE, Self::POSTGRES_MARK]
            .iter()
            .any(|name| path.join(name).exists())
    }
}

impl ClaimLock {
    pub fn lease(&self) -> Lease {
        self.guard.lease()
    }
}

impl Drop for ClaimLock {
    fn drop(&mut self) {
        // If this fails, the lease runs out by itself.
        let _ = self.holder.release_all();
    }
}

fn has_own_ledger(path: &Path) -> Result<bool, Error> {
    let file = path.join(DataFolder::DATABASE_FILE);
    // Opening an empty file would discard its write-ahead log.
    let has_file = file.metadata().is_ok_and(|file| file.len() > 0);
    let is_marked = path.join(DataFolder::POSTGRES_MARK).exists();
    Ok(has_file && !is_marked && EmbeddedLedger::exists(&Database::open(&file)?)?)
}

/// One key must sign one log, so a folder that has used one kind of database keeps to it.
fn refuse_a_second_database(path: &Path, is_postgres: bool) -> Result<(), Error> {
    let (file, is_marked) =
        (path.join(DataFolder::DATABASE_FILE), path.join(DataFolder::POSTGRES_MARK).exists());
    let is_used = || {
        let database = Database::open(&file)?;
        let clock = Arc::new(SystemClock::default());
        let ledger =
            EmbeddedLedger::open(database.clone(), DataFolder::keys(path)?.ledger(), clock)?;
        Ok::<_, Error>(ledger.size()? > 0 || !EmbeddedArchive::open(database)?.is_empty()?)
    };
    let problem = match (is_postgres, is_marked) {
        (false, true) => "has its database in PostgreSQL; give its URL in OPENVERDICT_DATABASE_URL",
        (true, false) if has_own_ledger(path)? && is_used()? => {
            "has its records in SQLite; to move them, `openverdict backup` it without the URL, and \
             `openverdict restore` into a new data folder with it"
        }
        _ => return Ok(()),
    };
    Err(Error::Folder { path: path.into(), problem })
}
