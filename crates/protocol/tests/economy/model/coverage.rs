//! What the random commands reached, so that the test cannot pass by doing nothing.

use std::{collections::BTreeMap, fmt};

use openverdict_protocol::rules::*;

use crate::ledger::Answer;

const REFUSALS: &str = "UnknownVersion WrongLedger Expired BadSignature WrongSigner TimeOutOfRange \
    StaleSequence AlreadyExists NoJury UnknownClaim Concluded WrongStage TooEarly TooLate \
    AlreadyFrozen UnknownSeat AlreadyDone SeatNotVacant NoReserveFits CommitteeNotLocked \
    RunNotApproved CommitsOutstanding InvalidConfidence CommitmentMismatch RevealsOutstanding \
    NoFirstRoundQuorum NotLapsed AttemptsExhausted InsufficientFunds AmountTooLarge ZeroAmount \
    StaleNonce UnknownTicket BondTooSmall BondMismatch InvalidWindow InvalidObjection OwnProposal \
    AlreadyChallenged UnderWay StakeTooSmall ModelNotListed NotAdmitted NotUnstaking SeatOnDuty \
    FeeTooHigh Paused WrongSeedSource BadBeaconSignature InvalidEscrow NotIndependent NotItsTurn \
    PoolFull Premature";
const DEEDS: &str = "Withdrawn Reclaimed Slashed Replaced Spoken BeaconDraw Joined Left RewardShared SlashShared \
    TooEarly Reheard Rejected";

#[derive(Default)]
pub(super) struct Coverage {
    commands: usize,
    accepted: usize,
    claims: usize,
    drains: usize,
    drain_commands: usize,
    /// Drains add nothing to it.
    seen: BTreeMap<String, usize>,
}

impl Coverage {
    pub(super) fn command(&mut self, answer: &Answer) {
        self.commands += 1;
        match answer {
            Ok(events) => {
                self.accepted += 1;
                events.iter().for_each(|event| self.event(event));
            }
            Err(Refusal::NoJury(_)) => self.see("refusal", "NoJury"),
            Err(refusal) => self.see("refusal", format!("{refusal:?}")),
        }
    }

    pub(super) fn claim(&mut self, claim: &Verification) {
        self.claims += 1;
        let drew_from_beacon = |it: &Attempt| it.schedule.is_some() && it.committee.is_some();
        if claim.attempts.iter().any(drew_from_beacon) {
            self.see("deed", "BeaconDraw");
        }
    }

    pub(super) fn pools(&mut self, bank: &Bank) {
        if bank.seats.values().flat_map(|seat| &seat.pool.backers).any(|it| it.bond < it.amount) {
            self.see("deed", "SlashShared");
        }
        let is_backers = |ticket: &Payout| {
            ticket
                .agent_profile_id
                .is_some_and(|id| bank.seats[&id].pool.backer(ticket.recipient).is_some())
        };
        if bank.tickets.values().any(is_backers) {
            self.see("deed", "RewardShared");
        }
    }

    pub(super) fn drain(&mut self, commands: usize) {
        self.drains += 1;
        self.drain_commands += commands;
    }

    pub(super) fn missing(&self) -> Vec<String> {
        let mut wanted = vec!["end CANCELLED".to_string()];
        wanted.extend(REFUSALS.split_whitespace().map(|name| format!("refusal {name}")));
        wanted.extend(DEEDS.split_whitespace().map(|name| format!("deed {name}")));
        wanted.extend(PayoutReason::ALL.iter().map(|reason| format!("payout {reason}")));
        wanted.extend(Conduct::ALL.iter().map(|conduct| format!("conduct {conduct}")));
        wanted.extend(GiveUpReason::ALL.iter().map(|reason| format!("end {reason}")));
        for result in ["YES", "NO", "UNRESOLVED", "ANSWERED"] {
            wanted.extend((0..=2).map(|rounds| format!("end {result} after {rounds} rounds")));
        }
        wanted.retain(|name| !self.seen.contains_key(name));
        wanted
    }

    fn event(&mut self, event: &Event) {
        match event {
            Event::PayoutTicketCreated(ticket) => self.see("payout", ticket.reason),
            Event::JuryDischarged { seats, .. } => {
                seats.iter().for_each(|seat| self.see("conduct", seat.conduct));
                seats
                    .iter()
                    .filter(|seat| seat.slashed > 0)
                    .for_each(|_| self.see("deed", "Slashed"));
            }
            Event::ClaimFinalized(it) | Event::ClaimUnresolved(it) => {
                let rounds = it.final_phase.map_or(0, u8::from);
                self.see("end", format!("{} after {rounds} rounds", it.result));
            }
            Event::VerificationGaveUp { reason, .. } => self.see("end", reason),
            Event::ClaimCancelled { .. } => self.see("end", "CANCELLED"),
            Event::PayoutWithdrawn { .. } => self.see("deed", "Withdrawn"),
            Event::Unstaked { .. } => self.see("deed", "Reclaimed"),
            Event::SeatReplaced { .. } => self.see("deed", "Replaced"),
            Event::ClaimTooEarly { .. } => self.see("deed", "TooEarly"),
            Event::RehearingAsked { .. } => self.see("deed", "Reheard"),
            Event::VerificationVoided { void, .. } if void.reason == VoidReason::InvalidRun => {
                self.see("deed", "Rejected")
            }
            Event::PoolJoined { .. } => self.see("deed", "Joined"),
            Event::PoolLeft { .. } => self.see("deed", "Left"),
            Event::TurnSpoken { .. } => self.see("deed", "Spoken"),
            _ => {}
        }
    }

    fn see(&mut self, kind: &str, name: impl fmt::Display) {
        *self.seen.entry(format!("{kind} {name}")).or_default() += 1;
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { commands, accepted, claims, drains, drain_commands, seen } = self;
        seen.iter().try_for_each(|(name, count)| writeln!(f, "{count:>7} {name}"))?;
        write!(f, "{commands} commands, {accepted} accepted, {claims} claims, ")?;
        write!(f, "{drains} drains of {drain_commands} further accepted commands")
    }
}
