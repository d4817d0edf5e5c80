use std::fs;
use std::path::PathBuf;

use openverdict_sources::{Corpus, Error, Snapshot, Sources};
use tempfile::TempDir;

/// A scratch folder for documents and their index.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, contents)| folder.write(name, contents));
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn open(&self, names: &[&str]) -> Result<Snapshot, Error> {
        self.corpus(names).scan()
    }

    pub(crate) fn corpus(&self, names: &[&str]) -> Corpus {
        let paths: Vec<_> = names.iter().map(|name| self.path(name)).collect();
        Corpus::new(&paths, &self.path("index"))
    }
}

pub(crate) async fn urls(sources: &impl Sources, query: &str) -> Vec<String> {
    sources.search(query, 5).await.unwrap().into_iter().map(|hit| hit.url).collect()
}
