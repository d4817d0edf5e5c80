//! Blocks that wait for their place: in the document, in a cell, or after the paragraph that
//! cites them.

use std::collections::BTreeSet;

use super::Budget;
use super::grid::{Emphasis, Grid};
use super::line::Line;
use super::style::Style;
use super::ticks::{LONE_TICKED, LONE_UNTICKED};
use crate::v2::{Builder, date};
use crate::{Error, Kind};

/// Further down, a date is that of something in the document.
const MAX_PARAGRAPHS_ABOVE_DATE: usize = 10;

pub(super) struct Flow<'a> {
    budget: &'a Budget,
    blocks: Vec<(Kind, String)>,
    has_light_text: bool,
    /// The first paragraph in the style of a title.
    title: Option<String>,
    pub(super) date: Option<String>,
    paragraphs: usize,
    unread: Vec<&'static str>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        let (blocks, title, date, unread) = Default::default();
        Self { budget, blocks, has_light_text: false, title, date, paragraphs: 0, unread }
    }

    /// `label` is there for an item of a list, and empty for a bullet.
    pub(super) fn push_paragraph(
        &mut self,
        line: Line,
        style: Style,
        label: Option<&str>,
    ) -> Result<(), Error> {
        self.has_light_text |= !line.is_bold();
        let text = line.finish();
        if text.trim_ascii().is_empty() {
            return Ok(());
        }
        if style.is_date == Some(true) && self.paragraphs <= MAX_PARAGRAPHS_ABOVE_DATE {
            self.date = self.date.take().or_else(|| date::day(&text));
        }
        self.paragraphs += 1;
        let kind = match (style.is_title, style.heading, label) {
            (Some(true), ..) => {
                self.title.get_or_insert_with(|| text.clone());
                Kind::Heading(1)
            }
            (_, Some(level @ 1..), _) if level < 6 || label != Some("") => Kind::Heading(level),
            (_, _, Some(_)) => Kind::ListItem,
            _ => Kind::Paragraph,
        };
        match label.filter(|it| !it.is_empty()) {
            Some(label) => self.push(kind, format!("{label} {text}")),
            None => self.push(kind, text),
        }
    }

    pub(super) fn push(&mut self, kind: Kind, text: String) -> Result<(), Error> {
        self.budget.charge(64 + text.len())?;
        let is_box = |it: &mut (Kind, String)| {
            kind != Kind::Row && it.0 != Kind::Row && [LONE_TICKED, LONE_UNTICKED].contains(&&*it.1)
        };
        match self.blocks.pop_if(is_box) {
            None => self.blocks.push((kind, text)),
            Some((_, tick)) if tick == LONE_TICKED => {
                self.blocks.push((kind, format!("{tick} {text}")))
            }
            Some(_) => {}
        }
        Ok(())
    }

    pub(super) fn note_unread(&mut self, part: &'static str) {
        if !self.unread.contains(&part) {
            self.unread.push(part);
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        self.has_light_text |= other.has_light_text;
        self.title = self.title.take().or(other.title);
        other.unread.into_iter().for_each(|part| self.note_unread(part));
        self.blocks.extend(other.blocks);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Every section of a document may have a copy of the same header.
    pub(super) fn without_repeats(mut self) -> Self {
        let mut seen = BTreeSet::new();
        self.blocks.retain(|(_, text)| seen.insert(text.clone()));
        self
    }

    pub(super) fn into_notes(mut self) -> Self {
        self.blocks.iter_mut().for_each(|(kind, _)| *kind = Kind::Note);
        Self { has_light_text: false, title: None, ..self }
    }

    pub(super) fn emphasis(&self, is_header: bool) -> Emphasis {
        match (is_header, self.has_light_text) {
            (true, _) => Emphasis::Header,
            (_, false) => Emphasis::Bold,
            _ => Emphasis::None,
        }
    }

    /// The text of all the blocks, as one cell shows it.
    pub(super) fn cell_text(&self) -> String {
        let (mut cell, mut last) = (String::new(), Kind::Paragraph);
        for (kind, text) in self.blocks.iter().filter(|(kind, _)| *kind != Kind::Note) {
            if !cell.is_empty() {
                let is_item = matches!(last, Kind::ListItem | Kind::Row);
                cell.push_str(if is_item && !cell.ends_with(['.', ';', ',']) {
                    "; "
                } else {
                    "\n"
                });
            }
            cell.push_str(text.trim_ascii());
            last = *kind;
        }
        cell
    }

    /// A paragraph with a lone box stays, since its label may come next.
    pub(super) fn write(&mut self, out: &mut Builder) -> Result<(), Error> {
        let waiting = self.blocks.pop_if(|it| [LONE_TICKED, LONE_UNTICKED].contains(&&*it.1));
        self.blocks.drain(..).try_for_each(|(kind, text)| out.push(kind, &text))?;
        self.blocks.extend(waiting);
        Ok(())
    }

    pub(super) fn finish(mut self, out: &mut Builder) -> Result<(), Error> {
        self.write(out)?;
        out.set_title(&self.title.unwrap_or_default());
        out.set_published(&self.date.unwrap_or_default());
        for part in self.unread {
            match out.place.slide {
                Some(slide) => out.note_unread(&format!("slide {slide} has {part}")),
                None => out.note_unread(&format!("it has {part}")),
            }
        }
        Ok(())
    }
}

/// A table whose cells hold blocks.
pub(super) struct FlowTable<'a> {
    pub(super) grid: Grid<'a>,
    /// The blocks of all the cells, for a table that only lays them out.
    content: Flow<'a>,
    has_long_cell: bool,
}

impl<'a> FlowTable<'a> {
    pub(super) fn new(budget: &'a Budget) -> Self {
        Self { grid: Grid::new(budget), content: Flow::new(budget), has_long_cell: false }
    }

    pub(super) fn add(
        &mut self,
        column: u32,
        cell: Flow<'a>,
        is_header: bool,
    ) -> Result<(), Error> {
        self.grid.add(column, &cell.cell_text(), cell.emphasis(is_header))?;
        self.keep(cell);
        Ok(())
    }

    /// Takes the blocks of a cell whose text is already in the grid.
    pub(super) fn keep(&mut self, cell: Flow<'a>) {
        self.has_long_cell |= cell.blocks.iter().filter(|it| it.0 != Kind::Note).count() > 2;
        self.content.append(cell);
    }

    /// A table of one column, or of one row of long cells, is a frame around its blocks.
    pub(super) fn finish(mut self, flow: &mut Flow<'a>) -> Result<(), Error> {
        let (rows, columns) = self.grid.size();
        if columns > 1 && (rows > 1 || !self.has_long_cell) {
            self.content.blocks.retain(|(kind, _)| *kind == Kind::Note);
            let mut written = Builder::default();
            self.grid.write(&mut written)?;
            // The only error is that there is no text.
            if let Ok(table) = written.finish("") {
                for (block, text) in table.texts() {
                    flow.push(block.kind, text.trim_ascii_end().into())?;
                }
            }
        }
        flow.append(self.content);
        Ok(())
    }
}
