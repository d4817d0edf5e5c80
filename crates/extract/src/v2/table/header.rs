//! Which rows are a table's header, and what they say of each column.

use std::ops::Range;

use super::{Placed, line::tick};

const MAX_ROWS: usize = 5;
const MAX_HEADER_BYTES: usize = 200;
/// A cell under more headers than this is a value of none.
const MAX_SPANNED: usize = 8;

/// The header's rows, from the top down.
#[derive(Default)]
pub(super) struct Headers {
    rows: Vec<Vec<Placed>>,
    is_renewing: bool,
}

impl Headers {
    pub(super) fn new(rows: Vec<Vec<Placed>>) -> Self {
        Self { rows, is_renewing: false }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// What stands over `columns`, as in `Revenue, 2024`.
    pub(super) fn label(&self, columns: &Range<usize>) -> String {
        let mut parts = Vec::new();
        for row in &self.rows {
            let from = &row[row.partition_point(|it| it.columns.end <= columns.start)..];
            let over = from.iter().take_while(|it| it.columns.start < columns.end);
            let names: Vec<_> = over
                .take(MAX_SPANNED + 1)
                .map(|it| {
                    it.text[..it.text.floor_char_boundary(MAX_HEADER_BYTES)]
                        .trim_end_matches([':', ','])
                })
                .collect();
            if (1..=MAX_SPANNED).contains(&names.len()) {
                parts.push(names.join(" / "));
            }
        }
        parts.dedup();
        parts.join(", ")
    }

    /// A balance sheet has `ASSETS` in its corner, and `LIABILITIES` in a row further down.
    pub(super) fn renew_corner(&mut self, cell: &Placed) -> bool {
        let is_capitals = |text: &str| {
            text.bytes().filter(u8::is_ascii_uppercase).count() > 3
                && !text.contains(|it: char| it.is_ascii_lowercase())
        };
        let Some([corner, periods @ ..]) = self.rows.last_mut().map(Vec::as_mut_slice) else {
            return false;
        };
        let is_alike = corner.columns.start == cell.columns.start
            && (1..=MAX_SPANNED).contains(&periods.len())
            && corner.text.len().max(cell.text.len()) <= MAX_HEADER_BYTES
            && is_capitals(&corner.text)
            && is_capitals(&cell.text)
            && periods.iter().all(|it| it.text.rsplit(' ').next().is_some_and(is_year));
        if is_alike {
            corner.text = cell.text.clone();
        }
        is_alike
    }

    /// Takes `row` as the header of the rows under it, if it is one, as where a table goes on to
    /// another year.
    pub(super) fn renew(&mut self, row: &[Placed], left: usize) -> bool {
        let was_renewing = std::mem::take(&mut self.is_renewing);
        let is_marked = row.len() > 1 && row.iter().all(|it| it.is_header);
        let is_period = |row: &[Placed]| {
            row[0].columns.start > left && row.iter().any(|it| it.text.split(' ').any(is_year))
        };
        if self.is_empty() || !(is_marked || row[0].columns.start > left) || !reads_as_header(row) {
            return false;
        }
        let is_alike = |old: &[Placed]| {
            old.len() == row.len()
                && old.iter().zip(row).all(|(old, new)| old.columns == new.columns)
                && (is_marked || is_period(row) && is_period(old))
        };
        if let Some(alike) = self.rows.iter().rposition(|old| is_alike(old)) {
            self.rows[alike] = row.to_vec();
        } else if !is_marked {
            return false;
        } else {
            self.rows.truncate(if was_renewing { MAX_ROWS - 1 } else { 0 });
            self.rows.push(row.to_vec());
            self.is_renewing = true;
        }
        true
    }
}

/// The header among a table's first rows, none of which is empty. Rows of one cell above it are
/// the table's title.
pub(super) fn find(rows: &[Vec<Placed>], is_expected: bool) -> Range<usize> {
    let left = rows.iter().map(|row| row[0].columns.start).min().unwrap_or(0);
    let is_title = |row: &[Placed]| row.len() == 1 && row[0].columns.start == left;
    let Some(start) = rows.iter().position(|row| !is_title(row)) else { return 0..0 };
    let (rows, first) = (&rows[start..], &rows[start]);
    // However boldly it is set, a row with a box is an answer. In a wide table, a box in the corner
    // selects every row.
    if first.iter().skip(usize::from(first.len() > 2)).any(|it| tick(&it.text).is_some()) {
        return 0..0;
    }
    // The corner is often an ordinary cell.
    let is_marked = |row: &[Placed]| {
        !is_title(row) && row.iter().all(|it| it.is_header || it.columns.start == left)
    };
    let marked = rows.iter().take_while(|row| is_marked(row)).count();
    // Where every row is marked, the marks are only a style.
    let mut count = if marked > MAX_ROWS || marked == rows.len() { 1 } else { marked.max(1) };
    while count < MAX_ROWS.min(rows.len() - 1)
        && !is_title(&rows[count])
        && (marked == 0 || !rows[count][0].is_header)
        && continues(&rows[count - 1], &rows[count], left, marked > 0)
    {
        count += 1;
    }
    let is_header = if marked > 0 {
        true
    } else if first.iter().any(|it| it.is_header) {
        // A row that has a header of its own heads the others only if it names years.
        first.len() > 2
            && first[1..].iter().all(|it| is_year(&it.text))
            && !is_data(first, &rows[1..])
    } else {
        let (last, body) = (&rows[count - 1], &rows[count..]);
        // Two columns of words are as likely to be names and their values.
        let heads_figures = |it: &Placed| {
            !is_figure(&it.text) && under(it, body).count() > 1 && under(it, body).all(is_figure)
        };
        let is_likely = first[0].columns.start > left
            || body.iter().any(|row| row.len() > 2)
            || last.iter().any(heads_figures);
        reads_as_header(first)
            && !body.is_empty()
            && (is_expected || is_likely && !is_data(last, body))
    };
    if is_header { start..start + count } else { 0..0 }
}

/// Whether `next` is more of the header that has reached `row`.
fn continues(row: &[Placed], next: &[Placed], left: usize, is_marked: bool) -> bool {
    // A cell over several columns names a group, whose members are in the next row.
    let is_group = |it: &Placed| {
        let first = next.partition_point(|below| below.columns.start < it.columns.start);
        next.get(first + 1).is_some_and(|second| second.columns.start < it.columns.end)
    };
    let is_open = |row: &[Placed]| row[0].columns.start > left || row[0].text.starts_with("(");
    let names_periods = next[1..].iter().all(|it| it.text.split(' ').any(is_year));
    reads_as_header(next)
        && (is_open(row) && is_open(next)
            || row.iter().any(is_group) && (!is_marked || is_open(row) && names_periods))
}

/// Whether `row` is like the rows under it, and so one of them.
fn is_data(row: &[Placed], body: &[Vec<Placed>]) -> bool {
    let shape = |text: &str| -> Vec<u8> {
        let mut shape: Vec<_> = text.bytes().take(MAX_HEADER_BYTES).collect();
        shape.iter_mut().filter(|it| it.is_ascii_digit()).for_each(|it| *it = b'0');
        shape
    };
    row.iter().any(|cell| {
        let is_alike = |below: &str| match is_year(&cell.text) {
            true => is_year(below),
            false => shape(below) == shape(&cell.text),
        };
        under(cell, body).filter(|it| is_alike(it)).count() * 2 > under(cell, body).count()
    })
}

fn under<'a>(cell: &'a Placed, body: &'a [Vec<Placed>]) -> impl Iterator<Item = &'a str> {
    body.iter().filter_map(|row| {
        let below = row.get(row.partition_point(|it| it.columns.end <= cell.columns.start))?;
        (below.columns.start < cell.columns.end).then_some(&*below.text)
    })
}

/// Headers are short, and their only figures are years and dates.
fn reads_as_header(row: &[Placed]) -> bool {
    row.iter().map(|it| &*it.text).all(|text| {
        text.len() <= MAX_HEADER_BYTES
            && !text.ends_with(':')
            && !is_amount(text)
            && tick(text).is_none()
            && !matches!(text, "•" | "●" | "·" | "▪")
    })
}

pub(super) fn is_amount(text: &str) -> bool {
    let is_span = || {
        let (first, second) = text.split_once(['/', '-'])?;
        Some(is_year(first) && (is_year(second) || second.len() == 2))
    };
    is_figure(text)
        && !is_year(text)
        && is_span() != Some(true)
        && crate::v2::date::iso_day(text).is_none()
}

pub(super) fn is_figure(text: &str) -> bool {
    text.chars().all(|it| it.is_ascii_digit() || " .,%()+-/:$£€¥\u{2212}".contains(it))
        && text.contains(|it: char| it.is_ascii_digit())
}

fn is_year(text: &str) -> bool {
    text.len() == 4 && text.parse().is_ok_and(|year: u16| (1700..2100).contains(&year))
}
