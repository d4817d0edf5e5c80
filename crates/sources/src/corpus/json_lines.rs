//! A corpus given as one JSON object a line.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::files::Root;
use crate::Error;
use crate::page::one_line;

/// The lines that share a URL, in the order they came.
pub(super) struct Page {
    /// The positions of the roots that have one of them.
    pub(super) roots: Vec<usize>,
    /// Of the first, from 1.
    pub(super) line: usize,
    pub(super) title: Option<String>,
    pub(super) text: String,
}

/// The pages of those `roots` that are JSON Lines, by URL.
pub(super) fn pages(roots: &[Root]) -> Result<BTreeMap<String, Page>, Error> {
    let mut pages = BTreeMap::new();
    for (position, root) in roots.iter().enumerate().filter(|(_, root)| root.is_json_lines()) {
        for (number, line) in read(&root.given)? {
            let blank = Page { roots: Vec::new(), line: number, title: None, text: String::new() };
            let page = pages.entry(line.url).or_insert(blank);
            if page.title.is_none() {
                page.title = line.title.map(|it| one_line(&it)).filter(|it| !it.is_empty());
            }
            if page.roots.is_empty() {
                page.text = line.text;
            } else {
                page.text.extend(["\n\n", &line.text]);
            }
            page.roots.extend((page.roots.last() != Some(&position)).then_some(position));
        }
    }
    Ok(pages)
}

#[derive(Deserialize)]
#[serde(expecting = "a JSON object")]
struct Line {
    url: String,
    text: String,
    title: Option<String>,
}

/// The file's lines with their numbers, each URL in normal form.
fn read(path: &Path) -> Result<Vec<(usize, Line)>, Error> {
    let bytes = std::fs::read(path)
        .map_err(|cause| Error::MissingCorpus { path: path.to_owned(), cause })?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line)| match parse(line) {
            Ok(line) => Ok((number, line)),
            Err(cause) => Err(Error::BrokenLine { path: path.to_owned(), line: number, cause }),
        })
        .collect()
}

fn parse(line: &str) -> Result<Line, String> {
    let line: Line = serde_json::from_str(line)
        .map_err(|cause| cause.to_string().replace(" at line 1 column ", " at column "))?;
    let url = super::stable_url(&line.url)
        .filter(|url| url.starts_with("http://") || url.starts_with("https://"))
        .ok_or_else(|| format!("{:?} is not an http or https URL", line.url))?;
    Ok(Line { url, ..line })
}
