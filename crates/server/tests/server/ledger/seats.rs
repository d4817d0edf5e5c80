use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_archive::Archive;
use openverdict_audit::{Status, audit};
use openverdict_engine::IndependentSeat;
use openverdict_protocol::{
    Hash, Id, RunKey, SecretKey,
    juror::Role,
    rules::{ClaimAction, Command, SeatAction, Signed},
    vote::{Outcome, Phase, Verdict, Vote},
};
use openverdict_trials::*;
use reqwest::Method;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::{remote, stranger};
use crate::harness::{Reply, Server, Setup, courts};

const PAGES: [(&str, &str); 2] = [
    (
        "https://own.example/a",
        "<script>alert(1)</script><p>The Harrowgate ferry first sailed in 1921, in May.</p>",
    ),
    (
        "https://other.example/b",
        "<p>A ledger of tolls shows the Harrowgate ferry at work from 1921.</p>",
    ),
];

/// A server whose every jury needs the outsider, which reaches it over HTTP.
async fn mixed(court: Court, jury: &ScriptedJury) -> (Server, Outsider) {
    let mut outsider = court.outsider(jury, 0, Role::Skeptic).await;
    let mut setup = Setup::new(court, jury);
    setup.engine = setup.court.engine_without(jury, 1);
    setup.options.beacon = Some(TestBeacon::chain());
    // The submission takes all that this address may write.
    setup.settings.rate_limit_per_minute = Some(1);
    let server = setup.start().await;
    let court = remote(&server.url).await;
    (outsider.ledger, outsider.archive) = (court.clone(), court);
    (server, outsider)
}

async fn hear(server: &Server, seat: IndependentSeat) -> Trial {
    let id = server.submit(STATEMENT).await;
    while_serving(&[seat], server.concluded(id)).await;
    server.court.trial(id).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_seat_serves_over_http_on_every_ledger_past_the_public_limit() {
    let on = async |court| {
        let jury = Scenario::Unanimous.jury();
        let (server, outsider) = mixed(court, &jury).await;
        let trial = hear(&server, outsider.seat(&jury)).await;
        assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
        assert!(trial.assert_verified().seats().any(|it| it.seat.agent.profile.independent));
        let id = trial.verification.id;
        assert_eq!(outsider.ledger.verification(id).await.unwrap(), trial.verification);
        let copy = openverdict_record::export(&*outsider.ledger, &*outsider.archive, id).await;
        let mut report =
            audit(&copy.unwrap().whole().unwrap().case_file, &[outsider.ledger.origin().key()])
                .unwrap();
        report.confirm(Ok(&server.court.stores.ledger.excerpt(id).await.unwrap()));
        assert_eq!(report.status, Status::Verified);
    };
    let courts = courts().into_iter().chain([LedgerKind::SuiSimulator.court()]);
    futures::future::join_all(courts.map(|court| Box::pin(on(court)))).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_drawn_seat_uploads_and_no_page_is_served_before_its_reveal() {
    let jury = Scenario::Unanimous.jury();
    let (server, mut outsider) = mixed(Court::new(), &jury).await;
    let (archive, key) = (server.court.stores.archive.clone(), outsider.own.keys.juror());
    archive.put(&[b"a document that no juror opened"]).await.unwrap();
    outsider.sources = ScriptedSources::of(&PAGES);
    // Each of the seat's commands waits until the test lets go of its sender.
    let (show, shown) = mpsc::unbounded_channel();
    outsider.ledger = Relay::to(outsider.ledger.clone(), move |signed: Signed| {
        let (hold, released) = oneshot::channel::<()>();
        drop(show.send((signed.message.command.clone(), hold)));
        async move { released.await.err().map(|_| signed) }
    });
    let page = Hash::of(PAGES[0].1);

    let probe = async {
        let mut shown = shown;
        while let Some((command, _held)) = shown.recv().await {
            let Command::Claim { verification_id: id, attempt_id, action } = command else {
                continue;
            };
            let ClaimAction::Seat { jury_seat_id, action, .. } = action else { continue };
            let of = |action| Command::Claim {
                verification_id: id,
                attempt_id,
                action: ClaimAction::Seat { jury_seat_id, phase: Phase::One, action },
            };
            match action {
                SeatAction::Approve { .. } => {
                    refuses_bad_uploads(&server, &key, &*archive, of).await
                }
                SeatAction::Commit { .. } => {
                    let vote = Vote { outcome: Outcome::No, confidence_bps: 4_321 };
                    let early =
                        SeatAction::Reveal { vote, output_hash: page, run_key: RunKey([171; 32]) };
                    let refused = server.relay(&key, of(early)).await;
                    assert_eq!(refused.error(), (409, "commits_outstanding", ""));
                    assert!(
                        !["4321", "abab"].iter().any(|it| refused.body.to_string().contains(it))
                    );
                }
                SeatAction::Reveal { .. } => {
                    assert!(archive.get(page).await.is_ok());
                    assert_eq!(
                        blob(&server, id, page).await.bytes,
                        blob(&server, id, Hash::ZERO).await.bytes
                    );
                    return;
                }
                _ => {}
            }
        }
    };
    let (trial, ()) = tokio::join!(hear(&server, outsider.seat(&jury)), probe);
    assert_eq!(trial.voids(), vec![]);
    trial.assert_verified();

    let id = trial.verification.id;
    let served = blob(&server, id, page).await;
    assert_eq!((served.status, &served.bytes[..]), (200, PAGES[0].1.as_bytes()));
    assert_eq!(served.header("content-type"), Some("application/octet-stream"));
    assert_eq!(served.header("x-content-type-options"), Some("nosniff"));
    let guessed = blob(&server, id, Hash::of("a document that no juror opened")).await;
    assert_eq!(guessed.error(), (404, "blob_not_found", "hash"));
}

async fn refuses_bad_uploads(
    server: &Server,
    key: &SecretKey,
    archive: &dyn Archive,
    of: impl Fn(SeatAction) -> Command,
) {
    let approve = || of(SeatAction::Approve { run_hash: Hash::ZERO, sealed_hash: Hash::of("run") });
    let framed = |blob: &str| [&(blob.len() as u64).to_be_bytes(), blob.as_bytes()].concat();
    let deliver = async |signed: Signed, body: Vec<u8>| {
        let commands = BASE64_STANDARD.encode(json!({ "commands": [signed] }).to_string());
        let request = server.request(Method::POST, "/api/ledger/deliveries");
        let request = request.header("content-type", "application/octet-stream");
        Reply::to(request.header("openverdict-commands", commands).body(body)).await
    };
    assert_eq!(server.relay(key, approve()).await.error(), (409, "blob_missing", ""));
    let unseated = deliver(server.sign(&stranger(), approve()), framed("run")).await;
    assert_eq!(unseated.error(), (403, "wrong_signer", ""));
    let (cut, many) = (framed("run")[..9].to_vec(), framed("run").repeat(65));
    for body in [framed("other"), cut, many, vec![255; 8], vec![]] {
        let refused = deliver(server.sign(key, approve()), body).await;
        assert_eq!(refused.error(), (400, "validation_error", "body"));
    }
    let stores = &server.court.stores;
    let fleeting = Signed::new(key, stores.ledger.id(), stores.clock.now_ms() + 59_000, approve());
    assert_eq!(deliver(fleeting, framed("run")).await.error(), (409, "expired", ""));
    for blob in ["run", "other"] {
        assert!(archive.get(Hash::of(blob)).await.is_err());
    }
}

async fn blob(server: &Server, id: Id, hash: Hash) -> Reply {
    server.get(&format!("/api/ledger/verifications/{id}/blobs/{hash}")).await
}
