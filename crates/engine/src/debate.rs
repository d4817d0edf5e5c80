//! Holds the debate, one journalled turn at a time, and reads it back for round two.

use std::sync::Arc;

use openverdict_protocol::{
    debate::{Debate, DebateTranscript, FirstVote, NextTurn, SplitRound, Table, TurnProof},
    evidence::EvidenceManifest,
    juror::{Answer, Bundle, Failure, Manifest, Observation, Seen},
    rules::{Attempt, CalledTurn, Refusal, Seat, SeatAction},
    vote::Phase,
};

use crate::{Activity, Error, Work, drive::Step};

impl Step<'_> {
    pub(crate) async fn freeze_debate(&self) -> Result<(), Error> {
        let (debate, manifests) = match self.open_debate().await? {
            Ok(opened) => opened,
            Err(fault) => return self.forgo_debate(fault).await,
        };
        let table = self.hold(debate, &manifests).await?;
        // An independent seat may have opened more pages than any budget allows.
        if let Err(error) = table.evidence().root() {
            return self.forgo_debate(error.to_string()).await;
        }
        let documents: Vec<_> = table.documents().iter().map(String::as_bytes).collect();
        self.engine.stores.archive.put(&documents).await?;
        self.freeze(table.evidence()).await
    }

    /// The table whose evidence is `frozen`, from the published record alone.
    pub(crate) async fn frozen_table(&self, frozen: &EvidenceManifest) -> Result<Table, Error> {
        let unfounded = || Error::Inconsistent("the second freeze is not the debate's".into());
        let item = frozen.items.iter().find(|it| it.is_debate()).ok_or_else(unfounded)?;
        let transcript: DebateTranscript = self.engine.load(item.source.canonical_hash).await?;
        let (mut debate, _) = self.open_debate().await?.map_err(Error::Inconsistent)?;
        for turn in &transcript.turns {
            let proof: TurnProof = self.engine.load(turn.proof_hash).await?;
            debate.feed(debate.next_turn().ok_or_else(unfounded)?, proof.observation)?;
        }
        let table = debate.close();
        (table.evidence() == frozen).then_some(table).ok_or_else(unfounded)
    }

    /// The debate before its first turn, or what is wrong with an independent seat's run.
    async fn open_debate(&self) -> Result<Result<(Debate, Vec<Arc<Manifest>>), String>, Error> {
        let (mut manifests, mut votes) = (Vec::new(), Vec::new());
        for (number, seat) in (1..).zip(&self.attempt.rounds[0].seats) {
            let bundle = match self.revealed_run(seat).await {
                Err(error) if seat.agent.profile.independent && error.is_bad_record() => {
                    return Ok(Err(format!(
                        "seat {number}'s run is unreadable: {}",
                        error.fault()
                    )));
                }
                bundle => bundle?,
            };
            let manifest = self.manifest(seat).await?;
            votes.push(FirstVote::new(manifest.clone(), &bundle));
            manifests.push(manifest);
        }
        let evidence = self.engine.load(self.attempt.evidence[0].manifest_hash).await?;
        let split = SplitRound::new(&self.docket().await?, &evidence, votes);
        Ok(Ok((Debate::new(split, &self.attempt.deadlines), manifests)))
    }

    /// A run is fit for the table if it backs its seat's vote, and its pages can be read.
    async fn revealed_run(&self, seat: &Seat) -> Result<Bundle, Error> {
        let (archive, unfit) =
            (self.engine.stores.archive.as_ref(), |fault: &str| Error::Inconsistent(fault.into()));
        let bundle = openverdict_record::revealed_run(archive, seat).await?;
        if seat.agent.profile.independent {
            let sources = bundle.observations.iter().flat_map(Observation::sources);
            for source in sources.collect::<Vec<_>>() {
                match (&source.commitment, &source.slice) {
                    (Some(_), Some(_)) => continue,
                    (Some(_), None) => return Err(unfit("it shows nothing of a document")),
                    (None, _) => archive.get(source.content_hash).await?,
                };
                let text = String::from_utf8(archive.get(source.canonical_hash).await?);
                text.map_err(|_| unfit("the text of a page is not UTF-8"))?;
            }
        }
        Ok(bundle)
    }

    async fn hold(&self, mut debate: Debate, manifests: &[Arc<Manifest>]) -> Result<Table, Error> {
        let engine = self.engine;
        let slot = engine.stores.slot(self.verification.id, self.attempt.attempt_id);
        let mut journalled = engine.stores.journal.read(slot).await?.into_iter();
        let mut latest_ms = 0;
        while let Some(next) = debate.next_turn() {
            let observation = match journalled.next() {
                Some(observation) => observation,
                None => {
                    let speaker = &manifests[next.slot.seat];
                    let live = self.turn(&debate, &next, speaker, latest_ms).await?;
                    // If another process spoke first, its turn stands and the order follows from that.
                    engine.stores.journal.append(slot, next.ordinal, &live).await?
                }
            };
            latest_ms = observation.completed_at_ms;
            let (turn, proof) = debate.feed(next, observation)?;
            engine.store(&proof).await?;
            engine.report(Activity::Spoke(Box::new(turn.clone())));
        }
        Ok(debate.close())
    }

    /// The rules void an attempt only at a deadline.
    async fn forgo_debate(&self, fault: String) -> Result<(), Error> {
        self.stall(format!("the split cannot be debated: {fault}"));
        self.until_changed(self.attempt.deadlines.discussion_ms).await.map(drop)
    }

    pub(crate) async fn turn(
        &self,
        debate: &Debate,
        next: &NextTurn,
        speaker: &Manifest,
        not_before_ms: u64,
    ) -> Result<Observation, Error> {
        self.engine.report(Activity::Working { seat: next.slot.seat, work: Work::Thinking });
        if speaker.independent.is_some() {
            self.engine.sleep_past(not_before_ms.saturating_sub(1)).await;
            return self.independent_turn(debate, next).await;
        }
        let model = &self.model(speaker)?;
        let speak = |deadline_ms| async move {
            Ok(Seen::Reply(
                self.engine.ask(model.as_ref(), &next.request, deadline_ms, &|| ()).await,
            ))
        };
        self.engine.observe(not_before_ms, |start_ms| debate.deadline_ms(start_ms), speak).await
    }

    async fn independent_turn(
        &self,
        debate: &Debate,
        next: &NextTurn,
    ) -> Result<Observation, Error> {
        let (engine, ordinal) = (self.engine, next.ordinal);
        let called = |attempt: &Attempt| {
            attempt.called_turns.iter().find(|turn| turn.ordinal == ordinal).copied()
        };
        if called(self.attempt).is_none() {
            let now_ms = engine.now_ms();
            if now_ms > debate.deadline_ms(now_ms) {
                let seen = Seen::Deadline;
                return Ok(Observation { started_at_ms: now_ms, completed_at_ms: now_ms, seen });
            }
            let seat = &self.attempt.rounds[0].seats[next.slot.seat];
            let call =
                SeatAction::Call { ordinal, request_hash: engine.store(&next.request).await? };
            self.seat_act(&self.operator()?, Phase::One, seat, call).await?;
        }
        let not_called = || Error::refused(Refusal::NotItsTurn);
        let deadline_ms = called(&self.latest().await?).ok_or_else(not_called)?.deadline_ms();
        let has_spoken = |attempt: &Attempt| called(attempt).is_some_and(|it| it.spoken.is_some());
        let attempt = self.until(deadline_ms.saturating_add(WRITE_LAG_MS), has_spoken).await?;
        if attempt.stage != self.attempt.stage {
            return Err(Error::refused(Refusal::WrongStage));
        }
        self.observation_of(debate, called(&attempt).ok_or_else(not_called)?).await
    }

    async fn observation_of(
        &self,
        debate: &Debate,
        turn: CalledTurn,
    ) -> Result<Observation, Error> {
        // Sui's clock may be behind that of the turn before.
        let started_at_ms = turn.called_at_ms.max(debate.latest_ms());
        let (completed_at_ms, seen) = match turn.spoken {
            Some(spoken) => {
                let unreadable =
                    || Answer::Failed(Failure::provider("the seat's reply cannot be read")).into();
                let call = self.engine.stores.load_message(spoken.reply_hash).await?;
                (spoken.at_ms.max(started_at_ms), Seen::Reply(call.unwrap_or_else(unreadable)))
            }
            None => {
                self.engine.sleep_past(debate.deadline_ms(started_at_ms)).await;
                (self.engine.now_ms(), Seen::Deadline)
            }
        };
        Ok(Observation { started_at_ms, completed_at_ms, seen })
    }
}

/// A reply that the ledger has dated in time may take this long to show.
const WRITE_LAG_MS: u64 = 1_000;
