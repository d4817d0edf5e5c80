//! Holds the debate again from its turns' proofs.

use openverdict_protocol::{
    claim::Docket,
    debate::{Debate, DebateTranscript, FirstVote, SplitRound, Table, TurnProof},
    evidence::{DEBATE_URL, EvidenceManifest, SourceClass},
    rules::Attempt,
};

use super::Auditor;
use crate::{AttemptRecord, CheckId::*};

impl Auditor<'_> {
    /// The table that round one and the debate lead to, if `frozen` is that table's evidence.
    pub(super) fn debate(
        &mut self,
        attempt: &Attempt,
        docket: &Docket,
        frozen: &EvidenceManifest,
        record: &mut AttemptRecord,
    ) -> Option<Table> {
        let item = frozen.items.iter().find(|item| {
            item.source_class == SourceClass::Protocol && item.source.source_url == DEBATE_URL
        });
        self.checks.require(D2, item.is_some(), "the second freeze has no debate transcript");
        let transcript: DebateTranscript =
            self.record(D1, "the debate transcript", item?.source.canonical_hash)?;
        self.checks.require(D1, !transcript.turns.is_empty(), "the debate has no turns");
        record.debate = Some(transcript.clone());
        self.no_called_turn_left_out(attempt, &transcript);
        self.behaviour(&transcript.versions)?;
        let seats = &record.rounds[0];
        let votes =
            seats.iter().map(|seat| Some(FirstVote::new(seat.manifest.clone()?, seat.bundle()?)));
        let Some((votes, first)) = votes.collect::<Option<Vec<_>>>().zip(record.evidence.as_ref())
        else {
            self.checks.unavailable(D5, "round one could not be established");
            return None;
        };

        let approvals = seats.iter().filter_map(|record| record.seat.approval);
        let voted_at_ms = approvals.map(|approval| approval.at_ms).max()?;
        let mut debate = Debate::new(SplitRound::new(docket, first, votes), &attempt.deadlines);
        for (number, turn) in (1..).zip(&transcript.turns) {
            let Some(floor) = debate.floor() else {
                self.checks.fail(D5, format!("the debate was over before turn {number}"));
                return None;
            };
            let proof: TurnProof =
                self.record(D5, &format!("the proof of turn {number}"), turn.proof_hash)?;
            let speaker = floor.slot.seat;
            self.checks
                .same(
                    D5,
                    &format!("the speaker of turn {number}"),
                    &(speaker + 1),
                    &turn.seat_number.into(),
                )
                .then_some(())?;
            self.checks
                .same(D5, &format!("the request of turn {number}"), &floor.request, &proof.request)
                .then_some(())?;
            let manifest = seats[speaker].manifest.as_ref()?;
            if manifest.independent.is_some() {
                self.independent_turn(attempt, &debate, &floor, &proof.observation);
            } else {
                self.observed(D5, manifest, &proof.observation, voted_at_ms);
            }
            self.local_reply(manifest, &floor.request, &proof.observation);
            let fed = debate.feed(floor, proof.observation.clone());
            let (expected, _) = fed
                .map_err(|error| {
                    self.checks.fail(D5, format!("turn {number} does not fit: {error}"))
                })
                .ok()?;
            self.checks.same(D5, &format!("turn {number}"), expected, turn).then_some(())?;
            record.turn_proofs.push(proof);
        }
        self.checks
            .require(D5, debate.floor().is_none(), "the debate was cut short")
            .then_some(())?;
        let table = debate.close();
        self.checks.same(D5, "the transcript", table.transcript(), &transcript).then_some(())?;
        self.checks
            .same(D6, "the second evidence manifest", table.evidence(), frozen)
            .then_some(table)
    }
}
