//! Joins the runs of a paragraph or a cell into the text that a reader sees.

use super::style::{Position, Style};
use super::symbols::SymbolFont;
use super::ticks;

/// Stands where a margin shows the number of each page.
const PAGE_NUMBER: char = '\u{1}';

/// Under the headings that have a style.
const BOLD_HEADING_LEVEL: u8 = 6;

#[derive(Default)]
pub(super) struct Line {
    text: String,
    /// A superscript may come in several runs, so it is judged when it ends.
    raised: String,
    /// Whether something was left out that stood between the last word and the next.
    is_parted: bool,
    is_lowered: bool,
    has_light_text: bool,
}

impl Line {
    pub(super) fn push(&mut self, text: &str, style: Style) {
        if text.is_empty() || style.hidden == Some(true) {
            return;
        } else if style.leaves_gap() || style.is_note_mark {
            return self.part();
        }
        let drawn: String;
        let text = match style.font {
            None | Some(SymbolFont::None) => text,
            Some(font) => {
                drawn = text.chars().map(|it| font.draw(it)).collect();
                &drawn
            }
        };
        self.has_light_text |= style.bold != Some(true) && !text.trim_ascii().is_empty();
        if style.position == Some(Position::Raised) {
            return self.raised.push_str(text);
        }
        self.end_raised();
        let is_lowered = style.position == Some(Position::Lowered);
        if is_lowered != self.is_lowered && self.joins_numbers(text) {
            self.text.push(if is_lowered { '_' } else { ' ' });
        }
        self.is_lowered = is_lowered;
        self.append(text);
    }

    /// Keeps the words on the two sides of this place apart.
    pub(super) fn part(&mut self) {
        self.end_raised();
        self.is_parted = true;
    }

    pub(super) fn push_box(&mut self, is_ticked: bool, style: Style) {
        let glyph = if is_ticked { ticks::TICKED } else { ticks::UNTICKED };
        self.push(&glyph.to_string(), Style { font: None, position: None, ..style });
    }

    pub(super) fn push_page_number(&mut self) {
        self.end_raised();
        self.text.push(PAGE_NUMBER);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty() && self.raised.is_empty()
    }

    pub(super) fn is_bold(&self) -> bool {
        !self.has_light_text
    }

    /// Many authors mark a heading only by making a short paragraph bold.
    pub(super) fn heading_level(&self) -> Option<u8> {
        let text = self.text.trim_ascii();
        let is_name = (3..=120).contains(&text.len())
            && !text.ends_with(['.', ',', ';', '!'])
            && !text.contains('\n');
        (is_name && self.is_bold()).then_some(BOLD_HEADING_LEVEL)
    }

    pub(super) fn finish(mut self) -> String {
        self.end_raised();
        if self.text.contains(PAGE_NUMBER) {
            // The words around the number, as in "Page 2 of 9", go with it.
            let pieces = self.text.split_inclusive(['\t', '\n', '|']);
            self.text = pieces.filter(|it| it.len() > 20 || !it.contains(PAGE_NUMBER)).collect();
        }
        ticks::resolve(&self.text)
    }

    fn append(&mut self, text: &str) {
        if std::mem::take(&mut self.is_parted) {
            let closes = |it: char| ".,;:!?)]”’".contains(it);
            let rest = text.strip_prefix(closes);
            // A full stop needs no space before it, but a decimal point would join two numbers.
            let is_word = rest.is_none_or(|it| it.starts_with(|it: char| it.is_ascii_digit()));
            if is_word && !self.text.ends_with(['(', '[', '“', '$', '£', '€']) {
                self.text.push(' ');
            }
        }
        self.text.push_str(text);
    }

    fn joins_numbers(&self, next: &str) -> bool {
        let is_digit = |it: char| it.is_ascii_digit();
        self.text.ends_with(is_digit) && next.starts_with(is_digit)
    }

    /// Writes an exponent after `^`, and drops a note's mark that was typed by hand.
    fn end_raised(&mut self) {
        if self.raised.is_empty() {
            return;
        }
        let raised = std::mem::take(&mut self.raised);
        let mark = raised.trim_ascii();
        let is_mark = mark.chars().all(|it| it.is_ascii_digit() || " ,.+-−–*†‡§()[]/".contains(it));
        let stands_alone = self.text.is_empty() || self.text.ends_with([' ', '\t', '\n', '\u{a0}']);
        if !is_mark || mark.is_empty() {
            let is_power = mark.len() == 1 && self.text.ends_with("10") && mark != "e";
            self.append(if is_power { "^" } else { "" });
            return self.append(&raised);
        } else if stands_alone {
            self.append(&raised);
        } else if is_exponent(&self.text, mark) {
            self.text.extend(["^", mark]);
        }
        self.is_parted = true;
    }
}

/// A power is signed, or stands on ten, a single digit, or a short name such as `x` or `km`.
fn is_exponent(before: &str, raised: &str) -> bool {
    const WORDS: [&str; 12] =
        ["as", "at", "be", "by", "is", "it", "of", "on", "or", "so", "to", "up"];
    if raised.contains(['*', '†', '‡', '§', ',', '[', '(', ')']) {
        return false;
    }
    let tail = &before[before.ceil_char_boundary(before.len().saturating_sub(8))..];
    let end_of = |is_part: fn(char) -> bool| &tail[tail.trim_end_matches(is_part).len()..];
    let number = end_of(|it| it.is_ascii_digit() || it == '.' || it == ',');
    let name = end_of(|it| it.is_ascii_alphabetic() || ('α'..='ω').contains(&it));
    raised.contains('+')
        || raised.starts_with(['-', '−', '–'])
        || raised.ends_with(['-', '−', '–'])
        || matches!(number.as_bytes(), b"10" | [b'0'..=b'9'])
        || (1..=2).contains(&name.chars().count()) && !WORDS.contains(&name)
        || tail.ends_with(')')
}
