//! Sui and Walrus at fault in the middle of a claim.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use openverdict_engine::{Engine, Options, Patience, QueueItem, Stores};
use openverdict_protocol::{
    rules::{ClaimAction, Command, SeatAction, Signed, VoidReason},
    time::Clock,
    vote::Verdict,
};
use openverdict_sui_simulator::Fault;
use openverdict_trials::*;
use openverdict_walrus_simulator::Fault::OutOfFunds;

use super::{LEDGER_KIND, assert_all_served};
use crate::{
    seat_action,
    secrets::{BALLOT_MARKS, holds},
};

type Step = fn(&Command) -> bool;

fn of_seat(command: &Command) -> Option<&SeatAction> {
    let ClaimAction::Seat { action, .. } = command.action()? else { return None };
    Some(action)
}

const FREEZE: Step = |it| matches!(it.action(), Some(ClaimAction::FreezeEvidence { .. }));
const COMMIT: Step = |it| matches!(of_seat(it), Some(SeatAction::Commit { .. }));
const REVEAL: Step = |it| matches!(of_seat(it), Some(SeatAction::Reveal { .. }));
const STEPS: [Step; 8] = [
    |it| matches!(it, Command::Open { .. }),
    FREEZE,
    |it| it.action() == Some(&ClaimAction::Roll),
    |it| it.action() == Some(&ClaimAction::DrawFromRoll),
    |it| of_seat(it) == Some(&SeatAction::Accept),
    COMMIT,
    REVEAL,
    |it| it.action() == Some(&ClaimAction::Finalize),
];

/// A queued claim, and an engine that calls `strike` just before it first sends `step`.
async fn struck_at(
    court: &Court,
    jury: &ScriptedJury,
    step: Step,
    strike: impl Fn(&Networks) + Send + Sync + 'static,
) -> (Engine, QueueItem) {
    let (networks, has_struck) = (court.networks.clone().unwrap(), AtomicBool::new(false));
    let ledger = Relay::to(court.stores.ledger.clone(), move |signed: Signed| {
        if step(&signed.message.command) && !has_struck.swap(true, SeqCst) {
            strike(&networks);
        }
        std::future::ready(Some(signed))
    });
    let engine = court.engine_on(Stores { ledger, ..court.stores.clone() }, jury);
    let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
    (engine, item)
}

#[tokio::test(start_paused = true)]
async fn no_fault_of_the_node_at_any_step_loses_or_repeats_a_command() {
    let faults = [
        Fault::RequestLost,
        Fault::AnswerLost,
        Fault::Held { requests: 2 },
        Fault::Lagging { requests: 2 },
    ];
    let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    let whole = court.hear(&jury).await.on_sui.unwrap().entries.len();
    for (fault, step) in faults.into_iter().flat_map(|fault| STEPS.map(|step| (fault, step))) {
        let (engine, item) = struck_at(&court, &jury, step, move |it| it.sui.inject(fault)).await;
        engine.settle(&item, Patience::Wait).await.unwrap();
        let trial = court.trial(item.verification_id).await;
        assert_eq!(trial.on_sui.as_ref().unwrap().entries.len(), whole, "{fault:?}");
        trial.assert_verified();
    }
    let sui = &court.networks.as_ref().unwrap().sui;
    assert!(sui.transactions().iter().all(|it| it.success) && sui.equivocations() == 0);
    assert_eq!(jury.calls().len(), 25 * (1 + faults.len() * STEPS.len()));
}

#[tokio::test(start_paused = true)]
async fn a_publisher_that_hangs_or_refuses_holds_up_the_certificate_and_no_vote() {
    let faults: [fn(&Networks); 2] =
        [|it| it.delay_publisher(Duration::from_secs(86_400)), |it| it.walrus.inject(OutOfFunds)];
    for (fault, step) in
        faults.into_iter().flat_map(|fault| [FREEZE, REVEAL].map(|step| (fault, step)))
    {
        let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
        let (engine, item) = struck_at(&court, &jury, step, fault).await;
        let error = engine.settle(&item, Patience::Wait).await.unwrap_err().to_string();
        assert!(error.contains("Walrus"), "{error}");
        let halted = court.stores.ledger.verification(item.verification_id).await.unwrap();
        assert!(halted.attempt().final_votes().is_ok() && halted.conclusion.is_none());

        let networks = court.networks.as_ref().unwrap();
        networks.walrus.heal();
        networks.delay_publisher(Duration::ZERO);
        court.reopened().engine(&jury).settle(&item, Patience::Wait).await.unwrap();
        let trial = court.trial(item.verification_id).await;
        assert_all_served(&trial.verification);
        trial.assert_verified();
    }
}

#[tokio::test(start_paused = true)]
async fn a_higher_bidder_at_any_step_is_outbid() {
    let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    let sui = &court.networks.as_ref().unwrap().sui;
    for step in STEPS {
        let outbid = Fault::Outbid { object: None, price: 15_000 };
        let (engine, item) = struck_at(&court, &jury, step, move |it| it.sui.inject(outbid)).await;
        engine.settle(&item, Patience::Wait).await.unwrap();
        assert_all_served(&court.trial(item.verification_id).await.verification);
        assert!(sui.transactions().pop().unwrap().transaction.gas_payment.price > 15_000);
        sui.heal();
    }
}

#[tokio::test(start_paused = true)]
async fn a_court_that_is_congested_past_the_cap_holds_up_the_certificate_and_no_vote() {
    let (court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    let outbid =
        |it: &Networks| it.sui.inject(Fault::Outbid { object: Some(it.court), price: 1_000_000 });
    let (engine, item) = struck_at(&court, &jury, COMMIT, outbid).await;
    let error = engine.settle(&item, Patience::Wait).await.unwrap_err().to_string();
    assert!(error.contains("congest"), "{error}");

    tokio::time::sleep(Duration::from_secs(3 * 3_600)).await;
    court.networks.as_ref().unwrap().sui.heal();
    court.reopened().engine(&jury).settle(&item, Patience::Wait).await.unwrap();
    assert_all_served(&court.trial(item.verification_id).await.verification);
}

#[tokio::test(start_paused = true)]
async fn walrus_has_no_vote_and_no_opened_page_before_the_reveal() {
    let jury = Scenario::Unanimous.jury();
    let is_reveal = |write: &Write| matches!(seat_action(write), Some(SeatAction::Reveal { .. }));
    let crash = Crash::at(LEDGER_KIND, &jury, move |_, next| is_reveal(next)).await;
    let published = || -> Vec<u8> {
        let quilts = crash.court.networks.as_ref().unwrap().walrus.quilts();
        quilts.into_iter().flatten().flat_map(|(_, bytes)| bytes).collect()
    };
    assert!(holds(&published(), b"ciphertextBase64") && !holds(&published(), b"<p>"));
    assert!(!BALLOT_MARKS.iter().any(|mark| holds(&published(), mark.as_bytes())));
    crash.resume(&jury, Default::default()).await.unwrap();
    assert!(holds(&published(), b"<p>"));
}

struct Ahead(Arc<dyn Clock>);

impl Clock for Ahead {
    fn now_ms(&self) -> u64 {
        self.0.now_ms() + 2_500
    }
}

#[tokio::test(start_paused = true)]
async fn a_deadline_that_has_passed_here_is_waited_for_on_the_chain() {
    let (mut court, jury) = (LEDGER_KIND.court(), Scenario::Unanimous.jury());
    let outsider = court.outsider(&jury, 0, openverdict_protocol::juror::Role::Skeptic).await;
    let outsider = outsider.editing(|it| Some(it).filter(|it| *it == SeatAction::Accept));
    court.stores.clock = Arc::new(Ahead(court.stores.clock.clone()));
    let trial = court.decide_with(&court.engine_without(&jury, 1), &[outsider.seat(&jury)]).await;
    assert_eq!(trial.voids(), [VoidReason::MissingCommit]);
    assert_eq!(trial.result(), Some(Verdict::Yes));
    trial.assert_verified();
}
