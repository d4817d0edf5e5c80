//! Round one: search, open what is promising, read on where need be, and answer.
//!
//! Every seat takes the same steps, so a model reads once for all of its seats.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use openverdict_protocol::evidence::{OBJECTION_URL, SUBMITTED_TEXT_URL};
use openverdict_protocol::juror::{Action, Intent, OpenedSlice};
use openverdict_protocol::vote::Outcome;
use openverdict_protocol::web::{normal_url, site, start_char};

use super::answer::Answering;
use super::ballot::{self, Doubt};
use super::calibration::Calibration;
use super::figures::{Statement, is_after};
use super::passages::{heading, labelled};
use super::question::Question;
use super::weighing::Weighing;
use super::{language, shortlist};
use crate::Error;
use crate::conversation::{Lead, Notes};
use crate::replies::{self, MAX_URL_CHARS, MAX_URLS_PER_OPEN};
use crate::scorer::Reader;
use crate::words::keywords;

pub(super) fn act(
    notes: &Notes,
    calibration: &Calibration,
    reader: &mut Reader<'_>,
) -> Result<Action, Error> {
    let claim = &notes.input.claim;
    if let Some(language) = language::of_statement(&claim.statement) {
        let note = format!("The statement seems to be in {language}.");
        return Ok(unsure(Doubt::Language, &note));
    }
    let question = Question::of(claim);
    let statement = searched_for(&question);
    if let Some(action) = next_step(notes, &statement, &mut |texts| reader.relevance(texts))? {
        return Ok(action);
    }
    // A seat cannot see all that the engine checks, such as two sites with one article. After one
    // refusal it needs one more site, and after two it gives no vote and no citations.
    if notes.refused_answers > 1 {
        return Ok(unsure(Doubt::Refused, ""));
    }
    let shortlist = shortlist::of(notes, &statement, reader)?;
    let has_read_both_sides = has_read_both_sides(notes);
    let mut answering =
        Answering { notes, shortlist: &shortlist, calibration, reader, has_read_both_sides };
    Ok(Action::Answer { output: answering.ballot(&question)? })
}

fn unsure(doubt: Doubt, aside: &str) -> Action {
    Action::Answer { output: ballot::of(&Weighing::unread(doubt), Outcome::Unsure, aside) }
}

pub(super) fn searched_for(question: &Question) -> Statement<'_> {
    match question {
        Question::YesOrNo { statement, .. } => Statement::new(statement),
        Question::Options { .. } => Statement::topic(question.topic()),
    }
}

/// Scores how far each text is about the statement.
type Relevance<'a> = &'a mut dyn FnMut(&[String]) -> Result<Vec<i32>, Error>;

/// The next search or open, or nothing if it is time to answer.
pub(super) fn next_step(
    notes: &Notes,
    statement: &Statement<'_>,
    relevance: Relevance<'_>,
) -> Result<Option<Action>, Error> {
    // The last turns are kept for the answer and for mending it.
    let turns_left = usize::from(notes.policy.max_turns).saturating_sub(notes.turns);
    if notes.refused_answers > 0 || turns_left <= 1 {
        return Ok(None);
    }
    if let Some(search) = next_search(notes, statement).filter(|_| turns_left > 2) {
        return Ok(Some(search));
    }
    let mut links = first_links(notes, relevance)?;
    links.retain(|link| !notes.links.contains(link));
    if links.is_empty() {
        links = further_links(notes);
    }
    let left = usize::from(notes.policy.max_opens).saturating_sub(notes.links.len());
    links.truncate(left.min(notes.policy.max_opens_per_turn.into()).min(MAX_URLS_PER_OPEN));
    Ok((!links.is_empty()).then_some(Action::Open { url: None, urls: Some(links), from: None }))
}

/// Leaving a part of the statement out finds the pages that put something else in its place.
fn next_search(notes: &Notes, statement: &Statement<'_>) -> Option<Action> {
    let bare = statement.without_figures();
    let words: Vec<_> = keywords(&bare).collect();
    let third = words.len() / 3;
    let planned = [
        (statement.text.to_owned(), Intent::Support),
        (words[..words.len() - third].join(" "), Intent::Challenge),
        (words[third..].join(" "), Intent::Challenge),
    ];
    let count = if third == 0 { 2 } else { 3 }.min(notes.policy.max_searches.into());
    let (query, intent) = planned.into_iter().take(count).nth(notes.searches)?;
    let query = replies::query(if query.is_empty() { statement.text } else { &query });
    Some(Action::Search { query, intent })
}

/// What the two-sided rules require, the most relevant results, and what was submitted. A result
/// that fails to open makes room for the next.
fn first_links(notes: &Notes, relevance: Relevance<'_>) -> Result<Vec<String>, Error> {
    let ranked = ranked_leads(notes, relevance)?;
    let floor = ranked.first().map_or(0, |(_, best)| best - RELEVANCE_RANGE);
    let mut chosen: Vec<&Lead> = Vec::new();
    let mut choose = |lead, limit| {
        if chosen.len() < limit && !chosen.iter().any(|held| covers(notes, held, lead)) {
            chosen.push(lead);
        }
    };
    for &intent in Intent::ALL {
        let on_side = ranked.iter().filter(|(lead, _)| notes.is_on_side(&lead.url, intent));
        on_side
            .take(notes.policy.min_opens_per_side.into())
            .for_each(|it| choose(it.0, usize::MAX));
    }
    let relevant = || ranked.iter().filter(|(_, relevance)| *relevance >= floor).map(|it| it.0);
    let (mut sites, needed) = (BTreeSet::new(), usize::from(notes.policy.min_citation_domains));
    let of_new_sites = relevant().filter(|lead| sites.insert(site(&lead.url))).take(needed);
    of_new_sites.for_each(|lead| choose(lead, usize::MAX));
    relevant().for_each(|lead| choose(lead, LEADS_OPENED));

    let mut links: Vec<_> = chosen.into_iter().map(|lead| lead.link.clone()).collect();
    for link in submitted(notes) {
        if !links.contains(&link) {
            links.push(link);
        }
    }
    Ok(links)
}

/// Whether the slice at `held` has the passage that `lead` points to.
fn covers(notes: &Notes, held: &Lead, lead: &Lead) -> bool {
    let [from, wanted] = [held, lead].map(|it| start_char(&it.link).unwrap_or(0));
    let reach = u32::from(notes.policy.page_slice_chars) / 2;
    held.url == lead.url && (from..=from.saturating_add(reach)).contains(&wanted)
}

fn submitted(notes: &Notes) -> Vec<String> {
    if notes.input.claim.resolution.source.is_some() {
        return Vec::new();
    }
    let (submission, items) = (&notes.input.submission, &notes.input.evidence_manifest.items);
    let has_text = submission.submitted_text_hash.is_some();
    // The input does not name a challenger's reason, but lists it as a text that is its own bytes.
    let verbatim = items.iter().filter(|it| it.walrus_blob_id == it.content_hash.to_string());
    let has_reason = verbatim.count() > 1 + usize::from(has_text);
    let texts = [(has_text, SUBMITTED_TEXT_URL), (has_reason, OBJECTION_URL)];
    let texts = texts.into_iter().filter(|(is_given, _)| *is_given).map(|(_, url)| url.to_owned());
    texts.chain(submission.submitted_urls.iter().cloned()).collect()
}

/// The results that may be opened, with their snippets' relevance, best first.
fn ranked_leads<'n>(
    notes: &'n Notes,
    relevance: Relevance<'_>,
) -> Result<Vec<(&'n Lead, i64)>, Error> {
    let cutoff = &notes.input.claim.relevant_deadline;
    let is_open = |lead: &Lead| notes.pages.iter().any(|page| page.url == lead.url);
    let mut seen = BTreeSet::new();
    let leads: Vec<_> = (notes.leads.iter())
        .filter(|lead| lead.link.chars().count() <= MAX_URL_CHARS)
        .filter(|lead| is_open(lead) || !notes.tried.contains(&lead.url))
        .filter(|lead| !lead.published_at.as_ref().is_some_and(|date| is_after(date, cutoff)))
        .filter(|lead| seen.insert((&lead.link, &lead.snippet)))
        .take(MAX_LEADS)
        .collect();
    let snippet = |it: &&Lead| {
        let title = Some(it.title.as_str()).filter(|title| *title != it.url);
        labelled(&heading(&it.url, title, &it.headings), &it.snippet)
    };
    let relevance = relevance(&leads.iter().map(snippet).collect::<Vec<_>>())?;
    let mut ranked: Vec<_> = leads.into_iter().zip(relevance.into_iter().map(i64::from)).collect();
    ranked.sort_by_key(|&(_, relevance)| Reverse(relevance));
    Ok(ranked)
}

/// The rest of each page in which no search has said where to look, a slice of each in turn.
fn further_links(notes: &Notes) -> Vec<String> {
    let is_placed = |page: &OpenedSlice| {
        let slices = || notes.pages.iter().filter(|it| it.url == page.url);
        let is_shown = |lead: &Lead| slices().any(|it| it.text.contains(lead.snippet.trim()));
        let mut leads = notes.leads.iter().filter(|lead| lead.url == page.url);
        leads.any(|lead| !lead.snippet.trim().is_empty() && is_shown(lead))
    };
    // Slices overlap, since one ends early rather than cut a passage.
    let stride = u32::from(notes.policy.page_slice_chars).saturating_sub(OVERLAP).max(OVERLAP);
    let mut seen = BTreeSet::new();
    let unplaced: Vec<_> =
        notes.pages.iter().filter(|page| seen.insert(&page.url) && !is_placed(page)).collect();
    let starts = (0..=u32::from(notes.policy.max_opens)).map(|step| step * stride);
    let links = starts.flat_map(|from| {
        // A web page opens where it best fits, which may be past its start.
        let is_unread = move |page: &&&OpenedSlice| {
            from > 0
                || page.from > 0
                    && notes.links.iter().any(|it| {
                        start_char(it).is_none() && normal_url(it).as_ref() == Some(&page.url)
                    })
        };
        let longer = unplaced.iter().filter(move |page| from + OVERLAP / 2 < page.total_chars);
        let longer = longer.filter(is_unread);
        longer.map(move |page| format!("{}#char={from}", page.url))
    });
    links
        .filter(|link| link.chars().count() <= MAX_URL_CHARS && !notes.links.contains(link))
        .collect()
}

fn has_read_both_sides(notes: &Notes) -> bool {
    let has_read = |&intent: &Intent| {
        let offered: BTreeSet<_> =
            notes.leads.iter().filter(|lead| lead.intent == intent).map(|lead| &lead.url).collect();
        let opened = offered.iter().filter(|url| notes.pages.iter().any(|it| it.url == ***url));
        let is_excused = intent == Intent::Challenge && offered.is_empty();
        is_excused || opened.count() >= notes.policy.min_opens_per_side.into()
    };
    notes.challenged && Intent::ALL.iter().all(has_read)
}

const MAX_LEADS: usize = 24;
const LEADS_OPENED: usize = 6;
/// A result that is further behind the best is left shut, so that the case does not disclose it.
const RELEVANCE_RANGE: i64 = 10_000;
const OVERLAP: u32 = 600;
