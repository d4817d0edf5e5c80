//! One client beside another. Each is an address on loopback, of which Linux has many.
#![cfg(target_os = "linux")]

use std::sync::Arc;

use futures::future::join_all;
use openverdict_archive::Archive;
use openverdict_protocol::Hash;
use openverdict_trials::{Court, STATEMENT, Scenario, submission};
use serde_json::json;
use tokio::{net::TcpSocket, net::TcpStream, sync::watch};

use crate::{
    guards::idle,
    harness::{PATIENCE, Reply, Server},
};

const GREEDY: [u8; 4] = [127, 0, 0, 2];
const OTHER: [u8; 4] = [127, 0, 0, 3];

/// On a connection of its own.
async fn get_from(address: [u8; 4], server: &Server, path: &str) -> Reply {
    let client =
        reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).timeout(PATIENCE);
    let client = client.local_address(Some(address.into())).build().unwrap();
    Reply::to(client.get(format!("{}{path}", server.url))).await
}

async fn connect_from(address: [u8; 4], server: &Server, count: usize) -> Vec<TcpStream> {
    let mut streams = Vec::new();
    for _ in 0..count {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind((address, 0).into()).unwrap();
        streams.push(socket.connect(server.url["http://".len()..].parse().unwrap()).await.unwrap());
    }
    streams
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_with_many_connections_leaves_room_for_others_and_for_health() {
    let settings = json!({ "max_connections": 8, "max_connections_per_client": 4, "read_timeout_seconds": 600 });
    let server = idle(Court::new(), settings).await;
    let _greedy = connect_from(GREEDY, &server, 300).await;
    assert_eq!(
        get_from(GREEDY, &server, "/api/claims").await.error(),
        (429, "too_many_at_once", "")
    );
    get_from(OTHER, &server, "/api/claims").await.ok();

    let mut crowd = Vec::new();
    // A finished request holds its place a moment longer, so asking again might find room.
    let refused = loop {
        let reply = get_from(OTHER, &server, "/api/claims").await;
        if reply.status != 200 {
            break reply;
        }
        crowd.push(connect_from([127, 0, 1, crowd.len() as u8 + 1], &server, 1).await);
    };
    assert_eq!(refused.error(), (503, "busy", ""));
    for path in ["/healthz", "/readyz", "/metrics"] {
        assert_eq!(get_from(OTHER, &server, path).await.status, 200);
    }
}

/// Counts the reads of one blob, and holds them until it is opened.
struct Gate {
    inner: Arc<dyn Archive>,
    blob: Hash,
    reads: watch::Sender<usize>,
    is_open: watch::Sender<bool>,
}

#[async_trait::async_trait]
impl Archive for Gate {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), openverdict_archive::Error> {
        self.inner.put(blobs).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, openverdict_archive::Error> {
        if hash == self.blob {
            self.reads.send_modify(|count| *count += 1);
            _ = self.is_open.subscribe().wait_for(|is_open| *is_open).await;
        }
        self.inner.get(hash).await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn audits_of_one_heavy_claim_are_one_job_and_hold_up_no_other_page() {
    let (mut court, jury) = (Court::new(), Scenario::Unanimous.jury());
    let heavy = court.hear(&jury).await.verification;
    let light =
        court.decide(&court.engine(&jury), &submission("The ferry was blue.")).await.verification;
    let gate = Arc::new(Gate {
        inner: court.stores.archive.clone(),
        blob: heavy.attempt().rounds[0].seats[0].approval.unwrap().sealed_hash,
        reads: watch::Sender::default(),
        is_open: watch::Sender::new(true),
    });
    court.stores.archive = gate.clone();
    let server = idle(court, json!({})).await;
    server.concluded(heavy.id).await;
    gate.is_open.send_replace(false);
    gate.reads.send_replace(0);

    let path = format!("/api/claims/{}?verify=1", heavy.id);
    let audits = join_all((0..8).map(|_| get_from(GREEDY, &server, &path)));
    let visit = async {
        gate.reads.subscribe().wait_for(|count| *count > 0).await.unwrap();
        let page = get_from(OTHER, &server, &format!("/claims/{}", light.id)).await;
        let reads = *gate.reads.borrow();
        gate.is_open.send_replace(true);
        (page.status, reads)
    };
    let (audits, visit) = tokio::join!(audits, visit);
    assert_eq!(visit, (200, 1));
    let reads = *gate.reads.borrow();
    assert!(audits.iter().any(|reply| reply.status == 200));
    get_from(OTHER, &server, &path).await.ok();
    assert_eq!(*gate.reads.borrow(), reads);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_account_and_prepare_routes_have_a_limit_for_each_client() {
    let server = idle(Court::new(), json!({ "rate_limit_per_minute": 1 })).await;
    let owner = server.court.stores.keys.creator().public();
    let path = format!("/api/ledger/accounts/{owner}");
    let replies = join_all((0..70).map(|_| server.get(&path))).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 60);
    let prepared = server.post("/api/ledger/prepare", &json!({ "signer": owner })).await;
    assert_eq!(prepared.error(), (429, "rate_limited", ""));
    get_from(OTHER, &server, &path).await.ok();
    server.submit(STATEMENT).await;
}
