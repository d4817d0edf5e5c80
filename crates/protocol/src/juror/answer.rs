//! Turns a model's answer into a validated output, or says why it is refused.

use super::{
    CheckedCitation, Citation, ErrorCode, FailureStatus, Intent, Opened, Origin, Output,
    copies::Quoted, output::MAX_QUOTE_CHARS, shape::one_of, tools::Tools,
};
use crate::{quote, text::head, versions::Conversation, vote::Outcome, web};

/// A reply that is sent back to the model, and the status if it stays unmended.
pub(super) struct Rejection {
    pub(super) code: ErrorCode,
    pub(super) status: FailureStatus,
    pub(super) message: String,
    pub(super) errors: Vec<String>,
}

impl Rejection {
    pub(super) fn action(errors: Vec<String>) -> Self {
        let message = "Reply with exactly one JSON action: search, open or answer.".into();
        Self {
            code: ErrorCode::InvalidAction,
            status: FailureStatus::InvalidSchema,
            message,
            errors,
        }
    }

    pub(super) fn answer(status: FailureStatus, errors: Vec<String>) -> Self {
        let message = "The answer was not accepted. Mend these errors and send it again.".into();
        Self { code: ErrorCode::InvalidAnswer, status, message, errors }
    }

    pub(super) fn unsearched() -> Self {
        let message = "No answer is allowed yet. Search with intent \"support\" first.".into();
        Self { message, ..Self::rule(ErrorCode::ResearchRequired, "") }
    }

    fn rule(code: ErrorCode, advice: &str) -> Self {
        let message = format!("YES or NO is not allowed yet. {advice} Otherwise answer UNSURE.");
        Self { code, status: FailureStatus::CitationInvalid, message, errors: Vec::new() }
    }
}

pub(super) struct Accepted {
    pub(super) output: Output,
    pub(super) citations: Vec<CheckedCitation>,
    pub(super) dropped: Vec<String>,
}

pub(super) fn research(mut output: Output, tools: &Tools) -> Result<Accepted, Rejection> {
    offered(&output, &tools.resolution.outcomes)?;
    let needs_quotes = tools.resolution.needs_quotes(output.outcome);
    if needs_quotes || output.is_decisive() && !tools.has_looked() {
        both_sides_read(tools)?;
    }
    let resolve = |id: &str| {
        let page = page_named(tools, id).map(|page| &page.evidence_id);
        page.or(tools.frozen_ids().find(|frozen| *frozen == id)).cloned()
    };
    let (dropped, mut errors) = resolve_ids(&mut output, resolve);

    let mut checked = Vec::new();
    let mut unfound = Vec::new();
    for (index, citation) in output.citations.iter_mut().flatten().enumerate() {
        let Some(page) = cited_page(tools, citation) else {
            errors.push(format!(
                "citations[{index}] must give the ref and URL of one page that you opened"
            ));
            continue;
        };
        if !tools.resolution.admits(&page.url) {
            errors.push(format!("citations[{index}] is not from the binding source"));
            continue;
        }
        citation.evidence_id = page.evidence_id.clone();
        let location = tools.locate(page, &citation.quote);
        let (found, location) = (location.is_some(), location.unwrap_or_default());
        checked.push(CheckedCitation {
            citation: citation.clone(),
            found,
            location,
            copy_of: None,
        });
        if !found {
            unfound.push((index, page, std::mem::take(&mut citation.quote)));
        }
    }
    let is_cited =
        |id: &String| output.citations().iter().any(|citation| citation.evidence_id == *id);
    if !output.decisive_evidence.is_empty() && !output.decisive_evidence.iter().any(is_cited) {
        errors.push("decisiveEvidence must be empty or include a page that you cite".into());
    }
    if !errors.is_empty() {
        return Err(Rejection::answer(FailureStatus::CitationInvalid, errors));
    }

    match tools.behaviour.conversation {
        Conversation::V1 => {}
        Conversation::V2 => mark_copies(&mut checked, tools),
    }
    let (needed, suffix_list) = (tools.policy.min_citation_domains, tools.behaviour.suffix_list);
    if needs_quotes
        && tools.transcript.quoted_sites(output.citations(), &checked, suffix_list).len()
            < needed.into()
    {
        if unfound.is_empty() {
            let mut advice =
                format!("Quote pages from your searches on at least {needed} different sites.");
            if let Some((copy, original)) =
                checked.iter().find_map(|it| Some((&it.citation.url, it.copy_of.as_ref()?)))
            {
                advice += &format!(" {copy} is a copy of {original}, so the two count as one.");
            }
            return Err(Rejection::rule(ErrorCode::CorroborationRequired, &advice));
        }
        let errors = unfound.iter().map(|(index, page, quote)| {
            let text = tools.text_of(page);
            let nearest = quote::nearest_sentence(&text, quote, MAX_QUOTE_CHARS);
            let offer = nearest.map(|sentence| format!("; the nearest sentence is: {sentence}"));
            format!("citations[{index}].quote is not on the page{}", offer.unwrap_or_default())
        });
        return Err(Rejection::answer(FailureStatus::CitationInvalid, errors.collect()));
    }
    counter_evidence_given(&output)?;
    Ok(Accepted { output, citations: checked, dropped })
}

pub(super) fn table_vote(
    mut output: Output,
    frozen_ids: &[String],
    outcomes: &[Outcome],
) -> Result<Output, Rejection> {
    offered(&output, outcomes)?;
    let resolve = |id: &str| frozen_ids.iter().find(|frozen| *frozen == id).cloned();
    let (_, errors) = resolve_ids(&mut output, resolve);
    if !errors.is_empty() {
        return Err(Rejection::answer(FailureStatus::CitationInvalid, errors));
    }
    counter_evidence_given(&output)?;
    Ok(output)
}

/// Marks each quote that counts toward the sites, and whose article an earlier one is from too.
fn mark_copies(checked: &mut [CheckedCitation], tools: &Tools) {
    let mut earlier: Vec<(&Opened, Quoted)> = Vec::new();
    for it in checked.iter_mut().filter(|it| it.found) {
        let page = tools.transcript.page(&it.citation.evidence_id);
        let Some(page) = page.filter(|page| page.origin == Origin::Search) else { continue };
        let quoted = Quoted::new(&tools.text_of(page), &it.citation.quote);
        let original = earlier
            .iter()
            .find(|(other, theirs)| other.url != page.url && quoted.is_copy_of(theirs));
        it.copy_of = original.map(|(other, _)| other.url.clone());
        earlier.push((page, quoted));
    }
}

fn both_sides_read(tools: &Tools) -> Result<(), Rejection> {
    let Tools { transcript, policy, .. } = tools;
    let searched = transcript.opened.iter().any(|page| page.origin == Origin::Search);
    let challenged = transcript.searches(Intent::Challenge).next().is_some();
    let (code, intent) = if !searched || !transcript.has_read_side(Intent::Support, policy) {
        (ErrorCode::ResearchRequired, Intent::Support)
    } else if !challenged || !transcript.has_read_side(Intent::Challenge, policy) {
        (ErrorCode::ChallengeRequired, Intent::Challenge)
    } else {
        return Ok(());
    };
    Err(Rejection::rule(code, &format!("Search with intent \"{intent}\" and open a result.")))
}

fn offered(output: &Output, outcomes: &[Outcome]) -> Result<(), Rejection> {
    if outcomes.contains(&output.outcome) {
        return Ok(());
    }
    Err(Rejection::answer(
        FailureStatus::InvalidSchema,
        vec![format!("outcome must be {}", one_of(outcomes))],
    ))
}

fn counter_evidence_given(output: &Output) -> Result<(), Rejection> {
    if output.is_decisive() && !output.has_counter_evidence() {
        let errors = vec!["counterEvidenceSummary is required for YES and NO".into()];
        return Err(Rejection::answer(FailureStatus::InvalidSchema, errors));
    }
    Ok(())
}

/// Rewrites refs as ids. Returns what was dropped from `unsupportedClaims`, and the errors.
fn resolve_ids(
    output: &mut Output,
    resolve: impl Fn(&str) -> Option<String>,
) -> (Vec<String>, Vec<String>) {
    let dropped = output.unsupported_claims.extract_if(.., |id| resolve(id).is_none()).collect();
    let mut errors = Vec::new();
    for id in output.evidence_ids_mut() {
        match resolve(id) {
            Some(resolved) => *id = resolved,
            None => {
                errors.push(format!("{} is not the id of evidence that you have", head(id, 80)))
            }
        }
    }
    errors.sort();
    errors.dedup();
    (dropped, errors)
}

fn page_named<'a>(tools: &'a Tools, id: &str) -> Option<&'a Opened> {
    tools.transcript.opened.iter().find(|page| page.reference == id || page.evidence_id == id)
}

fn cited_page<'a>(tools: &'a Tools, citation: &Citation) -> Option<&'a Opened> {
    let url = web::normal_url(&citation.url)?;
    let is_at_url =
        |page: &&Opened| page.url == url || web::normal_url(&page.final_url).as_ref() == Some(&url);
    match citation.evidence_id.as_str() {
        "" => tools.transcript.opened.iter().find(is_at_url),
        id => page_named(tools, id).filter(is_at_url),
    }
}
