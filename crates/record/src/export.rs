//! The blobs that a claim has made public so far, and its case file. A run's pages count from its reveal.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::BoxFuture;
use openverdict_archive::Archive;
use openverdict_audit::{Report, Unreadable, case_file};
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Hash, Id, canonical,
    debate::DebateTranscript,
    evidence::{EvidenceManifest, Source},
    juror::{FailureRecord, Observation},
    log::{Entry, Excerpt},
    rules::{Attempt, Command, Seat, Verification},
    vote::Verdict,
};

use crate::{Error, Reader, unseal};

/// A case file with the blobs that could be had.
pub struct Export {
    pub case_file: Vec<u8>,
    /// The entries in it, as the ledger gave them.
    pub excerpt: Excerpt,
    /// The first of the operator's blobs that is absent or garbled.
    pub fault: Option<Error>,
}

impl Export {
    /// Its audit, for a reader who trusts the ledger that it was read from.
    pub fn audit(&self) -> Result<Report, Unreadable> {
        let mut report = openverdict_audit::audit(&self.case_file, &[self.excerpt.origin.key()])?;
        report.confirm(Ok(&self.excerpt));
        Ok(report)
    }

    /// Fails if a blob is missing.
    pub fn whole(self) -> Result<Self, Error> {
        match self.fault {
            Some(fault) => Err(fault),
            None => Ok(self),
        }
    }
}

/// The case file of `id` as it stands. A run that was not revealed stays sealed.
pub fn export<'a>(
    ledger: &'a dyn Ledger,
    archive: &'a dyn Archive,
    id: Id,
) -> BoxFuture<'a, Result<Export, Error>> {
    // Boxed, so that it is compiled and optimised here, and not in the caller.
    Box::pin(async move {
        // Without a witness, the case only has fewer cosignatures.
        if let Some(log) = ledger.log() {
            log.cosign_claim(id).await?;
        }
        export_at_once(ledger, archive, id).await
    })
}

/// [`export`], without waiting for a witness.
pub fn export_at_once<'a>(
    ledger: &'a dyn Ledger,
    archive: &'a dyn Archive,
    id: Id,
) -> BoxFuture<'a, Result<Export, Error>> {
    Box::pin(gather(ledger, archive, id))
}

async fn gather(ledger: &dyn Ledger, archive: &dyn Archive, id: Id) -> Result<Export, Error> {
    // Another process may be driving it, and the state must be the one that the entries give.
    let (verification, mut excerpt) = loop {
        let verification = ledger.verification(id).await?;
        let excerpt = ledger.excerpt(id).await?;
        if ledger.verification(id).await? == verification {
            break (verification, excerpt);
        }
    };
    if let Some(log) = ledger.log() {
        excerpt.cosigned = log.cosigned(&excerpt)?;
    }
    let asked =
        excerpt.asked().map(|it| (canonical::hash(&it), canonical::to_string(&it).into_bytes()));
    let held = asked.iter().map(|(hash, _)| *hash).collect();
    let PublicBlobs { mut blobs, reader, .. } =
        PublicBlobs::beyond(held, &verification, archive).await?;
    blobs.extend(asked);
    for included in &excerpt.entries {
        let entry = canonical::read::<Entry>(&included.entry)?;
        // The audit replays each cited change of the registry, from the state before it.
        let is_change = matches!(entry.signed.message.command, Command::Registry { .. });
        let before = is_change.then_some(entry.previous);
        for head in
            entry.inputs.registry_head.into_iter().chain(before.filter(|head| *head != Hash::ZERO))
        {
            let registry = canonical::to_string(&ledger.registry_at(head).await?);
            blobs.insert(Hash::of(&registry), registry.into_bytes());
        }
    }
    Ok(Export {
        case_file: case_file::pack(id, excerpt.clone(), blobs),
        excerpt,
        fault: reader.fault,
    })
}

/// The blobs that anyone may read by now: those of the case file, and the requests with which
/// independent seats were called to speak, which hold only what was revealed.
pub async fn public_blobs(
    verification: &Verification,
    archive: &dyn Archive,
) -> Result<BTreeSet<Hash>, Error> {
    let turns = verification.attempts.iter().flat_map(|attempt| &attempt.called_turns);
    let requests: Vec<_> = turns.map(|turn| turn.request_hash).collect();
    Ok(PublicBlobs::of(verification, archive).await?.blobs.into_keys().chain(requests).collect())
}

/// What a case file would hold.
pub struct PublicBlobs<'a> {
    pub blobs: BTreeMap<Hash, Vec<u8>>,
    held: BTreeSet<Hash>,
    reader: Reader<'a>,
}

impl<'a> PublicBlobs<'a> {
    async fn of(verification: &Verification, archive: &'a dyn Archive) -> Result<Self, Error> {
        Self::beyond(BTreeSet::new(), verification, archive).await
    }

    /// Of the blobs in `held`, reads only the records that lead to others.
    pub async fn beyond(
        held: BTreeSet<Hash>,
        verification: &Verification,
        archive: &'a dyn Archive,
    ) -> Result<Self, Error> {
        let mut gathered = Self { blobs: BTreeMap::new(), held, reader: Reader::new(archive) };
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
            let was_whole = self.reader.is_whole();
            self.run(attempt, seat).await?;
            for turn in attempt.called_turns.iter().filter(|turn| turn.jury_seat_id == seat.id) {
                if let Some(spoken) = turn.spoken {
                    self.blob(spoken.reply_hash).await?;
                }
            }
            // What an independent seat withheld or garbled is left for the audit to name.
            self.reader.fault.take_if(|_| seat.agent.profile.independent && was_whole);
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
                // A false run's pages go in too, for the audit to judge it by.
                let bundle = unseal(self.reader.archive, seat, &revealed.run_key).await;
                self.reader.tolerate(bundle)?.map(|bundle| bundle.observations)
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
        self.reader.tolerate(canonical::read(bytes).map_err(Error::from))
    }

    async fn blob(&mut self, hash: Hash) -> Result<(), Error> {
        if self.held.contains(&hash) { Ok(()) } else { self.read(hash).await }
    }

    async fn read(&mut self, hash: Hash) -> Result<(), Error> {
        if !self.blobs.contains_key(&hash) {
            let bytes = self.reader.archive.get(hash).await.map_err(Error::from);
            if let Some(bytes) = self.reader.tolerate(bytes)? {
                self.blobs.insert(hash, bytes);
            }
        }
        Ok(())
    }
}
