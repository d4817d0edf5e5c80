//! The part of a document that a juror is shown at once, and where its words stand in the file.
//!
//! A document's canonical text is a row of passages, and a slice is some that follow each other.

use std::{collections::BTreeMap, collections::VecDeque, fmt, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Hash, text::Text, versions::QuoteFold};

pub const MAX_PASSAGE_CHARS: usize = 300;

/// Where a reader finds a passage in the file. Numbers count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<u32>,
    /// Those above it, outermost first.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub headings: Arc<[String]>,
}

impl Location {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// As in `page 3, under "Results > Europe"`.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.page.map(|page| format!("page {page}")),
            self.slide.map(|slide| format!("slide {slide}")),
            self.sheet.as_ref().map(|sheet| format!("sheet \"{sheet}\"")),
            self.row.map(|row| format!("row {row}")),
            (!self.headings.is_empty()).then(|| format!("under \"{}\"", self.headings.join(" > "))),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// A block of a document, or some sentences of a long one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    /// With the white space that follows it.
    pub text: String,
    #[serde(default, skip_serializing_if = "Location::is_empty")]
    pub location: Location,
    /// Whether it starts inside a sentence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continues: bool,
}

impl Passage {
    pub(crate) fn chars(&self) -> u32 {
        u32::try_from(self.text.chars().count()).unwrap_or(u32::MAX)
    }
}

/// What to cut from a document, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: u32,
    pub limit: u32,
}

impl Span {
    /// What a freeze holds of a submitted page, for the jurors' first message.
    pub const OPENING: Self = Self { from: 0, limit: 500 };

    /// Reading past the end shows the end.
    fn wanted(self, total_chars: u32) -> u32 {
        self.from.min(total_chars.saturating_sub(1))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    /// The index of its first passage in the document.
    pub first: u32,
    /// The characters before it.
    pub from: u32,
    /// Of the whole document.
    pub total_chars: u32,
    pub passages: Vec<Passage>,
    /// Present if the record does not hold the document.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

/// Ties a slice to its document's [`Commitment`](crate::corpus::Commitment).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    /// One for each passage.
    pub salts: Vec<Hash>,
    pub path: Vec<Hash>,
}

impl Slice {
    /// The passage that has the character `span.from`, and as many more as fit the limit.
    ///
    /// The second half of a sentence can say the opposite of the whole, so the slice starts where
    /// that passage's sentence does, if there is room.
    pub fn cut(document: impl Iterator<Item = Passage>, total_chars: u32, span: Span) -> Self {
        let (mut held, wanted) = (VecDeque::new(), span.wanted(total_chars));
        let (mut first, mut from, mut end) = (0, 0, 0);
        for passage in document {
            let (start, starts_sentence) = (end, !passage.continues);
            end += passage.chars();
            if start > wanted && end - from > span.limit {
                break;
            }
            while start <= wanted
                && (starts_sentence || end - from > span.limit / 2)
                && let Some(dropped) = held.pop_front()
            {
                (first, from) = (first + 1, from + Passage::chars(&dropped));
            }
            held.push_back(passage);
        }
        Self { first, from, total_chars, passages: held.into(), proof: None }
    }

    /// Whether [`Self::cut`] could have given it, as far as that shows without the document.
    pub fn answers(&self, span: Span) -> bool {
        let (from, chars) = (u64::from(self.from), u64::from(self.chars()));
        let (end, limit) = (from.saturating_add(chars), u64::from(span.limit));
        let is_full = end == u64::from(self.total_chars)
            || chars.saturating_add(MAX_PASSAGE_CHARS as u64) > limit;
        let is_passage = |it: &Passage| (1..=MAX_PASSAGE_CHARS as u32).contains(&it.chars());
        let wanted = u64::from(span.wanted(self.total_chars));
        let starts_inside = self.first > 0 && self.passages.first().is_some_and(|it| it.continues);
        (from..end).contains(&wanted)
            && (!starts_inside
                || wanted.saturating_sub(from).saturating_add((2 * MAX_PASSAGE_CHARS) as u64)
                    > limit / 2)
            && end <= u64::from(self.total_chars)
            && (chars <= limit || self.passages.len() == 1)
            && is_full
            && self.passages.iter().all(is_passage)
    }

    pub fn text(&self) -> String {
        self.passages.iter().map(|it| it.text.as_str()).collect()
    }

    pub fn chars(&self) -> u32 {
        self.passages.iter().map(Passage::chars).fold(0, u32::saturating_add)
    }

    /// Each passage, after the number of characters before it.
    pub(crate) fn placed(&self) -> impl Iterator<Item = (u32, &Passage)> {
        self.passages.iter().scan(self.from, |next, passage| {
            Some((std::mem::replace(next, next.saturating_add(passage.chars())), passage))
        })
    }
}

/// All that was shown of one document.
#[derive(Clone, Debug, Default)]
pub struct Shown(BTreeMap<u32, Passage>);

impl Shown {
    pub fn add(&mut self, slice: &Slice) {
        self.0.extend(slice.placed().map(|(from, passage)| (from, passage.clone())));
    }

    /// Where `quote` starts, if it was shown in one piece.
    pub fn locate(&self, fold: QuoteFold, quote: &str) -> Option<Location> {
        self.stretches().into_iter().find_map(|stretch| {
            let text = Text::new(stretch.iter().map(|it| it.text.as_str()).collect());
            let (start, mut end) = (fold.locate(&text, quote)?.start, 0);
            let holder = stretch.iter().find(|passage| {
                end += passage.text.len();
                start < end
            });
            Some(holder?.location.clone())
        })
    }

    /// With `[…]` in place of each part between slices.
    pub fn text(&self) -> String {
        let text = |stretch: Vec<&Passage>| stretch.iter().map(|it| &*it.text).collect::<String>();
        let texts: Vec<_> = self.stretches().into_iter().map(text).collect();
        texts.iter().map(|it| it.trim_ascii_end()).collect::<Vec<_>>().join("\n\n[…]\n\n")
    }

    fn stretches(&self) -> Vec<Vec<&Passage>> {
        let (mut stretches, mut next) = (Vec::<Vec<_>>::new(), None);
        for (&from, passage) in &self.0 {
            match stretches.last_mut().filter(|_| next == Some(from)) {
                Some(stretch) => stretch.push(passage),
                None => stretches.push(vec![passage]),
            }
            next = from.checked_add(passage.chars());
        }
        stretches
    }
}

impl<'a> FromIterator<&'a Slice> for Shown {
    fn from_iter<I: IntoIterator<Item = &'a Slice>>(slices: I) -> Self {
        let mut shown = Self::default();
        slices.into_iter().for_each(|slice| shown.add(slice));
        shown
    }
}
