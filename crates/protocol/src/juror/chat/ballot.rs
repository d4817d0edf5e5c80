//! Reads a chat model's ballot. Its outcome, confidence and quotes bind, and must be right as they
//! are written. Any other part is mended, and the record says how.

use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::TEMPLATE;
use crate::{
    juror::{
        Assessment, Citation, FailureStatus, Output, TraceEntry,
        answer::Rejection,
        output,
        reply::Reply,
        shape::{Field, Shape, one_of},
    },
    text::head,
    vote::{Outcome, Vote},
};

/// What a ballot may name.
pub(crate) struct Names {
    /// What it may vote.
    pub(crate) outcomes: Vec<Outcome>,
    /// Each short name, with its evidence id.
    pub(crate) pages: Vec<(String, String)>,
    pub(crate) passages: Vec<(String, Citation)>,
    /// The seat's prompt, whose worked ballots cite names that a real run has too.
    pub(crate) prompt: String,
}

/// What was mended, in words.
#[derive(Default)]
pub(crate) struct Mends(pub(crate) Vec<String>);

/// The object that `reply` holds, out of any wrapping. `key` is one that it should have.
pub(crate) fn object(reply: &Reply, key: &str) -> Result<Value, &'static str> {
    /// A JSON value would keep the last of two equal keys. Reading them here refuses to choose.
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    #[expect(dead_code, reason = "it is read only for its errors")]
    struct Binding {
        step: Option<Box<Self>>,
        output: Option<Box<Self>>,
        action: Option<IgnoredAny>,
        outcome: Option<IgnoredAny>,
        stance: Option<IgnoredAny>,
        confidence_bps: Option<IgnoredAny>,
        evidence: Option<IgnoredAny>,
        citations: Option<IgnoredAny>,
    }

    let json = reply.json(key)?;
    serde_json::from_str::<Binding>(json.text).map_err(|_| {
        match ["step", "output"]
            .iter()
            .all(|it| json.value[it].is_null() || json.value[it].is_object())
        {
            true => "a key appears twice",
            false => "step and output must be objects",
        }
    })?;
    let mut value = json.value;
    for wrapper in ["step", "output"] {
        let Some(Value::Object(inner)) = value.get_mut(wrapper).map(Value::take) else { continue };
        for (key, field) in inner {
            if value.get(&key).is_some_and(|outer| !outer.is_null() && *outer != field) {
                return Err("a key appears twice");
            }
            value[key] = field;
        }
    }
    Ok(value)
}

impl Names {
    pub(crate) fn new(outcomes: &[Outcome], prompt: &str) -> Self {
        Self {
            outcomes: outcomes.into(),
            pages: Vec::new(),
            passages: Vec::new(),
            prompt: prompt.into(),
        }
    }

    /// A research ballot `has_quotes`, and a table vote has none.
    pub(in crate::juror) fn ballot(
        &self,
        reply: &Value,
        has_quotes: bool,
        mends: &mut Mends,
    ) -> Result<Output, Rejection> {
        let invalid = |errors| Rejection::answer(FailureStatus::InvalidSchema, errors);
        let Vote { outcome, confidence_bps } =
            vote(reply, "outcome", &self.outcomes).map_err(invalid)?;
        let copied = if has_quotes { copied_quotes(reply).map_err(invalid)? } else { Vec::new() };
        let cited = self.cited(reply, outcome)?;
        let reasoning = mends.required_text(reply, "reasoning", 4_000);
        if self.is_copied(&reasoning) {
            return Err(invalid(vec![
                "reasoning is copied from an example; write your own".into(),
            ]));
        }

        let mut side = |key, wanted| {
            let named = cited.iter().filter(|it| it.assessment == wanted).map(|it| it.page.clone());
            distinct(named.chain(self.ids(reply, key, mends)), MAX_IDS)
        };
        let evidence_for = side("evidenceFor", Assessment::Supports);
        let evidence_against = side("evidenceAgainst", Assessment::Contradicts);

        // A quote for the other side must not count toward the sites of this one.
        let own = assessment_of(outcome);
        let (grounds, objections): (Vec<_>, Vec<_>) =
            cited.iter().partition(|it| outcome == Outcome::Unsure || it.assessment == own);
        let named = grounds.iter().filter_map(|it| it.quote.cloned());
        let citations = distinct(copied.into_iter().chain(named), output::MAX_CITATIONS);
        let mut decisive_evidence = self.ids(reply, "decisiveEvidence", mends);
        let is_quoted =
            |id: &String| citations.iter().any(|it| self.id(&it.evidence_id) == Some(id));
        if has_quotes && !decisive_evidence.is_empty() && !decisive_evidence.iter().any(is_quoted) {
            mends.note("decisiveEvidence named no quoted page, and was dropped");
            decisive_evidence.clear();
        }
        if decisive_evidence.is_empty() && outcome != Outcome::Unsure {
            let grounds = grounds.iter().filter(|it| !has_quotes || it.quote.is_some());
            decisive_evidence = distinct(grounds.map(|it| it.page.clone()), MAX_IDS);
        }

        let mut trace = self.trace(reply, mends);
        if trace.is_empty() {
            let entry = |check: &str, evidence_ids, assessment, finding: &str| TraceEntry {
                check: format!("{TEMPLATE} {check}"),
                evidence_ids,
                assessment,
                finding: head(finding, MAX_FINDING_CHARS).into(),
            };
            let pages = distinct(grounds.iter().map(|it| it.page.clone()), MAX_IDS);
            trace.push(entry("What does the evidence show?", pages, own, &reasoning));
            trace.extend(objections.iter().take(MAX_TRACE - 1).filter_map(|it| {
                let pages = vec![it.page.clone()];
                Some(entry("What points the other way?", pages, it.assessment, &it.quote?.quote))
            }));
        }
        let summary = "counterEvidenceSummary";
        Ok(Output {
            outcome,
            confidence_bps,
            evidence_for,
            evidence_against,
            unsupported_claims: self.ids(reply, "unsupportedClaims", mends),
            decisive_evidence,
            counter_evidence_summary: match outcome {
                Outcome::Unsure => mends.text(reply, summary, MAX_SUMMARY_CHARS),
                _ => Some(mends.required_text(reply, summary, MAX_SUMMARY_CHARS)),
            },
            reasoning,
            public_reasoning_trace: trace,
            citations: has_quotes.then_some(citations),
        })
    }

    /// The vote and the reasons in `reply`, without what it cites.
    pub(in crate::juror) fn unchecked(reply: &Value) -> Option<Output> {
        let mut reply = reply.clone();
        reply["evidence"] = Value::Null;
        Self::new(&Vec::from_iter(Outcome::every()), "")
            .ballot(&reply, false, &mut Mends::default())
            .ok()
    }

    /// The evidence ids that the list under `key` names. Anything else in it is dropped.
    pub(crate) fn ids(&self, object: &Value, key: &str, mends: &mut Mends) -> Vec<String> {
        let ids = items(&object[key]).iter().filter_map(|item| {
            let id = item.as_str().and_then(|name| self.id(name));
            if id.is_none() {
                mends.note(format!(
                    "{key} held something that names no evidence, which was dropped"
                ));
            }
            id.cloned()
        });
        distinct(ids, MAX_IDS)
    }

    pub(crate) fn is_copied(&self, reasoning: &str) -> bool {
        // Fewer characters could be there by chance.
        reasoning.len() >= 30 && self.prompt.contains(reasoning)
    }

    fn id(&self, name: &str) -> Option<&String> {
        let page = self.pages.iter().find(|(short, id)| short == name || id == name);
        page.map(|(_, id)| id).or_else(|| Some(&self.passage(name)?.evidence_id))
    }

    fn passage(&self, name: &str) -> Option<&Citation> {
        self.passages.iter().find(|(short, _)| short == name).map(|(_, citation)| citation)
    }

    fn cited(&self, reply: &Value, outcome: Outcome) -> Result<Vec<Cited<'_>>, Rejection> {
        let refuse = |error| Rejection::answer(FailureStatus::CitationInvalid, vec![error]);
        let read = |(index, item): (usize, &Value)| {
            let name = item.as_str().or(item["id"].as_str()).unwrap_or_default();
            let unknown = || refuse(format!("evidence[{index}] must be an id that you were shown"));
            let assessment = match &item["assessment"] {
                Value::Null => assessment_of(outcome),
                given => Assessment::deserialize(given).map_err(|_| {
                    refuse(format!("evidence[{index}].assessment must be SUPPORTS or CONTRADICTS"))
                })?,
            };
            let page = self.id(name).ok_or_else(unknown)?.clone();
            Ok(Cited { page, quote: self.passage(name), assessment })
        };
        let cited = items(&reply["evidence"]).iter().enumerate().map(read);
        let cited = cited.collect::<Result<Vec<_>, _>>()?;
        let own = assessment_of(outcome);
        if outcome != Outcome::Unsure
            && !cited.is_empty()
            && cited.iter().all(|it| it.assessment != own)
        {
            return Err(refuse(format!(
                "{outcome} needs evidence that {own} the statement, and you cited none; if there is none, vote UNSURE"
            )));
        }
        Ok(cited)
    }

    /// The entries that the model wrote, though no prompt asks for any.
    fn trace(&self, reply: &Value, mends: &mut Mends) -> Vec<TraceEntry> {
        let given = &reply["publicReasoningTrace"];
        let entries = items(given).iter().filter_map(|entry| {
            Some(TraceEntry {
                check: mends.text(entry, "check", 512)?,
                evidence_ids: self.ids(entry, "evidenceIds", mends),
                assessment: Assessment::deserialize(&entry["assessment"]).ok()?,
                finding: mends.text(entry, "finding", MAX_FINDING_CHARS)?,
            })
        });
        let entries: Vec<_> = entries.take(MAX_TRACE).collect();
        if !given.is_null() && entries.is_empty() {
            mends.note("publicReasoningTrace had no whole entry, and was made from the reasoning");
        } else if entries.len() < items(given).len() {
            mends.note("publicReasoningTrace had broken or too many entries, which were dropped");
        }
        entries
    }
}

impl Mends {
    pub(crate) fn note(&mut self, what: impl Into<String>) {
        let what = what.into();
        if !self.0.contains(&what) {
            self.0.push(what);
        }
    }

    /// The text under `key`, cut to `limit` characters, unless it is blank.
    pub(crate) fn text(&mut self, object: &Value, key: &str, limit: usize) -> Option<String> {
        let text = object[key].as_str().map(str::trim).filter(|text| !text.is_empty())?;
        let kept = head(text, limit);
        if kept.len() < text.len() {
            self.note(format!("{key} was cut to {limit} characters"));
        }
        Some(kept.into())
    }

    pub(crate) fn required_text(&mut self, object: &Value, key: &str, limit: usize) -> String {
        self.text(object, key, limit).unwrap_or_else(|| {
            self.note(format!("{key} was missing"));
            format!("{TEMPLATE} The juror gave none.")
        })
    }
}

struct Cited<'a> {
    page: String,
    quote: Option<&'a Citation>,
    assessment: Assessment,
}

/// The outcome under `key`, and the confidence beside it.
pub(crate) fn vote(reply: &Value, key: &str, outcomes: &[Outcome]) -> Result<Vote, Vec<String>> {
    let outcome =
        reply[key].as_str().and_then(Outcome::from_word).filter(|it| outcomes.contains(it));
    let mut errors =
        Vec::from_iter(outcome.is_none().then(|| format!("{key} must be {}", one_of(outcomes))));
    errors.extend(output::CONFIDENCE.errors(&reply["confidenceBps"], "confidenceBps"));

    let confidence_bps = u16::deserialize(&reply["confidenceBps"]).ok();
    match outcome.zip(confidence_bps).filter(|_| errors.is_empty()) {
        // Taken at its word, a percentage would turn the Truth Score around.
        Some((outcome, 1..=100)) if outcome != Outcome::Unsure => {
            Err(vec!["confidenceBps must be in basis points: 90% is 9000".into()])
        }
        Some((outcome, confidence_bps)) => Ok(Vote { outcome, confidence_bps }),
        None => Err(errors),
    }
}

/// Quotes that the model wrote out, as the specification has it.
fn copied_quotes(reply: &Value) -> Result<Vec<Citation>, Vec<String>> {
    const QUOTES: Shape = Shape::Object(&[Field::Optional("citations", output::CITATIONS)]);
    let errors = QUOTES.errors(&json!({ "citations": reply["citations"] }), "$");
    let quotes =
        Option::<Vec<_>>::deserialize(&reply["citations"]).ok().filter(|_| errors.is_empty());
    quotes.map(Option::unwrap_or_default).ok_or(errors)
}

/// A lone value stands for a list of one.
pub(super) fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        lone => std::slice::from_ref(lone),
    }
}

/// The first `limit` different items.
pub(super) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>, limit: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if kept.len() < limit && !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

fn assessment_of(outcome: Outcome) -> Assessment {
    match outcome {
        Outcome::Yes | Outcome::Option(_) => Assessment::Supports,
        Outcome::No => Assessment::Contradicts,
        Outcome::Unsure => Assessment::Insufficient,
    }
}

const MAX_IDS: usize = 32;
const MAX_TRACE: usize = 8;
const MAX_FINDING_CHARS: usize = 2_000;
const MAX_SUMMARY_CHARS: usize = 600;
