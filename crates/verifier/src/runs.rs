//! A case's runs: those that can be asked again, and those that are still sealed.

use openverdict_audit::{Case, SealedRun};
use openverdict_beacon::time_lock;
use openverdict_protocol::{
    Id,
    beacon::{Beacon, Escrow, RoundSignature},
};
use serde_json::{Value, json};

use crate::request::Refusal;

/// Those of the last attempt.
pub(crate) fn revealed(case: &Case) -> Vec<Value> {
    let rounds = (1..).zip(case.attempts.last().into_iter().flat_map(|attempt| &attempt.rounds));
    let seats = rounds.flat_map(|(round, seats)| (1..).zip(seats).map(move |seat| (round, seat)));
    let described = seats.filter_map(|(round, (seat, record))| {
        let bundle = record.bundle()?;
        let vote = bundle.validated_output.vote();
let quotes = bundle.citations().filter(|(cited, checked)| checked.found && !cited.quote.is_empty());
let quotes = quotes.map(|(cited, checked)| json!({ "quote": cited.quote, "url": cited.url, "location": checked.location.to_string() }));
        Some(json!({
            "round": round,
            "seat": seat,
            "runId": bundle.audit.run_id,
            "modelId": record.seat.agent.profile.model_id,
            "outcome": vote.outcome,
            "confidenceBps": vote.confidence_bps,
            "reasoning": bundle.validated_output.reasoning,
            "quotes": quotes.collect::<Vec<_>>(),
        }))
    });
    described.collect()
}

/// As an audit that asks nobody reports it.
pub(crate) fn unopened(run: &SealedRun) -> Value {
    let reason = match (run.seal_escrow(), run.escrow) {
        (None, _) => SealedRun::NOT_ASKED.into(),
        (Some(_), None) => SealedRun::NO_KEY_SERVERS.into(),
        (Some(_), Some(_)) => format!("{}; {}", SealedRun::NO_KEY_SERVERS, SealedRun::NOT_ASKED),
    };
    run.to_json(Err(&reason))
}

/// With what would open it.
pub(crate) fn locked(case: &Case, run: &SealedRun) -> Value {
    let mut described = unopened(run);
    described["runId"] = json!(run.run_id);
    described["isInSeal"] = run.seal_escrow().is_some().into();
    described["lock"] = match (case.verification.terms.beacon, run.escrow) {
        (Some(beacon), Some(Escrow::Locked { round, .. })) => json!({
            "round": round,
            "opensAtMs": beacon.time_of(round),
            "isQuicknet": beacon == Beacon::quicknet(),
        }),
        _ => Value::Null,
    };
    described
}

/// Gives the vote and its reasoning, or the `reason` that the lock did not.
pub(crate) fn open(case: Option<Case>, run_id: Id, signature: &str) -> Result<Value, Refusal> {
    let no_lock = || Refusal::of("file", "has no such run under a time lock");
    let case = case.ok_or_else(no_lock)?;
    let run = case.sealed_runs().into_iter().find(|run| run.run_id == run_id);
    let run = run.ok_or_else(no_lock)?;
    let (Some(beacon), Some(Escrow::Locked { round, key })) =
        (case.verification.terms.beacon, run.escrow)
    else {
        return Err(no_lock());
    };
    let signature = signature.parse::<RoundSignature>().ok();
    let signature = signature.filter(|it| beacon.signed(round, it)).ok_or_else(|| {
        Refusal::of("signature", format!("this is not the beacon's signature of round {round}"))
    })?;
    let secret = time_lock::unlock(key.lock(), &signature.0);
    let Some(key) = secret.and_then(|secret| key.unwrap_with(&secret, run_id)) else {
        return Ok(run.to_json(Err("its lock does not hold a key for this run")));
    };
    Ok(match run.open(&key) {
        Ok(opened) => {
            let mut described = run.to_json(Ok(&opened));
            described["reasoning"] = opened.bundle.validated_output.reasoning.into();
            described
        }
        Err(cause) => run.to_json(Err(&cause.to_string())),
    })
}
