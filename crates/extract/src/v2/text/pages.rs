//! Keeps a sentence whole where a printed page ends within it, as in a filing or an RFC.

use super::is_small_letter;
use crate::v2::Builder;
use crate::{Error, Kind};

/// A page's number, its footer and the next page's header.
const MAX_MARGIN_LINES: usize = 4;
const MAX_MARGIN_BYTES: usize = 100;
const MIN_OPEN_BYTES: usize = 60;
/// No sentence ends in these.
const LINKS: &str =
    "a an and are as at by for from in is no not of on or that the to was were with";

/// Passes blocks on, but puts what stands between the halves of a sentence after it, as notes.
pub(in crate::v2) struct Pages<'a> {
    pub(in crate::v2) out: &'a mut Builder,
    open: Option<Open>,
}

/// A block that ends in the middle of a sentence.
struct Open {
    must_go_on: bool,
    is_page_turned: bool,
    margin: Vec<(Kind, String)>,
}

impl<'a> Pages<'a> {
    pub(in crate::v2) fn new(out: &'a mut Builder) -> Self {
        Self { out, open: None }
    }

    pub(in crate::v2) fn turn(&mut self) {
        if let Some(open) = &mut self.open {
            open.is_page_turned = true;
        }
    }

    pub(in crate::v2) fn push(&mut self, mut kind: Kind, text: &str) -> Result<(), Error> {
        let (text, mut notes) = (text.trim_ascii(), Vec::new());
        if text.is_empty() {
            return Ok(());
        } else if let Some(open) = &mut self.open {
            let is_small = text.starts_with(is_small_letter);
            let is_margin = text.len() <= MAX_MARGIN_BYTES
                && !text.ends_with('.')
                && !(is_small && open.is_page_turned);
            if is_margin && open.margin.len() < MAX_MARGIN_LINES {
                open.margin.push((kind, text.into()));
                return Ok(());
            } else if open.is_page_turned
                && kind == Kind::Paragraph
                && (is_small || open.must_go_on)
            {
                (kind, notes) = (Kind::Continuation, std::mem::take(&mut open.margin));
            }
        }
        self.finish()?;
        self.out.push(kind, text)?;
        notes.iter().try_for_each(|it| self.out.push(Kind::Note, &it.1))?;
        let is_prose = matches!(kind, Kind::Paragraph | Kind::ListItem | Kind::Continuation);
        let is_open =
            !text.trim_end_matches(['"', '\'', '”', '’', ')']).ends_with(['.', '!', '?', ':', ';']);
        if is_prose && is_open && notes.is_empty() && text.len() >= MIN_OPEN_BYTES {
            let last = text.rsplit([' ', '\n']).next();
            let must_go_on = LINKS.split(' ').any(|it| Some(it) == last);
            self.open = Some(Open { must_go_on, is_page_turned: false, margin: Vec::new() });
        }
        Ok(())
    }

    /// Writes the blocks that are still held.
    pub(in crate::v2) fn finish(&mut self) -> Result<(), Error> {
        let held = self.open.take().map(|it| it.margin).unwrap_or_default();
        held.iter().try_for_each(|(kind, text)| self.out.push(*kind, text))
    }
}
