//! Lies about the order of events, and about the certificate.

use openverdict_audit::{CheckId::*, Report};
use openverdict_protocol::{
    Hash, SecretKey,
    rules::{Certificate, ClaimAction, Command, Event, SeatAction, Signed},
    vote::Verdict,
};

use super::{action, is_commit, is_reveal, retime, seat_action};
use crate::cases::*;

pub(super) fn with_certificate(honest: &Honest, lie: impl Fn(&mut Certificate)) -> Report {
    honest.with_each_entry(|entry| {
        if let Some(Event::ClaimFinalized(it) | Event::ClaimUnresolved(it)) =
            entry.events.last_mut()
        {
            lie(it)
        }
    })
}

#[test]
fn a_reveal_before_all_five_commits() {
    let report = ONE_ROUND.with_entries(|entries| {
        let last_commit = entries.iter().rposition(is_commit).unwrap();
        entries[last_commit + 1].time_ms = entries[last_commit].time_ms;
        entries.swap(last_commit, last_commit + 1);
    });
    report.fails(&[C4]);
}

#[test]
fn a_late_commit_or_reveal() {
    let window = ONE_ROUND.case.verification.attempt().deadlines.first;
    let lies = [(is_commit as fn(&_) -> bool, window.commit_ms), (is_reveal, window.grace_ms)];
    for (is_kind, deadline_ms) in lies {
        let at = |time_ms| {
            ONE_ROUND.with_entries(|entries| {
                let last = entries.iter().rposition(is_kind).unwrap();
                entries[last..].iter_mut().for_each(|entry| retime(entry, time_ms));
            })
        };
        at(deadline_ms).verifies();
        at(deadline_ms + 1).fails(&[C4]);
    }
}

#[test]
fn a_vote_changed_between_commit_and_reveal() {
    let report = ONE_ROUND.with_each_entry(|entry| {
        if let Command::Claim { action: ClaimAction::Seat { action, .. }, .. } =
            &mut entry.signed.message.command
            && let SeatAction::Reveal { vote, .. } = action
        {
            vote.confidence_bps = 10_000;
        }
    });
    report.fails(&[C2]);
}

#[test]
fn a_commit_signed_by_another_than_its_seat() {
    let report = ONE_ROUND.with_each_entry(|entry| {
        if is_commit(entry) {
            let message = entry.signed.message.clone();
            let key = ONE_ROUND.keys.operator();
            entry.signed =
                Signed::new(&key, message.ledger, message.expires_at_ms, message.command);
        }
    });
    report.fails(&[C1]);
}

#[test]
fn a_command_with_a_false_signature() {
    let stranger = SecretKey::from_seed([1; 32]).public();
    let report = ONE_ROUND.with_each_entry(|entry| {
        if is_reveal(entry) {
            entry.signed.signer = stranger;
        }
    });
    report.fails(&[L6]);
}

#[test]
fn a_commit_with_no_approved_run() {
    let report = ONE_ROUND.with_entries(|entries| {
        entries.retain(|entry| !matches!(seat_action(entry), Some(SeatAction::Approve { .. })));
    });
    report.fails(&[R16]);
}

#[test]
fn a_certificate_on_three_votes() {
    with_certificate(&UNRESOLVED, |certificate| certificate.result = Verdict::Yes).fails(&[S3]);
    let report = DEBATED.with_entries(|entries| {
        let is_freeze = |it: &_| matches!(action(it), Some(ClaimAction::FreezeEvidence { .. }));
        let second_freeze = entries.iter().rposition(is_freeze).unwrap();
        entries.drain(second_freeze..entries.len() - 1);
    });
    report.fails(&[S3]);
}

#[test]
fn a_certificate_on_four_reveals() {
    let report = ONE_ROUND.with_entries(|entries| {
        entries.remove(entries.iter().rposition(is_reveal).unwrap());
    });
    report.fails(&[S3]);
}

#[test]
fn a_wrong_score() {
    with_certificate(&ONE_ROUND, |certificate| certificate.truth_score_bps = Some(9_001))
        .fails(&[S1]);
}

#[test]
fn a_certificate_that_misstates_its_case() {
    with_certificate(&RELAUNCHED, |certificate| certificate.attempt = 1).fails(&[S2]);
    with_certificate(&ONE_ROUND, |certificate| certificate.content_hash = Hash::ZERO).fails(&[S2]);
}

#[test]
fn a_voided_attempt_cut_out_of_the_chain() {
    let voided = RELAUNCHED.case.verification.id;
    let report = RELAUNCHED.with_entries(|entries| {
        entries.retain(|entry| {
            !matches!(entry.signed.message.command, Command::Claim { attempt_id, .. } if attempt_id == voided)
        });
    });
    report.fails(&[A1]);
}

#[test]
fn a_relaunch_with_no_void() {
    let report = RELAUNCHED.with_entries(|entries| {
        entries.retain(|entry| !matches!(seat_action(entry), Some(SeatAction::Fail { .. })));
    });
    report.fails(&[A1]);
}

#[test]
fn an_entry_that_skips_a_link_of_the_chain() {
    let report = ONE_ROUND.with_each_entry(|entry| {
        if is_reveal(entry) {
            entry.previous = Hash::ZERO;
        }
    });
    report.fails(&[L4]);
}

#[test]
fn a_case_that_stops_before_its_end_is_incomplete() {
    ONE_ROUND.with_entries(|entries| drop(entries.pop())).lacks(L7);
}
