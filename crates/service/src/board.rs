//! The index of claims, and of the bonds on those that are open. A page costs the same however many
//! there are.

use std::collections::BTreeSet;

use openverdict_database::{Param, Tx, params};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::ClaimState,
    rules::{Event, Stage},
    vote::Outcome,
};
use serde::{Deserialize, Serialize};

use crate::{Error, Service};

pub const MAX_PAGE: u32 = 200;
pub const MAX_WORDS: usize = 8;
const MAX_WORD_CHARS: usize = 40;
/// How many claims with the rarest term one request looks at.
const SCAN: u64 = 1_000;

/// Every part that is given must match.
#[derive(Clone, Debug)]
pub struct Query {
    pub state: Option<ClaimState>,
    pub stage: Option<Stage>,
    /// Whole words of the statement, in any case and order.
    pub text: Option<String>,
    pub content_hash: Option<Hash>,
    /// An earlier page's [`Page::next`].
    pub before: Option<u64>,
    pub limit: u32,
}

impl Default for Query {
    fn default() -> Self {
        Self { state: None, stage: None, text: None, content_hash: None, before: None, limit: 50 }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Page {
    /// Newest first. A search for several common terms may give a short page that is not the last.
    pub rows: Vec<Row>,
    pub next: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Row {
    pub verification_id: Id,
    /// Of the latest attempt.
    #[serde(rename = "claimId")]
    pub attempt_id: Id,
    pub attempt: u8,
    /// Empty if whoever opened the claim did not publish it.
    pub statement: String,
    pub content_hash: Hash,
    pub is_optimistic: bool,
    pub stage: Stage,
    pub state: ClaimState,
    pub truth_score_bps: Option<u16>,
    pub not_before_ms: Option<u64>,
    pub opened_at_ms: u64,
    pub updated_at_ms: u64,
}

impl Service {
    pub fn claims(&self, query: Query) -> Result<Page, Error> {
        let Query { state, stage, text, content_hash, before, limit } = query;
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::invalid("limit", "give a number from 1 to 200"));
        }
        let text = text.unwrap_or_default();
        let words = words(&text);
        if words.len() > MAX_WORDS {
            return Err(Error::invalid("q", "give at most 8 words"));
        } else if words.is_empty() && !text.trim().is_empty() {
            return Ok(Page { rows: Vec::new(), next: None });
        }
        let terms = words.into_iter().chain(facets(state, stage, content_hash)).collect();
        let before = before.unwrap_or(u64::MAX).min(i64::MAX as u64);
        let (mut found, floor) = self.database.read(|tx| search(tx, terms, before, limit + 1))?;
        let has_more = found.len() > limit as usize;
        found.truncate(limit as usize);
        let next = if has_more { found.last().map(|(position, _)| *position) } else { floor };
        let rows = found.iter().map(|(_, row)| serde_json::from_str(row));
        Ok(Page { rows: rows.collect::<Result<_, _>>()?, next })
    }

    /// One claim's row, by its verification id.
    pub fn claim(&self, id: Id) -> Result<Option<Row>, Error> {
        let query = "SELECT summary FROM board WHERE verification_id = ?1";
        let found: Option<(String,)> =
            self.database.read(|tx| tx.optional(query, params![id.0]))?;
        Ok(found.map(|(row,)| serde_json::from_str(&row)).transpose()?)
    }

    /// The latest of `party`'s, each with its claim.
    pub fn bonds(&self, party: PublicKey, limit: u32) -> Result<Vec<(Bond, Row)>, Error> {
        let query =
            "SELECT bond, (SELECT summary FROM board WHERE verification_id = b.verification_id)
                     FROM bonds AS b WHERE party = ?1 ORDER BY posted_at_ms DESC LIMIT ?2";
        let found: Vec<(String, String)> =
            self.database.read(|tx| tx.all(query, params![party.0, limit]))?;
        let read = |(bond, row): &(String, String)| {
            Ok((serde_json::from_str(bond)?, serde_json::from_str(row)?))
        };
        found.iter().map(read).collect()
    }
}

/// Up to `limit` rows, and where the search stopped if it left older claims unseen.
type Found = (Vec<(u64, String)>, Option<u64>);

fn search(tx: &Tx, mut terms: Vec<String>, before: u64, limit: u32) -> Result<Found, Error> {
    if terms.is_empty() {
        let query = "SELECT position, summary FROM board WHERE position < ?1
                     ORDER BY position DESC LIMIT ?2";
        return Ok((tx.all(query, params![before, limit])?, None));
    }
    // The term whose latest claims reach furthest back is the rarest.
    let mut floors = Vec::new();
    for term in terms.iter().filter(|_| terms.len() > 1) {
        let query = "SELECT position FROM board_terms WHERE term = ?1 AND position < ?2
                     ORDER BY position DESC LIMIT 1 OFFSET ?3";
        let floor = tx.optional::<(u64,)>(query, params![term, before, SCAN - 1])?;
        floors.push(floor.map(|(position,)| position));
    }
    let (rarest, floor) =
        floors.into_iter().enumerate().min_by_key(|(_, floor)| *floor).unwrap_or_default();
    terms.swap(0, rarest);
    // Scalar subqueries leave the planner no join to get wrong.
    let also = (5..).zip(&terms[1..]).map(|(number, _)| {
        format!(
            " AND (SELECT 1 FROM board_terms WHERE term = ?{number} AND position = t.position) = 1"
        )
    });
    let query = format!(
        "SELECT t.position, (SELECT summary FROM board WHERE position = t.position)
         FROM board_terms AS t WHERE t.position < ?1 AND t.position >= ?2 AND t.term = ?4{}
         ORDER BY t.position DESC LIMIT ?3",
        also.collect::<String>()
    );
    let lowest = floor.unwrap_or(0);
    let mut values = params![before, lowest, limit].to_vec();
    values.extend(terms.iter().map(|term| term as &dyn Param));
    Ok((tx.all(&query, &values)?, floor))
}

/// Writes `row` over `earlier`. The caller holds the feed's lock.
pub(crate) fn keep(tx: &Tx, earlier: Option<&Row>, row: &Row) -> Result<(), Error> {
    let (id, summary) = (row.verification_id, serde_json::to_string(row)?);
    let write = match earlier {
        Some(_) => "UPDATE board SET summary = ?2 WHERE verification_id = ?1 RETURNING position",
        None => {
            "INSERT INTO board VALUES ((SELECT coalesce(max(position), 0) + 1 FROM board), ?1, ?2)
             RETURNING position"
        }
    };
    let (position,): (u64,) = tx.one(write, params![id.0, summary])?;
    let (had, has) = (earlier.map(terms).unwrap_or_default(), terms(row));
    for term in had.difference(&has) {
        let delete = "DELETE FROM board_terms WHERE term = ?1 AND position = ?2";
        tx.execute(delete, params![term, position])?;
    }
    for term in has.difference(&had) {
        tx.execute("INSERT INTO board_terms VALUES (?1, ?2)", params![term, position])?;
    }
    Ok(())
}

fn terms(row: &Row) -> BTreeSet<String> {
    let facets = facets(Some(row.state), Some(row.stage), Some(row.content_hash));
    words(&row.statement).into_iter().chain(facets).collect()
}

/// No word holds a colon, so none can pass for one of these.
fn facets(state: Option<ClaimState>, stage: Option<Stage>, hash: Option<Hash>) -> Vec<String> {
    let state = state.map(|state| format!("state:{}", state.as_str()));
    let stage = stage.map(|stage| format!("stage:{stage}"));
    [state, stage, hash.map(|hash| format!("content:{hash}"))].into_iter().flatten().collect()
}

fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word.to_lowercase().chars().take(MAX_WORD_CHARS).collect()).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bond {
    pub party: PublicKey,
    pub amount: u64,
    pub posted_at_ms: u64,
    /// A proposer's outcome, and the last instant to challenge it. A challenger has neither.
    pub proposal: Option<(Outcome, u64)>,
}

impl Bond {
    pub(crate) fn posted(event: &Event, posted_at_ms: u64) -> Option<Self> {
        let (party, proposal) = match *event {
            Event::OutcomeProposed { proposer, outcome, challenge_deadline_ms, .. } => {
                (proposer, Some((outcome, challenge_deadline_ms)))
            }
            Event::OutcomeChallenged { challenger, .. } => (challenger, None),
            _ => return None,
        };
        Some(Self { party, amount: event.deposit()?, posted_at_ms, proposal })
    }
}

pub(crate) fn keep_bonds(tx: &Tx, id: Id, posted: &[Bond], has_ended: bool) -> Result<(), Error> {
    if has_ended {
        tx.execute("DELETE FROM bonds WHERE verification_id = ?1", params![id.0])?;
        return Ok(());
    }
    for bond in posted {
        let row = params![id.0, bond.party.0, bond.posted_at_ms, serde_json::to_string(bond)?];
        tx.execute("INSERT INTO bonds VALUES (?1, ?2, ?3, ?4)", row)?;
    }
    Ok(())
}
