//! A scripted scorer with the faults of small models: it compares no figures, and takes whatever a
//! passage does not say word for word to be false.

use openverdict_local_juror::{METHOD, Scorer};
use openverdict_protocol::juror::{LocalPin, Manifest, Output, Role};
use openverdict_protocol::vote::Phase;

use crate::court::Court;

pub(crate) struct LiteralScorer;

impl Scorer for LiteralScorer {
    fn relevance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        Ok(vec![5000; passages.len()])
    }

    /// Criteria name a word that a passage must have.
    fn stance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        let (statement, word) = statement.split_once("\nCriteria: ").unwrap_or((statement, ""));
        let judge = |passage: &&str| {
            let passage = passage.to_lowercase();
            let is_said = |part: &str| passage.contains(part.trim_end_matches('.'));
            match statement.to_lowercase().split(" and ").all(is_said) {
                _ if !passage.contains(word) => [0, 0, 5000],
                true => [5000, 0, 0],
                false => [0, 5000, 0],
            }
        };
        Ok(passages.iter().map(judge).collect())
    }

    /// One may win or sell many things.
    fn conflict(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        let is_one_of_many = statement.contains(" won ") || statement.contains(" sells ");
        Ok(vec![if is_one_of_many { -5000 } else { 5000 }; passages.len()])
    }
}

fn pin() -> LocalPin {
    let parameters = [
        ("supported", 1000),
        ("refuted", 1000),
        ("conflict", 0),
        ("once", 0),
        ("slack", 1000),
        ("yesOdds", 1000),
        ("noOdds", 1000),
        ("weight", 100),
        ("each", 1),
        ("criteria", 1),
    ];
    let parameters = parameters.map(|(name, value)| (name.to_owned(), value)).into();
    LocalPin { method: METHOD.into(), weights: Vec::new(), parameters }
}

/// For a claim that needs one site. Each of `pages` is Markdown, on a site of its own.
pub(crate) fn court(statement: &str, pages: &[&str]) -> Court {
    let mut court = Court { method: pin, extractor: "markdown-v2", ..Court::with_sites(pages) };
    (court.docket.submission.statement, court.docket.min_sites) = (statement.into(), 1);
    let seat = court.seat(Role::Skeptic, Phase::One).manifest;
    court.policy =
        Manifest::standard(seat.operational_owner, seat.role, seat.model.clone()).tool_policy;
    court
}

pub(crate) fn ballot(court: &mut Court) -> Output {
    court.research(Role::Skeptic).validated_output
}
