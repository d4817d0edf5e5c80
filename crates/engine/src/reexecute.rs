//! Asks a revealed run's model again. A hosted model may fairly answer otherwise a second time, so
//! that only corroborates. A local model's scores must come out the same.

use openverdict_audit::AttemptRecord;
use openverdict_models::{
    Model,
    local::{self, Progress, SCORE_TOLERANCE},
};
use openverdict_protocol::juror::{
    Answer, Bundle, Call, Failure, ModelPin, Observation, Output, Reading, Seen,
};
use serde::Serialize;

const CALL_LIMIT_MS: u64 = 240_000;

/// What a hosted model says to a run's last request now.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AskedAgain {
    pub agrees: bool,
    pub recorded: Box<Output>,
    pub fresh: Option<Box<Output>>,
    pub fresh_reply: String,
    #[serde(skip)]
    pub call: Call,
}

/// What a local model makes of a run's passages now, in thousandths of a logit.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ScoredAgain {
    pub agrees: bool,
    pub largest_difference: u32,
    pub tolerance: u32,
    pub recorded: Vec<Reading>,
    pub fresh: Vec<Reading>,
}

impl AskedAgain {
    /// `model` is the caller's own, so a record never chooses where a request or a key is sent.
    pub async fn of(model: &dyn Model, bundle: &Bundle, now_ms: u64) -> Result<Self, Failure> {
        let call = model.call(&bundle.request, now_ms + CALL_LIMIT_MS);
        let call = tokio::time::timeout(std::time::Duration::from_millis(CALL_LIMIT_MS), call);
        let call = call.await.map_err(|_| Failure::provider("the model did not answer in time"))?;
        let (fresh_reply, fresh) =
            call.spoken(&model.pin().accepting(bundle.request.accepts.clone()))?;
        let recorded = Box::new(bundle.validated_output.clone());
        let agrees = fresh.as_ref().is_some_and(|fresh| fresh.outcome == recorded.outcome);
        Ok(Self { agrees, recorded, fresh: fresh.map(Box::new), fresh_reply, call })
    }
}

impl ScoredAgain {
    /// Loads the weights that `pin` names.
    pub async fn of(
        pin: &ModelPin,
        statement: &str,
        recorded: Vec<Reading>,
        progress: Progress<'_>,
    ) -> Result<Self, local::Error> {
        let fresh = local::rescore(pin, statement, &recorded, progress).await?;
        let largest_difference = recorded.iter().zip(&fresh).map(Self::difference).max();
        let largest_difference = largest_difference.unwrap_or(0);
        let tolerance = SCORE_TOLERANCE.unsigned_abs();
        let agrees = largest_difference <= tolerance;
        Ok(Self { agrees, largest_difference, tolerance, recorded, fresh })
    }

    /// What the run `bundle` read. A table vote includes what its seat read in the debate. Rounds
    /// and seats are numbered from 1.
    pub fn readings(attempt: &AttemptRecord, round: u8, seat: u8, bundle: &Bundle) -> Vec<Reading> {
        let turns = attempt.debate.iter().flat_map(|debate| &debate.turns);
        let spoken = (turns.zip(&attempt.turn_proofs))
            .filter(|(turn, _)| round == 2 && turn.seat_number == seat)
            .map(|(_, proof)| &proof.observation);
        spoken.chain(&bundle.observations).flat_map(readings_in).cloned().collect()
    }

    pub fn difference((recorded, fresh): (&Reading, &Reading)) -> u32 {
        let numbers = |it: &Reading| {
            it.relevance.into_iter().chain(it.scores.into_iter().flatten()).chain(it.conflict)
        };
        numbers(recorded).zip(numbers(fresh)).map(|(a, b)| a.abs_diff(b)).max().unwrap_or(0)
    }
}

fn readings_in(observation: &Observation) -> &[Reading] {
    match &observation.seen {
        Seen::Reply(Call { answer: Answer::Local { readings, .. }, .. }) => readings,
        _ => &[],
    }
}
