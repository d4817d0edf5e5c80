//! Sealed run bundles: public before the vote, readable after the reveal.

use std::io::{Read, Write};

use aes_gcm::{
    Aes256Gcm, KeyInit,
    aead::{Aead, Payload},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::{Compression, bufread::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Serialize};

use crate::{Hash, Id, RunKey, canonical::Record as _, ids::to_bcs, vote::Phase};

const ALGORITHM: &str = "AES-256-GCM";
const IV_DOMAIN: &[u8] = b"OPENVERDICT_IV_V1";
/// A larger run is sealed as version 1, so that no small blob can inflate to a huge one.
const MAX_DEFLATED_CORE: usize = 4 << 20;
/// Higher levels take twice the time to save a twentieth.
const LEVEL: Compression = Compression::new(2);

fixed_bytes!(
    /// An AES-GCM nonce.
    Iv, 12
);

impl Iv {
    /// Follows from the key and the contents, so different contents never share an IV.
    pub fn derive(key: &[u8; 32], contents: Hash) -> Self {
        let digest = Hash::of_parts(&[IV_DOMAIN, key, &contents.0]);
        Self(std::array::from_fn(|index| digest.0[index]))
    }
}

/// What Seal encrypts a run's key to. The Move package's `seal_approve` reads the deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Identity {
    pub attempt_id: Id,
    pub jury_seat_id: Id,
    pub phase: Phase,
    pub reveal_deadline_ms: u64,
}

impl Identity {
    /// Its 73 bytes of BCS.
    pub fn to_bytes(&self) -> Vec<u8> {
        to_bcs(self)
    }
}

/// The additional authenticated data is the run id as text. In version 2 the core is deflated
/// (RFC 1951) before it is encrypted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sealed {
    pub version: u32,
    pub run_id: Id,
    pub algorithm: String,
    pub iv_hex: Iv,
    pub core_hash: Hash,
    pub ciphertext_base64: String,
    /// The key, as Seal's encrypted object for this run's [`Identity`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escrow: Option<SealEscrow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum SealEscrow {
    Base64(String),
    /// The seat could not lock it. Its vote counts all the same.
    Failed,
}

impl SealEscrow {
    pub fn of(locked: Option<Vec<u8>>) -> Self {
        locked.map_or(Self::Failed, |bytes| Self::Base64(BASE64_STANDARD.encode(bytes)))
    }

    pub fn bytes(&self) -> Option<Vec<u8>> {
        let Self::Base64(text) = self else { return None };
        BASE64_STANDARD.decode(text).ok()
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    #[error("it is not sealed with {ALGORITHM}")]
    Algorithm,
    #[error("the key does not open it")]
    Key,
    #[error("its contents do not inflate, or inflate to over 4 MiB")]
    Deflate,
    #[error("its contents do not match its core hash")]
    CoreHash,
}

impl Sealed {
    /// Sealing again after a crash gives the same blob.
    pub fn new(run_id: Id, core: &[u8], key: &RunKey) -> Self {
        let (version, plaintext) = match core.len() {
            ..=MAX_DEFLATED_CORE => (Self::VERSION, deflate(core)),
            _ => (1, core.to_vec()),
        };
        // Another build may deflate the same core to other bytes, which must not share an IV.
        let iv = Iv::derive(&key.0, Hash::of(&plaintext));
        let ciphertext = encrypt(&key.0, iv, &run_id.to_string(), &plaintext);
        Self {
            version,
            run_id,
            algorithm: ALGORITHM.into(),
            iv_hex: iv,
            core_hash: Hash::of(core),
            ciphertext_base64: BASE64_STANDARD.encode(ciphertext),
            escrow: None,
        }
    }

    pub fn open(&self, key: &RunKey) -> Result<Vec<u8>, OpenError> {
        if self.algorithm != ALGORITHM {
            return Err(OpenError::Algorithm);
        }
        let ciphertext =
            BASE64_STANDARD.decode(&self.ciphertext_base64).map_err(|_| OpenError::Key)?;
        let plaintext = decrypt(&key.0, self.iv_hex, &self.run_id.to_string(), &ciphertext)?;
        let core = if self.version == 1 { plaintext } else { inflate(&plaintext)? };
        if Hash::of(&core) != self.core_hash {
            return Err(OpenError::CoreHash);
        }
        Ok(core)
    }
}

fn deflate(core: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::with_capacity(core.len() / 2), LEVEL);
    encoder.write_all(core).and_then(|()| encoder.finish()).expect("memory takes any write")
}

fn inflate(deflated: &[u8]) -> Result<Vec<u8>, OpenError> {
    let mut core = Vec::with_capacity((deflated.len() * 6).min(MAX_DEFLATED_CORE));
    let mut decoder = DeflateDecoder::new(deflated).take(const { MAX_DEFLATED_CORE as u64 + 1 });
    match decoder.read_to_end(&mut core) {
        Ok(..=MAX_DEFLATED_CORE) if decoder.get_ref().get_ref().is_empty() => Ok(core),
        _ => Err(OpenError::Deflate),
    }
}

/// The ciphertext followed by its 16-byte tag.
pub fn encrypt(key: &[u8; 32], iv: Iv, aad: &str, plaintext: &[u8]) -> Vec<u8> {
    Aes256Gcm::new(key.into())
        .encrypt(&iv.0.into(), Payload { msg: plaintext, aad: aad.as_bytes() })
        .expect("records are far below the 64 GiB that AES-GCM allows")
}

pub fn decrypt(key: &[u8; 32], iv: Iv, aad: &str, ciphertext: &[u8]) -> Result<Vec<u8>, OpenError> {
    Aes256Gcm::new(key.into())
        .decrypt(&iv.0.into(), Payload { msg: ciphertext, aad: aad.as_bytes() })
        .map_err(|_| OpenError::Key)
}
