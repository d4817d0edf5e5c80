//! OpenDocument texts and spreadsheets, read by the same rules as Word's and Excel's.
//!
//! A cell holds the text that it showed when the file was saved, so no number is formatted here.

mod styles;
mod table;

use std::collections::BTreeMap;

use super::flow::Flow;
use super::line::Line;
use super::numbering::Counter;
use super::part::Part;
use super::style::Style;
use super::xml::Element;
use super::{Budget, Package, sheet, ticks};
use crate::v2::Builder;
use crate::{Error, Kind};
use styles::Styles;
use table::Table;

pub(in crate::v2) fn read(package: &Package, out: &mut Builder) -> Result<(), Error> {
    if package.text_in("meta-inf/manifest.xml", "encryption-data")?.is_some() {
        return Err(Error::Encrypted);
    }
    let budget = &package.budget;
    let (styles, controls, lists, counters) = Default::default();
    let mut reader = Reader { budget, styles, controls, lists, counters, is_spreadsheet: false };
    let (mut flow, mut margins) = (Flow::new(budget), Flow::new(budget));
    let mut page = Style::default();
    for name in ["styles.xml", "content.xml"] {
        if name == "styles.xml" && !package.has(name) {
            continue;
        }
        let mut part = package.part(name)?;
        while let Some(tag) = part.next_tag()? {
            match tag.name() {
                "document-styles" | "document-content" | "master-styles" | "body" | "text" => {}
                "spreadsheet" => reader.is_spreadsheet = true,
                "styles" | "automatic-styles" => reader.styles.read(part.whole()?, budget)?,
                "master-page" => reader.block(part.whole()?, Style::shaded(), &mut margins)?,
                "table" if reader.is_spreadsheet => {
                    let name = tag.attribute("name").unwrap_or_default().into_owned();
                    match reader.styles.of("table", tag).is_read() {
                        true => reader.sheet(&name, &mut part, out)?,
                        false => part.skip()?,
                    }
                }
                _ if reader.is_spreadsheet => part.skip()?,
                _ => {
                    let block = part.whole()?;
                    // From here on, white text may stand on a floating shape.
                    page.shaded |= reader.styles.is_page_shaded
                        || block.descendants().any(|it| {
                            it.attribute("z-index").is_some() && !it.has("anchor-type", "as-char")
                        });
                    reader.block(block, page, &mut flow)?;
                    flow.write(out)?;
                }
            }
        }
    }
    // A sheet shows its margins only in print.
    if !reader.is_spreadsheet {
        flow.append(margins.into_notes().without_repeats());
    }
    flow.finish(out)
}

struct Reader<'a> {
    budget: &'a Budget,
    styles: Styles,
    /// What each control of a form shows, by its id.
    controls: BTreeMap<String, String>,
    /// The counter of each list by its id, and that of the last list in each style by its name.
    lists: BTreeMap<String, usize>,
    /// The first counts headings.
    counters: BTreeMap<usize, Counter>,
    is_spreadsheet: bool,
}

#[derive(Clone, Copy)]
struct List<'e> {
    style: &'e str,
    counter: usize,
    level: usize,
}

impl<'a> Reader<'a> {
    fn sheet(&mut self, name: &str, part: &mut Part, out: &mut Builder) -> Result<(), Error> {
        let (mut table, depth) = (Table::new(Style::default(), self.budget), part.depth());
        while part.next_tag_within(depth)?.is_some() {
            table.read(part.whole()?, false, self)?;
        }
        sheet::write_named(name, table.cells.grid, table.shapes, out)
    }

    fn block(&mut self, element: Element, base: Style, flow: &mut Flow<'a>) -> Result<(), Error> {
        match element.name() {
            "" | "tracked-changes" | "annotation" | "note-citation" => {}
            name if name.ends_with("-source") => {}
            _ if is_hidden(element) => {}
            "p" | "h" => self.paragraph(element, base, None, flow)?,
            "list" => self.list(element, base, None, flow)?,
            "table" => {
                let mut table =
                    Table::new(self.styles.of("table", element).over(base), self.budget);
                table.read(element, false, self)?;
                table.cells.finish(flow)?
            }
            "forms" => element.descendants().try_for_each(|it| self.define_control(it))?,
            "control" => flow.push(Kind::Paragraph, ticks::resolve(&self.control(element)))?,
            "object" | "object-ole" => flow.note_unread("an embedded chart, formula or object"),
            _ => element.children().try_for_each(|it| self.block(it, base, flow))?,
        }
        Ok(())
    }

    fn list(
        &mut self,
        element: Element,
        base: Style,
        outer: Option<List>,
        flow: &mut Flow<'a>,
    ) -> Result<(), Error> {
        let own = element.attribute("style-name");
        let style = own.as_deref().or(outer.map(|it| it.style)).unwrap_or(" ");
        let style = &style[..style.floor_char_boundary(256)];
        let list = match outer {
            Some(outer) => List { style, level: outer.level + 1, ..outer },
            None => List { style, level: 0, counter: self.counter_of(element, style)? },
        };
        for item in element.children() {
            let mut is_labelled = item.name() != "list-item";
            for child in item.children() {
                match child.name() {
                    "list" => self.list(child, base, Some(list), flow)?,
                    "p" | "h" if !std::mem::replace(&mut is_labelled, true) => {
                        let label = self.label(list, item.number("start-value"));
                        self.paragraph(child, base, Some(label), flow)?
                    }
                    _ => self.block(child, base, flow)?,
                }
            }
        }
        Ok(())
    }

    fn counter_of(&mut self, list: Element, style: &str) -> Result<usize, Error> {
        self.budget.charge(512 + list.size())?;
        let goes_on = list.flag("continue-numbering") == Some(true);
        let earlier = list.attribute("continue-list").or(goes_on.then_some(style.into()));
        let counter = earlier.and_then(|it| self.lists.get(&*it).copied());
        let counter = counter.unwrap_or(self.counters.len() + 1);
        self.counters.entry(counter).or_default();
        let names = list.attribute("id").map(String::from).into_iter().chain([style.into()]);
        self.lists.extend(names.map(|name| (name, counter)));
        Ok(counter)
    }

    fn label(&mut self, list: List, start: Option<u32>) -> String {
        let Some(levels) = self.styles.lists.get(list.style) else { return String::new() };
        self.counters.entry(list.counter).or_default().next(levels, list.level, start)
    }

    fn paragraph(
        &mut self,
        element: Element,
        base: Style,
        mut label: Option<String>,
        flow: &mut Flow<'a>,
    ) -> Result<(), Error> {
        if element.children().any(|it| it.name() == "hidden-paragraph" && is_hidden(it)) {
            return Ok(());
        }
        let mut style = self.styles.of("paragraph", element).over(base);
        if element.name() == "h" {
            let level = element.number("outline-level").unwrap_or(1u8).clamp(1, 9);
            style.heading = Some(level);
            if label.is_none() && element.flag("is-list-header") != Some(true) {
                let list = List { style: "", counter: 0, level: usize::from(level - 1) };
                label = Some(self.label(list, element.number("start-value")));
            }
        }
        let (mut line, mut after) = (Line::default(), Flow::new(self.budget));
        element.children().try_for_each(|it| self.inline(it, style, &mut line, &mut after))?;
        style.heading = style.heading.or(line.heading_level());
        flow.push_paragraph(line, style, label.as_deref())?;
        flow.append(after);
        Ok(())
    }

    fn inline(
        &mut self,
        element: Element,
        style: Style,
        line: &mut Line,
        after: &mut Flow<'a>,
    ) -> Result<(), Error> {
        match element.name() {
            "" => line.push(&element.text().replace('\n', " "), style),
            "s" => line.push(" ", style),
            "tab" => line.push("\t", style),
            "line-break" => line.push("\n", style),
            "page-number" | "page-count" => line.push_page_number(),
            "annotation" | "ruby-text" | "number" | "script" | "placeholder" => {}
            _ if is_hidden(element) || element.flag("showing-place-holder") == Some(true) => {}
            "note" => {
                if style.is_read() {
                    let mut note = Flow::new(self.budget);
                    self.block(element, Style::default(), &mut note)?;
                    after.append(note.into_notes());
                    line.part();
                }
            }
            "control" => line.push(&self.control(element), style),
            "fieldmark" if element.attribute("type").is_some_and(|it| it.ends_with("CHECKBOX")) => {
                let state = element.children().find(|it| it.has("name", "Checkbox_Checked"));
                line.push_box(state.and_then(|it| it.flag("value")) == Some(true), style)
            }
            _ if element.name() == "frame" || element.attribute("anchor-type").is_some() => {
                if style.hidden != Some(true) {
                    self.block(element, Style::shaded(), after)?
                }
            }
            _ => {
                let style = self.styles.of("text", element).over(style);
                element.children().try_for_each(|it| self.inline(it, style, line, after))?
            }
        }
        Ok(())
    }

    fn define_control(&mut self, control: Element) -> Result<(), Error> {
        let Some(id) = control.attribute("id") else { return Ok(()) };
        let text = |name| control.attribute(name).unwrap_or_default();
        let is_ticked = text("current-state") == "checked" || text("current-selected") == "true";
        let tick = if is_ticked { ticks::TICKED } else { ticks::UNTICKED };
        let shown = match control.name() {
            "checkbox" | "radio" => format!("{tick} {}", text("label")),
            "password" | "hidden" => String::new(),
            _ => format!(" {} ", text("current-value")),
        };
        self.budget.charge(128 + control.size())?;
        self.controls.insert(id.into(), shown);
        Ok(())
    }

    fn control(&mut self, shape: Element) -> String {
        shape.attribute("control").and_then(|id| self.controls.remove(&*id)).unwrap_or_default()
    }
}

fn is_hidden(element: Element) -> bool {
    element.flag("is-hidden") == Some(true)
        || matches!(element.attribute("display").as_deref(), Some("none" | "false"))
}
