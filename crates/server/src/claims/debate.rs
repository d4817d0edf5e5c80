//! A debate's turns: from its frozen transcript, or before the freeze from the feed.

use openverdict_api::schema::{Hex32, OutcomeWord};
use openverdict_protocol::{Id, debate, rules::Attempt, vote::quorum};
use openverdict_record::Reader;
use utoipa::ToSchema;

use crate::{ApiError, App};

#[derive(Default)]
pub(crate) struct Debate {
    pub(crate) converged_after_exchange: Option<u8>,
    pub(crate) turns: Vec<debate::Turn>,
}

/// A skipped turn has `failureStatus`, and a spoken one the fields after it.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the protocol's type")]
#[schema(rename_all = "camelCase")]
pub(super) struct Turn {
    /// The attempt's.
    claim_id: Hex32,
    jury_seat_id: Hex32,
    agent_profile_id: Hex32,
    model_id: String,
    seat_number: u8,
    ordinal: u32,
    exchange: u8,
    #[schema(pattern = "^(SPOKEN|SKIPPED)$")]
    status: String,
    argument: String,
    #[schema(required = false)]
    citations: Vec<String>,
    at_ms: u64,
    /// The blob with the turn's request and reply.
    proof_hash: Hex32,
    failure_status: Option<String>,
    answering: Option<u8>,
    their_point: Option<String>,
    analysis: Option<String>,
    question: Option<TurnQuestion>,
    position: Option<String>,
    stance: Option<OutcomeWord>,
    confidence_bps: Option<u16>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the protocol's type")]
struct TurnQuestion {
    seat: u8,
    text: String,
}

impl Debate {
    pub(crate) async fn read(
        app: &App,
        reader: &mut Reader<'_>,
        id: Id,
        attempt: &Attempt,
    ) -> Result<Self, ApiError> {
        if attempt.evidence.len() > 1 {
            let Some(evidence) = reader.evidence(attempt).await? else {
                return Ok(Self::default());
            };
            return Ok(reader.debate(&evidence).await?.map_or_else(Self::default, |frozen| Self {
                converged_after_exchange: frozen.converged_after_exchange,
                turns: frozen.turns,
            }));
        }
        let votes = attempt.rounds.first().and_then(|round| round.votes());
        if votes.is_none_or(|votes| quorum(&votes).is_some()) {
            return Ok(Self::default());
        }
        let turns = (app.service.events(id, 0)?.into_iter())
            .filter(|event| event.kind == "DELIBERATION_TURN")
            .filter(|event| event.payload["claimId"] == attempt.attempt_id.to_string())
            .filter_map(|event| serde_json::from_value(event.payload).ok());
        Ok(Self { converged_after_exchange: None, turns: turns.collect() })
    }
}
