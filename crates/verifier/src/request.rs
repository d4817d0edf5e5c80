//! What a page may ask: to audit a case, or to open one of its sealed runs.

use std::collections::BTreeMap;

use openverdict_audit::{CheckId, MeasuredJury, Policy, Report, audit};
use openverdict_protocol::{Id, PublicKey};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::runs;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    /// `key` is as the reader typed it, and blank if they trust none.
    Audit {
        key: String,
        /// Its ledgers take the place of `key`.
        policy: Option<String>,
        measured_jury: MeasuredJury,
    },
    Open {
        run_id: Id,
        signature: String,
    },
}

/// Bad input, and the field of the form that it came from.
pub(crate) struct Refusal {
    field: Option<&'static str>,
    cause: String,
}

impl Refusal {
    pub(crate) fn of(field: &'static str, cause: impl ToString) -> Self {
        Self { field: Some(field), cause: cause.to_string() }
    }

    pub(crate) fn into_json(self) -> Value {
        json!({ "error": self.cause, "field": self.field })
    }
}

pub(crate) fn answer(case_file: &[u8], request: &[u8]) -> Result<Value, Refusal> {
    let request = serde_json::from_slice(request)
        .map_err(|error| Refusal { field: None, cause: error.to_string() })?;
    let audited = |trusted: &[PublicKey]| {
        audit(case_file, trusted)
            .map_err(|cause| Refusal::of("file", format!("cannot be read as a case file: {cause}")))
    };
    match request {
        Request::Audit { key, policy, measured_jury } => {
            let policy = policy
                .map(|it| it.parse::<Policy>())
                .transpose()
                .map_err(|cause| Refusal::of("policy", cause))?
                .unwrap_or_default();
            let key = Some(key.trim()).filter(|key| !key.is_empty());
            let key = key.map(str::parse).transpose();
            let key = key.map_err(|_| Refusal::of("key", "a key is 0x and 64 hex digits"))?;
            let trusted =
                if policy.logs.is_empty() { Vec::from_iter(key) } else { policy.ledger_keys() };
            let mut report = audited(&trusted)?;
            report.apply(&policy);
            let own =
                report.case.as_ref().map(|it| it.ledger_key).filter(|it| trusted.contains(it));
            Ok(findings(&report, own.or(trusted.first().copied()), &measured_jury))
        }
        Request::Open { run_id, signature } => runs::open(audited(&[])?.case, run_id, &signature),
    }
}

/// `report` is what `openverdict audit --json` prints, and the rest is what a page adds to it.
fn findings(report: &Report, key: Option<PublicKey>, measured: &MeasuredJury) -> Value {
    let case = report.case.as_ref();
    let sealed = case.map(|case| case.sealed_runs()).unwrap_or_default();
    let voided: Vec<_> = sealed.iter().filter(|run| run.is_void).map(runs::unopened).collect();
    let rules: BTreeMap<_, _> = CheckId::ALL.iter().map(|id| (id.as_str(), id.meaning())).collect();
    json!({
        "report": report.to_json(measured, &voided),
        "trustedKey": key,
        "rules": rules,
        "claim": case.map(|case| json!({
            "state": case.verification.state(),
            "isOnSui": !case.origin.capabilities().has_log,
            "isUnreviewed": case.verification.certificate().is_some_and(|it| !it.reviewed),
            "why": case.why().map(|why| why.text),
    "revealed": runs::revealed(case),
            "sealed": sealed.iter().map(|run| runs::locked(case, run)).collect::<Vec<_>>(),
        })),
    })
}
