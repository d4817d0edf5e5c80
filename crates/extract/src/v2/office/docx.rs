//! Word's documents, as they read once every tracked change is accepted.
//!
//! Notes and text boxes follow the paragraph that holds them. Headers and footers come once, at the
//! end. Reviewers' comments are not read.

mod lists;
mod styles;

use std::collections::BTreeMap;
use std::ops::Range;

use super::drawing::{self, Drawing};
use super::flow::{Flow, FlowTable};
use super::line::Line;
use super::package::Links;
use super::style::{Style, Styles, is_white};
use super::symbols::SymbolFont;
use super::xml::Element;
use super::{Package, math};
use crate::v2::{Builder, date};
use crate::{Error, Kind};
use lists::Lists;

pub(in crate::v2) fn read(package: &Package, out: &mut Builder) -> Result<(), Error> {
    let main = package.main_part()?;
    let links = package.links(&main)?;
    let styles = styles::read(package, &links)?;
    let lists = Lists::read(package, &links, &styles)?;
    let (notes, fields, margins, open, published) = Default::default();
    let mut reader =
        Reader { package, links, styles, lists, notes, fields, margins, open, published };
    reader.read_notes("footnotes")?;
    reader.read_notes("endnotes")?;
    let (mut part, mut flow) = (package.part(&main)?, Flow::new(&package.budget));
    let mut page = Style::default();
    while let Some(tag) = part.next_tag()? {
        match tag.name() {
            "document" | "body" => {}
            "background" => page.shaded = tag.attribute("color").is_some_and(|it| !is_white(&it)),
            _ => {
                let block = part.whole()?;
                // From here on, white text may stand on a floating shape.
                page.shaded |= block.descendants().any(|it| matches!(it.name(), "anchor" | "pict"));
                reader.block(block, page, &mut flow)?;
                flow.write(out)?;
            }
        }
    }
    reader.close(&mut flow)?;
    flow.append(reader.read_margins()?);
    flow.date = reader.published.or(flow.date);
    flow.finish(out)
}

struct Reader<'a> {
    package: &'a Package<'a>,
    /// Those of the part being read.
    links: Links,
    styles: Styles,
    lists: Lists,
    /// Those not yet cited, by whether they are footnotes and by their ids.
    notes: BTreeMap<(bool, i32), Flow<'a>>,
    /// The fields that have begun, the innermost last.
    fields: Vec<Field>,
    /// The parts that hold headers and footers.
    margins: Vec<String>,
    /// A paragraph whose end was deleted, and which runs on into the next.
    open: Option<Paragraph<'a>>,
    published: Option<String>,
}

struct Paragraph<'a> {
    line: Line,
    after: Flow<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Code,
    /// Its result is the number of a page or of a note, or has been written from its settings.
    Unread,
    Result,
}

const MAX_NESTED_FIELDS: usize = 32;

impl<'a> Reader<'a> {
    fn read_notes(&mut self, kind: &str) -> Result<(), Error> {
        let name = self.links.of_kind(kind).unwrap_or_default().to_owned();
        self.in_part(&name, |reader, root| {
            for note in root.children() {
                let Some(id) = note.number("id") else { continue };
                reader.package.budget.charge(256)?;
                let flow = reader.blocks(note, Style::default())?.into_notes();
                reader.notes.insert((kind == "footnotes", id), flow);
            }
            Ok(())
        })
    }

    fn read_margins(&mut self) -> Result<Flow<'a>, Error> {
        let mut flow = Flow::new(&self.package.budget);
        for name in std::mem::take(&mut self.margins) {
            self.in_part(&name, |reader, root| {
                reader.blocks(root, Style::shaded()).map(|it| flow.append(it))
            })?;
        }
        Ok(flow.into_notes().without_repeats())
    }

    fn in_part(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self, Element) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let package = self.package;
        if package.has(name) {
            let outer = std::mem::replace(&mut self.links, package.links(name)?);
            read(self, package.part(name)?.root()?)?;
            self.links = outer;
            self.fields.clear();
        }
        Ok(())
    }

    fn blocks(&mut self, container: Element, base: Style) -> Result<Flow<'a>, Error> {
        let mut flow = Flow::new(&self.package.budget);
        container.children().try_for_each(|it| self.block(it, base, &mut flow))?;
        self.close(&mut flow)?;
        Ok(flow)
    }

    fn block(&mut self, element: Element, base: Style, flow: &mut Flow<'a>) -> Result<(), Error> {
        match element.name() {
            "p" => self.paragraph(element, base, flow)?,
            "tbl" => self.table(element, base, flow)?,
            "sectPr" => self.section(element)?,
            "altChunk" => flow.note_unread("an embedded document"),
            "del" | "moveFrom" | "Fallback" => {}
            "sdt" if !self.is_filled_in(element) => {}
            _ => element.children().try_for_each(|it| self.block(it, base, flow))?,
        }
        Ok(())
    }

    fn section(&mut self, section: Element) -> Result<(), Error> {
        let has_first = section.switch("titlePg") == Some(true);
        for margin in section.children().filter(|it| has_first || !it.has("type", "first")) {
            if let "headerReference" | "footerReference" = margin.name()
                && let Some(name) = self.links.target(margin, "id")
            {
                self.package.budget.charge(64 + name.len())?;
                self.margins.push(name.into());
            }
        }
        Ok(())
    }

    /// An empty content control shows a prompt. A cover page has one for the date of publication.
    fn is_filled_in(&mut self, control: Element) -> bool {
        let Some(properties) = control.child("sdtPr") else { return true };
        let is_filled = properties.switch("showingPlcHdr") != Some(true);
        let path = properties.child("dataBinding").and_then(|it| it.attribute("xpath"));
        if is_filled
            && self.published.is_none()
            && path.is_some_and(|it| it.contains("PublishDate"))
        {
            let shown = control.descendants().filter(|it| it.name() == "t").map(Element::text);
            let picked = properties.child("date").and_then(|it| it.attribute("fullDate"));
            self.published = date::day(&picked.map_or_else(|| shown.collect(), String::from));
        }
        is_filled
    }

    fn paragraph(
        &mut self,
        element: Element,
        base: Style,
        flow: &mut Flow<'a>,
    ) -> Result<(), Error> {
        let properties = element.child("pPr");
        let name = properties.and_then(|it| it.value("pStyle")).unwrap_or(String::from("Normal"));
        let style = styles::of_paragraph(element).over(self.styles.get(&name)).over(base);
        let after = Flow::new(&self.package.budget);
        let mut paragraph = self.open.take().unwrap_or(Paragraph { line: Line::default(), after });
        element.children().try_for_each(|it| self.inline(it, style, &mut paragraph))?;
        if let Some(section) = properties.and_then(|it| it.child("sectPr")) {
            self.section(section)?;
        }
        let end = properties.and_then(|it| it.child("rPr"));
        let is_hidden = end.and_then(|it| it.switch("vanish")).or(style.hidden) == Some(true);
        if end.is_some_and(|it| it.child("del").or(it.child("moveFrom")).is_some())
            || is_hidden && paragraph.line.is_empty()
        {
            self.open = Some(paragraph);
            return Ok(());
        }
        let heading = style.heading.filter(|&it| it > 0).or(paragraph.line.heading_level());
        let label = self.lists.label(style);
        flow.push_paragraph(paragraph.line, Style { heading, ..style }, label.as_deref())?;
        flow.append(paragraph.after);
        Ok(())
    }

    fn close(&mut self, flow: &mut Flow<'a>) -> Result<(), Error> {
        if let Some(Paragraph { line, after }) = self.open.take() {
            flow.push_paragraph(line, Style::default(), None)?;
            flow.append(after);
        }
        Ok(())
    }

    fn inline(
        &mut self,
        element: Element,
        style: Style,
        to: &mut Paragraph<'a>,
    ) -> Result<(), Error> {
        match element.name() {
            "pPr" | "rPr" | "sdtPr" | "del" | "moveFrom" | "Fallback" | "rt" => {}
            "r" => {
                let name: Option<String> = element.child("rPr").and_then(|it| it.value("rStyle"));
                let named = self.styles.get(&name.unwrap_or_default());
                let style = styles::of_run(element).over(named).over(style);
                element.children().try_for_each(|it| self.inline(it, style, to))?
            }
            "fldChar" => self.field_mark(element, style, &mut to.line),
            "instrText" => {
                if let Some(field @ Field::Code) = self.fields.last_mut()
                    && replaces_field(&element.text(), &mut to.line)
                {
                    *field = Field::Unread;
                }
            }
            "fldSimple"
                if replaces_field(
                    &element.attribute("instr").unwrap_or_default(),
                    &mut to.line,
                ) => {}
            "sdt" if !self.is_filled_in(element) => to.line.part(),
            "sdt" if let Some(tick) = element.at(&["sdtPr", "checkbox"]) => {
                to.line.push_box(tick.switch("checked") == Some(true), style)
            }
            "drawing" | "pict" | "object" if style.hidden != Some(true) => {
                self.drawing(element, &mut to.after)?
            }
            "drawing" | "pict" | "object" => {}
            _ if element.children().any(|it| !it.is_text()) && element.name() != "oMath" => {
                element.children().try_for_each(|it| self.inline(it, style, to))?
            }
            _ if self.fields.iter().all(|it| *it == Field::Result) => self.leaf(element, style, to),
            _ => {}
        }
        Ok(())
    }

    fn leaf(&mut self, element: Element, style: Style, to: &mut Paragraph<'a>) {
        match element.name() {
            "t" => to.line.push(&element.text().replace('\n', " "), style),
            "tab" | "ptab" => to.line.push("\t", style),
            "br" if element.has("type", "page") || element.has("type", "column") => {
                to.line.push(" ", style)
            }
            "br" | "cr" => to.line.push("\n", style),
            "noBreakHyphen" => to.line.push("-", style),
            "oMath" => to.line.push(&math::linear(element), style),
            "sym" | "symEx" => {
                let code =
                    element.attribute("char").and_then(|it| u32::from_str_radix(&it, 16).ok());
                let font = element.attribute("font").map(|it| SymbolFont::named(&it));
                let symbol = code.and_then(char::from_u32).unwrap_or(' ');
                to.line.push(&symbol.to_string(), Style { font, ..style })
            }
            name @ ("footnoteReference" | "endnoteReference") if style.is_read() => {
                to.line.part();
                let key = element.number("id").map(|id| (name == "footnoteReference", id));
                if let Some(note) = key.and_then(|it| self.notes.remove(&it)) {
                    to.after.append(note);
                }
            }
            _ => {}
        }
    }

    fn field_mark(&mut self, mark: Element, style: Style, line: &mut Line) {
        match mark.attribute("fldCharType").as_deref() {
            Some("begin") if self.fields.len() < MAX_NESTED_FIELDS => {
                let (tick, list) =
                    (mark.at(&["ffData", "checkBox"]), mark.at(&["ffData", "ddList"]));
                if let Some(tick) = tick {
                    line.push_box(
                        tick.switch("checked").or(tick.switch("default")) == Some(true),
                        style,
                    );
                } else if let Some(list) = list {
                    let chosen = list.value::<u16>("result").or(list.value("default")).unwrap_or(0);
                    let entry = list.named("listEntry").nth(chosen.into());
                    line.push(&entry.and_then(|it| it.attribute("val")).unwrap_or_default(), style);
                }
                self.fields.push(if tick.or(list).is_some() { Field::Unread } else { Field::Code });
            }
            Some("separate") if let Some(field @ Field::Code) = self.fields.last_mut() => {
                *field = Field::Result
            }
            Some("end") => drop(self.fields.pop()),
            _ => {}
        }
    }

    fn drawing(&mut self, element: Element, flow: &mut Flow<'a>) -> Result<(), Error> {
        let css = element.attribute("style").unwrap_or_default();
        match element.name() {
            _ if drawing::is_hidden(element) || css.contains("visibility:hidden") => {}
            "Fallback" => {}
            "txbxContent" => flow.append(self.blocks(element, Style::shaded())?),
            // A watermark, such as DRAFT.
            "textpath" => {
                let text = element.attribute("string").unwrap_or_default();
                flow.push(Kind::Note, text.into())?
            }
            "chart" | "relIds" | "OLEObject" => {
                Drawing { package: self.package, links: &self.links }.read(element, flow)?
            }
            _ => element.children().try_for_each(|it| self.drawing(it, flow))?,
        }
        Ok(())
    }

    fn table(&mut self, element: Element, base: Style, flow: &mut Flow<'a>) -> Result<(), Error> {
        self.close(flow)?;
        let properties = element.child("tblPr");
        let name: Option<String> = properties.and_then(|it| it.value("tblStyle"));
        let named = self.styles.get(&name.unwrap_or_default());
        let look = properties.and_then(|it| it.child("tblLook")?.flag("firstRow"));
        let shaded = base.shaded || named.shaded || properties.is_some_and(styles::is_shaded);
        let mut table = FlowTable::new(&self.package.budget);
        // The rows and the width of the last cell that started in each column.
        let mut spans = BTreeMap::new();
        let is_gone = |row: &Element| row.at(&["trPr", "del"]).is_some();
        for (number, row) in
            (0u32..).zip(unwrapped(element, "tr").into_iter().filter(|it| !is_gone(it)))
        {
            let switch = |name| row.child("trPr").and_then(|it| it.switch(name)) == Some(true);
            let is_header = switch("tblHeader");
            let bold = named.bold.filter(|_| number == 0 && look != Some(false));
            let mut column: u32 =
                row.child("trPr").and_then(|it| it.value("gridBefore")).unwrap_or(0);
            table.grid.start_row(number, false)?;
            for cell in unwrapped(row, "tc") {
                let property = |name| cell.at(&["tcPr", name]);
                let width =
                    property("gridSpan").and_then(|it| it.number("val")).unwrap_or(1).max(1);
                let end = column.saturating_add(width);
                let goes_on = property("vMerge").is_some_and(|it| !it.has("val", "restart"));
                if let Some((rows, _)) = spans.get_mut(&column).filter(|_| goes_on) {
                    let rows: &mut Range<u32> = rows;
                    rows.end = number + 1;
                } else if property("cellDel").is_none() {
                    let shaded = shaded || cell.child("tcPr").is_some_and(styles::is_shaded);
                    let content = self.blocks(cell, Style { bold, shaded, ..Style::default() })?;
                    table.add(column, content, is_header)?;
                    if let Some((rows, end)) = spans.insert(column, (number..number + 1, end)) {
                        table.grid.merge(rows, column..end)?;
                    }
                }
                column = end;
            }
        }
        spans
            .into_iter()
            .try_for_each(|(column, (rows, end))| table.grid.merge(rows, column..end))?;
        table.finish(flow)
    }
}

/// Whether a field with this code gives the number of a page or of a note, which is left out.
fn replaces_field(code: &str, line: &mut Line) -> bool {
    match code.split_ascii_whitespace().next() {
        Some("PAGE" | "NUMPAGES" | "SECTIONPAGES") => line.push_page_number(),
        Some("NOTEREF") if code.contains("\\f") => line.part(),
        _ => return false,
    }
    true
}

/// Rows and cells may stand inside content controls.
fn unwrapped<'e>(parent: Element<'e>, name: &str) -> Vec<Element<'e>> {
    let inside = |child: Element<'e>| match child.name() {
        "sdt" | "sdtContent" | "customXml" => unwrapped(child, name),
        other if other == name => vec![child],
        _ => vec![],
    };
    parent.children().flat_map(inside).collect()
}
