//! Tick boxes, which in a table or a form may stand apart from their labels.

use crate::v2::text::ticks::{self, BOXES};
pub(super) use crate::v2::text::ticks::{EMPTY as UNTICKED, TICKED};

/// A box that stands alone, whose label is in another cell or paragraph.
pub(super) const LONE_TICKED: &str = "[x]";
pub(super) const LONE_UNTICKED: &str = "[ ]";

pub(super) fn resolve(text: &str) -> String {
    let text = ticks::draw_typed(text);
    let is_blank = |it| matches!(it, '\0'..=' ' | '\u{a0}' | '\u{2000}'..='\u{200b}' | '\u{fe0f}');
    match text.trim_matches(is_blank).parse() {
        Ok(UNTICKED) => LONE_UNTICKED.into(),
        Ok(only) if BOXES.contains(&only) => LONE_TICKED.into(),
        _ => ticks::read(&text).trim_ascii().into(),
    }
}
