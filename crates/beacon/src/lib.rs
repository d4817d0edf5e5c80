//! drand's `bls-unchained-g1-rfc9380` scheme, as its quicknet runs it: the public key is on G2,
//! and a round's signature is on G1, over the SHA-256 of its number.
//!
//! It checks a round's signature and, with the `time-lock` feature, locks a secret to a round.
//! Fetching rounds is the job of `openverdict-archive`.

#[cfg(feature = "time-lock")]
pub mod time_lock;

use ark_bls12_381::{Bls12_381, G1Affine, G1Projective, G2Affine, g1};
use ark_ec::{
    AffineRepr,
    hashing::{HashToCurve, curve_maps::wb::WBMap, map_to_curve_hasher::MapToCurveBasedHasher},
    pairing::Pairing,
};
use ark_ff::field_hashers::DefaultFieldHasher;
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use sha2::{Digest, Sha256};

const DOMAIN: &[u8] = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";

type Hasher =
    MapToCurveBasedHasher<G1Projective, DefaultFieldHasher<Sha256, 128>, WBMap<g1::Config>>;

/// Whether `signature` is the one that `public_key` gives `round`. There is only one.
pub fn verify(public_key: &[u8; 96], round: u64, signature: &[u8; 48]) -> bool {
    let key = G2Affine::deserialize_compressed(&public_key[..]);
    let (Ok(key), Ok(point)) = (key, G1Affine::deserialize_compressed(&signature[..])) else {
        return false;
    };
    // A seed follows from these bytes, so a second spelling would be a second draw.
    let mut spelling = [0; 48];
    point.serialize_compressed(&mut spelling[..]).is_ok()
        && spelling == *signature
        && !key.is_zero()
        && Bls12_381::pairing(point, G2Affine::generator())
            == Bls12_381::pairing(message_point(round), key)
}

/// The point that a beacon multiplies by its secret key to sign `round`.
pub fn message_point(round: u64) -> G1Affine {
    Hasher::new(DOMAIN)
        .and_then(|hasher| hasher.hash(&Sha256::digest(round.to_be_bytes())))
        .expect("every message maps to the curve")
}
