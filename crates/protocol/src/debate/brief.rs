//! The debate and the table vote as a chat model is told of them: each quote once, and evidence
//! under short names.

use serde::{Deserialize, Serialize};

use super::{DebaterSelf, PendingQuestion, SeatQuestion, SplitRound, SpokenTurn};
use crate::{
    evidence::{Item, STATEMENT_URL, SourceClass},
    juror::{EvidenceExcerpt, Role, Schema, Task, chat::Names},
    text::head,
    vote::{JURY_SIZE, Outcome},
};

const MAX_REASON_CHARS: usize = 600;

/// The user message, before its [`Task`]. What the seats share comes first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DebateBrief {
    pub evidence: Vec<BriefEvidence>,
    pub first_votes: Vec<BriefVote>,
    pub debate: Vec<BriefTurn>,
    pub your_seat: u8,
    pub role: Role,
    /// Absent in the table vote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exchange: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_seat: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_question: Option<PendingQuestion>,
    /// Absent if they are YES, NO and UNSURE.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcomes: Option<Vec<Outcome>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BriefEvidence {
    pub id: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published_at: Option<String>,
    /// The start of what was submitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitted: Option<String>,
    pub quotes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BriefVote {
    pub seat: u8,
    pub outcome: Outcome,
    pub reasons: String,
    pub cites: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BriefTurn {
    pub seat: u8,
    pub argument: String,
    pub stance: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<SeatQuestion>,
}

impl DebateBrief {
    /// `excerpts` are those of the evidence, in its order, if they are to be shown.
    pub(super) fn new(
        round: &SplitRound,
        debate: &[SpokenTurn],
        own: &DebaterSelf,
        excerpts: &[EvidenceExcerpt],
    ) -> Self {
        let (seats, mut evidence) = (round.public_record().seats, Vec::new());
        let names = round.names("").pages;
        for (index, (item, (id, _))) in round.evidence.items.iter().zip(&names).enumerate() {
            let Item { evidence_id, source_class, source } = item;
            let mut quotes = Vec::new();
            for citation in seats.iter().flat_map(|seat| &seat.citations) {
                if citation.evidence_id == *evidence_id && !quotes.contains(&citation.quote) {
                    quotes.push(citation.quote.clone());
                }
            }
            let is_submitted =
                *source_class == SourceClass::UserSubmitted && source.source_url != STATEMENT_URL;
            let submitted =
                excerpts.get(index).filter(|_| is_submitted).map(|it| it.excerpt.clone());
            if submitted.is_some() || !quotes.is_empty() {
                evidence.push(BriefEvidence {
                    id: id.clone(),
                    url: source.source_url.clone(),
                    title: source.title.as_deref().map(|it| head(it, 200).into()),
                    published_at: source.published_at.clone(),
                    submitted,
                    quotes,
                });
            }
        }
        let first_votes = seats.iter().map(|seat| {
            let findings: Vec<_> =
                seat.public_reasoning_trace.iter().map(|it| &*it.finding).collect();
            let cites = names
                .iter()
                .filter(|(_, id)| seat.citations.iter().any(|it| it.evidence_id == *id));
            BriefVote {
                seat: seat.seat_number,
                outcome: seat.outcome,
                reasons: head(&findings.join(" "), MAX_REASON_CHARS).into(),
                cites: cites.map(|(name, _)| name.clone()).collect(),
            }
        });
        let turn = |turn: &SpokenTurn| BriefTurn {
            seat: turn.seat_number,
            argument: turn.argument.clone(),
            stance: turn.stance,
            question: turn.question.clone(),
        };
        Self {
            evidence,
            first_votes: first_votes.collect(),
            debate: debate.iter().map(turn).collect(),
            your_seat: own.seat_number,
            role: own.role,
            exchange: None,
            answer_seat: None,
            pending_question: None,
            outcomes: Some(round.resolution.outcomes.clone()).filter(|it| it != Outcome::ALL),
        }
    }

    fn ids(&self) -> Vec<String> {
        self.evidence.iter().map(|it| it.id.clone()).collect()
    }

    pub(crate) fn ballot_schema(&self, outcomes: &[Outcome]) -> Schema {
        Schema::Object(Schema::ballot(self.ids(), outcomes, 0))
    }

    pub(crate) fn turn_schema(&self) -> Schema {
        let others = (1..=JURY_SIZE as u16).filter(|&seat| seat != u16::from(self.your_seat));
        let question =
            vec![("seat", Schema::Numbers(others.collect())), ("text", Schema::Text(1, 240))];
        Schema::Object(vec![
            ("theirPoint", Schema::Text(self.answer_seat.is_some().into(), 240)),
            ("analysis", Schema::Text(1, 900)),
            ("citations", Schema::list_of(self.ids(), 4, |id| id)),
            ("question", Schema::AnyOf(vec![Schema::Null, Schema::Object(question)])),
            ("position", Schema::Text(1, 240)),
            ("stance", Schema::words(self.outcomes.as_deref().unwrap_or(Outcome::ALL))),
            ("confidenceBps", Schema::confidence()),
        ])
    }
}

impl SplitRound {
    /// `e1`, `e2` and so on, in the order of the evidence.
    pub(crate) fn names(&self, prompt: &str) -> Names {
        let pages = (1..).zip(self.evidence_ids()).map(|(number, id)| (format!("e{number}"), id));
        Names { pages: pages.collect(), ..Names::new(&self.resolution.outcomes, prompt) }
    }

    pub(super) fn task(&self, next: impl Into<String>, position: usize) -> Task {
        let resolution = self.resolution.clone().for_seat(position);
        Task::new(next, &self.question.statement, &self.question.resolution_criteria, &resolution)
    }
}
