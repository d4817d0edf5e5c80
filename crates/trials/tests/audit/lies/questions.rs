//! Lies about options, deadlines, appeals and rejected runs.

use std::{sync::LazyLock, time::Duration};

use openverdict_audit::CheckId::*;
use openverdict_engine::{Options, Patience};
use openverdict_protocol::{
    juror::Role,
    log::Entry,
    rules::{ClaimAction, Command, Objection, Optimistic, SeatAction, Signed, Terms},
    vote::{Outcome, Phase},
};
use openverdict_trials::{Line, OpenOptimistic, STATEMENT, Scenario, ScriptedJury, submission};

use super::{action, ledger::with_certificate, retime};
use crate::{cases::*, staked::*};

static ANSWERED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        let asked =
            submission("Which ferry sailed first?").with_options(&["Ada".into(), "Bea".into()]);
        let jury = ScriptedJury::new(|_| Line::Vote(Outcome::Option(2)));
        court.decide(&court.engine(&jury), &asked.unwrap()).await
    })
});

/// Its proposal is challenged, its verdict is appealed, and the second verdict stands.
static APPEALED: LazyLock<Honest> = LazyLock::new(|| {
    Honest::made_by(async |court| {
        prepare(court).await;
        let (stores, engine) = (&court.stores, court.engine(&paced(Scenario::Unanimous)));
        let mut options = Options::default();
        options.appeal_window_ms = 60_000;
        let terms =
            Optimistic { bond: BOND, proposal_window_ms: 1_000, challenge_window_ms: 1_000 };
        let asked = submission(STATEMENT);
        let id = stores
            .open_optimistic(&asked, &court.sources, options, terms, Some(Outcome::No))
            .await
            .unwrap();
        let objection = Objection { reason: REASON.into(), urls: Vec::new() };
        stores.party(CHALLENGER).challenge(id, objection.clone()).await.unwrap();
        let item = stores.interrupted().await.unwrap().remove(0);
        engine.settle(&item, Patience::Wait).await.unwrap();
        stores.party(STAKER).appeal(id, None, objection).await.unwrap();
        engine.settle(&item, Patience::Wait).await.unwrap();
        tokio::time::sleep(Duration::from_millis(60_001)).await;
        stores.party(STAKER).close(id).await.unwrap();
        court.trial(id).await
    })
});

fn terms(entry: &mut Entry) -> Option<&mut Terms> {
    let Command::Open { terms, .. } = &mut entry.signed.message.command else { return None };
    Some(terms)
}

#[test]
fn another_option_than_the_jurys() {
    with_certificate(&ANSWERED, |certificate| certificate.option = Some(1)).fails_only(S3);
}

#[test]
fn terms_that_hide_an_asking_or_add_an_option() {
    let lies: [fn(&mut Terms); 2] = [|it| it.statement_hash = None, |it| it.options = Some(3)];
    for lie in lies {
        ANSWERED.with_each_entry(|entry| terms(entry).into_iter().for_each(lie)).fails_only(Q1);
    }
}

#[test]
fn a_verdict_made_final_within_its_appeal_window() {
    let opened_ms = APPEALED.entries().iter().rev().nth(1).unwrap().time_ms;
    let at = |time_ms| APPEALED.with_entries(|all| retime(all.last_mut().unwrap(), time_ms));
    at(opened_ms + 60_001).verifies();
    at(opened_ms + 60_000).fails_only(O4);
}

#[test]
fn an_appeal_on_too_small_a_bond_or_left_out() {
    let report = APPEALED.with_each_entry(|entry| {
        if let Command::Claim { action: ClaimAction::Appeal { bond, .. }, .. } =
            &mut entry.signed.message.command
        {
            *bond -= 1;
        }
    });
    report.fails_only(O4);
    let is_appeal = |entry: &Entry| matches!(action(entry), Some(ClaimAction::Appeal { .. }));
    APPEALED.with_entries(|all| all.retain(|it| !is_appeal(it))).fails_only(A1);
}

#[test]
fn an_honest_run_that_the_operator_rejected() {
    let report = in_court(async |court| {
        let jury = Scenario::SplitUnresolved.jury();
        let outsider = court.outsider(&jury, 0, Role::Skeptic).await;
        let engine = court.engine_without(&jury, 1);
        let stores = court.stores.clone();
        let item = engine.submit(&submission(STATEMENT), Options::default()).await.unwrap();
        let id = item.verification_id;
        let debating = async {
            loop {
                tokio::time::sleep(Duration::from_millis(1)).await;
                let claim = stores.ledger.verification(id).await.ok();
                if let Some(claim) = claim.filter(|it| {
                    it.attempt().rounds.len() == 1 && it.attempt().rounds[0].votes().is_some()
                }) {
                    break claim;
                }
            }
        };
        let heard = async {
            tokio::select! { claim = debating => claim, _ = engine.settle(&item, Patience::Wait) => panic!("it ended") }
        };
        let claim = openverdict_trials::while_serving(&[outsider.seat(&jury)], heard).await;
        let seat = claim.runs().find(|it| it.seat.agent.profile.independent).unwrap().seat.id;
        let reject =
            ClaimAction::Seat { jury_seat_id: seat, phase: Phase::One, action: SeatAction::Reject };
        for action in [reject, ClaimAction::GiveUp] {
            let command = Command::Claim { verification_id: id, attempt_id: id, action };
            let signed = Signed::new(
                &stores.keys.operator(),
                stores.ledger.id(),
                stores.clock.now_ms(),
                command,
            );
            stores.ledger.submit(signed).await.unwrap();
        }
        court.trial(id).await.audit()
    });
    report.fails_only(A3);
}
