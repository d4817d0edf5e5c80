//! Reads the labelled claims that `eval` takes.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use openverdict_protocol::{claim::Submission, text::head, vote::Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{input, text};

const MAX_BYTES: u64 = 64 << 20;
const EXAMPLE: &str = r#"{"claim": "Water boils at 100 °C.", "label": "YES"}"#;

pub(crate) struct Labelled {
    pub(crate) key: Key,
    pub(crate) submission: Submission,
    pub(crate) label: Verdict,
}

/// Names a claim wherever it is in the file. One that is listed again is tried again.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key {
    claim: String,
    occurrence: usize,
}

/// The whole file is checked before any claim is tried.
pub(crate) fn read(path: &Path) -> Result<Vec<Labelled>> {
    let text = input::text(path, MAX_BYTES)?;
    if text.trim_start().starts_with('[') {
        return Err(bad_input!(
            "{} is a JSON array; put each claim on a line of its own, as `jq -c '.[]'` does",
            path.display()
        ));
    }
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let (mut claims, mut occurrences) = (Vec::new(), HashMap::new());
    for (number, line) in lines {
        let (submission, label) = parse(line)
            .map_err(|cause| bad_input!("{}, line {number}: {cause}", path.display()))?;
        let occurrence = occurrences.entry(submission.statement.clone()).or_default();
        *occurrence += 1;
        let key = Key { claim: submission.statement.clone(), occurrence: *occurrence };
        claims.push(Labelled { key, submission, label });
    }
    if occurrences.len() < claims.len() {
        note!(
            "warning: {} repeats {}; each line counts, so the intervals will be too narrow",
            path.display(),
            text::count(occurrences.values().filter(|times| **times > 1).count(), "claim")
        );
    }
    if claims.is_empty() {
        return Err(bad_input!(
            "{} has no claims; give one on each line, like {EXAMPLE}",
            path.display()
        ));
    }
    Ok(claims)
}

fn parse(line: &str) -> Result<(Submission, Verdict), String> {
    let fields: Map<String, Value> = serde_json::from_str(line).map_err(|error| {
        format!(
            "not a JSON object (see column {}); each line must be like {EXAMPLE}",
            error.column()
        )
    })?;
    let field = |name: &str| {
        let found = fields.iter().find(|(key, _)| key.trim().eq_ignore_ascii_case(name));
        let value = fields.get(name).or(found.map(|(_, value)| value));
        value.ok_or_else(|| format!("it has no {name:?}; each line must be like {EXAMPLE}"))
    };
    let claim = field("claim")?.as_str().ok_or("its claim is not a string")?;
    let submission = Submission::new(claim, None, None, &[]).map_err(|error| error.to_string())?;
    Ok((submission, label(field("label")?)?))
}

fn label(value: &Value) -> Result<Verdict, String> {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match word.trim().to_lowercase().as_str() {
        "yes" | "y" | "true" | "t" | "1" | "1.0" | "supported" | "supports" => Ok(Verdict::Yes),
        "no" | "n" | "false" | "f" | "0" | "0.0" | "refuted" | "refutes" => Ok(Verdict::No),
        "unresolved" | "unsure" => Ok(Verdict::Unresolved),
        _ => Err(format!("the label {:?} is not YES, NO or UNRESOLVED", head(&word, 40))),
    }
}
