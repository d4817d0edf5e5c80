//! Ranks documents by their best passage, with BM25.
//! [`best_passage`] finds a query's place in one page that is not indexed.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
};

use tantivy::{
    Term,
    query::{Bm25StatisticsProvider, EnableScoring, Query, TermQuery},
    schema::IndexRecordOption,
};

use super::view::{BODY, NOBODY, TITLE, View, WINDOW, analyze, analyzer};
use crate::sentences::{MAX_CHARS, sentences};

/// The best passage of one document.
#[derive(Default)]
pub(crate) struct Match {
    /// Its position in the view.
    pub(crate) document: usize,
    overall: Best,
    /// By the terms that the title lacks, mostly.
    beyond_title: Best,
    /// By the same measure, the best of a few stretches of it, best first.
    stretches: Vec<Best>,
}

#[derive(Clone, Default)]
struct Best {
    score: f32,
    passage: Range<usize>,
}

impl Best {
    fn offer(&mut self, score: f32, passage: impl Fn() -> Range<usize>) {
        if score > self.score || score == self.score && passage().start < self.passage.start {
            *self = Self { score, passage: passage() };
        }
    }
}

/// A query's terms, each with its rarity.
pub(crate) struct Terms(BTreeMap<String, f32>);

/// The terms of `query`, and every document that has one, best first. Ties go to the earlier
/// document and passage.
pub(crate) fn rank(view: &View, query: &str) -> tantivy::Result<(Terms, Vec<Match>)> {
    let scoring = EnableScoring::enabled_from_statistics_provider(view, &view.searcher);
    let (mut terms, mut weights) = (BTreeMap::new(), Vec::new());
    for term in analyze(&mut analyzer(), query) {
        let weight = |field| {
            let term = Term::from_field_text(field, &term);
            TermQuery::new(term, IndexRecordOption::WithFreqs).weight(scoring)
        };
        weights.push((weight(TITLE)?, weight(BODY)?));
        let holding = view.doc_freq(&Term::from_field_text(BODY, &term))? as f32;
        terms.insert(term, (1.0 + view.total_num_docs()? as f32 / (holding + 0.5)).ln());
    }
    let mut best = BTreeMap::new();
    for (segment, owners) in view.searcher.segment_readers().iter().zip(&view.owners) {
        let mut tallies = vec![Tally::default(); owners.len()];
        for (term, (in_title, in_body)) in (1..).zip(&weights) {
            in_title.for_each(segment, &mut |id, score| {
                let tally = &mut tallies[id as usize];
                tally.overall += TITLE_SHARE * score;
                tally.last_title_term = term;
            })?;
            in_body.for_each(segment, &mut |id, score| {
                let tally = &mut tallies[id as usize];
                let share = if tally.last_title_term == term { TITLE_SHARE } else { 1.0 };
                tally.overall += score;
                tally.beyond_title += share * score;
            })?;
        }
        let columns = [segment.fast_fields().u64("start")?, segment.fast_fields().u64("end")?];
        let mut tallies = (0..).zip(tallies);
        for run in owners.chunk_by(PartialEq::eq) {
            let (document, windows) = (run[0] as usize, tallies.by_ref().take(run.len()));
            let mut scored =
                windows.filter(|(_, it)| run[0] != NOBODY && it.overall > 0.0).peekable();
            if scored.peek().is_none() {
                continue;
            }
            let held =
                best.entry(document).or_insert_with(|| Match { document, ..Match::default() });
            for (id, tally) in scored {
                let passage = || {
                    let [start, end] =
                        columns.each_ref().map(|it| it.first(id).unwrap_or(0) as usize);
                    start..end
                };
                held.overall.offer(tally.overall, passage);
                held.beyond_title.offer(tally.beyond_title, passage);
                held.offer_stretch(tally.beyond_title, passage);
            }
        }
    }
    let mut ranked: Vec<_> = best.into_values().collect();
    ranked.sort_by(|left, right| right.overall.score.total_cmp(&left.overall.score));
    Ok((Terms(terms), ranked))
}

/// One passage's scores so far.
#[derive(Clone, Default)]
struct Tally {
    overall: f32,
    beyond_title: f32,
    /// Counted from one.
    last_title_term: u32,
}

/// `ranked`, with a further match for each other part of a long document that fits nearly as well.
pub(crate) fn with_other_passages(ranked: Vec<Match>) -> Vec<Match> {
    let others: Vec<_> = ranked.iter().take(DOCUMENTS_SPLIT).flat_map(Match::others).collect();
    let mut all = ranked;
    all.extend(others);
    all.sort_by(|left, right| right.overall.score.total_cmp(&left.overall.score));
    all
}

impl Match {
    fn offer_stretch(&mut self, score: f32, passage: impl Fn() -> Range<usize>) {
        if self.stretches.get(STRETCHES - 1).is_some_and(|last| score < last.score) {
            return;
        }
        let stretch = |passage: &Range<usize>| passage.start / STRETCH_BYTES;
        let own = stretch(&passage());
        match self.stretches.iter_mut().find(|it| stretch(&it.passage) == own) {
            Some(best) => best.offer(score, passage),
            None => self.stretches.push(Best { score, passage: passage() }),
        }
        self.stretches.sort_by(|a, b| {
            b.score.total_cmp(&a.score).then(a.passage.start.cmp(&b.passage.start))
        });
        self.stretches.truncate(STRETCHES);
    }

    /// Those that the slice around a better passage would not show.
    fn others(&self) -> Vec<Self> {
        let (mut others, mut shown) = (Vec::new(), vec![self.beyond_title.passage.clone()]);
        for best in &self.stretches {
            let share = best.score / self.beyond_title.score;
            let is_shown = |by: &Range<usize>| {
                let from = if by.end <= READ_FROM_THE_TOP { 0 } else { by.start };
                (from..from + READ_FROM_THE_TOP).contains(&best.passage.start)
            };
            if share >= LEAST_SHARE && !shown.iter().any(is_shown) {
                shown.push(best.passage.clone());
                let best = Best { score: share * self.overall.score, ..best.clone() };
                let (overall, stretches) = (best.clone(), Vec::new());
                others.push(Self {
                    document: self.document,
                    overall,
                    beyond_title: best,
                    stretches,
                });
            }
        }
        others
    }

    /// A long text names its subject at the top, and says "she" or "it" where the answer is.
    fn passage(&self, text: &str) -> Range<usize> {
        let is_long = text.chars().nth(READ_FROM_THE_TOP).is_some();
        let has_more = self.beyond_title.score > 0.0;
        if is_long && has_more { &self.beyond_title } else { &self.overall }.passage.clone()
    }

    /// The shortest run of the passage's sentences that holds the most of the query.
    pub(crate) fn snippet(&self, text: &str, terms: &Terms) -> Range<usize> {
        let Range { start, end } = self.passage(text);
        let passage = &text[start..end];
        let sentences = sentences(passage);
        let mut analyzer = analyzer();
        let mut best = (-1.0, start..start);
        for run in (1..=WINDOW).flat_map(|length| sentences.windows(length)) {
            let place = start + run[0].start..start + run[run.len() - 1].end;
            let snippet = &text[place.clone()];
            if snippet.chars().count() <= MAX_CHARS {
                let held = analyze(&mut analyzer, snippet);
                let worth: f32 = held.iter().filter_map(|term| terms.0.get(term)).sum();
                if worth > best.0 {
                    best = (worth, place);
                }
            }
        }
        best.1
    }

    /// `url`, with a fragment if a juror who read from the top would stop before the passage.
    pub(crate) fn link(&self, url: &str, text: &str) -> String {
        let passage = self.passage(text);
        if text[..passage.end].chars().count() <= READ_FROM_THE_TOP {
            return url.to_owned();
        }
        let before = &text[..passage.start];
        let earliest = before.char_indices().nth_back(LEAD_CHARS).map_or(0, |(at, _)| at);
        let lead = &before[earliest..];
        let start = lead
            .find("\n\n")
            .map(|at| at + 2)
            .filter(|at| lead.len() - at >= LEAD_CHARS / 3)
            // The first piece is the tail of a sentence that began earlier.
            .or_else(|| sentences(lead).get(1).map(|sentence| sentence.start))
            .unwrap_or(lead.len());
        format!("{url}#char={}", text[..earliest + start].chars().count())
    }
}

const LEAD_CHARS: usize = 600;
const READ_FROM_THE_TOP: usize = 3000;
const TITLE_SHARE: f32 = 0.25;
const STRETCH_BYTES: usize = 1500;
const STRETCHES: usize = 5;
const DOCUMENTS_SPLIT: usize = 3;
/// Of the best passage's score, for another of its document to be a result too.
const LEAST_SHARE: f32 = 0.4;
const WORDS_REMEMBERED: usize = 20_000;

/// The index of the passage that, with the next, has most of the words of `query`. A word counts for
/// more the fewer passages have it. Nothing if no passage has any.
pub fn best_passage(passages: impl Iterator<Item = String>, query: &str) -> Option<usize> {
    let mut analyzer = analyzer();
    let terms: Vec<_> =
        analyze(&mut analyzer, query).into_iter().take(u64::BITS as usize).collect();
    // Stemming is most of the work, and a page repeats its words.
    let mut known = HashMap::<String, u64>::new();
    let mut terms_in = |word: &str| {
        known.get(word).copied().unwrap_or_else(|| {
            let own = analyze(&mut analyzer, word);
            let found = (0..).zip(&terms).filter(|(_, term)| own.contains(*term));
            let bits = found.map(|(bit, _)| 1 << bit).sum();
            if known.len() < WORDS_REMEMBERED {
                known.insert(word.into(), bits);
            }
            bits
        })
    };
    let held: Vec<u64> = passages
        .map(|text| {
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            words.fold(0, |bits, word| bits | terms_in(word))
        })
        .collect();
    let rarity = |bit| {
        let holders = held.iter().filter(|&&bits| bits >> bit & 1 == 1).count();
        (held.len() / holders.max(1)).max(1).ilog2() + 1
    };
    let rarities: Vec<_> = (0..terms.len()).map(rarity).collect();
    let worth = |bits: u64| -> u32 {
        rarities.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, it)| it).sum()
    };
    let scored = (0..held.len())
        .filter(|&at| held[at] != 0)
        .map(|at| (worth(held[at]) + worth(held[at] | held.get(at + 1).unwrap_or(&0)), at));
    scored.min_by_key(|&(score, at)| (std::cmp::Reverse(score), at)).map(|(_, at)| at)
}
