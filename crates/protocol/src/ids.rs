//! Fixed-size byte strings, and the one hash function.

use blake2::{Blake2b256, Digest};
use serde::{Serialize, de};

fixed_bytes!(
    /// An unkeyed BLAKE2b digest of 32 bytes.
    Hash, 32
);
fixed_bytes!(
    /// Names a ledger, claim, seat, profile or run. In BCS it is a Sui address.
    Id, 32
);
fixed_bytes!(
    /// An Ed25519 public key. Like an [`Id`] or a [`struct@Hash`], it is written as `0x` and 64 digits.
    ///
    /// ```
    /// use openverdict_protocol::PublicKey;
    ///
    /// let written = format!("0x{}", "ab".repeat(32));
    /// assert_eq!(written.parse::<PublicKey>()?, PublicKey([0xab; 32]));
    /// assert!("0xab".parse::<PublicKey>().is_err());
    /// # Ok::<(), openverdict_protocol::HexError>(())
    /// ```
    PublicKey, 32
);
fixed_bytes!(
    /// An Ed25519 signature.
    #[doc(hidden)]
    Signature, 64
);
fixed_bytes!(
    /// An RFC 9381 proof, from which a draw's seed follows.
    #[doc(hidden)]
    SeedProof, 80
);
fixed_bytes!(
    /// The AES-256 key of one sealed run. It is secret until that run's reveal.
    #[doc(hidden)]
    RunKey, 32
);

/// A text is not the hexadecimal form of a hash, an id or a key.
#[derive(Debug, thiserror::Error)]
#[error("expected 0x and {digits} hexadecimal digits")]
pub struct HexError {
    pub(crate) digits: usize,
}

impl Hash {
    /// The head of a chain that has no entry yet.
    #[doc(hidden)]
    pub const ZERO: Self = Self([0; 32]);

    /// The hash of `bytes`.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::of_parts(&[bytes.as_ref()])
    }

    /// The hash of the parts joined, with nothing between them.
    #[doc(hidden)]
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = Blake2b256::new();
        parts.iter().for_each(|part| hasher.update(part));
        Self(hasher.finalize().into())
    }

    pub(crate) fn of_bcs(value: &impl Serialize) -> Self {
        Self::of(to_bcs(value))
    }
}

pub(crate) fn to_bcs(value: &impl Serialize) -> Vec<u8> {
    bcs::to_bytes(value).expect("protocol structs hold only types that BCS has")
}

impl Id {
    /// Every id is the hash of a label such as `run:<claim>:<seat>:<phase>`.
    #[doc(hidden)]
    pub fn of_label(label: &str) -> Self {
        Self(Hash::of(label).0)
    }
}

/// `bytes` as `0x` and hexadecimal digits, which must fill `room` exactly.
pub(crate) fn spell<'a>(bytes: &[u8], room: &'a mut [u8]) -> &'a str {
    room[..2].copy_from_slice(b"0x");
    hex::encode_to_slice(bytes, &mut room[2..]).expect("there are two digits for each byte");
    str::from_utf8(room).expect("they are ASCII")
}

/// Reads what `fixed_bytes!` writes in BCS. Serde's own arrays stop at 32.
pub(crate) struct BareBytes<const N: usize>;

impl<'de, const N: usize> de::Visitor<'de> for BareBytes<N> {
    type Value = [u8; N];

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{N} bytes")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut from: A) -> Result<[u8; N], A::Error> {
        let mut bytes = [0; N];
        for (at, byte) in bytes.iter_mut().enumerate() {
            *byte = from.next_element()?.ok_or_else(|| de::Error::invalid_length(at, &self))?;
        }
        Ok(bytes)
    }
}

/// Parses a string where it lies. A record has hundreds of hashes.
pub(crate) struct Spelt<T>(pub(crate) std::marker::PhantomData<T>);

impl<T: std::str::FromStr<Err = HexError>> de::Visitor<'_> for Spelt<T> {
    type Value = T;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
