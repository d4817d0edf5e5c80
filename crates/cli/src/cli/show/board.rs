//! A list of claims.

use openverdict_protocol::{Id, claim::ClaimState, vote::Verdict};
use serde::Serialize;
use serde_json::json;

use crate::{cli::terminal, text};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    pub(crate) claim_id: Id,
    pub(crate) opened_at: String,
    pub(crate) state: ClaimState,
    pub(crate) result: Option<Verdict>,
    pub(crate) truth_score_bps: Option<u16>,
    pub(crate) attempts: usize,
    pub(crate) statement: String,
}

pub(crate) fn emit(as_json: bool, rows: &[Row], place: &str) {
    if as_json {
        return terminal::json(&json!({ "claims": rows }));
    } else if rows.is_empty() {
        note!("No claims in {place}");
    }
    for Row { claim_id, opened_at, state, truth_score_bps, statement, .. } in rows {
        let (id, score) = (text::short(*claim_id), truth_score_bps.map(text::out_of_100));
        let (minute, score) = (&opened_at[..16], score.unwrap_or_default());
        terminal::raw(&format!("{id}  {minute}Z  {state:<11}  {score:>5}  {statement}"));
    }
}
