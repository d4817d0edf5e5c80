//! The draw's seed: ECVRF-EDWARDS25519-SHA512-TAI (RFC 9381) of the claim id, under the ledger key.
//!
//! The key also signs checkpoints. Both schemes derive a nonce from the key and their input, which
//! is safe because the VRF's is 32 bytes long and a checkpoint never is.

use vrf_rfc9381::{
    Proof, Prover, Verifier,
    ec::edwards25519::{
        EdVrfProof,
        tai::{EdVrfEdwards25519TaiPublicKey, EdVrfEdwards25519TaiSecretKey},
    },
};

use crate::{Hash, Id, PublicKey, SecretKey, SeedProof};

pub fn prove_seed(key: &SecretKey, attempt_id: Id) -> SeedProof {
    let proof = EdVrfEdwards25519TaiSecretKey::from_slice(key.seed())
        .and_then(|prover| prover.prove(input(attempt_id).as_bytes()))
        .expect("any 32 bytes are a key, and hashing to the curve fails once in 2^256");
    SeedProof(proof.encode_to_pi().try_into().expect("a proof has 80 bytes"))
}

/// The seed is the hash of the VRF's output.
pub(super) fn verify(key: PublicKey, attempt_id: Id, proof: &SeedProof) -> Option<Hash> {
    let verifier = EdVrfEdwards25519TaiPublicKey::from_slice(&key.0).ok()?;
    let output =
        verifier.verify(input(attempt_id).as_bytes(), EdVrfProof::decode_pi(&proof.0).ok()?);
    Some(Hash::of(output.ok()?))
}

fn input(attempt_id: Id) -> String {
    format!("draw:{attempt_id}")
}
