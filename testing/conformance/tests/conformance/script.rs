//! Short ways to write a trace by hand. A seat is known by its place, 0 to 4.
//!
//! A script names the refusal that it expects of the Rust rules, so that it cannot drift from the
//! case that it is there for.

use openverdict_protocol::{
    Hash, Id,
    beacon::Escrow,
    rules::*,
    vote::{Outcome, Phase},
};

use crate::{cast::*, ledger::LEDGER, relay::Relay, trace::Trace};

/// A command without its sequence, nonce or ids.
pub(crate) trait Intent {
    fn command(self, trace: &Trace, signer: u8) -> Command;
}

impl Intent for Command {
    fn command(self, _: &Trace, _: u8) -> Command {
        self
    }
}

impl Intent for RegistryChange {
    fn command(self, trace: &Trace, _: u8) -> Command {
        let sequence = trace.court.registry().map_or(0, |registry| registry.sequence);
        Command::Registry { sequence, change: self }
    }
}

impl Intent for BankAction {
    fn command(self, trace: &Trace, signer: u8) -> Command {
        Command::Bank { nonce: trace.court.bank().account(address(signer)).nonce, action: self }
    }
}

impl Intent for Terms {
    fn command(self, trace: &Trace, _: u8) -> Command {
        let nonce = Hash::of(format!("{} {}", trace.name, trace.steps.len()));
        Command::Open { nonce, terms: self }
    }
}

impl Intent for ClaimAction {
    fn command(self, trace: &Trace, _: u8) -> Command {
        let (verification_id, attempt_id) = (trace.claim().id, trace.attempt().attempt_id);
        Command::Claim { verification_id, attempt_id, action: self }
    }
}

impl Intent for (usize, SeatAction) {
    fn command(self, trace: &Trace, signer: u8) -> Command {
        let (jury_seat_id, phase) = (trace.seat(self.0).id, trace.round().phase);
        ClaimAction::Seat { jury_seat_id, phase, action: self.1 }.command(trace, signer)
    }
}

impl Trace {
    pub(crate) fn founded(name: &str) -> Self {
        let mut trace = Self::new(name);
        trace.does(ADMIN, RegistryChange::Found { operator: address(OPERATOR) });
        trace
    }

    pub(crate) fn enrolled(name: &str, seats: impl IntoIterator<Item = NewAgent>) -> Self {
        let mut trace = Self::founded(name);
        trace.does(ADMIN, enroll(seats));
        trace
    }

    /// With the enrolled seats of the cast.
    pub(crate) fn seated(name: &str) -> Self {
        Self::enrolled(name, (0..ENROLLED).map(|n| profile(n, false)))
    }

    /// The one that was opened last.
    pub(crate) fn claim(&self) -> &Verification {
        self.verification(self.latest_claim.unwrap()).unwrap()
    }

    pub(crate) fn attempt(&self) -> &Attempt {
        self.claim().attempt()
    }

    pub(crate) fn round(&self) -> &Round {
        self.attempt().rounds.last().unwrap()
    }

    pub(crate) fn seat(&self, place: usize) -> &Seat {
        &self.round().seats[place]
    }

    pub(crate) fn owner(&self, place: usize) -> u8 {
        holder(self.seat(place).agent.profile.owner)
    }

    pub(crate) fn sign(&self, signer: u8, intent: impl Intent) -> Signed {
        Signed::new(key(signer), LEDGER, self.now_ms + 365 * DAY_MS, intent.command(self, signer))
    }

    pub(crate) fn relay(&self, signer: u8, intent: impl Intent) -> Relay {
        Relay::of(&self.sign(signer, intent), self)
    }

    #[track_caller]
    pub(crate) fn accepts(&mut self, relay: Relay) {
        let answer = self.send(relay).map_err(|code| (code, Refusal::from_code(code)));
        assert_eq!(answer, Ok(()), "in {}", self.name);
    }

    #[track_caller]
    pub(crate) fn aborts(&mut self, code: u64, relay: Relay) {
        let named = |code| (code, Refusal::from_code(code));
        assert_eq!(self.send(relay).map_err(named), Err(named(code)), "in {}", self.name);
    }

    #[track_caller]
    pub(crate) fn does(&mut self, signer: u8, intent: impl Intent) {
        self.accepts(self.relay(signer, intent));
    }

    #[track_caller]
    pub(crate) fn refuses(&mut self, refusal: Refusal, signer: u8, intent: impl Intent) {
        self.refuses_at(self.now_ms, refusal, signer, intent);
    }

    /// The trace's own clock stays.
    #[track_caller]
    pub(crate) fn refuses_at(&mut self, ms: u64, refusal: Refusal, by: u8, intent: impl Intent) {
        self.aborts(refusal.code(), Relay { now_ms: ms, ..self.relay(by, intent) });
    }

    /// It is too late a millisecond after `ms`, and is done at `ms`.
    #[track_caller]
    pub(crate) fn does_last_at(&mut self, ms: u64, signer: u8, intent: impl Intent + Clone) {
        self.refuses_at(ms + 1, Refusal::TooLate, signer, intent.clone());
        self.now_ms = ms;
        self.does(signer, intent);
    }

    /// It is too early a millisecond before `ms`, and is done at `ms`.
    #[track_caller]
    pub(crate) fn does_first_at(&mut self, ms: u64, signer: u8, intent: impl Intent + Clone) {
        self.refuses_at(ms - 1, Refusal::TooEarly, signer, intent.clone());
        self.now_ms = ms;
        self.does(signer, intent);
    }

    #[track_caller]
    pub(crate) fn lapses_after(&mut self, deadline_ms: u64, reason: VoidReason) {
        self.refuses_at(deadline_ms, Refusal::NotLapsed, STRANGER, ClaimAction::Lapse);
        self.now_ms = deadline_ms + 1;
        self.does(STRANGER, ClaimAction::Lapse);
        assert_eq!(self.attempt().void.unwrap().reason, reason);
    }

    pub(crate) fn stake(&mut self, profile: NewAgent, staker: u8, amount: u64) -> Id {
        let manifest_hash = profile.manifest_hash;
        self.does(ADMIN, admit(profile, staker));
        self.does(staker, RegistryChange::Stake { manifest_hash, amount });
        self.court.registry().unwrap().roster.last().unwrap().agent_profile_id
    }

    pub(crate) fn draw(&mut self) {
        self.draw_so(|_| true);
    }

    /// Freezes the evidence, and draws on the first seed that gives the jury wanted.
    #[track_caller]
    pub(crate) fn draw_so(&mut self, is_wanted: impl Fn(&draw::Draw) -> bool) {
        let eligible = self.claim().eligible(self.court.registry().unwrap());
        let mut seeds = (0..10_000).map(|n| Hash::of(format!("{} {n}", self.attempt().attempt_id)));
        let seed = seeds.find(|seed| is_wanted(&draw::draw(*seed, &eligible).unwrap()));
        self.draw_on(seed.expect("some seed gives that jury"));
    }

    pub(crate) fn draw_on(&mut self, seed: Hash) {
        self.does(OPERATOR, freeze(Phase::One));
        self.accepts(Relay { seed: Some(seed), ..self.relay(STRANGER, ClaimAction::Roll) });
        self.does(STRANGER, ClaimAction::DrawFromRoll);
    }

    pub(crate) fn lock(&mut self) {
        for place in 0..5 {
            if self.seat(place).acceptance != Acceptance::Accepted {
                self.does(self.owner(place), (place, SeatAction::Accept));
            }
        }
    }

    pub(crate) fn approve(&mut self, place: usize) {
        let hash = |name| Hash::of(format!("{name} {}", self.seat(place).id));
        let approve = SeatAction::Approve { run_hash: hash("run"), sealed_hash: hash("sealed") };
        self.does(runner(self.seat(place)), (place, approve));
    }

    pub(crate) fn commitment(
        &self,
        place: usize,
        vote: Outcome,
        escrow: Option<Escrow>,
    ) -> Command {
        let action = commit(self.attempt(), self.seat(place), vote, escrow);
        (place, action).command(self, self.owner(place))
    }

    pub(crate) fn commit(&mut self, place: usize, vote: Outcome) {
        self.approve(place);
        let escrow = self.claim().terms.beacon.map(|_| Escrow::Failed);
        self.does(self.owner(place), self.commitment(place, vote, escrow));
    }

    pub(crate) fn reveal(&mut self, place: usize, vote: Outcome) {
        self.does(STRANGER, (place, reveal(self.seat(place), vote)));
    }

    pub(crate) fn vote(&mut self, votes: [Outcome; 5]) {
        self.lock();
        (0..5).for_each(|place| self.commit(place, votes[place]));
        (0..5).for_each(|place| self.reveal(place, votes[place]));
    }

    pub(crate) fn withdraw_all(&mut self) {
        for (ticket_id, ticket) in self.court.bank().tickets.clone() {
            self.does(holder(ticket.recipient), BankAction::Withdraw { ticket_id });
        }
    }
}

pub(crate) const NO_JURY: Refusal = Refusal::NoJury(draw::Infeasible::NoCombination);

pub(crate) fn enroll(seats: impl IntoIterator<Item = NewAgent>) -> RegistryChange {
    RegistryChange::Enroll { add: seats.into_iter().collect(), retire: Vec::new() }
}

pub(crate) fn retire(seats: impl IntoIterator<Item = Id>) -> RegistryChange {
    RegistryChange::Enroll { add: Vec::new(), retire: seats.into_iter().collect() }
}
