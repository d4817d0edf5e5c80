use std::sync::Arc;

use openverdict_audit::{LogAudit, Status};
use openverdict_engine::{IndependentSeat, Keys, Options, Stores};
use openverdict_protocol::{
    Hash,
    juror::Role,
    rules::{
        BankAction, ClaimAction, Command, MIN_BOND, MIN_STAKE, MIST_PER_SUI, Optimistic,
        RegistryChange,
    },
};
use openverdict_trials::*;
use serde_json::json;

use super::{remote, stranger};
use crate::{
    guards::{SetClock, idle},
    harness::{Server, Setup, courts},
};

fn faucet(nonce: u64) -> Command {
    Command::Bank { nonce, action: BankAction::Faucet { amount: MIST_PER_SUI } }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_whole_log_audits_from_its_pages() {
    for court in courts() {
        let server = Server::start(court, &Scenario::Unanimous.jury()).await;
        server.concluded(server.submit(STATEMENT).await).await;
        let key = server.court.ledger.key();
        assert_eq!(server.get("/api/ledger").await.ok()["ledgerKey"], json!(key));
        let checkpoint = server.get("/api/ledger/checkpoint").await.ok()["checkpoint"].take();
        let (mut audit, mut from) =
            (LogAudit::new(key, checkpoint.as_str().unwrap(), &[key], None), json!(0));
        loop {
            let page = server.get(&format!("/api/ledger/entries?from={from}&limit=7")).await.ok();
            let entries @ [_, ..] = &page["entries"].as_array().unwrap()[..] else { break };
            entries.iter().for_each(|entry| audit.feed(entry.as_str().unwrap().as_bytes()));
            from = page["next"].clone();
        }
        let report = audit.finish();
        assert_eq!((report.status, report.claims.len()), (Status::Verified, 1));

        let far = server.get(&format!("/api/ledger/entries?from={}", u64::MAX)).await;
        assert_eq!(far.ok()["entries"], json!([]));
        let unknown = Hash::of("unknown");
        for (path, error) in [
            ("entries?limit=0".into(), (400, "validation_error", "limit")),
            ("verifications?prefix=%25".into(), (400, "validation_error", "prefix")),
            ("accounts/me".into(), (400, "validation_error", "owner")),
            (format!("registry?head={unknown}"), (404, "registry_not_found", "head")),
            (format!("verifications/{unknown}"), (404, "claim_not_found", "id")),
        ] {
            assert_eq!(server.get(&format!("/api/ledger/{path}")).await.error(), error);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stranger_founds_opens_and_draws_nothing() {
    let mut setup = Setup::new(Court::new(), &Scenario::Unanimous.jury());
    setup.has_worker = false;
    let (server, key) = (setup.start().await, stranger());
    let found =
        Command::Registry { sequence: 0, change: RegistryChange::Found { operator: key.public() } };
    let id = server.submit(STATEMENT).await;
    let terms = server.service.queued(id).unwrap().unwrap().item.terms;
    let draw = Command::Claim { verification_id: id, attempt_id: id, action: ClaimAction::Draw };
    for command in [found, Command::Open { nonce: Hash::ZERO, terms }, draw] {
        assert_eq!(server.relay(&key, command).await.error(), (403, "not_relayed", ""));
    }
    let mut forged = server.sign(&key, faucet(0));
    forged.signer = server.court.ledger.key();
    let post = async |commands| {
        server.post("/api/ledger/commands", &json!({ "commands": commands })).await
    };
    assert_eq!(post(vec![forged]).await.error(), (403, "bad_signature", ""));
    for commands in [vec![], vec![server.sign(&key, faucet(0)), server.sign(&key, faucet(1))]] {
        assert_eq!(post(commands).await.error(), (400, "validation_error", "commands"));
    }
    assert_eq!(server.court.ledger.size().unwrap(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_faucet_is_limited_for_each_client_and_each_day() {
    for court in courts() {
        let mut setup = Setup::new(court, &Scenario::Unanimous.jury());
        setup.settings.rate_limit_per_minute = Some(3);
        let (server, key) = (setup.start().await, stranger());
        server.relay(&key, faucet(0)).await.ok();
        assert_eq!(server.relay(&key, faucet(0)).await.error(), (409, "stale_nonce", ""));
        let nearly_spent = "UPDATE rate_limits SET used = 499 WHERE name LIKE 'faucet %'";
        server
            .court
            .database
            .write(|tx| tx.execute(nearly_spent, openverdict_database::params![]))
            .unwrap();
        server.relay(&key, faucet(1)).await.ok();
        for code in ["faucet_spent", "rate_limited"] {
            let refused = server.relay(&key, faucet(2)).await;
            assert_eq!(refused.error(), (429, code, ""));
            assert!(refused.header("retry-after").is_some());
        }
        let holdings = server.get(&format!("/api/ledger/accounts/{}", key.public())).await.ok();
        assert_eq!(holdings["account"], json!({ "balance": 2 * MIST_PER_SUI, "nonce": 2 }));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_operator_admits_and_only_an_independent_seat() {
    let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
    let pins: Vec<_> = jury.models().iter().map(|model| model.pin().clone()).collect();
    court.stores.enroll(&pins).await.unwrap();
    let server = Server::start(court, &jury).await;
    let manifest = IndependentSeat::manifest(
        &Keys::from_secret([1; 32]),
        Role::Skeptic,
        pins[0].clone(),
        "web",
    );
    let (path, body) =
        ("/api/ledger/admissions", json!({ "manifest": manifest, "staker": stranger().public() }));
    assert_eq!(server.post(path, &body).await.error(), (403, "forbidden", "Authorization"));
    let (mut dependent, mut unlisted) = (body.clone(), body.clone());
    dependent["manifest"].as_object_mut().unwrap().remove("independent");
    assert_eq!(server.post_as_operator(path, &dependent).await.error().2, "manifest");
    unlisted["manifest"]["model"]["id"] = "unlisted".into();
    assert_eq!(
        server.post_as_operator(path, &unlisted).await.error(),
        (409, "model_not_listed", "")
    );
    let admitted = server.post_as_operator(path, &body).await.ok()["registry"]["admitted"].take();
    assert_eq!(admitted.as_array().unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn on_sui_gas_is_capped_and_no_coins_are_put_up_for_a_stranger() {
    let (court, jury) = (LedgerKind::SuiSimulator.court(), Scenario::Unanimous.jury());
    let first = court.outsider(&jury, 0, Role::Skeptic).await.agent_profile_id;
    let second = court.outsider(&jury, 1, Role::Skeptic).await.agent_profile_id;
    // A worker would enrol its seats meanwhile, and a try that loses that race is charged too.
    let server = idle(court, json!({ "daily_subsidy_mist": MIST_PER_SUI / 100 })).await;
    assert_eq!(server.get("/api/ledger/checkpoint").await.error(), (404, "log_not_found", ""));
    assert_eq!(server.relay(&stranger(), faucet(0)).await.error(), (409, "no_faucet", ""));
    let change = RegistryChange::Stake { manifest_hash: Hash::ZERO, amount: MIN_STAKE };
    let staked = server.relay(&stranger(), Command::Registry { sequence: 0, change }).await;
    assert_eq!(staked.error(), (403, "not_relayed", ""));

    let stores = Stores { ledger: remote(&server.url).await, ..server.court.stores.clone() };
    let refused = stores.party("another").unstake(first).await.unwrap_err();
    assert_eq!(refused.refusal().unwrap().name(), "wrong_signer");
    stores.party(Outsider::STAKER).unstake(first).await.unwrap();
    let capped = stores.party(Outsider::STAKER).unstake(second).await.unwrap_err();
    assert!(capped.to_string().contains("subsidy is spent"), "{capped}");
}

/// Copies of one that arrive together are each charged to the day's subsidy.
#[tokio::test(flavor = "multi_thread")]
async fn on_sui_a_withdrawal_counts_toward_the_rate_limit() {
    let mut court = LedgerKind::SuiSimulator.court();
    court.engine(&Scenario::Unanimous.jury()).enroll_roster().await.unwrap();
    court.fund("ada", MIST_PER_SUI).await;
    let (stores, mut options) = (court.stores.clone(), Options::default());
    (options.account, options.budget.committee) = ("ada".into(), MIN_BOND);
    let terms = Optimistic { bond: MIN_BOND, proposal_window_ms: 600_000, challenge_window_ms: 1 };
    let id = stores
        .open_optimistic(&submission(STATEMENT), &ScriptedSources::default(), options, terms, None)
        .await;
    stores.party("ada").cancel(id.unwrap()).await.unwrap();
    let ticket_id = stores.party("ada").tickets().await.unwrap()[0].ticket_id;

    court.stores.clock = Arc::new(SetClock(stores.clock.now_ms().into()));
    let server = idle(court, json!({ "rate_limit_per_minute": 1 })).await;
    server.submit(STATEMENT).await;
    let withdraw = Command::Bank { nonce: 0, action: BankAction::Withdraw { ticket_id } };
    let reply = server.relay(&stores.keys.account("ada"), withdraw).await;
    assert_eq!(reply.error(), (429, "rate_limited", ""));
}
