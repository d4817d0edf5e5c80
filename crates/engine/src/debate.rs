//! Holds the debate, one journalled turn at a time, and reads it back for round two.

use std::sync::Arc;

use openverdict_protocol::{
    debate::{Debate, DebateTranscript, FirstVote, SplitRound, Table, TurnProof},
    evidence::EvidenceManifest,
    juror::{Bundle, Manifest, Observation},
    rules::Seat,
};

use crate::{Activity, Error, drive::Step};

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
            debate.feed(debate.floor().ok_or_else(unfounded)?, proof.observation)?;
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
        let slot = engine.stores.slot(self.verification.id, self.attempt.claim_id);
        let mut journalled = engine.stores.journal.read(slot).await?.into_iter();
        let mut latest_ms = 0;
        while let Some(floor) = debate.floor() {
            let observation = match journalled.next() {
                Some(observation) => observation,
                None => {
                    let speaker = &manifests[floor.slot.seat];
                    let live = self.turn(&debate, &floor, speaker, latest_ms).await?;
                    // If another process spoke first, its turn stands and the order follows from that.
                    engine.stores.journal.append(slot, floor.ordinal, &live).await?
                }
            };
            latest_ms = observation.completed_at_ms;
            let (turn, proof) = debate.feed(floor, observation)?;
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
}
