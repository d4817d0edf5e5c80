//! What an independent seat does on one claim, from its offer to its last reveal.

use std::time::Duration;

use openverdict_protocol::{
    Id,
    evidence::EvidenceManifest,
    juror::{FeedError, Request, Seen},
    rules::{Acceptance, CalledTurn, Round, Seat, SeatAction, Stage, Verification},
    vote::Phase,
};
use tokio::time::timeout;

use super::IndependentSeat;
use crate::{Activity, Error, draw::RETRY_MS, drive::Step, pages::Pages, watch::Stalls};

/// Accepting with less than this until the commit deadline would only lose the bond.
const MIN_TIME_LEFT_MS: u64 = 180_000;
/// A bad key or a dead host shows at once. A slow probe says nothing, and must not lose the offer.
const PROBE_PATIENCE: Duration = Duration::from_secs(3);

impl IndependentSeat {
    /// Follows a verification to its end, relaunches included. Tells whether the seat sat on it.
    pub(super) async fn follow(&self, id: Id) -> bool {
        let (engine, stalls, mut pages) = (&self.engine, Stalls::default(), None);
        loop {
            match self.advance(id, &mut pages, &stalls).await {
                Ok(Some(ended)) => {
                    let rounds = ended.attempts.iter().flat_map(|attempt| &attempt.rounds);
                    return rounds.flat_map(|round| &round.seats).any(|seat| {
                        self.is_own(&seat.agent.profile) && seat.acceptance == Acceptance::Accepted
                    });
                }
                Ok(None) => engine.pause().await,
                Err(error) => {
                    stalls.report(engine, format!("claim {id}: {}", error.fault()));
                    engine.sleep_past(engine.now_ms() + RETRY_MS).await;
                }
            }
        }
    }

    /// Takes the step that is due, if there is one. Returns the verification once it has ended.
    async fn advance<'a>(
        &'a self,
        id: Id,
        pages: &mut Option<(Id, Pages<'a>)>,
        stalls: &Stalls,
    ) -> Result<Option<Verification>, Error> {
        let engine = &self.engine;
        let verification = engine.stores.ledger.verification(id).await?;
        if verification.conclusion.is_some() {
            engine.stores.journal.forget(id).await?;
            return Ok(Some(verification));
        }
        let attempt = verification.attempt();
        let Some(round) = attempt.rounds.last() else { return Ok(None) };
        let Some(seat) = round.seats.iter().find(|seat| self.is_own(&seat.agent.profile)) else {
            return Ok(None);
        };
        pages.take_if(|(claim_id, _)| *claim_id != attempt.claim_id);
        let (_, pages) = pages.get_or_insert_with(|| (attempt.claim_id, Pages::new(engine, None)));
        let step = Step { engine, verification: &verification, attempt, pages, stalls };
        match self.take(&step, round, seat).await {
            // The attempt moved on while the step was being taken.
            Err(error) if error.refusal().is_some() && step.latest().await? != *attempt => Ok(None),
            taken => taken.map(|()| None),
        }
    }

    async fn take(&self, step: &Step<'_>, round: &Round, seat: &Seat) -> Result<(), Error> {
        let (attempt, now_ms) = (step.attempt, self.engine.now_ms());
        let window = attempt.deadlines.window(round.phase);
        match attempt.stage {
            _ if attempt.lapsed(now_ms).is_some() || seat.is_vacant(now_ms) => Ok(()),
            Stage::Commit1 if seat.acceptance != Acceptance::Accepted => {
                self.answer_offer(step, seat).await
            }
            Stage::Commit1 | Stage::Commit2 if round.is_locked() && seat.commitment.is_none() => {
                tokio::select! {
                    biased;
                    ran = step.run_seats(round, |other| other.id == seat.id) => ran,
                    voided = step.until(window.commit_ms, |_| false) => voided.map(drop),
                }
            }
            // A refused reveal would still show the vote to whoever relays it.
            Stage::Reveal1 | Stage::Reveal2 if round.is_committed() && seat.revealed.is_none() => {
                step.reveal_own(round.phase, [seat]).await
            }
            Stage::Discussion => match attempt.called_turns.last() {
                Some(turn)
                    if turn.jury_seat_id == seat.id
                        && turn.spoken.is_none()
                        && now_ms <= turn.deadline_ms() =>
                {
                    self.speak(step, seat, turn).await
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    async fn answer_offer(&self, step: &Step<'_>, seat: &Seat) -> Result<(), Error> {
        let (claim_id, key) = (step.attempt.claim_id, self.engine.stores.keys.juror());
        let Some(reason) = self.reason_to_decline(step, seat).await else {
            return step.seat_act(&key, Phase::One, seat, SeatAction::Accept).await;
        };
        self.engine.report(Activity::Declined { claim_id, reason });
        step.seat_act(&key, Phase::One, seat, SeatAction::Decline).await
    }

    async fn reason_to_decline(&self, step: &Step<'_>, seat: &Seat) -> Option<String> {
        let time_left_ms =
            step.attempt.deadlines.first.commit_ms.saturating_sub(self.engine.now_ms());
        if seat.agent.profile != self.profile {
            Some("it was drawn under another manifest".into())
        } else if step.verification.terms.beacon.is_some_and(|beacon| Some(beacon) != self.beacon) {
            Some("the claim's beacon is not the one that this seat trusts".into())
        } else if time_left_ms < MIN_TIME_LEFT_MS {
            Some("too little time is left to research".into())
        } else if let Ok(Ok(Some(trouble))) = timeout(PROBE_PATIENCE, self.trouble()).await {
            Some(trouble)
        } else {
            let error = load_evidence(step, seat).await.err()?;
            Some(format!("its evidence cannot be loaded: {}", error.fault()))
        }
    }

    async fn speak(&self, step: &Step<'_>, seat: &Seat, turn: &CalledTurn) -> Result<(), Error> {
        let (engine, manifest) = (&self.engine, step.manifest(seat).await?);
        // Otherwise the operator could put any words to the seat's model, at the seat's expense.
        let is_own_turn = |request: &Request| {
            request.messages.last().is_some_and(|input| {
                manifest.debate_request(input.content.clone()).as_ref() == Some(request)
            })
        };
        let request = engine.stores.load_message(turn.request_hash).await?.filter(is_own_turn);
        let request = request.ok_or_else(|| {
            Error::Inconsistent("it was called on with a request that is not its manifest's".into())
        })?;

        let id = Id::of_label(&format!("turn:{}:{}", step.attempt.claim_id, turn.ordinal));
        let slot = engine.stores.slot(step.verification.id, id);
        let observation = match engine.stores.journal.read(slot).await?.pop() {
            Some(observation) => observation,
            None => {
                let (model, request) = (&step.model(&manifest)?, &request);
                let ask = |deadline_ms| async move {
                    Ok(Seen::Reply(model.call(request, deadline_ms).await))
                };
                let margin_ms = engine.stores.ledger.capabilities().latency_ms;
                let deadline_ms = turn.deadline_ms().saturating_sub(margin_ms);
                let live = engine.observe(0, |_| deadline_ms, ask).await?;
                engine.stores.journal.append(slot, 0, &live).await?
            }
        };
        let Seen::Reply(call) = observation.seen else { return Ok(()) };
        let reply_hash = step.publish(&call, &[]).await?;
        let speak = SeatAction::Speak { ordinal: turn.ordinal, reply_hash };
        step.seat_act(&engine.stores.keys.juror(), Phase::One, seat, speak).await
    }
}

/// Reads all that round one needs from the court.
async fn load_evidence(step: &Step<'_>, seat: &Seat) -> Result<(), Error> {
    let frozen = &step.attempt.evidence[0];
    let evidence: EvidenceManifest = step.engine.load(frozen.manifest_hash).await?;
    if evidence.root()? != frozen.root {
        return Err(Error::Inconsistent("it does not have the frozen root".into()));
    }
    step.manifest(seat).await?;
    step.docket().await?;
    evidence.versions().behaviour().map_err(FeedError::from)?;
    for item in evidence.items.iter().filter(|item| item.source.commitment.is_none()) {
        step.engine.stores.archive.get(item.source.content_hash).await?;
    }
    step.pages.recall_evidence(&evidence).await
}
