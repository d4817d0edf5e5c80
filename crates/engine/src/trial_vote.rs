//! One model's first-round vote, under a seat's own rules but with no jury and no ledger.

use std::sync::Arc;

use openverdict_models::{Model, local::guide};
use openverdict_protocol::{
    Hash, Id,
    claim::{Docket, Submission},
    evidence::EvidenceManifest,
    juror::{Assignment, Ending, Manifest, Role, Run},
    rules::Ladder,
    vote::Phase,
};
use openverdict_sources::Sources;

use crate::{Engine, Error, Options, Stores, pages::Pages};

/// It uses the handshake that `stores` has kept, and leaves the pages there. Submitted URLs are not fetched.
pub async fn trial_vote(
    stores: Stores,
    model: Arc<dyn Model>,
    sources: Arc<dyn Sources>,
    submission: &Submission,
    options: &Options,
) -> Result<Ending, Error> {
    let pin = stores.pinned(model.pin())?;
    let manifest = Manifest::standard(stores.keys.juror().public(), Role::Investigator, pin);
    let engine = Engine::unchecked(stores, vec![model.clone()], sources);
    let now_ms = engine.now_ms();
    let id = Id::of_label(&format!("trial:{now_ms}"));
    let docket = Docket {
        attempt_id: id,
        submission: submission.clone(),
        objection: None,
        min_sites: options.min_sites,
        search_provider: engine.search_provider().into(),
        evidence_cutoff_ms: now_ms,
    };
    let (pages, ladder) = (Pages::new(&engine, None), Ladder::times(options.deadline_multiplier));
    let evidence = EvidenceManifest::first(&docket, Vec::new(), now_ms);
    for text in [&submission.statement].into_iter().chain(&submission.text) {
        pages.texts().insert(text.clone());
    }
    let assignment = Assignment {
        attempt_id: id,
        jury_seat_id: id,
        agent_profile_id: id,
        phase: Phase::One,
        evidence_root: Hash(id.0),
        commit_deadline_ms: now_ms + ladder.first.commit_ms,
        multiplier: ladder.multiplier(),
        manifest: manifest.into(),
    };
    let mut run = Run::research(assignment, &docket, &evidence, &pages.texts(), guide)?;
    let mut latest_ms = 0;
    while let Some(need) = run.need() {
        let work = |deadline_ms| {
            engine.meet(need, run.behaviour(), || Ok(model.clone()), &pages, deadline_ms, drop)
        };
        let observation = engine.observe(latest_ms, |start| run.deadline_ms(start), work).await?;
        latest_ms = observation.completed_at_ms;
        run.feed(observation, &pages.texts())?;
    }
    Ok(run.ending().expect("a run that needs nothing has ended").clone())
}
