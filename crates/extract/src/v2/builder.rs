//! Puts a document together, block by block.

use super::date;
use super::table;
use crate::canonical::{self, Canonical};
use crate::{Block, Document, Error, Kind, Place};

/// Repeating a table's headers in each row can make a text far longer than its file.
const MAX_TEXT_BYTES: usize = 48 << 20;
const MAX_BLOCKS: usize = 1_000_000;
const MAX_UNREAD: usize = 20;

#[derive(Default)]
pub(super) struct Builder {
    /// Of the blocks that follow.
    pub(super) place: Place,
    title: Option<String>,
    published: Option<String>,
    text: String,
    blocks: Vec<Block>,
    unread: Vec<String>,
}

impl Builder {
    /// The first title that is not blank stands. Without one, a heading at the top is the title.
    pub(super) fn set_title(&mut self, title: &str) {
        self.title = self.title.take().or_else(|| canonical::title([title]));
    }

    /// The first text that starts with a `YYYY-MM-DD` stands.
    pub(super) fn set_published(&mut self, date: &str) {
        self.published = self.published.take().or_else(|| date::iso_day(date).map(Into::into));
    }

    /// Names a part that could not be read, as in "page 3 is a scan".
    pub(super) fn note_unread(&mut self, part: &str) {
        if self.unread.len() < MAX_UNREAD {
            self.unread.extend(canonical::title([part]));
        }
    }

    /// Adds a block, unless `text` is blank. Its line breaks are kept, but not in a heading or a row.
    pub(super) fn push(&mut self, kind: Kind, text: &str) -> Result<(), Error> {
        let mut clean = Canonical::default();
        match kind {
            Kind::Heading(_) | Kind::Row => clean.push(text),
            _ => clean.push_lines(text),
        }
        let (gap, text) = (if kind == Kind::Continuation { " " } else { "\n\n" }, clean.finish());
        if kind == Kind::Row && text.len() > table::MAX_LINE_CHARS {
            return table::wrapped(&text).iter().try_for_each(|line| self.append(kind, gap, line));
        }
        self.append(kind, gap, &text)
    }

    fn append(&mut self, kind: Kind, gap: &str, text: &str) -> Result<(), Error> {
        if text.is_empty() {
            return Ok(());
        } else if self.text.len() + text.len() > MAX_TEXT_BYTES {
            return Err(Error::TooComplex("more than 48 MiB of text"));
        } else if self.blocks.len() == MAX_BLOCKS {
            return Err(Error::TooComplex("more than a million paragraphs and rows"));
        }
        if !self.text.is_empty() {
            self.text.push_str(gap);
        }
        self.blocks.push(Block { start: self.text.len() as u32, kind, place: self.place.clone() });
        self.text.push_str(text);
        Ok(())
    }

    pub(super) fn finish(self, extractor: &'static str) -> Result<Document, Error> {
        let Self { title, published, text, blocks, unread, .. } = self;
        if text.is_empty() {
            return Err(Error::NoText);
        }
        let mut document = Document { title, published, text, blocks, unread, extractor };
        if document.title.is_none() {
            let heading = document.texts().take(3).find(|(it, _)| it.kind == Kind::Heading(1));
            document.title = heading.and_then(|(_, text)| canonical::title([text]));
        }
        Ok(document)
    }
}
