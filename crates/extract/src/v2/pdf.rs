//! The text of a PDF's pages, in the order in which a person reads it.
//!
//! A PDF holds only glyphs and shapes at places. [`paint`] finds those, [`page`] keeps the ones
//! that can be seen and gathers them into pieces of lines, [`layout`] makes paragraphs and tables
//! of the pieces, and [`flow`] joins what a column's or a page's end has parted.

mod annotations;
mod batches;
mod bidi;
mod boxes;
mod canvas;
mod cells;
mod columns;
mod file;
mod flow;
mod font;
mod front;
mod geometry;
mod layout;
mod letters;
mod margins;
mod marks;
mod page;
mod paint;
mod path;
mod pieces;
mod resources;
mod ruled;
mod spelling;
mod state;
mod unruled;
mod visibility;

use std::panic::AssertUnwindSafe;

use pdf_oxide::fonts::global_cache::set_global_font_cache_capacity;

use super::Builder;
use crate::{Error, contain};
use file::File;
use page::Page;

const MAX_PAGES: usize = 5000;
/// Every page's text is held until the running headers are known.
const MAX_PIECES: usize = 1_000_000;
const MAX_TEXT_BYTES: usize = 48 << 20;

pub(super) fn read(bytes: &[u8], out: &mut Builder) -> Result<(), Error> {
    contain::contain(AssertUnwindSafe(|| read_file(bytes, out)))
        .unwrap_or_else(|| Err(unreadable("the parser gave up on it")))
}

fn read_file(bytes: &[u8], out: &mut Builder) -> Result<(), Error> {
    // Fonts shared between documents would make this one's text depend on those read before it.
    set_global_font_cache_capacity(0);
    let file = File::open(bytes)?;
    let mut pages = read_pages(&file)?;
    let body = layout::body_size(&pages);
    margins::set_apart(&mut pages, body);
    if is_cut_short(bytes) {
        out.note_unread("the file is cut short");
    }
    name_unread(&mut pages, out);
    let (mut parts, mut marks) = (Vec::new(), Vec::new());
    for page in pages {
        marks.push(layout::arrange(page, body, &file, &mut parts)?);
    }
    flow::write(parts, &marks, front::stored_title(&file), out)
}

/// A page that cannot be read is left blank, unless no page can be.
fn read_pages(file: &File) -> Result<Vec<Page>, Error> {
    let count = file.document.page_count().map_err(unreadable)?;
    if count > MAX_PAGES {
        return Err(Error::TooComplex("more than 5,000 pages"));
    } else if count == 0 {
        return Err(unreadable("it has no pages"));
    }
    let (mut library, mut pages) = (resources::Library::default(), Vec::new());
    let (mut pieces, mut bytes) = (0, 0);
    for number in 1..=count as u32 {
        let page = Page::read(file, &mut library, number);
        let page = page.unwrap_or_else(|it| Page { number, fault: Some(it), ..Page::default() });
        file.spend(1000)?;
        page.texts().for_each(|it| (pieces, bytes) = (pieces + 1, bytes + it.len()));
        if pieces + page.rules.len() > MAX_PIECES || bytes > MAX_TEXT_BYTES {
            return Err(Error::TooComplex("more than a million lines, or 48 MiB of text"));
        }
        pieces += page.rules.len() / 4;
        pages.push(page);
    }
    if bytes == 0 {
        return Err(pages.into_iter().find_map(|it| it.fault).unwrap_or(Error::NoText));
    }
    Ok(pages)
}

/// The parser recovers what it can of such a file, and says nothing. A file that was saved several
/// times has several ends, but no object after the last.
fn is_cut_short(bytes: &[u8]) -> bool {
    let last = |word: &[u8]| bytes.windows(word.len()).rposition(|it| it == word);
    last(b"%%EOF").max(last(b"startxref")) < last(b" obj")
}

/// The running headers must have been set apart.
fn name_unread(pages: &mut [Page], out: &mut Builder) {
    for page in pages.iter_mut().filter(|it| it.has_picture && it.pieces.is_empty()) {
        page.fault.get_or_insert(Error::Scan);
    }
    for run in pages.chunk_by(|one, next| one.fault == next.fault) {
        let (first, last) = (run[0].number, run[run.len() - 1].number);
        out.note_unread(&match &run[0].fault {
            None => continue,
            Some(Error::Scan) if first == last => format!("page {first} is a scan"),
            Some(Error::Scan) => format!("pages {first} to {last} are scans"),
            Some(fault) if first == last => format!("page {first}: {fault}"),
            Some(fault) => format!("pages {first} to {last}: {fault}"),
        });
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::unreadable("PDF", cause)
}
