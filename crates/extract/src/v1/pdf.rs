//! The text of a PDF's pages.

mod layout;
mod visibility;

use std::collections::HashSet;

use pdf_oxide::document::{PdfDocument, ReadingOrder};
use pdf_oxide::extractors::text::set_preserve_unmapped_glyphs;
use pdf_oxide::fonts::global_cache::set_global_font_cache_capacity;
use pdf_oxide::optional_content::{compute_default_off_ocgs, decode_pdf_text_string};

use super::Content;
use crate::{Error, canonical, contain};
use layout::Layout;

pub(crate) fn read(bytes: &[u8]) -> Result<Content, Error> {
    contain::contain(|| read_pages(bytes))
        .unwrap_or_else(|| Err(unreadable("the parser gave up on it")))
}

fn read_pages(bytes: &[u8]) -> Result<Content, Error> {
    // Fonts shared between documents would make this one's text depend on those read before it.
    set_global_font_cache_capacity(0);
    // Dropping a glyph that has no character, such as the dash of 21–25, would make a new word.
    set_preserve_unmapped_glyphs(true);
    let document = PdfDocument::from_bytes(bytes.to_vec()).map_err(unreadable)?;
    if document.is_encrypted() && !document.authenticate(b"").map_err(unreadable)? {
        return Err(Error::Encrypted);
    }
    let pages = document.page_count().map_err(unreadable)?;
    if pages > MAX_PAGES {
        return Err(Error::TooComplex("more than 5,000 pages"));
    }
    let hidden_layers = compute_default_off_ocgs(&document);
    let mut layout = Layout::default();
    for page in 0..pages {
        if visibility::has_unpainted_text(&document, page) {
            return Err(unreadable(format!("page {} holds invisible text", page + 1)));
        }
        let spans = if hidden_layers.is_empty() {
            document.extract_spans(page)
        } else {
            let (order, layers) = (ReadingOrder::TopToBottom, hidden_layers.clone());
            document.extract_spans_filtered_with_reading_order(page, order, layers, HashSet::new())
        };
        let mut spans = spans.map_err(unreadable)?;
        visibility::keep_legible(&document, page, &mut spans);
        // Writers draw text in reading order more reliably than columns can be told from positions.
        spans.sort_by_key(|span| span.sequence);
        layout.add_page(&spans);
    }
    let text = layout.finish();
    if text.chars().all(|it| it == char::REPLACEMENT_CHARACTER || it.is_ascii_whitespace()) {
        return Err(Error::NoText);
    }
    Ok(Content { title: title(&document), text })
}

fn title(document: &PdfDocument) -> Option<String> {
    let info = document.resolve_object(document.trailer().as_dict()?.get("Info")?).ok()?;
    let title = document.resolve_object(info.as_dict()?.get("Title")?).ok()?;
    canonical::title([decode_pdf_text_string(title.as_string()?).as_str()])
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::unreadable("PDF", cause)
}

const MAX_PAGES: usize = 5000;
