//! Node.js blocks the test's own thread, so the simulator needs a runtime with others.

use openverdict_archive::time_lock::KeyServers;
use openverdict_needs::needs;
use openverdict_node_tools::Node;
use openverdict_seal::{Error, Header};
use openverdict_seal_simulator::Fault;
use serde_json::{Value, json};

use crate::{DEADLINE_MS, IDENTITY, KEY, Locked, NOW_MS, PACKAGE, RUN};

/// A job for `tools/seal.mjs`.
fn job(locked: &Locked, action: &str, mut fields: Value) -> Value {
    let servers = locked.network.servers().into_iter().map(|server| {
        json!({ "id": server.object_id, "url": server.url, "publicKey": hex::encode(server.public_key) })
    });
    fields["action"] = action.into();
    fields["packageId"] = json!(PACKAGE);
    fields["identity"] = hex::encode(IDENTITY.to_bytes()).into();
    fields["servers"] = servers.collect();
    fields
}

fn they_lock(node: &Node, locked: &Locked, mut options: Value) -> Vec<u8> {
    options["aad"] = hex::encode(RUN.to_string()).into();
    options["message"] = hex::encode(KEY.0).into();
    let results = node.run("seal.mjs", &json!([job(locked, "encrypt", options)]));
    hex::decode(results[0].as_str().unwrap()).unwrap()
}

fn they_open(node: &Node, locked: &Locked, now_ms: u64) -> Value {
    locked.set_time(now_ms);
    let fields = json!({ "object": hex::encode(&locked.escrow), "nowMs": now_ms });
    node.run("seal.mjs", &json!([job(locked, "decrypt", fields)]))[0].take()
}

#[needs(node)]
#[tokio::test(flavor = "multi_thread")]
async fn they_open_ours_at_one_of_one_but_not_early() {
    let node = Node::find().unwrap();
    let locked = Locked::to(1, 1).await;
    assert_eq!(they_open(&node, &locked, DEADLINE_MS), json!({ "error": "NoAccessError" }));
    assert_eq!(they_open(&node, &locked, NOW_MS), json!({ "message": hex::encode(KEY.0) }));
}

#[needs(node)]
#[tokio::test(flavor = "multi_thread")]
async fn they_open_ours_at_two_of_three_and_find_the_third_share_sound() {
    let node = Node::find().unwrap();
    let locked = Locked::to(2, 3).await;
    locked.network.set_fault(1, Some(Fault::Refuse));
    assert_eq!(they_open(&node, &locked, NOW_MS), json!({ "message": hex::encode(KEY.0) }));
}

#[needs(node)]
#[tokio::test]
async fn we_open_theirs_at_one_of_one() {
    let node = Node::find().unwrap();
    let locked = Locked::to(1, 1).await;
    let theirs = they_lock(&node, &locked, json!({ "threshold": 1 }));
    assert_eq!(Header::read(&theirs).unwrap(), Header::read(&locked.escrow).unwrap());
    assert_eq!(locked.seal.open(&theirs, NOW_MS).await.unwrap(), KEY);
}

#[needs(node)]
#[tokio::test]
async fn we_open_theirs_with_any_two_of_three() {
    let node = Node::find().unwrap();
    let locked = Locked::to(2, 3).await;
    let theirs = they_lock(&node, &locked, json!({ "threshold": 2 }));
    assert_eq!(Header::read(&theirs).unwrap(), Header::read(&locked.escrow).unwrap());
    for absent in 0..3 {
        locked.network.set_fault(absent, Some(Fault::Refuse));
        assert_eq!(locked.seal.open(&theirs, NOW_MS).await.unwrap(), KEY);
        locked.network.set_fault(absent, None);
    }
}

#[needs(node)]
#[tokio::test]
async fn their_hmac_mode_and_weighted_servers_are_refused_by_name() {
    let node = Node::find().unwrap();
    let locked = Locked::to(1, 1).await;
    let read = |options| Header::read(&they_lock(&node, &locked, options));
    assert_eq!(read(json!({ "threshold": 1, "mode": "Hmac256Ctr" })), Err(Error::Unsupported));
    assert_eq!(read(json!({ "threshold": 2, "weight": 2 })), Err(Error::RepeatedServer));
}

#[needs(node)]
#[tokio::test]
async fn they_find_no_fault_in_our_request_and_find_each_that_is_planted() {
    let node = Node::find().unwrap();
    let locked = Locked::to(1, 1).await;
    let [ours, other] = crate::requests::two_requests(&locked).await;
    let with_others = |pointer: &str| {
        let mut request = ours.clone();
        *request.pointer_mut(pointer).unwrap() = other.pointer(pointer).unwrap().clone();
        request
    };
    let cases = [
        (ours.clone(), json!([])),
        (with_others("/ptb"), json!(["transaction", "requestSignature"])),
        (with_others("/certificate/user"), json!(["certificate"])),
        (with_others("/certificate/creation_time"), json!(["certificate"])),
        (with_others("/request_signature"), json!(["requestSignature"])),
        (with_others("/enc_verification_key"), json!(["requestSignature", "transportKey"])),
    ];
    let judge = |request| job(&locked, "judge", json!({ "request": request, "nowMs": NOW_MS }));
    let (jobs, faults): (Vec<_>, Vec<_>) =
        cases.into_iter().map(|(request, faults)| (judge(request), faults)).unzip();
    assert_eq!(node.run("seal.mjs", &jobs.into()), Value::from(faults));
}
