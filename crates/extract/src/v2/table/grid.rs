//! Finds the columns of each cell, given the spans of those before it.

use std::ops::Range;
use std::rc::Rc;

use super::Row;
use crate::Error;
use crate::canonical::Canonical;

const MAX_COLUMNS: usize = 16_384;
/// Spans let a small file ask for a large grid, so each cell written out pays for some repeats.
const REPEATS_PER_CELL: u64 = 50;
const FREE_REPEATS: u64 = 100_000;

/// A cell in one of the rows that it spans.
#[derive(Clone)]
pub(super) struct Placed {
    pub(super) text: Rc<str>,
    pub(super) columns: Range<usize>,
    pub(super) is_header: bool,
}

#[derive(Default)]
pub(super) struct Grid {
    /// The cells that reach into the next row, with how many rows each has left.
    above: Vec<(Placed, u32)>,
    cells: u64,
    repeats: u64,
}

impl Grid {
    /// The row's cells that are not blank, with those that reach into it from above.
    /// A row that adds nothing to those has none.
    pub(super) fn place(&mut self, row: &Row) -> Result<Vec<Placed>, Error> {
        self.cells += 1 + row.cells.len() as u64;
        self.repeats += self.above.len() as u64;
        if self.repeats > FREE_REPEATS + REPEATS_PER_CELL * self.cells {
            return Err(Error::TooComplex("a table with too many merged cells"));
        }
        let mut spanning = std::mem::take(&mut self.above).into_iter().peekable();
        let (mut placed, mut column, mut is_blank) = (Vec::new(), 0, true);
        for cell in &row.cells {
            while let Some(held) = spanning.next_if(|(it, _)| it.columns.start <= column) {
                column = column.max(held.0.columns.end);
                placed.push(held);
            }
            let columns = column..column + usize::from(cell.columns.max(1));
            column = columns.end;
            let mut text = Canonical::default();
            text.push(&cell.text);
            let text = text.finish();
            if text.is_empty() && cell.rows <= 1 {
                continue;
            } else if columns.start >= MAX_COLUMNS {
                return Err(Error::TooComplex("a table with more than 16,384 columns"));
            }
            is_blank &= text.is_empty();
            let (text, is_header) = (text.into(), cell.is_header);
            placed.push((Placed { text, columns, is_header }, cell.rows));
        }
        placed.extend(spanning);
        self.above.extend(placed.iter().filter(|it| it.1 > 1).map(|it| (it.0.clone(), it.1 - 1)));
        Ok(placed
            .into_iter()
            .map(|it| it.0)
            .filter(|it| !is_blank && !it.text.is_empty())
            .collect())
    }

    pub(super) fn end_spans(&mut self) {
        self.above.clear();
    }
}
