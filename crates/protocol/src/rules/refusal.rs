//! Why a command is refused. The order is fixed, so that positions can serve as abort codes.

use super::draw::Infeasible;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    #[error("the command has a version that these rules do not know")]
    UnknownVersion,
    #[error("the command was signed for another ledger")]
    WrongLedger,
    #[error("the command has expired")]
    Expired,
    #[error("the signature does not verify")]
    BadSignature,
    #[error("the signer may not do this")]
    WrongSigner,
    #[error("a time is after the year 9998")]
    TimeOutOfRange,
    #[error("the rule lacks the registry, the seed or the count that it needs")]
    MissingContext,
    #[error("the registry has changed since the command was signed")]
    StaleSequence,
    #[error("the ledger has no registry yet")]
    NoRegistry,
    #[error("it already exists")]
    AlreadyExists,
    #[error("no such seat is on the roster")]
    UnknownAgent,
    #[error("a model's id and family must each have 1 to 128 bytes, and a model has one family")]
    InvalidAgent,
    #[error("the roster is full")]
    RosterFull,
    #[error("no jury can be drawn: {0}")]
    NoJury(#[from] Infeasible),
    #[error("the deadlines must rise strictly and end within 30 days")]
    InvalidLadder,
    #[error("the number of sites must be 1 to 5, and the search provider's name 1 to 64 bytes")]
    InvalidTerms,
    #[error("no such claim is open")]
    UnknownClaim,
    #[error("the verification has ended")]
    Concluded,
    #[error("the attempt is not at the stage for this")]
    WrongStage,
    #[error("it is too early for this")]
    TooEarly,
    #[error("its deadline has passed")]
    TooLate,
    #[error("this phase's evidence is already frozen")]
    AlreadyFrozen,
    #[error("there is no frozen evidence")]
    NoEvidence,
    #[error("a round that reached a quorum cannot be debated")]
    RoundSettled,
    #[error("the seat is not in this round")]
    UnknownSeat,
    #[error("the seat has already done this")]
    AlreadyDone,
    #[error("the seat is not vacant")]
    SeatNotVacant,
    #[error("no reserve would keep the jury diverse")]
    NoReserveFits,
    #[error("not every seat has accepted")]
    CommitteeNotLocked,
    #[error("the seat's run is not approved")]
    RunNotApproved,
    #[error("nothing is revealed until all five seats have committed")]
    CommitsOutstanding,
    #[error("a confidence is at most 10000")]
    InvalidConfidence,
    #[error("the reveal does not hash to the commitment")]
    CommitmentMismatch,
    #[error("a round settles only with five reveals")]
    RevealsOutstanding,
    #[error("a first round without a quorum must be debated")]
    NoFirstRoundQuorum,
    #[error("the attempt can still finish")]
    NotLapsed,
    #[error("a verification has three attempts at most")]
    AttemptsExhausted,
    #[error("the account does not have the coins")]
    InsufficientFunds,
    #[error("the amount is too large")]
    AmountTooLarge,
    #[error("the amount is zero")]
    ZeroAmount,
    #[error(
        "the command's nonce is not the account's next: it was replayed, or another came first"
    )]
    StaleNonce,
    #[error("no such payout ticket is open: it was withdrawn, or never issued")]
    UnknownTicket,
    #[error("the bond is too small: a claim's is at least 0.001 SUI, and each side must match it")]
    BondTooSmall,
    #[error("the bond is larger than the claim's")]
    BondMismatch,
    #[error("a window lasts from 1 ms to 30 days")]
    InvalidWindow,
    #[error(
        "a challenge or an appeal needs a reason of 1 to 500 characters, and has at most 5 URLs"
    )]
    InvalidObjection,
    #[error("a proposer cannot challenge its own proposal")]
    OwnProposal,
    #[error("the proposal has already been challenged")]
    AlreadyChallenged,
    #[error("a claim cannot be cancelled once it has a proposal or its evidence is frozen")]
    UnderWay,
    #[error("a stake is at least 0.1 SUI, and a backer's at least a sixteenth of its pool's limit")]
    StakeTooSmall,
    #[error("the registry does not list this model under this family; its admin can list it")]
    ModelNotListed,
    #[error("this manifest has not been admitted for this staker, or is already staked")]
    NotAdmitted,
    #[error("the seat is not being unstaked, or its bond has already been taken back")]
    NotUnstaking,
    #[error("the seat is on a jury whose attempt has not ended")]
    SeatOnDuty,
    #[error("the protocol fee is at most 2000 basis points")]
    FeeTooHigh,
    #[error("the protocol is paused: no claim opens and no seat is staked")]
    Paused,
    #[error(
        "a beacon's period is 1 s to 30 s and at most half of each grace period, and a draw from a beacon needs one"
    )]
    InvalidBeacon,
    #[error("the claim's terms name another source for its seed")]
    WrongSeedSource,
    #[error("the signature is not the beacon's for the scheduled round")]
    BadBeaconSignature,
    #[error(
        "the escrow is not for the claim's beacon and the first round after its reveal deadline"
    )]
    InvalidEscrow,
    #[error("the seat is run by the operator")]
    NotIndependent,
    #[error("it is not this seat's turn to speak")]
    NotItsTurn,
    #[error("this ledger's coins are real, so it has no faucet")]
    NoFaucet,
    #[error(
        "the seat's pool has no room for this stake: its staker sets a limit, and it takes 16 backers"
    )]
    PoolFull,
    #[error("the operator has stated no price for claims that are asked in words")]
    NoStandardTerms,
    #[error("the budget is below the operator's price")]
    BudgetTooSmall,
    #[error(
        "a statement has 1 to 4,000 bytes and its criteria 1 to 8,000, and it has no options or 2 to 16, with no control character but a new line"
    )]
    InvalidQuestion,
    #[error("a claim cites at most 64 quilts for each hearing")]
    TooManyQuilts,
    #[error("the outcome is not one of this claim's")]
    UnknownOutcome,
    #[error("until the question's deadline, only YES or an option can be proposed")]
    Premature,
    #[error(
        "the bond is too small: the first appeal takes twice the claim's bond, and each further one twice as much again"
    )]
    AppealBondTooSmall,
}

impl Refusal {
    /// One of each kind, at the position that is its abort code in Move.
    pub const ALL: &[Self] = {
        use Refusal::*;
        &[
            UnknownVersion,
            WrongLedger,
            Expired,
            BadSignature,
            WrongSigner,
            TimeOutOfRange,
            MissingContext,
            StaleSequence,
            NoRegistry,
            AlreadyExists,
            UnknownAgent,
            InvalidAgent,
            RosterFull,
            NoJury(Infeasible::NoCombination),
            InvalidLadder,
            InvalidTerms,
            UnknownClaim,
            Concluded,
            WrongStage,
            TooEarly,
            TooLate,
            AlreadyFrozen,
            NoEvidence,
            RoundSettled,
            UnknownSeat,
            AlreadyDone,
            SeatNotVacant,
            NoReserveFits,
            CommitteeNotLocked,
            RunNotApproved,
            CommitsOutstanding,
            InvalidConfidence,
            CommitmentMismatch,
            RevealsOutstanding,
            NoFirstRoundQuorum,
            NotLapsed,
            AttemptsExhausted,
            InsufficientFunds,
            AmountTooLarge,
            ZeroAmount,
            StaleNonce,
            UnknownTicket,
            BondTooSmall,
            BondMismatch,
            InvalidWindow,
            InvalidObjection,
            OwnProposal,
            AlreadyChallenged,
            UnderWay,
            StakeTooSmall,
            ModelNotListed,
            NotAdmitted,
            NotUnstaking,
            SeatOnDuty,
            FeeTooHigh,
            Paused,
            InvalidBeacon,
            WrongSeedSource,
            BadBeaconSignature,
            InvalidEscrow,
            NotIndependent,
            NotItsTurn,
            NoFaucet,
            PoolFull,
            NoStandardTerms,
            BudgetTooSmall,
            InvalidQuestion,
            TooManyQuilts,
            UnknownOutcome,
            Premature,
            AppealBondTooSmall,
        ]
    };

    pub fn code(&self) -> u64 {
        let is_same = |other: &Self| std::mem::discriminant(other) == std::mem::discriminant(self);
        Self::ALL.iter().position(is_same).expect("every kind is listed") as u64
    }

    /// Its kind as the HTTP API spells it, such as `stale_nonce`.
    pub fn name(&self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars().take_while(char::is_ascii_alphabetic) {
            name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
            name.push(letter.to_ascii_lowercase());
        }
        name
    }

    /// A code does not say why no jury can be drawn.
    pub fn from_code(code: u64) -> Option<Self> {
        Self::ALL.get(usize::try_from(code).ok()?).cloned()
    }
}
