//! The files that a user names: reading one under a limit, and checking that one may be written.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use anyhow::Result;
use openverdict_audit::case_file::{self, MAX_FILE_BYTES};

pub(crate) const FORMATS: &str =
    ".html, .pdf, .docx, .xlsx, .pptx, .odt, .ods, .csv, .tsv, .eml, .md, .txt";

pub(crate) fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| unreadable(path, cause))
}

pub(crate) fn unreadable(path: &Path, cause: std::io::Error) -> anyhow::Error {
    bad_input!("cannot read {}: {cause}", path.display())
}

pub(crate) fn bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || bad_input!("{} is larger than {} MiB", path.display(), limit >> 20);
    let file = open(path)?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    }
    // A pipe has no length to ask for.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(path, cause))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// UTF-8, or whatever a byte-order mark says.
pub(crate) fn text(path: &Path, limit: u64) -> Result<String> {
    match encoding_rs::UTF_8.decode(&bytes(path, limit)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(bad_input!("{} is not UTF-8 text; save it as UTF-8", path.display())),
    }
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes)
        .map_err(|cause| anyhow::anyhow!("cannot write {}: {cause}", path.display()))
}

pub(crate) fn is_url(name: &str) -> bool {
    name.split_once("://")
        .is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_ascii_lowercase()))
}

pub(crate) fn check(out: &Path) -> Result<()> {
    check_kind(out, "a case file or a log", is_case_or_log)
}

/// Refuses a path that cannot be written, or whose contents would be lost: only an earlier file of
/// the same kind is ever replaced.
pub(crate) fn check_kind(out: &Path, kind: &str, is_ours: fn(&Path) -> Result<bool>) -> Result<()> {
    let is_new = out.symlink_metadata().is_err();
    let opened = fs::OpenOptions::new().append(true).create(true).open(out);
    let metadata = opened.and_then(|file| file.metadata());
    let metadata =
        metadata.map_err(|cause| bad_input!("cannot write {}: {cause}", out.display()))?;
    if is_new {
        fs::remove_file(out)?;
    } else if metadata.is_file() && metadata.len() > 0 && !is_ours(out)? {
        return Err(bad_input!("{} exists, and is not {kind}; name another file", out.display()));
    }
    Ok(())
}

/// The first 64 bytes, by which our own files are known.
pub(crate) fn start(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    open(path)?.take(64).read_to_end(&mut start).map_err(|cause| unreadable(path, cause))?;
    Ok(start)
}

fn is_case_or_log(path: &Path) -> Result<bool> {
    let start = start(path)?;
    Ok(path.extension().is_some_and(|it| it == "ovcase" || it == "ovlog")
        || start.starts_with(br#"{"version":1,"ledgerKey":"#)
        || start.starts_with(b"PK") && case_file::checkpoint(&bytes(path, MAX_FILE_BYTES)?).is_ok())
}
