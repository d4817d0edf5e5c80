//! The search index on disk, of every document in a store.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use tantivy::{IndexWriter, Term, indexer::LogMergePolicy};

use super::{files::stamp_of, snapshot::Entry, store::children};
use crate::search::view::{KEY, NOBODY, View, add, keys_of, schema, searcher, with_analyzer};

pub(super) struct Index {
    index: tantivy::Index,
    path: PathBuf,
}

impl Index {
    /// Starts again from nothing if it is not as it was left. The caller has the store's lock.
    pub(super) fn open(store: &Path) -> tantivy::Result<Self> {
        let path = store.join("index");
        let is_sound =
            fs::read_to_string(path.with_file_name(SEAL)).is_ok_and(|it| it == seal(&path));
        let index = if is_sound {
            tantivy::Index::open_in_dir(&path)?
        } else {
            // A process that is still searching has its files mapped, and keeps them.
            _ = fs::remove_dir_all(&path);
            fs::create_dir_all(&path)?;
            tantivy::Index::create_in_dir(&path, schema())?
        };
        Ok(Self { index: with_analyzer(index), path })
    }

    /// Adds those of `entries` that it lacks, as far as `text_of` gives their texts.
    pub(super) fn view(
        &self,
        entries: &[Entry],
        mut text_of: impl FnMut(&Entry) -> Option<String>,
    ) -> tantivy::Result<View> {
        let keys: Vec<_> = entries.iter().map(Entry::key).collect();
        let view = View::new(&self.index, &keys)?;
        let mut is_held = vec![false; entries.len()];
        for &owner in view.owners.iter().flatten().filter(|owner| **owner != NOBODY) {
            is_held[owner as usize] = true;
        }
        if is_held.iter().all(|it| *it) {
            return Ok(view);
        }
        self.change(|writer| {
            let lacking = entries.iter().zip(is_held).filter(|(_, is_held)| !is_held);
            let mut texts = lacking.filter_map(|(entry, _)| Some((entry, text_of(entry)?)));
            texts.try_for_each(|(entry, text)| {
                add(writer, entry.key(), entry.title.as_deref().unwrap_or(""), &text)
            })
        })?;
        View::new(&self.index, &keys)
    }

    pub(super) fn retain(&self, keys: &HashSet<u64>) -> tantivy::Result<()> {
        let mut others = HashSet::new();
        for segment in searcher(&self.index)?.segment_readers() {
            let held = keys_of(segment)?;
            let runs = held.chunk_by(PartialEq::eq).filter_map(|run| run[0]);
            others.extend(runs.filter(|key| !keys.contains(key)));
        }
        self.change(|writer| {
            others
                .into_iter()
                .for_each(|key| _ = writer.delete_term(Term::from_field_u64(KEY, key)));
            Ok(())
        })
    }

    fn change(
        &self,
        work: impl FnOnce(&IndexWriter) -> tantivy::Result<()>,
    ) -> tantivy::Result<()> {
        let mut writer = self.index.writer_with_num_threads(1, WRITER_BYTES)?;
        let mut policy = LogMergePolicy::default();
        policy.set_max_docs_before_merge(MAX_MERGED_WINDOWS);
        policy.set_del_docs_ratio_before_merge(0.25);
        writer.set_merge_policy(Box::new(policy));
        work(&writer)?;
        writer.commit()?;
        writer.wait_merging_threads()?;
        Ok(fs::write(self.path.with_file_name(SEAL), seal(&self.path))?)
    }
}

/// Changes if one of an index's files does. Tantivy's own check panics on one that was cut short.
fn seal(index: &Path) -> String {
    let files = children(index).filter(|path| path.extension().is_none_or(|it| it != "lock"));
    let stamp = |path: PathBuf| {
        format!("{:?} {:?}", path.file_name(), fs::metadata(&path).ok().as_ref().map(stamp_of))
    };
    let mut stamps: Vec<_> = files.map(stamp).collect();
    stamps.sort();
    format!("{VERSION}\n{}", stamps.join("\n"))
}

/// Merging larger segments would make a small change slow.
const MAX_MERGED_WINDOWS: usize = 50_000;
const SEAL: &str = "seal";
/// A release may change the terms or the windows.
const VERSION: &str = env!("CARGO_PKG_VERSION");
const WRITER_BYTES: usize = 128 << 20;
