//! From what was read to the answer, under the claim's options and its "otherwise".

use openverdict_protocol::{claim::DEFAULT_CRITERIA, juror::Output, vote::Outcome};

use super::{
    ballot::{self, Doubt},
    calibration::Calibration,
    figures::Statement,
    question::{Candidate, Question, main_verb},
    shortlist::Shortlist,
    stance::Judge,
    weighing::{Weighing, weigh},
};
use crate::{
    Error,
    conversation::Notes,
    scorer::Reader,
    words::{is_among, stems, words},
};

/// They mark what must still hold at the deadline.
const LASTING: &[&str] = &[
    "remain",
    "remained",
    "stay",
    "stayed",
    "keep",
    "kept",
    "still",
    "throughout",
    "through",
    "until",
    "not",
    "no",
    "never",
    "end",
    "ended",
    "finish",
    "finished",
    "top",
];

pub(super) struct Answering<'a, 'r> {
    pub(super) notes: &'a Notes,
    pub(super) shortlist: &'a Shortlist,
    pub(super) calibration: &'a Calibration,
    pub(super) reader: &'a mut Reader<'r>,
    pub(super) has_read_both_sides: bool,
}

impl<'a> Answering<'a, '_> {
    pub(super) fn ballot(&mut self, question: &Question) -> Result<Output, Error> {
        let (claim, aside) = (&self.notes.input.claim, &self.shortlist.left_out);
        let (mut weighing, outcome) = match question {
            Question::YesOrNo { statement, yes, no } => {
                let criteria =
                    Some(claim.resolution_criteria.as_str()).filter(|it| *it != DEFAULT_CRITERIA);
                let weighing = self.weigh(statement, criteria)?;
                let outcome = if weighing.outcome() == Outcome::Yes { *yes } else { *no };
                (weighing, outcome)
            }
            Question::Options { candidates, .. } => self.choose(candidates)?,
        };
        if !claim.resolution.outcomes.contains(&outcome) {
            weighing.withhold(Doubt::Unsettled);
        }
        Ok(match (weighing.vote, claim.resolution.otherwise) {
            (Ok(_), _) => ballot::of(&weighing, outcome, aside),
            (Err(doubt), Some(otherwise)) if self.is_silent(doubt, question, otherwise)? => {
                ballot::by_default(&weighing, otherwise, aside)
            }
            _ => ballot::of(&weighing, Outcome::Unsure, aside),
        })
    }

    fn weigh(&mut self, statement: &str, criteria: Option<&str>) -> Result<Weighing<'a>, Error> {
        let Self { notes, shortlist, calibration, .. } = *self;
        let (claim, statement) = (&notes.input.claim, Statement::new(statement));
        // Whatever a page says of it is then a forecast, or the state of play.
        if claim.resolution.open_until.is_some()
            && (statement.is_dated_after(&claim.relevant_deadline)
                || statement.has_upper_limit()
                || words(statement.text).any(|it| is_among(it, LASTING)))
        {
            return Ok(Weighing::unread(Doubt::Unsettled));
        }
        let mut weighing = weigh(notes, &statement, criteria, shortlist, calibration, self.reader)?;
        if notes.refused_answers > 0 && weighing.vote == Err(Doubt::TooFewSites) {
            weighing.vote = Err(Doubt::Refused);
        } else if !self.has_read_both_sides {
            weighing.withhold(Doubt::OneSideUnread);
        }
        Ok(weighing)
    }

    /// The one option whose statements all hold. That the others are refuted does not make it so.
    fn choose(&mut self, candidates: &[Candidate]) -> Result<(Weighing<'a>, Outcome), Error> {
        let (mut held, mut doubts) = (Vec::new(), Vec::new());
        for Candidate { outcome, statements } in candidates {
            let mut last = None;
            for statement in statements {
                let weighing = self.weigh(statement, None)?;
                doubts.extend(weighing.vote.err());
                last = Some(weighing).filter(|it| it.outcome() == Outcome::Yes);
                if last.is_none() {
                    break;
                }
            }
            held.extend(last.map(|weighing| (weighing, *outcome)));
        }
        let doubt = doubts.iter().copied().find(|it| *it != Doubt::Unsettled);
        Ok(match (held.pop(), held.is_empty() && !doubts.contains(&Doubt::Conflict)) {
            (Some(only), true) => only,
            (Some((mut weighing, outcome)), false) => {
                weighing.withhold(Doubt::Conflict);
                (weighing, outcome)
            }
            (None, _) => (Weighing::unread(doubt.unwrap_or(Doubt::Unsettled)), Outcome::Unsure),
        })
    }

    /// Whether nothing that was read even leans away from `otherwise`. A miss here would be a wrong
    /// verdict, so a mere hint is enough to withhold the vote.
    fn is_silent(
        &mut self,
        doubt: Doubt,
        question: &Question,
        otherwise: Outcome,
    ) -> Result<bool, Error> {
        let Self { notes, shortlist, calibration, .. } = *self;
        // That a search of the web found nothing does not show that nothing happened.
        let is_closed = notes.input.claim.resolution.source.is_some()
            || notes.leads.iter().all(|it| it.url.starts_with("corpus:"));
        let has_looked = (self.has_read_both_sides || notes.challenged && notes.leads.is_empty())
            && notes.refused_answers == 0
            && shortlist.left_out.is_empty();
        if !has_looked || !(doubt == Doubt::Unsettled || doubt == Doubt::NoPassage && is_closed) {
            return Ok(false);
        }
        let rivals: Vec<_> = match question {
            Question::YesOrNo { statement, yes, .. } => {
                vec![(statement, if *yes == otherwise { Outcome::No } else { Outcome::Yes })]
            }
            Question::Options { candidates, .. } => {
                let others = candidates.iter().filter(|it| it.outcome != otherwise);
                others.flat_map(|it| &it.statements).map(|it| (it, Outcome::Yes)).collect()
            }
        };
        for (text, side) in rivals {
            // No model tells reliably whether a word was said, or how often.
            let quoted: Vec<_> =
                text.split(['"', '“', '”']).skip(1).step_by(2).map(str::to_lowercase).collect();
            if quoted
                .iter()
                .any(|words| notes.pages.iter().any(|it| it.text.to_lowercase().contains(words)))
            {
                return Ok(false);
            }
            let (whole, bare) = (Statement::new(text), Statement::new(text).without_figures());
            let (verb, wanted) = (main_verb(text).map(stems).unwrap_or_default(), stems(&bare));
            for evidence in &shortlist.evidence {
                // A passage may tell of the event, and leave out its date or its amount.
                let differs = !whole.questions(&evidence.text, &evidence.figures).rivals.is_empty();
                let bare = Statement::new(if differs { text } else { &bare });
                let mut judge =
                    Judge { statement: &bare, criteria: None, calibration, reader: self.reader };
                let stance = judge.stance(&evidence.text, &evidence.figures, false)?;
                let leaning = Some(stance.side).filter(|_| stance.strength >= -calibration.slack);
                // One that speaks of that very deed is no silence, though the model cannot follow it.
                let shared = &stems(&evidence.text) & &wanted;
                let is_on_it = quoted.is_empty()
                    && !differs
                    && match verb.is_empty() {
                        true => 2 * shared.len() >= wanted.len(),
                        false => verb.is_subset(&shared),
                    };
                if leaning == Some(side) || !stance.is_firm() && is_on_it {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
