//! Cells at their coordinates, with the merged ranges and hidden columns that lie over them.

use std::ops::Range;

use super::Budget;
use super::ticks::{LONE_TICKED, LONE_UNTICKED};
use crate::v2::Builder;
use crate::v2::table::{self, Table};
use crate::{Error, Place};

pub(super) const MAX_COLUMNS: u32 = 16_384;

pub(super) struct Grid<'a> {
    budget: &'a Budget,
    /// None is empty but the last.
    rows: Vec<Row>,
    merges: Vec<(Range<u32>, Range<u32>)>,
    is_column_hidden: Vec<bool>,
}

pub(super) struct Row {
    pub(super) number: u32,
    pub(super) cells: Vec<Cell>,
    pub(super) follows_blank: bool,
    is_hidden: bool,
}

#[derive(Clone)]
pub(super) struct Cell {
    pub(super) text: Box<str>,
    pub(super) columns: Range<u16>,
    pub(super) emphasis: Emphasis,
    is_merged: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Emphasis {
    None,
    Bold,
    /// The file says that the cell is one.
    Header,
}

impl<'a> Grid<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        Self { budget, rows: vec![], merges: vec![], is_column_hidden: vec![] }
    }

    pub(super) fn start_row(&mut self, number: u32, is_hidden: bool) -> Result<(), Error> {
        if self.rows.pop_if(|row| row.cells.is_empty()).is_none() {
            self.budget.charge(128)?;
            self.rows.last_mut().into_iter().for_each(|row| row.cells.shrink_to_fit());
        }
        let follows_blank = self.rows.last().is_some_and(|it| number.abs_diff(it.number) > 1);
        self.rows.push(Row { number, cells: vec![], follows_blank, is_hidden });
        Ok(())
    }

    /// Adds a cell to the last row, unless it is blank. Columns count from 0.
    pub(super) fn add(&mut self, column: u32, text: &str, emphasis: Emphasis) -> Result<(), Error> {
        let text = text.trim_matches([' ', '\t', '\r', '\n', '\u{a0}']);
        let Some(row) = self.rows.last_mut().filter(|_| !text.is_empty()) else { return Ok(()) };
        if column >= MAX_COLUMNS {
            return Err(Error::TooComplex("a table with more than 16,384 columns"));
        }
        let columns = column as u16..column as u16 + 1;
        // A gap before a cell becomes a cell of its own in the table.
        let follows_gap = row.cells.last().map_or(0, |it| it.columns.end) < columns.start;
        self.budget.charge(cost(text) + if follows_gap { 24 } else { 0 })?;
        row.cells.push(Cell { text: on_one_line(text), columns, emphasis, is_merged: false });
        Ok(())
    }

    pub(super) fn merge(&mut self, rows: Range<u32>, columns: Range<u32>) -> Result<(), Error> {
        let columns = columns.start..columns.end.min(MAX_COLUMNS);
        if !rows.is_empty() && !columns.is_empty() && (rows.len() > 1 || columns.len() > 1) {
            self.budget.charge(64)?;
            self.merges.push((rows, columns));
        }
        Ok(())
    }

    pub(super) fn hide_columns(&mut self, columns: Range<u32>) -> Result<(), Error> {
        self.budget.charge(MAX_COLUMNS as usize / 8)?;
        self.is_column_hidden.resize(MAX_COLUMNS as usize, false);
        let end = columns.end.min(MAX_COLUMNS) as usize;
        self.is_column_hidden[end.min(columns.start as usize)..end].fill(true);
        Ok(())
    }

    /// How many rows have text, and the most cells that one has.
    pub(super) fn size(&self) -> (usize, usize) {
        let widths = self.rows.iter().map(|row| row.cells.len()).filter(|&it| it > 0);
        (widths.clone().count(), widths.max().unwrap_or(0))
    }

    /// Writes it as one table, whose header may be known by being bold.
    pub(super) fn write(self, out: &mut Builder) -> Result<(), Error> {
        let rows = self.into_rows()?;
        let expects_header = rows.iter().find(|it| it.cells.len() > 1).is_some_and(Row::is_bold);
        let place = out.place.clone();
        write_table(rows, expects_header, |_| place.clone(), out)
    }

    /// The rows that a reader sees. A cell that spans several is in each of them.
    pub(super) fn into_rows(mut self) -> Result<Vec<Row>, Error> {
        self.rows.sort_by_key(|row| row.number);
        // What floats over a sheet is added after its rows.
        self.rows.dedup_by(|later, row| {
            let is_same = later.number == row.number;
            if is_same {
                row.cells.append(&mut later.cells);
            }
            is_same
        });
        self.rows.iter_mut().for_each(|row| row.cells.sort_by_key(|it| it.columns.start));
        self.spread_merges()?;
        let mut visible_before = vec![0];
        for &is_hidden in &self.is_column_hidden {
            visible_before.push(visible_before[visible_before.len() - 1] + u16::from(!is_hidden));
        }
        let shown = |column: u16| visible_before.get(usize::from(column)).map_or(column, |it| *it);
        let mut follows_blank = false;
        self.rows.retain_mut(|row| {
            row.cells.sort_by_key(|it| (it.columns.start, !it.is_merged));
            let mut covered = 0;
            row.cells.retain_mut(|cell| {
                let is_covered = cell.columns.start < covered;
                covered = covered.max(cell.columns.end);
                cell.columns = shown(cell.columns.start)..shown(cell.columns.end);
                !is_covered && !cell.columns.is_empty() && !cell.text.is_empty()
            });
            label_boxes(&mut row.cells);
            let is_shown = !row.is_hidden && !row.cells.is_empty();
            row.follows_blank |= follows_blank;
            follows_blank = row.follows_blank && !is_shown;
            is_shown
        });
        Ok(self.rows)
    }

    fn spread_merges(&mut self) -> Result<(), Error> {
        let mut spread = Vec::new();
        for (rows, columns) in std::mem::take(&mut self.merges) {
            let index = |number| self.rows.partition_point(|row| row.number < number);
            let (first, end) = (index(rows.start), index(rows.end));
            let columns = columns.start as u16..columns.end as u16;
            let origin =
                self.rows.get(first).filter(|row| row.number == rows.start).and_then(|row| {
                    let found =
                        row.cells.binary_search_by_key(&columns.start, |it| it.columns.start);
                    found.ok().map(|index| &row.cells[index])
                });
            let (text, emphasis) =
                origin.map_or(("", Emphasis::None), |it| (&it.text, it.emphasis));
            self.budget.charge((cost(text) + 24).saturating_mul(end - first + 1))?;
            spread
                .push((first..end, Cell { text: text.into(), columns, emphasis, is_merged: true }));
        }
        for (rows, cell) in spread {
            self.rows[rows].iter_mut().for_each(|row| row.cells.push(cell.clone()));
        }
        Ok(())
    }
}

impl Row {
    pub(super) fn is_bold(&self) -> bool {
        self.cells.iter().all(|it| it.emphasis != Emphasis::None)
    }
}

/// `place` gives the place of a row by its number.
pub(super) fn write_table(
    rows: Vec<Row>,
    expects_header: bool,
    place: impl Fn(u32) -> Place,
    out: &mut Builder,
) -> Result<(), Error> {
    let left = rows.iter().map(|row| row.cells[0].columns.start).min().unwrap_or(0);
    let convert = |row: Row| {
        let (mut cells, mut column) = (Vec::with_capacity(row.cells.len()), left);
        for Cell { text, columns, emphasis, .. } in row.cells {
            if columns.start > column {
                cells.push(table::Cell { columns: columns.start - column, ..table::Cell::new("") });
            }
            column = columns.end;
            let (columns, is_header) = (columns.len() as u16, emphasis == Emphasis::Header);
            cells.push(table::Cell { text, columns, is_header, ..table::Cell::new("") });
        }
        cells.shrink_to_fit();
        table::Row { cells, place: place(row.number) }
    };
    Table { rows: rows.into_iter().map(convert).collect(), expects_header }.write(out)
}

fn cost(text: &str) -> usize {
    48 + text.len().max(8)
}

/// Two numbers on two lines must not read as one number with a space in it.
fn on_one_line(text: &str) -> Box<str> {
    if !text.contains('\n') && !text.contains('\r') {
        return text.into();
    }
    let is_digit = |it: char| it.is_ascii_digit();
    let mut joined = String::with_capacity(text.len());
    for line in text.split(['\n', '\r']).map(str::trim_ascii).filter(|it| !it.is_empty()) {
        if !joined.is_empty() {
            joined.push_str(if joined.ends_with(is_digit) && line.starts_with(is_digit) {
                "; "
            } else {
                " "
            });
        }
        joined.push_str(line);
    }
    joined.into()
}

/// Joins each box that has a cell to itself with its label, and drops the unticked ones.
fn label_boxes(cells: &mut Vec<Cell>) {
    let is_box = |cell: &Cell| [LONE_TICKED, LONE_UNTICKED].contains(&&*cell.text);
    let boxes = cells.iter().filter(|it| is_box(it)).count();
    if boxes == 0 {
        return;
    }
    let is_ticked = cells.iter().any(|it| &*it.text == LONE_TICKED);
    let is_paired =
        |side| cells.len() == 2 * boxes && cells.iter().skip(side).step_by(2).all(is_box);
    if let Some(side) = [0, 1].into_iter().find(|&side| is_paired(side)) {
        for pair in cells.chunks_mut(2) {
            let is_ticked = &*std::mem::take(&mut pair[side].text) == LONE_TICKED;
            let label = &mut pair[1 - side].text;
            *label = if is_ticked { format!("{LONE_TICKED} {label}").into() } else { "".into() };
        }
        cells.retain(|it| !it.text.is_empty());
    } else if is_ticked {
        // The columns' headers are the labels.
        cells.retain(|it| &*it.text != LONE_UNTICKED);
    } else if is_box(&cells[0]) || cells.iter().filter(|it| has_letters(it)).count() <= 1 {
        cells.clear();
    } else {
        cells.retain(|it| !is_box(it));
    }
}

fn has_letters(cell: &Cell) -> bool {
    cell.text.contains(|it: char| it.is_ascii_alphabetic() || !it.is_ascii())
}
