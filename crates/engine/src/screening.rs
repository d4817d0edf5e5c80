//! A ledger counts sealed runs unseen. So before a jury with independent seats debates or decides,
//! the operator audits their runs, and voids the attempt if one is false or unreadable.

use openverdict_audit::{CheckId, CheckStatus, seat_subject};
use openverdict_protocol::rules::SeatAction;

use crate::{Error, drive::Step};

impl Step<'_> {
    /// Returns whether it voided the attempt. Every vote of the last round must be revealed.
    pub(crate) async fn reject_false_run(&self) -> Result<bool, Error> {
        let Some(round) = self.attempt.rounds.last() else { return Ok(false) };
        let outsiders: Vec<_> =
            round.seats.iter().enumerate().filter(|(_, it)| it.agent.profile.independent).collect();
        if outsiders.is_empty() {
            return Ok(false);
        }
        let stores = &self.engine.stores;
        let export = openverdict_record::export_at_once(
            stores.ledger.as_ref(),
            stores.archive.as_ref(),
            self.verification.id,
        )
        .await?;
        let report = export.audit().map_err(|cause| Error::Inconsistent(cause.to_string()))?;
        let flaw = |subject: &str| {
            // An attestation is the admin's to check, and no part of a run.
            let mut flaws = report
                .checks
                .iter()
                .filter(|it| it.status > CheckStatus::Pass && it.id != CheckId::N1);
            flaws.find(|it| it.subject == subject)
        };
        // Without the evidence that it was given, no run can be judged.
        let has_evidence =
            flaw(&format!("attempt {}, round {}", self.attempt.number, round.phase)).is_none();
        let failed = outsiders.into_iter().filter(|_| has_evidence).find_map(|(index, seat)| {
            let failure = flaw(&seat_subject(self.attempt, round.phase, index))?;
            Some((index, seat, failure))
        });
        let Some((index, seat, failure)) = failed else { return Ok(false) };
        self.stall(format!("seat {}'s run is false or unreadable: {}", index + 1, failure.detail));
        self.seat_act(&self.operator()?, round.phase, seat, SeatAction::Reject).await?;
        Ok(true)
    }
}
