//! Seal's threshold encryption, as a pure function.
//!
//! A message is sealed with AES-256-GCM under a key that is split among key servers, each share
//! encrypted to one identity with Boneh-Franklin on BLS12-381. The bytes are those of
//! `@mysten/seal`. Its HMAC and plain modes, and servers that hold several shares, are refused.
//!
//! The curve arithmetic does not run in constant time.

mod curve;
mod keys;
mod object;
mod scheme;

pub use keys::{FullIdentity, IssuedKey, MasterKey, PublicKey, Server, TransportKey, UserKey};
pub use object::Header;
pub use scheme::{Committee, decrypt};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("the bytes are not one of Seal's encrypted objects")]
    Malformed,
    #[error("only version 0 of Seal's encrypted object, with AES-256-GCM, is supported")]
    Unsupported,
    #[error(
        "a threshold of {threshold} does not suit {servers} key servers: \
         name 1 to {max} servers, and a threshold from 1 to their number",
        max = object::MAX_SERVERS
    )]
    Threshold { threshold: u8, servers: usize },
    #[error("a key server is named twice: name each one once")]
    RepeatedServer,
    #[error("a public key must be a compressed BLS12-381 G2 point of 96 bytes, and not zero")]
    PublicKey,
    #[error("a transport key must be a compressed BLS12-381 G1 point of 48 bytes, and not zero")]
    TransportKey,
    #[error("the key is not this server's key for this identity")]
    UserKey,
    #[error("it takes the keys of {needed} servers, and {given} were given")]
    TooFewKeys { needed: u8, given: usize },
    #[error("the object's shares do not agree with each other or with its nonce")]
    Inconsistent,
    #[error("the object's message or its authenticated data was changed")]
    Tampered,
}
