//! The blobs that a verification has made public so far. A run's pages count from its reveal.

use std::collections::{BTreeMap, BTreeSet};

use openverdict_archive::Archive;
use openverdict_protocol::{
    Hash, canonical,
    debate::DebateTranscript,
    evidence::{EvidenceManifest, Source},
    juror::{FailureRecord, Observation},
    rules::{Attempt, Seat, Verification},
    vote::Verdict,
};

use crate::{Error, reveal::unseal};

pub(crate) struct Gathered<'a> {
    pub(crate) blobs: BTreeMap<Hash, Vec<u8>>,
    /// The first of the operator's records that is absent or garbled.
    pub(crate) lack: Option<Error>,
    held: BTreeSet<Hash>,
    archive: &'a dyn Archive,
}

impl<'a> Gathered<'a> {
    pub(crate) async fn of(
        verification: &Verification,
        archive: &'a dyn Archive,
    ) -> Result<Self, Error> {
        Self::beyond(BTreeSet::new(), verification, archive).await
    }

    /// Of the blobs in `held`, reads only the records that lead to others.
    pub(crate) async fn beyond(
        held: BTreeSet<Hash>,
        verification: &Verification,
        archive: &'a dyn Archive,
    ) -> Result<Self, Error> {
        let mut gathered = Self { blobs: BTreeMap::new(), lack: None, held, archive };
        gathered.blob(verification.terms.submission_hash).await?;
        for attempt in &verification.attempts {
            gathered.attempt(attempt).await?;
        }
        if verification.certificate().is_some_and(|it| it.result == Verdict::Unresolved) {
            gathered.unread(verification.attempt()).await?;
        }
        Ok(gathered)
    }

    /// The names of the files that nobody could read, which may be why the jury could not decide.
    async fn unread(&mut self, attempt: &Attempt) -> Result<(), Error> {
        let Some(frozen) = attempt.evidence.first() else { return Ok(()) };
        let manifest = self.record::<EvidenceManifest>(frozen.manifest_hash).await?;
        match manifest.and_then(|manifest| manifest.snapshot?.unread_hash) {
            Some(hash) => self.blob(hash).await,
            None => Ok(()),
        }
    }

    async fn attempt(&mut self, attempt: &Attempt) -> Result<(), Error> {
        for frozen in &attempt.evidence {
            let manifest = self.record::<EvidenceManifest>(frozen.manifest_hash).await?;
            for item in manifest.into_iter().flat_map(|manifest| manifest.items).collect::<Vec<_>>()
            {
                self.source(&item.source).await?;
                if item.is_debate()
                    && let Some(debate) =
                        self.record::<DebateTranscript>(item.source.canonical_hash).await?
                {
                    for turn in debate.turns {
                        self.blob(turn.proof_hash).await?;
                    }
                }
            }
        }
        for seat in attempt.rounds.iter().flat_map(|round| &round.seats) {
            self.blob(seat.agent.profile.manifest_hash).await?;
            let had_lack = self.lack.is_some();
            self.run(attempt, seat).await?;
            for turn in attempt.called_turns.iter().filter(|turn| turn.jury_seat_id == seat.id) {
                if let Some(spoken) = turn.spoken {
                    self.blob(spoken.reply_hash).await?;
                }
            }
            // What an independent seat withheld or garbled is left for the audit to name.
            self.lack.take_if(|_| seat.agent.profile.independent && !had_lack);
        }
        Ok(())
    }

    async fn run(&mut self, attempt: &Attempt, seat: &Seat) -> Result<(), Error> {
        let own_void = attempt.void.filter(|void| void.jury_seat_id == Some(seat.id));
        if let Some(approval) = &seat.approval {
            self.blob(approval.sealed_hash).await?;
        }
        let observations = match (own_void.and_then(|void| void.record_hash), &seat.revealed) {
            (Some(hash), _) => self.record::<FailureRecord>(hash).await?.map(|it| it.observations),
            (None, Some(revealed)) => {
                let bundle = unseal(self.archive, seat, &revealed.run_key).await;
                self.found(bundle)?.map(|bundle| bundle.observations)
            }
            (None, None) => None,
        };
        let observations = observations.unwrap_or_default();
        for source in observations.iter().flat_map(Observation::sources).collect::<Vec<_>>() {
            self.source(source).await?;
        }
        Ok(())
    }

    async fn source(&mut self, source: &Source) -> Result<(), Error> {
        for hash in source.blobs() {
            self.blob(hash).await?;
        }
        Ok(())
    }

    async fn record<T: canonical::Record>(&mut self, hash: Hash) -> Result<Option<T>, Error> {
        self.read(hash).await?;
        let Some(bytes) = self.blobs.get(&hash) else { return Ok(None) };
        self.found(canonical::read(bytes).map_err(Error::from))
    }

    async fn blob(&mut self, hash: Hash) -> Result<(), Error> {
        if self.held.contains(&hash) { Ok(()) } else { self.read(hash).await }
    }

    async fn read(&mut self, hash: Hash) -> Result<(), Error> {
        if !self.blobs.contains_key(&hash) {
            let bytes = self.archive.get(hash).await.map_err(Error::from);
            if let Some(bytes) = self.found(bytes)? {
                self.blobs.insert(hash, bytes);
            }
        }
        Ok(())
    }

    /// A bad record is noted and passed over. A store that is out of order is an error.
    fn found<T>(&mut self, read: Result<T, Error>) -> Result<Option<T>, Error> {
        match read {
            Err(error) if error.is_bad_record() => {
                self.lack.get_or_insert(error);
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}
