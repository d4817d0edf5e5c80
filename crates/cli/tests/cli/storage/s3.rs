use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use openverdict_archive::{Archive, EmbeddedArchive, Error, S3Archive, S3Settings};
use openverdict_database::Database;
use openverdict_needs::needs;
use openverdict_postgres_server::{Postgres, databases};
use openverdict_protocol::Hash;
use openverdict_trials::Scenario;

use super::{
    CHECK, URL, first_claim, run_with,
    seaweed::{BUCKET, KEY_ID, SECRET, Seaweed},
};
use crate::sandbox::Sandbox;

fn settings(endpoint: &str) -> S3Settings {
    S3Settings {
        endpoint: endpoint.into(),
        region: "local".into(),
        bucket: BUCKET.into(),
        prefix: "blobs/".into(),
        path_style: true,
        access_key_id: KEY_ID.into(),
        secret_access_key: SECRET.into(),
        session_token: None,
    }
}

#[track_caller]
fn assert_unavailable<T: std::fmt::Debug>(outcome: Result<T, Error>, cause: &str) {
    let Err(Error::Unavailable(text)) = outcome else { panic!("{outcome:?}") };
    assert!(
        text.contains(cause) && !text.contains("Signature=") && !text.contains(SECRET),
        "{text}"
    );
}

#[needs(seaweedfs)]
#[tokio::test]
async fn a_real_bucket_holds_blobs_and_whole_claims() {
    let server = Seaweed::start().await.unwrap();
    for database in databases() {
        blobs_come_back_or_say_why_not(&server, database).await;
    }

    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let endpoint = &server.endpoint;
    sandbox.configure(&format!(
        "[s3]\nendpoint = '{endpoint}'\nregion = 'local'\nbucket = '{BUCKET}'\npath_style = true"
    ));
    sandbox.run(&["faucet"]).exits(2).notes(&["AWS_ACCESS_KEY_ID"]);
    let url = Postgres::find().map(|server| server.url()).unwrap_or_default();
    let variables =
        [(URL, &*url), ("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)];
    let run = |args: &[&str]| run_with(&sandbox, &variables, args);
    run(&CHECK).exits(0).prints(&["YES: "]);
    let claim = first_claim(run(&["list", "--json"]));
    run(&["audit", &claim]).exits(0);
    run(&["backup", "b.zip"])
        .exits(0)
        .prints(&["Not covered: the blobs in the S3 bucket verdicts"]);
    sandbox.configure("");
    run(&["export", &claim]).exits(1).notes(&["has no [s3]"]);
}

async fn blobs_come_back_or_say_why_not(server: &Seaweed, database: Database) {
    let open = |settings| S3Archive::open(settings, database.clone()).unwrap();
    let (right, large) = (settings(&server.endpoint), vec![7; 5 << 20]);
    EmbeddedArchive::open(database.clone()).unwrap().put(&[b"older"]).await.unwrap();
    let archive = open(right.clone());
    archive.put(&[b"one", b"", b"one", &large]).await.unwrap();
    for blob in [b"older".as_slice(), b"one", b"", &large] {
        assert!(archive.get(Hash::of(blob)).await.unwrap() == blob);
    }
    assert!(matches!(archive.get(Hash::of("two")).await, Err(Error::Missing(_))));

    let one = Hash::of("one");
    for other in [b"eno".as_slice(), b"one and more"] {
        assert!(server.overwrite(&format!("blobs/{}", hex::encode(one.0)), other).await);
        assert!(matches!(archive.get(one).await, Err(Error::Damaged(_))));
    }
    archive.put(&[b"one"]).await.unwrap();
    assert_eq!(archive.get(one).await.unwrap(), b"one", "storing it again mends it");

    let misplaced = open(S3Settings { prefix: "other/".into(), ..right.clone() });
    assert_unavailable(misplaced.get(one).await, "404 NoSuchKey");
    let stranger = open(S3Settings { secret_access_key: "wrong".into(), ..right });
    assert_unavailable(stranger.put(&[b"two"]).await, "403 SignatureDoesNotMatch");
    assert!(matches!(archive.get(Hash::of("two")).await, Err(Error::Missing(_))));
}

/// Answers one request with each status, and then closes each connection unanswered.
fn answering(statuses: &'static [u16]) -> S3Archive {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (status, mut stream) in statuses.iter().zip(listener.incoming().flatten()) {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.take_while(|line| !line.is_empty()).for_each(drop);
            _ = write!(
                stream,
                "HTTP/1.1 {status} Test\r\nlocation: /\r\nconnection: close\r\n\r\n"
            );
        }
        listener.incoming().for_each(drop);
    });
    S3Archive::open(settings(&endpoint), Database::in_memory().unwrap()).unwrap()
}

#[tokio::test]
async fn only_a_failure_that_may_pass_is_tried_again() {
    answering(&[503, 429, 200]).put(&[b""]).await.unwrap();
    assert_unavailable(answering(&[500, 500, 503, 200]).put(&[b""]).await, "HTTP 503");
    assert_unavailable(answering(&[307, 200]).put(&[b""]).await, "HTTP 307");
    assert_unavailable(answering(&[]).put(&[b""]).await, "cannot be reached");
}
