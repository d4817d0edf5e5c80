//! Gathers the documents of a corpus's paths, and reads those that have changed.

use std::{
    collections::{BTreeMap, HashSet, btree_map},
    path::PathBuf,
};

use openverdict_protocol::Hash;
use serde::{Deserialize, Serialize};

use super::{
    files::{File, Found, OTHER_KIND, Root, Warning},
    json_lines,
    snapshot::{Entry, Listing},
    store::Locked,
};
use crate::{
    Error, Page,
    page::{PLAIN, one_line},
};

/// What came of reading each file, by its URL.
pub(super) type Readings = BTreeMap<String, Reading>;

#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    stamp: String,
    /// With what a juror misses of it.
    outcome: Result<(Entry, Vec<String>), String>,
}

pub(super) struct Loaded {
    pub(super) listing: Listing,
    pub(super) warnings: Vec<Warning>,
    pub(super) readings: Readings,
    /// Whether a file failed in a way that may not happen next time.
    pub(super) may_differ: bool,
}

pub(super) struct Loader<'a> {
    store: &'a Locked,
    stored: HashSet<u64>,
    earlier: Readings,
    readings: Readings,
    entries: BTreeMap<String, Entry>,
    warnings: Vec<Warning>,
    may_differ: bool,
    paths: HashSet<PathBuf>,
    /// The first file with each text.
    texts: BTreeMap<[u8; 32], PathBuf>,
}

impl<'a> Loader<'a> {
    pub(super) fn new(store: &'a Locked, earlier: Readings) -> Self {
        Self {
            store,
            stored: store.documents(),
            earlier,
            readings: Readings::new(),
            entries: BTreeMap::new(),
            warnings: Vec::new(),
            may_differ: false,
            paths: HashSet::new(),
            texts: BTreeMap::new(),
        }
    }

    /// `before` is the listing of the last scan.
    pub(super) fn load(
        mut self,
        roots: &[Root],
        found: Found,
        before: Option<Listing>,
    ) -> Result<Loaded, Error> {
        let mut outcomes = vec![(0, Vec::new()); roots.len()];
        for (url, page) in json_lines::pages(roots)? {
            let (positions, line) = (page.roots.clone(), page.line);
            match self.add_page(&url, page, before.as_ref())? {
                Ok(()) => positions.iter().for_each(|&at| outcomes[at].0 += 1),
                Err(cause) => {
                    let place = format!("{}, line {line}", roots[positions[0]].given.display());
                    outcomes[positions[0]].1.push(Warning::skipped(place.as_ref(), &url, cause));
                }
            }
        }
        for ((root, files), (mut count, warnings)) in roots.iter().zip(found).zip(outcomes) {
            let earlier_warnings = self.warnings.len();
            self.warnings.extend(warnings);
            for file in files {
                match file {
                    Ok(file) => count += usize::from(self.add_file(file)?),
                    Err(warning) => self.warnings.push(warning),
                }
            }
            if count == 0 {
                let warnings = self.warnings.drain(earlier_warnings..).map(|it| it.line).collect();
                return Err(Error::EmptyCorpus { path: root.given.clone(), warnings });
            }
        }
        // A folder of photographs must not bury the one report that could not be read.
        self.warnings.sort_by_key(|warning| warning.line.ends_with(OTHER_KIND));
        let Self { entries, warnings, readings, may_differ, .. } = self;
        let listing = Listing::new(entries.into_values().collect());
        Ok(Loaded { listing, warnings, readings, may_differ })
    }

    /// The inner error is why the page has no text.
    fn add_page(
        &mut self,
        url: &str,
        page: json_lines::Page,
        before: Option<&Listing>,
    ) -> Result<Result<(), Error>, Error> {
        let same = before.and_then(|it| Some(&it.entries[it.position(url)?])).filter(|it| {
            (Hash(it.content_hash), &it.title) == (Hash::of(&page.text), &page.title)
                && self.stored.contains(&it.key())
        });
        let entry = match same {
            Some(entry) => entry.clone(),
            None => match Page::extract(url.into(), page.text.into(), PLAIN.into()) {
                Ok(read) => self.keep(read, page.title)?,
                Err(cause) => return Ok(Err(cause)),
            },
        };
        self.entries.insert(url.into(), entry);
        Ok(Ok(()))
    }

    /// Tells whether the corpus now has the file's text.
    fn add_file(&mut self, file: File) -> Result<bool, Error> {
        // One file reached by two paths must not pass for two sites.
        if self.paths.contains(&file.path) {
            return Ok(true);
        }
        let outcome = match self.entries.contains_key(&file.url) {
            true => Err("another file has the same URL".into()),
            false => self.read(&file)?,
        };
        let File { url, shown, path, .. } = file;
        let (entry, missed) = match outcome {
            Ok(read) => read,
            Err(cause) => {
                self.warnings.push(Warning::skipped(&shown, &url, cause));
                return Ok(false);
            }
        };
        // Nor must a file and its copy.
        match self.texts.entry(entry.canonical_hash) {
            btree_map::Entry::Occupied(first) => {
                let cause = format!("it has the same text as {}", first.get().display());
                self.warnings.push(Warning { unread: None, ..Warning::skipped(&shown, "", cause) });
            }
            btree_map::Entry::Vacant(first) => {
                if !missed.is_empty() {
                    let reason = format!("read in part: {}", missed.join("; "));
                    let line = format!("{} is {reason}", shown.display());
                    self.warnings.push(Warning { line, unread: Some((url.clone(), reason)) });
                }
                first.insert(shown);
                self.paths.insert(path);
                self.entries.insert(url, entry);
            }
        }
        Ok(true)
    }

    fn read(&mut self, file: &File) -> Result<Result<(Entry, Vec<String>), String>, Error> {
        let unchanged = self.earlier.remove(&file.url).filter(|it| {
            it.stamp == file.stamp
                && it.outcome.iter().all(|(entry, _)| self.stored.contains(&entry.key()))
        });
        let outcome = match unchanged {
            Some(reading) => reading.outcome,
            None => match file.read() {
                Ok(page) => {
                    let mut missed = page.document.unread.clone();
                    if page.document.text.contains(char::REPLACEMENT_CHARACTER) {
                        missed.push(GARBLED.into());
                    }
                    let name = file.shown.file_name().unwrap_or_default().to_string_lossy();
                    Ok((self.keep(page, Some(one_line(&name)))?, missed))
                }
                Err(Error::Extract(cause)) => Err(cause.to_string()),
                Err(cause) => {
                    self.may_differ = true;
                    return Ok(Err(cause.to_string()));
                }
            },
        };
        let reading = Reading { stamp: file.stamp.clone(), outcome: outcome.clone() };
        self.readings.insert(file.url.clone(), reading);
        Ok(outcome)
    }

    /// `name` is its title if it has none of its own.
    fn keep(&mut self, mut page: Page, name: Option<String>) -> Result<Entry, Error> {
        page.document.title = page.document.title.or(name);
        let entry = Entry::of(&mut page);
        if self.stored.insert(entry.key()) {
            self.store.keep(entry.key(), page)?;
        }
        Ok(entry)
    }
}

const GARBLED: &str = "some of its characters cannot be read";
