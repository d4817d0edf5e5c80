//! What validators check before they take a transaction. One that fails here has no effects and
//! pays nothing. Clients match on the wording of these errors, so it stays close to a node's.

mod inputs;
mod locks;
mod shape;

use std::collections::BTreeSet;

use sui_crypto::{SuiVerifier, UserSignatureVerifier, zklogin::ZkloginVerifier};
use sui_sdk_types::{SignedTransaction, Transaction, TransactionExpiration, UserSignature};
use tonic::{Code, Status};

use crate::world::{CHAIN_ID, World};
pub(crate) use inputs::{Inputs, MOCK_GAS_ID, Scrutiny};
pub(crate) use locks::Locks;
pub(crate) use shape::{MAX_GAS_COINS, program};

pub(crate) struct Rejection {
    code: Code,
    reason: String,
}

impl Rejection {
    fn invalid(reason: impl Into<String>) -> Self {
        Self { code: Code::InvalidArgument, reason: reason.into() }
    }

    pub(crate) fn by_validators(self) -> Status {
        let message = format!(
            "Transaction is rejected as invalid by more than 1/3 of validators by stake \
             (non-retriable). Non-retriable errors: [{}]",
            self.reason
        );
        Status::new(self.code, message)
    }

    pub(crate) fn in_simulation(self) -> Status {
        Status::new(self.code, format!("Error checking transaction input objects: {}", self.reason))
    }
}

/// The sender and the gas owner must each sign, and nobody else.
pub(crate) fn signatures(world: &World, signed: &SignedTransaction) -> Result<(), Status> {
    let SignedTransaction { transaction, signatures } = signed;
    let invalid = |why| Status::invalid_argument(format!("Invalid user signature: {why}"));
    let signers = BTreeSet::from([transaction.sender, transaction.gas_payment.owner]);
    if signatures.len() != signers.len() {
        let (wanted, got) = (signers.len(), signatures.len());
        return Err(invalid(format!("Expect {wanted} signer signatures but got {got}")));
    }
    signers.into_iter().try_for_each(|signer| {
        let signature = signatures.iter().find(|it| it.derive_addresses().any(|it| it == signer));
        let absent = || invalid(format!("Required Signature from {signer} is absent"));
        let (signature, mut verifier) =
            (signature.ok_or_else(absent)?, UserSignatureVerifier::new());
        if let UserSignature::ZkLogin(sign_in) = signature {
            if sign_in.max_epoch < world.epoch() {
                return Err(invalid(format!("ZKLogin expired at epoch {}", sign_in.max_epoch)));
            }
            verifier.with_zklogin_verifier(proof_verifier(world));
        }
        verifier
            .verify_transaction(transaction, signature)
            .map_err(|error| invalid(format!("Signature is not valid: {error}")))
    })
}

fn proof_verifier(world: &World) -> ZkloginVerifier {
    let mut verifier =
        if world.is_testnet { ZkloginVerifier::new_mainnet() } else { ZkloginVerifier::new_dev() };
    let keys = world.provider_keys.iter().map(|key| (key.jwk_id.clone(), key.jwk.clone()));
    verifier.jwks_mut().extend(keys);
    verifier
}

/// Everything but the signatures and the [`Locks`], which a simulation does not look at.
pub(crate) fn transaction(
    world: &World,
    transaction: &Transaction,
    scrutiny: Scrutiny,
) -> Result<Inputs, Rejection> {
    shape::check(transaction)?;
    expiration(&transaction.expiration, world.epoch())?;
    Inputs::load(world, transaction, scrutiny)
}

fn expiration(expiration: &TransactionExpiration, epoch: u64) -> Result<(), Rejection> {
    let (first, last) = match *expiration {
        TransactionExpiration::None => (None, None),
        TransactionExpiration::Epoch(last) => (None, Some(last)),
        TransactionExpiration::ValidDuring {
            min_epoch,
            max_epoch,
            min_timestamp: None,
            max_timestamp: None,
            chain,
            ..
        } => {
            require(chain == CHAIN_ID, || format!("Transaction is for another chain: {chain}"))?;
            (min_epoch, max_epoch)
        }
        _ => return Err(unsupported("this kind of expiration")),
    };
    let is_valid = (first.unwrap_or(0)..=last.unwrap_or(u64::MAX)).contains(&epoch);
    require(is_valid, || "Transaction Expired".into())
}

fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(Rejection::invalid(reason())) }
}

fn unsupported(what: &str) -> Rejection {
    Rejection::invalid(format!("The simulator does not support {what}"))
}
