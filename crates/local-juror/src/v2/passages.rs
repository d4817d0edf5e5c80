//! Cuts a slice into passages: a sentence with what a reader needs in order to understand it.

use std::ops::Range;

use openverdict_protocol::juror::OpenedSlice;
use openverdict_protocol::text::head;

use super::figures::day_in_words;
use crate::sentences::{MAX_QUOTE_CHARS, quotable};
use crate::words::{clip, denies, is_among, runs, stems, words};

pub(super) struct Passage<'n> {
    pub(super) slice: &'n OpenedSlice,
    /// The title and the headings above it.
    pub(super) heading: String,
    /// The sentence that it is built around, in bytes of the slice's text.
    core: Range<usize>,
    /// That with its neighbours.
    range: Range<usize>,
    /// The line that opens its list or table.
    lead_in: Option<&'n str>,
    is_correction: bool,
    /// Where its heading starts, if nothing stands between the two.
    heading_start: Option<usize>,
}

impl<'n> Passage<'n> {
    pub(super) fn body(&self) -> &'n str {
        &self.slice.text[self.range.clone()]
    }

    pub(super) fn sentence(&self) -> &'n str {
        &self.slice.text[self.core.clone()]
    }

    /// What stands above it.
    pub(super) fn context(&self) -> String {
        labelled(&self.heading, self.lead_in.unwrap_or_default())
    }

    /// What the reranker reads.
    pub(super) fn text(&self) -> String {
        let body = self.lead_in.into_iter().chain([self.body()]).collect::<Vec<_>>().join(" ");
        labelled(&self.heading, &body)
    }

    /// What a juror's model reads.
    pub(super) fn dated_text(&self) -> String {
        match self.slice.published_at.as_deref().and_then(day_in_words) {
            Some(day) => format!("(Published on {day}) {}", self.text()),
            None => self.text(),
        }
    }

    /// The last correction on its page that shares a word with it.
    pub(super) fn correction<'p>(&self, all: &'p [Self]) -> Option<&'p Self> {
        let mut corrections =
            all.iter().filter(|it| it.is_correction && it.slice.url == self.slice.url);
        corrections
            .rfind(|it| !self.is_correction && !stems(it.body()).is_disjoint(&stems(self.body())))
    }

    /// As much of it as a citation holds.
    pub(super) fn quote(&self) -> &'n str {
        let (Range { start, end }, core) = (self.range.clone(), self.core.clone());
        let headed = self.heading_start.map(|from| from..end);
        let mut choices = headed.into_iter().chain([start..end, start..core.end, core.start..end]);
        let fitting =
            choices.find(|it| self.slice.text[it.clone()].chars().count() <= MAX_QUOTE_CHARS);
        &self.slice.text[fitting.unwrap_or(core)]
    }
}

/// As in "Annual report > Results", each part once.
pub(super) fn heading(url: &str, title: Option<&str>, headings: &[String]) -> String {
    let title = title.filter(|title| !headings.first().is_some_and(|it| are_siblings(title, it)));
    // A title such as "Changelog" does not say whose it is, and a file's path may.
    let path = path_in_corpus(url).filter(|path| {
        title.is_none_or(|it| words(it).count() <= 2 && !stems(path).is_subset(&stems(it)))
    });
    let mut parts: Vec<&str> = Vec::new();
    for part in path.as_deref().into_iter().chain(title).chain(headings.iter().map(String::as_str))
    {
        let part = clip(part, MAX_HEADING_CHARS);
        if !parts.iter().any(|held| held.contains(part)) {
            parts.push(part);
        }
    }
    parts.join(" > ")
}

/// A document with no title goes by its first heading. If that is one of a numbered series, such as
/// the latest release, it is no title for the others.
fn are_siblings(title: &str, heading: &str) -> bool {
    let before_number =
        |text: &str| text.find(|it: char| it.is_ascii_digit()).map(|at| text[..at].to_owned());
    title != heading && before_number(title).is_some_and(|it| before_number(heading) == Some(it))
}

/// The file's folder and name, in words.
fn path_in_corpus(url: &str) -> Option<String> {
    let (_, path) = url.strip_prefix("corpus://")?.split('#').next()?.split_once('/')?;
    let path = path.rsplit_once('.').map_or(path, |(stem, _)| stem).replace("%20", " ");
    let parts: Vec<_> = path.split('/').collect();
    Some(parts[parts.len().saturating_sub(2)..].join(" ").replace(['-', '_'], " "))
}

pub(super) fn labelled(heading: &str, body: &str) -> String {
    let body = body.split_whitespace().collect::<Vec<_>>().join(" ");
    if heading.is_empty() { body } else { format!("{heading}: {body}") }
}

pub(super) fn all_in(slice: &OpenedSlice) -> Vec<Passage<'_>> {
    let text = slice.text.as_str();
    let byte = |from: u32| head(text, from.saturating_sub(slice.from) as usize).len();
    let mut sections = vec![(0, &slice.location.headings[..])];
    sections.extend(slice.sections.iter().map(|it| (byte(it.from), &it.headings[..])));

    let mut passages = Vec::new();
    for (index, &(start, headings)) in sections.iter().enumerate() {
        let end = sections.get(index + 1).map_or(text.len(), |next| next.0.max(start));
        let mut blocks = blocks(text, start..end);
        let is_heading =
            |block: &Range<usize>| headings.last().is_some_and(|it| *it == text[block.clone()]);
        if blocks.len() == 1
            && is_heading(&blocks[0])
            && headings.len() == 1
            && headings.first() == slice.title.as_ref()
            && end < text.len()
        {
            // The title is read with every passage below it.
            continue;
        }
        // A heading with nothing under it may be all that there is to say.
        let own = (blocks.len() > 1 && is_heading(&blocks[0])).then(|| blocks.remove(0).start);
        let mut heading = heading(&slice.url, slice.title.as_deref(), headings);
        if let Some(sheet) = slice.location.sheet.as_ref().filter(|_| heading.is_empty()) {
            heading = sheet.to_string();
        }
        let (mut lead_in, mut is_list) = (None, false);
        for (at, block) in blocks.iter().enumerate() {
            let whole = &text[block.clone()];
            lead_in = lead_in.filter(|_| is_row(whole) || is_list && whole.len() <= MAX_ITEM_BYTES);
            is_list &= lead_in.is_some();
            let is_cut_short = slice.truncated && block.end == text.len();
            let sentences = sentences(text, block.clone(), is_cut_short);
            for (place, core) in sentences.iter().enumerate() {
                let range =
                    with_verdicts(text, &blocks, at, with_neighbours(text, &sentences, place));
                let heading_start = own.filter(|_| range.start == blocks[0].start);
                passages.extend((!text[core.clone()].ends_with('?')).then(|| Passage {
                    slice,
                    heading: heading.clone(),
                    core: core.clone(),
                    range,
                    lead_in,
                    is_correction: is_correction(whole),
                    heading_start,
                }));
            }
            // A short line that is no sentence may be the caption of a table.
            if whole.ends_with(':')
                || whole.len() <= MAX_HEADING_CHARS
                    && !is_row(whole)
                    && !is_list
                    && !whole.ends_with('.')
            {
                is_list = whole.ends_with(':');
                lead_in = sentences.last().map(|last| &text[last.clone()]);
            }
        }
    }
    passages
}

/// What stands between blank lines.
fn blocks(text: &str, within: Range<usize>) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for line in runs(&text[within.clone()], |it| it == '\n') {
        let line = within.start + line.start..within.start + line.end;
        match blocks.last_mut().filter(|last| last.end + 1 == line.start) {
            Some(last) => last.end = line.end,
            None => blocks.push(line),
        }
    }
    blocks
}

pub(super) fn is_row(block: &str) -> bool {
    block.contains(" | ")
}

/// A table's row stays whole.
fn sentences(text: &str, block: Range<usize>, is_cut_short: bool) -> Vec<Range<usize>> {
    let whole = &text[block.clone()];
    if is_row(whole) && whole.chars().count() <= MAX_QUOTE_CHARS {
        return vec![block];
    }
    let placed = |it: Range<usize>| block.start + it.start..block.start + it.end;
    quotable(whole, is_cut_short).into_iter().map(placed).collect()
}

/// The rest of a sentence that was too long to quote, then whole neighbours as far as they fit.
fn with_neighbours(text: &str, sentences: &[Range<usize>], place: usize) -> Range<usize> {
    let runs_on = |at: usize| {
        text[sentences[at].clone()].ends_with(|it: char| it.is_alphanumeric() || ",;:".contains(it))
    };
    let fits =
        |first: usize, last: usize, limit| sentences[last].end - sentences[first].start <= limit;
    let (mut first, mut last) = (place, place);
    while first > 0 && runs_on(first - 1) && fits(first - 1, last, MAX_SENTENCE_BYTES) {
        first -= 1;
    }
    while last + 1 < sentences.len() && runs_on(last) && fits(first, last + 1, MAX_SENTENCE_BYTES) {
        last += 1;
    }
    if last + 1 < sentences.len() {
        let limit = if denies(&text[sentences[last + 1].clone()]) {
            MAX_SENTENCE_BYTES
        } else {
            PASSAGE_BYTES
        };
        last += usize::from(fits(first, last + 1, limit));
    }
    if first > 0 && fits(first - 1, last, PASSAGE_BYTES) {
        first -= 1;
    }
    sentences[first].start..sentences[last].end
}

/// Takes in a short block beside it that calls it untrue, such as "Myth" above or "False" below.
fn with_verdicts(
    text: &str,
    blocks: &[Range<usize>],
    at: usize,
    mut range: Range<usize>,
) -> Range<usize> {
    let is_verdict =
        |block: &&Range<usize>, limit| block.len() <= limit && denies(&text[(*block).clone()]);
    if let Some(above) = blocks[..at]
        .last()
        .filter(|it| range.start == blocks[at].start && is_verdict(it, LABEL_BYTES))
    {
        range.start = above.start;
    }
    if let Some(below) = blocks
        .get(at + 1)
        .filter(|it| range.end == blocks[at].end && is_verdict(it, MAX_ITEM_BYTES))
    {
        range.end = below.end;
    }
    range
}

/// Whether it opens with a label such as "Correction, 3 May:".
fn is_correction(block: &str) -> bool {
    let label = head(block, 60).split_once(':').map_or("", |(label, _)| label);
    words(label).next().is_some_and(|first| is_among(first, CORRECTIONS)) && !is_row(block)
}

const CORRECTIONS: &[&str] = &[
    "clarification",
    "corrected",
    "correction",
    "editor",
    "erratum",
    "retraction",
    "update",
    "updated",
];

const PASSAGE_BYTES: usize = 320;
const MAX_SENTENCE_BYTES: usize = 640;
const MAX_ITEM_BYTES: usize = 240;
const LABEL_BYTES: usize = 24;
const MAX_HEADING_CHARS: usize = 100;
