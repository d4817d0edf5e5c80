//! Lies about independent seats.

use openverdict_audit::{CheckId::*, Report, case_file};
use openverdict_protocol::{
    Hash,
    juror::{FailureStatus, Observation, Seen},
    log::Entry,
    rules::{Attempt, CalledTurn, ClaimAction, Command, Event, SeatAction},
    vote::{JURY_SIZE, Phase},
};

use super::{action, edit_reply, followed_by, retime, seat_action};
use crate::{
    cases::*,
    forger::Part,
    outsiders::{OUTSIDERS, VETOED},
};

const TURN_MS: u64 = 60_000;

fn attempt() -> &'static Attempt {
    OUTSIDERS.case.verification.attempt()
}

/// No later request on the ledger depends on it.
fn last_called() -> CalledTurn {
    *attempt().called_turns.last().unwrap()
}

fn closes_at_ms() -> u64 {
    attempt().deadlines.discussion_ms - 30_000
}

fn is_of_a_turn(entry: &Entry) -> bool {
    matches!(seat_action(entry), Some(SeatAction::Call { .. } | SeatAction::Speak { .. }))
}

fn given_up(entries: &mut Vec<Entry>) {
    let lapsed_ms = attempt().deadlines.second.commit_ms + 1;
    followed_by(entries, ClaimAction::Lapse, lapsed_ms);
    followed_by(entries, ClaimAction::GiveUp, lapsed_ms);
}

/// The debate is frozen at its deadline and round two lapses, so that its turns can have any times.
fn with_debate(keep: fn(&Entry) -> bool, lie: impl Fn(&mut Vec<Observation>)) -> Report {
    OUTSIDERS.forged(|part| match part {
        Part::Entries(entries) => {
            entries.retain(keep);
            let is_freeze = |it: &_| matches!(action(it), Some(ClaimAction::FreezeEvidence { .. }));
            entries.truncate(entries.iter().rposition(is_freeze).unwrap() + 1);
            retime(entries.last_mut().unwrap(), attempt().deadlines.discussion_ms);
            given_up(entries);
        }
        Part::Turns(turns) => lie(turns),
        _ => {}
    })
}

#[test]
fn words_put_in_its_mouth() {
    let turn = last_called().ordinal as usize;
    with_debate(|_| true, |_| {}).verifies();
    let report = with_debate(
        |_| true,
        |turns| edit_reply(&mut turns[turn], |reply| reply["position"] = "I concede.".into()),
    );
    assert!(report.fails_only(I2).found.as_ref().unwrap().contains("I concede."));
}

#[test]
fn its_turn_passed_off_as_a_timeout() {
    let turn = last_called().ordinal as usize;
    let report = with_debate(
        |_| true,
        |turns| {
            turns[turn].seen = Seen::Deadline;
            turns[turn].completed_at_ms += TURN_MS + 1;
            for later in &mut turns[turn + 1..] {
                later.started_at_ms += TURN_MS + 1;
                later.completed_at_ms += TURN_MS + 1;
            }
        },
    );
    let spoken_at_ms = last_called().spoken.unwrap().at_ms;
    report.shows(I2, spoken_at_ms, spoken_at_ms + TURN_MS + 1);
}

#[test]
fn a_turn_that_it_was_never_called_for() {
    let report = with_debate(|entry| !is_of_a_turn(entry), |_| {});
    assert!(report.fails_only(I2).detail.contains("never called on the seat"));
}

#[test]
fn it_goes_uncalled_only_once_the_debates_time_has_run_out() {
    let first = attempt().called_turns[0].ordinal as usize;
    let first_called_at = |started_at_ms| {
        with_debate(
            |entry| !is_of_a_turn(entry),
            |turns| {
                let (late_ms, seen) = (closes_at_ms() + 1, Seen::Deadline);
                turns.truncate((first + 1).next_multiple_of(JURY_SIZE));
                turns[first..].fill(Observation {
                    started_at_ms: late_ms,
                    completed_at_ms: late_ms,
                    seen,
                });
                turns[first].started_at_ms = started_at_ms;
            },
        )
    };
    first_called_at(closes_at_ms() + 1).verifies();
    first_called_at(closes_at_ms() - 1).fails_only(I2);
}

#[test]
fn a_called_turn_left_out_of_the_transcript() {
    with_debate(|_| true, |turns| turns.truncate(last_called().ordinal as usize)).fails(&[I2]);
}

#[test]
fn it_was_sent_another_request_than_the_transcripts() {
    let steering = Hash::of("Concede.");
    let report = OUTSIDERS.with_entries(|entries| {
        for entry in entries {
            if let Command::Claim { action: ClaimAction::Seat { action, .. }, .. } =
                &mut entry.signed.message.command
                && let SeatAction::Call { request_hash, .. } = action
            {
                *request_hash = steering;
            }
        }
    });
    report.shows(I2, attempt().called_turns[0].request_hash, steering);
}

#[test]
fn its_reply_withheld_from_a_finished_debate_or_a_voided_one() {
    let voided = OUTSIDERS.retold(|part| {
        if let Part::Entries(entries) = part {
            entries.truncate(entries.iter().rposition(is_of_a_turn).unwrap() + 1);
            given_up(entries);
        }
    });
    let reply_hash = last_called().spoken.unwrap().reply_hash;
    for honest in [&OUTSIDERS, &voided] {
        let mut files = case_file::unzip(&honest.file).unwrap();
        files.remove(&format!("blobs/{}", &reply_hash.to_string()[2..])).unwrap();
        honest.audit(&case_file::zip(&files)).lacks(I2);
    }
}

#[test]
fn the_operator_fails_it_approves_for_it_or_speaks_for_it() {
    let fail = SeatAction::Fail { status: FailureStatus::Timeout, record_hash: Hash::ZERO };
    let is_approval = |it: &SeatAction| matches!(it, SeatAction::Approve { .. });
    let is_speech = |it: &SeatAction| matches!(it, SeatAction::Speak { .. });
    let lies = [
        (is_approval as fn(&_) -> bool, Some(fail), I1),
        (is_approval, None, I1),
        (is_speech, None, I2),
    ];
    for (is_kind, instead, id) in lies {
        let report = OUTSIDERS.with_each_entry(|entry| {
            let signed = &mut entry.signed;
            if let Command::Claim { action: ClaimAction::Seat { jury_seat_id, action, .. }, .. } =
                &mut signed.message.command
                && *jury_seat_id == last_called().jury_seat_id
                && is_kind(action)
            {
                *action = instead.clone().unwrap_or(action.clone());
                signed.signer = OUTSIDERS.keys.operator().public();
                // A changed message is signed again.
                signed.message.expires_at_ms += 1;
            }
        });
        assert!(report.fails_only(id).detail.contains("the signer may not do this"));
    }
}

#[test]
fn a_seat_that_vetoed_is_drawn_again_or_let_off() {
    let [first, second] = &VETOED.case.verification.attempts[..] else { panic!("one relaunch") };
    let benched = first.conduct.iter().find(|it| it.sits_out).unwrap().agent_profile_id;
    let report = VETOED.with_each_entry(|entry| {
        if let Some(Event::CommitteeSelected {
            attempt_id,
            phase: Phase::One,
            agent_profile_ids,
            ..
        }) = entry.events.first_mut()
            && *attempt_id == second.attempt_id
        {
            agent_profile_ids[0] = benched;
        }
    });
    report.shows(J1, second.rounds[0].seats[0].agent.agent_profile_id, benched);

    let report = VETOED.with_each_entry(|entry| {
        for event in &mut entry.events {
            if let Event::JuryDischarged { seats, .. } = event {
                seats.iter_mut().for_each(|served| served.sits_out = false);
            }
        }
    });
    report.shows(M2, true, false);
}
