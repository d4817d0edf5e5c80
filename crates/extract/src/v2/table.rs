//! Writes a table so that each row can be read and quoted alone: `Lock: Ashby | Opened: 1902 |
//! Closed: 1961`.
//!
//! Finds the columns of each cell, given the spans of those before it.

mod header;
mod line;

use std::{ops::Range, rc::Rc};

use self::header::Headers;
use super::Builder;
use crate::{Error, Kind, Place, canonical::Canonical};

pub(super) use line::{MAX_LINE_CHARS, wrapped};

/// How many rows are seen before the header is chosen.
const SAMPLE: usize = 40;
const MAX_SECTION_BYTES: usize = 100;

#[derive(Default)]
pub(super) struct Table {
    pub(super) rows: Vec<Row>,
    /// Whether the format's first row is usually a header, as a CSV file's is.
    pub(super) expects_header: bool,
}

/// As in HTML, it has no cell where one from an earlier row spans it.
#[derive(Default)]
pub(super) struct Row {
    pub(super) cells: Vec<Cell>,
    pub(super) place: Place,
}

pub(super) struct Cell {
    pub(super) text: Box<str>,
    pub(super) columns: u16,
    pub(super) rows: u32,
    /// Whether the file says so. If it says so of no row, the header is inferred.
    pub(super) is_header: bool,
}

impl Cell {
    pub(super) fn new(text: &str) -> Self {
        Self { text: text.trim_ascii().into(), columns: 1, rows: 1, is_header: false }
    }

    /// Whether it is an amount, which type alone does not make a header.
    pub(super) fn is_amount(&self) -> bool {
        header::is_amount(&self.text)
    }
}

impl Table {
    pub(super) fn write(&self, out: &mut Builder) -> Result<(), Error> {
        let outside = out.place.clone();
        let mut writer = Writer { expects_header: self.expects_header, ..Writer::default() };
        let mut emit = |place: &Place, text: &str| {
            out.place = place.clone();
            out.push(Kind::Row, text)
        };
        self.rows.iter().try_for_each(|row| writer.push(row, &mut emit))?;
        writer.finish(&mut emit)?;
        out.place = outside;
        Ok(())
    }
}

/// Takes the text of each row.
type Emit<'a> = dyn FnMut(&Place, &str) -> Result<(), Error> + 'a;

/// Writes rows as they come, so that a long table is never held whole.
#[derive(Default)]
pub(super) struct Writer {
    expects_header: bool,
    grid: Grid,
    sample: Vec<(Vec<Placed>, Place)>,
    /// None until the sample has been written.
    body: Option<Body>,
}

impl Writer {
    pub(super) fn push(&mut self, row: &Row, emit: &mut Emit) -> Result<(), Error> {
        let cells = self.grid.place(row)?;
        if let Some(body) = &mut self.body {
            return emit(&row.place, &body.text_of(cells));
        } else if !cells.is_empty() || !self.sample.is_empty() {
            self.sample.push((cells, row.place.clone()));
        }
        if self.sample.len() == SAMPLE { self.finish(emit) } else { Ok(()) }
    }

    /// No cell spans from one group of rows into the next.
    pub(super) fn end_group(&mut self) {
        self.grid.end_spans();
    }

    /// Writes the rows that are still held.
    pub(super) fn finish(&mut self, emit: &mut Emit) -> Result<(), Error> {
        if self.body.is_some() {
            return Ok(());
        }
        let sample = std::mem::take(&mut self.sample);
        let filled = || sample.iter().map(|it| &it.0).filter(|it| !it.is_empty());
        let none = Headers::default();
        let rows: Vec<_> = filled().map(|it| line::join_signs(it.clone(), &none)).collect();
        let head = header::find(&rows, self.expects_header);
        let mut body = Body {
            left: rows.iter().map(|row| row[0].columns.start).min().unwrap_or(0),
            second: rows.iter().filter_map(|row| Some(row.get(1)?.columns.start)).min(),
            ..Body::default()
        };
        body.headers = Headers::new(filled().take(head.end).skip(head.start).cloned().collect());
        let mut number = 0;
        for (cells, place) in sample {
            let is_head = number < head.end;
            number += usize::from(!cells.is_empty());
            emit(&place, &if is_head { line::plain(&cells) } else { body.text_of(cells) })?;
        }
        self.body = Some(body);
        Ok(())
    }
}

/// The rows under the header.
#[derive(Default)]
struct Body {
    headers: Headers,
    /// Where the first column starts, and the second.
    left: usize,
    second: Option<usize>,
    /// The name of the group that the rows belong to, such as `Current assets`.
    section: Option<String>,
    has_sections: bool,
    has_values: bool,
    /// Whether the section's rows have bullets, so that it ends with them.
    is_bulleted: bool,
    /// The last row without a bullet, which those with one are details of.
    parent: String,
}

impl Body {
    fn text_of(&mut self, cells: Vec<Placed>) -> String {
        if cells.is_empty() {
            self.section = None;
            return String::new();
        } else if self.headers.renew(&cells, self.left) {
            self.section = None;
            return line::plain(&cells);
        } else if let [only] = &cells[..]
            && only.columns.start == self.left
            && self.stands_alone(only)
        {
            self.parent.clear();
            return only.text.to_string();
        }
        self.has_values = true;
        let first = cells[0].text.get(..5);
        let is_total = first.is_some_and(|it| it.eq_ignore_ascii_case("total"));
        // A total may be of the section or of the whole table, and what follows it is of neither.
        if is_total && !self.headers.is_empty() {
            self.section = None;
        }
        let has_bullet = cells[0].text.starts_with("• ");
        if std::mem::replace(&mut self.is_bulleted, has_bullet) && !has_bullet {
            self.section = None;
        }
        let text = line::labelled(cells, &self.headers);
        let parent = Some(&self.parent).filter(|it| has_bullet && !it.is_empty());
        let full = match parent.or(self.section.as_ref()) {
            Some(section) if !text.is_empty() => format!("{section} | {text}"),
            _ => text.clone(),
        };
        if !has_bullet {
            self.parent = if text.len() <= MAX_SECTION_BYTES { text } else { String::new() };
        }
        full
    }

    /// Whether a row's only cell is no value of the first column. It may then name a section.
    fn stands_alone(&mut self, cell: &Placed) -> bool {
        self.is_bulleted = false;
        if self.headers.renew_corner(cell) {
            self.section = None;
            return true;
        }
        let is_across = self.second.is_some_and(|second| cell.columns.end > second);
        let is_announced = cell.text.ends_with(':') || cell.is_header && is_across;
        // Under a row of values, a line across is as likely to be a remark on that row.
        let opens_rows = !self.headers.is_empty() && (self.has_sections || !self.has_values);
        let is_name = cell.text.len() <= MAX_SECTION_BYTES
            && !cell.text.ends_with('.')
            && !cell.text.starts_with('(');
        if is_name && self.second.is_some() && (is_announced || is_across && opens_rows) {
            self.section = Some(cell.text.trim_end_matches(':').to_owned());
            self.has_sections |= !self.has_values;
        } else if !is_across || is_name {
            self.section = None;
        }
        is_across || is_announced
    }
}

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

    fn end_spans(&mut self) {
        self.above.clear();
    }
}
