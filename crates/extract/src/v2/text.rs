//! Plain text. A blank line ends a paragraph, a line that was only wrapped is joined to the next,
//! and other line breaks are kept.

pub(super) mod citations;
mod encoding;
mod pages;
pub(super) mod ticks;

pub(super) use encoding::decode;
pub(super) use pages::Pages;

use super::{Builder, date};
use crate::{Error, Kind};

/// Nobody wraps prose in a narrower column.
const MIN_WIDTH: usize = 20;
const MAX_HEADING_BYTES: usize = 120;

pub(super) fn read(source: &str, out: &mut Builder) -> Result<(), Error> {
    let top = &source[..source.floor_char_boundary(date::MAX_BYTES_ABOVE)];
    out.set_published(&top.lines().find_map(date::announced).unwrap_or_default());
    let mut pages = Pages::new(out);
    read_into(source, &mut pages)?;
    pages.finish()
}

pub(super) fn read_into(source: &str, out: &mut Pages) -> Result<(), Error> {
    let source = source.replace("\r\n", "\n").replace('\r', "\n");
    for (number, page) in source.split('\u{c}').enumerate() {
        if number > 0 {
            out.turn();
        }
        read_page(page, out)?;
    }
    Ok(())
}

fn read_page(source: &str, out: &mut Pages) -> Result<(), Error> {
    let (mut start, mut end) = (0, 0);
    for line in source.split_inclusive('\n') {
        let (above, text) = (&source[start..end], line.trim_matches([' ', '\t', '\n', '\u{a0}']));
        end += line.len();
        if text.is_empty() || is_rule(text) {
            let is_heading = !text.is_empty()
                && above.len() <= MAX_HEADING_BYTES
                && above.lines().count() == 1
                && above.trim_ascii().chars().count().abs_diff(text.len()) <= 3;
            if is_heading {
                out.push(Kind::Heading(if text.starts_with('=') { 1 } else { 2 }), above)?;
            } else {
                write_paragraph(above, out)?;
            }
            start = end;
        }
    }
    write_paragraph(&source[start..], out)
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && ['=', '-', '~'].iter().any(|mark| line.chars().all(|it| it == *mark))
}

/// Writes lines that no blank line parts, each item of a list as a block of its own.
fn write_paragraph(source: &str, out: &mut Pages) -> Result<(), Error> {
    let lines = || source.lines().map(str::trim_ascii);
    let width = lines().map(|it| it.chars().count()).max().unwrap_or(0);
    let is_wrapped = lines().zip(lines().skip(1)).any(|(line, next)| runs_on(line, next));
    let is_prose = is_wrapped || source.trim_ascii_end().ends_with(['.', '!', '?', '"', '”', '。']);
    let (mut kind, mut block, mut above) = (Kind::Paragraph, String::new(), "");
    for line in lines() {
        let first_word = line.split(' ').next().unwrap_or_default().chars().count();
        let length = above.chars().count();
        // Wrapping by eye, or in a proportional font, leaves a ragged edge.
        let is_full = width >= 2 * MIN_WIDTH && (length + first_word + 1) * 10 > width * 9;
        let is_open = !above.ends_with(['.', '!', '?', ':', ';']);
        let was_wrapped = is_full
            && is_prose
            && (is_open || is_wrapped)
            && !is_tabular(above)
            && !(is_field(above) && is_field(line));
        // A wrapped sentence can bring a number and its full stop to the start of a line.
        if starts_item(line) && (kind == Kind::ListItem || !(was_wrapped && is_open)) {
            write_block(kind, &std::mem::take(&mut block), out)?;
            kind = Kind::ListItem;
        } else if !was_wrapped && !runs_on(above, line) {
            block.push('\n');
        } else if !above.strip_suffix('-').is_some_and(|it| it.ends_with(is_small_letter)) {
            block.push(' ');
        }
        block.push_str(line);
        above = line;
    }
    write_block(kind, &block, out)
}

fn write_block(kind: Kind, text: &str, out: &mut Pages) -> Result<(), Error> {
    // So the US government's printers end a page.
    if text.trim_ascii_start().starts_with("[[Page ") {
        out.turn();
    }
    out.push(kind, &ticks::read(&ticks::draw_typed(&citations::without_marks(text))))
}

/// Whether a sentence plainly goes on from `line` to `next`.
fn runs_on(line: &str, next: &str) -> bool {
    line.len() >= MIN_WIDTH
        && line.contains(' ')
        && !line.ends_with(['.', '!', '?', ':', '{', '}'])
        && next.starts_with(is_small_letter)
        && !is_field(next)
        && !is_tabular(line)
}

fn is_field(line: &str) -> bool {
    line.split(' ').next().is_some_and(|it| it.ends_with(':') || it.contains('='))
}

fn is_tabular(line: &str) -> bool {
    line.contains(['\t', '|']) || line.contains("   ")
}

fn starts_item(line: &str) -> bool {
    let (marker, _) = line.split_once([' ', '\t']).unwrap_or_default();
    let number = marker.strip_suffix(['.', ')']).map(|it| it.trim_start_matches('('));
    matches!(marker, "-" | "*" | "•" | "[" | "[x]" | "[X]" | "☐" | "☑" | "☒")
        || number.is_some_and(|it| it.parse::<u8>().is_ok())
}

/// Latin, Greek and Cyrillic, spelled out because the standard library's classes follow the
/// compiler's Unicode version.
pub(super) fn is_small_letter(character: char) -> bool {
    matches!(character, 'a'..='z' | 'ß'..='ö' | 'ø'..='ÿ' | 'ά'..='ώ' | 'а'..='џ')
}
