//! What a review says of a claim. All of it follows from the claim's case, so an audit can check it.

use std::cmp::Reverse;

use openverdict_api::{Place, Reason, ReviewedClaim, SourceQuote, Tally};
use openverdict_audit::{Case, SeatRecord};
use openverdict_protocol::{
    claim::Submission,
    juror::{Assessment, Bundle, TEMPLATE},
    vote::{Outcome, Verdict},
};
use percent_encoding::percent_decode_str;

/// The claim as `case` has it, with no place in a draft. Nothing without a certificate.
pub fn verdict_of(case: &Case) -> Option<ReviewedClaim> {
    let (certificate, why) = (case.verification.certificate()?, case.why()?);
    let votes = case.verification.attempt().rounds.last()?.votes()?;
    let count = |outcome| votes.iter().filter(|vote| vote.outcome == outcome).count();
    Some(ReviewedClaim {
        result: Some(certificate.result),
        why: Some(Reason { code: why.code.into(), text: why.text }),
        quotes: quotes_of(case),
        explanation: explanation(case).filter(|_| certificate.result == Verdict::No),
        votes: Tally {
            yes: count(Outcome::Yes),
            no: count(Outcome::No),
            unsure: count(Outcome::Unsure),
        },
        truth_score_bps: certificate.truth_score_bps,
        claim_id: Some(case.verification.id),
        ..ReviewedClaim::new(case.submission.as_ref()?.statement.clone(), Place::default())
    })
}

/// Whether `case` has the statement, the result, the votes and the quotes of `claim`. The prose is
/// not compared, since a later release may word it otherwise.
pub fn bears_out(case: &Case, claim: &ReviewedClaim) -> bool {
    let is_quoted = |quote: &SourceQuote| {
        research(case).flat_map(Bundle::citations).any(|(cited, checked)| {
            (&cited.url, &cited.quote, &checked.location)
                == (&quote.url, &quote.quote, &quote.location)
        })
    };
    let facts = |it: &ReviewedClaim| (it.claim_id, it.result, it.truth_score_bps, it.votes);
    // Criteria or background would make it another question than the one that is shown.
    case.submission == Submission::new(&claim.statement, None, None, &[]).ok()
        && verdict_of(case).is_some_and(|own| facts(&own) == facts(claim))
        && claim.quotes.iter().all(is_quoted)
}

/// Each distinct quote once: for a YES or NO those on its side, and those of most jurors first.
pub fn quotes_of(case: &Case) -> Vec<SourceQuote> {
    let result = case.verification.certificate().map(|certificate| certificate.result);
    let quoted = |sided: Option<Verdict>| {
        let mut counted = Vec::<(SourceQuote, usize)>::new();
        for run in research(case) {
            let output = &run.validated_output;
            let is_on_side = |id| match sided {
                Some(Verdict::Yes) => {
                    output.outcome == Outcome::Yes && output.evidence_for.contains(id)
                }
                Some(Verdict::No) => {
                    output.outcome == Outcome::No && output.evidence_against.contains(id)
                }
                Some(Verdict::Answered) => {
                    output.outcome.option()
                        == case.verification.certificate().and_then(|it| it.option)
                }
                _ => true,
            };
            for (cited, checked) in run
                .citations()
                .filter(|(it, _)| !it.quote.is_empty() && is_on_side(&it.evidence_id))
            {
                let new = SourceQuote {
                    url: cited.url.clone(),
                    quote: cited.quote.clone(),
                    location: checked.location.clone(),
                };
                let overlaps = |it: &SourceQuote| {
                    it.url == new.url
                        && (it.quote.contains(&new.quote) || new.quote.contains(&it.quote))
                };
                match counted.iter_mut().find(|(it, _)| overlaps(it)) {
                    Some((held, jurors)) => {
                        *jurors += 1;
                        if new.quote.len() > held.quote.len() {
                            *held = new;
                        }
                    }
                    None => counted.push((new, 1)),
                }
            }
        }
        counted.sort_by_key(|(_, jurors)| Reverse(*jurors));
        Vec::from_iter(counted.into_iter().map(|(quote, _)| quote))
    };
    // A debate can bring a jury to a side that no seat took at first.
    Some(quoted(result)).filter(|it| !it.is_empty()).unwrap_or_else(|| quoted(None))
}

/// A file's path in its corpus, or a page's address.
pub fn source_name(url: &str) -> String {
    match url.strip_prefix("corpus://").and_then(|rest| rest.split_once('/')) {
        Some((_, path)) => percent_decode_str(path).decode_utf8_lossy().into(),
        None => url.into(),
    }
}

fn research(case: &Case) -> impl Iterator<Item = &Bundle> {
    let seats = case.attempts.last().and_then(|attempt| attempt.rounds.first());
    seats.into_iter().flatten().filter_map(SeatRecord::bundle)
}

fn explanation(case: &Case) -> Option<String> {
    let outputs =
        || research(case).map(|run| &run.validated_output).filter(|it| it.outcome == Outcome::No);
    // A local seat ends a finding with the figures that code compared.
    let findings = outputs().flat_map(|output| &output.public_reasoning_trace);
    let mut findings = findings
        .filter(|it| it.assessment == Assessment::Contradicts && it.finding.starts_with(TEMPLATE));
    let compared = findings.find_map(|it| {
        let (found, claimed) =
            it.finding.rsplit_once("\" Its \"")?.1.split_once("\" does not fit \"")?;
        Some(format!(
            "The source has “{found}” where the draft has “{}”.",
            claimed.strip_suffix("\".")?
        ))
    });
    compared
        .or_else(|| outputs().map(|it| &it.reasoning).find(|it| !it.starts_with(TEMPLATE)).cloned())
}
