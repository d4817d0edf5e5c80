//! Picks the few passages of the opened pages that are worth a model's time, by shared words.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use openverdict_protocol::juror::{Citation, Intent};
use openverdict_protocol::text::Texts;
use openverdict_protocol::web::site;

use super::names::Names;
use super::weighing::{Candidate, passage};
use super::windows::{Window, windows};
use crate::conversation::Notes;
use crate::words::{roots, stems};

pub(super) fn of(notes: &Notes) -> Vec<Candidate> {
    let statement = &notes.input.claim.statement;
    let (wanted, names) = (stems(statement), Names::of(statement));
    let mut matches = Vec::new();
    for (page, slice) in notes.pages.iter().enumerate() {
        let lead = notes.leads.iter().find(|lead| lead.url == slice.url);
        let title = lead.map(|lead| roots(&lead.title)).unwrap_or_default();
        let on_page = &title | &roots(&slice.text);
        for Window { range, core } in windows(&slice.text, slice.truncated, &wanted) {
            let quote = &slice.text[range.clone()];
            let subject = names.implied(&title, &roots(quote));
            let passage = passage(subject, quote);
            let held = stems(&passage);
            // Entailment models take a passage about something else for a contradiction.
            if held.len() >= MIN_KEYWORDS && names.admit(&on_page, &roots(&passage)) {
                matches.push(Match { page, range, subject, shared: &held & &wanted, core });
            }
        }
    }
    rank(&mut matches);

    let mut chosen: Vec<&Match<'_>> = Vec::new();
    // Every page's best passage goes first, so that one long page cannot crowd out the others.
    for per_page in [1, MAX_PER_PAGE] {
        for next in &matches {
            let on_page = || chosen.iter().filter(|held| held.page == next.page);
            let overlaps = |held: &&Match<'_>| {
                held.range.start < next.range.end && next.range.start < held.range.end
            };
            if chosen.len() < LENGTH && on_page().count() < per_page && !on_page().any(overlaps) {
                chosen.push(next);
            }
        }
    }
    chosen.into_iter().filter_map(|it| candidate(notes, it)).collect()
}

struct Match<'s> {
    page: usize,
    range: Range<usize>,
    subject: Option<&'s str>,
    /// The statement's stems that the passage has.
    shared: BTreeSet<String>,
    /// Those of them that are in the sentence that it is built around.
    core: BTreeSet<String>,
}

/// Best first. A word counts for more, the fewer passages have it.
fn rank(matches: &mut [Match<'_>]) {
    let mut holders: BTreeMap<String, usize> = BTreeMap::new();
    for stem in matches.iter().flat_map(|it| &it.shared) {
        *holders.entry(stem.clone()).or_default() += 1;
    }
    let total = matches.len();
    let rarity = |stem: &String| u64::from((total / holders[stem]).ilog2()) + 2;
    let worth = |stems: &BTreeSet<String>| stems.iter().map(rarity).sum::<u64>();
    matches.sort_by_cached_key(|it| Reverse((worth(&it.shared), worth(&it.core))));
}

/// Nothing if the quote check would refuse the passage, as it does one cut inside a very long word.
fn candidate(notes: &Notes, chosen: &Match<'_>) -> Option<Candidate> {
    let page = &notes.pages[chosen.page];
    let quote = &page.text[chosen.range.clone()];
    let mut texts = Texts::default();
    let hash = texts.insert(page.text.clone());
    let was_searched = Intent::ALL.iter().any(|&intent| notes.is_on_side(&page.url, intent));
    texts.get(hash).ok()?.has_quote(quote).then(|| Candidate {
        site: site(&page.url).filter(|_| was_searched),
        subject: chosen.subject.map(str::to_owned),
        citation: Citation {
            evidence_id: page.evidence_id.clone(),
            url: page.url.clone(),
            quote: quote.to_owned(),
        },
    })
}

const LENGTH: usize = 10;
const MAX_PER_PAGE: usize = 4;
/// Fewer make a heading or a caption, not a statement.
const MIN_KEYWORDS: usize = 3;
