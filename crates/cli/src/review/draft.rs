//! A draft's file, read into its claims.

use std::path::Path;

use anyhow::Result;
use openverdict_api::{Review, ReviewedClaim};
use openverdict_extract::{MAX_BYTES, media_type_of};
use openverdict_review::{Found, OpenReference, find_claims, list_claims};
use openverdict_sources::Page;

use crate::{Error, input};

/// A document whose claims have been found, and not tried yet.
#[derive(Clone, Debug)]
pub struct Draft {
    pub(crate) name: String,
    pub(crate) review: Review,
    pub(crate) open: Vec<OpenReference>,
}

impl Draft {
    /// Reads a file of any format that a corpus may have. Blocks.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = input::bytes(path, MAX_BYTES as u64).map_err(Error)?;
        Self::parse(&path.display().to_string(), bytes, false).map_err(Error)
    }

    /// Reads Markdown or plain text.
    pub fn of_text(text: &str) -> Result<Self, Error> {
        Self::parse("draft.md", text.into(), false).map_err(Error)
    }

    /// Takes statements that stand alone already.
    pub fn of_claims(statements: &[impl AsRef<str>]) -> Result<Self, Error> {
        let lines: Vec<_> =
            statements.iter().map(|it| it.as_ref().replace(['\n', '\r'], " ")).collect();
        Self::parse("claims.txt", lines.join("\n").into(), true).map_err(Error)
    }

    /// In the draft's order. A pronoun that could mean several things is resolved only by a review.
    pub fn claims(&self) -> &[ReviewedClaim] {
        &self.review.claims
    }

    /// The ending of `path` gives the format. A list has one claim on each line.
    pub(crate) fn parse(path: &str, bytes: Vec<u8>, is_list: bool) -> Result<Self> {
        let unfit =
            |cause: &dyn std::fmt::Display| bad_input!("{path} cannot be reviewed: {cause}");
        let name = Path::new(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
        let media_type = match media_type_of(Path::new(path)) {
            Some(media_type) => media_type,
            None if is_list || Path::new(path).extension().is_none() => "text/markdown",
            None => return Err(unfit(&format!("it is not named as one of {}", input::FORMATS))),
        };
        let is_lines = matches!(media_type, "text/plain" | "text/markdown");
        let found = if is_list && is_lines {
            list_claims(&name, &openverdict_extract::decode(&bytes).map_err(|cause| unfit(&cause))?)
        } else {
            let page = Page::extract(name.clone(), bytes, media_type.into());
            let document = page.map_err(|cause| unfit(&cause))?.document;
            if is_list { list_claims(&name, &document.text) } else { find_claims(&name, &document) }
        };
        let Found { review, open } = found.map_err(|cause| unfit(&cause))?;
        Ok(Self { name, review, open })
    }
}
