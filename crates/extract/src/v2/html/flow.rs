//! Gathers a page's text into blocks, or into the cell of a table that it stands in.

use std::borrow::Cow;

use scraper::node::Element;

use super::{
    marks::{self, Reading, is_word_character},
    metadata,
    survey::Survey,
};
use crate::{
    Error, Kind,
    canonical::{Canonical, Gap},
    v1::html::{attribute, style::Style},
    v2::{
        Builder, date,
        text::{self, Pages, ticks},
    },
};

const MAX_MARK_BYTES: usize = 40;
const MAX_LABEL_BYTES: usize = 120;
/// A heading that was never closed holds the text after it.
const MAX_HEADING_BYTES: usize = 500;
const MAX_NESTED_BYTES: usize = 16 << 20;

/// How text is set.
#[derive(Clone, Copy, Default)]
pub(super) struct Type {
    is_bold: bool,
    is_code: bool,
    is_preformatted: bool,
    is_dingbats: bool,
}

impl Type {
    pub(super) fn within(self, element: &Element, style: &Style) -> Self {
        let name = element.name();
        let is_bold = match style.get("font-weight") {
            Some(weight) => matches!(weight, "bold" | "bolder" | "600" | "700" | "800" | "900"),
            None => self.is_bold || matches!(name, "b" | "strong" | "th"),
        };
        let is_preformatted = self.is_preformatted || matches!(name, "pre" | "textarea");
        let font = style.get("font-family").or_else(|| attribute(element, "face"));
        let is_dingbats = font.map_or(self.is_dingbats, |it| {
            let first = it.split(',').next().unwrap_or_default();
            first.trim_matches(['"', '\'', ' ']).eq_ignore_ascii_case("wingdings")
        });
        Self { is_bold, is_code: self.is_code || name == "code", is_preformatted, is_dingbats }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Position {
    block: usize,
    offset: usize,
}

pub(super) struct Flow<'a> {
    pages: Pages<'a>,
    survey: &'a Survey,
    block: Block,
    blocks_ended: usize,
    /// A number or a term, for the next block.
    lead: String,
    /// A box that stood alone, which the next block may label.
    lone_box: Option<String>,
    /// Those that wait for the end of the block they were in.
    notes: Vec<String>,
    /// The text of each open cell, and whether all of it is bold.
    cells: Vec<(String, bool)>,
    nested_bytes: usize,
    bytes_written: usize,
}

#[derive(Default)]
struct Block {
    text: String,
    /// Whether something was left out since the last word.
    is_parted: bool,
    /// Whether that word was raised or lowered.
    is_after_script: bool,
    has_plain_type: bool,
    has_code: bool,
    has_typed_lines: bool,
    has_note_label: bool,
    day: Option<(String, usize)>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(out: &'a mut Builder, survey: &'a Survey) -> Self {
        let (block, lead, notes, cells) = Default::default();
        Self {
            pages: Pages::new(out),
            survey,
            block,
            blocks_ended: 0,
            lead,
            lone_box: None,
            notes,
            cells,
            nested_bytes: 0,
            bytes_written: 0,
        }
    }

    pub(super) fn write(&mut self, text: &str, style: Type) {
        let (block, spaced) =
            (&mut self.block, (!style.is_preformatted).then(|| single_spaced(text)));
        let mut text = spaced.as_deref().unwrap_or(text);
        if !style.is_preformatted && (block.text.is_empty() || block.text.ends_with([' ', '\n'])) {
            text = text.trim_start_matches(' ');
        }
        if text.is_empty() {
            return;
        }
        let is_number = text.starts_with(|it: char| it.is_ascii_digit());
        let is_parted = std::mem::take(&mut block.is_parted)
            | (std::mem::take(&mut block.is_after_script) && is_number);
        if is_parted && would_fuse(&block.text, text) {
            block.text.push(' ');
        }
        if !text.trim_ascii().is_empty() {
            block.has_plain_type |= !style.is_bold;
            block.has_code |= style.is_code;
            block.has_typed_lines |= style.is_preformatted;
        }
        // Whole words are left as they are, since a reader without the font sees them so.
        if style.is_dingbats && text.trim_ascii().chars().nth(1).is_none() {
            block.text.extend(text.chars().map(ticks::draw_dingbat));
        } else {
            block.text.push_str(text);
        }
    }

    pub(super) fn keep_apart(&mut self) {
        self.block.is_parted = true;
    }

    pub(super) fn turn_page(&mut self) {
        self.pages.turn();
    }

    pub(super) fn break_line(&mut self) {
        if !self.block.text.is_empty() {
            self.block.text.push('\n');
        }
    }

    /// `kind` is that of the block which a gap between paragraphs ends.
    pub(super) fn gap(&mut self, gap: Gap, kind: Kind) -> Result<(), Error> {
        match gap {
            Gap::Paragraph => return self.end_block(kind),
            Gap::None => {}
            _ => self.write(" ", Type::default()),
        }
        Ok(())
    }

    pub(super) fn position(&self) -> Position {
        Position { block: self.blocks_ended, offset: self.block.text.len() }
    }

    /// Rewrites the text since `start`, if that is short and all in this block.
    pub(super) fn judge(&mut self, start: Position, judge: impl FnOnce(&str, &str) -> Reading) {
        let block = &mut self.block;
        let Some((before, text)) = block.text.split_at_checked(start.offset) else { return };
        if start.block != self.blocks_ended || text.len() > MAX_MARK_BYTES {
            return;
        }
        let word = text.trim_ascii();
        if word.is_empty() {
            return;
        }
        match judge(before, word) {
            Reading::Unchanged => return,
            Reading::Dropped => {
                let gap = if text.ends_with(' ') && !before.ends_with(' ') { " " } else { "" };
                block.text.replace_range(start.offset.., gap);
            }
            Reading::After(mark) => {
                let indent = text.len() - text.trim_ascii_start().len();
                let end = start.offset + if mark.is_empty() { 0 } else { indent };
                block.text.replace_range(start.offset..end, mark);
                block.is_after_script = true;
                return;
            }
            Reading::Label => block.has_note_label |= before.is_empty(),
        }
        block.is_parted = true;
    }

    pub(super) fn move_to_note(&mut self, start: Position) {
        if start.block == self.blocks_ended && self.block.text.is_char_boundary(start.offset) {
            self.notes.push(self.block.text.split_off(start.offset));
            self.keep_apart();
        }
    }

    pub(super) fn note_day(&mut self, day: Option<String>) {
        let offset = self.block.text.len();
        self.block.day = self.block.day.take().or(day.map(|day| (day, offset)));
    }

    pub(super) fn lead_with(&mut self, number: String) {
        self.lead.push_str(&number);
    }

    /// Puts the text so far before the next block, as a term before its description.
    pub(super) fn lead_with_term(&mut self) {
        let term = self.block.text.trim_ascii();
        if (1..MAX_LABEL_BYTES).contains(&term.len()) {
            self.lead.extend([term, if term.ends_with([':', '?', '.']) { " " } else { ": " }]);
            self.block = Block::default();
            self.blocks_ended += 1;
        }
    }

    /// A term that nothing followed stands alone, and a number is dropped.
    pub(super) fn end_item(&mut self, kind: Kind) -> Result<(), Error> {
        let lead = std::mem::take(&mut self.lead);
        if lead.chars().all(|it| it.is_ascii_digit() || "-. ".contains(it)) {
            return Ok(());
        }
        self.emit(kind, lead.trim_end_matches([':', ' ']))
    }

    pub(super) fn start_cell(&mut self) {
        self.cells.push((String::new(), true));
    }

    pub(super) fn end_cell(&mut self) -> (String, bool) {
        if let Some(mark) = self.lone_box.take() {
            self.add_to_cell(if mark.starts_with(ticks::EMPTY) { "[ ]" } else { "[x]" });
        }
        self.cells.pop().unwrap_or_default()
    }

    pub(super) fn write_row(&mut self, text: &str) -> Result<(), Error> {
        if let Some((_, is_bold)) = self.cells.last_mut() {
            *is_bold = false;
            self.nested_bytes += text.len();
            if self.nested_bytes > MAX_NESTED_BYTES {
                return Err(Error::TooComplex("more than 16 MiB of tables within tables"));
            }
            // The bars are the outer row's.
            return self.emit(Kind::Row, &text.replace(" | ", ", "));
        }
        self.emit(Kind::Row, text)
    }

    pub(super) fn finish(mut self) -> Result<(), Error> {
        self.end_block(Kind::Paragraph)?;
        self.pages.finish()
    }

    fn end_block(&mut self, kind: Kind) -> Result<(), Error> {
        let mut block = std::mem::take(&mut self.block);
        self.blocks_ended += 1;
        if !block.has_code
            && let Cow::Owned(drawn) = ticks::draw_typed(&block.text)
        {
            block.text = drawn;
        }
        let text = block.text.trim_ascii();
        if text.chars().nth(1).is_none() && text.starts_with(ticks::BOXES) {
            self.lone_box = Some(text.to_owned());
        } else if !text.is_empty() {
            if let Some((day, offset)) = &block.day
                && self.cells.is_empty()
                && metadata::is_dateline(&block.text, *offset, kind, self.bytes_written)
            {
                self.pages.out.set_published(day);
            } else if self.bytes_written < date::MAX_BYTES_ABOVE
                && kind == Kind::Paragraph
                && self.cells.is_empty()
            {
                self.pages.out.set_published(&date::announced(text).unwrap_or_default());
            }
            self.write_block(self.kind_of(&block, kind), &block)?;
        }
        if self.cells.is_empty() {
            std::mem::take(&mut self.notes).iter().try_for_each(|it| self.emit(Kind::Note, it))?;
        }
        Ok(())
    }

    fn kind_of(&self, block: &Block, kind: Kind) -> Kind {
        let text = block.text.trim_ascii();
        let is_bold_line = !block.has_plain_type
            && text.len() <= MAX_LABEL_BYTES
            && !text.ends_with(['.', ',', ':'])
            && !text.starts_with('(')
            && !text.contains("\n\n")
            && text.contains(|it: char| is_word_character(it) && !it.is_ascii_digit());
        match kind {
            Kind::Heading(_) if text.len() > MAX_HEADING_BYTES => Kind::Paragraph,
            Kind::Paragraph
                if block.has_note_label || marks::leading_superscript(text).is_some() =>
            {
                Kind::Note
            }
            Kind::Paragraph if is_bold_line && self.survey.lacks_headings => Kind::Heading(2),
            kind => kind,
        }
    }

    fn write_block(&mut self, kind: Kind, block: &Block) -> Result<(), Error> {
        let (mut lead, text) = (std::mem::take(&mut self.lead), block.text.trim_ascii());
        let is_label = text.len() <= MAX_LABEL_BYTES && !matches!(kind, Kind::Heading(_));
        lead.extend(self.lone_box.take().filter(|_| is_label));
        if let Some((_, is_bold)) = self.cells.last_mut() {
            *is_bold &= !block.has_plain_type;
        } else if block.has_typed_lines && !block.has_code && lead.is_empty() {
            self.bytes_written += text.len();
            return text::read_into(text, &mut self.pages);
        }
        let text = if lead.is_empty() { text } else { &(lead + text) };
        if block.has_code && block.has_typed_lines {
            return self.emit(kind, text);
        }
        let text = if block.has_code { text.into() } else { text::without_marks(text) };
        let text = marks::without_typed(&text, self.survey);
        ticks::read(&text).split("\n\n").try_for_each(|part| self.emit(kind, part))
    }

    fn emit(&mut self, kind: Kind, text: &str) -> Result<(), Error> {
        if self.cells.is_empty() {
            self.bytes_written += if kind == Kind::Paragraph { text.len() } else { 0 };
            return self.pages.push(kind, text);
        }
        self.add_to_cell(text);
        Ok(())
    }

    /// A row is one line, so what stood apart in a cell needs punctuation to stay apart.
    fn add_to_cell(&mut self, text: &str) {
        let Some((cell, is_bold)) = self.cells.last_mut() else { return };
        let is_digit = |it: char| it.is_ascii_digit();
        for (number, line) in
            text.lines().map(str::trim_ascii).filter(|it| !it.is_empty()).enumerate()
        {
            let is_new = number == 0 && !*is_bold && !line.starts_with(text::is_small_letter)
                || cell.ends_with(is_digit) && line.starts_with(is_digit);
            if !cell.is_empty() {
                cell.push_str(if is_new && !cell.ends_with(['.', ',', ';', ':', '!', '?']) {
                    "; "
                } else {
                    " "
                });
            }
            cell.push_str(line);
        }
    }
}

/// Canonical text, but for a space at either end.
fn single_spaced(text: &str) -> String {
    let mut spaced = Canonical::default();
    ["|", text, "|"].into_iter().for_each(|it| spaced.push(it));
    let mut spaced = spaced.finish();
    spaced.pop();
    spaced.remove(0);
    spaced
}

/// Whether the two would read as one word or one number. Chinese and Japanese have no spaces.
fn would_fuse(before: &str, after: &str) -> bool {
    let is_spaced = |it: char| is_word_character(it) && !('\u{3040}'..'\u{ac00}').contains(&it);
    let is_digit = |it: char| it.is_ascii_digit();
    before.ends_with(|it: char| is_spaced(it) || ".,;:!?)]%”".contains(it))
        && after.starts_with(is_spaced)
        || before.ends_with(is_digit)
            && after.strip_prefix(['.', ',']).is_some_and(|it| it.starts_with(is_digit))
}
