//! OpenDocument's tables, which are the same in a text and in a spreadsheet.

use super::Reader;
use crate::v2::office::Budget;
use crate::v2::office::flow::{Flow, FlowTable};
use crate::v2::office::number_format::general;
use crate::v2::office::style::Style;
use crate::v2::office::xml::Element;
use crate::{Error, Kind};

pub(super) struct Table<'a> {
    pub(super) cells: FlowTable<'a>,
    /// What floats over a sheet.
    pub(super) shapes: Flow<'a>,
    base: Style,
    /// Where each run of columns ends, and the style of its cells.
    columns: Vec<(u32, Style)>,
    rows: u32,
}

impl<'a> Table<'a> {
    pub(super) fn new(base: Style, budget: &'a Budget) -> Self {
        let (cells, shapes) = (FlowTable::new(budget), Flow::new(budget));
        Self { cells, shapes, base, columns: vec![], rows: 0 }
    }

    /// Reads a column, a row, or a group of either.
    pub(super) fn read(
        &mut self,
        element: Element,
        is_header: bool,
        reader: &mut Reader<'a>,
    ) -> Result<(), Error> {
        match element.name() {
            "table-column" => {
                let start = self.columns.last().map_or(0, |it| it.0);
                let end = start.saturating_add(count(element, "number-columns-repeated"));
                let style = reader.styles.get("table-cell", element, "default-cell-style-name");
                reader.budget.charge(96)?;
                self.columns.push((end, style.unwrap_or_default()));
                if is_hidden(element) {
                    self.cells.grid.hide_columns(start..end)?;
                }
            }
            "table-row" => self.row(element, is_header, reader)?,
            "shapes" | "forms" => reader.block(element, Style::shaded(), &mut self.shapes)?,
            name => {
                // A sheet's header rows are only those that are printed on every page.
                let is_header = is_header || name == "table-header-rows" && !reader.is_spreadsheet;
                element.children().try_for_each(|it| self.read(it, is_header, reader))?
            }
        }
        Ok(())
    }

    fn row(&mut self, row: Element, is_header: bool, reader: &mut Reader<'a>) -> Result<(), Error> {
        let (first, mut end) = (self.rows.saturating_add(1), 0u32);
        self.rows = self.rows.saturating_add(count(row, "number-rows-repeated"));
        let (base, mut filled) = (reader.styles.of("table-row", row).over(self.base), Vec::new());
        for cell in row.children().filter(|it| it.name().ends_with("table-cell")) {
            let column = end;
            end = column.saturating_add(count(cell, "number-columns-repeated"));
            if cell.name() == "covered-table-cell" {
                continue;
            }
            let span = |from: u32, name| from..from.saturating_add(count(cell, name));
            let rows = span(first, "number-rows-spanned");
            self.cells.grid.merge(rows, span(column, "number-columns-spanned"))?;
            let usual = self.columns.get(self.columns.partition_point(|it| it.0 <= column));
            let own = reader.styles.get("table-cell", cell, "style-name");
            let style = own.or(usual.map(|it| it.1)).unwrap_or_default().over(base);
            let content = self.content(cell, style, reader)?;
            if !content.is_empty() {
                filled.push((column..end, content.cell_text(), content.emphasis(is_header)));
            }
            if !reader.is_spreadsheet {
                self.cells.keep(content);
            }
        }
        filled.retain(|(_, text, _)| {
            !text.trim_matches([' ', '\t', '\r', '\n', '\u{a0}']).is_empty()
        });
        // A blank row may be repeated a million times. The budget bounds the repeats of others.
        for number in (first..=self.rows).take_while(|&it| it == first || !filled.is_empty()) {
            self.cells.grid.start_row(number, is_hidden(row))?;
            for (columns, text, emphasis) in &filled {
                columns.clone().try_for_each(|it| self.cells.grid.add(it, text, *emphasis))?;
            }
        }
        Ok(())
    }

    fn content(
        &mut self,
        cell: Element,
        style: Style,
        reader: &mut Reader<'a>,
    ) -> Result<Flow<'a>, Error> {
        let mut content = Flow::new(reader.budget);
        for child in cell.children() {
            let floats = reader.is_spreadsheet && !matches!(child.name(), "p" | "control");
            reader.block(child, style, if floats { &mut self.shapes } else { &mut content })?;
        }
        // A file that a script wrote may hold values without the text that shows them.
        if cell.attribute("value-type").is_some() && cell.child("p").is_none() && style.is_read() {
            let names = ["string-value", "date-value", "boolean-value", "value"];
            let mut value = names.iter().find_map(|it| cell.attribute(it)).unwrap_or_default();
            if cell.has("value-type", "percentage")
                && let Ok(share) = value.parse::<f64>()
            {
                value = (general(share * 100.0) + "%").into();
            }
            content.push(Kind::Paragraph, value.into())?;
        }
        Ok(content)
    }
}

fn count(element: Element, name: &str) -> u32 {
    element.number(name).unwrap_or(1).max(1)
}

fn is_hidden(line: Element) -> bool {
    line.attribute("visibility").is_some_and(|it| it != "visible")
}
