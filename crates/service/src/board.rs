//! The index of claims, and of the bonds on those that are open. A page costs the same however many
//! there are.

use std::{cmp::Reverse, collections::BTreeSet};

use openverdict_audit::Status;
use openverdict_database::{Database, Param, Tx, params};
use openverdict_protocol::{
    Hash, Id, PublicKey,
    claim::ClaimState,
    rules::{Event, Stage, Terms},
    vote::Outcome,
};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Service, tables,
    terms::{self, TERMS_VERSION},
};

pub const MAX_PAGE: u32 = 200;
const MAX_SEARCH_CHARS: usize = 1_000;
/// The index is asked for this many terms, and the rows that it gives are tested for the rest.
const INDEXED_TERMS: usize = 8;
const INDEXED_TOGETHER: u32 = 2_000;
/// How many claims with the rarest term one request looks at.
const SCAN: u64 = 1_000;

/// Every part that is given must match.
#[derive(Clone, Debug)]
pub struct Query {
    /// Only [`ClaimState::Queued`] finds the claims that are not on the ledger yet.
    pub state: Option<ClaimState>,
    pub stage: Option<Stage>,
    /// Words of the statement, in any order, and whatever their case, accents and English endings.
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
    /// Whether a jury gave its certificate.
    #[serde(default)]
    pub is_reviewed: bool,
    /// If it is answered, the number of the option, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub option: Option<u8>,
    pub not_before_ms: Option<u64>,
    pub opened_at_ms: u64,
    pub updated_at_ms: u64,
    /// Whether this server's last audit of its record failed.
    #[serde(skip)]
    pub fails_audit: bool,
}

impl Row {
    /// Of a claim that has only just been opened.
    pub(crate) fn new(id: Id, terms: &Terms, statement: String, at_ms: u64) -> Self {
        Self {
            verification_id: id,
            attempt_id: id,
            attempt: 1,
            statement,
            content_hash: terms.content_hash,
            is_optimistic: terms.optimistic.is_some(),
            stage: Stage::Created,
            state: ClaimState::Open,
            truth_score_bps: None,
            option: None,
            is_reviewed: false,
            not_before_ms: terms.not_before_ms,
            opened_at_ms: at_ms,
            updated_at_ms: at_ms,
            fails_audit: false,
        }
    }
}

impl Service {
    pub fn claims(&self, query: Query) -> Result<Page, Error> {
        let Query { state, stage, text, content_hash, before, limit } = query;
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::invalid("limit", "give a number from 1 to 200"));
        }
        let text = text.unwrap_or_default();
        if text.chars().count() > MAX_SEARCH_CHARS {
            return Err(Error::invalid("q", "give at most 1,000 characters"));
        }
        let words = terms::of_search(&text);
        if words.is_empty() && !text.trim().is_empty() {
            return Ok(Page { rows: Vec::new(), next: None });
        }
        // Longer words are the rarer ones.
        let mut asked = Vec::from_iter(words.iter().cloned());
        asked.sort_by_key(|word| Reverse(word.len()));
        asked.truncate(INDEXED_TERMS);
        asked.extend(facets(state, stage, content_hash));
        let before = before.unwrap_or(u64::MAX).min(i64::MAX as u64);
        self.database.read(|tx| {
            let (mut found, floor) = match state {
                Some(ClaimState::Queued) => (search_queue(tx, &asked, before, limit + 1)?, None),
                _ => search(tx, asked, before, limit + 1)?,
            };
            let has_more = found.len() > limit as usize;
            found.truncate(limit as usize);
            let next = if has_more { found.last().map(|(position, _)| *position) } else { floor };
            let mut rows = Vec::new();
            for (_, summary) in found {
                let mut row: Row = serde_json::from_str(&summary)?;
                if words.len() <= INDEXED_TERMS
                    || words.is_subset(&terms::of_statement(&row.statement))
                {
                    row.fails_audit = fails_audit(tx, row.verification_id)?;
                    rows.push(row);
                }
            }
            Ok(Page { rows, next })
        })
    }

    /// Marks the claim on the board if `status` is a failure, and otherwise clears the mark.
    pub fn note_audit(&self, id: Id, status: Status) -> Result<(), Error> {
        let is_marked = self.database.read(|tx| fails_audit(tx, id))?;
        let change = match (status, is_marked) {
            (Status::Failed, false) => {
                "INSERT INTO failed_audits VALUES (?1) ON CONFLICT DO NOTHING"
            }
            (Status::Verified, true) => "DELETE FROM failed_audits WHERE verification_id = ?1",
            _ => return Ok(()),
        };
        Ok(self.database.write(|tx| tx.execute(change, params![id.0])).map(drop)?)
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

fn fails_audit(tx: &Tx, id: Id) -> Result<bool, Error> {
    let query = "SELECT 1 FROM failed_audits WHERE verification_id = ?1";
    Ok(tx.optional::<(u8,)>(query, params![id.0])?.is_some())
}

/// The queue is short and soon gone, so it has no index.
fn search_queue(
    tx: &Tx,
    terms: &[String],
    before: u64,
    limit: u32,
) -> Result<Vec<(u64, String)>, Error> {
    let tests = (3..).zip(terms).map(|(number, _)| format!(" AND terms LIKE ?{number}"));
    let query = format!(
        "SELECT waiting_at, summary FROM duties WHERE waiting_at < ?1{} ORDER BY waiting_at DESC LIMIT ?2",
        tests.collect::<String>()
    );
    let patterns: Vec<_> = terms.iter().map(|term| format!("% {term} %")).collect();
    let mut values = params![before, limit].to_vec();
    values.extend(patterns.iter().map(|pattern| pattern as &dyn Param));
    Ok(tx.all(&query, &values)?)
}

/// The summary and the terms under which a claim is listed while it is queued.
pub(crate) fn queued(row: Row) -> Result<(String, String), Error> {
    let row = Row { state: ClaimState::Queued, ..row };
    Ok((serde_json::to_string(&row)?, format!(" {} ", Vec::from_iter(terms(&row)).join(" "))))
}

/// Gives the board the terms of this version. It can be stopped, and goes on where it was.
pub(crate) fn index_again(database: &Database) -> Result<(), Error> {
    const VERSION: &str = "terms version";
    let progress = format!("terms {TERMS_VERSION}");
    while database.read(|tx| tables::cursor(tx, VERSION))? < TERMS_VERSION {
        database.write(|tx| {
            tx.lock("feed")?;
            let done = tables::cursor(tx, &progress)?;
            if done == 0 && tables::cursor(tx, VERSION)? < TERMS_VERSION {
                tx.execute("DELETE FROM board_terms", params![])?;
            }
            let later = "SELECT position, summary FROM board WHERE position > ?1 ORDER BY position LIMIT ?2";
            let rows: Vec<(u64, String)> = tx.all(later, params![done, INDEXED_TOGETHER])?;
            for (position, summary) in &rows {
                for term in terms(&serde_json::from_str(summary)?) {
                    tx.execute(ADD_TERM, params![term, position])?;
                }
            }
            Ok::<_, Error>(match rows.last() {
                Some((position, _)) => tables::advance(tx, &progress, *position),
                None => tables::advance(tx, VERSION, TERMS_VERSION),
            }?)
        })?;
    }
    Ok(())
}

const ADD_TERM: &str = "INSERT INTO board_terms VALUES (?1, ?2) ON CONFLICT DO NOTHING";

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
    // A statement never changes, so only its first row needs its words.
    let (had, has) = match earlier {
        Some(earlier) => (facets_of(earlier), facets_of(row)),
        None => (BTreeSet::new(), terms(row)),
    };
    for term in had.difference(&has) {
        let delete = "DELETE FROM board_terms WHERE term = ?1 AND position = ?2";
        tx.execute(delete, params![term, position])?;
    }
    for term in has.difference(&had) {
        tx.execute(ADD_TERM, params![term, position])?;
    }
    Ok(())
}

fn terms(row: &Row) -> BTreeSet<String> {
    terms::of_statement(&row.statement).into_iter().chain(facets_of(row)).collect()
}

fn facets_of(row: &Row) -> BTreeSet<String> {
    facets(Some(row.state), Some(row.stage), Some(row.content_hash)).into_iter().collect()
}

/// No word holds a colon, so none can pass for one of these.
fn facets(state: Option<ClaimState>, stage: Option<Stage>, hash: Option<Hash>) -> Vec<String> {
    let state = state.map(|state| format!("state:{}", state.as_str()));
    let stage = stage.map(|stage| format!("stage:{stage}"));
    [state, stage, hash.map(|hash| format!("content:{hash}"))].into_iter().flatten().collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Bond {
    pub party: PublicKey,
    pub amount: u64,
    pub posted_at_ms: u64,
    /// A proposer's outcome, and the last instant to challenge it. Nobody else has either.
    pub proposal: Option<(Outcome, u64)>,
}

impl Bond {
    pub(crate) fn posted(event: &Event, posted_at_ms: u64) -> Option<Self> {
        let (party, proposal) = match *event {
            Event::OutcomeProposed { proposer, outcome, challenge_deadline_ms, .. } => {
                (proposer, Some((outcome, challenge_deadline_ms)))
            }
            Event::OutcomeChallenged { challenger, .. } => (challenger, None),
            Event::VerdictAppealed { appellant: party, bond: amount, .. } => {
                return Some(Self { party, amount, posted_at_ms, proposal: None });
            }
            _ => return None,
        };
        Some(Self { party, amount: event.deposit()?, posted_at_ms, proposal })
    }
}

pub(crate) fn drop_bonds(tx: &Tx, id: Id) -> Result<(), Error> {
    Ok(tx.execute("DELETE FROM bonds WHERE verification_id = ?1", params![id.0]).map(drop)?)
}

/// A party that appeals may have a bond there already, and then has one line for both.
pub(crate) fn keep_bonds(tx: &Tx, id: Id, posted: &[Bond]) -> Result<(), Error> {
    for bond in posted {
        let taken = "DELETE FROM bonds WHERE verification_id = ?1 AND party = ?2 RETURNING bond";
        let mut bond = *bond;
        for (earlier,) in tx.all::<(String,)>(taken, params![id.0, bond.party.0])? {
            let earlier: Bond = serde_json::from_str(&earlier)?;
            bond = Bond { amount: earlier.amount.saturating_add(bond.amount), ..earlier };
        }
        let row = params![id.0, bond.party.0, bond.posted_at_ms, serde_json::to_string(&bond)?];
        tx.execute("INSERT INTO bonds VALUES (?1, ?2, ?3, ?4)", row)?;
    }
    Ok(())
}
