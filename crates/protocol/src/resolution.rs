//! What a claim's options, deadline and binding source ask of a juror. An audit replays all this.

use serde::{Deserialize, Serialize};

use crate::{
    claim::{Docket, LOCAL_SOURCE, Submission},
    options::{fold, ranges},
    time,
    vote::{JURY_SIZE, Outcome},
    web,
};

/// For a plain statement it has only the three outcomes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    /// What the juror may vote.
    pub outcomes: Vec<Outcome>,
    /// In this juror's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<NamedOption>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The deadline, while it is still to come.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_until: Option<String>,
    /// Once it has passed, what the criteria give if nothing else is shown. It needs no quote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub otherwise: Option<Outcome>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NamedOption {
    pub outcome: Outcome,
    pub text: String,
}

impl Default for Resolution {
    fn default() -> Self {
        let (options, source, open_until, otherwise) = Default::default();
        Self { outcomes: Outcome::ALL.into(), options, source, open_until, otherwise }
    }
}

impl Resolution {
    pub(crate) fn new(docket: &Docket) -> Self {
        let Docket { submission, deadline_ms, is_early, .. } = docket;
        let named = |(number, text): (u8, &String)| NamedOption {
            outcome: Outcome::Option(number),
            text: text.clone(),
        };
        let options: Vec<_> = (1..).zip(&submission.options).map(named).collect();
        let (mut outcomes, otherwise) =
            (Outcome::among(options.len() as u8), otherwise(submission));
        // The ledger holds back an early NO. These would pass there for an event that has happened.
        let is_by_default = |outcome: &Outcome| {
            let is_no = outcome.pick(&submission.options).is_some_and(|it| fold(it) == "no");
            is_no || otherwise == Some(*outcome) && *outcome != Outcome::No
        };
        // And a number that is in a range today can still leave it.
        let ranges = ranges(&submission.options);
        let is_range = |outcome: &Outcome| outcome.pick(&ranges).is_some_and(Option::is_some);
        outcomes.retain(|it| !(*is_early && (is_by_default(it) || is_range(it))));
        let has_passed = !is_early && deadline_ms.is_some_and(|ms| ms < docket.evidence_cutoff_ms);
        Self {
            outcomes,
            options,
            source: submission.source.clone(),
            open_until: deadline_ms.filter(|_| *is_early).map(time::iso),
            otherwise: otherwise.filter(|_| has_passed),
        }
    }

    /// Models favour the first of a list, so each seat's starts elsewhere.
    pub(crate) fn for_seat(mut self, position: usize) -> Self {
        let count = self.options.len();
        let start = position.saturating_mul((count / JURY_SIZE).max(1));
        self.options.rotate_left(start.checked_rem(count).unwrap_or(0));
        self
    }

    /// Whether a vote for `outcome` must quote enough sites.
    pub fn needs_quotes(&self, outcome: Outcome) -> bool {
        outcome != Outcome::Unsure && self.otherwise != Some(outcome)
    }

    /// Whether the page at this normal URL may be cited.
    pub(crate) fn admits(&self, url: &str) -> bool {
        self.source.as_ref().is_none_or(|source| match source.starts_with(LOCAL_SOURCE) {
            true => url.starts_with(LOCAL_SOURCE),
            false => web::normal_url(source).as_deref() == Some(url),
        })
    }

    /// What a chat model is told beside its prompt, which speaks only of YES and NO.
    pub(crate) fn instructions(&self) -> Option<String> {
        let parts = [
            (!self.options.is_empty()).then(|| {
                "This is a question with options. In place of YES or NO, vote the outcome of the \
                 option that the sources show to be right, such as OPTION_1, and mark the passages \
                 that show it as SUPPORTS. A number on the edge of two ranges is in the higher."
                    .to_owned()
            }),
            self.source.as_ref().map(|source| format!("Go by {source} alone, and cite nothing else.")),
            self.open_until.as_ref().map(|deadline| {
                format!(
                    "It is open until {deadline}. Vote UNSURE unless the sources show that the \
                     deciding event has already happened. A plan, a forecast, a lead or a running total does not count."
                )
            }),
            self.otherwise.map(|outcome| {
                format!(
                    "Its deadline has passed. If you have searched both ways and nothing shows \
                     another outcome, its rules give {outcome}, which needs no passage."
                )
            }),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty())
    }
}

/// The outcome in "Otherwise, it resolves to NO.", "If not, NO." or "NO otherwise." Nothing if the
/// claim names two.
pub fn otherwise(submission: &Submission) -> Option<Outcome> {
    let words = |text: &str| -> Vec<String> {
        let parts = text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        parts.map(str::to_lowercase).collect()
    };
    let outcomes = Outcome::among(submission.options.len() as u8).into_iter();
    let names: Vec<_> = outcomes
        .filter(|it| *it != Outcome::Unsure)
        .map(|it| (words(it.pick(&submission.options).map_or(it.as_str(), |it| it)), it))
        .collect();
    let text = format!("{}\n{}", submission.statement, submission.resolution_criteria);
    let text = text.to_lowercase().replace("if not,", "otherwise").replace(". ", "\n");
    let mut found = text.split(['\n', ';']).filter_map(|sentence| {
        let (before, after) = sentence.split_once("otherwise")?;
        let clause =
            Some(words(after)).filter(|it| !it.is_empty()).unwrap_or_else(|| words(before));
        // With a condition, it is one more rule and no default.
        if words(after).iter().any(|it| ["if", "unless", "when"].contains(&it.as_str())) {
            return None;
        }
        let named = names.iter().filter(|(name, _)| !name.is_empty() && clause.ends_with(name));
        named.max_by_key(|(name, _)| name.len()).map(|(_, outcome)| *outcome)
    });
    found.next().filter(|first| found.all(|other| other == *first))
}
