//! Honest cases with budgets, bonds and stakes.

use std::sync::{
    LazyLock,
    atomic::{AtomicBool, Ordering},
};

use openverdict_engine::{Keys, Options, Patience};
use openverdict_protocol::{
    Id,
    juror::{ModelPin, Role},
    log::Entry,
    rules::{
        Budget, ClaimAction, Command, MIN_STAKE, MIST_PER_SUI, Objection, Optimistic, SeatAction,
        Signed,
    },
    vote::Outcome,
};
use openverdict_trials::{
    Court, OpenOptimistic, Relay, STATEMENT, Scenario, ScriptedJury, Trial, submission,
};
use tokio::time::{Duration, sleep};

use crate::{
    cases::*,
    forger::Part,
    lies::{is_reveal, retime},
};

pub(crate) const PROPOSER: &str = "proposer";
pub(crate) const CHALLENGER: &str = "challenger";
pub(crate) const STAKER: &str = "staker";
pub(crate) const ACCOUNTS: [&str; 4] = [Keys::DEFAULT_ACCOUNT, PROPOSER, CHALLENGER, STAKER];
pub(crate) const REASON: &str = "The harbour's own plaque gives that very year.";
pub(crate) const BOND: u64 = MIST_PER_SUI / 10;
/// The fee and the rewards both round down.
pub(crate) const BUDGET: Budget =
    Budget { creation: 1_000, committee: 10_000_013, evidence: 2_000 };
const WINDOW_MS: u64 = 7_200_000;

/// NO is proposed, and stands.
pub(crate) static UNCHALLENGED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let id = proposed(court, Outcome::No).await;
        closed_after_its_window(court, id).await
    })
});

/// NO is proposed and challenged, and the jury says YES. Each party has staked seats.
pub(crate) static CHALLENGED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| challenged(court, Outcome::No, &paced(Scenario::Unanimous)).await)
});

pub(crate) static CANCELLED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        prepare(court).await;
        let id = opened(court).await;
        court.stores.party(Keys::DEFAULT_ACCOUNT).cancel(id).await.unwrap();
        court.trial(id).await
    })
});

/// The challenged case, had a staked seat revealed in the grace period.
pub(crate) static SLASHED: LazyLock<Honest> = LazyLock::new(|| {
    let attempt = CHALLENGED.case.verification.attempt();
    let late = attempt.rounds[0].seats.iter().find(|seat| seat.agent.stake.is_some()).unwrap();
    let is_its_reveal = |entry: &Entry| {
        let action = entry.signed.message.command.action();
        is_reveal(entry)
            && matches!(action, Some(ClaimAction::Seat { jury_seat_id, .. }) if *jury_seat_id == late.id)
    };
    CHALLENGED.retold(|part| {
        let Part::Entries(entries) = part else { return };
        let mut reveal = entries.remove(entries.iter().position(is_its_reveal).unwrap());
        reveal.signed.signer = CHALLENGED.keys.operator().public();
        let certificate = entries.pop().unwrap();
        for mut entry in [reveal, certificate] {
            retime(&mut entry, attempt.deadlines.first.reveal_ms + 1);
            entries.push(entry);
        }
    })
});

/// The challenged case, but a seat with no stake declines and a reserve takes its place.
pub(crate) static REPLACED: LazyLock<Honest> = LazyLock::new(|| {
    let had_a_reserve = |honest: &Honest| {
        !honest.case.verification.attempt().committee.as_ref().unwrap().vacated.is_empty()
    };
    (0..20).map(declined_after).find(had_a_reserve).expect("a reserve fits in some draw")
});

/// Each delay gives the claim another id, and so another jury.
fn declined_after(delay_ms: u64) -> Honest {
    Honest::made_by(async |court| {
        let (jury, mut court) = (paced(Scenario::Unanimous), court.reopened());
        let keys = court.stores.keys.clone();
        let seat_keys: Vec<_> = (jury.models().iter())
            .flat_map(|model| Role::ALL.iter().map(|role| keys.seat(model.pin(), *role)))
            .collect();
        let has_declined = AtomicBool::new(false);
        court.stores.ledger = Relay::to(court.stores.ledger.clone(), move |mut signed| {
            if let Command::Claim { action: ClaimAction::Seat { action, .. }, .. } =
                &mut signed.message.command
                && let Some(key) = seat_keys.iter().find(|key| key.public() == signed.signer)
                && *action == SeatAction::Accept
                && !has_declined.swap(true, Ordering::Relaxed)
            {
                *action = SeatAction::Decline;
                let message = signed.message;
                signed = Signed::new(key, message.ledger, message.expires_at_ms, message.command);
            }
            std::future::ready(Some(signed))
        });
        sleep(Duration::from_millis(delay_ms)).await;
        challenged(&court, Outcome::No, &jury).await
    })
}

/// Enrolls the scripted models, and gives each account 10 SUI.
pub(crate) async fn prepare(court: &Court) -> Vec<ModelPin> {
    let models = Scenario::Unanimous.jury().models();
    let pins: Vec<_> = models.iter().map(|model| model.pin().clone()).collect();
    court.stores.enroll(&pins).await.unwrap();
    for account in ACCOUNTS {
        court.stores.party(account).faucet(10 * MIST_PER_SUI).await.unwrap();
    }
    pins
}

pub(crate) fn funded() -> Options {
    let mut options = Options::default();
    options.budget = BUDGET;
    options
}

pub(crate) async fn opened(court: &Court) -> Id {
    let optimistic =
        Optimistic { bond: BOND, proposal_window_ms: WINDOW_MS, challenge_window_ms: WINDOW_MS };
    let (claim, search) = (submission(STATEMENT), &court.sources);
    court.stores.open_optimistic(&claim, search, funded(), optimistic, None).await.unwrap()
}

/// The staker has a seat in each role on each model, and each party one on each model.
pub(crate) async fn proposed(court: &Court, outcome: Outcome) -> Id {
    for pin in prepare(court).await {
        let parties = ACCOUNTS.into_iter().zip(Role::ALL);
        for (account, role) in Role::ALL.iter().map(|role| (STAKER, role)).chain(parties) {
            let party = court.stores.party(account);
            let manifest = court.stores.offer_seat(pin.clone(), *role).await.unwrap();
            court.stores.admit(&manifest, party.address()).await.unwrap();
            party.stake(&manifest, MIN_STAKE).await.unwrap();
        }
    }
    let id = opened(court).await;
    court.stores.party(PROPOSER).propose(id, outcome).await.unwrap();
    id
}

pub(crate) async fn challenged(court: &Court, proposal: Outcome, jury: &ScriptedJury) -> Trial {
    let id = proposed(court, proposal).await;
    sleep(Duration::from_millis(WINDOW_MS)).await;
    let objection = Objection { reason: REASON.into(), urls: court.sources.urls()[3..].into() };
    court.stores.party(CHALLENGER).challenge(id, objection).await.unwrap();
    let item = court.stores.interrupted().await.unwrap().remove(0);
    court.engine(jury).settle(&item, Patience::Wait).await.unwrap();
    court.trial(id).await
}

pub(crate) async fn closed_after_its_window(court: &Court, id: Id) -> Trial {
    sleep(Duration::from_millis(WINDOW_MS + 1)).await;
    court.stores.party(STAKER).close(id).await.unwrap();
    court.trial(id).await
}
