//! A data folder: one key file and one database, which any number of processes may share. With the
//! database in PostgreSQL, each machine has a folder with a copy of the key.
//!
//! Every secret of a data folder, derived from the one in its key file. Run keys and salts are
//! derived when they are needed and never stored, so a crash cannot lose one and a copy of the
//! database shows none.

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
use openverdict_protocol::{
    Hash, Id, RunKey, SecretKey, canonical,
    juror::{ModelPin, Role},
    time::Clock,
};

use crate::{Error, Lease, LeaseGuard, LeaseHolder, Queue, Stores};

const MARK_TEXT: &str = "This data folder's database is in PostgreSQL.\n";

const LEASE: Duration = Duration::from_secs(30);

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
        refuse_a_second_database(path, postgres.is_some())?;

        // The key is made before the database, so a database without one has lost it.
        let is_shared = postgres.as_ref().map_or(Ok(false), EmbeddedLedger::exists)?;
        let (has_database, key_file) = (Self::exists(path), path.join(Self::KEY_FILE));
        let unusable = |problem| Error::KeyFile { path: key_file.clone(), problem };
        let is_new = !key_file.exists();
        if is_new && is_shared {
            return Err(unusable("is missing; copy it from a machine that uses this database"));
        } else if is_new && has_database {
            return Err(unusable("is missing; restore it, or use a new data folder"));
        } else if is_new {
            Keys::create(path, &key_file)
                .map_err(|cause| Error::File { path: path.into(), cause })?;
        }
        let keys = Self::keys(path)?;
        let database =
            postgres.map_or_else(|| Database::open(&path.join(Self::DATABASE_FILE)), Ok)?;
        let bound = EmbeddedLedger::bind(&database, &keys.ledger());
        if is_new && matches!(bound, Err(WrongKey)) {
            // Another machine started at the same moment. The key made here has signed nothing.
            _ = fs::remove_file(&key_file);
            return Err(unusable("is missing; copy it from a machine that uses this database"));
        }
        bound?;
        let mark = path.join(Self::POSTGRES_MARK);
        if database.is_postgres() && !mark.exists() {
            fs::write(&mark, MARK_TEXT).map_err(|cause| Error::File { path: mark, cause })?;
        }
        Ok(Self { path: path.into(), database, keys, clock: Arc::new(SystemClock::default()) })
    }

    /// The ledger in its own database. A folder that is on Sui leaves it empty.
    pub fn embedded_ledger(&self) -> Result<EmbeddedLedger, Error> {
        Ok(EmbeddedLedger::open(self.database.clone(), self.keys.ledger(), self.clock.clone())?)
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
        [Self::DATABASE_FILE, Self::POSTGRES_MARK].iter().any(|name| path.join(name).exists())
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
        (true, false) if file.exists() && is_used()? => {
            "has its records in SQLite; for PostgreSQL, use a new data folder"
        }
        _ => return Ok(()),
    };
    Err(Error::Folder { path: path.into(), problem })
}

const FILE_PREFIX: &str = "openverdict-key-v1:";
const DOMAIN: &[u8] = b"OPENVERDICT_KEY_V1";

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Keys([u8; 32]);

impl Keys {
    pub const DEFAULT_ACCOUNT: &str = "default";
    pub const ADMIN: &str = "admin";
    pub const OPERATOR: &str = "operator";
    /// On Sui, the account that pays for every transaction.
    pub const GAS: &str = "gas";

    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self(secret)
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let failed = |cause| Error::File { path: path.into(), cause };
        let unusable = |problem| Error::KeyFile { path: path.into(), problem };
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&fs::metadata(path).map_err(failed)?) & 0o077 != 0 {
            return Err(unusable("can be read by other users; run `chmod 600` on it"));
        }
        let mut secret = [0; 32];
        let text = fs::read_to_string(path).map_err(failed)?;
        let digits = text.trim().strip_prefix(FILE_PREFIX).unwrap_or_default();
        hex::decode_to_slice(digits, &mut secret)
            .map_err(|_| unusable("is damaged, or from a newer OpenVerdict"))?;
        Ok(Self(secret))
    }

    /// Writes a new key file that only its owner can read. If another process is first, its key stands.
    fn create(folder: &Path, path: &Path) -> std::io::Result<()> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{FILE_PREFIX}{}", hex::encode(secret))?;
        file.as_file().sync_all()?;
        match file.persist_noclobber(path) {
            Err(lost) if lost.error.kind() != std::io::ErrorKind::AlreadyExists => Err(lost.error),
            _ => Ok(()),
        }
    }

    /// Signs the embedded ledger's checkpoints and seeds its draws.
    pub fn ledger(&self) -> SecretKey {
        SecretKey::from_seed(self.derive("ledger"))
    }

    pub fn admin(&self) -> SecretKey {
        SecretKey::from_seed(self.derive("admin"))
    }

    pub fn operator(&self) -> SecretKey {
        SecretKey::from_seed(self.derive("operator"))
    }

    /// A folder has as many accounts as there are names. [`Self::ADMIN`], which also takes the
    /// protocol fee, and [`Self::OPERATOR`] are the keys above.
    pub fn account(&self, name: &str) -> SecretKey {
        match name {
            Self::ADMIN => self.admin(),
            Self::OPERATOR => self.operator(),
            _ => SecretKey::from_seed(self.derive(&format!("account:{name}"))),
        }
    }

    /// The default account.
    pub fn creator(&self) -> SecretKey {
        self.account(Self::DEFAULT_ACCOUNT)
    }

    /// Signs for the independent seat that this folder runs on someone else's ledger.
    pub fn juror(&self) -> SecretKey {
        SecretKey::from_seed(self.derive("juror"))
    }

    pub(crate) fn staked_seat(&self, slot: usize) -> SecretKey {
        SecretKey::from_seed(self.derive(&format!("staked-seat:{slot}")))
    }

    /// It follows from the model as it is configured, whatever its host takes.
    pub fn seat(&self, model: &ModelPin, role: Role) -> SecretKey {
        let model = canonical::hash(&model.accepting(None));
        SecretKey::from_seed(self.derive(&format!("seat:{model}:{role}")))
    }

    pub fn run(&self, run_id: Id) -> RunKey {
        RunKey(self.derive(&format!("run:{run_id}")))
    }

    /// Encrypts webhooks' addresses and secrets in the database.
    pub fn webhooks(&self) -> [u8; 32] {
        self.derive("webhooks")
    }

    /// BLAKE2b has no length extension, so a secret prefix makes it a keyed function.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        Hash::of_parts(&[DOMAIN, &self.0, purpose.as_bytes()]).0
    }
}
