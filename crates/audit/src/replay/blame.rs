//! The rules accept or refuse an entry as a whole. This says which checks that speaks to.

use openverdict_protocol::{
    log::{Entry, ReplayError},
    rules::{Certificate, ClaimAction, Event, Refusal, SeatAction, Stage, Verification},
    vote::Phase,
};

use crate::{
    CheckId::{self, *},
    checks::Checks,
};

/// What the rules have shown by accepting `entry`, which led to `verification`.
pub(super) fn credit(entry: &Entry, verification: &Verification, checks: &mut Checks) {
    use {ClaimAction as Claim, SeatAction as Seat};

    let shown: &[CheckId] = match entry.signed.message.command.action() {
        Some(Claim::Propose { .. }) => &[O1],
        Some(Claim::Challenge { .. }) => &[O2],
        Some(Claim::Appeal { .. }) => &[O4],
        Some(action) if is_draw(action) => &[J1],
        Some(Claim::Seat { action, .. }) => match action {
            Seat::Approve { .. } | Seat::Fail { .. } if is_independent(entry, verification) => {
                &[I1]
            }
            Seat::Commit { .. } => &[C1],
            Seat::Reveal { .. } => &[C2, C4],
            _ => &[],
        },
        Some(Claim::FreezeEvidence { phase: Phase::Two, .. }) => &[D4],
        Some(Claim::Finalize) if verification.conclusion.is_none() => &[S3, M1],
        Some(Claim::Finalize) if verification.attempt().rounds.is_empty() => &[O3, S1, S2, S3, M1],
        Some(Claim::Finalize) => &[S1, S2, S3, M1],
        Some(Claim::GiveUp | Claim::Cancel) => &[M1],
        _ => &[],
    };
    shown.iter().for_each(|id| checks.pass(*id));
    if entry.events.iter().any(|event| is_discharge(&event)) {
        checks.pass(M2);
    }
}

/// Files a failed replay under the check that speaks of that rule.
pub(super) fn blame(
    entry: &Entry,
    before: Option<&Verification>,
    error: &ReplayError,
    checks: &mut Checks,
) {
    if matches!(error, ReplayError::Refused(Refusal::UnknownVersion)) {
        let cause = format!("entry {} is under rules that this build lacks", entry.index);
        return checks.unavailable(V1, cause + "; upgrade OpenVerdict");
    }
    let id = broken_rule(entry, before, error);
    let ReplayError::WrongEvents { expected } = error else {
        return checks.fail(id, format!("entry {}: {error}", entry.index));
    };
    let found = &entry.events;
    let mut agree = checks.same_of(M1, "the list of payout tickets", expected, found, is_ticket);
    agree &= checks.same_of(M2, "the jury's discharge", expected, found, is_discharge);
    if let Some((expected, found)) = certificate(expected).zip(certificate(found)) {
        agree &=
            checks.same(S1, "the Truth Score", &expected.truth_score_bps, &found.truth_score_bps);
        agree &= checks.same(S3, "the result", &expected.result, &found.result);
        agree &= checks.same(S3, "the answer", &expected.option, &found.option);
        agree &= checks.same(S3, "whether a jury reviewed it", &expected.reviewed, &found.reviewed);
    }
    if agree {
        checks.same(id, &format!("the event list of entry {}", entry.index), expected, found);
    }
}

fn broken_rule(entry: &Entry, before: Option<&Verification>, error: &ReplayError) -> CheckId {
    use {ClaimAction as Claim, Refusal as No, ReplayError as Replay, SeatAction as Seat};

    let action = entry.signed.message.command.action();
    let seat_action = match action {
        Some(Claim::Seat { action, .. }) => Some(action),
        _ => None,
    };
    let stage = before.map(|verification| verification.attempt().stage);
    match (error, action, seat_action) {
        (Replay::BrokenChain { .. } | Replay::OutOfOrder, ..) => L4,
        (Replay::Refused(No::UnknownClaim), ..) => A1,
        (Replay::Refused(No::BadSignature | No::WrongLedger | No::Expired), ..) => L6,
        (_, Some(Claim::Propose { .. }), _) => O1,
        (_, Some(Claim::Challenge { .. }), _) => O2,
        (_, Some(Claim::Appeal { .. }), _) => O4,
        (Replay::Refused(_), ..) if stage == Some(Stage::Provisional) => O4,
        (_, _, Some(Seat::Reject)) => A3,
        (Replay::Refused(No::TooEarly), Some(Claim::Finalize), _) => O3,
        (_, Some(Claim::Cancel), _) => L6,
        // The claim went on as if it had a proposal, or a challenge, that the record lacks.
        (Replay::Refused(_), ..) if stage == Some(Stage::Created) => O1,
        (Replay::Refused(_), ..) if stage == Some(Stage::Proposed) => O2,
        (Replay::Refused(No::RoundSettled), ..) => D4,
        (
            Replay::Refused(No::CommitsOutstanding | No::TooLate),
            _,
            Some(Seat::Commit { .. } | Seat::Reveal { .. }),
        ) => C4,
        (Replay::Refused(No::CommitmentMismatch), ..) => C2,
        (Replay::Refused(No::InvalidEscrow), ..) => R14,
        (Replay::Refused(No::WrongSigner), _, Some(Seat::Approve { .. } | Seat::Fail { .. }))
            if before.is_some_and(|verification| is_independent(entry, verification)) =>
        {
            I1
        }
        (_, _, Some(Seat::Call { .. } | Seat::Speak { .. })) => I2,
        (Replay::Refused(No::RunNotApproved), ..) | (_, _, Some(Seat::Approve { .. })) => R16,
        (Replay::Refused(_), Some(Claim::Finalize), _) => S3,
        (_, Some(Claim::Finalize), _) => S2,
        (_, Some(Claim::FreezeEvidence { .. }), _) => S4Root,
        (_, Some(action), _) if is_draw(action) => J1,
        (_, _, Some(Seat::Replace)) => J1,
        (_, Some(Claim::Lapse | Claim::Relaunch | Claim::Rehear { .. } | Claim::GiveUp), _)
        | (_, _, Some(Seat::Fail { .. })) => A1,
        (_, _, Some(Seat::Commit { .. })) => C1,
        (_, _, Some(Seat::Reveal { .. })) => C3,
        _ => L6,
    }
}

fn is_draw(action: &ClaimAction) -> bool {
    use ClaimAction::*;

    matches!(action, Draw | ScheduleDraw | DrawFromBeacon { .. } | Roll | DrawFromRoll)
}

/// Whether `entry` acts on an independent seat.
fn is_independent(entry: &Entry, verification: &Verification) -> bool {
    let Some(ClaimAction::Seat { jury_seat_id, .. }) = entry.signed.message.command.action() else {
        return false;
    };
    let mut seats = verification.attempt().rounds.iter().flat_map(|round| &round.seats);
    seats.any(|seat| seat.id == *jury_seat_id && seat.agent.profile.independent)
}

impl Checks {
    /// Compares the events of one kind, unless neither list has any.
    fn same_of(
        &mut self,
        id: CheckId,
        what: &str,
        expected: &[Event],
        found: &[Event],
        is_of_kind: fn(&&Event) -> bool,
    ) -> bool {
        let [expected, found] =
            [expected, found].map(|it| Vec::from_iter(it.iter().filter(is_of_kind)));
        expected.is_empty() && found.is_empty() || self.same(id, what, &expected, &found)
    }
}

fn is_ticket(event: &&Event) -> bool {
    matches!(event, Event::PayoutTicketCreated(_))
}

fn is_discharge(event: &&Event) -> bool {
    matches!(event, Event::JuryDischarged { .. })
}

fn certificate(events: &[Event]) -> Option<&Certificate> {
    events.iter().find_map(|event| match event {
        Event::ClaimFinalized(certificate) | Event::ClaimUnresolved(certificate) => {
            Some(certificate)
        }
        _ => None,
    })
}
