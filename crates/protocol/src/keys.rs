//! Ed25519 signing.

use ed25519_dalek::{Signer, SigningKey};
use ed25519_zebra::VerificationKey;

use crate::{Hash, Id, PublicKey, Signature};

const SUI_ED25519_FLAG: u8 = 0;
const REVIEW_DOMAIN: &[u8] = b"OPENVERDICT_REVIEW";

/// An Ed25519 private key. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
#[doc(hidden)]
pub struct SecretKey(SigningKey);

impl SecretKey {
    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(SigningKey::from_bytes(&seed))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub(crate) fn sign(&self, message: &[u8]) -> Signature {
        Signature(self.0.sign(message).to_bytes())
    }

    /// Signs the review that has this hash.
    pub fn sign_review(&self, hash: Hash) -> Signature {
        self.sign(&[REVIEW_DOMAIN, &hash.0].concat())
    }

    /// For signing a Sui transaction with the same key. It is the secret itself.
    pub fn seed(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// The secret as an entry of Sui's keystore holds it, before Base64.
    pub fn sui_keystore_entry(&self) -> Vec<u8> {
        [&[SUI_ED25519_FLAG], &self.seed()[..]].concat()
    }
}

impl PublicKey {
    /// The Sui address that this key controls.
    pub fn sui_address(&self) -> Id {
        Id(Hash::of_parts(&[&[SUI_ED25519_FLAG], &self.0]).0)
    }

    #[doc(hidden)]
    pub fn signed_review(&self, hash: Hash, signature: &Signature) -> bool {
        self.signed(&[REVIEW_DOMAIN, &hash.0].concat(), signature)
    }

    /// By ZIP 215, as on Sui. Were this stricter, a stranger could put a command into a claim's
    /// record that Sui accepts and no replay does.
    pub(crate) fn signed(&self, message: &[u8], signature: &Signature) -> bool {
        VerificationKey::try_from(self.0)
            .is_ok_and(|key| key.verify(&signature.0.into(), message).is_ok())
    }
}
