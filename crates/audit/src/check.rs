//! The checks, and how they add up.

use serde::{Serialize, Serializer};

/// How an audit ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    /// Every check that applies passed.
    Verified,
    /// A check failed.
    Failed,
    /// None failed, but part of the record is missing or its signer is unknown.
    Incomplete,
}

impl Status {
    #[doc(hidden)]
    pub fn of(checks: &[Check]) -> Self {
        let any = |status| checks.iter().any(|check| check.status == status);
        if any(CheckStatus::Fail) {
            Self::Failed
        } else if any(CheckStatus::Unavailable) {
            Self::Incomplete
        } else {
            Self::Verified
        }
    }

    /// The word for it in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "VERIFIED",
            Self::Failed => "FAILED",
            Self::Incomplete => "INCOMPLETE",
        }
    }
}

/// How one check came out, in rising order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum CheckStatus {
    /// It does not apply.
    Skipped,
    /// It holds.
    Pass,
    /// It applies, but what it needs is missing.
    Unavailable,
    /// The record contradicts it.
    Fail,
}

impl CheckStatus {
    /// The word for it in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Skipped => "SKIPPED",
            Self::Pass => "PASS",
            Self::Unavailable => "UNAVAILABLE",
            Self::Fail => "FAIL",
        }
    }
}

/// One row of a report. The texts may quote the case, so escape them before showing them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// Which check this is.
    pub id: CheckId,
    /// How it came out.
    pub status: CheckStatus,
    /// What was checked, such as `attempt 1, round 1, seat 3`.
    pub subject: String,
    /// What was found, for a reader.
    pub detail: String,
    /// Of two values that should be the same, the one that the audit expected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// The one that it found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<String>,
}

impl Check {
    #[doc(hidden)]
    pub fn new(id: CheckId, status: CheckStatus, subject: &str, detail: &str) -> Self {
        Self {
            id,
            status,
            subject: subject.into(),
            detail: detail.into(),
            expected: None,
            found: None,
        }
    }
}

macro_rules! check_ids {
    ($($variant:ident $id:literal $meaning:literal,)+) => {
        /// C1-C3, R1-R18, S1-S4 and D1-D3 are the specification's. The rest come from replay.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum CheckId { $(#[doc = $meaning] $variant),+ }

        impl CheckId {
            /// Every check, those of a whole log included.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name in JSON, such as `S4.root`.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $id),+ }
            }

            /// What passing it shows.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }
        }
    };
}

check_ids! {
    F1 "F1" "The file holds what its index lists, and each blob has its hash",
    F2 "F2" "Every entry and blob is cited by the record",
    V1 "V1" "This build has the versions that the record was made under",
    L1 "L1" "The checkpoint is signed by the ledger's key",
    L2 "L2" "The ledger's key, or its court on Sui, is one that you trust",
    L3 "L3" "Each entry is in the checkpoint's tree",
    L4 "L4" "The entries form one unbroken chain",
    L5 "L5" "The roster is the one that the registry's entry commits to",
    L6 "L6" "Each command is properly signed, and the rules give its events",
    L7 "L7" "The verification has ended",
    L8 "L8" "A Sui node of your choice has these same entries",
    W1 "W1" "The case's history begins with each checkpoint that was cosigned",
    W2 "W2" "Your policy's quorum of witnesses has cosigned every entry",
    W3 "W3" "No entry is dated after that quorum saw it",
    A1 "A1" "Each attempt follows the public void of the one before",
    A2 "A2" "A failed run's record leads to that failure",
    A3 "A3" "A run that the operator rejected breaks the rules",
    O1 "O1" "The proposal posted the claim's bond in time",
    O2 "O2" "A proposal went to a jury on a challenge with a reason and an equal bond, within its window",
    O3 "O3" "An unchallenged proposal settled only after its window",
    O4 "O4" "Each appeal posted its bond in time, and no verdict was final before its window closed",
    Q1 "Q1" "The statement and criteria are those on the ledger",
    E1 "E1" "The first freeze holds the submission and any challenger's case, and nothing else",
    E2 "E2" "Each source's raw bytes give its canonical text",
    E3 "E3" "Each slice is in its document, and each document of a corpus is in the claim's snapshot",
    E4 "E4" "Each excerpted document gives the commitment that its slices are proved against",
    J1 "J1" "The jury follows from the seed and the roster, less the parties' seats and those that sit out",
    J2 "J2" "The seat's manifest is the registered one",
    I1 "I1" "An independent seat approved or failed its own run",
    I2 "I2" "An independent seat's turns are those on the ledger",
    N1 "N1" "A seat's attestation is signed under AWS's root, for the seat's key, and not in debug mode",
    N2 "N2" "Your policy lists its enclave's measurements",
    C1 "C1" "The commitment is on the ledger, signed by its seat",
    C2 "C2" "The reveal hashes to the commitment",
    C3 "C3" "The revealed vote is the run's validated output",
    C4 "C4" "The vote was committed in time, and revealed after all five commits",
    R1 "R1" "The prompt is the manifest's, and has the recorded hash",
    R2 "R2" "The tool policy is the manifest's, and has the recorded hash",
    R3 "R3" "The first message is the pinned system prompt",
    R4 "R4" "The input has the recorded hash",
    R5 "R5" "The output has the recorded hash",
    R6 "R6" "The transcript has the recorded hash and counts",
    R7 "R7" "The output cites only evidence that the run had",
    R8 "R8" "A YES or NO has a challenge search",
    R9 "R9" "A YES or NO opened results on both sides",
    R10 "R10" "A YES or NO quotes enough different sites, with copies counted once",
    R11 "R11" "A YES or NO sums up the counter-evidence",
    R12 "R12" "No turn opens too many pages",
    R13 "R13" "The run record has the recorded run hash",
    R14 "R14" "The run's key is escrowed until the reveal deadline, with the claim's beacon or with Seal",
    R15 "R15" "The sealed bundle opens with the revealed key",
    R16 "R16" "The run hash is the one approved before the commit",
    R17 "R17" "The gateway's receipt agrees with the record",
    R18 "R18" "The blobs are on Walrus",
    P1 "P1" "The model, host and sampling settings are the manifest's",
    P2 "P2" "The input is this claim and its frozen evidence",
    P3 "P3" "Every later message is the model's reply or a tool's true result",
    P4 "P4" "The validated output follows from the model's raw reply",
    P5 "P5" "The run kept to its budgets",
    P6 "P6" "Each quote is in what the juror had of its page",
    P7 "P7" "The run belongs to this claim, round and seat",
    P8 "P8" "A local juror's replies follow from its recorded scores",
    P9 "P9" "The transcript, times and run record are those that the replay gives",
    D1 "D1" "The debate has turns",
    D2 "D2" "The second freeze lists the debate",
    D3 "D3" "The table vote used the manifest's prompt",
    D4 "D4" "Only a split round was debated",
    D5 "D5" "Each turn has the speaker, input and words that the replay gives",
    D6 "D6" "The second freeze holds round one and the debate, and nothing else",
    S1 "S1" "The Truth Score is the mean of the final votes, and absent without a jury",
    S2 "S2" "The certificate cites this claim, its seats, roots and chain",
    S3 "S3" "The result follows from five reveals and the 4-of-5 rule, or is the unchallenged proposal",
    S4Root "S4.root" "Every run used the one frozen evidence root",
    S4Manifest "S4.manifest" "The evidence manifest gives the frozen root",
    M1 "M1" "The payouts follow from the budget, the bonds, the fee and the result",
    M2 "M2" "Each drawn seat's conduct and slash follow from the record",
    X1 "X1" "Your documents are the claim's snapshot",
    X2 "X2" "Each search gives the recorded results again",
    X3 "X3" "Each page gives the recorded slice again",
    X4 "X4" "Each local model gives the recorded scores again",
    G1 "G1" "The entries are the checkpoint's whole tree, in order",
    G2 "G2" "Every entry replays, on the roster and the claim count of its moment",
    G3 "G3" "The log only grew since the earlier checkpoint",
    G4 "G4" "The coins add up, and every signer had those that it spent or withdrew",
}

impl CheckId {
    pub(crate) fn is_of_whole_log(self) -> bool {
        matches!(self, Self::G1 | Self::G2 | Self::G3 | Self::G4)
    }
}

impl Serialize for CheckId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.as_str())
    }
}
