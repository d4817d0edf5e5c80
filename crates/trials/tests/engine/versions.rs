//! An attempt is finished under the versions that its first freeze names.

use openverdict_engine::{Engine, Options, Patience};
use openverdict_protocol::{
    Hash, canonical,
    evidence::EvidenceManifest,
    rules::{ClaimAction, Command, Signed},
    versions::Behaviour,
    vote::{Phase, Verdict},
};
use openverdict_trials::*;

#[tokio::test(start_paused = true)]
async fn an_attempt_frozen_under_the_first_versions_ends_under_them_and_the_next_does_not() {
    for (scenario, versions) in
        [(Scenario::SplitSettled, &[1][..]), (Scenario::VoidThenRelaunch, &[1, 2])]
    {
        let court = Court::new();
        let trial = frozen_as_at_first(&court, &court.engine(&scenario.jury())).await;
        assert_eq!(trial.result(), Some(Verdict::Yes));
        let case = trial.assert_verified();
        let frozen = case.attempts.iter().map(|it| it.evidence.as_ref().unwrap().version);
        assert_eq!(Vec::from_iter(frozen), versions);
        let run = case.attempts.last().unwrap().rounds[0][0].bundle().unwrap();
        let has_slices =
            run.observations.iter().flat_map(|it| it.sources()).any(|it| it.slice.is_some());
        assert_eq!((run.version, has_slices), (versions.len() as u32, versions.len() == 2));
    }
}

async fn frozen_as_at_first(court: &Court, engine: &Engine) -> Trial {
    let (stores, asked, mut options) = (&court.stores, submission(STATEMENT), Options::default());
    let start_ms = stores.clock.now_ms() + 1_000;
    options.not_before_ms = Some(start_ms);
    let item = engine.submit(&asked, options).await.unwrap();
    let opened = engine.settle(&item, Patience::Defer).await.unwrap().verification.unwrap();
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;

    let (attempt, now_ms) = (opened.attempt(), stores.clock.now_ms());
    let evidence = EvidenceManifest::first(&opened.docket(attempt, asked), Vec::new(), now_ms);
    let evidence = evidence.under(Behaviour::FIRST);
    let manifest = canonical::to_string(&evidence);
    stores.archive.put(&[manifest.as_bytes(), STATEMENT.as_bytes()]).await.unwrap();
    let (root, manifest_hash) = (evidence.root().unwrap(), Hash::of(manifest));
    let action =
        ClaimAction::FreezeEvidence { phase: Phase::One, root, manifest_hash, source_count: 1 };
    let freeze =
        Command::Claim { verification_id: opened.id, attempt_id: attempt.attempt_id, action };
    let signed = Signed::new(&stores.keys.operator(), stores.ledger.id(), now_ms + 1_000, freeze);
    stores.ledger.submit(signed).await.unwrap();
    engine.settle(&item, Patience::Wait).await.unwrap();
    court.trial(opened.id).await
}
