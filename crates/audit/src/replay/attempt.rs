//! One attempt: its freezes, its seats and its debate.

use std::sync::Arc;

use openverdict_protocol::{
    Hash,
    claim::Docket,
    debate::Table,
    evidence::EvidenceManifest,
    juror::{Assignment, Ending, Manifest, Run},
    rules::{Attempt, NewAgent, Round, Seat, VoidReason},
    text::Texts,
    vote::Phase,
    web,
};

use super::Auditor;
use crate::{AttemptRecord, CheckId::*, SeatRecord, Standing, checks::Checks, receipt};

/// What the runs of one round were given. A part is absent if the audit could not get it.
pub(super) struct Setting<'a> {
    pub(super) docket: &'a Docket,
    pub(super) frozen_at_ms: u64,
    pub(super) evidence: Option<&'a EvidenceManifest>,
    pub(super) table: Option<&'a Table>,
}

impl Setting<'_> {
    /// The run of the seat at `index`, before anything has happened to it.
    pub(super) fn fresh_run(
        &self,
        assignment: &Assignment,
        index: usize,
        texts: &Texts,
    ) -> Option<Run> {
        match assignment.phase {
            Phase::One => Run::research(
                assignment.clone(),
                self.docket,
                self.evidence?,
                texts,
                openverdict_local_juror::guide,
            )
            .ok(),
            Phase::Two => Run::table_vote(assignment.clone(), self.table?, index, texts).ok(),
        }
    }
}

pub(super) fn subject(attempt: &Attempt) -> String {
    format!("attempt {}", attempt.number)
}

/// What the checks of the seat at `index` are about.
pub fn seat_subject(attempt: &Attempt, phase: Phase, index: usize) -> String {
    format!("{}, round {phase}, seat {}", subject(attempt), index + 1)
}

impl Auditor<'_> {
    pub(super) fn attempt(
        &mut self,
        attempt: &Attempt,
        docket: &Docket,
        nonce: Hash,
    ) -> AttemptRecord {
        let mut record = AttemptRecord::default();
        self.checks.about(format!("{}, round 1", subject(attempt)));
        let Some(frozen) = attempt.evidence.first() else { return record };
        record.evidence = self.first_evidence(frozen, docket, nonce, attempt.starts_at_ms);
        if let Some(round) = attempt.rounds.first() {
            let (evidence, frozen_at_ms) = (record.evidence.as_ref(), frozen.at_ms);
            let setting = Setting { docket, frozen_at_ms, evidence, table: None };
            record.rounds.push(self.round(attempt, round, &setting));
        }
        self.checks.about(format!("{}, round 2", subject(attempt)));
        self.holds_replies(attempt);
        if let (Some(frozen), Some(round)) = (attempt.evidence.get(1), attempt.rounds.get(1)) {
            let evidence = self.frozen(frozen);
            let table = evidence
                .as_ref()
                .and_then(|evidence| self.debate(attempt, docket, evidence, &mut record));
            let setting = Setting {
                docket,
                frozen_at_ms: frozen.at_ms,
                evidence: evidence.as_ref(),
                table: table.as_ref(),
            };
            record.rounds.push(self.round(attempt, round, &setting));
        }
        record
    }

    fn round(&mut self, attempt: &Attempt, round: &Round, setting: &Setting) -> Vec<SeatRecord> {
        let seat_record = |(index, seat): (usize, &Seat)| {
            self.checks.about(seat_subject(attempt, round.phase, index));
            let manifest = self.manifest(seat);
            let void = attempt.void.filter(|void| void.jury_seat_id == Some(seat.id));
            let is_rejected = void.is_some_and(|void| void.reason == VoidReason::InvalidRun);
            // What an outsider did in a voided attempt is no fault of the court's.
            let is_apart = seat.agent.profile.independent && attempt.void.is_some();
            let others = is_apart.then(|| std::mem::take(self.checks));
            self.checks.about(seat_subject(attempt, round.phase, index));
            let mut sealed = None;
            let ending = manifest.clone().and_then(|manifest| {
                let assignment = attempt.assignment(round.phase, seat, manifest);
                match void.filter(|_| !is_rejected) {
                    Some(void) => self
                        .failure(&void, &assignment, index, setting)
                        .map(Box::new)
                        .map(Ending::Failed),
                    None => {
                        sealed = self.sealed(seat, &assignment);
                        self.run(seat, sealed.as_ref()?, &assignment, index, setting)
                            .map(Box::new)
                            .map(Ending::Voted)
                    }
                }
            });
            let seal = self.escrow(seat, attempt.identity(round.phase, seat), sealed.as_ref());
            let is_broken = others.is_some_and(|others| self.rejoin(others, is_rejected));
            let ending = ending.filter(|_| !is_broken);
            let sealed = sealed.filter(|_| seat.revealed.is_none());
            let (lookups, word) = (std::mem::take(&mut self.lookups), Standing::word_of(seat));
            SeatRecord {
                seat: seat.clone(),
                manifest,
                ending,
                seal,
                sealed,
                lookups,
                replies: word,
                pages: word,
            }
        };
        round.seats.iter().enumerate().map(seat_record).collect()
    }

    /// Puts back the `others` findings, which were set aside for one seat's. Returns whether that
    /// seat's run breaks the rules, as it must if it was rejected.
    fn rejoin(&mut self, others: Checks, is_rejected: bool) -> bool {
        let own = std::mem::replace(self.checks, others);
        let Some(failure) = own.first_failure() else {
            if is_rejected && own.is_clean() {
                self.checks.fail(A3, "its run was rejected, and keeps the rules");
            }
            self.checks.extend(own);
            return false;
        };
        match is_rejected {
            true => self.checks.pass(A3),
            false => self.checks.skip(
                A3,
                &format!("its attempt was voided, and its run breaks {}", failure.id.as_str()),
            ),
        }
        self.has_broken_run = true;
        true
    }

    fn manifest(&mut self, seat: &Seat) -> Option<Arc<Manifest>> {
        let manifest: Manifest =
            self.record(J2, "the seat's manifest", seat.agent.profile.manifest_hash)?;
        self.checks.same(
            J2,
            "the registered seat",
            &NewAgent::from(&manifest),
            &seat.agent.profile,
        );
        if let Some(hosted) = receipt::at_gonka(&manifest.model) {
            let is_gonka = web::site(&hosted.base_url).as_deref() == Some(receipt::GONKA_SITE);
            self.checks.require(J2, is_gonka, "it names GonkaRouter, and calls another host");
        }
        let bounded = manifest.tool_policy.is_within_limits();
        self.checks
            .require(J2, bounded, "its budgets pass the protocol's limits")
            .then(|| Arc::new(manifest))
    }
}
