//! Cuts a document into the passages that records commit to, and that slices are made of.
//!
//! An audit repeats this, so it is as much a part of an extractor's version as the text is.

use std::sync::Arc;

use openverdict_protocol::{
    corpus::PassageTree,
    slice::{Location, MAX_PASSAGE_CHARS, Passage, Slice, Span},
    text::head,
};

use crate::{Document, Kind, Place};

/// Each passage of a slice repeats its headings.
const MAX_HEADING_CHARS: usize = 150;
const MAX_HEADINGS: usize = 6;

impl Document {
    /// In order, and together the whole of the text.
    pub fn passages(&self) -> impl Iterator<Item = Passage> {
        self.located().flat_map(|(mut rest, location, mut continues)| {
            std::iter::from_fn(move || {
                let (length, ends_sentence) = first_piece(rest)?;
                let text;
                (text, rest) = rest.split_at(length);
                let continues = std::mem::replace(&mut continues, !ends_sentence);
                Some(Passage { text: text.into(), location: location.clone(), continues })
            })
        })
    }

    /// What a juror who asks for `span` is shown.
    pub fn slice(&self, span: Span) -> Slice {
        Slice::cut(self.passages(), self.chars(), span)
    }

    /// `raw` is what the document was extracted from.
    pub fn passage_tree(&self, raw: &[u8]) -> PassageTree {
        PassageTree::new(raw, self.passages(), self.chars())
    }

    /// Each block's text and location, and whether it starts inside a sentence.
    pub fn located(&self) -> impl Iterator<Item = (&str, Location, bool)> {
        let (mut open, mut headings) = (Vec::<(u8, &str)>::new(), Arc::<[String]>::default());
        let blocks = self.texts().map(move |(block, text)| {
            if let Kind::Heading(level) = block.kind {
                open.retain(|(above, _)| *above < level);
                open.truncate(MAX_HEADINGS - 1);
                open.push((level, head(text.trim_ascii_end(), MAX_HEADING_CHARS)));
                headings = open.iter().map(|(_, heading)| heading.to_string()).collect();
            }
            let Place { page, slide, sheet, row } = block.place.clone();
            let location = Location { page, slide, sheet, row, headings: headings.clone() };
            (text, location, block.kind == Kind::Continuation)
        });
        blocks.chain(self.blocks.is_empty().then(|| (&*self.text, Location::default(), false)))
    }

    fn chars(&self) -> u32 {
        self.text.chars().count() as u32
    }
}

/// The length in bytes of the first passage of `text`, and whether a sentence ends with it.
fn first_piece(text: &str) -> Option<(usize, bool)> {
    let room = head(text, MAX_PASSAGE_CHARS);
    if room.len() == text.len() {
        return (!text.is_empty()).then_some((text.len(), true));
    }
    let starts = room.char_indices().rev().map(|(at, _)| at).filter(|&at| at > 0);
    let mut starts = starts.filter(|&at| !text.as_bytes()[at].is_ascii_whitespace());
    let sentence = starts.clone().find(|&at| starts_sentence(&text[..at], &text[at..]));
    Some(sentence.map(|at| (at, true)).unwrap_or_else(|| {
        let word = starts.find(|&at| text.as_bytes()[at - 1].is_ascii_whitespace());
        (word.unwrap_or(room.len()), false)
    }))
}

fn starts_sentence(before: &str, after: &str) -> bool {
    if before.ends_with(['。', '！', '？']) || before.ends_with("\n\n") {
        return true;
    } else if !before.ends_with([' ', '\n']) || after.starts_with(char::is_lowercase) {
        return false;
    }
    let ending = before.trim_ascii_end().trim_end_matches(['"', '\'', '”', '’', ')']);
    let Some(stem) = ending.strip_suffix('.') else { return ending.ends_with(['!', '?']) };
    // A short word with a capital may be an initial or a title, as in "Dr. Orlin".
    let word = stem.rsplit([' ', '\n', '.', '(']).next().unwrap_or_default();
    word.len() > 4 || !word.starts_with(char::is_uppercase)
}
