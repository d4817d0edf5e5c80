//! The keys of logs and witnesses, and their signatures on a checkpoint, by C2SP's `signed-note` and
//! `tlog-cosignature`.

use std::{fmt, str::FromStr};

use base64::prelude::{BASE64_STANDARD, Engine};
use ed25519_dalek::VerifyingKey;
use serde::{Deserialize, Serialize};
use signed_note::{Note, NoteError, Signature, Verifier, VerifierList};

use super::{Checkpoint, checkpoint};
use crate::{Hash, PublicKey, SecretKey, canonical::Record};

const LOG: u8 = 1;
const WITNESS: u8 = 4;
const ML_DSA_WITNESS: u8 = 6;

/// A named Ed25519 key, written as a *vkey*.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct VerifierKey {
    name: String,
    kind: u8,
    key: PublicKey,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    #[error("a key is NAME+ID+KEY, whose name has no space or plus")]
    Malformed,
    #[error("the key's id does not fit its name and bytes")]
    Id,
    #[error("it is an ML-DSA-44 key, and only Ed25519 keys are supported")]
    MlDsa,
    #[error("it is not a sound Ed25519 key of a log or a witness")]
    Kind,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SignatureError {
    #[error("it is not a checkpoint in a signed note")]
    Malformed,
    #[error("it has no signature by {0}")]
    Absent(String),
    #[error("its signature by {0} is false")]
    False(String),
}

impl VerifierKey {
    /// That of the embedded ledger with this key. Its name is the log's origin.
    pub fn of_ledger(key: PublicKey) -> Self {
        Self { name: checkpoint::origin(key), kind: LOG, key }
    }

    pub fn of_witness(name: &str, key: PublicKey) -> Result<Self, KeyError> {
        let is_valid = signed_note::is_key_name_valid(name) && !name.contains(char::is_control);
        is_valid.then(|| Self { name: name.into(), kind: WITNESS, key }).ok_or(KeyError::Malformed)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn key(&self) -> PublicKey {
        self.key
    }

    pub fn is_witness(&self) -> bool {
        self.kind == WITNESS
    }

    /// The checkpoint in `note`, which this log must have signed, and the note with only that signature.
    pub fn open(&self, note: &str) -> Result<(Checkpoint, String), SignatureError> {
        let (text, signature) = self.signature_in(note)?;
        let parsed = tlog_tiles::Checkpoint::from_bytes(text.as_bytes());
        let parsed =
            parsed.ok().filter(|it| it.origin() == self.name && it.size() <= checkpoint::MAX_SIZE);
        let checkpoint = parsed.map(|it| Checkpoint { size: it.size(), root: it.hash().0 });
        Ok((checkpoint.ok_or(SignatureError::Malformed)?, format!("{text}\n{}", line(&signature))))
    }

    /// When this witness cosigned `note`, in seconds since 1970, and its line there.
    pub fn cosignature_in(&self, note: &str) -> Result<(u64, String), SignatureError> {
        let (_, signature) = self.signature_in(note)?;
        let time = signature.signature().first_chunk().filter(|_| self.is_witness());
        Ok((u64::from_be_bytes(*time.ok_or(SignatureError::Malformed)?), line(&signature)))
    }

    /// This witness's line for `note`. `secret` is its own.
    pub fn cosign(
        &self,
        secret: &SecretKey,
        note: &str,
        time_s: u64,
    ) -> Result<String, SignatureError> {
        let note = Note::from_bytes(note.as_bytes()).map_err(|_| SignatureError::Malformed)?;
        let signed =
            [&time_s.to_be_bytes()[..], &secret.sign(&cosigned(time_s, note.text())).0].concat();
        let signature = Signature::new(self.name.clone(), self.key_id(), signed);
        Ok(line(&signature.map_err(|_| SignatureError::Malformed)?))
    }

    fn signature_in(&self, note: &str) -> Result<(String, Signature), SignatureError> {
        let note = Note::from_bytes(note.as_bytes()).map_err(|_| SignatureError::Malformed)?;
        match note.verify(&VerifierList::new(vec![Box::new(self.clone())])) {
            Ok((mut own, _)) => {
                Ok((String::from_utf8_lossy(note.text()).into(), own.swap_remove(0)))
            }
            Err(NoteError::UnverifiedNote) => Err(SignatureError::Absent(self.name.clone())),
            Err(_) => Err(SignatureError::False(self.name.clone())),
        }
    }

    fn bytes(&self) -> Vec<u8> {
        [&[self.kind], &self.key.0[..]].concat()
    }
}

fn line(signature: &Signature) -> String {
    String::from_utf8_lossy(&signature.to_bytes()).into()
}

fn cosigned(time_s: u64, text: &[u8]) -> Vec<u8> {
    [format!("cosignature/v1\ntime {time_s}\n").as_bytes(), text].concat()
}

impl Verifier for VerifierKey {
    fn name(&self) -> &str {
        &self.name
    }

    fn key_id(&self) -> u32 {
        signed_note::key_id(&self.name, &self.bytes())
    }

    fn verify(&self, text: &[u8], signature: &[u8]) -> bool {
        let holds = |message: &[u8], signature: &[u8]| {
            let signature = ed25519_dalek::Signature::from_slice(signature);
            VerifyingKey::from_bytes(&self.key.0)
                .and_then(|key| key.verify_strict(message, &signature?))
                .is_ok()
        };
        match signature.split_first_chunk().filter(|_| self.is_witness()) {
            Some((time, rest)) => {
                let time_s = u64::from_be_bytes(*time);
                time_s <= i64::MAX as u64 && holds(&cosigned(time_s, text), rest)
            }
            None => !self.is_witness() && holds(text, signature),
        }
    }
}

impl FromStr for VerifierKey {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let [name, id, bytes] = Vec::from_iter(text.trim().splitn(3, '+'))[..] else {
            return Err(KeyError::Malformed);
        };
        let bytes = BASE64_STANDARD.decode(bytes).map_err(|_| KeyError::Malformed)?;
        let (kind, key) = match bytes.split_first() {
            Some((&ML_DSA_WITNESS, _)) => return Err(KeyError::MlDsa),
            Some((&kind @ (LOG | WITNESS), key)) => {
                (kind, key.try_into().map_err(|_| KeyError::Kind)?)
            }
            _ => return Err(KeyError::Kind),
        };
        VerifyingKey::from_bytes(&key).ok().filter(|it| !it.is_weak()).ok_or(KeyError::Kind)?;
        let parsed = Self { kind, ..Self::of_witness(name, PublicKey(key))? };
        (format!("{:08x}", parsed.key_id()) == id).then_some(parsed).ok_or(KeyError::Id)
    }
}

impl TryFrom<String> for VerifierKey {
    type Error = KeyError;

    fn try_from(text: String) -> Result<Self, KeyError> {
        text.parse()
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{:08x}+{}", self.name, self.key_id(), BASE64_STANDARD.encode(self.bytes()))
    }
}

/// Earlier checkpoints that witnesses have cosigned, as a case file holds them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cosignatures {
    pub version: u32,
    pub checkpoints: Vec<Cosigned>,
}

impl Record for Cosignatures {
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cosigned {
    /// With the log's signature, and the witnesses'.
    pub note: String,
    /// That the case's own checkpoint extends it. SHA-256 digests, spelled like any other hash.
    pub proof: Vec<Hash>,
}
