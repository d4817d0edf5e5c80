//! Finds the tables in a sheet, which may hold several with titles and notes between them.

use super::flow::Flow;
use super::grid::{Cell, Grid, Row, write_table};
use crate::v2::Builder;
use crate::{Error, Kind, Place};

/// How far down a header is looked for under lines such as `Prepared by | Ann`.
const MAX_PREAMBLE_ROWS: usize = 10;

/// Writes a sheet of a workbook, and then the shapes that float over it.
pub(super) fn write_named(
    name: &str,
    grid: Grid,
    shapes: Flow,
    out: &mut Builder,
) -> Result<(), Error> {
    let rows = grid.into_rows()?;
    if !rows.is_empty() || !shapes.is_empty() {
        let is_first = out.place.sheet.is_none();
        out.place.sheet = crate::canonical::title([name]).map(Into::into);
        // A name such as `2023` may be all that tells two sheets apart.
        if !is_first || name != "Sheet1" {
            out.push(Kind::Heading(2), name)?;
        }
    }
    write(rows, out)?;
    shapes.finish(out)
}

pub(super) fn write(mut rows: Vec<Row>, out: &mut Builder) -> Result<(), Error> {
    let sheet = out.place.sheet.clone();
    let lengths = table_lengths(&mut rows);
    let mut rows = rows.into_iter();
    for length in lengths {
        let mut table: Vec<Row> = rows.by_ref().take(length).collect();
        widen_groups(&mut table);
        let expects_header = !is_list_of_facts(&table);
        let place = |row| Place { sheet: sheet.clone(), row: Some(row), ..Place::default() };
        write_table(table, expects_header, place, out)?;
    }
    Ok(())
}

/// Blank rows also part the groups of one table, so a new table needs a header of its own.
fn table_lengths(rows: &mut [Row]) -> Vec<usize> {
    let (mut lengths, mut width) = (vec![0], 0);
    let mut last_cells: Vec<(u16, bool)> = Vec::new();
    let mut left = u16::MAX;
    for mut section in rows.chunk_by_mut(|_, next| !next.follows_blank) {
        if let Some(length) = preamble_length(section).filter(|_| width <= 2) {
            *lengths.last_mut().expect("never empty") += length;
            lengths.push(0);
            (section, width) = (&mut section[length..], 0);
        }
        let own_width = section.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if own_width == 1 && width > 1 {
            // A note or a title is no value of the first column.
            let cells = section.iter_mut().map(|row| &mut row.cells[0]);
            for cell in cells.filter(|it| it.columns.start <= left || !is_figure(it)) {
                cell.columns = left..left + 2;
            }
        } else if starts_table(section, width, &last_cells) {
            lengths.push(0);
            (width, left) = (0, u16::MAX);
        }
        *lengths.last_mut().expect("never empty") += section.len();
        width = width.max(own_width);
        left = section.iter().map(|row| row.cells[0].columns.start).fold(left, u16::min);
        if let Some(row) = section.iter().rfind(|row| row.cells.len() > 1) {
            last_cells = columns_of(row);
        }
    }
    lengths
}

fn starts_table(section: &[Row], width_above: usize, above: &[(u16, bool)]) -> bool {
    let mut rows = section.iter().filter(|row| row.cells.len() > 1);
    let Some(first) = rows.next() else { return false };
    let below = rows.next().map(columns_of).unwrap_or_default();
    let heads_figures = |cell: &Cell| {
        let key = (cell.columns.start, true);
        cell.text.len() > 3 && [above, &below].iter().any(|row| row.binary_search(&key).is_ok())
    };
    let is_apart = above.last().is_some_and(|it| it.0 < first.cells[0].columns.start);
    width_above <= 1
        || is_apart
        || has_only_names(first)
            && (first.is_bold()
                || first.cells.len() > width_above
                || !below.is_empty() && first.cells.iter().any(heads_figures))
}

/// The narrow rows above a header that is much wider, if one of them could pass for a header.
fn preamble_length(section: &[Row]) -> Option<usize> {
    let header = section.iter().take(MAX_PREAMBLE_ROWS).position(|row| row.cells.len() > 2)?;
    let is_fact = |row: &Row| {
        matches!(&row.cells[..], [name, value]
            if name.columns.len() == 1 && name.columns.end == value.columns.start
                && value.columns.len() == 1)
    };
    (has_only_names(&section[header]) && section[..header].iter().any(is_fact)).then_some(header)
}

/// The name of a group of columns is often typed over the first or the last of them, with no merge.
fn widen_groups(table: &mut [Row]) {
    let top = table.iter().position(|row| row.cells.len() > 1).unwrap_or(0);
    let [groups, members, values, ..] = &mut table[top..] else { return };
    let start = |cell: &Cell| cell.columns.start;
    let (first, last) = (start(&members.cells[0]), &members.cells[members.cells.len() - 1].columns);
    let from = groups.cells.partition_point(|it| start(it) < first);
    let names = &mut groups.cells[from..];
    let has_blank_corner = start(&values.cells[0]) < first;
    let is_header = (has_blank_corner || values.cells.iter().any(is_figure))
        && (1..members.cells.len()).contains(&names.len())
        && names.iter().all(|it| it.columns.len() == 1 && it.columns.end <= last.end)
        && !members.follows_blank
        && has_only_names(members);
    if is_header && start(&names[0]) == first {
        let mut end = last.end;
        for name in names.iter_mut().rev() {
            (name.columns.end, end) = (end, name.columns.start);
        }
    } else if is_header && names[names.len() - 1].columns == *last {
        let mut start = first;
        for name in names {
            (name.columns.start, start) = (start, name.columns.end);
        }
    }
}

/// Two plain columns whose second mixes words and figures are names and their values.
fn is_list_of_facts(table: &[Row]) -> bool {
    let mut pairs = table.iter().filter(|row| row.cells.len() > 1);
    let has_plain_top = pairs.next().is_some_and(|row| !row.is_bold());
    let (figures, all) = (pairs.clone().filter(|row| is_figure(&row.cells[1])), pairs.count());
    has_plain_top
        && table.iter().all(|row| row.cells.len() <= 2)
        && all < 30
        && (1..=all * 2 / 3).contains(&figures.count())
}

/// Years count as names where they follow each other.
fn has_only_names(row: &Row) -> bool {
    let figures = row.cells.iter().filter(|it| is_figure(it));
    let year = |cell: &Cell| cell.text.parse().ok().filter(|it: &u16| (1900..2100).contains(it));
    let Some(years) = figures.map(year).collect::<Option<Vec<_>>>() else { return false };
    years.len() != 1 && years.windows(2).all(|it| it[0].abs_diff(it[1]) == 1)
}

/// Each cell's column, and whether it holds a figure.
fn columns_of(row: &Row) -> Vec<(u16, bool)> {
    row.cells.iter().map(|it| (it.columns.start, is_figure(it))).collect()
}

fn is_figure(cell: &Cell) -> bool {
    cell.text.contains(|it: char| it.is_ascii_digit())
        && cell.text.chars().all(|it| it.is_ascii_digit() || " .,%()+-/:$£€¥−".contains(it))
}
