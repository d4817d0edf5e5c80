use std::io::Read;

use base64::prelude::*;
use openverdict_protocol::{
    Hash, Id, RunKey, SecretKey, canonical,
    claim::{Submission, SubmissionError},
    evidence::{self, Leaf, RootError},
    log::{Checkpoint, CheckpointError},
    seal::{OpenError, Sealed},
    time,
    vote::{self, Outcome, Verdict, Vote},
};
use proptest::prelude::*;
use serde_json::{Value, json};

#[test]
fn canonical_json_sorts_by_utf16_and_prints_numbers_as_ecmascript() {
    let value = json!({"\u{FFFF}": [-0.0, 10.0, 1e20, 1e21], "\u{1F600}": "\u{1}\n/"});
    assert_eq!(
        canonical::to_string(&value),
        "{\"\u{1F600}\":\"\\u0001\\n/\",\"\u{FFFF}\":[0,10,100000000000000000000,1e+21]}"
    );
}

#[test]
fn a_stored_record_has_one_spelling() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Anything(Value);
    impl canonical::Record for Anything {
        const VERSION: u32 = 1;
    }

    let read = |text: &str| canonical::read::<Anything>(text.as_bytes());
    assert!(read(r#"{"a":1,"version":1}"#).is_ok());
    for other in
        [r#"{"version":1,"a":1}"#, r#"{"a":2,"a":1,"version":1}"#, r#"{"a": 1,"version":1}"#]
    {
        assert!(matches!(read(other), Err(canonical::ReadError::NotCanonical)), "{other}");
    }
    assert!(matches!(read(r#"{"version":2}"#), Err(canonical::ReadError::UnknownVersion(2))));
}

#[test]
fn times_print_with_milliseconds() {
    assert_eq!(time::iso(86_400_000), "1970-01-02T00:00:00.000Z");
    assert_eq!(time::iso(u64::MAX), "9999-01-01T00:00:00.000Z");
}

fn leaves(names: &str) -> Vec<Leaf> {
    let leaf = |name: char| {
        let hash = Hash::of(name.to_string());
        Leaf { evidence_id: name.to_string(), content_hash: hash, canonical_hash: hash }
    };
    names.chars().map(leaf).collect()
}

#[test]
fn the_root_sorts_leaves_and_pairs_an_odd_one_with_itself() {
    let root = |names| evidence::root(leaves(names)).unwrap();
    let node = |left: Hash, right: Hash| Hash::of([left.0, right.0].concat());
    assert_eq!(root("cab"), node(node(root("a"), root("b")), node(root("c"), root("c"))));
}

#[test]
fn the_root_refuses_duplicates_and_nothing() {
    assert_eq!(evidence::root(leaves("abcc")), Err(RootError::Duplicate("c".into())));
    assert_eq!(evidence::root(Vec::new()), Err(RootError::Count(0)));
    let mut renamed = leaves("aa");
    renamed[1].evidence_id = "b".into();
    assert_eq!(evidence::root(renamed), Err(RootError::Duplicate("b".into())));
}

#[test]
fn a_seal_opens_only_with_its_key_and_run_id() {
    let sealed = Sealed::new(Id([1; 32]), b"core", &RunKey([2; 32]));
    assert_eq!(sealed.open(&RunKey([2; 32])).unwrap(), b"core");
    assert_eq!(sealed.open(&RunKey([3; 32])), Err(OpenError::Key));
    assert_eq!(
        Sealed { run_id: Id([9; 32]), ..sealed.clone() }.open(&RunKey([2; 32])),
        Err(OpenError::Key)
    );
    assert_ne!(sealed.iv_hex, Sealed::new(Id([1; 32]), b"other", &RunKey([2; 32])).iv_hex);
}

#[test]
fn a_checkpoint_opens_only_as_it_was_signed() {
    let (key, stranger) = (SecretKey::from_seed([1; 32]), SecretKey::from_seed([2; 32]));
    let checkpoint = Checkpoint { size: 12, root: [5; 32] };
    let signed = checkpoint.sign(&key);
    assert_eq!(Checkpoint::open(&signed, key.public()), Ok(checkpoint));
    assert_eq!(Checkpoint::open(&signed, stranger.public()), Err(CheckpointError::Signature));
    assert_eq!(
        Checkpoint::open(&signed.replace("\n12\n", "\n13\n"), key.public()),
        Err(CheckpointError::Signature)
    );
    let cosigned = format!("{signed}{}\n", checkpoint.sign(&stranger).lines().last().unwrap());
    assert_eq!(Checkpoint::open(&cosigned, key.public()), Err(CheckpointError::Signature));
}

#[test]
fn a_submission_is_held_to_its_limits_in_characters() {
    let new = |statement: &str| Submission::new(statement, None, None, &[]);
    assert_eq!(new(" four "), Err(SubmissionError::Statement(4)));
    assert!(new(&"𠮷".repeat(1_000)).is_ok());
    for unreadable in ["\u{200b}".repeat(6), "😀".repeat(6), format!("a{}", "\u{2060}".repeat(6))]
    {
        assert!(new(&unreadable).is_err(), "{unreadable:?}");
    }
    assert_eq!(new(&"x".repeat(1_001)), Err(SubmissionError::Statement(1_001)));
    let long = "x".repeat(20_001);
    assert_eq!(
        Submission::new("claim", Some(&long[..2_001]), None, &[]),
        Err(SubmissionError::Criteria(2_001))
    );
    assert_eq!(
        Submission::new("claim", None, Some(&long), &[]),
        Err(SubmissionError::Text(20_001))
    );
    let urls = vec!["https://a.example".to_owned(); 6];
    assert_eq!(Submission::new("claim", None, None, &urls), Err(SubmissionError::Urls(6)));
    for url in ["a.example", "file:///etc/hosts", "https://user:secret@a.example/"] {
        assert!(matches!(
            Submission::new("claim", None, None, &[url.into()]),
            Err(SubmissionError::Url(_))
        ));
    }
    let with_context = Submission::new("claim ", None, Some("context"), &urls[..2]).unwrap();
    assert_eq!(with_context.content_hash(), new("claim").unwrap().content_hash());
}

fn any_vote() -> impl Strategy<Value = Vote> {
    (proptest::sample::select(Outcome::ALL), 0..=10_000_u16)
        .prop_map(|(outcome, confidence_bps)| Vote { outcome, confidence_bps })
}

#[test]
fn no_votes_give_no_score() {
    assert_eq!(vote::truth_score_bps(&[]), None);
}

proptest! {
    #![proptest_config(crate::seeded(2_000))]

    #[test]
    fn the_score_is_the_mean_rounded_half_up(votes in proptest::collection::vec(any_vote(), 1..=5)) {
        let sum: f64 = votes.iter().map(|vote| match vote.outcome {
            Outcome::Yes => f64::from(vote.confidence_bps),
            Outcome::No => 10_000.0 - f64::from(vote.confidence_bps),
            _ => 5_000.0,
        }).sum();
        prop_assert_eq!(vote::truth_score_bps(&votes), Some((sum / votes.len() as f64).round() as u16));
    }

    #[test]
    fn only_four_matching_votes_decide(votes in proptest::collection::vec(any_vote(), 5)) {
        let count = |outcome| votes.iter().filter(|vote| vote.outcome == outcome).count();
        prop_assert_eq!(vote::verdict(&votes) == Verdict::Yes, count(Outcome::Yes) >= 4);
        prop_assert_eq!(vote::verdict(&votes) == Verdict::No, count(Outcome::No) >= 4);
    }
}

#[test]
fn a_run_of_any_size_is_sealed_and_none_inflates_past_the_limit() {
    let (id, key, large) = (Id([1; 32]), RunKey([2; 32]), vec![b' '; (4 << 20) + 1]);
    for (core, version) in [(&large[1..], 2), (&large[..], 1)] {
        let sealed = Sealed::new(id, core, &key);
        assert_eq!((sealed.version, &*sealed.open(&key).unwrap()), (version, core));
    }
    let mut deflated = Vec::new();
    flate2::read::DeflateEncoder::new(&large[..], Default::default())
        .read_to_end(&mut deflated)
        .unwrap();
    let mut bomb = Sealed::new(id, &large, &key);
    let ciphertext =
        openverdict_protocol::seal::encrypt(&key.0, bomb.iv_hex, &id.to_string(), &deflated);
    (bomb.version, bomb.ciphertext_base64) = (2, BASE64_STANDARD.encode(ciphertext));
    assert_eq!(bomb.open(&key), Err(OpenError::Deflate));
}
