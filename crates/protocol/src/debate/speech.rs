//! One turn of the debate: its contract and its record.

use serde::{Deserialize, Serialize};

use super::order::Slot;
use crate::{
    Hash, Id,
    juror::{
        Observation, Request,
        chat::{self, Mends, Names},
        output,
        reply::Reply,
        shape::{Field, Shape},
    },
    versions::Versions,
    vote::{JURY_SIZE, Outcome},
};

/// What a debater replies. Seats are numbered from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Speech {
    pub answering: Option<u8>,
    pub their_point: String,
    pub analysis: String,
    pub question: Option<SeatQuestion>,
    pub position: String,
    pub stance: Outcome,
    pub confidence_bps: u16,
    pub citations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeatQuestion {
    pub seat: u8,
    pub text: String,
}

// Loose, so that each limit below is reported under its own reason.
const SEAT: Shape = Shape::Whole(0, u8::MAX as u64);
const TEXT: Shape = Shape::Text(0, usize::MAX);
const SPEECH: Shape = Shape::Object(&[
    Field::Required("answering", Shape::OrNull(&SEAT)),
    Field::Required("theirPoint", TEXT),
    Field::Required("analysis", TEXT),
    Field::Required(
        "question",
        Shape::OrNull(&Shape::Object(&[
            Field::Required("seat", SEAT),
            Field::Required("text", TEXT),
        ])),
    ),
    Field::Required("position", TEXT),
    Field::Required("stance", output::OUTCOME),
    Field::Required("confidenceBps", output::CONFIDENCE),
    Field::Required("citations", Shape::List(&TEXT, 0, usize::MAX)),
]);

impl Speech {
    pub(super) fn read(
        reply: &Reply,
        seat: usize,
        opening: bool,
        allowed: &[String],
    ) -> Result<Self, SkipReason> {
        let json = reply.json("stance").map_err(|_| SkipReason::InvalidOutput)?;
        let mut speech: Self = SPEECH.read(&json).map_err(|_| SkipReason::InvalidOutput)?;
        let question = speech.question.as_mut().map(|question| &mut question.text);
        for text in [&mut speech.their_point, &mut speech.analysis, &mut speech.position]
            .into_iter()
            .chain(question)
        {
            *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        }

        let fits = |text: &str, max: usize| (1..=max).contains(&text.chars().count());
        let is_other_seat = |number| is_other_seat(number, seat);
        let answers_properly = match speech.answering {
            Some(number) => is_other_seat(number) && !speech.their_point.is_empty(),
            None => opening && speech.their_point.is_empty(),
        };
        if !fits(&speech.analysis, 900)
            || !fits(&speech.position, 240)
            || speech.their_point.chars().count() > 240
        {
            Err(SkipReason::InvalidLength)
        } else if !answers_properly {
            Err(SkipReason::InvalidAnswering)
        } else if speech
            .question
            .as_ref()
            .is_some_and(|asked| !is_other_seat(asked.seat) || !fits(&asked.text, 240))
        {
            Err(SkipReason::InvalidQuestion)
        } else if speech.citations.len() > 8
            || !speech.citations.iter().all(|id| allowed.contains(id))
        {
            Err(SkipReason::InvalidCitations)
        } else {
            Ok(speech)
        }
    }

    /// Only the stance and the confidence bind. A turn that says nothing is still skipped.
    pub(super) fn of_chat(
        reply: &Reply,
        slot: &Slot,
        names: &Names,
        mends: &mut Mends,
    ) -> Result<Self, SkipReason> {
        let reply = chat::object(reply, "stance").map_err(|_| SkipReason::InvalidOutput)?;
        let vote =
            chat::vote(&reply, "stance", &names.outcomes).map_err(|_| SkipReason::InvalidOutput)?;
        let one_line = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let analysis = mends.text(&reply, "analysis", 900).ok_or(SkipReason::InvalidLength)?;
        if names.is_copied(&analysis) {
            return Err(SkipReason::InvalidOutput);
        }
        let answering = slot.answers.map(|seat| seat as u8 + 1);
        let asked = &reply["question"];
        let seat = u8::deserialize(&asked["seat"]).ok().filter(|&it| is_other_seat(it, slot.seat));
        let question = seat.zip(mends.text(asked, "text", 240).map(one_line));
        if question.is_none() && !asked.is_null() {
            mends.note("question had no text or was to no other seat, and was dropped");
        }
        let mut citations = names.ids(&reply, "citations", mends);
        if citations.len() > 8 {
            citations.truncate(8);
            mends.note("citations was cut to 8");
        }
        Ok(Self {
            answering,
            their_point: (answering
                .map(|_| one_line(mends.required_text(&reply, "theirPoint", 240))))
            .unwrap_or_default(),
            analysis: one_line(analysis),
            question: question.map(|(seat, text)| SeatQuestion { seat, text }),
            position: one_line(mends.required_text(&reply, "position", 240)),
            stance: vote.outcome,
            confidence_bps: vote.confidence_bps,
            citations,
        })
    }

    pub(super) fn argument(&self) -> String {
        format!("{} {}", self.analysis, self.position)
    }
}

/// Numbers count from 1, and `index` from 0.
fn is_other_seat(number: u8, index: usize) -> bool {
    (1..=JURY_SIZE).contains(&number.into()) && usize::from(number) != index + 1
}

coded_enum!(TurnStatus { Spoken = 1 "SPOKEN", Skipped = 2 "SKIPPED" });

coded_enum!(SkipReason {
    InvalidOutput = 1 "INVALID_OUTPUT",
    InvalidLength = 2 "INVALID_LENGTH",
    InvalidAnswering = 3 "INVALID_ANSWERING",
    InvalidQuestion = 4 "INVALID_QUESTION",
    InvalidCitations = 5 "INVALID_CITATIONS",
    ProviderError = 6 "PROVIDER_ERROR",
    Timeout = 7 "TIMEOUT",
    WindowExhausted = 8 "WINDOW_EXHAUSTED",
});

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Turn {
    #[serde(rename = "claimId")]
    pub attempt_id: Id,
    pub jury_seat_id: Id,
    pub agent_profile_id: Id,
    pub model_id: String,
    pub seat_number: u8,
    pub ordinal: u32,
    pub exchange: u8,
    pub status: TurnStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure_status: Option<SkipReason>,
    pub argument: String,
    #[serde(flatten)]
    pub speech: Option<Speech>,
    /// How a chat model's reply was brought within the limits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mended: Vec<String>,
    pub at_ms: u64,
    /// The blob that holds this turn's [`TurnProof`].
    pub proof_hash: Hash,
}

/// What a debater was sent, and what came back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnProof {
    pub version: u32,
    pub request: Request,
    pub observation: Observation,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DebateTranscript {
    pub version: u32,
    pub versions: Versions,
    pub converged_after_exchange: Option<u8>,
    pub turns: Vec<Turn>,
}
