//! Turns a file's bytes into a [`Document`]: the canonical text that jurors read and quote, with
//! its title, date and blocks.
//!
//! Canonical text has no markup, a blank line between blocks, single spaces between words and no
//! control character but `\n`. An audit replays the extraction, so what an extractor returns is
//! part of the record's format: a change of behaviour needs a new version beside the old ones.
//!
//! Start with [`extract`], or [`replay`] for a named version. It fetches nothing, and builds for
//! WebAssembly.

mod budget;
mod canonical;
mod contain;
mod document;
mod error;
mod media_type;
mod passages;
mod v1;
mod v2;

pub use budget::Reservation;
pub use document::{Block, Document, Kind, Place};
pub use error::Error;
pub use v2::media_type_of;

/// The version of the extractors that [`extract`] uses.
pub const VERSION: u32 = 2;

/// The size of the largest document that is read.
pub const MAX_BYTES: usize = 32 << 20;

/// The extractor whose text is the UTF-8 bytes unchanged. Only [`replay`] offers it.
pub const VERBATIM: &str = "verbatim-v1";

/// Reads `bytes` with the current extractor for their format.
///
/// `media_type` may carry a `charset`. A PDF is recognised whatever type it was served as.
/// Only a PDF can take longer than its size suggests, so callers put a time limit on those.
pub fn extract(bytes: &[u8], media_type: &str) -> Result<Document, Error> {
    check_size(bytes)?;
    v2::read(v2::Format::of(bytes, media_type)?, bytes, media_type)
}

/// A text file with its lines as they are, in the encoding that [`extract`] would find.
pub fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, Error> {
    check_size(bytes)?;
    v2::decode(bytes, None)
}

/// Repeats a recorded extraction with the extractor that made it.
pub fn replay(extractor: &str, bytes: &[u8], media_type: &str) -> Result<Document, Error> {
    check_size(bytes)?;
    if extractor == VERBATIM {
        let text = str::from_utf8(bytes).map_err(|_| Error::NotUtf8)?;
        Ok(Document::unstructured(text.into(), VERBATIM))
    } else if let Some(recorded) = v1::Format::with_id(extractor) {
        check_extractor(recorded.id(), v1::Format::of(bytes, media_type)?.id())?;
        v1::read(recorded, bytes, media_type)
    } else if let Some(recorded) = v2::Format::with_id(extractor) {
        check_extractor(recorded.id(), v2::Format::of(bytes, media_type)?.id())?;
        v2::read(recorded, bytes, media_type)
    } else {
        Err(Error::UnknownExtractor(extractor.to_owned()))
    }
}

fn check_size(bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() > MAX_BYTES { Err(Error::TooLarge) } else { Ok(()) }
}

fn check_extractor(recorded: &'static str, expected: &'static str) -> Result<(), Error> {
    if recorded == expected { Ok(()) } else { Err(Error::WrongExtractor { recorded, expected }) }
}
