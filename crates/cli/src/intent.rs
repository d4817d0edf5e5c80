//! What a command had begun when it was interrupted, so that repeating it carries that on and pays
//! for no second claim or seat.
//!
//! Each is a file that is named by the request's hash. A living command holds its lock.

use std::{
    fs::{self, File},
    io::{Read, Seek, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use openverdict_engine::DataFolder;
use openverdict_protocol::Hash;
use serde::{Serialize, de::DeserializeOwned};

/// It is empty if the same request is running elsewhere, which is then no repeat.
#[derive(Default)]
pub(crate) struct Intent(Option<(File, PathBuf)>);

impl Intent {
    pub(crate) fn of(home: &Path, request: &impl Serialize) -> Result<Self> {
        let folder = home.join("intents");
        DataFolder::make_folder(&folder)?;
        let path = folder.join(hex::encode(Hash::of(serde_json::to_vec(request)?).0));
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))?;
        Ok(Self(file.try_lock().ok().map(|()| (file, path))))
    }

    /// What an earlier command noted and did not finish.
    pub(crate) fn begun<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut bytes = Vec::new();
        let (file, _) = self.0.as_mut()?;
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    /// Before anything is sent.
    pub(crate) fn note(&mut self, begun: &impl Serialize) -> Result<()> {
        let Some((file, _)) = &mut self.0 else { return Ok(()) };
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&serde_json::to_vec(begun)?)?;
        Ok(file.sync_data()?)
    }

    /// The same request is a new one from now on.
    pub(crate) fn finish(self) -> Result<()> {
        // Emptied first, for a command that has just opened it.
        self.0.map_or(Ok(()), |(file, path)| {
            Ok(file.set_len(0).and_then(|()| fs::remove_file(path))?)
        })
    }
}
