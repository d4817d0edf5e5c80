//! Signed commands. Anyone may relay one: only its signer matters. The exception is one that
//! [a Sui wallet sends](Signed::by_sender).
//!
//! The signature is over the BCS of the domain string and the [`Message`]. BCS numbers variants by
//! position, so new ones go at the end.
//!
//! No command moves money twice. The bank's carry their account's nonce, the registry's its
//! sequence, and an opening a nonce that names the claim, each of whose attempts takes one bond of a kind.

use serde::{Deserialize, Serialize};

use super::{Admission, Listing, NewAgent, Objection, Refusal, Terms, require};
use crate::{
    Hash, Id, PublicKey, RunKey, SecretKey, Signature,
    beacon::{Escrow, RoundSignature},
    claim::Submission,
    ids::to_bcs,
    juror::FailureStatus,
    log::Quilt,
    time,
    vote::{Outcome, Phase, Vote},
};

const DOMAIN: &str = "OPENVERDICT_COMMAND";
/// In a message's BCS, the command follows the version, the ledger and the expiry.
const COMMAND_AT: usize = 1 + 32 + 8;
const SIGNER_AND_SIGNATURE_BYTES: usize = 32 + 64;
coded_enum!(
    /// The rules under which a command is applied. Its message names them by their code.
    Rules {
        V1 = 1 "rules-v1",
        /// Adds pools, new keys, asking in words, signed quilts, options, deadlines and appeals.
        V2 = 2 "rules-v2",
    }
);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signed {
    pub message: Message,
    pub signer: PublicKey,
    pub signature: Signature,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub version: u8,
    pub ledger: Id,
    pub expires_at_ms: u64,
    pub command: Command,
}

impl Signed {
    pub fn new(key: &SecretKey, ledger: Id, expires_at_ms: u64, command: Command) -> Self {
        let message = Message::new(ledger, expires_at_ms, command);
        Self { signature: key.sign(&message.signed_bytes()), signer: key.public(), message }
    }

    /// As the Move package takes it.
    pub fn to_bcs(&self) -> Vec<u8> {
        [self.message.to_bcs(), to_bcs(&(self.signer, self.signature))].concat()
    }

    pub fn from_bcs(bytes: &[u8]) -> Option<Self> {
        if !is_first_opening(bytes) {
            return bcs::from_bytes(bytes).ok();
        }
        let (message, rest) = bytes.split_at(bytes.len().checked_sub(SIGNER_AND_SIGNATURE_BYTES)?);
        bcs::from_bytes(&[message, &[0], rest].concat()).ok()
    }

    /// The verification that this command opens or acts on.
    pub fn verification_id(&self) -> Option<Id> {
        match &self.message.command {
            Command::Registry { .. } | Command::Bank { .. } | Command::StepClock { .. } => None,
            Command::Open { nonce, .. } => Some(Id::of_label(&format!(
                "verification:{}:{}:{nonce}",
                self.message.ledger, self.signer
            ))),
            Command::Claim { verification_id, .. } | Command::Ask { verification_id, .. } => {
                Some(*verification_id)
            }
        }
    }

    /// Checks that the signer meant this command for this ledger at this time.
    pub fn authenticate(
        &self,
        ledger: impl Into<SigningDomain>,
        now_ms: u64,
    ) -> Result<(), Refusal> {
        let (Self { message, signer, signature }, ledger) = (self, ledger.into());
        message.rules()?;
        require(message.ledger == ledger.id, Refusal::WrongLedger)?;
        require(message.expires_at_ms <= time::MAX_MS, Refusal::TimeOutOfRange)?;
        require(now_ms <= message.expires_at_ms, Refusal::Expired)?;
        let asks = matches!(message.command, Command::Ask { .. });
        let is_authorised = if self.is_by_sender() {
            ledger.checks_senders && (asks || message.command.moves_own_money())
        } else {
            !asks && signer.signed(&message.signed_bytes(), signature)
        };
        require(is_authorised, Refusal::BadSignature)
    }
}

impl Message {
    pub fn new(ledger: Id, expires_at_ms: u64, command: Command) -> Self {
        Self { version: Rules::V2.code(), ledger, expires_at_ms, command }
    }

    pub fn rules(&self) -> Result<Rules, Refusal> {
        let rules = Rules::from_code(self.version).filter(|it| *it >= self.command.first_rules());
        rules.ok_or(Refusal::UnknownVersion)
    }

    /// What the signer's Ed25519 key signs.
    pub fn signed_bytes(&self) -> Vec<u8> {
        [to_bcs(&DOMAIN), self.to_bcs()].concat()
    }

    fn to_bcs(&self) -> Vec<u8> {
        let mut bytes = to_bcs(self);
        if is_first_opening(&bytes) {
            bytes.pop();
        }
        bytes
    }
}

/// Whether a message opens a claim under the first rules, whose terms end before their later fields.
fn is_first_opening(bytes: &[u8]) -> bool {
    bytes.first() == Some(&Rules::V1.code()) && bytes.get(COMMAND_AT) == Some(&1)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Command {
    /// `sequence` is the number of changes so far, so that none can be replayed.
    Registry { sequence: u64, change: RegistryChange },
    /// Opens a verification and launches its first attempt.
    Open { nonce: Hash, terms: Terms },
    /// Acts on the attempt `attempt_id`.
    Claim {
        verification_id: Id,
        #[serde(rename = "claimId")]
        attempt_id: Id,
        action: ClaimAction,
    },
    /// `nonce` is the number of the signer's bank commands so far.
    Bank { nonce: u64, action: BankAction },
    /// By the embedded ledger itself: its clock read `from_ms`, and now reads this entry's time.
    StepClock { from_ms: u64 },
    /// Opens a verification on the registry's standard terms. Only Sui's court writes one, in the
    /// name of whoever sent the transaction, so nobody chooses its id.
    Ask {
        verification_id: Id,
        statement: String,
        criteria: Option<String>,
        not_before_ms: Option<u64>,
        budget: u64,
        options: Vec<String>,
        source: Option<String>,
        deadline_ms: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum BankAction {
    /// By anyone: play money.
    Faucet { amount: u64 },
    /// By the ticket's recipient.
    Withdraw { ticket_id: Id },
    /// By the staker or a backer, a day after unstaking or leaving, once no jury binds its bond.
    Reclaim { agent_profile_id: Id },
    /// By the seat's staker: the most that backers may stake together.
    SetPoolLimit { agent_profile_id: Id, limit: u64 },
    /// By anyone else, who becomes a backer.
    JoinPool { agent_profile_id: Id, amount: u64 },
    /// By a backer.
    LeavePool { agent_profile_id: Id },
}

impl BankAction {
    /// The seat whose bonds it concerns.
    pub fn seat(self) -> Option<Id> {
        match self {
            Self::Faucet { .. } | Self::Withdraw { .. } => None,
            Self::Reclaim { agent_profile_id }
            | Self::SetPoolLimit { agent_profile_id, .. }
            | Self::JoinPool { agent_profile_id, .. }
            | Self::LeavePool { agent_profile_id } => Some(agent_profile_id),
        }
    }
}

impl Command {
    pub fn action(&self) -> Option<&ClaimAction> {
        match self {
            Self::Claim { action, .. } => Some(action),
            _ => None,
        }
    }

    /// The blob that a seat brings into the record with it.
    pub fn cited_blob(&self) -> Option<Hash> {
        let Some(ClaimAction::Seat { action, .. }) = self.action() else { return None };
        match *action {
            SeatAction::Approve { sealed_hash: hash, .. }
            | SeatAction::Fail { record_hash: hash, .. }
            | SeatAction::Speak { reply_hash: hash, .. } => Some(hash),
            _ => None,
        }
    }

    /// What it asks in words, if the rules take those words.
    pub fn asked(&self) -> Option<Submission> {
        let Self::Ask { statement, criteria, options, source, .. } = self else { return None };
        Submission::asked(statement, criteria.as_deref(), options, source.as_deref())
    }

    /// Whether it opens a verification.
    pub fn opens(&self) -> bool {
        matches!(self, Self::Open { .. } | Self::Ask { .. })
    }

    /// Whether it stakes, unstakes, pays into a claim, withdraws, reclaims or uses a pool.
    pub fn moves_own_money(&self) -> bool {
        use RegistryChange::*;
        match self {
            Self::Registry { change, .. } => matches!(change, Stake { .. } | Unstake { .. }),
            Self::Claim { action, .. } => action.deposit().is_some(),
            Self::Bank { action, .. } => !matches!(action, BankAction::Faucet { .. }),
            _ => false,
        }
    }

    /// The earliest rules that have it.
    fn first_rules(&self) -> Rules {
        use {BankAction::*, RegistryChange::*};
        let is_later = match self {
            Self::Registry { change, .. } => matches!(
                change,
                NominateAdmin { .. } | AcceptAdmin | SetOperator { .. } | SetStandardTerms { .. }
            ),
            Self::Open { terms, .. } => terms.has_later_fields(),
            Self::Claim { action, .. } => matches!(
                action,
                ClaimAction::Cite { .. }
                    | ClaimAction::Appeal { .. }
                    | ClaimAction::Rehear { .. }
                    | ClaimAction::Seat { action: SeatAction::Reject, .. }
            ),
            Self::Bank { action, .. } => {
                matches!(action, SetPoolLimit { .. } | JoinPool { .. } | LeavePool { .. })
            }
            Self::StepClock { .. } => false,
            Self::Ask { .. } => true,
        };
        if is_later { Rules::V2 } else { Rules::V1 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a command is as large in any case")]
pub enum RegistryChange {
    /// The first change. Its signer becomes the admin.
    Found { operator: PublicKey },
    /// By the admin: adds seats with no stake, listing their models, and retires any.
    Enroll { add: Vec<NewAgent>, retire: Vec<Id> },
    /// By the admin, or by the operator for a seat that it will run.
    Admit(Admission),
    /// By the staker that the seat was admitted for.
    Stake { manifest_hash: Hash, amount: u64 },
    /// By the staker.
    Unstake { agent_profile_id: Id },
    /// By the seat.
    UpdateManifest { agent_profile_id: Id, manifest_hash: Hash },
    /// By the admin.
    List(Listing),
    /// By the admin. The model's seats stay.
    Delist { model_id: String },
    /// By the admin. An open claim keeps the fee that it began with.
    SetTreasury { treasury: PublicKey, protocol_fee_bps: u16 },
    /// By the admin.
    SetPaused { paused: bool },
    /// By the admin. The nominee must accept, so a mistyped key loses nothing.
    NominateAdmin { nominee: PublicKey },
    /// By the nominee. The fee follows, if it went to the old admin.
    AcceptAdmin,
    /// By the admin. An open claim keeps the operator that it began with.
    SetOperator { operator: PublicKey },
    /// By the operator. Their committee's budget is its price.
    SetStandardTerms { terms: Option<Terms> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum ClaimAction {
    /// By the operator. Phase two's freeze opens round two.
    FreezeEvidence {
        phase: Phase,
        root: Hash,
        manifest_hash: Hash,
        source_count: u16,
    },
    /// By anyone: draws on the ledger's seed. Sui has only [`Self::Roll`].
    Draw,
    Seat {
        jury_seat_id: Id,
        phase: Phase,
        action: SeatAction,
    },
    /// By anyone: takes the jury's decision, or ends a window. It issues the certificate, unless
    /// that decision can be appealed or is that it is too early.
    Finalize,
    /// By anyone: voids an attempt that can no longer finish.
    Lapse,
    /// By the operator, after a void.
    Relaunch,
    /// Refunds everything. By anyone once attempts or time have run out; after a void, by the
    /// operator at any time.
    GiveUp,
    /// By anyone.
    Propose {
        outcome: Outcome,
        bond: u64,
    },
    /// By anyone but the proposer.
    Challenge {
        bond: u64,
        objection: Objection,
    },
    /// By the creator, before any proposal or freeze.
    Cancel,
    /// By anyone: fixes the roster, and the beacon round that will draw from it.
    ScheduleDraw,
    /// By anyone.
    DrawFromBeacon {
        signature: RoundSignature,
    },
    /// By anyone: fixes the roster and the ledger's seed. Its cost does not depend on the seed, so
    /// on Sui a caller cannot starve a draw that it dislikes of gas and draw again.
    Roll,
    /// By anyone.
    DrawFromRoll,
    /// By the operator: says where the blobs of the steps around it are.
    Cite {
        quilt: Quilt,
    },
    /// By anyone, against a provisional verdict. `fee` pays the new jury.
    Appeal {
        bond: u64,
        fee: u64,
        objection: Objection,
    },
    /// By anyone, after a jury found it too early. Past the deadline it needs no `fee`.
    Rehear {
        fee: u64,
    },
}

impl ClaimAction {
    /// What it takes from its signer, if it is of a kind that can.
    pub fn deposit(&self) -> Option<u64> {
        match *self {
            Self::Propose { bond, .. } | Self::Challenge { bond, .. } => Some(bond),
            Self::Appeal { bond, fee, .. } => Some(bond.saturating_add(fee)),
            Self::Rehear { fee } => Some(fee),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum SeatAction {
    /// By the seat.
    Accept,
    /// By the seat.
    Decline,
    /// By anyone: seats a reserve in place of a seat that declined or stayed silent.
    Replace,
    /// By whoever runs the seat: attests the run and cites its sealed bundle.
    Approve { run_hash: Hash, sealed_hash: Hash },
    /// By the seat. It has an escrow if the claim has a beacon.
    Commit { commitment: Hash, escrow: Option<Escrow> },
    /// By anyone who has the preimage.
    Reveal { vote: Vote, output_hash: Hash, run_key: RunKey },
    /// By whoever runs the seat: voids the attempt and cites the run's failure record.
    Fail { status: FailureStatus, record_hash: Hash },
    /// By the operator: calls on an independent seat of round one to speak.
    Call { ordinal: u32, request_hash: Hash },
    /// By that seat.
    Speak { ordinal: u32, reply_hash: Hash },
    /// By the operator: voids the attempt, since an independent seat's revealed run breaks the rules.
    /// Only an audit can confirm that.
    Reject,
}

/// Its scalar is above the group's order, so it is no key's signature of anything.
const MARKER: Signature = Signature([0xff; 64]);

/// The ledger that a command is judged on. From a bare id, it takes only keys' signatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SigningDomain {
    pub(crate) id: Id,
    /// Whether the ledger itself checks who sent a command.
    pub(crate) checks_senders: bool,
}

impl From<Id> for SigningDomain {
    fn from(id: Id) -> Self {
        Self { id, checks_senders: false }
    }
}

impl SigningDomain {
    /// For trying a command before it is signed: the rules take [`Signed::by_sender`] at its word.
    pub fn rehearsal(id: Id) -> Self {
        Self { id, checks_senders: true }
    }
}

/// Commands that a Sui wallet authorises by sending them.
///
/// A wallet signs transactions and no bare message. So on Sui a party's own money commands may
/// name its address as their signer and carry a marker for a signature, and the Move package
/// compares that address with the transaction's sender. A replay cannot, so such an entry is only
/// as good as the node that confirms it.
impl Signed {
    /// One that Sui accepts only in a transaction from the address `sender`.
    pub fn by_sender(sender: Id, message: Message) -> Self {
        Self { message, signer: PublicKey(sender.0), signature: MARKER }
    }

    pub fn is_by_sender(&self) -> bool {
        self.signature == MARKER
    }

    /// Where Sui sends what this command collects.
    pub fn sui_address(&self) -> Id {
        if self.is_by_sender() { Id(self.signer.0) } else { self.signer.sui_address() }
    }
}
