//! Which ledger an entry is from, and so how it is hashed and where its seed comes from.
//!
//! The draw's seed: ECVRF-EDWARDS25519-SHA512-TAI (RFC 9381) of the claim id, under the ledger key.
//! The key also signs checkpoints. Both schemes derive a nonce from the key and their input, which
//! is safe because the VRF's is 32 bytes long and a checkpoint never is.

use vrf_rfc9381::{
    Proof, Prover, Verifier,
    ec::edwards25519::{
        EdVrfProof,
        tai::{EdVrfEdwards25519TaiPublicKey, EdVrfEdwards25519TaiSecretKey},
    },
};

use super::{Entry, Inputs, Needs, Record, ReplayError, ledger_id};
use crate::{
    Hash, Id, PublicKey, SecretKey, SeedProof,
    rules::{ClaimAction, Ladder, Message, Refusal, Rules, SigningDomain},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    Embedded(PublicKey),
    /// `court` is the shared object, and `package` the Move package as it was first published.
    Sui {
        court: Id,
        package: Id,
    },
}

/// What a kind of ledger does. Code that must differ by ledger asks for the difference itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Capabilities {
    /// Its name in case files and in the API.
    pub kind: &'static str,
    /// It signs checkpoints over a log that anyone may read whole. Otherwise only a node can
    /// confirm a case's entries.
    pub has_log: bool,
    /// It keeps its own time, which may be behind the operator's.
    pub has_own_clock: bool,
    /// It seeds a draw from its own randomness, in a step before the draw.
    pub has_randomness: bool,
    /// Its coins are play money, which anyone may mint.
    pub has_faucet: bool,
    /// Each transaction costs gas, so commands go together where they can.
    pub charges_gas: bool,
    /// It checks who sent a transaction, and takes coins only from that address.
    pub checks_senders: bool,
    /// Anyone may write to it without the operator.
    pub is_permissionless: bool,
    /// The blobs that its entries cite go to a public store.
    pub publishes_blobs: bool,
    /// How often it may be asked what is new.
    pub poll_ms: u64,
    /// How long a command may take to reach it.
    pub latency_ms: u64,
    /// The deadlines of a new claim.
    pub ladder: Ladder,
    /// How long its seats have to accept, if that is not the rules' default.
    pub acceptance_ms: Option<u64>,
}

const EMBEDDED: Capabilities = Capabilities {
    kind: "embedded",
    has_log: true,
    has_own_clock: false,
    has_randomness: false,
    has_faucet: true,
    charges_gas: false,
    checks_senders: false,
    is_permissionless: false,
    publishes_blobs: false,
    poll_ms: 250,
    latency_ms: 2_000,
    ladder: Ladder::STANDARD,
    acceptance_ms: None,
};

const SUI: Capabilities = Capabilities {
    kind: "sui",
    has_log: false,
    has_own_clock: true,
    has_randomness: true,
    has_faucet: false,
    charges_gas: true,
    checks_senders: true,
    is_permissionless: true,
    publishes_blobs: true,
    // Public nodes limit how often they are asked.
    poll_ms: 3_000,
    latency_ms: 6_000,
    ladder: Ladder::FOR_CONGESTION,
    acceptance_ms: Some(120_000),
};

impl From<PublicKey> for Origin {
    fn from(key: PublicKey) -> Self {
        Self::Embedded(key)
    }
}

impl From<Origin> for SigningDomain {
    fn from(origin: Origin) -> Self {
        Self { id: origin.id(), checks_senders: origin.capabilities().checks_senders }
    }
}

impl Origin {
    /// What commands for this ledger are signed over.
    pub fn id(self) -> Id {
        match self {
            Self::Embedded(key) => ledger_id(key),
            Self::Sui { court, .. } => court,
        }
    }

    /// The 32 bytes by which a reader says that it trusts this ledger.
    pub fn key(self) -> PublicKey {
        PublicKey(self.id().0)
    }

    pub fn capabilities(self) -> Capabilities {
        match self {
            Self::Embedded(_) => EMBEDDED,
            Self::Sui { .. } => SUI,
        }
    }

    /// The Move package that holds its rules, if one does.
    pub fn package(self) -> Option<Id> {
        match self {
            Self::Embedded(_) => None,
            Self::Sui { package, .. } => Some(package),
        }
    }

    /// The ledger with this [kind](Capabilities::kind), [key](Self::key) and package.
    pub fn from_parts(kind: &str, key: PublicKey, package: Option<Id>) -> Option<Self> {
        let on_sui = |package| Self::Sui { court: Id(key.0), package };
        Some(package.map_or(Self::Embedded(key), on_sui))
            .filter(|it| it.capabilities().kind == kind)
    }

    /// The head of the chain that `entry` ends.
    pub fn head(self, entry: &Entry) -> Hash {
        match self {
            Self::Embedded(_) => entry.hash(),
            Self::Sui { .. } => Record::of(entry).head(entry.previous, &entry.events),
        }
    }

    /// Refuses inputs that `message` does not take on this ledger, or the lack of any that it does.
    pub(super) fn check_inputs(self, message: &Message, inputs: &Inputs) -> Result<(), Refusal> {
        let (command, needs) = (&message.command, Needs::of(&message.command));
        let is_seeded = match self {
            Self::Embedded(_) => {
                inputs.seed_proof.is_some() == needs.seed
                    && inputs.seed.is_none()
                    && inputs.quilt.is_none()
            }
            Self::Sui { .. } => {
                inputs.seed.is_some() == (command.action() == Some(&ClaimAction::Roll))
                    && inputs.seed_proof.is_none()
                    && (inputs.quilt.is_none() || message.version == Rules::V1.code())
            }
        };
        let is_met = is_seeded
            && inputs.registry_head.is_some() == needs.registry
            && inputs.same_content_claims.is_some() == needs.count;
        is_met.then_some(()).ok_or(Refusal::MissingContext)
    }

    pub(super) fn seed(self, attempt_id: Id, inputs: &Inputs) -> Result<Option<Hash>, ReplayError> {
        match (self, &inputs.seed_proof) {
            (Self::Embedded(key), Some(proof)) => {
                verify(key, attempt_id, proof).ok_or(ReplayError::BadSeed).map(Some)
            }
            _ => Ok(inputs.seed),
        }
    }
}

pub fn prove_seed(key: &SecretKey, attempt_id: Id) -> SeedProof {
    let proof = EdVrfEdwards25519TaiSecretKey::from_slice(key.seed())
        .and_then(|prover| prover.prove(input(attempt_id).as_bytes()))
        .expect("any 32 bytes are a key, and hashing to the curve fails once in 2^256");
    SeedProof(proof.encode_to_pi().try_into().expect("a proof has 80 bytes"))
}

/// The seed that the ledger with this key gives the attempt.
pub fn seed_of(key: &SecretKey, attempt_id: Id) -> Option<Hash> {
    verify(key.public(), attempt_id, &prove_seed(key, attempt_id))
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
