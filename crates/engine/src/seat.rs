//! A round up to its commits: the runs at once, each sealed as it ends.

use std::collections::BTreeSet;

use futures::{StreamExt, stream::FuturesUnordered};
use openverdict_archive::time_lock;
use openverdict_models::local::guide;
use openverdict_protocol::{
    Hash,
    beacon::Escrow,
    canonical,
    evidence::{EvidenceManifest, Source},
    juror::{Assignment, Bundle, Ending, FailureRecord, Observation, Run},
    rules::{Round, Seat, SeatAction},
    seal::{SealEscrow, Sealed},
    vote::{self, Phase, VotePreimage},
};
use serde::Serialize;

use crate::{
    Activity, Error, Juror,
    drive::{Outbox, Step},
};

impl Step<'_> {
    /// Runs the operator's seats, and waits for the others.
    pub(crate) async fn deliberate(&self, round: &Round) -> Result<(), Error> {
        self.announce(round);
        let is_own = |seat: &Seat| !seat.agent.profile.independent;
        if round.seats.iter().all(is_own) {
            return self.run_seats(round, is_own).await;
        }
        tokio::select! {
            biased;
            Err(error) = self.run_seats(round, is_own) => Err(error),
            watched = self.watch_commits(round) => watched,
        }
    }

    /// Runs each own seat that has not committed. The first to fail voids the attempt and stops the rest.
    pub(crate) async fn run_seats(
        &self,
        round: &Round,
        is_own: impl Fn(&Seat) -> bool,
    ) -> Result<(), Error> {
        let docket = self.docket().await?;
        let frozen = &self.attempt.evidence[round.phase as usize - 1];
        let evidence: EvidenceManifest = self.engine.load(frozen.manifest_hash).await?;
        self.pages.recall_evidence(&evidence).await?;
        let table = match round.phase {
            Phase::One => None,
            Phase::Two => Some(self.frozen_table(&evidence).await?),
        };

        let mut runs = FuturesUnordered::new();
        for (index, seat) in round.seats.iter().enumerate() {
            if seat.commitment.is_some() || !is_own(seat) {
                continue;
            }
            let assignment = self.attempt.assignment(round.phase, seat, self.manifest(seat).await?);
            let texts = self.pages.texts();
            let run = match &table {
                None => Run::research(assignment.clone(), &docket, &evidence, &texts, guide)?,
                Some(table) => Run::table_vote(assignment.clone(), table, index, &texts)?,
            };
            runs.push(async move {
                let ending = self.finish(run, index, &assignment).await;
                (index, assignment, ending)
            });
        }
        let mut outbox = self.outbox(round.phase);
        while let Some((index, assignment, ending)) = runs.next().await {
            match ending? {
                Ending::Voted(bundle) => {
                    self.commit(&mut outbox, &round.seats[index], &assignment, &bundle).await?;
                    // Where a transaction costs gas, all the seats share one.
                    if !self.engine.stores.ledger.capabilities().charges_gas {
                        outbox.flush().await?;
                    }
                }
                Ending::Failed(record) => {
                    self.fail(&mut outbox, round, index, &assignment, &record).await?;
                    break;
                }
            }
        }
        outbox.flush().await
    }

    fn announce(&self, round: &Round) {
        let juror = |seat: &Seat| Juror {
            jury_seat_id: seat.id,
            model_id: seat.agent.profile.model_id.clone(),
            role: seat.agent.profile.role,
            independent: seat.agent.profile.independent,
        };
        self.engine.report(Activity::Seated {
            phase: round.phase,
            jurors: round.seats.iter().map(juror).collect(),
        });
    }

    async fn commit(
        &self,
        outbox: &mut Outbox<'_>,
        seat: &Seat,
        assignment: &Assignment,
        bundle: &Bundle,
    ) -> Result<(), Error> {
        let (run_id, phase) = (assignment.run_id(), assignment.phase);
        let run_key = self.engine.stores.keys.run(run_id);
        if seat.approval.is_none() {
            let mut sealed = Sealed::new(run_id, canonical::to_string(bundle).as_bytes(), &run_key);
            let identity = self.attempt.identity(phase, seat);
            sealed.escrow = (self.engine.key_servers.as_ref())
                .map(|servers| SealEscrow::of(servers.lock(&identity, run_id, &run_key)));
            let approve = SeatAction::Approve {
                run_hash: bundle.run_hash,
                sealed_hash: self.publish(&sealed, &bundle.observations).await?,
            };
            outbox.add(self.runner_key(&assignment.manifest)?, seat, approve);
        }
        let preimage = VotePreimage {
            attempt_id: assignment.attempt_id,
            agent_profile_id: assignment.agent_profile_id,
            jury_seat_id: seat.id,
            phase,
            vote: bundle.validated_output.vote(),
            evidence_root: assignment.evidence_root,
            output_hash: bundle.audit.output_hash,
            run_hash: bundle.run_hash,
            salt: &vote::salt(&run_key).0,
        };
        let reveal_ms = self.attempt.deadlines.window(phase).reveal_ms;
        let beacon = self.verification.terms.beacon;
        let escrow = beacon.map(|beacon| match self.engine.may_lag() {
            true => Escrow::Failed,
            false => time_lock::lock(&beacon, reveal_ms, run_id, &run_key),
        });
        let commit = SeatAction::Commit { commitment: preimage.commitment(), escrow };
        outbox.add(self.key(&assignment.manifest)?, seat, commit);
        Ok(())
    }

    async fn fail(
        &self,
        outbox: &mut Outbox<'_>,
        round: &Round,
        seat: usize,
        assignment: &Assignment,
        record: &FailureRecord,
    ) -> Result<(), Error> {
        self.engine.report(Activity::Failed { seat, failure: record.failure.clone() });
        let action = SeatAction::Fail {
            status: record.failure.status,
            record_hash: self.publish(record, &record.observations).await?,
        };
        outbox.add(self.runner_key(&assignment.manifest)?, &round.seats[seat], action);
        Ok(())
    }

    /// Puts `record` where an audit finds it, with the pages that its `observations` cite.
    pub(crate) async fn publish(
        &self,
        record: &impl Serialize,
        observations: &[Observation],
    ) -> Result<Hash, Error> {
        // A seat keeps its own copy, so that its reveal does not depend on the court's.
        let hash = self.engine.store(record).await?;
        let Some(public) = &self.engine.public_archive else { return Ok(hash) };
        let mut blobs = vec![canonical::to_string(record).into_bytes()];
        let sources = observations.iter().flat_map(Observation::sources);
        for hash in sources.flat_map(Source::blobs).collect::<BTreeSet<_>>() {
            blobs.push(self.engine.stores.archive.get(hash).await?);
        }
        public.put(&blobs.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
        Ok(hash)
    }
}
