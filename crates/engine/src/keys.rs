//! Every secret of a data folder, derived from the one in its key file. Run keys and salts are
//! derived when they are needed and never stored, so a crash cannot lose one and a copy of the
//! database shows none.

use std::{
    collections::HashMap,
    fs,
    io::Write,
    path::Path,
    sync::{Arc, Mutex, PoisonError},
};

use openverdict_protocol::{
    Hash, Id, PublicKey, RunKey, SecretKey, canonical,
    juror::{ModelPin, Role},
};

use crate::Error;

const FILE_PREFIX: &str = "openverdict-key-v1:";
const DOMAIN: &[u8] = b"OPENVERDICT_KEY_V1";
const MAX_GENERATIONS: u32 = 100;

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct Keys {
    secret: [u8; 32],
    /// By purpose. Making one costs as much as a signature.
    signers: Arc<Mutex<HashMap<String, SecretKey>>>,
}

impl Keys {
    pub const DEFAULT_ACCOUNT: &str = "default";
    pub const ADMIN: &str = "admin";
    pub const OPERATOR: &str = "operator";
    /// On Sui, the account that pays for every transaction.
    pub const GAS: &str = "gas";

    pub fn from_secret(secret: [u8; 32]) -> Self {
        Self { secret, signers: Arc::default() }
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
        Ok(Self::from_secret(secret))
    }

    /// Writes a new key file that only its owner can read.
    pub(crate) fn create(folder: &Path, path: &Path) -> std::io::Result<()> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(std::io::Error::other)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{FILE_PREFIX}{}", hex::encode(secret))?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(path).map(drop)?)
    }

    /// Signs the embedded ledger's checkpoints and seeds its draws.
    pub fn ledger(&self) -> SecretKey {
        self.signer("ledger")
    }

    pub fn admin(&self) -> SecretKey {
        self.signer("admin")
    }

    pub fn operator(&self) -> SecretKey {
        self.signer("operator")
    }

    /// A folder has as many accounts as there are names. [`Self::ADMIN`], which also takes the
    /// protocol fee, and [`Self::OPERATOR`] are the keys above.
    pub fn account(&self, name: &str) -> SecretKey {
        match name {
            Self::ADMIN => self.admin(),
            Self::OPERATOR => self.operator(),
            _ => self.signer(&format!("account:{name}")),
        }
    }

    /// The accounts that take a role in turn, each time that its key is replaced: `admin`, `admin-2`
    /// and so on.
    pub fn generations(&self, role: &'static str) -> impl Iterator<Item = (String, SecretKey)> {
        let later = (2..=MAX_GENERATIONS).map(move |number| format!("{role}-{number}"));
        std::iter::once(role.to_owned())
            .chain(later)
            .map(|name| (name.clone(), self.account(&name)))
    }

    /// The key of `role` that is `public`, if this folder has it.
    pub fn of_role(&self, role: &'static str, public: PublicKey) -> Result<SecretKey, Error> {
        self.generations(role)
            .map(|(_, key)| key)
            .find(|key| key.public() == public)
            .ok_or(Error::NotHeld(role))
    }

    /// The default account.
    pub fn creator(&self) -> SecretKey {
        self.account(Self::DEFAULT_ACCOUNT)
    }

    /// Signs for the independent seat that this folder runs on someone else's ledger.
    pub fn juror(&self) -> SecretKey {
        self.signer("juror")
    }

    /// Cosigns the checkpoints of others' logs.
    pub fn witness(&self) -> SecretKey {
        self.signer("witness")
    }

    pub(crate) fn staked_seat(&self, slot: usize) -> SecretKey {
        self.signer(&format!("staked-seat:{slot}"))
    }

    /// It follows from the model as it is configured, whatever its host takes.
    pub fn seat(&self, model: &ModelPin, role: Role) -> SecretKey {
        let model = canonical::hash(&model.accepting(None));
        self.signer(&format!("seat:{model}:{role}"))
    }

    pub fn run(&self, run_id: Id) -> RunKey {
        RunKey(self.derive(&format!("run:{run_id}")))
    }

    /// Encrypts webhooks' addresses and secrets in the database.
    pub fn webhooks(&self) -> [u8; 32] {
        self.derive("webhooks")
    }

    fn signer(&self, purpose: &str) -> SecretKey {
        let mut signers = self.signers.lock().unwrap_or_else(PoisonError::into_inner);
        signers
            .entry(purpose.into())
            .or_insert_with(|| SecretKey::from_seed(self.derive(purpose)))
            .clone()
    }

    /// BLAKE2b has no length extension, so a secret prefix makes it a keyed function.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        Hash::of_parts(&[DOMAIN, &self.secret, purpose.as_bytes()]).0
    }
}
