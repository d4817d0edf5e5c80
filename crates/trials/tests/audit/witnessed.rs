//! Second histories and false times, told to a reader whose policy asks for two of three witnesses.

use std::{
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use openverdict_audit::{CheckId::*, Policy, Report, Standing::*, Status, case_file};
use openverdict_ledger::{Witness, WitnessReply};
use openverdict_protocol::{
    Hash, SecretKey, canonical,
    log::{
        AddCheckpoint, Checkpoint, Cosignatures, Cosigned, TreeHasher, VerifierKey, WitnessRefusal,
    },
    time::Clock,
};
use openverdict_trials::{Court, Scenario};

use crate::{
    cases::*,
    forger::{Part, forge},
    fuzz::{Random, seeds},
};

const FILE: &str = "ledger/cosignatures";

/// A witness in memory, on the product's own rule.
struct Simulated {
    key: VerifierKey,
    number: u8,
    log: VerifierKey,
    last: Mutex<Option<String>>,
    clock: Arc<dyn Clock>,
}

fn secret(number: u8) -> SecretKey {
    SecretKey::from_seed([number; 32])
}

fn key(number: u8) -> VerifierKey {
    VerifierKey::of_witness(&format!("w{number}.example"), secret(number).public()).unwrap()
}

#[async_trait::async_trait]
impl Witness for Simulated {
    fn key(&self) -> &VerifierKey {
        &self.key
    }

    async fn add_checkpoint(&self, request: &AddCheckpoint) -> Result<WitnessReply, String> {
        let (mut last, request) =
            (self.last.lock().unwrap(), request.to_string().parse::<AddCheckpoint>().unwrap());
        let note = match request.check(&self.log, last.as_deref()) {
            Err(WitnessRefusal::Conflict(size)) => return Ok(WitnessReply::Conflict(size)),
            checked => last.insert(checked.map_err(|it| it.to_string())?),
        };
        Ok(WitnessReply::Cosigned(
            self.key.cosign(&secret(self.number), note, self.clock.now_ms() / 1_000).unwrap(),
        ))
    }
}

fn simulated(court: &Court, number: u8) -> Simulated {
    let (log, clock) = (VerifierKey::of_ledger(court.ledger.key()), court.stores.clock.clone());
    Simulated { key: key(number), number, log, last: Mutex::default(), clock }
}

fn witnessed(numbers: &[u8]) -> Honest {
    Honest::made_by(async |court: &Court| {
        let witness = |&number: &u8| Arc::new(simulated(court, number)) as _;
        let ledger = (*court.ledger).clone().with_witnesses(numbers.iter().map(witness).collect());
        let mut court = court.reopened();
        court.stores.ledger = Arc::new(ledger.clone());
        let follow = async {
            loop {
                ledger.cosign().await;
                assert_eq!(ledger.new_troubles(), [""; 0]);
                tokio::time::sleep(Duration::from_secs(2)).await;
            }
        };
        let jury = paced(Scenario::VoidThenRelaunch);
        tokio::select! { biased; trial = Box::pin(court.hear(&jury)) => trial, never = follow => never }
    })
}

static WITNESSED: LazyLock<Honest> = LazyLock::new(|| witnessed(&[1, 3]));

fn policy_text() -> String {
    let witnesses = [1, 2, 3].map(|number| format!("witness w{number} {}\n", key(number))).concat();
    format!(
        "log {}\n{witnesses}group most 2 w1 w2 w3\nquorum most\n",
        VerifierKey::of_ledger(WITNESSED.case.ledger_key)
    )
}

fn judged(file: &[u8]) -> Report {
    let mut report = WITNESSED.audit(file);
    report.apply(&policy_text().parse().unwrap());
    report
}

fn with_cosignatures(file: &[u8], checkpoints: Vec<Cosigned>) -> Vec<u8> {
    let mut files = case_file::unzip(file).unwrap();
    files.insert(
        FILE.into(),
        canonical::to_string(&Cosignatures { version: 1, checkpoints }).into_bytes(),
    );
    case_file::zip(&files)
}

fn cosignatures() -> Vec<Cosigned> {
    canonical::read::<Cosignatures>(&case_file::unzip(&WITNESSED.file).unwrap()[FILE])
        .unwrap()
        .checkpoints
}

/// `file`, as these witnesses would cosign it if they first saw it `after_s` from its last entry.
fn first_seen(file: &[u8], numbers: &[u8], after_s: i64) -> Vec<u8> {
    let bare = case_file::checkpoint(file).unwrap();
    let time_s = (WITNESSED.entries().last().unwrap().time_ms / 1_000).strict_add_signed(after_s);
    let lines = numbers.iter().map(|&it| key(it).cosign(&secret(it), &bare, time_s).unwrap());
    let note = [bare.clone()].into_iter().chain(lines).collect();
    with_cosignatures(file, vec![Cosigned { note, proof: Vec::new() }])
}

#[test]
fn a_quorum_bounds_each_time_though_one_witness_is_down() {
    let report = judged(&WITNESSED.file);
    report.verifies();
    assert_eq!(standings(&report)[2..], [Witnessed; 2]);
    assert!(cosignatures().len() > 2, "its entries were cosigned as they came");
    assert_eq!(standings(&WITNESSED.audit(&WITNESSED.file))[2..], [OperatorsWord; 2]);
    judged(&witnessed(&[1, 4]).file).lacks(W2);
    assert!(report.basis()[0].trusts.contains("attempt or challenge being left out"));
}

struct Slow(Simulated);

const SLOW: Duration = Duration::from_secs(4);

#[async_trait::async_trait]
impl Witness for Slow {
    fn key(&self) -> &VerifierKey {
        self.0.key()
    }

    async fn add_checkpoint(&self, request: &AddCheckpoint) -> Result<WitnessReply, String> {
        tokio::time::sleep(SLOW).await;
        self.0.add_checkpoint(request).await
    }
}

#[test]
fn an_export_waits_for_a_slow_witness_only_if_it_lacks_that_claim() {
    in_court(async |court| {
        let slow = Arc::new(Slow(simulated(court, 1)));
        let ledger = (*court.ledger).clone().with_witnesses(vec![slow]);
        let wait_for = async |id| {
            let started = tokio::time::Instant::now();
            let exports =
                [(); 3].map(|()| openverdict_record::export(&ledger, &*court.stores.archive, id));
            for export in futures::future::join_all(exports).await {
                assert!(!ledger.lacks_cosignatures(&export.unwrap().excerpt));
            }
            started.elapsed().as_secs()
        };
        let first = court.hear(&paced(Scenario::Unanimous)).await.verification.id;
        assert_eq!(wait_for(first).await, SLOW.as_secs());
        court.hear(&paced(Scenario::Unanimous)).await;
        assert_eq!(wait_for(first).await, 0);
    });
}

#[test]
fn a_second_history_fails_with_the_cosignatures_and_has_no_quorum_without() {
    let rewritten = forge(&WITNESSED, |part| {
        if let Part::Entries(entries) = part {
            entries.last_mut().unwrap().time_ms += 1;
        }
    });
    WITNESSED.audit(&rewritten).verifies();
    judged(&rewritten).lacks(W2);
    judged(&with_cosignatures(&rewritten, cosignatures())).fails(&[W1]);
    judged(&first_seen(&rewritten, &[2, 2], 0)).lacks(W2);
}

#[test]
fn a_date_after_the_quorum_fails_and_one_long_before_it_is_not_witnessed() {
    judged(&first_seen(&WITNESSED.file, &[1, 2], -62)).fails_only(W3);
    assert_eq!(
        standings(&judged(&first_seen(&WITNESSED.file, &[1, 2], 3_600)))[2..],
        [Witnessed, OperatorsWord]
    );
}

#[test]
fn a_witness_cosigns_only_what_extends_its_last() {
    let (ledger, other) = (secret(9), secret(8));
    let log = VerifierKey::of_ledger(ledger.public());
    let note = |leaves: &[&str]| {
        let mut tree = TreeHasher::default();
        leaves.iter().for_each(|it| tree.push(it.as_bytes()));
        Checkpoint { size: tree.size(), root: tree.root() }.sign(&ledger)
    };
    let mut second = TreeHasher::default();
    second.push(b"b");
    let ask = |old, proof: &[Hash], note: String| AddCheckpoint { old, proof: proof.into(), note };
    let (last, proof) = (note(&["a"]), [Hash(second.root())]);
    let answer = |request: AddCheckpoint| request.check(&log, Some(&last)).map(drop);
    assert_eq!(answer(ask(1, &proof, note(&["a", "b"]))), Ok(()));
    assert_eq!(answer(ask(1, &[], note(&["a"]))), Ok(()));
    assert_eq!(answer(ask(0, &[], note(&["x"]))), Err(WitnessRefusal::Conflict(1)));
    for (proof, fork) in
        [(&proof[..], note(&["x", "b"])), (&[], note(&["x"])), (&[], note(&["a", "b"]))]
    {
        assert_eq!(answer(ask(1, proof, fork)), Err(WitnessRefusal::Inconsistent));
    }
    assert!(matches!(answer(ask(2, &[], note(&["a"]))), Err(WitnessRefusal::Malformed(_))));
    assert!(matches!(
        answer(ask(1, &[], Checkpoint::EMPTY.sign(&other))),
        Err(WitnessRefusal::Signature(_))
    ));
    assert_eq!(ask(0, &proof, last.clone()).check(&log, None), Err(WitnessRefusal::Inconsistent));
}

#[test]
fn a_malformed_policy_is_refused_with_its_line_and_cause() {
    let (one, two, log) = (key(1), key(2), VerifierKey::of_ledger(secret(9).public()));
    let zeros = ["00".repeat(48).as_str(); 3].join(" ");
    for (text, cause) in [
        (format!("witness a {one}"), "no quorum line"),
        ("quorum none\nquorum none".into(), "line 2: it is a second"),
        (format!("witness a {one}\nwitness b {one}"), "listed twice"),
        (format!("witness a {one}\nwitness a {two}"), "is taken"),
        (format!("witness none {one}"), "is taken"),
        (format!("witness a {log}"), "key of a log"),
        (format!("log {one}"), "key of a witness"),
        (format!("witness a x{one}"), "id does not fit"),
        (format!("witness a {one}\ngroup g 2 a a"), "member twice"),
        (format!("witness a {one}\ngroup g any a\ngroup h all g a"), "member twice"),
        (format!("witness a {one}\ngroup g 0 a"), "threshold"),
        (format!("witness a {one}\ngroup g 2 a"), "threshold"),
        ("group g any".into(), "it must be `group NAME"),
        (format!("witness {one}"), "it must be `witness NAME VKEY"),
        ("quorum none # for now".into(), "a line of its own"),
        (format!("log {}", log.key()), &log.to_string()),
        ("quorum \u{1b}".into(), "control character"),
        (format!("enclave {zeros}"), "debug mode"),
        ("enclave 1 2 3".into(), "96 hex digits"),
    ] {
        let refused = text.parse::<Policy>().unwrap_err().to_string();
        assert!(refused.contains(cause), "{text}: {refused}");
    }
}

#[test]
fn no_damage_to_a_policy_a_cosignature_or_a_request_panics_or_earns_a_quorum() {
    let log = VerifierKey::of_ledger(WITNESSED.case.ledger_key);
    let Cosigned { note, proof } = cosignatures().remove(0);
    let request = AddCheckpoint { old: 1, proof, note: note.clone() }.to_string();
    let (checkpoint, time_s) =
        (log.open(&note).unwrap().0, key(1).cosignature_in(&note).unwrap().0);
    for seed in seeds(25) {
        let damaged = |text: &str| {
            let mut bytes = text.into();
            Random(seed).damage(&mut bytes);
            String::from_utf8_lossy(&bytes).into_owned()
        };
        if let Ok(policy) = damaged(&policy_text()).parse::<Policy>() {
            assert!(policy.witnesses().all(|it| [1, 2, 3].map(key).contains(it)), "seed {seed}");
        }
        if let Ok((found_s, _)) = key(1).cosignature_in(&damaged(&note)) {
            assert!(
                found_s == time_s && damaged(&note).starts_with(note.split_once("\n\n").unwrap().0),
                "seed {seed}"
            );
        }
        if let Ok(kept) =
            damaged(&request).parse::<AddCheckpoint>().and_then(|it| it.check(&log, None))
        {
            assert_eq!(log.open(&kept).unwrap().0, checkpoint, "seed {seed}");
        }
    }
    // One witness, whatever becomes of its cosignature, is not two.
    let alone = case_file::unzip(&first_seen(&WITNESSED.file, &[1], 0)).unwrap();
    for seed in seeds(1).take(10) {
        let mut files = alone.clone();
        Random(seed).damage(files.get_mut(FILE).unwrap());
        assert_ne!(judged(&case_file::zip(&files)).status, Status::Verified, "seed {seed}");
    }
}
