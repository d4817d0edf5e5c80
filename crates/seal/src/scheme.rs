//! Encryption and decryption. A base key is split into shares. Each is masked by a hash of the
//! pairing of the identity, the server's public key and a random scalar, which the server's user
//! key gives from the nonce. The base key in turn masks that scalar, so whoever has enough shares
//! can unmask and check the rest.
//!
//! Shamir's secret sharing, byte by byte in the field of AES.

use std::{array, iter};

use aes_gcm::{
    AesGcm, KeyInit,
    aead::{Aead, Payload, consts::U16},
    aes::Aes256,
};
use ark_bls12_381::{G1Affine, G2Affine};
use ark_ec::{AffineRepr, CurveGroup};

use crate::{
    Error, FullIdentity, Server, UserKey,
    curve::{
        expand, expand_scalar, pairing_bytes, point_bytes, read_point, read_scalar, scalar_bytes,
        sha3,
    },
    object::{Ciphertext, Object, Shares, VERSION, check_committee},
};

const MASK_DOMAIN: &[u8] = b"SUI-SEAL-IBE-BLS12381-H2-00";
const KEY_DOMAIN: &[u8] = b"SUI-SEAL-IBE-BLS12381-H3-00";
const SEED_DOMAIN: &[u8] = b"OPENVERDICT_SEAL_SEED_V1";
/// Seal fixes it, because each key seals one message.
const IV: [u8; 16] = 0x8a37_99fd_c62e_79db_a080_5907_d69c_94dc_u128.to_be_bytes();

type Cipher = AesGcm<Aes256, U16>;

/// Key servers, of which any `threshold` can open what is encrypted to them.
#[derive(Clone, Debug)]
pub struct Committee {
    servers: Vec<Server>,
    threshold: u8,
}

impl Committee {
    pub fn new(servers: Vec<Server>, threshold: u8) -> Result<Self, Error> {
        check_committee(&object_ids(&servers), threshold)?;
        Ok(Self { servers, threshold })
    }

    pub fn servers(&self) -> &[Server] {
        &self.servers
    }

    /// The encrypted object. `entropy` must be secret; the same arguments give the same bytes.
    pub fn encrypt(
        &self,
        package: &[u8; 32],
        identity: &[u8],
        aad: &[u8],
        message: &[u8],
        entropy: &[u8; 32],
    ) -> Vec<u8> {
        let (ids, threshold) = (object_ids(&self.servers), self.threshold);
        // With every argument in the seed, entropy that is used again repeats no key.
        let keys: Vec<_> = self.servers.iter().map(|s| s.public_key.to_bytes().to_vec()).collect();
        let arguments = to_bcs(&(package, identity, &ids, keys, threshold, aad, message));
        let seed = sha3(&[SEED_DOMAIN, entropy, &arguments]);
        let polynomial: Vec<_> = (0..threshold).map(|at| expand(&seed, "polynomial", at)).collect();
        let randomness = expand_scalar(&seed, "randomness");

        let nonce: [u8; 96] = point_bytes(G2Affine::generator() * randomness);
        let masks = Masks { nonce: &nonce, identity: FullIdentity::new(package, identity) };
        let blinded = (masks.identity.0 * randomness).into_affine();
        let holders: Vec<_> = iter::zip(ids.iter().copied(), 1..=u8::MAX).collect();
        let masked: Vec<_> = iter::zip(&holders, &self.servers)
            .map(|(holder, server)| {
                let mask = masks.of(holder, blinded, server.public_key.0);
                xor(&evaluate(&polynomial, holder.1), &mask)
            })
            .collect();

        let keys = DerivedKeys::new(&polynomial[0], threshold, &masked, &ids);
        let sealed = keys.cipher.encrypt(&IV.into(), Payload { msg: message, aad });
        to_bcs(&Object {
            version: VERSION,
            package: *package,
            identity: identity.to_vec(),
            holders,
            threshold,
            shares: Shares::BonehFranklin {
                nonce: array::from_fn(|piece| nonce.as_chunks().0[piece]),
                masked,
                masked_randomness: xor(&scalar_bytes(randomness), &keys.randomness_mask),
            },
            ciphertext: Ciphertext::AesGcm {
                sealed: sealed.expect("BCS allows less than AES-GCM does"),
                aad: Some(aad.to_vec()),
            },
        })
    }
}

/// Opens `object` with the first keys that suffice, and checks the share of every other server in
/// `known`. So the outcome does not depend on which of those servers gave their keys.
pub fn decrypt(object: &[u8], known: &[Server], keys: &[UserKey]) -> Result<Vec<u8>, Error> {
    let object = Object::read(object)?;
    let Shares::BonehFranklin { nonce, masked, masked_randomness } = &object.shares;
    let identity = FullIdentity::new(&object.package, &object.identity);
    let masks = Masks { nonce: nonce.as_flattened(), identity };
    let nonce: G2Affine = read_point(masks.nonce).ok_or(Error::Malformed)?;

    let (mut shares, mut others) = (Vec::new(), Vec::new());
    for (holder @ &(id, index), masked) in iter::zip(&object.holders, masked) {
        let key = keys.iter().find(|key| key.server.object_id == id && key.identity == identity);
        if let Some(key) = key.filter(|_| shares.len() < object.threshold.into()) {
            shares.push(Share { index, value: xor(masked, &masks.of(holder, key.point, nonce)) });
        } else if let Some(server) = known.iter().find(|server| server.object_id == id) {
            others.push((holder, masked, server.public_key.0));
        }
    }
    if shares.len() < object.threshold.into() {
        return Err(Error::TooFewKeys { needed: object.threshold, given: shares.len() });
    }

    let base_key = interpolate(&shares, 0);
    let keys = DerivedKeys::new(&base_key, object.threshold, masked, &object.servers());
    let randomness = read_scalar(&xor(masked_randomness, &keys.randomness_mask))
        .filter(|randomness| G2Affine::generator() * randomness == nonce)
        .ok_or(Error::Inconsistent)?;
    let blinded = (identity.0 * randomness).into_affine();
    for (holder, masked, public_key) in others {
        let share = xor(masked, &masks.of(holder, blinded, public_key));
        if share != interpolate(&shares, holder.1) {
            return Err(Error::Inconsistent);
        }
    }
    let (msg, aad) = object.ciphertext.parts()?;
    keys.cipher.decrypt(&IV.into(), Payload { msg, aad }).map_err(|_| Error::Tampered)
}

/// What the masks of one object's shares have in common.
struct Masks<'a> {
    nonce: &'a [u8],
    identity: FullIdentity,
}

impl Masks<'_> {
    fn of(&self, (server, index): &([u8; 32], u8), left: G1Affine, right: G2Affine) -> [u8; 32] {
        let identity: [u8; 48] = point_bytes(self.identity.0);
        sha3(&[MASK_DOMAIN, &pairing_bytes(left, right), self.nonce, &identity, server, &[*index]])
    }
}

struct DerivedKeys {
    randomness_mask: [u8; 32],
    cipher: Cipher,
}

impl DerivedKeys {
    fn new(base_key: &[u8; 32], threshold: u8, masked: &[[u8; 32]], servers: &[[u8; 32]]) -> Self {
        let (masked, servers) = (masked.as_flattened(), servers.as_flattened());
        let derive =
            |purpose| sha3(&[KEY_DOMAIN, base_key, &[purpose, threshold], masked, servers]);
        Self { randomness_mask: derive(0), cipher: Cipher::new(&derive(1).into()) }
    }
}

fn object_ids(servers: &[Server]) -> Vec<[u8; 32]> {
    servers.iter().map(|server| server.object_id).collect()
}

fn to_bcs(value: &impl serde::Serialize) -> Vec<u8> {
    bcs::to_bytes(value).expect("a message is far below the 2 GiB that BCS allows")
}

#[derive(Clone, Copy)]
struct Share {
    index: u8,
    value: [u8; 32],
}

/// The polynomial with these coefficients, the constant first, at `x`.
fn evaluate(coefficients: &[[u8; 32]], x: u8) -> [u8; 32] {
    coefficients.iter().rfold([0; 32], |sum, coefficient| xor(&scale(&sum, x), coefficient))
}

/// The lowest polynomial through `shares`, whose indices differ, at `x`. The secret is at 0.
fn interpolate(shares: &[Share], x: u8) -> [u8; 32] {
    shares.iter().fold([0; 32], |sum, share| {
        let others = shares.iter().filter(|other| other.index != share.index);
        let (above, below) = others.fold((1, 1), |(above, below), other| {
            (multiply(above, x ^ other.index), multiply(below, share.index ^ other.index))
        });
        xor(&sum, &scale(&share.value, multiply(above, invert(below))))
    })
}

fn xor(left: &[u8; 32], right: &[u8; 32]) -> [u8; 32] {
    array::from_fn(|at| left[at] ^ right[at])
}

fn scale(bytes: &[u8; 32], factor: u8) -> [u8; 32] {
    bytes.map(|byte| multiply(byte, factor))
}

/// Modulo x⁸ + x⁴ + x³ + x + 1.
fn multiply(left: u8, right: u8) -> u8 {
    (0..8).rfold(0, |sum: u8, bit| (sum << 1) ^ ((sum >> 7) * 0x1b) ^ ((right >> bit & 1) * left))
}

/// The 254th power, since the group has 255 elements.
fn invert(value: u8) -> u8 {
    (0..7).fold(1, |power, _| {
        let next = multiply(power, value);
        multiply(next, next)
    })
}
