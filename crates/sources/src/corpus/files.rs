//! Finds a corpus's files and gives each a URL that says nothing about this machine.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use openverdict_extract::media_type_of;
use openverdict_protocol::Hash;
use serde::{Deserialize, Serialize};
use url::Url;
use walkdir::WalkDir;

use crate::{Error, Page};

/// One of the paths that make up a corpus.
pub(super) struct Root {
    pub(super) given: PathBuf,
    pub(super) canonical: PathBuf,
    host: String,
}

pub(super) struct File {
    pub(super) url: String,
    /// The path as the user would write it.
    pub(super) shown: PathBuf,
    /// With no link in it.
    pub(super) path: PathBuf,
    pub(super) length: u64,
    /// Changes whenever the file does.
    pub(super) stamp: String,
    media_type: &'static str,
}

/// A file or a page that was left out, in whole or in part.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Warning {
    /// It names local paths.
    pub(super) line: String,
    /// A URL and a reason that may be published, unless jurors miss nothing.
    pub(super) unread: Option<(String, String)>,
}

impl Warning {
    pub(super) fn skipped(path: &Path, url: &str, cause: impl std::fmt::Display) -> Self {
        let line = format!("skipped {}: {cause}", path.display());
        Self { line, unread: Some((url.into(), cause.to_string())) }
    }
}

/// For each root, each of its files in order of name, or why it is skipped.
pub(super) type Found = Vec<Vec<Result<File, Warning>>>;

/// Nothing under `excluded` is visited.
pub(super) fn find(roots: &[Root], excluded: &Path) -> Found {
    let files = |root: &Root| match root.is_json_lines() {
        true => Vec::new(),
        false => root.files(roots, excluded),
    };
    roots.iter().map(files).collect()
}

/// Changes whenever a file does, or is added, removed or renamed.
pub(super) fn stamp(roots: &[Root], found: &Found) -> Hash {
    let mut lines = format!("{} {}", env!("CARGO_PKG_VERSION"), openverdict_extract::VERSION);
    for (root, files) in roots.iter().zip(found) {
        let own = fs::metadata(&root.canonical).ok().filter(|_| root.is_json_lines());
        lines += &format!("\n{:?} {:?}", root.given, own.as_ref().map(stamp_of));
        for file in files {
            match file {
                Ok(file) => lines.extend(["\n", &file.url, " ", &file.stamp]),
                Err(warning) => lines.extend(["\n", &warning.line]),
            }
        }
    }
    Hash::of(lines)
}

impl Root {
    /// Sorted, so that the order of `paths` changes no URL and a folder precedes what is in it.
    pub(super) fn all(paths: &[PathBuf]) -> Result<Vec<Self>, Error> {
        if paths.is_empty() {
            return Err(Error::Setting("a corpus needs at least one folder or file".into()));
        }
        let mut roots = Vec::new();
        for path in paths {
            let canonical = fs::canonicalize(path)
                .map_err(|cause| Error::MissingCorpus { path: path.clone(), cause })?;
            roots.push(Self { given: path.clone(), host: host_name(&canonical), canonical });
        }
        roots.sort_by(|left, right| left.canonical.cmp(&right.canonical));
        roots.dedup_by(|left, right| left.canonical == right.canonical);
        let mut taken = HashSet::new();
        for root in &mut roots {
            let name = root.host.clone();
            for number in 2.. {
                if taken.insert(root.host.clone()) {
                    break;
                }
                root.host = format!("{name}-{number}");
            }
        }
        Ok(roots)
    }

    pub(super) fn is_json_lines(&self) -> bool {
        !self.canonical.is_dir() && is_json_lines(&self.given)
    }

    fn files(&self, roots: &[Root], excluded: &Path) -> Vec<Result<File, Warning>> {
        let mut walk = WalkDir::new(&self.given).follow_links(true).sort_by_file_name().into_iter();
        // The real path of the folder at each depth.
        let (mut files, mut folders) = (Vec::new(), Vec::<PathBuf>::new());
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map(ToString::to_string);
                    let cause = cause.as_deref().unwrap_or("it links to a folder that holds it");
                    files.push(Err(self.skipped(error.path().unwrap_or(&self.given), cause)));
                    continue;
                }
            };
            folders.truncate(entry.depth());
            let path = match folders.last() {
                None => self.canonical.clone(),
                Some(_) if entry.path_is_symlink() => {
                    fs::canonicalize(entry.path()).unwrap_or_default()
                }
                Some(folder) => folder.join(entry.file_name()),
            };
            // Office keeps a file named `~$report.docx` beside each that is open.
            let name = entry.file_name().as_encoded_bytes();
            let is_hidden = name.starts_with(b".") || name.starts_with(b"~$");
            let is_ignored = entry.depth() > 0 && (is_hidden || path == excluded);
            let leads_out = !roots.iter().any(|root| path.starts_with(&root.canonical));
            if leads_out && !is_ignored {
                files.push(Err(
                    self.skipped(entry.path(), "it links to something outside the corpus")
                ));
            }
            match (entry.file_type().is_dir(), is_ignored || leads_out) {
                (true, true) => walk.skip_current_dir(),
                (true, false) => folders.push(path),
                (false, true) => {}
                (false, false) => files.push(
                    self.file(&entry, path).map_err(|cause| self.skipped(entry.path(), &cause)),
                ),
            }
        }
        files
    }

    fn file(&self, entry: &walkdir::DirEntry, path: PathBuf) -> Result<File, String> {
        let shown = entry.path();
        if !entry.file_type().is_file() {
            return Err("not a regular file".into());
        } else if is_json_lines(shown) {
            return Err("JSON Lines are read only as a corpus path of their own".into());
        }
        let media_type = media_type_of(shown).ok_or(OTHER_KIND)?;
        let metadata = fs::metadata(&path).map_err(|it| it.to_string())?;
        Ok(File {
            url: self.url(shown).ok_or("its name does not fit in a URL")?,
            shown: shown.to_owned(),
            path,
            length: metadata.len(),
            stamp: stamp_of(&metadata),
            media_type,
        })
    }

    fn url(&self, shown: &Path) -> Option<String> {
        let within = shown.strip_prefix(&self.given).ok().filter(|it| it.iter().next().is_some());
        let names = within.or(shown.file_name().map(Path::new))?.iter();
        let mut url = Url::parse(&format!("corpus://{}/", self.host)).ok()?;
        url.path_segments_mut().ok()?.clear().extend(names.map(|name| name.to_string_lossy()));
        super::stable_url(url.as_str())
    }

    fn skipped(&self, shown: &Path, cause: &str) -> Warning {
        let url = self.url(shown).unwrap_or_else(|| format!("corpus://{}", self.host));
        Warning::skipped(shown, &url, cause)
    }
}

impl File {
    pub(super) fn read(&self) -> Result<Page, Error> {
        let file = fs::File::open(&self.path)
            .map_err(|cause| Error::Unavailable(format!("cannot be read: {cause}")))?;
        Page::read(self.url.clone(), file, self.media_type.to_owned())
    }
}

pub(super) fn stamp_of(metadata: &fs::Metadata) -> String {
    // A copy can keep the size and the modification time, but not the inode's change time.
    #[cfg(unix)]
    let inode = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let inode = ();
    format!("{} {:?} {inode:?}", metadata.len(), metadata.modified().ok())
}

pub(super) fn is_json_lines(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["jsonl", "ndjson", "json"].iter().any(|it| extension.eq_ignore_ascii_case(it))
}

fn host_name(path: &Path) -> String {
    let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
    let name = name.unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let host = words.collect::<Vec<_>>().join("-");
    if host.is_empty() { "documents".into() } else { host }
}

pub(super) const OTHER_KIND: &str = "not a kind of file that can be read";
