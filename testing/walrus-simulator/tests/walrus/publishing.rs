use std::{collections::BTreeMap, time::Duration};

use openverdict_archive::{Error, Publisher};
use openverdict_database::Database;
use openverdict_protocol::Hash;
use openverdict_walrus::{Settings, Walrus};
use openverdict_walrus_simulator::{Fault, WalrusSimulator};

use crate::{DAY, EPOCHS, blobs, open, publish, settings, try_publish, unavailable, walrus};

#[tokio::test]
async fn a_step_is_one_quilt_of_blobs_named_by_their_hashes() {
    let network = WalrusSimulator::start().await;
    let quilt = publish(&walrus(network.url()), &["abc", ""]).await;

    // The BLAKE2b-256 digests of the two, as any library gives them.
    let expected = [
        ("0e5751c026e543b2e8ab2eb06099daa1d1e5df47778f7787faab45cdf12fe3a8", ""),
        ("bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319", "abc"),
    ];
    assert_eq!(network.quilts(), [expected.map(|(name, text)| (name.into(), text.into()))]);
    assert_eq!((network.writes(), quilt.end_epoch), (1, network.epoch() + EPOCHS));
}

#[tokio::test]
async fn blobs_of_cited_quilts_are_not_written_again() {
    let network = WalrusSimulator::start().await;
    let walrus = walrus(network.url());
    let first = publish(&walrus, &["a", "b"]).await;
    let all = blobs(&["a", "b", "c"]);

    let second = walrus.publish(&all, &[first], DAY).await.unwrap().unwrap();
    assert_eq!(Vec::from_iter(network.quilts()[1].iter().map(|blob| &blob.1)), [b"c"]);

    assert_eq!(Vec::from_iter(walrus.held(&[second]).unwrap()), [Hash::of("c")]);

    network.inject(Fault::Unreachable);
    assert_eq!(walrus.publish(&all, &[first, second], DAY).await.unwrap(), None);
}

#[tokio::test]
async fn neither_a_strangers_quilt_nor_an_uncited_one_spares_a_blob() {
    let network = WalrusSimulator::start().await;
    let (ours, theirs) = (walrus(network.url()), walrus(network.url()));
    publish(&ours, &["a"]).await;
    let strangers = publish(&theirs, &["b"]).await;

    ours.publish(&blobs(&["a", "b"]), &[strangers], DAY).await.unwrap().unwrap();
    assert_eq!(network.quilts()[2].len(), 2);
}

#[tokio::test]
async fn a_restart_does_not_pay_twice_even_in_the_next_epoch() {
    let (network, folder) = (WalrusSimulator::start().await, tempfile::tempdir().unwrap());
    let restart = || {
        let database = Database::open(&folder.path().join("data.sqlite")).unwrap();
        Walrus::open(settings(network.url()), database).unwrap()
    };
    let quilt = publish(&restart(), &["a", "b"]).await;

    assert_eq!(publish(&restart(), &["a", "b"]).await, quilt);
    network.advance_epochs(1);
    assert_eq!(publish(&restart(), &["a", "b"]).await, quilt);
    assert_eq!(restart().publish(&blobs(&["a"]), &[quilt], DAY).await.unwrap(), None);
    assert_eq!(network.writes(), 1);
}

#[tokio::test]
async fn a_later_claim_never_cites_an_expired_copy() {
    let network = WalrusSimulator::start().await;
    let walrus = walrus(network.url());
    publish(&walrus, &["a"]).await;
    network.advance_epochs(EPOCHS);

    assert_eq!(publish(&walrus, &["a"]).await.end_epoch, network.epoch() + EPOCHS - 1);
    assert_eq!(network.writes(), 2);
}

#[tokio::test]
async fn a_lost_answer_is_asked_for_again_and_not_paid_for_twice() {
    let network = WalrusSimulator::start().await;
    let walrus = walrus(network.url());
    network.inject(Fault::AnswerLost);
    let quilt = publish(&walrus, &["a"]).await;
    assert_eq!((network.writes(), quilt.end_epoch), (1, network.epoch() + EPOCHS));
    assert_eq!(walrus.publish(&blobs(&["a"]), &[quilt], DAY).await.unwrap(), None);
}

#[tokio::test]
async fn a_quilt_outlasts_the_deadline_though_the_epoch_is_about_to_end() {
    let network = WalrusSimulator::start().await;
    let (walrus, instant) = (walrus(network.url()), Duration::from_millis(1));
    for (keep_for, epochs) in
        [(instant, 5), (DAY * 4, 5), (DAY * 4 + instant, 6), (DAY * 5, 6), (DAY * 52, 53)]
    {
        let quilt = walrus.publish(&blobs(&[format!("{keep_for:?}")]), &[], keep_for).await;
        assert_eq!(quilt.unwrap().unwrap().end_epoch - network.epoch(), epochs, "{keep_for:?}");
    }
}

#[tokio::test]
async fn a_deadline_beyond_what_walrus_sells_buys_nothing() {
    let network = WalrusSimulator::start().await;
    let (walrus, blobs) = (walrus(network.url()), blobs(&["a"]));
    unavailable(walrus.publish(&blobs, &[], DAY * 53).await, "54 epochs, and Walrus sells at most");
    unavailable(walrus.publish(&blobs, &[], Duration::MAX).await, "Walrus sells at most 53");
    assert_eq!(network.writes(), 0);
}

#[tokio::test]
async fn too_few_epochs_bought_is_an_error() {
    let network = WalrusSimulator::start().await;
    let (walrus, blobs) = (walrus(network.url()), blobs(&["a"]));
    network.inject(Fault::FewerEpochs(3));
    unavailable(walrus.publish(&blobs, &[], DAY * 3).await, "bought 3 of the 4 epochs");

    network.inject(Fault::FewerEpochs(4));
    let quilt = walrus.publish(&blobs, &[], DAY * 3).await.unwrap().unwrap();
    assert_eq!(quilt.end_epoch, network.epoch() + 4);
}

#[tokio::test]
async fn a_publisher_that_is_out_of_order_is_named_and_can_be_asked_again() {
    let network = WalrusSimulator::start().await;
    let walrus = walrus(network.url());
    for (fault, cause) in [
        (Fault::Unreachable, "the Walrus publisher cannot be reached"),
        (Fault::OutOfFunds, "the Walrus publisher answered HTTP 500 (the wallet has no WAL)"),
        (Fault::Busy { requests: 4 }, "the Walrus publisher answered HTTP 429"),
    ] {
        network.inject(fault);
        unavailable(try_publish(&walrus, &["a"]).await, cause);
    }
    network.inject(Fault::Busy { requests: 1 });
    assert_eq!(publish(&walrus, &["a"]).await.end_epoch, network.epoch() + EPOCHS);
    assert_eq!(network.writes(), 1);
}

#[tokio::test]
async fn what_is_over_either_limit_is_left_for_the_next_quilt() {
    let network = WalrusSimulator::start().await;
    let walrus = walrus(network.url());
    let many = blobs(&Vec::from_iter((0..667).map(u32::to_be_bytes)));
    let first = walrus.publish(&many, &[], DAY).await.unwrap().unwrap();
    walrus.publish(&many, &[first], DAY).await.unwrap();
    // With the form's own bytes, that is too much.
    let mut heavy = blobs(&["light"]);
    heavy.insert(Hash::ZERO, vec![0; 100 << 20]);
    walrus.publish(&heavy, &[], DAY).await.unwrap();
    assert_eq!(network.quilts().iter().map(Vec::len).collect::<Vec<_>>(), [666, 1, 1]);
}

#[tokio::test]
async fn a_blob_under_another_hash_is_not_sent() {
    let network = WalrusSimulator::start().await;
    let misnamed = BTreeMap::from([(Hash::of("a"), b"b".to_vec())]);
    let published = walrus(network.url()).publish(&misnamed, &[], DAY).await;
    assert!(matches!(published, Err(Error::Damaged(hash)) if hash == Hash::of("a")));
    assert_eq!(network.writes(), 0);
}

#[tokio::test]
async fn the_token_is_sent_and_never_shown() {
    let network = WalrusSimulator::start().await;
    network.require_token("right");
    let with =
        |token: &str| open(Settings { token: Some(token.into()), ..settings(network.url()) });
    unavailable(try_publish(&walrus(network.url()), &["a"]).await, "token is missing or wrong");

    // It is longer than what is quoted, so it must be hidden before the quote is cut.
    let refused = try_publish(&with(&"s3cret".repeat(100)).unwrap(), &["a"]).await;
    assert!(!unavailable(refused, "Bearer [token]").contains("s3cret"));
    assert!(!unavailable(with("s3cret\nX: y").map(drop), "has a token that").contains("s3cret"));

    publish(&with("right\n").unwrap(), &["a"]).await;
    assert_eq!(network.writes(), 1);
}

#[tokio::test]
async fn bad_settings_are_refused_at_once() {
    let network = WalrusSimulator::start().await;
    let good = settings(network.url());
    for (settings, cause) in [
        (Settings { epochs: 0, ..good.clone() }, "1 to 53 epochs at a time, not 0"),
        (Settings { epochs: 54, ..good.clone() }, "1 to 53 epochs at a time, not 54"),
        (Settings { epoch: Duration::ZERO, ..good.clone() }, "longer than zero"),
        (settings("s3cret"), "bad URL"),
        (settings(&network.url().replace("http", "ftp")), "bad URL"),
        (settings(&format!("{}?key=s3cret", network.url())), "bad URL"),
    ] {
        assert!(!unavailable(open(settings).map(drop), cause).contains("s3cret"));
    }
}
