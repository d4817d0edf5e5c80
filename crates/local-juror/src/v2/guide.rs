//! The same research for a chat model that only reads. Shared words stand in for the reranker, so
//! nothing is downloaded, and the model is shown more passages to make up for that.

use std::collections::BTreeSet;

use openverdict_protocol::juror::{
    Action, Excerpt, Guidance, ResearchInput, ToolPolicy, ToolResult,
};

use super::figures::{Statement, is_after};
use super::passages::{Passage, all_in};
use super::question::Question;
use super::{research, shortlist};
use crate::conversation::Notes;
use crate::words::stems;

/// The [`Guide`](openverdict_protocol::juror::Guide) of a guided seat.
pub fn guide(
    input: &ResearchInput,
    policy: &ToolPolicy,
    steps: &[(Action, ToolResult)],
) -> Guidance {
    let mut notes = Notes::new(input.clone(), policy.clone());
    steps.iter().cloned().for_each(|(action, result)| notes.add(action, result));
    let question = Question::of(&input.claim);
    let (statement, wanted) = (research::searched_for(&question), stems(question.topic()));
    let mut relevance = |texts: &[String]| {
        Ok(texts.iter().map(|text| stems(text).intersection(&wanted).count() as i32).collect())
    };
    match research::next_step(&notes, &statement, &mut relevance) {
        Ok(Some(action)) => Guidance::Act(action),
        Ok(None) | Err(_) => Guidance::Read(excerpts(&notes, &statement)),
    }
}

fn excerpts(notes: &Notes, statement: &Statement<'_>) -> Vec<Excerpt> {
    let cutoff = &notes.input.claim.relevant_deadline;
    let in_time = (notes.pages.iter())
        .filter(|slice| !slice.published_at.as_ref().is_some_and(|date| is_after(date, cutoff)));
    let passages: Vec<_> = in_time.flat_map(all_in).collect();
    let ranked = shortlist::by_shared_words(&passages, statement);
    let (firsts, others) = {
        let mut pages = BTreeSet::new();
        ranked.into_iter().partition::<Vec<_>, _>(|it| pages.insert(&it.slice.url))
    };
    // In a script with no spaces no words are shared, but the search has found the place.
    let is_snippet = |it: &&Passage<'_>| {
        notes
            .leads
            .iter()
            .any(|lead| lead.url == it.slice.url && lead.snippet.contains(it.sentence()))
    };
    let (best, rest) = firsts.split_at(firsts.len().min(PAGES));
    let candidates = best.iter().chain(&others).chain(rest).copied();
    let mut chosen: Vec<&Passage<'_>> = Vec::new();
    for next in candidates.chain(passages.iter().filter(is_snippet)) {
        for it in [next].into_iter().chain(next.correction(&passages)) {
            let is_shown = |held: &&Passage<'_>| {
                held.slice.url == it.slice.url
                    && held.heading == it.heading
                    && held.body().contains(it.sentence())
            };
            if !chosen.iter().any(is_shown) {
                chosen.push(it);
            }
        }
        if chosen.len() >= READ {
            break;
        }
    }
    let excerpt = |it: &Passage<'_>| Excerpt {
        evidence_id: it.slice.evidence_id.clone(),
        text: it.dated_text(),
        quote: it.quote().into(),
    };
    chosen.into_iter().map(excerpt).collect()
}

/// So many fit a context of 4,096 tokens, with the prompt and two repairs.
const READ: usize = 10;
/// The best passage of this many pages comes first.
const PAGES: usize = 6;
