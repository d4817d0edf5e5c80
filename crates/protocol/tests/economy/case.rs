//! One claim on a ledger, and short ways to move it along. A seat is known by its place, 0 to 4.

use openverdict_protocol::{
    Hash, Id,
    beacon::Escrow,
    rules::*,
    vote::{Outcome, Phase},
};

use crate::{cast::*, ledger::Ledger};

#[derive(Clone)]
pub(crate) struct Case {
    pub(crate) ledger: Ledger,
    pub(crate) id: Id,
}

impl Case {
    pub(crate) fn open(ledger: &Ledger, terms: Terms) -> Result<Self, Refusal> {
        Self::open_as(ledger, CREATOR, 0, terms)
    }

    pub(crate) fn open_as(
        ledger: &Ledger,
        creator: u8,
        nonce: u8,
        terms: Terms,
    ) -> Result<Self, Refusal> {
        let mut ledger = ledger.clone();
        let signed = ledger.sign(creator, Command::Open { nonce: Hash([nonce; 32]), terms });
        ledger.submit(&signed)?;
        Ok(Self { ledger, id: signed.verification_id().unwrap() })
    }

    /// The first claim whose draw is as wanted.
    pub(crate) fn drawn_so(
        ledger: &Ledger,
        terms: Terms,
        is_wanted: impl Fn(&Self) -> bool,
    ) -> Self {
        let open = |nonce| Self::open_as(ledger, CREATOR, nonce, terms.clone()).unwrap();
        (0..=255).map(|nonce| open(nonce).drawn()).find(is_wanted).unwrap()
    }

    /// A drawn jury whose seat 0 is the staker's, and that seat's profile.
    pub(crate) fn with_staked_seat(independent: bool) -> (Self, Id) {
        let mut ledger = Ledger::funded();
        let id = ledger.stake(profile(ENROLLED, independent), STAKER);
        (
            Self::drawn_so(&ledger, terms(10_000_000), |case| {
                case.at(0).agent.agent_profile_id == id
            }),
            id,
        )
    }

    pub(crate) fn claim(&self) -> &Verification {
        &self.ledger.claims[&self.id]
    }

    pub(crate) fn attempt(&self) -> &Attempt {
        self.claim().attempt()
    }

    pub(crate) fn at(&self, place: usize) -> &Seat {
        &self.attempt().rounds.last().unwrap().seats[place]
    }

    pub(crate) fn owner(&self, place: usize) -> u8 {
        holder(self.at(place).agent.profile.owner)
    }

    /// A copy, with the clock moved on.
    pub(crate) fn after(&self, ms: u64) -> Self {
        let mut later = self.clone();
        later.ledger.now_ms += ms;
        later
    }

    pub(crate) fn act(&mut self, signer: u8, action: ClaimAction) -> Result<(), Refusal> {
        self.ledger.send(signer, self.ledger.to_claim(self.id, action)).map(drop)
    }

    #[track_caller]
    pub(crate) fn then(mut self, signer: u8, action: ClaimAction) -> Self {
        self.act(signer, action).unwrap();
        self
    }

    pub(crate) fn seat(
        &mut self,
        signer: u8,
        place: usize,
        action: SeatAction,
    ) -> Result<(), Refusal> {
        let (jury_seat_id, phase) =
            (self.at(place).id, self.attempt().rounds.last().unwrap().phase);
        self.act(signer, ClaimAction::Seat { jury_seat_id, phase, action })
    }

    pub(crate) fn commit(
        &mut self,
        place: usize,
        outcome: Outcome,
        escrow: Option<Escrow>,
    ) -> Result<(), Refusal> {
        if self.at(place).approval.is_none() {
            self.seat(runner(self.at(place)), place, APPROVE)?;
        }
        self.seat(self.owner(place), place, commit(self.attempt(), self.at(place), outcome, escrow))
    }

    pub(crate) fn reveal(&mut self, place: usize, outcome: Outcome) -> Result<(), Refusal> {
        self.seat(STRANGER, place, reveal(self.at(place), outcome))
    }

    pub(crate) fn drawn(self) -> Self {
        self.then(OPERATOR, freeze(Phase::One)).then(STRANGER, ClaimAction::Draw)
    }

    pub(crate) fn locked(mut self) -> Self {
        (0..5).for_each(|place| self.seat(self.owner(place), place, SeatAction::Accept).unwrap());
        self
    }

    pub(crate) fn committed(mut self, votes: [Outcome; 5]) -> Self {
        (0..5).for_each(|place| self.commit(place, votes[place], None).unwrap());
        self
    }

    pub(crate) fn voted(self, votes: [Outcome; 5]) -> Self {
        let mut case = self.committed(votes);
        (0..5).for_each(|place| case.reveal(place, votes[place]).unwrap());
        case
    }

    /// From a drawn jury to its certificate. A split is voted twice.
    pub(crate) fn certified(self, votes: [Outcome; 5]) -> Self {
        let mut case = self.locked().voted(votes);
        if case.attempt().stage == Stage::Discussion {
            case = case.then(OPERATOR, freeze(Phase::Two)).voted(votes);
        }
        case.then(OPERATOR, ClaimAction::Finalize)
    }

    /// The reason, recipient and amount of each ticket.
    pub(crate) fn payouts(&self) -> Vec<(PayoutReason, u8, u64)> {
        self.claim().payouts.iter().map(|it| (it.reason, holder(it.recipient), it.amount)).collect()
    }
}
