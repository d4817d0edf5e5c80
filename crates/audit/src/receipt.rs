//! Compares GonkaRouter's public receipts with the record. The caller fetches them.

use jiff::Timestamp;
use openverdict_protocol::{
    juror::{Backend, Call, HostedPin, ModelPin, Observation, Seen},
    time,
};
use serde::Deserialize;
use serde_json::Value;

use crate::{Case, CheckId::R17, Report, Status, checks::Checks, replay::seat_subject};

pub(crate) const GONKA_SITE: &str = "gonkarouter.io";
const GONKA_PROVIDER: &str = "gonkarouter";
const REQUEST_HEADER: &str = "x-request-id";
const SHARD_HEADER: &str = "x-devshard-id";
/// How long after a call completes its receipt may be dated.
const RECEIPT_LAG_MS: u64 = 60_000;

/// A receipt worth fetching: that of the call which gave one run its answer.
///
/// The URL and the id come from the case, so check them before sending anything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReceiptQuery {
    /// The subject of the run's checks.
    pub subject: String,
    pub base_url: String,
    pub request_id: String,
}

#[doc(hidden)]
impl Report {
    /// One query for each revealed run that GonkaRouter served.
    pub fn receipt_queries(&self) -> Vec<ReceiptQuery> {
        self.case.iter().flat_map(answering_calls).map(|served| served.query).collect()
    }

    /// Settles R17 for one of [`Self::receipt_queries`], given the receipt's JSON, `None` if the
    /// gateway has none, or why it could not be fetched. Only a contradiction changes the status.
    pub fn corroborate(&mut self, query: &ReceiptQuery, receipt: Result<Option<&str>, &str>) {
        let calls: Vec<Served> = self.case.iter().flat_map(answering_calls).collect();
        let Some(served) = calls.iter().find(|served| served.query == *query) else { return };
        let mut checks = Checks::default();
        checks.about(&query.subject);
        match receipt.map(|found| found.map(serde_json::from_str::<Receipt>)) {
            Err(error) => checks.skip(R17, &format!("the receipt could not be fetched: {error}")),
            Ok(None) => checks.skip(R17, "the gateway has no receipt for this request"),
            Ok(Some(Err(error))) => {
                checks.skip(R17, &format!("the gateway's answer is not a receipt: {error}"))
            }
            Ok(Some(Ok(receipt))) => {
                let users = calls.iter().filter(|other| other.query.request_id == query.request_id);
                checks.require(R17, users.count() == 1, "two runs claim this one receipt");
                receipt.compare(served, &mut checks);
            }
        }
        for finding in checks.finish([].into_iter()) {
            let row =
                self.checks.iter_mut().find(|row| row.id == R17 && row.subject == finding.subject);
            if let Some(row) = row.filter(|row| row.status <= finding.status) {
                *row = finding;
            }
        }
        self.status = Status::of(&self.checks);
    }
}

/// The pin of a model that GonkaRouter serves.
pub(crate) fn at_gonka(model: &ModelPin) -> Option<&HostedPin> {
    match &model.backend {
        Backend::Hosted(hosted) if hosted.provider_id == GONKA_PROVIDER => Some(hosted),
        _ => None,
    }
}

/// The call that `observation` records, and the id under which its receipt is kept.
pub(crate) fn receipted(observation: &Observation) -> Option<(&Call, &String)> {
    let Seen::Reply(call) = &observation.seen else { return None };
    Some((call, call.gateway.get(REQUEST_HEADER)?))
}

struct Served<'a> {
    query: ReceiptQuery,
    model_id: &'a String,
    aliases: &'a [String],
    shard: Option<&'a String>,
    observation: &'a Observation,
}

fn answering_calls(case: &Case) -> impl Iterator<Item = Served<'_>> {
    let attempts = case.verification.attempts.iter().zip(&case.attempts);
    attempts.flat_map(|(attempt, record)| {
        attempt.rounds.iter().zip(&record.rounds).flat_map(move |(round, seats)| {
            seats.iter().enumerate().filter_map(move |(index, seat)| {
                let model = &seat.manifest.as_ref()?.model;
                let (hosted, observation) = (at_gonka(model)?, seat.bundle()?.observations.last()?);
                let (call, request_id) = receipted(observation)?;
                Some(Served {
                    query: ReceiptQuery {
                        subject: seat_subject(attempt, round.phase, index),
                        base_url: hosted.base_url.clone(),
                        request_id: request_id.clone(),
                    },
                    model_id: &model.id,
                    aliases: &hosted.aliases,
                    shard: call.gateway.get(SHARD_HEADER),
                    observation,
                })
            })
        })
    })
}

#[derive(Deserialize)]
struct Receipt {
    x_request_id: String,
    /// A number, which may be spelled as a string.
    #[serde(default)]
    x_devshard_id: Value,
    model: String,
    created_at: String,
    outcome: String,
}

impl Receipt {
    fn compare(&self, served: &Served, checks: &mut Checks) {
        checks.same(R17, "the receipt's id", &served.query.request_id, &self.x_request_id);
        checks.same(R17, "the receipt's outcome", "success", &self.outcome);
        let mut names = [served.model_id].into_iter().chain(served.aliases);
        if !names.any(|name| name.eq_ignore_ascii_case(&self.model)) {
            checks.same(R17, "the receipt's model", served.model_id, &self.model);
        }
        let shard = match &self.x_devshard_id {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        if let Some((recorded, shard)) = served.shard.zip(shard) {
            checks.same(R17, "the receipt's shard", recorded, &shard);
        }

        let Observation { started_at_ms, completed_at_ms, .. } = *served.observation;
        // Receipts are dated to the second.
        let window = (started_at_ms / 1_000).strict_mul(1_000)
            ..=completed_at_ms.saturating_add(RECEIPT_LAG_MS);
        let created = self.created_at.parse::<Timestamp>().ok();
        let created_ms = created.and_then(|instant| u64::try_from(instant.as_millisecond()).ok());
        let (from, to) = (time::iso(started_at_ms), time::iso(completed_at_ms));
        checks.require(
            R17,
            created_ms.is_some_and(|created_ms| window.contains(&created_ms)),
            &format!("the call ran from {from} to {to}, and its receipt is of {}", self.created_at),
        );
    }
}
