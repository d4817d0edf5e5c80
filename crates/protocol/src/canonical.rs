//! Canonical JSON (RFC 8785). Our own records hold no floats and no integer above 2^53.

mod plain;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Hash;

/// A stored record, whose `version` counts apart from every other kind's.
pub trait Record: Serialize + DeserializeOwned {
    /// The latest. Every earlier one is read too.
    const VERSION: u32;

    fn has_version(version: u64) -> bool {
        (1..=Self::VERSION.into()).contains(&version)
    }
}

macro_rules! records {
    ($($record:ty = $version:literal,)+) => {
        $(impl Record for $record { const VERSION: u32 = $version; })+
    };
}

records! {
    crate::claim::Submission = 2,
    crate::corpus::Unread = 1,
    crate::debate::DebateTranscript = 1,
    crate::debate::TurnProof = 1,
    crate::evidence::EvidenceManifest = 2,
    crate::juror::Bundle = 2,
    crate::juror::FailureRecord = 2,
    crate::juror::Manifest = 2,
    crate::log::Books = 1,
    crate::log::Entry = 1,
    crate::rules::Registry = 1,
    crate::seal::Sealed = 2,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    #[error("it has format version {0}, which this build does not know; upgrade OpenVerdict")]
    UnknownVersion(u64),
    #[error("it is not valid: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it is not in canonical form, or has a field that the format lacks")]
    NotCanonical,
}

/// # Panics
/// If `value` has a map whose keys are not strings. No record does.
pub fn to_string(value: &impl Serialize) -> String {
    let in_full = || serde_json_canonicalizer::to_string(value).expect("records have string keys");
    plain::to_string(value).unwrap_or_else(in_full)
}

pub fn hash(value: &impl Serialize) -> Hash {
    Hash::of(to_string(value))
}

/// Reads a stored record. It must be written back to the same bytes, which leaves no room for a
/// repeated key, an unknown field or a second spelling.
pub fn read<T: Record>(bytes: &[u8]) -> Result<T, ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let Versioned { version } = serde_json::from_slice(bytes)?;
    if !T::has_version(version) {
        return Err(ReadError::UnknownVersion(version));
    }
    let value = serde_json::from_slice(bytes)?;
    if to_string(&value).as_bytes() != bytes {
        return Err(ReadError::NotCanonical);
    }
    Ok(value)
}
