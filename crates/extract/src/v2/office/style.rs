//! The formatting that decides whether and how a text is read.

use std::collections::BTreeMap;

use super::Budget;
use super::symbols::SymbolFont;
use crate::Error;

/// Styles may be based on each other in a circle.
const MAX_ANCESTORS: usize = 16;

/// What is not set is inherited.
#[derive(Clone, Copy, Default)]
pub(super) struct Style {
    pub(super) hidden: Option<bool>,
    pub(super) struck: Option<bool>,
    pub(super) struck_twice: Option<bool>,
    /// Under two points.
    pub(super) tiny: Option<bool>,
    pub(super) white: Option<bool>,
    /// Whether something other than the white page may lie behind the text.
    pub(super) shaded: bool,
    pub(super) bold: Option<bool>,
    pub(super) position: Option<Position>,
    pub(super) font: Option<SymbolFont>,
    pub(super) is_note_mark: bool,
    pub(super) is_title: Option<bool>,
    /// Whether the paragraph is styled as the date of a letter or a report.
    pub(super) is_date: Option<bool>,
    /// The level of a heading, or 0 for other text.
    pub(super) heading: Option<u8>,
    /// Word's number for a list, and the level in it.
    pub(super) list: Option<u32>,
    pub(super) list_level: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    Baseline,
    Raised,
    Lowered,
}

impl Style {
    pub(super) fn over(self, base: Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            struck_twice: self.struck_twice.or(base.struck_twice),
            tiny: self.tiny.or(base.tiny),
            white: self.white.or(base.white),
            shaded: self.shaded || base.shaded,
            bold: self.bold.or(base.bold),
            position: self.position.or(base.position),
            font: self.font.or(base.font),
            is_note_mark: self.is_note_mark || base.is_note_mark,
            is_title: self.is_title.or(base.is_title),
            is_date: self.is_date.or(base.is_date),
            heading: self.heading.or(base.heading),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
        }
    }

    pub(super) fn shaded() -> Self {
        Self { shaded: true, ..Self::default() }
    }

    /// Adds the meaning of a built-in style's name, which is the same in every language.
    pub(super) fn named(self, name: &str) -> Self {
        let name = name.to_ascii_lowercase().replace("_20_", " ");
        let level = name.strip_prefix("heading ").and_then(|it| it.parse().ok());
        Self {
            heading: level.filter(|it| (1..10).contains(it)).or(self.heading),
            is_title: (name == "title").then_some(true).or((name == "subtitle").then_some(false)),
            is_date: (name == "date").then_some(true),
            is_note_mark: name.ends_with("note reference") || name.ends_with("note anchor"),
            ..self
        }
    }

    /// Whether the text is struck out, or takes up room without being legible.
    pub(super) fn leaves_gap(self) -> bool {
        [self.struck, self.struck_twice, self.tiny].contains(&Some(true))
            || self.white == Some(true) && !self.shaded
    }

    pub(super) fn is_read(self) -> bool {
        self.hidden != Some(true) && !self.leaves_gap()
    }
}

/// Whether a colour in hexadecimal, with or without `#` or an opacity before it, looks white.
pub(super) fn is_white(colour: &str) -> bool {
    let digits = colour.as_bytes().last_chunk::<6>();
    digits.is_some_and(|it| it.chunks(2).all(|it| b"Ff".contains(&it[0]) && it[1] >= b'8'))
}

impl Position {
    /// By how far the text is above the line.
    pub(super) fn shifted(height: i32) -> Self {
        match height {
            1.. => Self::Raised,
            0 => Self::Baseline,
            _ => Self::Lowered,
        }
    }

    /// As Word and Excel name it.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "superscript" => Self::Raised,
            "subscript" => Self::Lowered,
            _ => Self::Baseline,
        }
    }
}

/// A document's named styles, each with the name of the one that it is based on.
#[derive(Default)]
pub(super) struct Styles(BTreeMap<String, (Style, String)>);

impl Styles {
    pub(super) fn add(
        &mut self,
        name: &str,
        parent: &str,
        style: Style,
        budget: &Budget,
    ) -> Result<(), Error> {
        // Names are compared at every use, so their length is bounded.
        if !name.is_empty() && name.len().max(parent.len()) <= 1024 {
            budget.charge(256 + name.len() + parent.len())?;
            self.0.insert(name.into(), (style, parent.into()));
        }
        Ok(())
    }

    pub(super) fn get(&self, name: &str) -> Style {
        let line = std::iter::successors(self.0.get(name), |(_, parent)| self.0.get(parent));
        line.take(MAX_ANCESTORS).fold(Style::default(), |style, (base, _)| style.over(*base))
    }
}
