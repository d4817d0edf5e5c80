//! Round one: search, open the most promising pages, weigh their best passages, answer.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use openverdict_protocol::juror::{Action, Intent};
use openverdict_protocol::web::{normal_url, site};

use super::names::Names;
use super::weighing::{Doubt, Weigher, passage};
use super::{ballot, roles, shortlist};
use crate::Error;
use crate::conversation::{Lead, Notes};
use crate::replies::{MAX_URL_CHARS, MAX_URLS_PER_OPEN};
use crate::words::roots;

pub(super) fn act(notes: &Notes, weigher: &mut Weigher<'_, '_>) -> Result<Action, Error> {
    // The last turn is kept for the answer, and the one before it for opening pages.
    let turns_left = usize::from(notes.policy.max_turns).saturating_sub(notes.turns);
    if notes.refused_answers == 0 && turns_left > 1 {
        if let Some(search) = next_search(notes).filter(|_| turns_left > 2) {
            return Ok(search);
        }
        let urls = next_pages(notes, weigher)?;
        if !urls.is_empty() {
            return Ok(Action::Open { url: None, urls: Some(urls), from: None });
        }
    }
    answer(notes, weigher)
}

fn next_search(notes: &Notes) -> Option<Action> {
    let planned = roles::searches(notes.input.agent_role, &notes.input.claim.statement);
    let (query, intent) =
        planned.into_iter().take(notes.policy.max_searches.into()).nth(notes.searches)?;
    Some(Action::Search { query, intent })
}

/// The links to open this turn: what the two-sided rules require, what was submitted, then the
/// most relevant results, from new sites first.
fn next_pages(notes: &Notes, weigher: &mut Weigher<'_, '_>) -> Result<Vec<String>, Error> {
    let opens_left = usize::from(notes.policy.max_opens).saturating_sub(notes.tried.len());
    let room = opens_left.min(notes.policy.max_opens_per_turn.into()).min(MAX_URLS_PER_OPEN);
    if room == 0 {
        return Ok(Vec::new());
    }
    let ranked = untried_leads(notes, weigher)?;
    let mut open_pages = OpenPages {
        urls: notes.pages.iter().map(|page| page.url.clone()).collect(),
        links: Vec::new(),
    };

    for &intent in Intent::ALL {
        for (lead, _) in ranked.iter().filter(|(lead, _)| notes.is_on_side(&lead.url, intent)) {
            let held = open_pages.urls.iter().filter(|url| notes.is_on_side(url, intent)).count();
            if held < notes.policy.min_opens_per_side.into() {
                open_pages.add(&lead.url, &lead.link);
            }
        }
    }
    let submitted = notes.input.submission.submitted_urls.iter().take(MAX_SUBMITTED_PAGES);
    for url in submitted.filter_map(|link| normal_url(link)).filter(|it| !notes.tried.contains(it))
    {
        open_pages.add(&url, &url);
    }
    for new_sites_only in [true, false] {
        for (lead, _) in &ranked {
            if open_pages.links.len() < room
                && !(new_sites_only && open_pages.has_site_of(&lead.url))
            {
                open_pages.add(&lead.url, &lead.link);
            }
        }
    }
    open_pages.links.truncate(room);
    Ok(open_pages.links)
}

/// The results that are not open yet, with their snippets' relevance, best first.
fn untried_leads<'n>(
    notes: &'n Notes,
    weigher: &mut Weigher<'_, '_>,
) -> Result<Vec<(&'n Lead, i32)>, Error> {
    let mut seen: BTreeSet<&String> = notes.tried.iter().collect();
    let leads = notes.leads.iter().filter(|lead| seen.insert(&lead.url));
    let leads: Vec<_> = leads.take(MAX_LEADS).collect();
    let names = Names::of(weigher.statement);
    let snippet = |Lead { title, snippet, .. }: &Lead| {
        passage(names.implied(&roots(title), &roots(snippet)), snippet)
    };
    let snippets: Vec<_> = leads.iter().copied().map(snippet).collect();
    let mut ranked: Vec<_> = leads.into_iter().zip(weigher.relevance(&snippets)?).collect();
    ranked.sort_by_key(|&(_, relevance)| Reverse(relevance));
    Ok(ranked)
}

/// The pages that are open or about to be.
struct OpenPages {
    urls: Vec<String>,
    /// The links to those that are not open yet.
    links: Vec<String>,
}

impl OpenPages {
    fn add(&mut self, url: &str, link: &str) {
        if link.chars().count() <= MAX_URL_CHARS && !self.urls.iter().any(|held| held == url) {
            self.urls.push(url.to_owned());
            self.links.push(link.to_owned());
        }
    }

    fn has_site_of(&self, url: &str) -> bool {
        let wanted = site(url);
        self.urls.iter().any(|held| site(held) == wanted)
    }
}

fn answer(notes: &Notes, weigher: &mut Weigher<'_, '_>) -> Result<Action, Error> {
    // A seat cannot see everything that the engine checks, such as two links that redirect to one
    // site. After one refusal it withholds its vote, and after two its citations as well.
    let candidates = if notes.refused_answers < 2 { shortlist::of(notes) } else { Vec::new() };
    let findings = weigher.read_best(candidates)?;
    let mut weighing = weigher.weigh(findings, notes.policy.min_citation_domains.into());
    if notes.refused_answers > 0 {
        weighing.withhold(Doubt::AnswerRefused);
    } else if !has_read_both_sides(notes) {
        weighing.withhold(Doubt::OneSideUnread);
    }
    Ok(Action::Answer { output: ballot::with_citations(&weighing) })
}

fn has_read_both_sides(notes: &Notes) -> bool {
    let has_read = |&intent: &Intent| {
        let offered: BTreeSet<_> =
            notes.leads.iter().filter(|lead| lead.intent == intent).map(|lead| &lead.url).collect();
        let opened = notes.pages.iter().filter(|page| offered.contains(&page.url)).count();
        let excused = intent == Intent::Challenge && offered.is_empty();
        excused || opened >= notes.policy.min_opens_per_side.into()
    };
    notes.challenged && Intent::ALL.iter().all(has_read)
}

const MAX_LEADS: usize = 15;
/// The other opens are kept for search results, since only those count as corroboration.
const MAX_SUBMITTED_PAGES: usize = 2;
