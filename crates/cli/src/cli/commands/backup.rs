//! `backup` and `restore`. Neither ever replaces a file.
//!
//! A backup is a ZIP of uncompressed files, each with its CRC-32. No file is ever held in memory.

use std::{
    fs::{self, File},
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow, bail, ensure};
use openverdict_database::{Database, create_private};
use openverdict_engine::DataFolder;
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::{PublicKey, log::Checkpoint};
use rawzip::{
    CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveWriter,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::{TempDir, TempPath};

use crate::cli::{args::Backup, context::Context, exit::Exit, terminal};

const VERSION: u32 = 1;
const MANIFEST_FILE: &str = "backup.json";
const CONFIG_FILE: &str = "openverdict.toml";
/// In the order of a restore. A key without its database would start a second log.
const FILES: [&str; 4] =
    [DataFolder::DATABASE_FILE, DataFolder::POSTGRES_MARK, CONFIG_FILE, DataFolder::KEY_FILE];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    version: u32,
    /// That of the embedded ledger, which every key file has.
    ledger_key: PublicKey,
    /// The embedded ledger's, when the copy was made.
    checkpoint: String,
    files: Vec<String>,
    not_covered: Vec<String>,
}

pub(super) async fn run(cx: &Context, command: Backup) -> Result<Exit> {
    let ((manifest, damage), done) = match &command {
        Backup::Backup { file } => {
            let done =
                format!("Wrote {}. It holds the secret key; keep it private.", file.display());
            (backup(cx, file)?, done)
        }
        Backup::Restore { file } => {
            (restore(cx, file)?, format!("Restored {}.", cx.setup.home_path.display()))
        }
    };
    let Manifest { ledger_key, checkpoint, files, not_covered, .. } = manifest;
    let entries = Checkpoint::open(&checkpoint, ledger_key)?.size;
    if cx.json {
        terminal::json(
            &json!({ "files": files, "entries": entries, "notCovered": not_covered, "damage": damage }),
        );
    } else {
        terminal::raw(&done);
        say!("Files: {}", files.join(", "));
        not_covered.iter().for_each(|part| say!("Not covered: {part}."));
        if matches!(command, Backup::Restore { .. }) {
            say!(
                "Its ledger had {entries} entries. If it signed more after this backup, a new entry here starts a second history."
            );
        }
    }
    // It is copied all the same, since it may be the only copy of all the rest.
    damage.iter().for_each(|it| note!("error: {it}; an earlier backup may be whole"));
    Ok(if damage.is_empty() { Exit::Done } else { Exit::Failed })
}

/// Also says what is damaged in the data folder.
fn backup(cx: &Context, file: &Path) -> Result<(Manifest, Vec<String>)> {
    require_absent(file, "name another file")?;
    let config = cx.setup.config()?;
    let (postgres, path) = (crate::home::postgres(&config)?, &cx.setup.home_path);
    if !DataFolder::exists(path) {
        return Err(bad_input!("{} holds no ledger; name another with --home", path.display()));
    }
    let home = DataFolder::open_on(path, postgres)?;
    let staging = staging_in(file.parent().unwrap_or(file))?;
    let mut sources = vec![(DataFolder::KEY_FILE, path.join(DataFolder::KEY_FILE))];
    sources.extend(Some((CONFIG_FILE, cx.setup.config_path())).filter(|(_, path)| path.exists()));

    let mut not_covered = Vec::new();
    let checkpoint = if home.database.is_postgres() {
        not_covered.push("the PostgreSQL database, with every claim; copy it with pg_dump".into());
        sources.push((DataFolder::POSTGRES_MARK, path.join(DataFolder::POSTGRES_MARK)));
        home.embedded_ledger()?.checkpoint()?
    } else {
        let copy = staging.path().join(DataFolder::DATABASE_FILE);
        home.database.copy_to(&copy)?;
        let (key, clock) = (home.keys.ledger(), home.clock.clone());
        sources.push((DataFolder::DATABASE_FILE, copy.clone()));
        EmbeddedLedger::open(Database::open(&copy)?, key, clock)?.checkpoint()?
    };
    not_covered.extend(config.s3.map(|s3| format!("the blobs in the S3 bucket {}", s3.bucket)));

    let files = sources.iter().map(|(name, _)| name.to_string()).collect();
    let manifest = Manifest {
        version: VERSION,
        ledger_key: home.embedded_ledger()?.key(),
        checkpoint,
        files,
        not_covered,
    };
    let (manifest_file, packed) = (staging.path().join(MANIFEST_FILE), staging.path().join("zip"));
    fs::write(&manifest_file, serde_json::to_vec_pretty(&manifest)?)?;
    sources.insert(0, (MANIFEST_FILE, manifest_file));
    pack(&sources, &packed).map_err(|cause| anyhow!("cannot write {}: {cause}", file.display()))?;
    publish(&packed, file)?;
    Ok((manifest, if home.database.is_postgres() { Vec::new() } else { home.damage()? }))
}

/// Also says what is damaged in the backup.
fn restore(cx: &Context, file: &Path) -> Result<(Manifest, Vec<String>)> {
    let home = &cx.setup.home_path;
    // SQLite would apply a stray write-ahead log to the restored database.
    for name in FILES.into_iter().chain([format!("{}-wal", DataFolder::DATABASE_FILE).as_str()]) {
        require_absent(&home.join(name), "restore into a new data folder, with --home")?;
    }
    let packed =
        File::open(file).map_err(|cause| bad_input!("cannot read {}: {cause}", file.display()))?;
    DataFolder::make_folder(home)?;
    let staging = staging_in(home)?;
    let (mut manifest, damage) = unpack_and_check(packed, staging.path())
        .map_err(|cause| bad_input!("{} cannot be restored: {cause}", file.display()))?;

    if let Some(at) = manifest.files.iter().position(|it| it == DataFolder::DATABASE_FILE)
        && let Some(postgres) = crate::home::postgres(&cx.setup.config()?)?
    {
        move_database(staging.path(), postgres)?;
        manifest.files[at] = DataFolder::POSTGRES_MARK.into();
    }
    for name in FILES.into_iter().filter(|name| manifest.files.iter().any(|it| it == name)) {
        publish(&staging.path().join(name), &home.join(name))?;
    }
    Ok((manifest, damage))
}

/// Leaves `staging` as a data folder whose database is in `postgres`.
fn move_database(staging: &Path, postgres: Database) -> Result<()> {
    if !postgres.is_blank()? {
        return Err(bad_input!("the PostgreSQL database is not empty; give the URL of a new one"));
    }
    let file = staging.join(DataFolder::DATABASE_FILE);
    Database::open(&file)?.transfer_to(&postgres)?;
    fs::remove_file(file)?;
    Ok(DataFolder::open_on(staging, Some(postgres)).map(drop)?)
}

fn unpack_and_check(packed: File, staging: &Path) -> Result<(Manifest, Vec<String>)> {
    let archive = Archive::open(packed)?;
    archive.extract(MANIFEST_FILE, staging)?;
    let manifest = fs::read(staging.join(MANIFEST_FILE))?;
    let version = serde_json::from_slice::<serde_json::Value>(&manifest)?["version"].take();
    ensure!(
        version == VERSION,
        "it has version {version}, and this build reads version {VERSION}; upgrade OpenVerdict"
    );
    let manifest: Manifest = serde_json::from_slice(&manifest)?;
    let has = |name: &str| manifest.files.iter().any(|it| it == name);
    ensure!(
        has(DataFolder::KEY_FILE)
            && has(DataFolder::DATABASE_FILE) != has(DataFolder::POSTGRES_MARK),
        "it lacks its key or its database"
    );
    for name in FILES.into_iter().filter(|name| has(name)) {
        archive.extract(name, staging)?;
    }
    let key = DataFolder::keys(staging)?.ledger().public();
    ensure!(
        key == manifest.ledger_key && Checkpoint::open(&manifest.checkpoint, key).is_ok(),
        "its key is not the one that signed its checkpoint"
    );
    if has(DataFolder::DATABASE_FILE) {
        ensure!(
            staging.join(DataFolder::DATABASE_FILE).metadata()?.len() > 0,
            "its database is empty"
        );
        let home = DataFolder::open(staging)?;
        home.database.check()?;
        ensure!(
            home.embedded_ledger()?.checkpoint()? == manifest.checkpoint,
            "its database is another copy's"
        );
        return Ok((manifest, home.damage()?));
    }
    Ok((manifest, Vec::new()))
}

fn require_absent(path: &Path, cure: &str) -> Result<()> {
    match path.symlink_metadata() {
        Ok(_) => Err(bad_input!("{} already exists; {cure}", path.display())),
        Err(_) => Ok(()),
    }
}

/// Beside the destination, so that a file gets there whole or not at all.
fn staging_in(folder: &Path) -> Result<TempDir> {
    let staging = tempfile::Builder::new().prefix(".openverdict-").tempdir_in(folder);
    staging.map_err(|cause| bad_input!("cannot write in {}: {cause}", folder.display()))
}

fn publish(staged: &Path, destination: &Path) -> Result<()> {
    let moved = || {
        File::options().append(true).open(staged)?.sync_all()?;
        TempPath::try_from_path(staged)?.persist_noclobber(destination)?;
        #[cfg(unix)]
        File::open(std::path::absolute(destination)?.parent().unwrap_or(destination))?
            .sync_all()?;
        std::io::Result::Ok(())
    };
    moved().map_err(|cause| anyhow!("cannot write {}: {cause}", destination.display()))
}

pub(super) struct Archive(ZipArchive<FileReader>);

fn pack(sources: &[(&str, PathBuf)], packed: &Path) -> Result<()> {
    let mut archive = ZipArchiveWriter::new(BufWriter::new(create_private(packed)?));
    for (name, path) in sources {
        let (mut entry, config) = archive.new_file(*name).unix_permissions(0o100_600).start()?;
        let mut writer = config.wrap(&mut entry);
        io::copy(&mut File::open(path)?, &mut writer)?;
        let (_, descriptor) = writer.finish()?;
        entry.finish(descriptor)?;
    }
    archive.finish()?.into_inner()?;
    Ok(())
}

impl Archive {
    pub(super) fn open(packed: File) -> Result<Self> {
        let archive = ZipArchive::from_file(packed, &mut vec![0; RECOMMENDED_BUFFER_SIZE]);
        archive.map(Self).map_err(|_| anyhow!("it is not a backup, or is cut short"))
    }

    /// Writes the entry `name` into `folder`.
    pub(super) fn extract(&self, name: &str, folder: &Path) -> Result<()> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.0.entries(&mut buffer);
        while let Some(header) = entries.next_entry()? {
            if header.file_path().as_ref() != name.as_bytes() {
                continue;
            }
            ensure!(header.compression_method() == CompressionMethod::STORE, "it was repacked");
            let entry = self.0.get_entry(header.wayfinder())?;
            let mut file = create_private(&folder.join(name))?;
            let copied = io::copy(&mut entry.verifying_reader(entry.reader()), &mut file);
            return copied
                .map(drop)
                .map_err(|cause| anyhow!("its {name} is damaged, or does not fit: {cause}"));
        }
        bail!("it has no {name}")
    }
}
