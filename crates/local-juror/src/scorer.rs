//! Where scores come from: a live model, whose readings are kept, or the readings of a record.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::juror::Reading;

use crate::Error;

/// Joins a claim's criteria to a statement, for a model that reads them.
pub const CRITERIA: &str = "\nCriteria: ";

/// A model's opinion of passages, in thousandths of a logit: one answer for each passage, in order.
pub trait Scorer {
    /// How far each passage is about the statement.
    fn relevance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String>;

    /// How far each passage supports the statement, refutes it, and does neither.
    fn stance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String>;

    /// How far each passage and the statement cannot both be true. Only a language model is asked.
    fn conflict(&mut self, _statement: &str, _passages: &[&str]) -> Result<Vec<i32>, String> {
        Err("it cannot be asked about conflicts".into())
    }
}

/// Asks a scorer and notes its answers: one reading for each pair, in order of first use.
pub(crate) struct Reader<'a> {
    scorer: &'a mut dyn Scorer,
    /// The claim's statement.
    claimed: &'a str,
    readings: Vec<Reading>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(scorer: &'a mut dyn Scorer, claimed: &'a str) -> Self {
        Self { scorer, claimed, readings: Vec::new() }
    }

    pub(crate) fn relevance(&mut self, passages: &[String]) -> Result<Vec<i32>, Error> {
        let ask = |new: &[&str]| self.scorer.relevance(self.claimed, new);
        remembered(&mut self.readings, |reading| &mut reading.relevance, None, passages, ask)
    }

    pub(crate) fn stance(
        &mut self,
        statement: &str,
        passages: &[String],
    ) -> Result<Vec<[i32; 3]>, Error> {
        let ask = |new: &[&str]| self.scorer.stance(statement, new);
        let other = (statement != self.claimed).then_some(statement);
        remembered(&mut self.readings, |reading| &mut reading.scores, other, passages, ask)
    }

    pub(crate) fn conflict(
        &mut self,
        statement: &str,
        passages: &[String],
    ) -> Result<Vec<i32>, Error> {
        let ask = |new: &[&str]| self.scorer.conflict(statement, new);
        let other = (statement != self.claimed).then_some(statement);
        remembered(&mut self.readings, |reading| &mut reading.conflict, other, passages, ask)
    }

    pub(crate) fn into_readings(self) -> Vec<Reading> {
        self.readings
    }
}

/// Asks once for all the passages that lack this score, so that a model can read them side by side.
fn remembered<T: Copy>(
    readings: &mut Vec<Reading>,
    slot: fn(&mut Reading) -> &mut Option<T>,
    statement: Option<&str>,
    passages: &[String],
    ask: impl FnOnce(&[&str]) -> Result<Vec<T>, String>,
) -> Result<Vec<T>, Error> {
    let mut new = Vec::new();
    for passage in passages.iter().map(String::as_str) {
        if slot(reading_of(readings, statement, passage)).is_none() && !new.contains(&passage) {
            new.push(passage);
        }
    }
    let answers = if new.is_empty() { Vec::new() } else { ask(&new).map_err(Error::Scorer)? };
    if answers.len() != new.len() {
        return Err(Error::Scorer(format!("{} answers for {} passages", answers.len(), new.len())));
    }
    for (passage, answer) in new.into_iter().zip(answers) {
        *slot(reading_of(readings, statement, passage)) = Some(answer);
    }
    Ok(passages
        .iter()
        .filter_map(|passage| *slot(reading_of(readings, statement, passage)))
        .collect())
}

fn reading_of<'r>(
    readings: &'r mut Vec<Reading>,
    statement: Option<&str>,
    passage: &str,
) -> &'r mut Reading {
    let index = readings.iter().position(|it| key(it) == (statement, passage));
    match index {
        Some(index) => &mut readings[index],
        None => readings.push_mut(Reading {
            passage: passage.into(),
            statement: statement.map(Into::into),
            ..Reading::default()
        }),
    }
}

type Key<'a> = (Option<&'a str>, &'a str);

fn key(reading: &Reading) -> Key<'_> {
    (reading.statement.as_deref(), &reading.passage)
}

/// Answers from recorded readings.
pub(crate) struct Recorded<'a> {
    readings: &'a [Reading],
    claimed: &'a str,
    by_key: BTreeMap<Key<'a>, &'a Reading>,
}

impl<'a> Recorded<'a> {
    pub(crate) fn new(readings: &'a [Reading], claimed: &'a str) -> Self {
        Self { readings, claimed, by_key: readings.iter().map(|it| (key(it), it)).collect() }
    }

    /// Refuses a record that holds anything besides the readings in `used`.
    pub(crate) fn check_against(&self, used: &[Reading]) -> Result<(), Error> {
        let mut seen = BTreeSet::new();
        if let Some(repeated) = self.readings.iter().find(|it| !seen.insert(key(it))) {
            return Err(Error::RepeatedReading(repeated.passage.clone()));
        }
        match self.readings.iter().find(|reading| !used.contains(reading)) {
            Some(unused) => Err(Error::UnusedReading(unused.passage.clone())),
            None => Ok(()),
        }
    }

    /// Fails with the passage that has no such score.
    fn look_up<T>(
        &self,
        statement: &str,
        passages: &[&str],
        score: impl Fn(&Reading) -> Option<T>,
    ) -> Result<Vec<T>, String> {
        let other = (statement != self.claimed).then_some(statement);
        let find = |passage| score(self.by_key.get(&(other, passage))?);
        passages.iter().map(|&passage| find(passage).ok_or_else(|| passage.to_owned())).collect()
    }
}

impl Scorer for Recorded<'_> {
    fn relevance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        self.look_up(statement, passages, |reading| reading.relevance)
    }

    fn stance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        self.look_up(statement, passages, |reading| reading.scores)
    }

    fn conflict(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        self.look_up(statement, passages, |reading| reading.conflict)
    }
}
