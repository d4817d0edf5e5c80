//! Seats with attestations. No enclave runs here: a simulated root signs documents of AWS's shape.

use std::sync::LazyLock;

use coset::{CborSerializable, CoseSign1Builder, HeaderBuilder, cbor::Value, iana::Algorithm};
use openverdict_audit::{Attestation, AttestationError, CheckId::*, Policy, Report, Standing::*};
use openverdict_protocol::{
    PublicKey,
    juror::{Answer, Role, Seen},
    time::Clock,
    vote::Phase,
};
use openverdict_trials::{Scenario, TokioClock};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair, PKCS_ECDSA_P384_SHA384,
    SigningKey, date_time_ymd,
};
use sha2::{Digest, Sha256};

use crate::{
    cases::*,
    forger::Part,
    fuzz::{Random, seeds},
};

const IMAGE: u8 = 7;
const YEAR_MS: u64 = 366 * 86_400_000;

static ROOT: LazyLock<CertifiedIssuer<'static, KeyPair>> = LazyLock::new(|| {
    let mut root = CertificateParams::default();
    root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(root, KeyPair::generate_for(&PKCS_ECDSA_P384_SHA384).unwrap())
        .unwrap()
});

static ATTESTED: LazyLock<Honest> = LazyLock::new(|| heard(|key| document(key, IMAGE, start_ms())));

fn start_ms() -> u64 {
    static START_MS: LazyLock<u64> = LazyLock::new(|| TokioClock::default().now_ms());
    *START_MS
}

fn root() -> [u8; 32] {
    Sha256::digest(ROOT.der()).into()
}

/// Each byte of its measurements is `image`. Its certificate expires in 2040.
fn document(key: PublicKey, image: u8, made_at_ms: u64) -> Vec<u8> {
    let (mut leaf, signer) =
        (CertificateParams::default(), KeyPair::generate_for(&PKCS_ECDSA_P384_SHA384).unwrap());
    leaf.not_after = date_time_ymd(2040, 1, 1);
    let payload = Value::Map(vec![
        ("timestamp".into(), made_at_ms.into()),
        (
            "pcrs".into(),
            Value::Map((0..3).map(|it: u8| (it.into(), [image; 48][..].into())).collect()),
        ),
        ("certificate".into(), leaf.signed_by(&signer, &ROOT).unwrap().der()[..].into()),
        ("cabundle".into(), Value::Array(vec![ROOT.der()[..].into()])),
        ("public_key".into(), key.0[..].into()),
    ]);
    let sign = |message: &[u8]| {
        p384::ecdsa::Signature::from_der(&signer.sign(message).unwrap())
            .unwrap()
            .to_bytes()
            .to_vec()
    };
    let signed =
        CoseSign1Builder::new().protected(HeaderBuilder::new().algorithm(Algorithm::ES384).build());
    signed.payload(payload.to_vec().unwrap()).create_signature(&[], sign).build().to_vec().unwrap()
}

/// By independent seats alone. Its `case` is as nobody's policy judges it.
fn heard(attest: impl Fn(PublicKey) -> Vec<u8>) -> Honest {
    in_court(async |court| {
        let (jury, mut seats) = (paced(Scenario::Unanimous), Vec::new());
        for (model, role) in [0, 0, 1, 1, 2, 2, 2].into_iter().zip(Role::ALL.iter().cycle()) {
            let outsider = court
                .attested_outsider(&jury, model, *role, |key| Some(hex::encode(attest(key))))
                .await;
            seats.push(outsider.seat(&jury));
        }
        let trial = court.decide_with(&court.engine_without(&jury, 3), &seats).await;
        let (case, keys) = (trial.audit().case.unwrap(), court.stores.keys.clone());
        Honest { file: trial.case_file, keys, outsider_keys: Vec::new(), case }
    })
}

fn judged(mut report: Report, images: &[u8]) -> Report {
    let line =
        |image: &u8| format!("enclave {}\n", [hex::encode([*image; 48]).as_str(); 3].join(" "));
    let mut policy: Policy =
        (String::from_iter(images.iter().map(line)) + "quorum none\n").parse().unwrap();
    policy.enclave_root = root();
    report.apply(&policy);
    report
}

#[test]
fn only_an_image_in_the_policy_makes_replies_and_pages_nobodys_word() {
    let under = |images| judged(ATTESTED.audit(&ATTESTED.file), images);
    let report = under(&[1, IMAGE]);
    report.verifies();
    assert_eq!(standings(&report), [Attested, Attested, OperatorsWord, OperatorsWord]);
    assert!(!report.basis().iter().any(|it| ["jurors", "seats", "sources"].contains(&it.part)));
    assert_eq!(standings(&under(&[]))[..2], [SeatsWord; 2]);
    under(&[1]).lacks(N2);
    ATTESTED.audit(&ATTESTED.file).fails(&[N1]);
}

#[test]
fn an_attestation_in_debug_mode_for_another_key_or_made_afterwards() {
    let lies: [fn(PublicKey) -> Vec<u8>; 3] = [
        |key| document(key, 0, start_ms()),
        |_| document(PublicKey([9; 32]), IMAGE, start_ms()),
        |key| document(key, IMAGE, start_ms() + YEAR_MS),
    ];
    for lie in lies {
        let case = heard(lie);
        judged(case.audit(&case.file), &[IMAGE]).fails(&[N1]);
    }
}

#[test]
fn the_operator_can_change_no_reply_or_result_of_an_attested_seat() {
    let lies: [fn(&mut Seen); 2] = [
        |seen| {
            if let Seen::Reply(call) = seen
                && let Answer::Completion(body) = &mut call.answer
            {
                body.push(' ')
            }
        },
        |seen| {
            if let Seen::Search(openverdict_protocol::evidence::Fetched::Found(hits)) = seen {
                hits[0].snippet += " Not so."
            }
        },
    ];
    for lie in lies {
        let report = ATTESTED.forged(|part| {
            if let Part::Briefing(Phase::One, briefing, _) = part {
                briefing.observations.iter_mut().for_each(|it| lie(&mut it.seen));
            }
        });
        judged(report, &[IMAGE]).fails(&[L6]);
    }
}

#[test]
fn a_document_holds_only_whole_in_time_and_under_its_own_root() {
    let sound = document(PublicKey([9; 32]), IMAGE, start_ms());
    assert_eq!(Attestation::verify(&sound, root(), None).unwrap().key, Some(PublicKey([9; 32])));
    assert_eq!(Attestation::verify(&sound, [0; 32], None).unwrap_err(), AttestationError::Root);
    assert_eq!(
        Attestation::verify(&sound, root(), Some(71 * YEAR_MS)).unwrap_err(),
        AttestationError::Expired
    );
    for seed in seeds(5) {
        let mut damaged = sound.clone();
        Random(seed).damage(&mut damaged);
        assert_eq!(
            Attestation::verify(&damaged, root(), None).is_ok(),
            damaged == sound,
            "seed {seed}"
        );
    }
}
