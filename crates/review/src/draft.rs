//! Walks a draft, and sorts its sentences into claims and the rest.

use std::{collections::VecDeque, ops::Range};

use openverdict_api::{BlockKind, DraftBlock, NoClaim, PassedOver, Place, Review, ReviewedClaim};
use openverdict_extract::{Document, Kind};
use openverdict_protocol::{
    claim::{STATEMENT_CHARS, Submission},
    slice::Location,
    text::head,
};

use serde::{Deserialize, Serialize};

use crate::{
    OpenReference,
    checkable::{self, has_figure},
    clauses::{self, Clause},
    lexicon::SUBORDINATORS,
    references::{Context, Pointer},
    sentences,
    words::{self, Frame, Word, is_verb, join, opening_phrase, phrase},
};

/// About 350 pages.
pub const MAX_CHARS: usize = 1_000_000;
pub const MAX_CLAIMS: usize = 10_000;
/// No clause of a longer sentence is looked for.
const MAX_SENTENCE_WORDS: usize = 300;
const MAX_TITLE_CHARS: usize = 200;
const MAX_LABEL_WORDS: usize = 7;
/// A model reads this far back for what a pronoun means, in bytes and whole sentences.
const REACH: usize = 500;
/// They tie a sentence to the one before, and assert nothing.
const CONNECTIVES: &[&str] = &[
    "however",
    "also",
    "additionally",
    "meanwhile",
    "moreover",
    "furthermore",
    "in addition",
    "overall",
    "finally",
    "for example",
    "for instance",
    "in fact",
    "indeed",
    "nevertheless",
    "still",
    "yet",
    "separately",
    "in contrast",
    "by contrast",
    "as a result",
    "in summary",
    "in conclusion",
    "similarly",
    "notably",
    "then",
    "first",
    "second",
    "third",
    "instead",
];

/// A draft's claims, with no verdicts yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub review: Review,
    pub open: Vec<OpenReference>,
}

/// Why a draft cannot be reviewed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    #[error("it has over 1,000,000 characters; review it in parts")]
    TooLong,
    #[error("it has over 10,000 claims; review it in parts")]
    TooManyClaims,
    #[error("it has no checkable claim{}", passed_over(.0))]
    NoClaim(Vec<NoClaim>),
    #[error("line {0}: {1}")]
    Line(usize, String),
}

fn passed_over(reasons: &[NoClaim]) -> String {
    let mut words: Vec<_> = reasons.iter().map(|reason| reason.words()).collect();
    words.sort_unstable();
    words.dedup();
    if words.is_empty() { String::new() } else { format!(" (passed over: {})", words.join(", ")) }
}

/// `name` is the title of a document that has none.
pub fn find_claims(name: &str, document: &Document) -> Result<Found, DraftError> {
    check_length(&document.text)?;
    let mut finder = Finder {
        review: empty(document.title.as_deref().unwrap_or(name)),
        context: Context::new(&document.text),
        title: document.title.as_deref().map(|it| head(it, MAX_TITLE_CHARS).into()),
        open: Vec::new(),
        recent: VecDeque::new(),
        nearby: String::new(),
        lead: None,
        locations: Vec::new(),
        counted: (0, 0),
    };
    for (block, locations) in blocks(document) {
        finder.read(block, locations);
    }
    finder.review.warnings.extend(document.unread.iter().map(|it| format!("In the draft, {it}")));
    finish(finder.review, finder.open)
}

/// The same for a text that has one claim on each line, which is taken as it stands.
pub fn list_claims(name: &str, text: &str) -> Result<Found, DraftError> {
    check_length(text)?;
    let (mut review, text) = (empty(name), text.replace("\r\n", "\n"));
    let lines = || text.split(['\n', '\r']).map(phrase);
    // One line alone may start with a name such as "1. FC Tarn".
    let is_numbered = lines().filter(|words| words.first().is_some_and(is_marker)).nth(1).is_some();
    for (number, words) in (1..).zip(lines()) {
        let has_marker =
            words.first().is_some_and(|it| is_marker(it) && (is_numbered || it.key.is_empty()));
        let statement = join(&words[usize::from(has_marker)..]);
        if statement.is_empty() {
            continue;
        }
        Submission::new(&statement, None, None, &[])
            .map_err(|cause| DraftError::Line(number, cause.to_string()))?;
        let (block, location) = (review.blocks.len(), Location::default());
        review.blocks.push(DraftBlock { kind: BlockKind::Item, text: statement.clone() });
        let place = Place { text: statement.clone(), block, start: 0, location };
        review.claims.push(ReviewedClaim::new(statement, place));
    }
    finish(review, Vec::new())
}

fn check_length(text: &str) -> Result<(), DraftError> {
    if head(text, MAX_CHARS).len() < text.len() { Err(DraftError::TooLong) } else { Ok(()) }
}

fn empty(title: &str) -> Review {
    let (claims, passed_over, blocks, searched, models, warnings, reviewed_at, ledger_key) =
        Default::default();
    let title = head(title, MAX_TITLE_CHARS).into();
    Review {
        title,
        claims,
        passed_over,
        blocks,
        searched,
        models,
        warnings,
        reviewed_at,
        ledger_key,
    }
}

fn finish(review: Review, open: Vec<OpenReference>) -> Result<Found, DraftError> {
    match review.claims.len() {
        0 => Err(DraftError::NoClaim(review.passed_over.iter().map(|it| it.reason).collect())),
        1..=MAX_CLAIMS => Ok(Found { review, open }),
        _ => Err(DraftError::TooManyClaims),
    }
}

/// The location that holds from each of these bytes of a block on.
type Locations = Vec<(usize, Location)>;

/// A block that runs over a page is made whole again.
fn blocks(document: &Document) -> Vec<(DraftBlock, Locations)> {
    let mut blocks = Vec::<(DraftBlock, Locations)>::new();
    for ((block, _), (text, location, continues)) in document.texts().zip(document.located()) {
        let kind = match block.kind {
            Kind::Heading(_) => BlockKind::Heading,
            Kind::ListItem => BlockKind::Item,
            Kind::Row => BlockKind::Row,
            Kind::Paragraph | Kind::Note | Kind::Continuation => BlockKind::Paragraph,
        };
        match blocks.last_mut().filter(|_| continues) {
            Some((before, locations)) => {
                locations.push((before.text.len(), location));
                before.text.push_str(text);
            }
            None => blocks.push((DraftBlock { kind, text: text.into() }, vec![(0, location)])),
        }
    }
    blocks.iter_mut().for_each(|(it, _)| it.text.truncate(it.text.trim_end().len()));
    blocks
}

struct Finder {
    review: Review,
    context: Context,
    title: Option<String>,
    open: Vec<OpenReference>,
    /// The last few sentences, and this one.
    recent: VecDeque<String>,
    /// The clauses back to the last that stood alone.
    nearby: String,
    /// The words that open the current list.
    lead: Option<String>,
    /// Of the current block.
    locations: Locations,
    /// A byte of that block and the characters before it, so that none is counted twice.
    counted: (usize, usize),
}

impl Finder {
    fn read(&mut self, block: DraftBlock, locations: Locations) {
        (self.locations, self.counted) = (locations, (0, 0));
        self.review.blocks.push(block.clone());
        if block.kind != BlockKind::Item {
            self.lead = None;
        }
        let (text, mut is_quoted) = (&block.text, false);
        let is_whole = matches!(block.kind, BlockKind::Heading | BlockKind::Row);
        let whole = Vec::from_iter(Some(0..text.len()));
        for sentence in
            if is_whole { whole } else { sentences::split(text, block.kind == BlockKind::Item) }
        {
            let is_first = sentence.start == 0;
            self.remember(&text[sentence.clone()]);
            let mut words = words::read(text, sentence, &mut is_quoted);
            if words.len() > 1
                && is_marker(&words[0])
                && (is_first || words[0].key.is_empty() || words[0].is_bracketed)
            {
                words.remove(0);
            }
            match block.kind {
                _ if words.iter().all(|it| it.key.is_empty()) => {}
                _ if words.len() > MAX_SENTENCE_WORDS => self.pass(span(&words), NoClaim::TooLong),
                BlockKind::Heading => self.read_heading(words),
                BlockKind::Row if has_figure(&words) => {
                    self.claim(span(&words), under(self.heading(), &join(&words)))
                }
                BlockKind::Row => self.pass(span(&words), NoClaim::Fragment),
                _ => self.read_sentence(words, block.kind == BlockKind::Item, is_first),
            }
        }
    }

    fn remember(&mut self, sentence: &str) {
        while self.recent.len() > 1 && self.recent.iter().map(String::len).sum::<usize>() > REACH {
            self.recent.pop_front();
        }
        self.recent.push_back(head(sentence, *STATEMENT_CHARS.end()).replace('\n', " "));
    }

    /// The one above the current block, unless it has amounts, which would be claimed again.
    fn heading(&self) -> Option<&str> {
        let has_amount =
            |text: &&str| phrase(text).iter().any(|it| it.is_figure() && it.year().is_none());
        self.locations[0].1.headings.last().map(String::as_str).filter(|it| !has_amount(it))
    }

    /// A headline is a claim. Any other heading only says what follows is about.
    fn read_heading(&mut self, words: Vec<Word>) {
        let lowered = phrase(&join(&words).to_lowercase());
        let has_verb = |words: &[Word]| {
            Frame::of(words)
                .is_some_and(|it| it.verb + 1 < words.len() && !words[it.verb].has_pause())
        };
        let is_headline = words.len() > 4
            && !words[0].is(&SUBORDINATORS)
            && (has_verb(&words) || has_verb(&lowered) && has_figure(&words));
        if (is_headline || is_dated(&words))
            && checkable::of_sentence(&lowered).or_else(|| checkable::of_clause(&lowered)).is_none()
        {
            self.claim(span(&words), join(&words));
        }
        self.context.interrupt();
        self.nearby = join(&words);
    }

    fn read_sentence(&mut self, mut words: Vec<Word>, is_item: bool, is_first: bool) {
        let opens_item = is_item && is_first;
        if let Some(reason) = checkable::of_sentence(&words) {
            return self.pass(span(&words), reason);
        }
        words.drain(..dateline_length(&words));
        // As an item of a list may end.
        if let [_, .., last, joint] = &words[..]
            && last.has_pause()
            && joint.is_any(&["and", "or"])
        {
            words.pop();
        }
        let label = words.iter().take(MAX_LABEL_WORDS).position(|it| it.tail().ends_with(':'));
        if let Some(end) = label.map(|at| at + 1).filter(|&end| {
            opens_item && Frame::of(&words[..end]).is_none() && Frame::of(&words[end..]).is_some()
        }) {
            let rest = &words[end..];
            // A label that gives a date, or that the sentence leans on, is a part of what is claimed.
            let is_meant = rest[0].is_any(&["a", "an", "this", "these"])
                || words[..end].iter().any(|it| rest[0].key == "the" && it.key == rest[1].key);
            if !has_figure(&words[..end]) && !is_meant {
                words.drain(..end);
            }
        }
        let (text, has_verb) = (join(&words), (0..words.len()).any(|at| is_verb(&words, at)));
        let is_closed = text
            .trim_end_matches(['"', '”', '’', '\'', ')'])
            .ends_with(['.', '!', '。', '！', ']']);
        let is_stamp = !is_closed
            && words.iter().filter(|it| it.is_figure() || it.is_date()).count() * 2 >= words.len();
        let is_long =
            words.len() > 3 - usize::from(is_closed) || text.len() > 3 * text.chars().count() / 2;
        if text.ends_with(':') {
            let (lead, _) = self.context.resolve(words.clone());
            self.lead = Some(sentence_of(&lead)).filter(|it| it.len() < *STATEMENT_CHARS.end() / 4);
            match is_dated(&words)
                || has_verb
                    && has_figure(&words)
                    && !words[words.len() - 1].is_function_word()
                    && !is_verb(&words, words.len() - 1)
            {
                true => self.claim(span(&words), sentence_of(&lead)),
                false => self.pass(span(&words), NoClaim::Fragment),
            }
        } else if let Some(lead) = self.lead.as_deref().filter(|lead| {
            is_item && phrase(lead).iter().any(|it| clauses::scopes(it) || it.text == "that.")
        }) {
            self.context.interrupt();
            self.claim(span(&words), under(Some(lead), &text));
        } else if !has_verb
            && (opens_item && (has_figure(&words) || self.lead.is_some()) || is_typed_row(&words))
        {
            let above = self.lead.as_deref().or(self.heading());
            match checkable::of_clause(&words) {
                Some(reason) => self.pass(span(&words), reason),
                None => self.claim(span(&words), under(above, &text)),
            }
        } else if !has_verb && !is_stamp && words.len() > 4 && text.contains(['$', '€', '£', '%'])
        {
            // A headline in capitals hides its verb, or has none.
            self.context.interrupt();
            self.claim(span(&words), text);
        } else if has_verb && (is_closed || is_long && !is_stamp)
            || is_closed && is_long && !words.iter().all(Word::is_capitalised)
        {
            clauses::split(words).into_iter().for_each(|clause| self.read_clause(&clause));
        } else {
            self.pass(span(&words), NoClaim::Fragment);
        }
    }

    fn read_clause(&mut self, clause: &Clause) {
        let mut words = clause.words();
        let connective =
            opening_phrase(&words, CONNECTIVES).filter(|length| words[length - 1].has_comma());
        let length = connective
            .or(opening_phrase(&words, &["but", "and", "yet"]))
            .filter(|length| *length < words.len());
        words.drain(..length.unwrap_or(0));
        let reason = checkable::of_clause(&words);
        if clause.has_same_subject {
            self.context.rewind();
        }
        let (words, pointer) = self.context.resolve(words);
        let (claim, statement) = (self.review.claims.len(), sentence_of(&words));
        self.nearby = head(&format!("{statement} {}", self.nearby), 2 * REACH).into();
        let nearby = self.nearby.clone();
        if pointer.is_none() {
            self.nearby.clone_from(&statement);
        }
        if let Some(reason) = reason {
            return self.pass(span(&clause.own), reason);
        }
        self.claim(span(&clause.own), statement.clone());
        if let Some(Pointer { at, length, is_possessive }) =
            pointer.filter(|_| self.review.claims.len() > claim)
        {
            let mut pieces: Vec<_> = statement.split_inclusive(' ').collect();
            let (after, own) =
                (pieces.split_off(at + length).concat(), pieces.split_off(at).concat());
            let (own, tail) =
                own.split_at(own.trim_end_matches(|it: char| !it.is_alphanumeric()).len());
            let parts = [
                pieces.concat(),
                own.into(),
                format!("{}{after}", tail.trim_start_matches(['\'', '’'])),
            ];
            let passage = Vec::from_iter(self.recent.iter().cloned()).join(" ");
            let title = self.title.as_ref().filter(|title| !passage.starts_with(*title));
            let passage =
                title.map_or_else(|| passage.clone(), |title| format!("{title}\n{passage}"));
            let is_thing = words[at].is_any(&["it", "its", "they", "their"]);
            self.open.push(OpenReference {
                claim,
                passage,
                parts,
                is_possessive,
                nearby: is_thing.then_some(nearby),
            });
        }
    }

    fn claim(&mut self, range: Range<usize>, statement: String) {
        match Submission::new(&statement, None, None, &[]) {
            Ok(_) => {
                let place = self.place(range);
                self.review.claims.push(ReviewedClaim::new(statement, place));
            }
            Err(_) if statement.len() > *STATEMENT_CHARS.end() => {
                self.pass(range, NoClaim::TooLong)
            }
            Err(_) => self.pass(range, NoClaim::Fragment),
        }
    }

    fn pass(&mut self, range: Range<usize>, reason: NoClaim) {
        let place = self.place(range);
        self.review.passed_over.push(PassedOver { place, reason });
    }

    fn place(&mut self, range: Range<usize>) -> Place {
        let block = self.review.blocks.len() - 1;
        let (text, (byte, chars)) = (&self.review.blocks[block].text, self.counted);
        self.counted = (range.start, chars + text[byte..range.start].chars().count());
        let holding = self.locations.partition_point(|(start, _)| *start <= range.start) - 1;
        let location = self.locations[holding].1.clone();
        Place { text: text[range].into(), block, start: self.counted.1, location }
    }
}

/// From the first of `words` to the last, in their block.
fn span(words: &[Word]) -> Range<usize> {
    words[0].range.start..words[words.len() - 1].range.end
}

/// A bullet, or the number of an item.
fn is_marker(word: &Word) -> bool {
    let number = word.text.trim_start_matches('(').strip_suffix(['.', ')']);
    matches!(word.text.as_str(), "-" | "*")
        || word.text.strip_prefix(sentences::BULLETS) == Some("")
        || number.is_some_and(|it| {
            it.len() < 4 && it.parse::<u16>().is_ok() || it.len() == 1 && word.text.ends_with(')')
        })
}

/// A label with its years, as in "The Tarn War (1607-1612)".
fn is_dated(words: &[Word]) -> bool {
    let is_year = |text: &str| Word::new(text).year().is_some();
    matches!(words, [_, .., last] if last.is_bracketed && last.key.split(['-', '–']).next().is_some_and(is_year))
}

/// A label and then figures, as in a table that was typed with spaces.
fn is_typed_row(words: &[Word]) -> bool {
    let cells = words.iter().rev().take_while(|it| it.key.chars().all(|it| !it.is_alphabetic()));
    let (label, amounts) = (
        words.len() - cells.clone().count(),
        cells.filter(|it| it.is_figure() && it.year().is_none()).count(),
    );
    label > 0 && amounts > 1 && !words.iter().any(Word::is_date)
}

/// The words up to the dash of "LONDON, May 3 (Agency) -".
fn dateline_length(words: &[Word]) -> usize {
    let is_shouted = words[0].bare().len() > 2 && !words[0].bare().contains(char::is_lowercase);
    let is_followed_by_sentence =
        words.get(2).is_some_and(Word::is_capitalised) && !words[0].is_figure();
    let is_place = |words: &[Word]| {
        words.iter().all(|it| it.is_capitalised() || it.is_figure())
            && (is_shouted
                || words.len() == 1 && is_followed_by_sentence
                || words.iter().any(Word::is_date) && words[..1].iter().all(|it| !it.is_date()))
    };
    let dash = words.iter().take(12).position(Word::is_dash);
    let dash = dash.filter(|&at| {
        at > 0 && at + 1 < words.len() && !words[at].is_bracketed && is_place(&words[..at])
    });
    dash.map_or(0, |at| at + 1)
}

fn under(heading: Option<&str>, text: &str) -> String {
    heading.map_or_else(|| text.into(), |it| format!("{}: {text}", it.trim_end_matches([':', '.'])))
}

/// With a capital and a full stop.
fn sentence_of(words: &[Word]) -> String {
    let text = join(words);
    let text = text.trim_end_matches([',', ';', ':']);
    let is_closed =
        text.trim_end_matches(['"', '”', '’', '\'', ')']).ends_with(['.', '!', '。', '！']);
    capitalised(&format!("{text}{}", if is_closed { "" } else { "." }))
}

pub(crate) fn capitalised(text: &str) -> String {
    // A name such as "iPhone" keeps its case.
    let is_name = text.split(' ').next().is_some_and(|word| word.contains(char::is_uppercase));
    let first = if is_name { "" } else { head(text, 1) };
    format!("{}{}", first.to_uppercase(), &text[first.len()..])
}
