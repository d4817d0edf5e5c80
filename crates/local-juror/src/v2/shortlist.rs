//! Picks the few passages of the opened pages that are worth a model's time.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ptr;

use openverdict_protocol::juror::{Citation, Intent};
use openverdict_protocol::text::Text;
use openverdict_protocol::web::site;

use super::figures::{Figures, Statement, is_after};
use super::language;
use super::passages::{Passage, all_in, labelled};
use crate::Error;
use crate::conversation::Notes;
use crate::scorer::Reader;
use crate::words::{is_among, is_keyword, is_name, roots, stems, words};

pub(super) struct Shortlist {
    /// The most relevant first.
    pub(super) evidence: Vec<Evidence>,
    /// Says which pages were not used, if any.
    pub(super) left_out: String,
    /// Whether every page that was in time is in another language.
    pub(super) is_foreign: bool,
}

/// A passage as a model reads it and a ballot cites it.
pub(super) struct Evidence {
    pub(super) text: String,
    pub(super) figures: Figures,
    pub(super) citation: Citation,
    /// Its site, if it counts as corroboration.
    pub(super) site: Option<String>,
    pub(super) published_at: Option<String>,
    /// Whether its page has only a part of the name that the statement opens with.
    pub(super) is_of_namesake: bool,
}

pub(super) fn of(
    notes: &Notes,
    statement: &Statement<'_>,
    reader: &mut Reader<'_>,
) -> Result<Shortlist, Error> {
    let cutoff = &notes.input.claim.relevant_deadline;
    let (mut passages, mut left_out, mut is_foreign) = (Vec::new(), BTreeSet::new(), false);
    for slice in &notes.pages {
        if slice.published_at.as_ref().is_some_and(|date| is_after(date, cutoff)) {
            left_out.insert("A page dated after the evidence cutoff was not used.".to_owned());
        } else if let Some(language) = language::of_page(&slice.text) {
            left_out.insert(format!("A page that seems to be in {language} was not used."));
            is_foreign = true;
        } else {
            passages.extend(all_in(slice));
        }
    }
    is_foreign &= passages.is_empty();
    let claim = &notes.input.claim;
    // "It will open in May" does not show that it did.
    if claim.resolution.open_until.is_some()
        || claim.resolution.otherwise.is_some()
        || claim.statement.starts_with("Will ") && claim.statement.ends_with('?')
    {
        passages.retain(|it| !words(it.sentence()).any(|word| FORECASTS.contains(&word)));
    }

    let likely = by_shared_words(&passages, statement);
    let relevance = reader.relevance(&likely.iter().map(|it| it.text()).collect::<Vec<_>>())?;
    let mut ranked: Vec<_> = likely.into_iter().zip(relevance.into_iter().map(i64::from)).collect();
    ranked.sort_by_key(|&(_, relevance)| Reverse(relevance));
    let floor = ranked.first().map_or(0, |(_, best)| best - RELEVANCE_RANGE).max(LEAST_RELEVANCE);
    let above =
        |floor| ranked.iter().filter(move |(_, relevance)| *relevance >= floor).map(|it| it.0);
    let mut chosen = varied(notes, above(floor).collect());
    chosen.extend(for_the_rest(&chosen, above(LEAST_RELEVANCE), statement));
    let corrections: Vec<_> = chosen.iter().filter_map(|it| it.correction(&passages)).collect();
    // A correction is read with what it corrects.
    let chosen =
        chosen.into_iter().filter(|it| !corrections.iter().any(|other| ptr::eq(*it, *other)));
    let evidence = chosen.map(|it| Evidence::new(notes, statement, it, it.correction(&passages)));
    Ok(Shortlist {
        evidence: evidence.collect(),
        left_out: Vec::from_iter(left_out).join(" "),
        is_foreign,
    })
}

/// The best passages by the statement's words, which count for more the fewer passages have them.
pub(super) fn by_shared_words<'p, 'n>(
    passages: &'p [Passage<'n>],
    statement: &Statement<'_>,
) -> Vec<&'p Passage<'n>> {
    let wanted = stems(statement.text);
    let shared = |text: &str| &stems(text) & &wanted;
    let is_about_hearsay = is_hearsay(statement.text);
    let mut matches: Vec<_> = (passages.iter())
        .filter(|it| is_about_hearsay || !is_hearsay(it.sentence()))
        .map(|it| (it, shared(it.sentence())))
        .filter(|(it, own)| {
            let says_something = words(it.sentence()).count() >= FEWEST_WORDS;
            !own.is_empty() || says_something && !shared(&it.context()).is_empty()
        })
        .filter_map(|(it, own)| {
            let text = it.text();
            statement.has_its_versions_in(&text).then(|| (it, [shared(&text), own]))
        })
        .collect();
    let mut holders: BTreeMap<String, usize> = BTreeMap::new();
    for stem in matches.iter().flat_map(|(_, [whole, _])| whole) {
        *holders.entry(stem.clone()).or_default() += 1;
    }
    let total = matches.len();
    let rarity = |stem: &String| holders.get(stem).map_or(0, |count| (total / count).ilog2() + 1);
    let worth = |stems: &BTreeSet<String>| stems.iter().map(rarity).sum::<u32>();
    matches.sort_by_cached_key(|(_, shared)| Reverse(shared.each_ref().map(worth)));

    let mut chosen: Vec<&Passage<'_>> = Vec::new();
    // Every page's best passage goes first, so that one long page cannot crowd out the others.
    for is_first_of_page in [true, false] {
        for &(next, _) in &matches {
            let mut on_page = chosen.iter().filter(|held| held.slice.url == next.slice.url);
            if chosen.len() < RERANKED
                && !on_page.any(|held| is_first_of_page || held.heading == next.heading && held.body().contains(next.sentence()))
                // The quote check refuses one that was cut inside a very long word.
                && Text::new(next.slice.text.clone()).has_quote(next.quote())
            {
                chosen.push(next);
            }
        }
    }
    chosen
}

/// Whether `text` reports a plan or an allegation, which neither shows nor refutes a fact.
fn is_hearsay(text: &str) -> bool {
    let words: Vec<_> = words(text).collect();
    let is_plan = |pair: &[&str]| is_among(pair[0], PLANS) && pair[1] == "to";
    words.iter().any(|word| is_among(word, ALLEGATIONS)) || words.windows(2).any(is_plan)
}

const FORECASTS: &[&str] =
    &["will", "would", "could", "scheduled", "forecast", "upcoming", "favourite", "favorite"];
const PLANS: &[&str] = &[
    "aims", "expected", "expects", "hopes", "intend", "intends", "plan", "planning", "plans",
    "proposes",
];
const ALLEGATIONS: &[&str] = &[
    "accuse",
    "accused",
    "accuses",
    "allege",
    "alleged",
    "allegedly",
    "alleges",
    "rumor",
    "rumors",
    "rumour",
    "rumours",
];

/// The best of `ranked`, with room for as many sites as a vote needs and for the latest page.
fn varied<'p, 'n>(notes: &Notes, ranked: Vec<&'p Passage<'n>>) -> Vec<&'p Passage<'n>> {
    let (mut sites, needed) = (BTreeSet::new(), usize::from(notes.policy.min_citation_domains));
    let is_new_site =
        |at: &usize| corroborating_site(notes, ranked[*at]).is_some_and(|it| sites.insert(it));
    let spare = if needed > 1 { SPARE_SITES } else { 0 };
    let mut chosen: BTreeSet<_> =
        (0..ranked.len()).filter(is_new_site).take(needed + spare).collect();
    chosen.extend((0..ranked.len()).min_by_key(|&at| Reverse(&ranked[at].slice.published_at)));
    for at in 0..ranked.len() {
        if chosen.len() < READ {
            chosen.insert(at);
        }
    }
    chosen.into_iter().map(|at| ranked[at]).collect()
}

/// A statement may say two things. This is the passage with most of the words that `chosen` lacks.
fn for_the_rest<'p, 'n>(
    chosen: &[&Passage<'_>],
    ranked: impl Iterator<Item = &'p Passage<'n>>,
    statement: &Statement<'_>,
) -> Option<&'p Passage<'n>> {
    let lacking = chosen.iter().fold(stems(statement.text), |rest, it| &rest - &stems(&it.text()));
    let counted = ranked.map(|it| (stems(&it.text()).intersection(&lacking).count(), it));
    counted.filter(|(count, _)| *count > 0).min_by_key(|(count, _)| Reverse(*count)).map(|it| it.1)
}

fn corroborating_site(notes: &Notes, passage: &Passage<'_>) -> Option<String> {
    let url = &passage.slice.url;
    site(url).filter(|_| Intent::ALL.iter().any(|&intent| notes.is_on_side(url, intent)))
}

/// Models take what is said of Ilse Brell, or of the Orlin Tunnel, to refute a statement about Greta
/// Brell or the Tarn Tunnel.
fn is_of_namesake(notes: &Notes, statement: &str, url: &str) -> bool {
    let name: Vec<_> =
        words(statement).skip_while(|it| !is_keyword(it)).take_while(|it| is_name(it)).collect();
    let slices = notes.pages.iter().filter(|it| it.url == url);
    let texts =
        slices.flat_map(|it| it.title.iter().chain(it.location.headings.iter()).chain([&it.text]));
    let on_page: BTreeSet<_> = texts.flat_map(|text| roots(text)).collect();
    let has = |word: &&str| roots(word).is_subset(&on_page);
    name.split_last().is_some_and(|(last, others)| has(last) && !others.iter().all(has))
}

impl Evidence {
    fn new(
        notes: &Notes,
        statement: &Statement<'_>,
        passage: &Passage<'_>,
        correction: Option<&Passage<'_>>,
    ) -> Self {
        let (slice, mut text) = (passage.slice, passage.dated_text());
        let (mut figures, mut quote) = (Figures::of(&passage.text()), passage.quote());
        if let Some(correction) = correction {
            text = format!("{text} {}", labelled("", correction.body()));
            figures.correct(Figures::of(correction.body()));
            if !stems(correction.body()).is_disjoint(&stems(statement.text)) {
                quote = correction.quote();
            }
        }
        if let Some(date) = &slice.published_at
            && slice.title.as_ref().is_some_and(|title| {
                passage.heading.contains(title) && statement.is_announced_by(title)
            })
        {
            figures.date_by_publication(date);
        }
        let (evidence_id, url) = (slice.evidence_id.clone(), slice.url.clone());
        Self {
            text,
            figures,
            citation: Citation { evidence_id, url, quote: quote.into() },
            site: corroborating_site(notes, passage),
            published_at: slice.published_at.clone(),
            is_of_namesake: is_of_namesake(notes, statement.text, &slice.url),
        }
    }
}

/// Fewer make a caption or a label.
const FEWEST_WORDS: usize = 4;
const RERANKED: usize = 56;
const SPARE_SITES: usize = 2;
const READ: usize = 5;
/// Models take a passage about something else for a contradiction.
const LEAST_RELEVANCE: i64 = -3_000;
const RELEVANCE_RANGE: i64 = 6_000;
