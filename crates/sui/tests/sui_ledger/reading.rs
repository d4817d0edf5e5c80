//! Replay, the cache, and nodes that prune, lag, lie or are away.

use openverdict_database::Database;
use openverdict_ledger::{Error, Ledger};
use openverdict_protocol::{
    Hash, Id,
    rules::{ClaimAction, Refusal, RegistryChange},
};
use openverdict_sui::{Endpoints, SuiLedger};
use openverdict_sui_simulator::{Fault, UNTIL_HEALED};
use tokio::{io::AsyncReadExt, net::TcpListener};

use crate::world::*;

#[tokio::test(start_paused = true)]
async fn a_claim_is_replayed_with_the_registry_that_it_cited() {
    let world = World::new().await;
    let id = world.open("claim").await;
    let then = world.ledger.registry().await.unwrap().unwrap();
    world.change("admin", RegistryChange::SetPaused { paused: true }).await.unwrap();
    world.sui.prune();

    let reader = SuiLedger::reader(world.with_archival(), world.deployment.court).await.unwrap();
    let head = reader.verification(id).await.unwrap().registry_head;
    assert_eq!(reader.registry_at(head).await.unwrap(), then);
    assert!(reader.registry().await.unwrap().unwrap().paused);
    assert!(matches!(reader.registry_at(Hash::of("never")).await, Err(Error::Damaged(_))));
}

#[tokio::test(start_paused = true)]
async fn claims_are_found_newest_first_by_any_attempts_id() {
    let world = World::new().await;
    let (first, second) = (world.open("first").await, world.open("second").await);
    world.time.pass(3_600_000);
    world.act(first, ClaimAction::Lapse).await.unwrap();
    world.act(first, ClaimAction::Relaunch).await.unwrap();
    let relaunched = world.ledger.verification(first).await.unwrap().attempt().attempt_id;

    let reader = world.reader().await;
    assert_eq!(reader.find(&relaunched.to_string(), 2).await.unwrap(), [first]);
    assert_eq!(reader.find(&second.to_string()[..10], 2).await.unwrap(), [second]);
    assert_eq!(reader.find("0x", 9).await.unwrap(), [second, first]);
    let third = world.open("third").await;
    assert_eq!(reader.find("0x", 2).await.unwrap(), [third, second]);
    assert_eq!(reader.find(&Id([3; 32]).to_string(), 2).await.unwrap(), []);
    assert_eq!(refusal(reader.verification(relaunched).await), Refusal::UnknownClaim);
    assert_eq!(refusal(reader.excerpt(Id([3; 32])).await), Refusal::UnknownClaim);
}

#[tokio::test(start_paused = true)]
async fn pruned_records_need_the_archival_endpoint_unless_they_were_replayed_already() {
    let world = World::new().await;
    let (id, early) = (world.open("claim").await, world.reader().await);
    early.verification(id).await.unwrap();
    world.sui.prune();
    world.try_claim(&world.ledger, id).await;
    let expected = world.ledger.excerpt(id).await.unwrap();

    assert_eq!(early.excerpt(id).await.unwrap(), expected);
    assert_unavailable(world.reader().await.verification(id).await, "name an archival endpoint");
    let reader = SuiLedger::reader(world.with_archival(), world.deployment.court).await.unwrap();
    assert_eq!(reader.excerpt(id).await.unwrap(), expected);

    let archival = Some(world.sui.url().into());
    let useless = SuiLedger::reader(Endpoints { archival, ..world.endpoints() }, reader.id()).await;
    assert_unavailable(useless.unwrap().verification(id).await, "lacks it too");
}

#[tokio::test(start_paused = true)]
async fn records_that_miss_the_head_give_no_state_and_spoil_no_cache() {
    let world = World::new().await;
    let (id, reader) = (world.open("claim").await, world.reader().await);
    world.sui.inject(Fault::TamperedEvents);
    let error = reader.verification(id).await.unwrap_err();
    assert!(matches!(&error, Error::Damaged(cause) if cause.contains("but Sui holds")), "{error}");
    assert!(matches!(world.act(id, freeze()).await, Err(Error::Damaged(_))));

    world.sui.heal();
    for ledger in [&reader, &world.ledger] {
        assert_eq!(ledger.verification(id).await.unwrap().attempt().evidence.len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn another_packages_events_of_the_same_name_are_passed_over() {
    let world = World::new().await;
    world.sui.inject(Fault::LookalikeEvents);
    let (opening, id) = world.opening("claim");
    assert_eq!(world.ledger.submit_batch(opening).await.unwrap().len(), 2);
    assert_eq!(world.reader().await.excerpt(id).await.unwrap().entries.len(), 2);
}

#[tokio::test]
async fn a_relayer_cannot_hide_a_record_in_a_flood_of_events() {
    let world = World::new().await;
    let id = world.open("claim").await;
    world.sui.inject(Fault::FloodOfEvents);
    world.act(id, freeze()).await.unwrap();
    assert_eq!(world.reader().await.verification(id).await.unwrap().attempt().evidence.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_read_is_never_older_than_the_one_before_it() {
    let world = World::new().await;
    let (id, reader) = (world.open("claim").await, world.reader().await);
    world.sui.inject(Fault::Lagging { requests: 0 });
    world.act(id, freeze()).await.unwrap();
    let seen = reader.verification(id).await.unwrap();

    world.sui.inject(Fault::LaggingAgain { requests: 3 });
    assert_eq!(reader.verification(id).await.unwrap(), seen);
    world.sui.inject(Fault::LaggingAgain { requests: UNTIL_HEALED });
    assert!(world.reader().await.verification(id).await.unwrap().attempt().evidence.is_empty());
    assert_unavailable(reader.verification(id).await, "lags");
}

#[tokio::test(start_paused = true)]
async fn a_short_outage_is_waited_out_and_a_long_one_is_named() {
    let world = World::new().await;
    let id = world.open("claim").await;
    world.sui.inject(Fault::Unreachable { requests: 4 });
    world.ledger.verification(id).await.unwrap();

    world.sui.inject(Fault::Unreachable { requests: UNTIL_HEALED });
    assert_unavailable(world.ledger.verification(id).await, "cannot be reached");
    assert_unavailable(world.act(id, freeze()).await, "cannot be reached");
    world.sui.heal();
    world.act(id, freeze()).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_read_after_a_write_waits_out_a_short_lag() {
    let world = World::new().await;
    world.sui.inject(Fault::Lagging { requests: 15 });
    let id = world.open("claim").await;
    assert_eq!(world.ledger.account(key("creator").public()).await.unwrap().balance, 9 * SUI);
    assert_eq!(world.ledger.find("0x", 9).await.unwrap(), [id]);
}

#[tokio::test(start_paused = true)]
async fn a_node_that_stays_behind_a_write_is_named_even_after_a_restart() {
    let world = World::new().await;
    world.sui.inject(Fault::Lagging { requests: UNTIL_HEALED });
    let id = world.open("claim").await;
    let before = world.count();
    for ledger in [&world.ledger, &world.restart()] {
        assert_unavailable(ledger.verification(id).await, "lags");
        assert_unavailable(ledger.account(key("creator").public()).await, "lags");
        assert_unavailable(ledger.submit_batch(world.opening("second").0).await, "lags");
    }
    assert_eq!((world.count(), world.sui.equivocations()), (before, 0));
}

#[tokio::test(start_paused = true)]
async fn what_is_not_the_packages_court_is_named() {
    let world = World::new().await;
    let (court, package) = (world.deployment.court, world.deployment.package);
    assert_unavailable(SuiLedger::reader(world.endpoints(), Id([3; 32])).await, "has no court");
    let mut clock = Id([0; 32]);
    clock.0[31] = 6;
    for id in [package, clock] {
        let reader = SuiLedger::reader(world.endpoints(), id).await;
        assert_unavailable(reader, "is not an OpenVerdict court");
    }
    let mistaken = SuiLedger::open(world.endpoints(), court, clock, key("gas"), world.database());
    let error = mistaken.unwrap().registry().await.unwrap_err();
    assert!(error.to_string().contains("is not a court of the package"), "{error}");
}

#[test]
fn opening_needs_no_runtime_and_refuses_what_is_no_url() {
    let open = |node: &str| {
        let (endpoints, id) =
            (Endpoints { node: node.into(), ..Endpoints::default() }, Id([1; 32]));
        SuiLedger::open(endpoints, id, id, key("gas"), Database::in_memory().unwrap())
    };
    assert!(open("https://localhost:9000").is_ok());
    for bad in ["", "localhost:9000", "ftp://localhost", "http://"] {
        assert_unavailable(open(bad), "not an http:// or https:// URL");
    }
}

#[tokio::test(start_paused = true)]
async fn an_https_endpoint_gets_a_tls_handshake_and_its_token_is_never_shown() {
    const TLS_HANDSHAKE: u8 = 22;

    keep_time_slow();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let place = listener.local_addr().unwrap();
    let first_byte = tokio::spawn(async move {
        let first_byte = listener.accept().await.unwrap().0.read_u8().await.unwrap();
        // Held to the end, so that no other test's server takes the port.
        tokio::spawn(async move { while listener.accept().await.is_ok() {} });
        first_byte
    });
    let endpoints =
        Endpoints { node: format!("https://{place}/secret?key=secret"), ..Endpoints::default() };
    let cause = SuiLedger::reader(endpoints, Id([1; 32])).await.err().unwrap().to_string();
    assert!(cause.contains(&format!("the Sui node at {place} cannot be reached")), "{cause}");
    assert!(!cause.contains("secret"), "{cause}");
    assert_eq!(first_byte.await.unwrap(), TLS_HANDSHAKE);
}
