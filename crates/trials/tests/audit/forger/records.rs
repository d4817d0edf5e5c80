//! Makes again the records that each command cites.

use std::sync::Arc;

use openverdict_audit::{AttemptRecord, SeatRecord};
use openverdict_protocol::{
    Hash, Id, canonical,
    claim::Docket,
    debate::{Debate, FirstVote, SplitRound},
    evidence::EvidenceManifest,
    juror::{Assignment, Bundle, Ending, FailureRecord, Observation, Run, no_tools_hash},
    rules::{Attempt, ClaimAction, Command, SeatAction},
    seal::Sealed,
    vote::{self, Phase, VotePreimage},
};

use super::{Ballot, Briefing, Forger, Part, Progress};

/// An honest attempt, as the ledger and the blobs have it.
type Original<'a> = (&'a Attempt, &'a AttemptRecord);

impl Forger<'_> {
    pub(super) fn command(&mut self, command: &mut Command) {
        let case = self.case;
        match command {
            Command::Open { terms, .. } => {
                let mut submission = self.store.load(terms.submission_hash);
                (self.lie)(Part::Submission(&mut submission));
                terms.submission_hash = self.store.save(&submission);
                self.search_provider = terms.search_provider.clone();
            }
            Command::Claim { attempt_id, action, .. } => {
                let mut attempts = case.verification.attempts.iter().zip(&case.attempts);
                let original =
                    attempts.find(|(attempt, _)| attempt.attempt_id == *attempt_id).unwrap();
                self.action(original, action);
            }
            _ => {}
        }
    }

    fn action(&mut self, original: Original, action: &mut ClaimAction) {
        match action {
            ClaimAction::FreezeEvidence { phase, root, manifest_hash, source_count } => {
                let mut evidence = match (*phase, &original.1.debate) {
                    (Phase::Two, Some(_)) => self.debate(original),
                    _ => self.store.load(*manifest_hash),
                };
                (self.lie)(Part::Evidence(*phase, &mut evidence, &mut self.store));
                *root = evidence.root().unwrap_or(*root);
                (self.lie)(Part::EvidenceRoot(root));
                *manifest_hash = self.store.save(&evidence);
                *source_count = evidence.items.len() as u16;
                self.progress(original).freezes.insert(*phase, (evidence, *root));
            }
            ClaimAction::Seat { jury_seat_id, phase, action } => {
                self.seat_action(original, *phase, *jury_seat_id, action)
            }
            _ => {}
        }
    }

    fn seat_action(&mut self, original: Original, phase: Phase, id: Id, action: &mut SeatAction) {
        let seats = &original.1.rounds[phase as usize - 1];
        let Some(index) = seats.iter().position(|record| record.seat.id == id) else { return };
        match (action, self.progress(original).ballots.get(&id)) {
            (SeatAction::Approve { run_hash, sealed_hash }, _) if seats[index].ending.is_some() => {
                (*run_hash, *sealed_hash) = self.seal(original, phase, index, &seats[index]);
            }
            (SeatAction::Commit { commitment, .. }, Some(ballot)) => {
                *commitment = ballot.commitment
            }
            (SeatAction::Reveal { vote, output_hash, .. }, Some(ballot)) => {
                (*vote, *output_hash) = (ballot.vote, ballot.bundle.audit.output_hash);
            }
            (SeatAction::Fail { status, record_hash }, _) => {
                let mut record: FailureRecord = self.store.load(*record_hash);
                (self.lie)(Part::Failure(&mut record));
                (*status, *record_hash) = (record.failure.status, self.store.save(&record));
            }
            _ => {}
        }
    }

    /// The run hash and the sealed blob's hash.
    fn seal(
        &mut self,
        original: Original,
        phase: Phase,
        index: usize,
        record: &SeatRecord,
    ) -> (Hash, Hash) {
        let (evidence, evidence_root) = self.progress(original).freezes[&phase].clone();
        let manifest = record.manifest.clone().unwrap();
        let mut briefing = Briefing {
            manifest: (*manifest).clone(),
            docket: self.docket(original),
            evidence,
            evidence_root,
            observations: record.bundle().unwrap().observations.clone(),
        };
        if index == 0 {
            (self.lie)(Part::Briefing(phase, &mut briefing, &mut self.store));
        }
        let assignment = original.0.assignment(phase, &record.seat, manifest);
        let run_id = assignment.run_id();
        // A lie about the evidence can leave the honest replies with no vote to lead to.
        let rerun = self.run(original, assignment, index, briefing);
        let made = rerun.unwrap_or_else(|| record.bundle().unwrap().clone());

        let mut tell = |part: Part| (index == 0).then(|| (self.lie)(part));
        let mut bundle = made.clone();
        tell(Part::Bundle(phase, &mut bundle));
        rehash(&mut bundle, &made);
        let (run_key, core) =
            (record.seat.revealed.unwrap().run_key, canonical::to_string(&bundle));
        let mut sealed = Sealed::new(run_id, core.as_bytes(), &run_key);
        tell(Part::Sealed(&mut sealed));
        let mut vote = bundle.validated_output.vote();
        tell(Part::Vote(&mut vote));

        let run_hash = bundle.run_hash;
        let preimage = VotePreimage {
            attempt_id: original.0.attempt_id,
            agent_profile_id: record.seat.agent.agent_profile_id,
            jury_seat_id: record.seat.id,
            phase,
            vote,
            evidence_root,
            output_hash: bundle.audit.output_hash,
            run_hash,
            salt: &vote::salt(&run_key).0,
        };
        let ballot = Ballot { bundle, vote, commitment: preimage.commitment() };
        self.progress(original).ballots.insert(record.seat.id, ballot);
        (run_hash, self.store.save_sealed(&sealed, run_key, core))
    }

    fn run(
        &mut self,
        original: Original,
        assignment: Assignment,
        index: usize,
        Briefing { manifest, docket, evidence, evidence_root, observations }: Briefing,
    ) -> Option<Bundle> {
        let assignment = Assignment { manifest: Arc::new(manifest), evidence_root, ..assignment };
        let table = self.progress(original).table.clone();
        let items = table.as_ref().map_or(&evidence, |table| table.evidence()).items.iter();
        let opened = observations.iter().flat_map(Observation::sources);
        let texts = self.store.texts(items.map(|item| &item.source).chain(opened));
        let mut run = match table {
            None => Run::research(
                assignment,
                &docket,
                &evidence,
                &texts,
                openverdict_models::local::guide,
            )
            .ok()?,
            Some(table) => Run::table_vote(assignment, &table, index, &texts).ok()?,
        };
        observations.into_iter().try_for_each(|observation| run.feed(observation, &texts)).ok()?;
        match run.ending()? {
            Ending::Voted(bundle) => Some(*bundle.clone()),
            Ending::Failed(_) => None,
        }
    }

    /// Holds the debate again, and returns the evidence of round two.
    fn debate(&mut self, original: Original) -> EvidenceManifest {
        let (docket, progress) = (self.docket(original), self.progress(original));
        let votes = original.1.rounds[0].iter().map(|record| {
            let bundle = &progress.ballots[&record.seat.id].bundle;
            FirstVote::new(record.manifest.clone().unwrap(), bundle)
        });
        let split = SplitRound::new(&docket, &progress.freezes[&Phase::One].0, votes.collect());
        let mut debate = Debate::new(split, &original.0.deadlines);
        let mut turns = original.1.turn_proofs.iter().map(|it| it.observation.clone()).collect();
        (self.lie)(Part::Turns(&mut turns));
        let mut proof_hashes = Vec::new();
        for observation in turns {
            let (_, mut proof) = debate.feed(debate.next_turn().unwrap(), observation).unwrap();
            if proof_hashes.is_empty() {
                (self.lie)(Part::TurnProof(&mut proof));
            }
            proof_hashes.push(self.store.save(&proof));
        }

        let table = debate.close();
        for document in table.documents() {
            self.store.put(document);
        }
        let (mut evidence, mut transcript) = (table.evidence().clone(), table.transcript().clone());
        transcript.turns.iter_mut().zip(proof_hashes).for_each(|(turn, it)| turn.proof_hash = it);
        (self.lie)(Part::Debate(&mut transcript));
        let source = &mut evidence.items.last_mut().unwrap().source;
        self.store.replace(source, &canonical::to_string(&transcript));
        self.progress(original).table = Some(table);
        evidence
    }

    fn docket(&self, original: Original) -> Docket {
        let docket =
            self.case.verification.docket(original.0, self.case.submission.clone().unwrap());
        Docket { search_provider: self.search_provider.clone(), ..docket }
    }

    fn progress(&mut self, original: Original) -> &mut Progress {
        self.attempts.entry(original.0.attempt_id).or_default()
    }
}

fn rehash(bundle: &mut Bundle, made: &Bundle) {
    let refresh = |hash: &mut Hash, unchanged: Hash, fresh: Hash| {
        if *hash == unchanged {
            *hash = fresh;
        }
    };
    let Bundle { audit, prompt_spec, input, validated_output, transcript, .. } = bundle;
    let transcript_hash = transcript.as_ref().map_or_else(no_tools_hash, canonical::hash);
    refresh(&mut audit.prompt_hash, made.audit.prompt_hash, canonical::hash(prompt_spec));
    refresh(&mut audit.input_hash, made.audit.input_hash, canonical::hash(input));
    refresh(&mut audit.output_hash, made.audit.output_hash, canonical::hash(validated_output));
    refresh(&mut audit.tool_transcript_hash, made.audit.tool_transcript_hash, transcript_hash);
    refresh(&mut bundle.run_hash, made.run_hash, audit.hash());
}
