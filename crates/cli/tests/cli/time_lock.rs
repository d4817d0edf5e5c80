use std::{sync::Arc, time::Duration};

use openverdict_engine::{Options, Patience, Stores};
use openverdict_ledger::SystemClock;
use openverdict_protocol::{
    rules::{ClaimAction, Ladder, SeatAction, Signed, Window},
    time::Clock,
};
use openverdict_trials::*;

use crate::sandbox::Sandbox;

const HOUR_MS: u64 = 3_600_000;

/// Starts a claim `hours_ago` in the sandbox's data folder, and stops its engine at the first reveal
/// if it `withholds`. Reveals are due after an hour, and count for one more.
pub(crate) fn sandbox_with_claim(
    jury: ScriptedJury,
    hours_ago: f64,
    withholds: bool,
) -> (Sandbox, BeaconServer, String) {
    let (sandbox, clock) = (Sandbox::with(jury.clone()), Arc::new(SystemClock::default()));
    let start_ms = clock.now_ms() - (hours_ago * HOUR_MS as f64) as u64;
    let beacon = TestBeacon::on(clock).serve();
    sandbox.configure(&beacon.configuration());
    let id = on_paused_time(async {
        let court =
            Court::in_folder(&sandbox.path("home"), Arc::new(TokioClock::starting_at(start_ms)));
        let ledger = Relay::to(court.stores.ledger.clone(), move |signed: Signed| async move {
            let action = signed.message.command.action();
            let is_reveal =
                matches!(action, Some(ClaimAction::Seat { action: SeatAction::Reveal { .. }, .. }));
            if withholds && is_reveal { std::future::pending().await } else { Some(signed) }
        });
        let engine = court.engine_on(Stores { ledger, ..court.stores.clone() }, &jury);
        let mut options = Options::default();
        options.beacon = Some(TestBeacon::chain());
        let mut item = engine.submit(&submission(STATEMENT), options).await.unwrap();
        let window = |hour| Window {
            commit_ms: hour * HOUR_MS - 1,
            reveal_ms: hour * HOUR_MS,
            grace_ms: (hour + 1) * HOUR_MS,
        };
        item.terms.ladder =
            Ladder { first: window(1), discussion_ms: 3 * HOUR_MS, second: window(4) };
        let settling = engine.settle(&item, Patience::Wait);
        assert_eq!(
            tokio::time::timeout(Duration::from_secs(900), settling).await.is_err(),
            withholds
        );
        item.verification_id
    });
    (sandbox, beacon, id.to_string())
}

/// Four seats vote NO and one fails, and then a second attempt is unanimous.
pub(crate) fn voiding_jury() -> ScriptedJury {
    ScriptedJury::new(|cue| match (cue.task, cue.attempt, cue.seat) {
        (Task::Research, 1, 0) => Line::http(400, "{}").after(Duration::from_secs(5)),
        (Task::Research, 1, _) => Line::Vote(openverdict_protocol::vote::Outcome::No),
        _ => Scenario::Unanimous.line(cue),
    })
}

#[test]
fn nothing_opens_before_the_deadline_not_even_for_the_operator() {
    let (sandbox, _beacon, id) = sandbox_with_claim(Scenario::Unanimous.jury(), 0.5, true);
    let ran =
        sandbox.run(&["open", &id]).exits(3).prints(&["still sealed: its time lock opens at"]);
    assert!(!ran.out.contains("YES"));
    let audit = sandbox.run(&["audit", &id, "--online", "--json"]).json();
    assert_eq!(audit["voidedVotes"], serde_json::json!([]));
}

#[test]
fn withheld_votes_are_opened_by_a_stranger_and_revealed_within_the_grace_period() {
    let (sandbox, _beacon, id) = sandbox_with_claim(Scenario::Unanimous.jury(), 1.5, true);
    sandbox.run(&["export", &id, "--out", "case.ovcase"]).exits(0);
    let stranger = ["--home", "elsewhere", "--config", "home/openverdict.toml"];
    let opened = sandbox.run(&[&stranger[..], &["open", "case.ovcase", "--json"]].concat());
    let run = opened.exits(0).json()["runs"][4].clone();
    assert_eq!((&run["outcome"], &run["revealed"]), (&"YES".into(), &false.into()));
    sandbox.write("none.toml", "[beacon]\nenabled = false\n");
    sandbox
        .run(&["--config", "none.toml", "open", &id])
        .exits(3)
        .prints(&["not the one under [beacon]"]);

    let ran =
        sandbox.run(&["open", &id]).exits(0).prints(&["YES, 90% confident", "openverdict settle"]);
    assert_eq!(ran.out.matches("revealed on the ledger").count(), 5);
    assert_eq!(sandbox.run(&["settle", &id, "--json"]).exits(0).json()["result"], "YES");
    sandbox.run(&["open", &id]).exits(0).prints(&["No vote in this case is sealed"]);
}

#[test]
fn after_the_grace_period_a_vote_is_shown_but_no_longer_counts() {
    let (sandbox, _beacon, id) = sandbox_with_claim(Scenario::Unanimous.jury(), 3.0, true);
    sandbox.run(&["open", &id]).exits(0).prints(&["YES, 90%", "the grace period is over"]);
}

#[test]
fn an_audit_shows_a_voided_attempts_votes_where_their_keys_can_be_had() {
    let (sandbox, _beacon, id) = sandbox_with_claim(voiding_jury(), 3.0, false);
    sandbox.run(&["audit", &id]).exits(0).prints(&["voided attempts", "NO, 90% confident"]);

    sandbox.run(&["export", &id, "--out", "case.ovcase"]).exits(0);
    let key = sandbox.run(&["audit", &id, "--json"]).json()["ledgerKey"].clone();
    let stranger = ["--home", "elsewhere", "--config", "home/openverdict.toml"];
    let audit =
        [&stranger[..], &["audit", "case.ovcase", "--trust", key.as_str().unwrap()]].concat();
    sandbox.run(&audit).exits(0).prints(&["still sealed: --online asks its time lock"]);
    let online = sandbox.run(&[&audit[..], &["--online", "--json"]].concat()).exits(0).json();
    let votes = online["voidedVotes"].as_array().unwrap();
    assert!(votes.len() == 4 && votes.iter().all(|vote| vote["outcome"] == "NO"), "{votes:?}");
}
