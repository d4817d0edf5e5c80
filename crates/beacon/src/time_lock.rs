//! `tlock`: 16 bytes that only a round's signature opens. It is Boneh and Franklin's encryption to
//! an identity, which here is the round.
//!
//! The `tlock` crate opens. Locking is done here, because most of its work is the same for every
//! secret of a round, and a busy court locks hundreds to one.

use std::{
    collections::VecDeque,
    sync::{Arc, LazyLock, Mutex, PoisonError},
};

use ark_bls12_381::{Bls12_381, Fr, G2Affine, G2Projective};
use ark_ec::{
    AdditiveGroup, PrimeGroup,
    pairing::{Pairing, PairingOutput},
    scalar_mul::BatchMulPreprocessing,
};
use ark_ff::{BigInteger, PrimeField};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use sha2::{Digest, Sha256};

/// A point on G2, and two masked halves.
pub const LOCKED_BYTES: usize = 96 + 16 + 16;

/// Each takes 37 KiB.
const KEPT_ROUNDS: usize = 32;
/// Sizes the generator's table, which takes about as long to make as fifty locks.
const TABLE_FOR_LOCKS: usize = 128;
const DIGIT_BITS: usize = 4;

static GENERATOR: LazyLock<BatchMulPreprocessing<G2Projective>> =
    LazyLock::new(|| BatchMulPreprocessing::new(G2Projective::generator(), TABLE_FOR_LOCKS));

/// Needs no network. Gives nothing if `public_key` is no key, or the system has no randomness.
pub fn lock(public_key: &[u8; 96], round: u64, secret: &[u8; 16]) -> Option<[u8; LOCKED_BYTES]> {
    let mut sigma = [0; 16];
    getrandom::fill(&mut sigma).ok()?;
    let scalar = scalar_for(&sigma, secret)?;
    let (mut locked, mut shared) = (Vec::new(), Vec::new());
    GENERATOR.batch_mul(&[scalar])[0].serialize_compressed(&mut locked).ok()?;
    identity(public_key, round)?.times(scalar).serialize_compressed(&mut shared).ok()?;
    // drand spells this field from its highest byte down.
    shared.reverse();
    locked.extend(masked(&sigma, b"IBE-H2", &shared));
    locked.extend(masked(secret, b"IBE-H4", &sigma));
    locked.try_into().ok()
}

/// Gives nothing if `locked` was not made for the round of `signature`.
pub fn unlock(locked: &[u8; LOCKED_BYTES], signature: &[u8; 48]) -> Option<[u8; 16]> {
    // tlock answers a wrong ciphertext with a failed assertion.
    let opened = std::panic::catch_unwind(|| {
        let mut secret = Vec::new();
        tlock::decrypt(&mut secret, &locked[..], signature).map(|()| secret).ok()
    });
    let mut secret = opened.ok()??;
    // It also drops trailing zeros.
    secret.resize(16, 0);
    secret.try_into().ok()
}

type Paired = PairingOutput<Bls12_381>;
type Identity = Arc<Powers>;

/// An element times each power of sixteen, so that any multiple of it needs only additions.
struct Powers(Vec<Paired>);

impl Powers {
    fn of(element: Paired) -> Self {
        let next = |it: &Paired| Some((0..DIGIT_BITS).fold(*it, |power, _| power.double()));
        Self(std::iter::successors(Some(element), next).take(256 / DIGIT_BITS).collect())
    }

    /// Yao's method, with digits from -7 to 8. A scalar's top bit is clear, so no carry is left over.
    fn times(&self, scalar: Fr) -> Paired {
        let nibbles =
            scalar.into_bigint().to_bytes_le().into_iter().flat_map(|it| [it & 15, it >> 4]);
        let mut carry = 0;
        let signed = |nibble: u8| {
            let digit = nibble as i8 + carry;
            carry = i8::from(digit > 8);
            digit - 16 * carry
        };
        let digits: Vec<_> = nibbles.map(signed).collect();
        let (mut sum, mut running) = (Paired::ZERO, Paired::ZERO);
        for size in (1..=8).rev() {
            for (digit, power) in digits.iter().zip(&self.0).filter(|(it, _)| it.abs() == size) {
                running += if *digit > 0 { *power } else { -*power };
            }
            sum += running;
        }
        sum
    }
}

/// The pairing of the round's point with the key.
fn identity(public_key: &[u8; 96], round: u64) -> Option<Identity> {
    static KEPT: Mutex<VecDeque<([u8; 96], u64, Identity)>> = Mutex::new(VecDeque::new());

    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., found)) = kept().iter().find(|(key, at, _)| (key, *at) == (public_key, round))
    {
        return Some(found.clone());
    }
    let key = G2Affine::deserialize_compressed(&public_key[..]).ok()?;
    let made = Arc::new(Powers::of(Bls12_381::pairing(crate::message_point(round), key)));
    let mut kept = kept();
    kept.truncate(KEPT_ROUNDS - 1);
    kept.push_front((*public_key, round, made.clone()));
    Some(made)
}

/// The scheme's H3: the first of a series of hashes that is below the group's order.
fn scalar_for(sigma: &[u8; 16], secret: &[u8; 16]) -> Option<Fr> {
    let seed = Sha256::digest([&b"IBE-H3"[..], sigma, secret].concat());
    (1..u16::MAX).find_map(|counter| {
        let mut digest = Sha256::digest([&counter.to_le_bytes()[..], &seed].concat());
        digest[0] >>= 1;
        digest.reverse();
        Fr::deserialize_compressed(&digest[..]).ok()
    })
}

fn masked(half: &[u8; 16], domain: &[u8], key: &[u8]) -> [u8; 16] {
    let mask = Sha256::new_with_prefix(domain).chain_update(key).finalize();
    std::array::from_fn(|at| half[at] ^ mask[at])
}
