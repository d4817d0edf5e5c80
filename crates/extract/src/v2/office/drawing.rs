//! DrawingML: the shapes, tables, charts and diagrams of slides, sheets and documents.

use super::flow::{Flow, FlowTable};
use super::line::Line;
use super::numbering::{Counter, LEVELS, Level, Levels};
use super::package::Links;
use super::style::{Position, Style};
use super::symbols::SymbolFont;
use super::xml::Element;
use super::{Package, chart, math};
use crate::v2::date;
use crate::{Error, Kind};

#[derive(Clone, Copy)]
pub(super) struct Drawing<'a, 'l> {
    pub(super) package: &'a Package<'a>,
    /// Those of the part that holds the drawing.
    pub(super) links: &'l Links,
}

impl<'a> Drawing<'a, '_> {
    /// Reads a shape, or all that are inside `element`.
    pub(super) fn read(self, element: Element, flow: &mut Flow<'a>) -> Result<(), Error> {
        let linked = |id| self.links.target(element, id).filter(|it| self.package.has(it));
        match element.name() {
            _ if is_hidden(element) => {}
            "Fallback" | "extLst" => {}
            "sp" => self.shape(element, flow)?,
            "tbl" => self.table(element, flow)?,
            "oleObj" | "OLEObject" => flow.note_unread("an embedded object"),
            "chart" => match linked("id").filter(|name| !name.contains("chartex")) {
                Some(name) => {
                    chart::read(self.package.part(name)?.root()?, &self.package.budget, flow)?
                }
                None => flow.note_unread("a chart that cannot be read"),
            },
            "relIds" => {
                let Some(name) = linked("dm") else { return Ok(()) };
                let mut part = self.package.part(name)?;
                let points = part.root()?.child("ptLst").into_iter().flat_map(Element::children);
                for body in points.filter_map(|it| it.child("t")) {
                    text(body, Style::default(), true, flow)?;
                }
            }
            _ => element.children().try_for_each(|it| self.read(it, flow))?,
        }
        Ok(())
    }

    fn shape(self, shape: Element, flow: &mut Flow<'a>) -> Result<(), Error> {
        let Some(body) = shape.child("txBody") else { return Ok(()) };
        let plain = Style::default();
        match placeholder(shape).as_deref() {
            Some("sldNum") => Ok(()),
            // A field would give the day on which the file was last opened.
            Some("dt") if body.find("fld").is_some() => Ok(()),
            Some("dt" | "ftr" | "hdr") => {
                let mut margin = Flow::new(&self.package.budget);
                text(body, plain, false, &mut margin)?;
                if placeholder(shape).as_deref() == Some("dt") {
                    flow.date = date::day(&margin.cell_text());
                }
                flow.append(margin.into_notes());
                Ok(())
            }
            Some("title" | "ctrTitle") => {
                let mut title = Flow::new(&self.package.budget);
                text(body, plain, false, &mut title)?;
                flow.push(Kind::Heading(1), title.cell_text())
            }
            // The master slide gives these their bullets.
            kind => text(body, plain, matches!(kind, Some("body" | "obj")), flow),
        }
    }

    fn table(self, element: Element, flow: &mut Flow<'a>) -> Result<(), Error> {
        let mut table = FlowTable::new(&self.package.budget);
        // Every new table has this flag, so it only counts for as much as bold type.
        let marks_top = element.child("tblPr").and_then(|it| it.flag("firstRow"));
        for (row, cells) in (0u32..).zip(element.named("tr")) {
            table.grid.start_row(row, false)?;
            let style = Style { bold: marks_top.filter(|_| row == 0), ..Style::default() };
            for (column, cell) in (0u32..).zip(cells.named("tc")) {
                let is_covered = [cell.flag("hMerge"), cell.flag("vMerge")].contains(&Some(true));
                let Some(body) = cell.child("txBody").filter(|_| !is_covered) else { continue };
                let mut content = Flow::new(&self.package.budget);
                text(body, style, false, &mut content)?;
                table.add(column, content, false)?;
                let span =
                    |from: u32, name| from..from.saturating_add(cell.number(name).unwrap_or(1));
                table.grid.merge(span(row, "rowSpan"), span(column, "gridSpan"))?;
            }
        }
        table.finish(flow)
    }
}

/// The part that a shape plays in its slide's layout, such as `title`.
pub(super) fn placeholder(shape: Element) -> Option<String> {
    Some(shape.at(&["nvSpPr", "nvPr", "ph"])?.attribute("type").map_or("obj".into(), Into::into))
}

pub(super) fn is_hidden(shape: Element) -> bool {
    let names = shape.children().find(|it| it.name().starts_with("nv")).unwrap_or(shape);
    let properties = names.child("cNvPr").or_else(|| names.child("docPr"));
    properties.and_then(|it| it.flag("hidden")) == Some(true)
}

fn text(body: Element, base: Style, has_bullets: bool, flow: &mut Flow) -> Result<(), Error> {
    let (mut levels, mut counter) = (Levels::default(), Counter::default());
    for paragraph in body.named("p") {
        let mut line = Line::default();
        for run in paragraph.children() {
            let style = run.child("rPr").map_or(base, |it| run_style(it).over(base));
            match run.name() {
                "br" => line.push("\n", base),
                "r" | "fld" => {
                    line.push(&run.child("t").map(Element::text).unwrap_or_default(), style)
                }
                "m" => line.push(&math::linear(run), base),
                _ => {}
            }
        }
        if line.is_empty() {
            continue;
        }
        let property = |name| paragraph.at(&["pPr", name]);
        let depth = paragraph.child("pPr").and_then(|it| it.number::<u8>("lvl")).unwrap_or(0);
        let depth = usize::from(depth).min(LEVELS - 1);
        let level = property("buAutoNum").map(|it| numbered(it, depth)).unwrap_or_default();
        let start = (level != levels[depth]).then_some(level.start);
        levels[depth] = level;
        let label = counter.next(&levels, depth, start);
        let is_item = !label.is_empty()
            || property("buChar").is_some()
            || has_bullets && property("buNone").is_none();
        flow.push_paragraph(line, base, is_item.then_some(&label))?;
    }
    Ok(())
}

/// A scheme is named as in `alphaLcParenR`.
fn numbered(bullet: Element, depth: usize) -> Level {
    let scheme = bullet.attribute("type").unwrap_or_default();
    let ones = [("alphaLc", 'a'), ("alphaUc", 'A'), ("romanLc", 'i'), ("romanUc", 'I')];
    let one = ones.iter().find(|it| scheme.starts_with(it.0)).map_or('1', |it| it.1);
    let end = if scheme.contains("Paren") { ')' } else { '.' };
    Level::new(bullet.number("startAt").unwrap_or(1), Some(one), &format!("%{}{end}", depth + 1))
}

fn run_style(properties: Element) -> Style {
    let is_clear = properties.child("noFill").is_some() && properties.child("ln").is_none()
        || properties.child("solidFill").and_then(|it| it.find("alpha")?.number("val")) == Some(0);
    let typeface = properties.child("latin").and_then(|it| it.attribute("typeface"));
    Style {
        struck: properties.attribute("strike").map(|it| it != "noStrike"),
        tiny: Some(is_clear || properties.number("sz").is_some_and(|size: u32| size < 200)),
        bold: properties.flag("b"),
        position: properties.number("baseline").map(Position::shifted),
        font: typeface.map(|it| SymbolFont::named(&it)),
        ..Style::default()
    }
}
