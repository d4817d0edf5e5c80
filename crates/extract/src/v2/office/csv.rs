//! CSV and TSV, as spreadsheets save them. Rows are numbered as a spreadsheet would number them.

use std::collections::BTreeMap;

use ::csv::{Reader, ReaderBuilder, StringRecord};

use super::grid::{Emphasis, Grid};
use super::{Budget, sheet, ticks};
use crate::Error;
use crate::v2::Builder;

const SAMPLE_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 100;
/// Blank cells cost nothing in the grid, but the parser holds a row's.
const MAX_SEPARATORS: usize = 8_000_000;

/// `usual` is the separator that the file's type stands for.
pub(in crate::v2) fn read(source: &str, usual: u8, out: &mut Builder) -> Result<(), Error> {
    let format = if usual == b'\t' { "TSV" } else { "CSV" };
    if source.contains('\0') {
        return Err(Error::unreadable(format, "it is not UTF-8 text; save it as CSV UTF-8"));
    } else if source.contains(char::REPLACEMENT_CHARACTER) {
        out.note_unread("some characters are not UTF-8; save it as CSV UTF-8");
    }
    let (separator, source) =
        stated_separator(source).unwrap_or_else(|| (likely_separator(source, usual), source));
    if source.bytes().filter(|&it| it == separator).count() > MAX_SEPARATORS {
        return Err(Error::TooComplex("more than 8 million cells"));
    }
    // Programs that write tabs seldom quote, so there a stray quotation mark is only text.
    let is_quoted = separator != b'\t' || quotes_whole_cells(source);
    let (mut reader, mut record) = (reader(source, separator, is_quoted), StringRecord::new());
    let (budget, mut number, mut start) = (Budget::default(), 0, 0);
    let mut grid = Grid::new(&budget);
    while reader.read_record(&mut record).map_err(|error| Error::unreadable(format, error))? {
        let end = reader.position().byte() as usize;
        number += 1 + blank_lines_at(source, start);
        if end == source.len() && is_quoted && ends_inside_quotes(&source[start..], &record) {
            let cause = format!("a quotation mark in row {number} is never closed");
            return Err(Error::unreadable(format, cause));
        }
        grid.start_row(number, false)?;
        for (column, text) in (0..).zip(&record) {
            // A formula of one string keeps a spreadsheet from dropping leading zeros.
            let shown = text.strip_prefix("=\"").and_then(|it| it.strip_suffix('"'));
            grid.add(column, &ticks::resolve(shown.unwrap_or(text)), Emphasis::None)?;
        }
        start = end;
    }
    drop((reader, record));
    sheet::write(grid.into_rows()?, out)
}

fn reader(source: &str, separator: u8, is_quoted: bool) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).quoting(is_quoted).has_headers(false).flexible(true);
    builder.from_reader(source.as_bytes())
}

/// Excel's first line `sep=;`, and what follows it.
fn stated_separator(source: &str) -> Option<(u8, &str)> {
    let (line, rest) = source.split_once(['\n', '\r'])?;
    let [start @ .., separator] = line.trim_matches('"').as_bytes() else { return None };
    start.eq_ignore_ascii_case(b"sep=").then(|| (*separator, rest.trim_start_matches('\n')))
}

/// The one that cuts the most rows into the same number of cells.
fn likely_separator(source: &str, usual: u8) -> u8 {
    let sample = &source[..source.floor_char_boundary(SAMPLE_BYTES)];
    let score = |&separator: &u8| {
        let (mut rows_by_width, mut rows) = (BTreeMap::new(), 0);
        for record in reader(sample, separator, true).records().take(SAMPLE_ROWS).flatten() {
            *rows_by_width.entry(record.len()).or_insert(0) += 1;
            rows += 1;
        }
        let even = rows_by_width.range(2..).map(|(_, &rows)| rows).max().unwrap_or(0);
        let cut = rows - rows_by_width.get(&1).unwrap_or(&0);
        // One that cuts few rows is part of the text, unless it is the usual one.
        if separator == usual || cut * 2 > rows { (even + cut, cut > 0) } else { (0, false) }
    };
    // The last wins a tie: commas are often in the text, and tabs hardly ever.
    let best = [b'|', b',', b';', b'\t'].into_iter().max_by_key(score);
    best.filter(|it| score(it).1).unwrap_or(usual)
}

/// Whether every cell that starts with a quotation mark also ends with one.
fn quotes_whole_cells(source: &str) -> bool {
    let mut is_open = false;
    for piece in source.split(['\t', '\n', '\r']).filter(|it| it.contains('"')) {
        if is_open || piece.starts_with('"') {
            is_open ^= piece.matches('"').count() % 2 == 1;
            if !is_open && !piece.ends_with('"') {
                return false;
            }
        }
    }
    !is_open
}

/// The parser passes over blank lines, and may stop between a `\r` and its `\n`.
fn blank_lines_at(source: &str, start: usize) -> u32 {
    let rest = &source[start..];
    let breaks = &rest[..rest.len() - rest.trim_start_matches(['\r', '\n']).len()];
    let breaks = if source[..start].ends_with('\r') {
        breaks.strip_prefix('\n').unwrap_or(breaks)
    } else {
        breaks
    };
    (breaks.len() - breaks.matches("\r\n").count()) as u32
}

/// The parser takes all the rows after a quotation mark that is never closed for one cell.
fn ends_inside_quotes(row: &str, record: &StringRecord) -> bool {
    let last = record.iter().next_back().unwrap_or_default();
    last.trim_ascii_end().contains(['\n', '\r']) && row.matches('"').count() % 2 == 1
}
