use std::time::Duration;

use openverdict_archive::time_lock::{Error, KeyServers};
use openverdict_key_servers::{KeyServer, Seal};
use openverdict_protocol::{Id, RunKey};
use openverdict_seal::Header;
use openverdict_seal_simulator::Fault;
use tokio::net::TcpSocket;

use crate::{DEADLINE_MS, IDENTITY, KEY, Locked, NOW_MS, PACKAGE, RUN, client, refused};

#[tokio::test]
async fn locking_sends_nothing_and_gives_the_same_bytes_again() {
    let Locked { network, seal, escrow, .. } = Locked::to(2, 3).await;
    let header = Header {
        package: PACKAGE.0,
        identity: [&[1; 32][..], &[2; 32], &[1], &DEADLINE_MS.to_le_bytes()].concat(),
        servers: network.servers().iter().map(|server| server.object_id.0).collect(),
        threshold: 2,
        aad: RUN.to_string().into(),
    };
    assert_eq!(Header::read(&escrow), Ok(header));
    assert_eq!(seal.lock(&IDENTITY, RUN, &KEY).unwrap(), escrow);
    assert_ne!(seal.lock(&IDENTITY, RUN, &RunKey([0; 32])).unwrap(), escrow);
    assert!((0..3).all(|server| network.requests(server).is_empty()));
}

#[tokio::test]
async fn the_key_opens_after_its_deadline_and_not_at_it() {
    let locked = Locked::to(2, 3).await;
    locked.set_time(DEADLINE_MS);
    let message = refused(locked.open().await, "0 of the 2 needed");
    assert_eq!(message.matches("answered HTTP 403 (NoAccess").count(), 3, "{message}");
    // It is the servers' clock that counts.
    refused(locked.seal.open(&locked.escrow, DEADLINE_MS + 60_000).await, "NoAccess");

    locked.set_time(DEADLINE_MS + 1);
    assert_eq!(locked.open().await.unwrap(), KEY);
}

#[tokio::test]
async fn our_clock_may_be_five_minutes_off() {
    let Locked { seal, escrow, network: _network, .. } = Locked::to(1, 1).await;
    for now_ms in [NOW_MS - 300_000, NOW_MS + 300_000] {
        assert_eq!(seal.open(&escrow, now_ms).await.unwrap(), KEY);
    }
    for now_ms in [0, NOW_MS - 300_001, NOW_MS + 300_001, u64::MAX] {
        refused(seal.open(&escrow, now_ms).await, "InvalidCertificate");
    }
}

#[tokio::test]
async fn one_of_three_servers_may_refuse_hang_or_lie() {
    let locked = Locked::to(2, 3).await;
    for (server, fault) in [Fault::Lie, Fault::Hang, Fault::Refuse].into_iter().enumerate() {
        locked.network.set_fault(server, Some(fault));
        assert_eq!(locked.open().await.unwrap(), KEY, "{fault:?}");
        locked.network.set_fault(server, None);
    }
}

#[tokio::test]
async fn one_of_three_servers_may_be_down_but_not_two() {
    let locked = Locked::to(2, 3).await;
    // It holds the port, and does not listen.
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let mut servers = locked.network.servers();
    servers[0].url = format!("http://{}/s3cret", closed.local_addr().unwrap());
    let (down, seal) = (servers[0].object_id, client(servers, 2));
    assert_eq!(seal.open(&locked.escrow, NOW_MS).await.unwrap(), KEY);

    locked.network.set_fault(1, Some(Fault::Refuse));
    let opened = seal.open(&locked.escrow, NOW_MS).await;
    assert!(!refused(opened, &format!("{down} cannot be reached")).contains("s3cret"));
}

#[tokio::test]
async fn with_too_few_keys_each_servers_answer_is_named_and_a_later_try_works() {
    let locked = Locked::to(2, 3).await;
    locked.network.set_fault(0, Some(Fault::Lie));
    locked.network.set_fault(2, Some(Fault::Refuse));
    let [liar, honest, refuser] = [0, 1, 2].map(|at| locked.network.servers()[at].object_id);
    let causes = format!(
        "1 of the 2 needed; {liar} sent a key that does not match its configured public key; \
         {honest} gave its key; {refuser} answered HTTP 503 (Failure"
    );
    refused(locked.open().await, &causes);

    locked.network.set_fault(2, None);
    assert_eq!(locked.open().await.unwrap(), KEY);
}

#[tokio::test]
async fn a_server_that_never_answers_is_given_up_on() {
    let locked = Locked::to(1, 1).await;
    locked.network.set_fault(0, Some(Fault::Hang));
    let seal = locked.seal.clone().with_time_limit(Duration::from_millis(20));
    refused(seal.open(&locked.escrow, NOW_MS).await, "did not answer in time");
}

#[tokio::test]
async fn a_reader_needs_only_as_many_servers_as_the_escrow_does() {
    let Locked { network, escrow, .. } = Locked::to(2, 3).await;
    let open = async |known: &[KeyServer]| client(known.into(), 1).open(&escrow, NOW_MS).await;
    assert!(matches!(open(&network.servers()[2..]).await, Err(Error::WrongEscrow)));
    assert!(network.requests(2).is_empty());
    assert_eq!(open(&network.servers()[1..]).await.unwrap(), KEY);
}

#[tokio::test]
async fn an_escrow_that_holds_no_key_for_us_is_not_worth_another_try() {
    let Locked { network, seal, escrow, .. } = Locked::to(1, 1).await;
    let elsewhere = Seal::new(Id([9; 32]), network.servers(), 1).unwrap();
    for wrong in [elsewhere.lock(&IDENTITY, RUN, &KEY).unwrap(), escrow[1..].into(), vec![]] {
        assert!(matches!(seal.open(&wrong, NOW_MS).await, Err(Error::WrongEscrow)));
    }
    assert!(network.requests(0).is_empty());

    let mut changed = escrow;
    *changed.last_mut().unwrap() ^= 1;
    assert!(matches!(seal.open(&changed, NOW_MS).await, Err(Error::WrongEscrow)));
}

#[tokio::test]
async fn bad_settings_are_refused_at_once() {
    let locked = Locked::to(1, 1).await;
    let good = locked.network.servers().remove(0);
    let with_key = |public_key| vec![KeyServer { public_key, ..good.clone() }];
    let with_url = |url| vec![KeyServer { url, ..good.clone() }];
    let zero = [&[0xc0][..], &[0; 95]].concat();
    for (servers, threshold, cause) in [
        (vec![], 1, "does not suit 0 key servers"),
        (vec![good.clone()], 0, "a threshold of 0"),
        (vec![good.clone()], 2, "a threshold of 2"),
        (vec![good.clone(); 2], 1, "listed twice"),
        (with_key(zero), 1, "bad public key"),
        (with_key(good.public_key[..95].into()), 1, "bad public key"),
        (with_key([&good.public_key[..], &[0]].concat()), 1, "bad public key"),
        (with_url(good.url.replace("http", "ftp")), 1, "bad URL"),
        (with_url(format!("{}?key=s3cret", good.url)), 1, "bad URL"),
    ] {
        let message = Seal::new(PACKAGE, servers, threshold).err().unwrap().to_string();
        assert!(message.contains(cause) && !message.contains("s3cret"), "{message}");
    }
}

#[tokio::test]
async fn a_server_that_wants_an_api_key_gets_it() {
    let locked = Locked::to(1, 1).await;
    locked.network.require_api_key(0, "x-api-key", "not-a-real-key");
    refused(locked.open().await, "API key is missing or wrong");
    let mut servers = locked.network.servers();
    servers[0].api_key = Some(("X-API-Key".into(), "not-a-real-key".into()));
    assert_eq!(client(servers, 1).open(&locked.escrow, NOW_MS).await.unwrap(), KEY);
}
