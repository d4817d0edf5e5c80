//! Plain text. A blank line ends a paragraph, a line that was only wrapped is joined to the next,
//! and other line breaks are kept.
//!
//! Marks such as `[12]` that are typed into prose, as in text copied from an encyclopedia.
//!
//! Keeps a sentence whole where a printed page ends within it, as in a filing or an RFC.

mod encoding;
pub(super) mod ticks;

use std::borrow::Cow;

use super::{Builder, date};
use crate::{Error, Kind};

pub(crate) use encoding::decode;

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
    out.push(kind, &ticks::read(&ticks::draw_typed(&without_marks(text))))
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

/// Drops those that follow a word's punctuation or a number. `items[1]` and `see [1]` stay.
pub(crate) fn without_marks(text: &str) -> Cow<'_, str> {
    let (mut kept, mut copied, mut end) = (String::new(), 0, 0);
    for (start, _) in text.match_indices('[') {
        if start < end {
            continue;
        }
        end = start;
        while let Some(length) = mark_length(&text[end..]) {
            end += length;
        }
        let ends_word = text[end..].chars().next().is_none_or(|it| " \n.,;)".contains(it));
        if end > start && ends_word && ends_clause(&text[..start]) {
            kept.push_str(&text[copied..start]);
            copied = end;
        }
    }
    if copied == 0 { text.into() } else { (kept + &text[copied..]).into() }
}

fn mark_length(text: &str) -> Option<usize> {
    let inside = text.strip_prefix('[')?;
    let digits = inside.bytes().take_while(u8::is_ascii_digit).count();
    ((1..=3).contains(&digits) && inside[digits..].starts_with(']')).then_some(digits + 2)
}

fn ends_clause(before: &str) -> bool {
    let tail = &before[before.floor_char_boundary(before.len().saturating_sub(40))..];
    let word = tail.rsplit([' ', '\n']).next().unwrap_or_default();
    let stem = word.trim_end_matches(['.', ',', ';', '!', '?', '"', '”', '’', '。']);
    let is_number = stem.bytes().all(|it| it.is_ascii_digit() || b",.%".contains(&it));
    // Brackets and colons are those of data.
    !stem.is_empty()
        && (stem.len() < word.len() || is_number)
        && !word.contains(['[', ']', '{', ':'])
}

/// A page's number, its footer and the next page's header.
const MAX_MARGIN_LINES: usize = 4;
const MAX_MARGIN_BYTES: usize = 100;
const MIN_OPEN_BYTES: usize = 60;
/// No sentence ends in these.
const LINKS: &str =
    "a an and are as at by for from in is no not of on or that the to was were with";

/// Passes blocks on, but puts what stands between the halves of a sentence after it, as notes.
pub(in crate::v2) struct Pages<'a> {
    pub(in crate::v2) out: &'a mut Builder,
    open: Option<Open>,
}

/// A block that ends in the middle of a sentence.
struct Open {
    must_go_on: bool,
    is_page_turned: bool,
    margin: Vec<(Kind, String)>,
}

impl<'a> Pages<'a> {
    pub(in crate::v2) fn new(out: &'a mut Builder) -> Self {
        Self { out, open: None }
    }

    pub(in crate::v2) fn turn(&mut self) {
        if let Some(open) = &mut self.open {
            open.is_page_turned = true;
        }
    }

    pub(in crate::v2) fn push(&mut self, mut kind: Kind, text: &str) -> Result<(), Error> {
        let (text, mut notes) = (text.trim_ascii(), Vec::new());
        if text.is_empty() {
            return Ok(());
        } else if let Some(open) = &mut self.open {
            let is_small = text.starts_with(is_small_letter);
            let is_margin = text.len() <= MAX_MARGIN_BYTES
                && !text.ends_with('.')
                && !(is_small && open.is_page_turned);
            if is_margin && open.margin.len() < MAX_MARGIN_LINES {
                open.margin.push((kind, text.into()));
                return Ok(());
            } else if open.is_page_turned
                && kind == Kind::Paragraph
                && (is_small || open.must_go_on)
            {
                (kind, notes) = (Kind::Continuation, std::mem::take(&mut open.margin));
            }
        }
        self.finish()?;
        self.out.push(kind, text)?;
        notes.iter().try_for_each(|it| self.out.push(Kind::Note, &it.1))?;
        let is_prose = matches!(kind, Kind::Paragraph | Kind::ListItem | Kind::Continuation);
        let is_open =
            !text.trim_end_matches(['"', '\'', '”', '’', ')']).ends_with(['.', '!', '?', ':', ';']);
        if is_prose && is_open && notes.is_empty() && text.len() >= MIN_OPEN_BYTES {
            let last = text.rsplit([' ', '\n']).next();
            let must_go_on = LINKS.split(' ').any(|it| Some(it) == last);
            self.open = Some(Open { must_go_on, is_page_turned: false, margin: Vec::new() });
        }
        Ok(())
    }

    /// Writes the blocks that are still held.
    pub(in crate::v2) fn finish(&mut self) -> Result<(), Error> {
        let held = self.open.take().map(|it| it.margin).unwrap_or_default();
        held.iter().try_for_each(|(kind, text)| self.out.push(*kind, text))
    }
}
