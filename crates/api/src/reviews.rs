//! A draft with its claims and their verdicts, and the documents that are sent to have one made.

use std::cmp::Reverse;

use openverdict_protocol::{Id, PublicKey, slice::Location, vote::Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::schema::{Hex32, VerdictWord};

/// A draft, with what became of each of its sentences.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    /// The draft's title, or else its file's name.
    pub title: String,
    /// In the draft's order.
    pub claims: Vec<ReviewedClaim>,
    /// The sentences that were not taken for claims, in the same order.
    pub passed_over: Vec<PassedOver>,
    /// The draft's text.
    pub blocks: Vec<DraftBlock>,
    /// What the jurors searched, in words.
    pub searched: String,
    /// The jury's models.
    pub models: Vec<String>,
    /// What could not be read, and what was left out of the evidence.
    pub warnings: Vec<String>,
    /// When it was last worked on, in UTC.
    pub reviewed_at: String,
    /// The key with which to audit its bundle.
    #[schema(value_type = Option<Hex32>)]
    pub ledger_key: Option<PublicKey>,
}

/// One claim of a draft, with its verdict once it has one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewedClaim {
    /// As it was put to the jury: worded to stand alone.
    pub statement: String,
    /// Its words in the draft.
    pub place: Place,
    /// Null until it has a certificate.
    #[schema(value_type = Option<VerdictWord>)]
    pub result: Option<Verdict>,
    /// The reason for the result.
    pub why: Option<Reason>,
    /// Each distinct quote once, those that most jurors gave first.
    pub quotes: Vec<SourceQuote>,
    /// For a NO: a figure that code compared, or else a juror's own reasoning, if there is either.
    pub explanation: Option<String>,
    /// The last round's.
    pub votes: Tally,
    /// The jury's mean probability that the claim is true, from 0 to 10,000.
    pub truth_score_bps: Option<u16>,
    /// Null until it has a certificate.
    #[schema(value_type = Option<Hex32>)]
    pub claim_id: Option<Id>,
    /// Why it has no result, if it was tried.
    pub error: Option<String>,
}

/// Some words of a draft.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Place {
    /// As the draft has them.
    pub text: String,
    /// An index into `blocks`.
    pub block: usize,
    /// The Unicode scalar values before them in that block.
    pub start: usize,
    /// Their page, slide, or sheet and row, and the headings above them.
    #[schema(value_type = Object)]
    pub location: Location,
}

/// Why a claim ended as it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    /// Such as `REFUTED` or `NOTHING_FOUND`.
    pub code: String,
    /// One sentence.
    pub text: String,
}

/// Words that a juror quoted, and that were found in their document.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SourceQuote {
    /// The document.
    pub url: String,
    /// The words.
    pub quote: String,
    /// Their page, slide, or sheet and row, and the headings above them.
    #[schema(value_type = Object)]
    pub location: Location,
}

/// How many jurors voted each way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tally {
    pub yes: usize,
    pub no: usize,
    pub unsure: usize,
}

/// Words that no jury was asked about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PassedOver {
    pub place: Place,
    pub reason: NoClaim,
}

/// Why words were not taken for a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum NoClaim {
    Opinion,
    Forecast,
    Advice,
    Question,
    Boilerplate,
    Quotation,
    Fragment,
    Vague,
    TooLong,
}

/// A heading, a paragraph, an item of a list or a row of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DraftBlock {
    pub kind: BlockKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BlockKind {
    Heading,
    Paragraph,
    Item,
    Row,
}

/// Give `draft` or `claims`. All the files together may have 32 MiB.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    pub draft: Option<Upload>,
    /// Whether the draft has one claim on each line.
    #[serde(default)]
    pub list: bool,
    /// Claims that stand alone already.
    #[serde(default)]
    pub claims: Vec<String>,
    /// What the jurors search. With none, they search what this server's other juries do.
    #[serde(default)]
    #[schema(max_items = 200)]
    pub sources: Vec<Upload>,
}

/// A document, as `text` or as `base64`.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// Its ending gives the format. A text with no name, or with no known ending, is Markdown.
    pub name: Option<String>,
    pub text: Option<String>,
    pub base64: Option<String>,
}

/// How far a review on a server has got.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReviewProgress {
    /// As it was asked for. The id that its sender is given is a secret, and the only way to it.
    #[schema(value_type = Hex32)]
    pub review_id: Id,
    /// The id under which anyone can read it, once its sender has published it.
    #[schema(value_type = Option<Hex32>)]
    pub public_id: Option<Id>,
    pub state: ReviewState,
    /// Claims that have a result.
    pub done: usize,
    pub total: usize,
    pub seconds_left: Option<u64>,
    /// Why it stopped.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ReviewState {
    Running,
    /// Every claim has a result.
    Finished,
    /// Some claims have none, and can be tried again.
    Stopped,
}

/// A review on a server, as far as it has got.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewStatus {
    #[serde(flatten)]
    pub progress: ReviewProgress,
    #[serde(flatten)]
    pub review: Review,
}

impl ReviewRequest {
    /// Of all its files together.
    pub const MAX_BYTES: usize = 32 << 20;
    pub const MAX_SOURCES: usize = 200;
}

impl Review {
    /// How many claims have this result, or with `None` have none.
    pub fn count(&self, result: Option<Verdict>) -> usize {
        self.claims.iter().filter(|claim| claim.result == result).count()
    }

    /// The claims with their numbers, from 1: false ones first, and true ones last. Of the
    /// unresolved, those come first that most jurors found false.
    pub fn by_urgency(&self) -> Vec<(usize, &ReviewedClaim)> {
        let mut claims: Vec<_> = (1..).zip(&self.claims).collect();
        claims.sort_by_key(|(_, claim)| match claim.result {
            Some(Verdict::No) => (0, Reverse(0)),
            None => (1, Reverse(0)),
            Some(Verdict::Unresolved) => (2, Reverse(claim.votes.no)),
            Some(Verdict::Yes | Verdict::Answered) => (3, Reverse(0)),
        });
        claims
    }
}

impl ReviewedClaim {
    /// One that no jury has heard.
    pub fn new(statement: String, place: Place) -> Self {
        Self {
            statement,
            place,
            result: None,
            why: None,
            quotes: Vec::new(),
            explanation: None,
            votes: Tally::default(),
            truth_score_bps: None,
            claim_id: None,
            error: None,
        }
    }
}

impl NoClaim {
    /// For a person to read.
    pub fn words(self) -> &'static str {
        match self {
            Self::Opinion => "opinion",
            Self::Forecast => "forecast or guess",
            Self::Advice => "advice",
            Self::Question => "question",
            Self::Boilerplate => "boilerplate",
            Self::Quotation => "quotation",
            Self::Fragment => "not a sentence",
            Self::Vague => "too vague to check",
            Self::TooLong => "over 1,000 characters",
        }
    }
}
