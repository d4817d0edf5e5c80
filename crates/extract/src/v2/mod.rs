//! The current extractors. Each writes its blocks into a [`Builder`].
//!
//! Puts a document together, block by block.

mod date;
mod email;
mod format;
mod html;
mod markdown;
mod office;
mod pdf;
mod table;
mod text;

use self::office::{Package, csv, docx, odf, pptx, xlsx};
use crate::{
    Block, Document, Error, Kind, Place,
    canonical::{self, Canonical},
    media_type::charset,
};

pub(crate) use format::Format;
pub use format::media_type_of;
pub(crate) use text::decode;

pub(crate) fn read(format: Format, bytes: &[u8], media_type: &str) -> Result<Document, Error> {
    let (mut out, charset) = (Builder::default(), charset(media_type));
    let zipped = |name, reader| read_zipped(&Package::open(bytes, name)?, reader, format);
    match format {
        Format::Docx => return zipped("DOCX", docx::read),
        Format::Ods => return zipped("ODS", odf::read),
        Format::Odt => return zipped("ODT", odf::read),
        Format::Pptx => return zipped("PPTX", pptx::read),
        Format::Xlsx => return zipped("XLSX", xlsx::read),
        Format::Csv => csv::read(&text::decode(bytes, charset)?, b',', &mut out)?,
        Format::Tsv => csv::read(&text::decode(bytes, charset)?, b'\t', &mut out)?,
        Format::Email => email::read(bytes, &mut out)?,
        Format::Html => {
            html::read(&text::decode(bytes, charset.or_else(|| html::charset(bytes)))?, &mut out)?
        }
        Format::Markdown => markdown::read(&text::decode(bytes, charset)?, &mut out)?,
        Format::Pdf => pdf::read(bytes, &mut out)?,
        Format::Text => text::read(&text::decode(bytes, charset)?, &mut out)?,
    }
    out.finish(format.id())
}

fn read_zipped(
    package: &Package,
    reader: fn(&Package, &mut Builder) -> Result<(), Error>,
    format: Format,
) -> Result<Document, Error> {
    let mut out = Builder::default();
    reader(package, &mut out)?;
    // A title in the text comes first: the one in the properties is often a template's.
    out.set_title(&package.title()?);
    out.finish(format.id()).map_err(|error| match error {
        Error::NoText if package.has_pictures() => Error::Scan,
        other => other,
    })
}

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
