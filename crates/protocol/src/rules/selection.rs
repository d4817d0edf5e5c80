//! From frozen evidence to five offered seats, on the ledger's seed or on a beacon's.

use std::sync::Arc;

use super::{Acceptance, Agent, Attempt, Event, Refusal, Stage, attempt::Act, draw, require};
use crate::{
    Hash,
    beacon::{Beacon, RoundSignature},
    vote::Phase,
};

/// Covers a ledger's clock that is a little behind the beacon's.
const BEACON_LEAD_MS: u64 = 3_000;
/// Far shorter than unstaking takes, so that every seat on a fixed roster still has its bond.
const SCHEDULE_LIFETIME_MS: u64 = 3_600_000;

/// A roster, fixed before anyone could know the seed that will draw from it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Schedule {
    pub source: SeedSource,
    pub at_ms: u64,
    pub registry_head: Hash,
    eligible: Arc<[Agent]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SeedSource {
    BeaconRound(u64),
    Rolled(Hash),
}

impl Schedule {
    pub fn beacon_round(&self) -> Option<u64> {
        match self.source {
            SeedSource::BeaconRound(round) => Some(round),
            SeedSource::Rolled(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Committee {
    pub seed: Hash,
    pub registry_head: Hash,
    /// Those not yet seated.
    pub reserves: Vec<Agent>,
    /// Those whom reserves replaced.
    pub vacated: Vec<Agent>,
}

impl Attempt {
    pub(super) fn draw(
        &mut self,
        seed: Hash,
        registry_head: Hash,
        eligible: &[Agent],
        act: &mut Act,
    ) -> Result<(), Refusal> {
        self.awaits_draw(act.now_ms)?;
        let draw = draw::draw(seed, eligible)?;
        self.committee = Some(Committee {
            seed,
            registry_head,
            reserves: draw.reserves.into_iter().cloned().collect(),
            vacated: Vec::new(),
        });
        self.open_round(
            Phase::One,
            draw.jury.into_iter().cloned().collect(),
            self.offer(act.now_ms),
            act,
        );
        Ok(())
    }

    pub(super) fn schedule_draw(
        &mut self,
        beacon: &Beacon,
        registry_head: Hash,
        eligible: Vec<Agent>,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        let round = beacon.round_after(act.now_ms.saturating_add(BEACON_LEAD_MS));
        self.fix_roster(SeedSource::BeaconRound(round), registry_head, eligible, act.now_ms)?;
        act.events.push(Event::DrawScheduled { attempt_id: self.attempt_id, round });
        Ok(())
    }

    pub(super) fn roll(
        &mut self,
        seed: Hash,
        registry_head: Hash,
        eligible: Vec<Agent>,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        self.fix_roster(SeedSource::Rolled(seed), registry_head, eligible, act.now_ms)?;
        act.events.push(Event::SeedRolled { attempt_id: self.attempt_id, seed });
        Ok(())
    }

    pub(super) fn draw_from_roll(&mut self, act: &mut Act) -> Result<(), Refusal> {
        self.awaits_draw(act.now_ms)?;
        let Some(Schedule { source: SeedSource::Rolled(seed), registry_head, eligible, .. }) =
            self.schedule.clone()
        else {
            return Err(Refusal::WrongStage);
        };
        self.draw(seed, registry_head, &eligible, act)
    }

    fn fix_roster(
        &mut self,
        source: SeedSource,
        registry_head: Hash,
        eligible: Vec<Agent>,
        at_ms: u64,
    ) -> Result<(), Refusal> {
        self.awaits_draw(at_ms)?;
        require(self.schedule.is_none(), Refusal::AlreadyExists)?;
        // Whether a jury exists does not depend on the seed.
        draw::draw(Hash::ZERO, &eligible)?;
        self.schedule = Some(Schedule { source, at_ms, registry_head, eligible: eligible.into() });
        Ok(())
    }

    pub(super) fn draw_from_beacon(
        &mut self,
        beacon: &Beacon,
        signature: &RoundSignature,
        act: &mut Act,
    ) -> Result<(), Refusal> {
        self.awaits_draw(act.now_ms)?;
        let Some(Schedule {
            source: SeedSource::BeaconRound(round), registry_head, eligible, ..
        }) = self.schedule.clone()
        else {
            return Err(Refusal::WrongStage);
        };
        // A ledger whose clock lags could have seen the round before it fixed the roster.
        require(act.now_ms >= beacon.time_of(round), Refusal::TooEarly)?;
        require(beacon.signed(round, signature), Refusal::BadBeaconSignature)?;
        self.draw(signature.seed(self.attempt_id), registry_head, &eligible, act)
    }

    /// The last instant for the first freeze and the draw.
    pub fn draw_deadline_ms(&self) -> u64 {
        let scheduled_at_ms = self.schedule.as_ref().map_or(u64::MAX, |schedule| schedule.at_ms);
        self.deadlines.first.commit_ms.min(scheduled_at_ms.saturating_add(SCHEDULE_LIFETIME_MS))
    }

    pub(super) fn offer(&self, now_ms: u64) -> Acceptance {
        Acceptance::Offered {
            until_ms: now_ms.saturating_add(self.acceptance_ms).min(self.deadlines.first.commit_ms),
        }
    }

    fn awaits_draw(&self, now_ms: u64) -> Result<(), Refusal> {
        require(self.stage == Stage::ReviewRequested, Refusal::WrongStage)?;
        require(!self.evidence.is_empty(), Refusal::NoEvidence)?;
        require(now_ms <= self.draw_deadline_ms(), Refusal::TooLate)
    }
}
