//! A table's cells, however they were found, and which lines of them make one row.

use std::ops::Range;

use super::{
    geometry::Rect,
    letters::{self, dangles, is_figure, starts_item, starts_small, starts_with_box},
    pieces::Piece,
};
use crate::{Place, v2::table};

pub(super) struct Table {
    pub(super) rows: Vec<Row>,
    /// How many rows are known to be the header. With none, it is inferred from their words.
    pub(super) head: usize,
    /// Where each column lies across the page.
    pub(super) columns: Vec<Range<f32>>,
}

/// From left to right, without its blank cells.
pub(super) type Row = Vec<Cell>;

#[derive(Clone)]
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) area: Rect,
    pub(super) columns: Range<usize>,
    pub(super) rows: usize,
    pub(super) is_bold: bool,
}

impl Cell {
    pub(super) fn new(piece: &Piece, columns: Range<usize>) -> Self {
        Self {
            text: piece.text.clone(),
            area: piece.area,
            columns,
            rows: 1,
            is_bold: piece.is_bold,
        }
    }

    /// A figure that is no year, and so heads nothing.
    pub(super) fn is_amount(&self) -> bool {
        self.text.len() < 40 && is_figure(&self.text) && table::Cell::new(&self.text).is_amount()
    }

    pub(super) fn extend(&mut self, more: &Self) {
        // A label ends with its line, or an unticked box would take the next option with it.
        if starts_with_box(&more.text) && !self.text.is_empty() {
            self.text.push('\n');
        }
        letters::join(&mut self.text, &more.text);
        self.area = self.area.union(more.area);
        self.columns.end = self.columns.end.max(more.columns.end);
        self.is_bold &= more.is_bold;
    }
}

/// Adds a line to a row, each cell to the one above it.
pub(super) fn merge(row: &mut Row, line: Row) {
    for cell in line {
        let at = row.partition_point(|it| it.columns.end <= cell.columns.start);
        match row.get_mut(at).filter(|it| it.columns.start < cell.columns.end) {
            Some(above) => above.extend(&cell),
            None => row.insert(at, cell),
        }
    }
}

pub(super) fn above<'a>(row: &'a [Cell], cell: &Cell) -> Option<&'a Cell> {
    let at = row.partition_point(|it| it.columns.end <= cell.columns.start);
    row.get(at).filter(|it| it.columns.start < cell.columns.end)
}

/// How many of the line's figures stand under a figure. Figures do not wrap.
pub(super) fn stacked_figures(row: &[Cell], line: &[Cell]) -> usize {
    let is_stacked =
        |it: &&Cell| above(row, it).is_some_and(|it| it.text.len() < 40 && is_figure(&it.text));
    line.iter().filter(|it| is_figure(&it.text)).filter(is_stacked).count()
}

/// Whether the line is more of the row, where no rule says.
pub(super) fn wraps(row: &[Cell], line: &[Cell]) -> bool {
    let bottom = row.iter().map(|it| it.area.bottom).fold(f32::MIN, f32::max);
    let (first, gap) = (&line[0], (line[0].area.top - bottom) / line[0].area.height().max(1.0));
    let runs_on = |it: &Cell| {
        above(row, it).is_some_and(|up| {
            starts_small(&it.text)
                && (!starts_small(&up.text) || up.area.width() > 9.0 * it.area.height())
                || dangles(&up.text)
        })
    };
    let is_partial = line.len() < row.len() || row.len() == 1;
    gap < 0.6
        && stacked_figures(row, line) == 0
        && (gap < -0.2
            || first.columns.start > row[0].columns.start && (is_partial || runs_on(first))
            || runs_on(first)
                && !starts_item(&first.text)
                && (is_partial || line.iter().all(runs_on)))
}

/// Whether a row in the midst of a table names the figures under it anew.
fn heads(row: &[Cell], next: &[Cell]) -> bool {
    let names = || row.iter().filter(|it| it.columns.start > 0);
    let is_name = |it: &Cell| {
        !it.is_amount() && it.text.len() > 3 && above(next, it).is_some_and(Cell::is_amount)
    };
    names().count() > 1
        && names().all(is_name)
        && row.iter().all(|it| it.is_bold || row[0].columns.start > next[0].columns.start)
        && row.windows(2).all(|it| it[0].text != it[1].text)
}

impl Table {
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flatten().map(|it| &*it.text)
    }

    /// Whether this is more of the table before it, and needs that one's header.
    pub(super) fn continues(&self, first: &Self, is_overleaf: bool) -> bool {
        let mut pairs = self.columns.iter().zip(&first.columns);
        let [top, first_top] = [self, first].map(|it| it.texts().take(2));
        let mut amounts =
            self.rows.iter().filter(|it| it.len() > 1).map(|it| it.iter().any(Cell::is_amount));
        self.head == 0
            && (amounts.next() == Some(true) || is_overleaf && !amounts.any(|it| it))
            && top.ne(first_top)
            && self.columns.len() == first.columns.len()
            && pairs.all(|(one, other)| one.start < other.end && other.start < one.end)
    }

    /// The rows as HTML would list them, with blank cells and without those spanned from above.
    pub(super) fn rows(&self, page: u32, spell: impl Fn(&str) -> String) -> Vec<table::Row> {
        let mut held_until = vec![0; self.columns.len()];
        let mut rows = Vec::new();
        for (number, row) in self.rows.iter().enumerate() {
            let (mut cells, mut column) = (Vec::new(), 0);
            let is_header =
                number < self.head || self.rows.get(number + 1).is_some_and(|it| heads(row, it));
            for cell in row {
                let is_free = |at: &usize| held_until.get(*at).is_none_or(|it| *it <= number);
                let start = column.max(cell.columns.start);
                let blank = (column..start).filter(is_free).count();
                cells.extend(std::iter::repeat_with(|| table::Cell::new("")).take(blank));
                column = cell.columns.end.max(start + 1);
                held_until
                    .iter_mut()
                    .take(column)
                    .skip(start)
                    .for_each(|it| *it = number + cell.rows);
                cells.push(table::Cell {
                    columns: (column - start) as u16,
                    rows: cell.rows as u32,
                    is_header,
                    ..table::Cell::new(&spell(&cell.text))
                });
            }
            rows.push(table::Row { cells, place: Place { page: Some(page), ..Place::default() } });
        }
        rows
    }
}
