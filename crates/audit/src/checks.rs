//! Collects findings: one row for each check and subject, which keeps its gravest finding. A failed
//! comparison shows the line where two records part, and not two documents.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_protocol::text::head;
use serde::Serialize;
use serde_json::Value;

use crate::{Check, CheckId, CheckStatus};

const MAX_DETAIL_CHARS: usize = 600;

#[derive(Default)]
pub struct Checks {
    rows: Vec<Check>,
    positions: BTreeMap<(CheckId, String), usize>,
    subject: String,
}

impl Checks {
    /// Names the subject of the findings that follow.
    pub fn about(&mut self, subject: impl Into<String>) {
        self.subject = subject.into();
    }

    pub fn pass(&mut self, id: CheckId) {
        self.note(id, CheckStatus::Pass, id.meaning());
    }

    pub fn fail(&mut self, id: CheckId, detail: impl AsRef<str>) {
        self.note(id, CheckStatus::Fail, detail.as_ref());
    }

    pub fn unavailable(&mut self, id: CheckId, detail: impl AsRef<str>) {
        self.note(id, CheckStatus::Unavailable, detail.as_ref());
    }

    pub fn skip(&mut self, id: CheckId, detail: &str) {
        self.note(id, CheckStatus::Skipped, detail);
    }

    pub(crate) fn require(&mut self, id: CheckId, holds: bool, otherwise: &str) -> bool {
        if holds {
            self.pass(id)
        } else {
            self.fail(id, otherwise)
        }
        holds
    }

    /// Compares two values of `what`, and shows where they first differ.
    pub fn same<T>(&mut self, id: CheckId, what: &str, expected: &T, found: &T) -> bool
    where
        T: PartialEq + Serialize + ?Sized,
    {
        if expected == found {
            self.pass(id);
            return true;
        }
        let Difference { path, expected, found } = first(expected, found);
        let place = if path.is_empty() { String::new() } else { format!(" at {path}") };
        let check = self.check(id, CheckStatus::Fail, &format!("{what} differs{place}"));
        self.keep(Check { expected: Some(expected), found: Some(found), ..check });
        false
    }

    /// Whether nothing has gone wrong, leaving aside whom the reader trusts or has yet to ask.
    pub(crate) fn is_clean(&self) -> bool {
        self.rows.iter().all(|row| {
            row.status <= CheckStatus::Pass || matches!(row.id, CheckId::L2 | CheckId::L8)
        })
    }

    pub(crate) fn subject_has_failed(&self) -> bool {
        self.rows.iter().any(|row| row.status == CheckStatus::Fail && row.subject == self.subject)
    }

    /// Takes in the findings of `other`.
    pub(crate) fn extend(&mut self, other: Self) {
        other.rows.into_iter().for_each(|row| self.keep(row));
    }

    pub(crate) fn first_failure(&self) -> Option<&Check> {
        self.rows.iter().find(|row| row.status == CheckStatus::Fail)
    }

    /// The rows, with one for each of `expected` that never came up.
    pub(crate) fn finish(mut self, expected: impl Iterator<Item = CheckId>) -> Vec<Check> {
        let seen: BTreeSet<CheckId> = self.rows.iter().map(|row| row.id).collect();
        let reason = if self.is_clean() {
            "nothing here calls for it"
        } else {
            "nothing that could be read calls for it"
        };
        self.about("");
        expected.filter(|id| !seen.contains(id)).for_each(|id| self.skip(id, reason));
        self.rows
    }

    fn note(&mut self, id: CheckId, status: CheckStatus, detail: &str) {
        self.keep(self.check(id, status, detail));
    }

    fn check(&self, id: CheckId, status: CheckStatus, detail: &str) -> Check {
        Check::new(id, status, &self.subject, head(detail, MAX_DETAIL_CHARS))
    }

    fn keep(&mut self, check: Check) {
        let position =
            *self.positions.entry((check.id, check.subject.clone())).or_insert(self.rows.len());
        match self.rows.get_mut(position) {
            Some(row) if check.status > row.status => *row = check,
            Some(_) => {}
            None => self.rows.push(check),
        }
    }
}

const SHOWN_CHARS: usize = 160;
const LEAD_CHARS: usize = 70;

pub(crate) struct Difference {
    pub(crate) path: String,
    pub(crate) expected: String,
    pub(crate) found: String,
}

pub(crate) fn first<T: Serialize + ?Sized>(expected: &T, found: &T) -> Difference {
    let json = |value| serde_json::to_value(value).unwrap_or_default();
    let (expected, found) = (json(expected), json(found));
    let (mut expected, mut found, mut path) = (&expected, &found, String::new());
    while let Some((step, left, right)) = differing_child(expected, found) {
        path.push_str(&step);
        (expected, found) = (left, right);
    }
    let (expected, found) = (shown(expected), shown(found));
    let shared = expected.chars().zip(found.chars()).take_while(|(a, b)| a == b).count();
    let from = shared.saturating_sub(LEAD_CHARS);
    Difference {
        path: path.trim_start_matches('.').into(),
        expected: window(&expected, from),
        found: window(&found, from),
    }
}

fn differing_child<'a>(
    left: &'a Value,
    right: &'a Value,
) -> Option<(String, &'a Value, &'a Value)> {
    match (left, right) {
        (Value::Object(a), Value::Object(b)) => {
            let key = a.keys().chain(b.keys()).find(|key| left[key] != right[key])?;
            Some((format!(".{}", head(key, 40)), &left[key], &right[key]))
        }
        (Value::Array(a), Value::Array(b)) => {
            let index = (0..a.len().max(b.len())).find(|&index| left[index] != right[index])?;
            Some((format!("[{index}]"), &left[index], &right[index]))
        }
        _ => None,
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => "nothing".into(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn window(text: &str, from: usize) -> String {
    let rest = &text[head(text, from).len()..];
    let part = head(rest, SHOWN_CHARS);
    let ellipsis = |cut: bool| if cut { "…" } else { "" };
    format!("{}{part}{}", ellipsis(from > 0), ellipsis(part.len() < rest.len()))
}
