//! What an accepted command did. BCS numbers variants by position, so new ones go at the end.

use serde::{Deserialize, Serialize};

use super::{
    Admission, Agent, Certificate, GiveUpReason, Ladder, Listing, Payout, Rules, SeatConduct,
    Stage, Terms, Void,
};
use crate::{
    Hash, Id, PublicKey,
    ids::to_bcs,
    log::Quilt,
    vote::{Outcome, Phase},
};

/// The number of that later field.
const RULING_OPTION: u8 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Event {
    AgentRegistered(Agent),
    AgentRetired {
        agent_profile_id: Id,
    },
    AgentAdmitted(Admission),
    AgentStaked {
        agent_profile_id: Id,
        staker: PublicKey,
        operational_owner: PublicKey,
        amount: u64,
    },
    AgentManifestUpdated {
        agent_profile_id: Id,
        manifest_hash: Hash,
    },
    UnstakeRequested {
        agent_profile_id: Id,
        staker: PublicKey,
        available_at_ms: u64,
    },
    Unstaked {
        agent_profile_id: Id,
        staker: PublicKey,
        amount: u64,
    },
    ModelListed(Listing),
    ModelDelisted(Listing),
    TreasuryPolicySet {
        treasury: PublicKey,
        protocol_fee_bps: u16,
    },
    PauseSet {
        paused: bool,
    },
    /// The hashes of the whole registry before and after a change, so that a case can replay the
    /// last change and needs no earlier one.
    RegistryChanged {
        previous_hash: Option<Hash>,
        state_hash: Hash,
    },
    ClaimCreated {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        attempt: u8,
        creator: PublicKey,
        content_hash: Hash,
        /// An optimistic claim has none until it is challenged.
        deadlines: Option<Ladder>,
    },
    BudgetFunded {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        creator: PublicKey,
        amount: u64,
    },
    OutcomeProposed {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        proposer: PublicKey,
        outcome: Outcome,
        amount: u64,
        challenge_deadline_ms: u64,
    },
    OutcomeChallenged {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        challenger: PublicKey,
        reason_hash: Hash,
        amount: u64,
        deadlines: Ladder,
    },
    ClaimCancelled {
        #[serde(rename = "claimId")]
        attempt_id: Id,
    },
    PhaseChanged {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        previous_phase: Stage,
        new_phase: Stage,
    },
    EvidenceFrozen {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        phase: Phase,
        root: Hash,
    },
    DrawScheduled {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        round: u64,
    },
    /// Round two has the same profiles in new seats, and no seed or reserves.
    CommitteeSelected {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        phase: Phase,
        seed: Option<Hash>,
        agent_profile_ids: Vec<Id>,
        jury_seat_ids: Vec<Id>,
        reserve_profile_ids: Vec<Id>,
    },
    SeatAccepted {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
    },
    SeatDeclined {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
    },
    SeatReplaced {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        vacant_seat_id: Id,
        jury_seat_id: Id,
        agent_profile_id: Id,
    },
    RunApproved {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
        run_hash: Hash,
    },
    VoteCommitted {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
        phase: Phase,
        commitment: Hash,
    },
    VoteRevealed {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
        phase: Phase,
        outcome: Outcome,
        confidence_bps: u16,
        output_hash: Hash,
        run_hash: Hash,
    },
    TurnCalled {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
        ordinal: u32,
    },
    TurnSpoken {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        jury_seat_id: Id,
        ordinal: u32,
    },
    /// An attempt that had a jury has ended. Slashes take effect here.
    JuryDischarged {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        seats: Vec<SeatConduct>,
    },
    ClaimFinalized(Certificate),
    ClaimUnresolved(Certificate),
    VerificationVoided {
        verification_id: Id,
        attempt: u8,
        void: Void,
    },
    VerificationRelaunched {
        verification_id: Id,
        attempt: u8,
        relaunched_as: Id,
    },
    VerificationGaveUp {
        verification_id: Id,
        attempt: u8,
        reason: GiveUpReason,
    },
    PayoutTicketCreated(Payout),
    PayoutWithdrawn {
        verification_id: Id,
        ticket_id: Id,
        recipient: PublicKey,
        amount: u64,
    },
    CoinsMinted {
        recipient: PublicKey,
        amount: u64,
    },
    SeedRolled {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        seed: Hash,
    },
    /// Only on the embedded ledger.
    ClockStepped {
        from_ms: u64,
        to_ms: u64,
    },
    AdminNominated {
        nominee: PublicKey,
    },
    AdminReplaced {
        admin: PublicKey,
    },
    OperatorReplaced {
        operator: PublicKey,
    },
    StandardTermsSet {
        terms: Option<Box<Terms>>,
    },
    PoolLimitSet {
        agent_profile_id: Id,
        limit: u64,
    },
    PoolJoined {
        agent_profile_id: Id,
        staker: PublicKey,
        amount: u64,
    },
    PoolLeft {
        agent_profile_id: Id,
        staker: PublicKey,
        available_at_ms: u64,
    },
    QuiltCited {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        quilt: Quilt,
    },
    /// No outcome means that the jury found it too early.
    VerdictProvisional {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        outcome: Option<Outcome>,
        appeal_deadline_ms: u64,
    },
    VerdictAppealed {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        appellant: PublicKey,
        reason_hash: Hash,
        bond: u64,
        fee: u64,
    },
    ClaimTooEarly {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        deadline_ms: u64,
    },
    RehearingAsked {
        #[serde(rename = "claimId")]
        attempt_id: Id,
        payer: PublicKey,
        fee: u64,
    },
}

impl Event {
    /// Its position in this enum and then its fields, as the Move package hashes it. Move has no
    /// canonical JSON, and so no [`Self::RegistryChanged`].
    pub fn to_bcs(&self, rules: Rules) -> Option<Vec<u8>> {
        match self {
            Self::RegistryChanged { .. } => None,
            // BCS cannot write the flattened profile.
            Self::AgentRegistered(Agent { agent_profile_id, profile, stake }) => {
                Some(to_bcs(&(0u8, agent_profile_id, profile, stake)))
            }
            // A ruling in Move ends in a list of later fields.
            Self::ClaimFinalized(ruling) | Self::ClaimUnresolved(ruling) if rules > Rules::V1 => {
                let later = Vec::from_iter(ruling.option.map(|it| (RULING_OPTION, vec![it])));
                let mut first = self.clone();
                if let Self::ClaimFinalized(ruling) = &mut first {
                    ruling.option = None;
                }
                Some(to_bcs(&(first, later)))
            }
            _ => Some(to_bcs(self)),
        }
    }

    /// The coins that it takes from the signer of its command.
    pub fn deposit(&self) -> Option<u64> {
        match *self {
            Self::BudgetFunded { amount, .. }
            | Self::OutcomeProposed { amount, .. }
            | Self::OutcomeChallenged { amount, .. }
            | Self::AgentStaked { amount, .. }
            | Self::PoolJoined { amount, .. } => Some(amount),
            Self::VerdictAppealed { bond, fee, .. } => Some(bond.saturating_add(fee)),
            Self::RehearingAsked { fee: fee @ 1.., .. } => Some(fee),
            _ => None,
        }
    }
}
