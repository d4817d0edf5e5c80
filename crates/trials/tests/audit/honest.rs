//! Whatever path an honest case took, it verifies.

use openverdict_audit::{CheckId, CheckStatus, audit};
use openverdict_protocol::{
    PublicKey,
    debate::TurnStatus,
    juror::{Backend, Seen},
    rules::{ClaimAction, VoidReason},
    vote::{Outcome::Yes, Verdict},
};
use openverdict_trials::{Line, Scenario, ScriptedJury, Task, scripted_pins};
use tokio::time::Duration;

use crate::{
    cases::*,
    forger::Part,
    jurors,
    lies::{followed_by, is_reveal},
};

#[test]
fn every_scenario_verifies_and_so_does_the_forgers_copy_without_a_lie() {
    for scenario in Scenario::ALL {
        Honest::of(scenario).forged(|_| {}).verifies();
    }
    for honest in [&*ONE_ROUND, &LOCAL, &GONKA] {
        honest.forged(|_| {}).verifies();
    }
}

#[test]
fn every_result_says_why() {
    let codes = Scenario::ALL.map(|scenario| {
        let honest = Honest::of(scenario);
        honest.audit(&honest.file).why().map(|why| why.code)
    });
    let wanted = ["SUPPORTED", "REFUTED", "SUPPORTED", "SPLIT_JURY", "NOTHING_FOUND", "SUPPORTED"];
    assert_eq!(codes[..6], wanted.map(Some));
    assert_eq!(codes[6], None, "a claim that was given up has no result");
    let why = ONE_ROUND.audit(&ONE_ROUND.file).why().unwrap();
    assert!(why.text.starts_with("5 of 5 jurors found it true, quoting "), "{}", why.text);
}

#[test]
fn a_report_has_every_check_of_the_specification() {
    let numbered = [("C", 3), ("R", 18), ("S", 3), ("D", 3)]
        .into_iter()
        .flat_map(|(letter, last)| (1..=last).map(move |n| format!("{letter}{n}")));
    let ids: Vec<_> = numbered.chain(["S4.root".into(), "S4.manifest".into()]).collect();
    let skipped_in = |honest: &Honest| {
        let checks = honest.audit(&honest.file).checks;
        let best = |id: &String| {
            let rows = checks.iter().filter(|check| check.id.as_str() == id);
            rows.map(|check| check.status).max().unwrap_or_else(|| panic!("{id} is absent"))
        };
        let skipped = ids.iter().filter(|id| best(id) == CheckStatus::Skipped);
        skipped.cloned().collect::<Vec<_>>()
    };
    assert_eq!(skipped_in(&DEBATED), ["R14", "R17", "R18"]);
    assert_eq!(skipped_in(&ONE_ROUND), ["R14", "R17", "R18", "D1", "D2", "D3"]);
}

#[test]
fn the_documentation_explains_every_check() {
    let page = include_str!("../../../../docs/design/trust-model.md");
    for id in CheckId::ALL {
        let row = format!("| {} | {} |", id.as_str(), id.meaning());
        assert!(page.contains(&row), "docs/design/trust-model.md lacks {row}");
    }
}

#[test]
fn an_unknown_signer_leaves_it_incomplete() {
    for trusted in [&[][..], &[PublicKey([1; 32])]] {
        audit(&ONE_ROUND.file, trusted).unwrap().lacks(CheckId::L2);
    }
}

#[test]
fn a_local_jury_replays_from_its_scores() {
    assert_eq!(LOCAL.case.verification.certificate().unwrap().result, Verdict::Yes);
    let checks = LOCAL.audit(&LOCAL.file).checks;
    let replayed =
        checks.iter().filter(|it| (it.id, it.status) == (CheckId::P8, CheckStatus::Pass));
    assert_eq!(replayed.count(), 5);
}

#[test]
fn repairs_retries_and_slow_calls_verify() {
    let failed_once = std::sync::atomic::AtomicBool::new(false);
    let jury = ScriptedJury::new(move |cue| match (cue.task, cue.seat, cue.turn) {
        (Task::Research, 0, 0) => Line::Say("Not JSON.".into()),
        (Task::Research, 1, 1) => Line::Vote(Yes).after(Duration::from_secs(40)),
        (Task::Research, 2, 2) if !failed_once.swap(true, std::sync::atomic::Ordering::Relaxed) => {
            Line::Disconnect
        }
        _ => Line::Vote(Yes),
    });
    let honest = Honest::made_by(async |court| court.hear(&jury).await);
    let observations = (0..5).flat_map(|seat| &honest.bundle(seat).observations);
    let retried = observations
        .filter(|it| matches!(&it.seen, Seen::Reply(call) if !call.other_tries.is_empty()));
    assert_eq!(retried.count(), 2);
}

#[test]
fn a_run_that_timed_out_verifies() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.attempt, cue.seat) {
        (Task::Research, 1, 0) => Line::Hang,
        _ => Line::Vote(Yes),
    });
    let honest = Honest::before(|| jury.models());
    assert_eq!(honest.case.verification.attempts[0].void.unwrap().reason, VoidReason::Timeout);
}

#[test]
fn a_debate_with_skipped_turns_verifies() {
    let jury = ScriptedJury::new(|cue| match (cue.task, cue.seat) {
        (Task::Debate, 0) => Line::Hang,
        (Task::Debate, 1) => Line::Say("No comment.".into()),
        _ => Scenario::SplitUnresolved.line(cue),
    });
    let honest = Honest::before(|| jury.models());
    let turns = &honest.case.attempts[0].debate.as_ref().unwrap().turns;
    assert_eq!(turns.iter().filter(|turn| turn.status == TurnStatus::Skipped).count(), 2);
}

#[test]
fn a_claim_after_a_change_of_roster_verifies() {
    let honest = Honest::made_by(async |court| {
        let jury = Scenario::Unanimous.jury();
        let mut pins = scripted_pins("https://scripted.invalid/v1");
        hear(court, jurors::relabelled(&jury, pins.clone())).await;
        if let Backend::Hosted(hosted) = &mut pins[1].backend {
            hosted.temperature_milli = 600;
        }
        hear(court, jurors::relabelled(&jury, pins)).await
    });
    assert_eq!(honest.case.verification.certificate().unwrap().same_content_claims, 2);
}

#[test]
fn a_withheld_reveal_that_lapses_in_public_verifies_with_no_certificate() {
    let grace_ms = ONE_ROUND.case.verification.attempt().deadlines.first.grace_ms;
    let report = ONE_ROUND.forged(|part| {
        if let Part::Entries(entries) = part {
            entries.truncate(entries.iter().rposition(is_reveal).unwrap());
            followed_by(entries, ClaimAction::Lapse, grace_ms + 1);
            followed_by(entries, ClaimAction::GiveUp, grace_ms + 1);
        }
    });
    report.verifies();
    assert_eq!(report.case.unwrap().verification.certificate(), None);
}
