//! An AWS Nitro enclave's attestation: a COSE signature under a chain of P-384 certificates.

use std::time::Duration;

use coset::{
    CborSerializable, CoseSign1, RegisteredLabelWithPrivate::Assigned, cbor::Value, iana::Algorithm,
};
use openverdict_protocol::{PublicKey, juror::Manifest};
use p384::ecdsa::{Signature, VerifyingKey, signature::Verifier};
use rustls_pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm,
    UnixTime, alg_id,
};
use sha2::{Digest, Sha256};
use webpki::{EndEntityCert, KeyUsage};

/// The SHA-256 of AWS's root certificate for Nitro enclaves.
pub(crate) const AWS_ROOT: [u8; 32] = [
    0x64, 0x1a, 0x03, 0x21, 0xa3, 0xe2, 0x44, 0xef, 0xe4, 0x56, 0x46, 0x31, 0x95, 0xd6, 0x06, 0x31,
    0x7e, 0xd7, 0xcd, 0xcc, 0x3c, 0x17, 0x56, 0xe0, 0x98, 0x93, 0xf3, 0xc6, 0x8f, 0x79, 0xbb, 0x5b,
];
/// A real one has about 4.5 KB.
const MAX_BYTES: usize = 32 << 10;

/// PCR0, PCR1 and PCR2: the hashes of an enclave's image, kernel and application.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measurements([[u8; 48]; 3]);

/// What a sound attestation says.
#[derive(Debug)]
#[non_exhaustive]
pub struct Attestation {
    pub made_at_ms: u64,
    pub measurements: Measurements,
    pub key: Option<PublicKey>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AttestationError {
    #[error("it is not a Nitro attestation: {0}")]
    Malformed(&'static str),
    #[error("its certificates do not start from AWS's root")]
    Root,
    #[error("its certificates have expired, as they do in about three hours")]
    Expired,
    #[error("its certificates do not hold: {0}")]
    Chain(String),
    #[error("its signature is false")]
    Signature,
    #[error("its enclave ran in debug mode, which proves nothing")]
    Debug,
    #[error("it is for another key than the seat's")]
    Key,
}

use AttestationError::Malformed;

impl Measurements {
    pub(crate) fn from_hex(texts: [&str; 3]) -> Result<Self, String> {
        let mut hashes = [[0; 48]; 3];
        for (text, hash) in texts.into_iter().zip(&mut hashes) {
            hex::decode_to_slice(text, hash).map_err(|_| "a measurement is 96 hex digits")?;
        }
        Self::checked(hashes).map_err(|error| error.to_string())
    }

    fn checked(hashes: [[u8; 48]; 3]) -> Result<Self, AttestationError> {
        if hashes.contains(&[0; 48]) { Err(AttestationError::Debug) } else { Ok(Self(hashes)) }
    }
}

/// As in a policy's `enclave` line.
impl std::fmt::Display for Measurements {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.map(hex::encode).join(" "))
    }
}

impl Attestation {
    /// That of `manifest`, if it has one, as it stands when the seat is admitted at `now_ms`.
    pub fn at_admission(
        manifest: &Manifest,
        now_ms: u64,
    ) -> Result<Option<Self>, AttestationError> {
        Self::of(manifest, AWS_ROOT, Some(now_ms)).transpose()
    }

    pub(crate) fn of(
        manifest: &Manifest,
        root: [u8; 32],
        at_ms: Option<u64>,
    ) -> Option<Result<Self, AttestationError>> {
        let document = hex::decode(manifest.independent.as_ref()?.attestation.as_ref()?);
        let verified = document
            .map_err(|_| Malformed("it is not hex"))
            .and_then(|it| Self::verify(&it, root, at_ms));
        Some(verified.and_then(|it| {
            if it.key == Some(manifest.operational_owner) {
                Ok(it)
            } else {
                Err(AttestationError::Key)
            }
        }))
    }

    /// Its certificates must hold at `at_ms`, or else when it was made.
    pub fn verify(
        document: &[u8],
        root: [u8; 32],
        at_ms: Option<u64>,
    ) -> Result<Self, AttestationError> {
        let signed = Some(document)
            .filter(|it| it.len() <= MAX_BYTES)
            .and_then(|it| CoseSign1::from_slice(it).ok());
        let signed = signed.filter(|it| {
            it.protected.header.alg == Some(Assigned(Algorithm::ES384)) && it.unprotected.is_empty()
        });
        let signed = signed.ok_or(Malformed("it is not signed by COSE with ES384"))?;
        let payload = signed
            .payload
            .as_ref()
            .and_then(|it| Value::from_slice(it).ok())
            .unwrap_or(Value::Null);
        let field = |name: &str| entry(&payload, &name.into());
        let made_at_ms = field("timestamp").and_then(|it| it.as_integer()?.try_into().ok());
        let made_at_ms = made_at_ms.ok_or(Malformed("it has no timestamp"))?;
        let leaf =
            field("certificate").and_then(certificate).ok_or(Malformed("it has no certificate"))?;
        let bundle = field("cabundle")
            .and_then(|it| it.as_array()?.iter().map(certificate).collect::<Option<Vec<_>>>());
        let bundle = bundle.unwrap_or_default();
        let (first, between) = bundle
            .split_first()
            .filter(|it| Sha256::digest(it.0)[..] == root)
            .ok_or(AttestationError::Root)?;

        let chain_error = |error| match error {
            webpki::Error::CertExpired { .. } => AttestationError::Expired,
            other => AttestationError::Chain(other.to_string()),
        };
        let anchors = [webpki::anchor_from_trusted_cert(first).map_err(chain_error)?];
        let leaf = EndEntityCert::try_from(&leaf).map_err(chain_error)?;
        let time = UnixTime::since_unix_epoch(Duration::from_millis(at_ms.unwrap_or(made_at_ms)));
        // AWS's certificates name no usage, so any will do.
        leaf.verify_for_usage(
            &[&Es384],
            &anchors,
            between,
            time,
            KeyUsage::server_auth(),
            None,
            None,
        )
        .map_err(chain_error)?;
        signed.verify_signature(&[], |signature, message| {
            let der =
                Signature::from_slice(signature).map_err(|_| AttestationError::Signature)?.to_der();
            leaf.verify_signature(&Es384, message, der.as_bytes())
                .map_err(|_| AttestationError::Signature)
        })?;

        let hash = |number: u8| {
            entry(field("pcrs")?, &number.into())?.as_bytes()?.as_slice().try_into().ok()
        };
        let [Some(image), Some(kernel), Some(application)] = [0, 1, 2].map(hash) else {
            return Err(Malformed("it lacks a SHA-384 measurement"));
        };
        let key = field("public_key")
            .and_then(|it| it.as_bytes()?.as_slice().try_into().ok())
            .map(PublicKey);
        Ok(Self {
            made_at_ms,
            measurements: Measurements::checked([image, kernel, application])?,
            key,
        })
    }
}

fn entry<'v>(map: &'v Value, key: &Value) -> Option<&'v Value> {
    map.as_map()?.iter().find(|it| it.0 == *key).map(|it| &it.1)
}

fn certificate(value: &Value) -> Option<CertificateDer<'_>> {
    Some(value.as_bytes()?.as_slice().into())
}

/// In pure Rust, so that a browser can check it too.
#[derive(Debug)]
struct Es384;

impl SignatureVerificationAlgorithm for Es384 {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let verified = VerifyingKey::from_sec1_bytes(key)
            .and_then(|key| key.verify(message, &Signature::from_der(signature)?));
        verified.map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P384
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_SHA384
    }
}
