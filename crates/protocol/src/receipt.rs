//! An operator's signed promise to put a submission on the ledger.
//!
//! The signer is the registry's operator, now or earlier, which both ledgers record. The
//! signature is over the BCS of the domain string and the [`Promise`].

use serde::{Deserialize, Serialize};

use crate::{
    Hash, Id, PublicKey, SecretKey, Signature,
    ids::to_bcs,
    rules::{Registry, Verification},
};

const DOMAIN: &str = "OPENVERDICT_SUBMISSION_RECEIPT";
pub const VERSION: u8 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Promise {
    pub version: u8,
    pub ledger: Id,
    pub verification_id: Id,
    pub content_hash: Hash,
    pub submission_hash: Hash,
    pub accepted_at_ms: u64,
    /// The last instant at which the claim may be opened.
    pub on_ledger_by_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(flatten)]
    pub promise: Promise,
    pub signer: PublicKey,
    pub signature: Signature,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReceiptError {
    #[error("the receipt has version {0}, which this build does not know; upgrade OpenVerdict")]
    UnknownVersion(u8),
    #[error("the receipt is for another ledger")]
    WrongLedger,
    #[error("the receipt is not from this ledger's operator")]
    WrongSigner,
    #[error("the receipt's signature is not valid")]
    BadSignature,
}

/// What came of a promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReceiptStatus {
    Kept,
    /// It is not on the ledger, and there is still time.
    Pending,
    Late,
    /// The id was opened with another submission.
    Altered,
    Withheld,
}

impl Promise {
    pub fn sign(self, operator: &SecretKey) -> Receipt {
        let signature = operator.sign(&self.signed_bytes());
        Receipt { promise: self, signer: operator.public(), signature }
    }

    /// `opened` is what the ledger has under the promised id at `now_ms`.
    pub fn status(&self, opened: Option<&Verification>, now_ms: u64) -> ReceiptStatus {
        let promised = (self.content_hash, self.submission_hash);
        match opened {
            None if now_ms <= self.on_ledger_by_ms => ReceiptStatus::Pending,
            None => ReceiptStatus::Withheld,
            Some(it) if (it.terms.content_hash, it.terms.submission_hash) != promised => {
                ReceiptStatus::Altered
            }
            Some(it) if it.opened_at_ms > self.on_ledger_by_ms => ReceiptStatus::Late,
            Some(_) => ReceiptStatus::Kept,
        }
    }

    fn signed_bytes(&self) -> Vec<u8> {
        to_bcs(&(DOMAIN, self))
    }
}

impl Receipt {
    /// The operator whose receipt it must be: the present one, unless a former one signed it.
    pub fn operator_in(&self, registry: &Registry) -> PublicKey {
        if registry.former_operators.contains(&self.signer) {
            self.signer
        } else {
            registry.operator
        }
    }
    /// `operator` is that of `ledger`'s registry.
    pub fn verify(&self, ledger: Id, operator: PublicKey) -> Result<(), ReceiptError> {
        if self.promise.version != VERSION {
            Err(ReceiptError::UnknownVersion(self.promise.version))
        } else if self.promise.ledger != ledger {
            Err(ReceiptError::WrongLedger)
        } else if self.signer != operator {
            Err(ReceiptError::WrongSigner)
        } else if !operator.signed(&self.promise.signed_bytes(), &self.signature) {
            Err(ReceiptError::BadSignature)
        } else {
            Ok(())
        }
    }
}
