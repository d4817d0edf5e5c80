//! What a log asks of a witness, and when the witness agrees, by C2SP's `tlog-witness`.

use std::{fmt, str::FromStr};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Checkpoint, SignatureError, VerifierKey};
use crate::Hash;

const MAX_PROOF_LINES: usize = 63;

/// The body of `add-checkpoint`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddCheckpoint {
    /// The size that the witness is thought to have cosigned last.
    pub old: u64,
    pub proof: Vec<Hash>,
    pub note: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WitnessRefusal {
    #[error("{0}")]
    Malformed(&'static str),
    #[error("this witness does not follow that log")]
    UnknownLog,
    #[error("the checkpoint: {0}")]
    Signature(SignatureError),
    /// With the size that it cosigned last.
    #[error("the last checkpoint that it cosigned has {0} entries")]
    Conflict(u64),
    #[error("the checkpoint does not extend the last that this witness cosigned")]
    Inconsistent,
}

impl AddCheckpoint {
    /// The one of `logs` that the checkpoint claims to be from.
    pub fn log<'k>(&self, logs: &'k [VerifierKey]) -> Result<&'k VerifierKey, WitnessRefusal> {
        let origin = self.note.lines().next();
        logs.iter().find(|it| Some(it.name()) == origin).ok_or(WitnessRefusal::UnknownLog)
    }

    /// The note to cosign and keep. `last` is the one that was kept before.
    pub fn check(&self, log: &VerifierKey, last: Option<&str>) -> Result<String, WitnessRefusal> {
        let open = |note| {
            log.open(note).map_err(|error| match error {
                SignatureError::Malformed => {
                    WitnessRefusal::Malformed("it ends in no signed checkpoint")
                }
                other => WitnessRefusal::Signature(other),
            })
        };
        let (new, note) = open(&self.note)?;
        let last = last.map(open).transpose()?.map_or(Checkpoint::EMPTY, |it| it.0);
        if self.old > new.size {
            Err(WitnessRefusal::Malformed("the old size is above the checkpoint's"))
        } else if self.old != last.size {
            Err(WitnessRefusal::Conflict(last.size))
        } else {
            new.extends(last, &self.proof).then_some(note).ok_or(WitnessRefusal::Inconsistent)
        }
    }
}

impl FromStr for AddCheckpoint {
    type Err = WitnessRefusal;

    fn from_str(body: &str) -> Result<Self, WitnessRefusal> {
        use WitnessRefusal::Malformed;

        let (head, note) = body.split_once("\n\n").ok_or(Malformed("it has no empty line"))?;
        let mut lines = head.split('\n');
        let digits = lines.next().and_then(|it| it.strip_prefix("old ")).unwrap_or_default();
        let old = digits.parse().ok().filter(|it: &u64| it.to_string() == digits);
        let hash = |line| Some(Hash(BASE64_STANDARD.decode(line).ok()?.try_into().ok()?));
        let proof =
            lines.map(hash).collect::<Option<Vec<_>>>().filter(|it| it.len() <= MAX_PROOF_LINES);
        Ok(Self {
            old: old.ok_or(Malformed("its first line is not `old` and a size"))?,
            proof: proof.ok_or(Malformed("its proof is not up to 63 hashes in Base64"))?,
            note: note.into(),
        })
    }
}

impl fmt::Display for AddCheckpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "old {}", self.old)?;
        self.proof.iter().try_for_each(|hash| writeln!(f, "{}", BASE64_STANDARD.encode(hash.0)))?;
        write!(f, "\n{}", self.note)
    }
}
