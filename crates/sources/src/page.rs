//! A page with both its bytes and the text extracted from them.

use std::io::{Read, Seek};
use std::time::Duration;

use openverdict_extract::{Document, MAX_BYTES, Reservation};
use openverdict_protocol::{Hash, corpus::Commitment, evidence::Source};

use crate::{Error, deadline};

/// A page that was opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Where the bytes came from, in normal form.
    pub final_url: String,
    /// The URLs that answered with a redirect, in order, starting with the one asked for.
    pub redirects: Vec<String>,
    /// The media type that the extractor was given, with any `charset`.
    pub media_type: String,
    /// The bytes, after any transfer compression was undone.
    pub raw: Vec<u8>,
    /// What its extractor makes of `raw`. A corpus gives it a title if it has none.
    pub document: Document,
    /// Present for a document of a corpus, which is not to be published whole.
    pub commitment: Option<Commitment>,
}

impl Page {
    /// Extracts the text of `raw`. Blocks until there is memory for that, and then for at most 30
    /// seconds.
    pub fn extract(final_url: String, raw: Vec<u8>, media_type: String) -> Result<Self, Error> {
        let _memory = Reservation::for_file(raw.len(), &raw);
        Self::of(final_url, raw, media_type, None)
    }

    /// The page of `source` again, from its bytes. Blocks as [`Self::extract`] does.
    pub fn replay(source: &Source, raw: Vec<u8>) -> Result<Self, Error> {
        let _memory = Reservation::for_file(raw.len(), &raw);
        let Source { final_url, mime_type, parser_version, commitment, .. } = source.clone();
        Ok(Self { commitment, ..Self::of(final_url, raw, mime_type, Some(parser_version))? })
    }

    /// As [`Self::extract`]. The bytes stay in `file` while they wait.
    pub(crate) fn read(
        final_url: String,
        mut file: impl Read + Seek,
        media_type: String,
    ) -> Result<Self, Error> {
        let failed = |cause| Error::Unavailable(format!("cannot be read: {cause}"));
        let length = file.seek(std::io::SeekFrom::End(0)).map_err(failed)?;
        if length > MAX_BYTES as u64 {
            return Err(openverdict_extract::Error::TooLarge.into());
        }
        let mut raw = Vec::new();
        file.rewind().and_then(|()| (&mut file).take(2).read_to_end(&mut raw)).map_err(failed)?;
        let _memory = Reservation::for_file(length as usize, &raw);
        raw.reserve_exact(length as usize);
        file.take(MAX_BYTES as u64).read_to_end(&mut raw).map_err(failed)?;
        Self::of(final_url, raw, media_type, None)
    }

    /// `extractor` is the current one by default. The caller has reserved the memory.
    pub(crate) fn of(
        final_url: String,
        raw: Vec<u8>,
        media_type: String,
        extractor: Option<String>,
    ) -> Result<Self, Error> {
        deadline::within(EXTRACTION_LIMIT, move || {
            let document = match extractor {
                Some(extractor) => openverdict_extract::replay(&extractor, &raw, &media_type)?,
                None => openverdict_extract::extract(&raw, &media_type)?,
            };
            let (redirects, commitment) = (Vec::new(), None);
            Ok(Self { final_url, redirects, media_type, raw, document, commitment })
        })?
    }

    /// The page as a record names it, with no slice.
    pub fn source(&self, url: &str, retrieved_at: u64) -> Source {
        Source {
            source_url: url.into(),
            final_url: self.final_url.clone(),
            redirects: self.redirects.clone(),
            title: self.document.title.clone(),
            mime_type: self.media_type.clone(),
            parser_version: self.document.extractor.into(),
            byte_length: self.raw.len() as u64,
            content_hash: Hash::of(&self.raw),
            canonical_hash: Hash::of(&self.document.text),
            retrieved_at,
            published_at: self.document.published.clone(),
            commitment: self.commitment.clone(),
            slice: None,
        }
    }
}

/// Makes outside text fit for a title or a snippet: one line, without controls.
pub(crate) fn one_line(text: &str) -> String {
    let Ok(document) = openverdict_extract::extract(format!("\u{feff}{text}").as_bytes(), PLAIN)
    else {
        return String::new();
    };
    let words: Vec<_> = document.text.split_ascii_whitespace().collect();
    words.join(" ").chars().take(crate::sentences::MAX_CHARS).collect()
}

/// Runs `work` where it cannot hold up other jurors.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|_| Error::Unavailable("the reader failed".into()))?
}

pub(crate) const PLAIN: &str = "text/plain; charset=utf-8";
const EXTRACTION_LIMIT: Duration = Duration::from_secs(30);
