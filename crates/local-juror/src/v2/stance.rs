//! How far one text supports or refutes the statement, by a model's scores and code's comparisons.

use openverdict_protocol::vote::Outcome;

use super::calibration::Calibration;
use super::figures::{Figures, Restated, Statement};
use crate::Error;
use crate::scorer::{CRITERIA, Reader};

/// The side that a text is nearer to.
#[derive(Clone)]
pub(super) struct Stance {
    pub(super) side: Outcome,
    /// By how much it exceeds what a vote needs, in thousandths of a logit.
    pub(super) strength: i64,
    /// What code found of the figures, if anything.
    pub(super) comparison: String,
}

impl Stance {
    pub(super) const NONE: Self =
        Self { side: Outcome::Unsure, strength: i64::MIN, comparison: String::new() };

    pub(super) fn is_firm(&self) -> bool {
        self.strength >= 0
    }
}

/// A seat's model, set to one statement.
pub(super) struct Judge<'a, 'r> {
    pub(super) statement: &'a Statement<'a>,
    /// The claim's own, if the model can read them.
    pub(super) criteria: Option<&'a str>,
    pub(super) calibration: &'a Calibration,
    pub(super) reader: &'a mut Reader<'r>,
}

impl Judge<'_, '_> {
    /// A text that `may_be_cited` is held to more for a NO.
    pub(super) fn stance(
        &mut self,
        text: &str,
        figures: &Figures,
        may_be_cited: bool,
    ) -> Result<Stance, Error> {
        let questions = self.statement.questions(text, figures);
        let (mut yes, mut no) = (Stance::NONE, Stance::NONE);
        if let Some(Restated { text: agreeing, comparison, .. }) = questions.agreeing {
            yes =
                Stance { side: Outcome::Yes, strength: self.support(text, &agreeing)?, comparison };
        }
        if questions.may_be_refuted {
            let mut strength = self.refutation(text, self.statement.text)?;
            if let Some(reworded) =
                questions.reworded.filter(|_| strength >= -self.calibration.slack)
            {
                strength = strength.min(self.refutation(text, &reworded)?);
            }
            let is_near = strength > yes.strength && strength >= -self.calibration.slack;
            if !(may_be_cited && is_near)
                || self.is_in_conflict(text, self.statement.text, self.calibration.conflict)?
                    != Some(false)
            {
                no = Stance { side: Outcome::No, strength, comparison: String::new() };
            }
        }
        for Restated { text: rival, comparison, at_another_time, fits_better } in questions.rivals {
            if yes.is_firm() && !fits_better {
                continue;
            }
            let mut strength = self.support(text, &rival)?;
            // A source may have both figures, of two things. The model's better reading counts.
            if questions.is_compared && yes.strength >= strength.max(0) {
                continue;
            }
            if strength >= 0 && !questions.is_compared {
                yes = Stance::NONE;
            }
            if let Some(other) = at_another_time.filter(|_| strength >= -self.calibration.slack) {
                strength = match self.is_in_conflict(&rival, &other, self.calibration.once)? {
                    Some(true) => strength,
                    Some(false) => continue,
                    None => strength.min(self.refutation(&rival, &other)?),
                };
            }
            if strength > no.strength {
                no = Stance { side: Outcome::No, strength, comparison };
            }
        }
        Ok(match (yes.is_firm(), no.is_firm()) {
            (true, true) => Stance::NONE,
            _ if yes.strength >= no.strength => yes,
            _ => no,
        })
    }

    fn support(&mut self, text: &str, statement: &str) -> Result<i64, Error> {
        let [supports, refutes, neither] = self.scores(text, statement)?;
        Ok(supports - refutes.max(neither) - self.calibration.supported)
    }

    fn refutation(&mut self, text: &str, statement: &str) -> Result<i64, Error> {
        let [supports, refutes, neither] = self.scores(text, statement)?;
        Ok(refutes - supports.max(neither) - self.calibration.refuted)
    }

    /// Nothing if the model cannot be asked.
    fn is_in_conflict(
        &mut self,
        text: &str,
        statement: &str,
        least: Option<i64>,
    ) -> Result<Option<bool>, Error> {
        let Some(least) = least else { return Ok(None) };
        Ok(Some(i64::from(self.reader.conflict(statement, &[text.to_owned()])?[0]) >= least))
    }

    fn scores(&mut self, text: &str, statement: &str) -> Result<[i64; 3], Error> {
        let statement = match self.criteria {
            Some(criteria) => &format!("{statement}{CRITERIA}{criteria}"),
            None => statement,
        };
        Ok(self.reader.stance(statement, &[text.to_owned()])?[0].map(i64::from))
    }
}
