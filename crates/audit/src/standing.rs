//! One plain answer to what a verdict still rests on.

use openverdict_protocol::{
    evidence::{Source, VERBATIM},
    juror::Observation,
    rules::Seat,
};
use serde::Serialize;

use crate::{Case, SeatRecord};

/// An entry that was witnessed later than this could have been backdated to good effect.
const PROMPT_MS: u64 = 120_000;

/// Who vouches for a part of a verdict, from the most to the least that a reader can ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Standing {
    /// The reader computed it again.
    Proved,
    /// The reader's quorum of witnesses saw it, or it is on Sui.
    Witnessed,
    /// It came from an enclave whose image the reader trusts.
    Attested,
    /// An independent seat says so.
    SeatsWord,
    /// Only the operator says so.
    OperatorsWord,
}

/// The standing of one part of a verdict.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RestsOn {
    /// `replies`, `pages`, `log` or `time`.
    pub part: &'static str,
    /// That of its weakest piece.
    pub standing: Standing,
    /// The same in words, with what would improve it.
    pub text: String,
}

impl Standing {
    pub(crate) fn word_of(seat: &Seat) -> Self {
        if seat.agent.profile.independent { Self::SeatsWord } else { Self::OperatorsWord }
    }

    fn words(self) -> &'static str {
        match self {
            Self::Proved => "Proved",
            Self::Witnessed => "Witnessed",
            Self::Attested => "Attested",
            Self::SeatsWord => "Independent seats' word",
            Self::OperatorsWord => "The operator's word",
        }
    }

    pub(crate) fn is_a_word(self) -> bool {
        self >= Self::SeatsWord
    }
}

fn of(part: &'static str, standing: Standing, detail: &str) -> RestsOn {
    RestsOn { part, standing, text: format!("{}{detail}.", standing.words()) }
}

#[doc(hidden)]
impl Case {
    /// Without a jury it has no replies or pages.
    pub fn rests_on(&self) -> Vec<RestsOn> {
        let replies = self.replies().map(|standing| {
            let is_local = self
                .heard()
                .filter_map(|it| it.manifest.as_ref())
                .all(|it| it.model.hosted().is_none());
            let detail = match standing {
                Standing::Proved => ": every model was run again, to the bit",
                _ if is_local && standing.is_a_word() && self.has_failed_call() => {
                    ": a model is said to have failed or run out of time, which nobody can repeat"
                }
                _ => self.cure(
                    standing,
                    is_local.then_some(", until `audit --recompute` runs the models again"),
                ),
            };
            of("replies", standing, detail)
        });
        let pages = self.pages().map(|standing| {
            let cure = self.snapshot().filter(|_| !self.has_snapshots_documents);
            let detail = match standing {
                Standing::Proved => ": every search and page came out the same from your documents",
                _ => self.cure(
                    standing,
                    cure.map(
                        |_| ", until `audit --recompute --corpus` searches the documents again",
                    ),
                ),
            };
            of("pages", standing, detail)
        });
        replies.into_iter().chain(pages).chain(self.log_and_time()).collect()
    }

    fn cure(&self, standing: Standing, recompute: Option<&'static str>) -> &'static str {
        match standing {
            Standing::Attested => ", by enclaves whose image is in your policy",
            _ => recompute.unwrap_or_default(),
        }
    }

    fn log_and_time(&self) -> [RestsOn; 2] {
        use Standing::*;

        let Some(within_ms) = self.witnessed_within_ms else {
            return ["log", "time"].map(|part| {
                match (self.origin.capabilities().has_log, self.log.cosigned.is_empty()) {
                    (false, _) => of(
                        part,
                        Witnessed,
                        " by Sui's validators, as the node that was asked tells it",
                    ),
                    (true, true) => of(part, OperatorsWord, ""),
                    (true, false) => of(
                        part,
                        OperatorsWord,
                        ", until a policy of yours names the witnesses that cosigned it",
                    ),
                }
            });
        };
        let seconds = within_ms.div_ceil(1_000).max(1);
        let time = match within_ms <= PROMPT_MS {
            true => of(
                "time",
                Witnessed,
                &format!(": each entry was on the log within {seconds} s of its date"),
            ),
            false => of(
                "time",
                OperatorsWord,
                &format!(": an entry was first witnessed {seconds} s after its date"),
            ),
        };
        [of("log", Witnessed, ": your quorum has cosigned the log that holds it"), time]
    }

    fn has_failed_call(&self) -> bool {
        let turns = self.attempts.iter().flat_map(|it| &it.turn_proofs).map(|it| &it.observation);
        self.seats()
            .flat_map(SeatRecord::observations)
            .chain(turns)
            .any(Observation::is_failed_call)
    }

    /// The seats whose runs are in the open.
    fn heard(&self) -> impl Iterator<Item = &SeatRecord> {
        self.seats().filter(|it| it.ending.is_some())
    }

    pub(crate) fn replies(&self) -> Option<Standing> {
        self.heard().map(|it| it.replies).max()
    }

    /// The operator fetches the pages that are submitted, whoever runs the seats.
    pub(crate) fn pages(&self) -> Option<Standing> {
        let is_proved = |it: &Source| {
            it.parser_version == VERBATIM || self.has_snapshots_documents && it.commitment.is_some()
        };
        let mut frozen = self.attempts.iter().flat_map(|it| &it.evidence);
        let is_clear = frozen
            .all(|it| it.omitted.is_empty() && it.items.iter().all(|item| is_proved(&item.source)));
        let researched = self
            .attempts
            .iter()
            .flat_map(|it| it.rounds.first())
            .flatten()
            .filter(|it| it.ending.is_some());
        researched.map(|it| if is_clear { it.pages } else { Standing::OperatorsWord }).max()
    }
}
