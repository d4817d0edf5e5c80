//! Claims that wait for a time or a party.

use openverdict_engine::{Keys, Options, Patience};
use openverdict_protocol::{
    Id,
    claim::ClaimState as State,
    rules::{MIN_STAKE, Objection, Optimistic},
    vote::{Outcome, Verdict},
};
use openverdict_service::{Limits, Request, Service};
use openverdict_trials::{STATEMENT, Scenario, submission};

use crate::site::*;

pub(crate) const TERMS: Optimistic =
    Optimistic { bond: MIN_STAKE, proposal_window_ms: HOUR_MS, challenge_window_ms: HOUR_MS };

async fn opened(service: &Service) -> Id {
    let id = submit(service, Request { optimistic: Some(TERMS), ..request(STATEMENT) }).await;
    until_seen(service, id, "claim_created", 1).await;
    id
}

async fn proposed(site: &Site, service: &Service) -> Id {
    let id = opened(service).await;
    site.court.fund("proposer", TERMS.bond).await;
    site.court.stores.party("proposer").propose(id, Outcome::Yes).await.unwrap();
    service.changed(id);
    until_seen(service, id, "proposal_submitted", 1).await;
    id
}

fn state(service: &Service, id: Id) -> State {
    service.claim(id).unwrap().unwrap().state
}

#[tokio::test(flavor = "multi_thread")]
async fn a_held_claim_is_on_the_ledger_and_leaves_the_only_slot_free() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let service = site.service(&jury, Limits { juries: 1, ..Limits::default() });
        let (mut later, start_ms) = (request("It will have sailed."), site.now_ms() + 48 * HOUR_MS);
        (later.options.not_before_ms, later.options.evidence_cutoff_ms) = (Some(start_ms), Some(7));
        let (held, prompt) =
            (submit(&service, later).await, submit(&service, request(STATEMENT)).await);
        let _working = Process::working(&service);
        to_the_end(&service, prompt).await;
        until_seen(&service, held, "claim_created", 1).await;
        assert!(jury.calls().iter().all(|cue| cue.statement == STATEMENT));

        site.skip(48 * HOUR_MS);
        to_the_end(&service, held).await;
        let trial = site.court.trial(held).await;
        let terms = &trial.verification.terms;
        assert_eq!((terms.not_before_ms, terms.evidence_cutoff_ms), (Some(start_ms), 7));
        assert_eq!((trial.result(), trial.voids()), (Some(Verdict::Yes), vec![]));
        trial.assert_verified();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn time_settles_an_unchallenged_proposal_and_ends_a_claim_with_none() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let service = site.service(&jury, Limits::default());
        let _working = Process::working(&service);
        let (ignored, unchallenged) = (opened(&service).await, proposed(&site, &service).await);
        assert_eq!(state(&service, unchallenged), State::Proposed);
        site.skip(HOUR_MS + 1);
        to_the_end(&service, unchallenged).await;
        let gave_up = to_the_end(&service, ignored).await.pop().unwrap();
        assert_eq!(gave_up.payload["reason"], "NO_PROPOSAL");
        assert_eq!((state(&service, unchallenged), jury.calls()), (State::Yes, vec![]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_challenge_starts_its_jury_though_nobody_tells_the_service() {
    for site in sites() {
        let service = site.service(&Scenario::FourToOne.jury(), Limits::default());
        let _working = Process::working(&service);
        let id = proposed(&site, &service).await;
        site.court.fund("rival", TERMS.bond).await;
        let objection = Objection { reason: "It was 1908.".into(), urls: Vec::new() };
        site.court.stores.party("rival").challenge(id, objection).await.unwrap();
        assert_eq!(of_kind(&to_the_end(&service, id).await, "challenge_submitted").len(), 1);
        assert_eq!(state(&service, id), State::No);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_was_not_accepted_here_gets_no_jury_and_lapses() {
    for site in sites() {
        let jury = Scenario::Unanimous.jury();
        let service = site.service(&jury, Limits::default());
        let mut options = Options::default();
        (options.not_before_ms, options.account) =
            (Some(site.now_ms() + HOUR_MS), Keys::GAS.into());
        let item = site.court.engine(&jury).submit(&submission(STATEMENT), options).await.unwrap();
        site.court.engine(&jury).settle(&item, Patience::Defer).await.unwrap();
        let (id, _working) = (item.verification_id, Process::working(&service));
        site.skip(HOUR_MS);
        until_seen(&service, id, "claim_created", 1).await;
        site.skip(HOUR_MS);
        until_seen(&service, id, "verification_voided", 1).await;
        site.skip(6 * HOUR_MS + 1);
        let gave_up = to_the_end(&service, id).await.pop().unwrap();
        assert_eq!((&gave_up.payload["reason"], jury.calls()), (&"WEATHER_TIMEOUT".into(), vec![]));
    }
}
