//! Finds text in a PDF that a reader cannot see.

use pdf_oxide::content::{Operator, parse_content_stream};
use pdf_oxide::document::PdfDocument;
use pdf_oxide::layout::{Color, TextSpan};

/// Drops text too small to read, and white text that has only paper behind it.
pub(super) fn keep_legible(document: &PdfDocument, page: usize, spans: &mut Vec<TextSpan>) {
    spans.retain(|span| span.font_size.abs().max(span.bbox.height) >= MIN_POINTS);
    if !spans.iter().any(|span| is_white(&span.color)) {
        return;
    }
    let paths = document.extract_paths(page).unwrap_or_default();
    let fills = paths.iter().filter(|path| path.fill_color.is_some_and(|it| !is_white(&it)));
    let images = document.page_image_handles(page).unwrap_or_default();
    let backdrops: Vec<_> =
        fills.map(|path| path.bbox).chain(images.iter().map(|image| image.bbox)).collect();
    spans.retain(|span| {
        !is_white(&span.color) || backdrops.iter().any(|area| area.intersects(&span.bbox))
    });
}

/// Whether the page sets text without painting it, other than as the recognised text of a scan.
/// The parser does not say which spans those are, so they cannot be dropped one by one.
pub(super) fn has_unpainted_text(document: &PdfDocument, page: usize) -> bool {
    let content = document.get_page_content_data(page).unwrap_or_default();
    content.windows(2).any(|pair| pair == b"Tr")
        && shows_unpainted(&parse_content_stream(&content).unwrap_or_default())
        && document.page_image_handles(page).is_ok_and(|images| images.is_empty())
}

fn shows_unpainted(operators: &[Operator]) -> bool {
    let mut unpainted = false;
    let mut saved = Vec::new();
    operators.iter().any(|operator| {
        match operator {
            Operator::SaveState => saved.push(unpainted),
            Operator::RestoreState => unpainted = saved.pop().unwrap_or(unpainted),
            Operator::Tr { render } => unpainted = *render == UNPAINTED_MODE,
            Operator::Tj { text } => return unpainted && !text.trim_ascii().is_empty(),
            Operator::TJ { .. } | Operator::Quote { .. } | Operator::DoubleQuote { .. } => {
                return unpainted;
            }
            _ => {}
        }
        false
    })
}

fn is_white(color: &Color) -> bool {
    color.r.min(color.g).min(color.b) >= 0.97
}

const MIN_POINTS: f32 = 1.5;
const UNPAINTED_MODE: u8 = 3;
