//! Hands a page's tables to the table writer, unless they only lay the page out.

use scraper::node::Element;

use super::flow::Flow;
use super::names::has_token;
use super::survey::{Count, Measured, Role};
use super::tree::ElementRef;
use crate::Error;
use crate::v1::html::attribute;
use crate::v2::table::{Cell, Row, Writer};

/// Each table copies the text of those inside it, so deeper ones are read as plain text.
const MAX_DEPTH: usize = 3;

pub(super) fn is_layout(it: &Measured) -> bool {
    let (inside, largest) = (&it.inside, it.largest_cell);
    let is_mostly_one_cell = largest * 2 > inside[Count::Text];
    let own_cells = |name: &'static str| {
        let rows = it.node.child_elements().flat_map(|group| group.child_elements());
        rows.flat_map(|row| row.child_elements()).filter(move |it| it.value().name() == name)
    };
    let has_head = it.node.child_elements().any(|it| it.value().name() == "thead");
    // Tables set side by side, under one title.
    let holds_table = |it: ElementRef| it.child_elements().any(|it| it.value().name() == "table");
    if !has_head
        && own_cells("th").count() == 1
        && inside[Count::Tables] > 1
        && own_cells("td").all(holds_table)
    {
        return true;
    } else if has_head || own_cells("th").next().is_some() {
        return inside[Count::Titles] > 0 && is_mostly_one_cell;
    }
    inside[Count::Titles] > 0
        || inside[Count::Cells] <= inside[Count::Rows]
        || inside[Count::Tables] > 1 && (is_mostly_one_cell || largest > 300)
        || inside[Count::Headings] > 0 && largest > 200
        || is_mostly_one_cell && largest > 1000
        || inside[Count::Rows] == 1
            && largest > 200
            && inside[Count::Paragraphs] > inside[Count::Cells]
        || has_token(it.node.value(), "role", &["presentation", "none"]) && largest > 100
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Table,
    Head,
    Group,
    Row,
    Cell,
}

pub(super) fn has_role(element: &Element) -> bool {
    part_by_role(element).is_some()
}

fn part_by_role(element: &Element) -> Option<Part> {
    match attribute(element, "role")? {
        "table" | "grid" => Some(Part::Table),
        "row" => Some(Part::Row),
        "cell" | "gridcell" | "columnheader" | "rowheader" => Some(Part::Cell),
        _ => None,
    }
}

/// The tables that are open, with none for each that is not read as one.
#[derive(Default)]
pub(super) struct Tables(Vec<Option<Open>>);

#[derive(Default)]
struct Open {
    writer: Writer,
    row: Option<Row>,
    is_in_cell: bool,
    is_in_head: bool,
    /// Whether a cell of this row has text that is not bold.
    is_row_plain: bool,
    /// Bold rows are the header only at the top of a table that marks none.
    is_past_bold_rows: bool,
}

impl Tables {
    pub(super) fn enter(
        &mut self,
        element: &Element,
        role: Option<Role>,
        flow: &mut Flow,
    ) -> Option<Part> {
        let part = match element.name() {
            "table" => Part::Table,
            "thead" => Part::Head,
            "tbody" | "tfoot" => Part::Group,
            "tr" => Part::Row,
            "td" | "th" => Part::Cell,
            _ => part_by_role(element)?,
        };
        if part == Part::Table {
            let is_data =
                role != Some(Role::LayoutTable) && self.0.iter().flatten().count() < MAX_DEPTH;
            self.0.push(is_data.then(Open::default));
            return Some(part);
        }
        let table = self.0.last_mut()?.as_mut().filter(|it| !it.is_in_cell)?;
        match part {
            Part::Head | Part::Group => table.is_in_head = part == Part::Head,
            Part::Row if table.row.is_none() => table.row = Some(Row::default()),
            Part::Cell if table.row.is_some() => {
                table.is_in_cell = true;
                flow.start_cell();
            }
            _ => return None,
        }
        Some(part)
    }

    pub(super) fn leave(
        &mut self,
        part: Part,
        element: &Element,
        flow: &mut Flow,
    ) -> Result<(), Error> {
        if part == Part::Table {
            let Some(mut table) = self.0.pop().flatten() else { return Ok(()) };
            return table.writer.finish(&mut |_, text| flow.write_row(text));
        }
        let Some(Some(table)) = self.0.last_mut() else { return Ok(()) };
        match part {
            Part::Cell => table.end_cell(element, flow),
            Part::Row => return table.end_row(flow),
            _ => table.writer.end_group(),
        }
        Ok(())
    }
}

impl Open {
    fn end_cell(&mut self, element: &Element, flow: &mut Flow) {
        let (text, is_bold) = flow.end_cell();
        let span = |name| {
            let value = attribute(element, name)?.trim_ascii_start();
            value.split(|it: char| !it.is_ascii_digit()).next()?.parse::<u32>().ok()
        };
        let cell = Cell {
            columns: span("colspan").unwrap_or(1).clamp(1, 1000) as u16,
            // Zero means the rest of the group.
            rows: span("rowspan").map_or(1, |rows| if rows == 0 { u32::MAX } else { rows }),
            is_header: self.is_in_head
                || element.name() == "th"
                || has_token(element, "role", &["columnheader", "rowheader"])
                || has_token(element, "scope", &["col", "row"]),
            ..Cell::new(&text)
        };
        self.is_row_plain |= !text.is_empty() && (!is_bold || cell.is_amount());
        self.is_past_bold_rows |= cell.is_header;
        self.is_in_cell = false;
        self.row.get_or_insert_default().cells.push(cell);
    }

    fn end_row(&mut self, flow: &mut Flow) -> Result<(), Error> {
        let mut row = self.row.take().unwrap_or_default();
        if std::mem::take(&mut self.is_row_plain) {
            self.is_past_bold_rows |= row.cells.iter().filter(|it| !it.text.is_empty()).count() > 1;
        } else if !self.is_past_bold_rows {
            row.cells.iter_mut().for_each(|it| it.is_header = true);
        }
        self.writer.push(&row, &mut |_, text| flow.write_row(text))
    }
}
