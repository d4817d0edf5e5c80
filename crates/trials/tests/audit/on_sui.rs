//! Cases from the Sui simulator. Nobody signs one, so anyone can make one that holds together.

use std::sync::Arc;

use openverdict_archive::time_lock::{Error, KeyServers};
use openverdict_audit::{CheckId::*, CheckStatus, Report, audit, case_file};
use openverdict_protocol::{
    Hash, Id, PublicKey, RunKey, canonical,
    log::{Chain, Entry, Excerpt, Origin, Place},
    rules::{Registry, Verification},
    seal::Identity,
};
use openverdict_trials::*;

use crate::cases::Findings;

fn offline(trial: &Trial) -> Report {
    audit(&trial.case_file, &[trial.ledger_key]).unwrap()
}

fn confirmed_by(trial: &Trial, node: &Excerpt) -> Report {
    let mut report = offline(trial);
    report.confirm(Ok(node));
    report
}

/// The case that `trial` becomes when each of its claim's entries is changed and linked again.
fn relinked(trial: &Trial, registry: &Registry, mut lie: impl FnMut(&mut Entry)) -> Trial {
    let (mut excerpt, mut chain) =
        (trial.on_sui.clone().unwrap(), Chain::<Verification>::default());
    for included in &mut excerpt.entries {
        let mut entry: Entry = canonical::read(&included.entry).unwrap();
        if entry.signed.verification_id().is_some() {
            lie(&mut entry);
            let place = Place { index: entry.index, time_ms: entry.time_ms };
            let appended =
                chain.append(excerpt.origin, place, entry.signed, entry.inputs, Some(registry));
            (chain, entry) = appended.unwrap();
            (included.index, included.entry) = (place.index, canonical::to_string(&entry).into());
        }
    }
    let files = case_file::unzip(&trial.case_file).unwrap().into_iter();
    let blobs = files.filter(|(name, _)| name.starts_with("blobs/"));
    let blobs = blobs.map(|(_, bytes)| (Hash::of(&bytes), bytes)).collect();
    let mut forged = trial.clone();
    forged.case_file = case_file::pack(trial.verification.id, excerpt, blobs);
    forged
}

#[tokio::test(start_paused = true)]
async fn a_case_is_incomplete_until_a_node_has_all_its_entries() {
    let trial = LedgerKind::SuiSimulator.court().hear(&Scenario::Unanimous.jury()).await;
    let mut node = trial.on_sui.clone().unwrap();
    offline(&trial).lacks(L8);
    confirmed_by(&trial, &node).verifies();

    let mut unreachable = offline(&trial);
    unreachable.confirm(Err("the node does not answer"));
    unreachable.lacks(L8);
    let mut distrusted = audit(&trial.case_file, &[PublicKey([1; 32])]).unwrap();
    distrusted.confirm(Ok(&node));
    distrusted.lacks(L2);
    node.entries.pop();
    confirmed_by(&trial, &node).lacks(L8);
}

#[tokio::test(start_paused = true)]
async fn a_forgery_that_holds_together_fails_at_the_node() {
    let (court, jury) = (LedgerKind::SuiSimulator.court(), Scenario::Unanimous.jury());
    court.hear(&jury).await;
    let trial = court.hear(&jury).await;
    let registry = court.stores.ledger.registry().await.unwrap().unwrap();
    assert!(relinked(&trial, &registry, |_| {}).case_file == trial.case_file);

    let lies: [fn(&mut Entry); 3] = [
        |entry| entry.inputs.same_content_claims.iter_mut().for_each(|asked| *asked = 1),
        |entry| entry.time_ms += u64::from(entry.inputs.same_content_claims.is_some()),
        |entry| entry.index -= u64::from(entry.previous == Hash::ZERO),
    ];
    for lie in lies {
        let forged = relinked(&trial, &registry, lie);
        let troubles =
            offline(&forged).checks.into_iter().filter(|it| it.status > CheckStatus::Pass);
        assert_eq!(troubles.map(|check| check.id).collect::<Vec<_>>(), [L8]);
        forged.audit().fails(&[L8]);
    }

    let mut elsewhere = trial.on_sui.clone().unwrap();
    elsewhere.origin = Origin::Sui { court: elsewhere.origin.id(), package: Id([1; 32]) };
    confirmed_by(&trial, &elsewhere).fails(&[L8]);
}

type Lock = fn(&dyn KeyServers, Identity, Id, &RunKey) -> Option<Vec<u8>>;

/// Escrows each key as its function does.
struct Crooked(Arc<dyn KeyServers>, Lock);

#[async_trait::async_trait]
impl KeyServers for Crooked {
    fn lock(&self, identity: &Identity, run_id: Id, key: &RunKey) -> Option<Vec<u8>> {
        self.1(&*self.0, *identity, run_id, key)
    }

    async fn open(&self, escrow: &[u8], now_ms: u64) -> Result<RunKey, Error> {
        self.0.open(escrow, now_ms).await
    }
}

async fn escrowed_by(lock: Lock) -> Report {
    let court = LedgerKind::SuiSimulator.court();
    let servers = Crooked(court.networks.as_ref().unwrap().key_servers(), lock);
    let engine = court.engine(&Scenario::Unanimous.jury()).with_key_servers(Arc::new(servers));
    court.decide(&engine, &submission(STATEMENT)).await.audit()
}

#[tokio::test(start_paused = true)]
async fn an_escrow_must_be_for_its_own_seat_run_and_deadline() {
    let lies: [Lock; 4] = [
        |seal, it, run, key| seal.lock(&Identity { reveal_deadline_ms: u64::MAX, ..it }, run, key),
        |seal, it, run, key| seal.lock(&Identity { jury_seat_id: run, ..it }, run, key),
        |seal, it, _, key| seal.lock(&it, it.attempt_id, key),
        |_, _, _, key| Some(key.0.map(|_| 0).into()),
    ];
    for lie in lies {
        escrowed_by(lie).await.fails(&[R14]);
    }
    escrowed_by(|_, _, _, _| None).await.verifies();
}
