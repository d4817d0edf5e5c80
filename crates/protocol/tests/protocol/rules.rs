mod roll;

use openverdict_protocol::{
    Hash, Id, RunKey, SecretKey,
    juror::{FailureStatus, Role},
    rules::{draw::Infeasible, *},
    vote::{
        self,
        Outcome::{self, No, Yes},
        Phase, Vote, VotePreimage,
    },
};

const LEDGER: Id = Id([1; 32]);
const OPERATOR: u8 = 100;
const CREATOR: u8 = 101;
const STRANGER: u8 = 102;

fn key(n: u8) -> SecretKey {
    SecretKey::from_seed([n; 32])
}

fn agent(n: u8) -> NewAgent {
    let family = format!("family-{}", n / 3);
    let role = Role::ALL[usize::from(n % 3)];
    NewAgent {
        owner: key(n).public(),
        manifest_hash: Hash([n; 32]),
        model_id: family.clone(),
        family,
        role,
        independent: false,
    }
}

fn change(
    registry: Option<&Registry>,
    signer: u8,
    change: RegistryChange,
) -> Result<Registry, Refusal> {
    let command =
        Command::Registry { sequence: registry.map_or(0, |registry| registry.sequence), change };
    Ok(Registry::apply(registry, &Signed::new(&key(signer), LEDGER, 0, command), LEDGER, 0)?.0)
}

fn enrolled(add: Vec<NewAgent>) -> Result<Registry, Refusal> {
    let founded =
        change(None, OPERATOR, RegistryChange::Found { operator: key(OPERATOR).public() })?;
    change(Some(&founded), OPERATOR, RegistryChange::Enroll { add, retire: Vec::new() })
}

fn terms() -> Terms {
    Terms {
        content_hash: Hash::ZERO,
        submission_hash: Hash::ZERO,
        evidence_cutoff_ms: 0,
        not_before_ms: None,
        min_sites: 2,
        search_provider: "corpus".into(),
        ladder: Ladder::STANDARD,
        budget: Default::default(),
        optimistic: None,
        beacon: None,
        draws_from_beacon: false,
        acceptance_ms: None,
        quilt: None,
        options: None,
        deadline_ms: None,
        appeal_window_ms: None,
        statement_hash: None,
    }
}

#[derive(Clone)]
struct Court {
    registry: Registry,
    state: Option<Verification>,
    now_ms: u64,
    seed: Option<Hash>,
}

impl Court {
    fn open(creator: u8, terms: Terms) -> Result<Self, Refusal> {
        let registry = enrolled((0..15).map(agent).collect())?;
        let mut court = Self { registry, state: None, now_ms: 0, seed: Some(Hash::ZERO) };
        court.submit(&Signed::new(
            &key(creator),
            LEDGER,
            0,
            Command::Open { nonce: Hash::ZERO, terms },
        ))?;
        Ok(court)
    }

    fn drawn() -> Self {
        let mut court = Self::open(CREATOR, terms()).unwrap();
        court.freeze(Phase::One).unwrap();
        court.act(STRANGER, ClaimAction::Draw).unwrap();
        court
    }

    fn locked() -> Self {
        let mut court = Self::drawn();
        (0..5).for_each(|seat| court.own(seat, SeatAction::Accept).unwrap());
        court
    }

    fn committed(votes: [Outcome; 5]) -> Self {
        let mut court = Self::locked();
        (0..5).for_each(|seat| court.commit(seat, votes[seat]).unwrap());
        court
    }

    fn submit(&mut self, signed: &Signed) -> Result<(), Refusal> {
        let context = Context {
            ledger: LEDGER.into(),
            now_ms: self.now_ms,
            chain_head: Hash::ZERO,
            registry: Some((&self.registry, Hash::ZERO)),
            seed: self.seed,
            same_content_claims: Some(1),
        };
        self.state = Some(Verification::apply(self.state.as_ref(), signed, &context)?.0);
        Ok(())
    }

    fn attempt(&self) -> &Attempt {
        self.state.as_ref().unwrap().attempt()
    }

    fn command(&self, action: ClaimAction) -> Command {
        Command::Claim {
            verification_id: self.state.as_ref().unwrap().id,
            attempt_id: self.attempt().attempt_id,
            action,
        }
    }

    fn act(&mut self, signer: u8, action: ClaimAction) -> Result<(), Refusal> {
        self.submit(&Signed::new(&key(signer), LEDGER, self.now_ms, self.command(action)))
    }

    fn freeze(&mut self, phase: Phase) -> Result<(), Refusal> {
        self.act(
            OPERATOR,
            ClaimAction::FreezeEvidence {
                phase,
                root: Hash::ZERO,
                manifest_hash: Hash::ZERO,
                source_count: 1,
            },
        )
    }

    fn round(&self) -> &Round {
        self.attempt().rounds.last().unwrap()
    }

    fn seat(&mut self, signer: u8, seat: usize, action: SeatAction) -> Result<(), Refusal> {
        self.act(
            signer,
            ClaimAction::Seat {
                jury_seat_id: self.round().seats[seat].id,
                phase: self.round().phase,
                action,
            },
        )
    }

    fn own(&mut self, seat: usize, action: SeatAction) -> Result<(), Refusal> {
        self.seat(self.round().seats[seat].agent.profile.manifest_hash.0[0], seat, action)
    }

    fn commit(&mut self, index: usize, outcome: Outcome) -> Result<(), Refusal> {
        self.seat(
            OPERATOR,
            index,
            SeatAction::Approve { run_hash: Hash::ZERO, sealed_hash: Hash::ZERO },
        )?;
        let seat = &self.round().seats[index];
        let preimage = VotePreimage {
            attempt_id: self.attempt().attempt_id,
            agent_profile_id: seat.agent.agent_profile_id,
            jury_seat_id: seat.id,
            phase: self.round().phase,
            vote: Vote { outcome, confidence_bps: 9_000 },
            evidence_root: Hash::ZERO,
            output_hash: Hash::ZERO,
            run_hash: Hash::ZERO,
            salt: &vote::salt(&RunKey([7; 32])).0,
        };
        self.own(index, SeatAction::Commit { commitment: preimage.commitment(), escrow: None })
    }

    fn reveal(&mut self, seat: usize, outcome: Outcome) -> Result<(), Refusal> {
        let vote = Vote { outcome, confidence_bps: 9_000 };
        self.seat(
            STRANGER,
            seat,
            SeatAction::Reveal { vote, output_hash: Hash::ZERO, run_key: RunKey([7; 32]) },
        )
    }

    fn lapse_at(&mut self, now_ms: u64) -> Result<VoidReason, Refusal> {
        self.now_ms = now_ms;
        self.act(STRANGER, ClaimAction::Lapse)?;
        Ok(self.attempt().void.unwrap().reason)
    }
}

#[test]
fn a_signature_binds_the_ledger_the_expiry_and_the_action() {
    let mut court = Court::drawn();
    court.now_ms = 10;
    let sign = |ledger, expiry| {
        Signed::new(&key(STRANGER), ledger, expiry, court.command(ClaimAction::Lapse))
    };
    let mut altered = sign(LEDGER, 10);
    altered.message.command = court.command(ClaimAction::Finalize);
    for (signed, refusal) in [
        (sign(Id([2; 32]), 10), Refusal::WrongLedger),
        (sign(LEDGER, 9), Refusal::Expired),
        (sign(LEDGER, u64::MAX), Refusal::TimeOutOfRange),
        (altered, Refusal::BadSignature),
    ] {
        assert_eq!(court.clone().submit(&signed), Err(refusal));
    }
}

#[test]
fn only_the_admin_enrolls_and_only_seats_that_can_be_drawn() {
    let registry = enrolled((0..9).map(agent).collect()).unwrap();
    let add = |signer, seat| {
        change(
            Some(&registry),
            signer,
            RegistryChange::Enroll { add: vec![seat], retire: Vec::new() },
        )
    };
    assert!(add(OPERATOR, agent(9)).is_ok());
    assert_eq!(add(STRANGER, agent(9)), Err(Refusal::WrongSigner));
    assert_eq!(
        add(OPERATOR, NewAgent { model_id: "FAMILY-0".into(), ..agent(9) }),
        Err(Refusal::InvalidAgent)
    );
    assert_eq!(enrolled((0..6).map(agent).collect()), Err(Infeasible::TooFewFamilies(2).into()));
}

#[test]
fn the_roster_holds_256_seats() {
    let seat = |n: u32| NewAgent {
        owner: openverdict_protocol::PublicKey(Hash::of(n.to_le_bytes()).0),
        ..agent((n % 9) as u8)
    };
    assert_eq!(enrolled((0..256).map(seat).collect()).unwrap().roster.len(), 256);
}

#[test]
fn the_ladder_must_rise_and_end_within_thirty_days() {
    let open = |ladder| Court::open(CREATOR, Terms { ladder, ..terms() }).err();
    let standard = Ladder::STANDARD;
    assert_eq!(
        open(Ladder { discussion_ms: standard.first.grace_ms, ..standard }),
        Some(Refusal::InvalidLadder)
    );
    let second = Window { grace_ms: 31 * 86_400_000, ..standard.second };
    assert_eq!(open(Ladder { second, ..standard }), Some(Refusal::InvalidLadder));
}

#[test]
fn a_claim_is_held_until_its_not_before() {
    let mut court =
        Court::open(CREATOR, Terms { not_before_ms: Some(5_000_000), ..terms() }).unwrap();
    assert_eq!(court.freeze(Phase::One), Err(Refusal::TooEarly));
    assert_eq!(court.act(STRANGER, ClaimAction::Draw), Err(Refusal::NoEvidence));
    court.now_ms = 5_000_000;
    assert_eq!(court.freeze(Phase::One), Ok(()));
    assert_eq!(court.freeze(Phase::One), Err(Refusal::AlreadyFrozen));
}

#[test]
fn a_creator_never_sits_on_its_own_jury() {
    let drawn = Court::drawn().round().seats[0].agent.profile.clone();
    let mut court = Court::open(drawn.manifest_hash.0[0], terms()).unwrap();
    court.freeze(Phase::One).unwrap();
    court.act(STRANGER, ClaimAction::Draw).unwrap();
    let reserves = &court.attempt().committee.as_ref().unwrap().reserves;
    assert!(
        court
            .round()
            .seats
            .iter()
            .map(|seat| &seat.agent)
            .chain(reserves)
            .all(|agent| agent.profile != drawn)
    );
}

#[test]
fn reserves_replace_declining_and_silent_seats_until_none_is_left() {
    let mut court = Court::drawn();
    assert_eq!(court.seat(STRANGER, 0, SeatAction::Decline), Err(Refusal::WrongSigner));
    assert_eq!(court.seat(STRANGER, 0, SeatAction::Replace), Err(Refusal::SeatNotVacant));
    assert_eq!(court.commit(0, Yes), Err(Refusal::CommitteeNotLocked));
    let declined = court.round().seats[0].id;
    court.own(0, SeatAction::Decline).unwrap();
    court.seat(STRANGER, 0, SeatAction::Replace).unwrap();
    assert_ne!(court.round().seats[0].id, declined);

    court.now_ms = 20_001;
    assert_eq!(court.own(1, SeatAction::Accept), Err(Refusal::TooLate));
    let replaced =
        (0..5).filter(|&seat| court.seat(STRANGER, seat, SeatAction::Replace).is_ok()).count();
    assert_eq!(replaced, 1);
    assert_eq!(court.lapse_at(20_001), Ok(VoidReason::MissingCommittee));
}

#[test]
fn nothing_is_revealed_before_five_commits_and_no_vote_changes() {
    let mut court = Court::locked();
    assert_eq!(
        court.own(0, SeatAction::Commit { commitment: Hash::ZERO, escrow: None }),
        Err(Refusal::RunNotApproved)
    );
    (0..4).for_each(|seat| court.commit(seat, Yes).unwrap());
    assert_eq!(
        court.own(0, SeatAction::Commit { commitment: Hash::ZERO, escrow: None }),
        Err(Refusal::AlreadyDone)
    );
    assert_eq!(court.reveal(0, Yes), Err(Refusal::CommitsOutstanding));
    assert_eq!(Court { now_ms: 600_001, ..court.clone() }.commit(4, Yes), Err(Refusal::TooLate));
    assert_eq!(court.clone().lapse_at(600_001), Ok(VoidReason::MissingCommit));
    court.now_ms = 600_000;
    court.commit(4, Yes).unwrap();
    assert_eq!(court.reveal(0, No), Err(Refusal::CommitmentMismatch));
    assert_eq!(court.reveal(0, Yes), Ok(()));
    assert_eq!(court.reveal(0, Yes), Err(Refusal::AlreadyDone));
}

#[test]
fn a_missing_reveal_voids_only_after_the_grace_period() {
    let mut court = Court::committed([Yes; 5]);
    (0..4).for_each(|seat| court.reveal(seat, Yes).unwrap());
    assert_eq!(court.act(STRANGER, ClaimAction::Finalize), Err(Refusal::RevealsOutstanding));
    let fail = SeatAction::Fail { status: FailureStatus::Timeout, record_hash: Hash::ZERO };
    assert_eq!(court.seat(OPERATOR, 4, fail), Err(Refusal::WrongStage));
    assert_eq!(court.clone().lapse_at(780_001), Ok(VoidReason::MissingReveal));
    assert_eq!(court.lapse_at(780_000), Err(Refusal::NotLapsed));
    court.reveal(4, Yes).unwrap();
    assert!(court.round().seats[4].revealed.unwrap().late);

    assert_eq!(court.freeze(Phase::Two), Err(Refusal::RoundSettled));
    assert_eq!(court.lapse_at(u32::MAX.into()), Err(Refusal::NotLapsed));
    court.act(STRANGER, ClaimAction::Finalize).unwrap();
    assert_eq!(court.act(STRANGER, ClaimAction::Finalize), Err(Refusal::Concluded));
}

#[test]
fn a_split_round_must_go_to_the_table() {
    let votes = [Yes, Yes, Yes, No, No];
    let mut court = Court::committed(votes);
    (0..5).for_each(|seat| court.reveal(seat, votes[seat]).unwrap());
    assert_eq!(court.act(STRANGER, ClaimAction::Finalize), Err(Refusal::NoFirstRoundQuorum));
    assert_eq!(court.clone().lapse_at(1_560_001), Ok(VoidReason::MissingEvidence));
    court.freeze(Phase::Two).unwrap();
    assert!(court.round().is_locked());
    assert_eq!(court.attempt().stage, Stage::Commit2);
}

#[test]
fn a_verification_has_three_attempts_and_anyone_can_end_it() {
    let mut court = Court::drawn();
    assert_eq!(court.act(OPERATOR, ClaimAction::Relaunch), Err(Refusal::WrongStage));
    let stale = court.command(ClaimAction::Draw);
    court.lapse_at(1_000_000).unwrap();
    assert_eq!(court.lapse_at(1_000_000), Err(Refusal::NotLapsed));
    assert_eq!(court.act(STRANGER, ClaimAction::Relaunch), Err(Refusal::WrongSigner));
    assert_eq!(court.act(STRANGER, ClaimAction::GiveUp), Err(Refusal::TooEarly));

    let mut waited = Court { now_ms: 1_000_001 + RELAUNCH_WINDOW_MS, ..court.clone() };
    assert_eq!(waited.act(OPERATOR, ClaimAction::Relaunch), Err(Refusal::TooLate));
    waited.act(STRANGER, ClaimAction::GiveUp).unwrap();
    assert_eq!(
        waited.state.unwrap().conclusion,
        Some(Conclusion::GaveUp(GiveUpReason::WeatherTimeout))
    );

    for attempt in [2, 3] {
        court.act(OPERATOR, ClaimAction::Relaunch).unwrap();
        let replayed = Signed::new(&key(STRANGER), LEDGER, court.now_ms, stale.clone());
        assert_eq!(court.submit(&replayed), Err(Refusal::UnknownClaim));
        assert_eq!(court.lapse_at(attempt * 1_000_000), Ok(VoidReason::MissingEvidence));
    }
    assert_eq!(court.act(OPERATOR, ClaimAction::Relaunch), Err(Refusal::AttemptsExhausted));
    court.act(STRANGER, ClaimAction::GiveUp).unwrap();
    assert_eq!(
        court.state.unwrap().conclusion,
        Some(Conclusion::GaveUp(GiveUpReason::AttemptsExhausted))
    );
}
