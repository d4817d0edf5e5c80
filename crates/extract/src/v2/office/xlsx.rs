//! Excel's workbooks. Hidden sheets, rows and columns are left out, and so are cells' comments.

mod cells;

use std::collections::BTreeMap;

use super::drawing::Drawing;
use super::flow::Flow;
use super::grid::{Emphasis, Grid};
use super::line::Line;
use super::package::Links;
use super::style::Style;
use super::xml::Element;
use super::{Package, sheet};
use crate::Error;
use crate::v2::Builder;
use cells::Cells;

pub(in crate::v2) fn read(package: &Package, out: &mut Builder) -> Result<(), Error> {
    let main = package.main_part()?;
    let (links, mut part) = (package.links(&main)?, package.part(&main)?);
    let (book, mut cells) = (part.root()?, Cells::read(package, &links)?);
    cells.counts_from_1904 =
        book.child("workbookPr").and_then(|it| it.flag("date1904")) == Some(true);
    let sheets = book.child("sheets").into_iter().flat_map(|it| it.named("sheet"));
    for sheet in sheets.filter(|it| it.attribute("state").is_none_or(|it| it == "visible")) {
        let name = sheet.attribute("name").unwrap_or_default();
        let missing = || package.damaged(format_args!("its sheet {name} is missing"));
        let part = links.target(sheet, "id").ok_or_else(missing)?;
        let (links, mut shapes) = (package.links(part)?, Flow::new(&package.budget));
        let grid = read_grid(package, part, &links, &cells, &mut shapes)?;
        if let Some(name) = links.of_kind("drawing").filter(|it| package.has(it)) {
            let drawing = Drawing { package, links: &package.links(name)? };
            drawing.read(package.part(name)?.root()?, &mut shapes)?;
        }
        sheet::write_named(&name, grid, shapes, out)?;
    }
    Ok(())
}

fn read_grid<'a>(
    package: &'a Package,
    name: &str,
    links: &Links,
    cells: &Cells,
    shapes: &mut Flow,
) -> Result<Grid<'a>, Error> {
    let (mut part, mut grid) = (package.part(name)?, Grid::new(&package.budget));
    // Old versions of Excel write this part as HTML, which need not parse.
    let mut boxes = read_boxes(package, links).unwrap_or_else(|_| {
        shapes.note_unread("controls or comments that cannot be read");
        Boxes::new()
    });
    // The style of a table shades cells that have no fill of their own.
    let base = Style { shaded: links.of_kind("table").is_some(), ..Style::default() };
    let (mut row, mut column) = (0u32, 0u32);
    while let Some(tag) = part.next_tag()? {
        match tag.name() {
            "col" if is_hidden(tag, "width") => {
                let bound = |name| tag.number::<u32>(name).unwrap_or(0);
                grid.hide_columns(bound("min").saturating_sub(1)..bound("max"))?;
            }
            "row" => {
                (row, column) = (tag.number("r").unwrap_or(row.saturating_add(1)), 0);
                grid.start_row(row, is_hidden(tag, "ht"))?;
            }
            "c" => {
                column = tag.attribute("r").and_then(|it| address(&it)).map_or(column, |it| it.1);
                let mut line = boxes.remove(&(row, column)).unwrap_or_default();
                if !cells.show(part.whole()?, base, &mut line, &package.budget)? {
                    shapes.note_unread("cells with no saved value; open it and save it again");
                }
                let emphasis = if line.is_bold() { Emphasis::Bold } else { Emphasis::None };
                grid.add(column, &line.finish(), emphasis)?;
                column = column.saturating_add(1);
            }
            "mergeCell" => {
                let range = tag.attribute("ref").unwrap_or_default();
                let (first, last) = range.split_once(':').unwrap_or_default();
                if let (Some(first), Some(last)) = (address(first), address(last)) {
                    grid.merge(first.0..last.0.saturating_add(1), first.1..last.1 + 1)?;
                }
            }
            "extLst" | "controls" | "oleObjects" => part.skip()?,
            _ => {}
        }
    }
    for ((row, column), line) in boxes {
        grid.start_row(row, false)?;
        grid.add(column, &line.finish(), Emphasis::None)?;
    }
    Ok(grid)
}

/// Tick boxes and option buttons with their labels, by the row and column that they float over.
type Boxes = BTreeMap<(u32, u32), Line>;

fn read_boxes(package: &Package, links: &Links) -> Result<Boxes, Error> {
    let mut boxes = Boxes::new();
    let Some(mut part) = package.linked(links, "vmlDrawing")? else { return Ok(boxes) };
    for shape in part.root()?.children() {
        let is_box =
            |it: &Element| it.has("ObjectType", "Checkbox") || it.has("ObjectType", "Radio");
        let Some(data) = shape.child("ClientData").filter(is_box) else { continue };
        let text =
            |parent: Element, name| parent.child(name).map(Element::text).unwrap_or_default();
        let anchor = text(data, "Anchor");
        let anchor = anchor.split(',').take(8).flat_map(|it| it.trim_ascii().parse::<u32>());
        let [column, _, top, pixels_down, _, _, bottom, _] = anchor.collect::<Vec<_>>()[..] else {
            continue;
        };
        if !shape.attribute("style").is_some_and(|it| it.contains("visibility:hidden")) {
            // A box often starts at the foot of the row above its own.
            let row = top.saturating_add(if bottom > top && pixels_down > 9 { 2 } else { 1 });
            let label = text(shape, "textbox").replace('\n', " ");
            package.budget.charge(256 + label.len())?;
            let line: &mut Line = boxes.entry((row, column)).or_default();
            line.push_box(text(data, "Checked").trim_ascii() == "1", Style::default());
            line.push(&format!("{label} "), Style::default());
        }
    }
    Ok(boxes)
}

fn is_hidden(line: Element, size: &str) -> bool {
    line.flag("hidden") == Some(true) || line.number(size) == Some(0.0f32)
}

/// The row of a cell such as `B7`, from 1, and its column, from 0.
fn address(name: &str) -> Option<(u32, u32)> {
    let letters = name.bytes().take(3).take_while(u8::is_ascii_uppercase);
    let column = letters.clone().fold(0, |column, it| column * 26 + u32::from(it - b'A') + 1);
    Some((name[letters.count()..].parse().ok()?, column.checked_sub(1)?))
}
