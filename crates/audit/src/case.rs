//! A case as the audit read it.

use std::{collections::BTreeMap, sync::Arc};

use openverdict_protocol::{
    Hash, PublicKey,
    claim::Submission,
    corpus::{self, Snapshot, Unread},
    debate::{DebateTranscript, Turn, TurnProof},
    evidence::{EvidenceManifest, Source},
    juror::{Bundle, Ending, Manifest, Observation, SliceRequest, Transcript},
    log::Origin,
    rules::{Seat, Verification},
    seal::Sealed,
};

use crate::{Standing, vouching::LogRecord};

#[derive(Debug)]
#[non_exhaustive]
pub struct Case {
    pub origin: Origin,
    /// What a reader names to trust `origin`.
    pub ledger_key: PublicKey,
    pub verification: Verification,
    pub submission: Option<Submission>,
    /// One for each of `verification.attempts`, or none if the submission is missing.
    pub attempts: Vec<AttemptRecord>,
    /// The corpus's files that no juror could read, if there are any and the case is UNRESOLVED.
    pub unread: Option<Unread>,
    /// The hash of each entry's bytes by its index, for a Sui node to confirm.
    pub(crate) entries: BTreeMap<u64, Hash>,
    pub(crate) log: LogRecord,
    /// If a quorum has cosigned every entry, the longest time from one's date until then.
    pub(crate) witnessed_within_ms: Option<u64>,
    /// Whether the reader's own documents are its snapshot.
    pub has_snapshots_documents: bool,
}

impl Case {
    /// Every seat of every round of every attempt.
    pub fn seats(&self) -> impl Iterator<Item = &SeatRecord> {
        self.attempts.iter().flat_map(|attempt| &attempt.rounds).flatten()
    }

    /// The documents that the claim was heard on, if they are a corpus's.
    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.attempts.last()?.evidence.as_ref()?.snapshot.as_ref()
    }

    /// Each page, as often as a freeze or a run that was opened names it.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let items = self.attempts.iter().flat_map(|it| &it.evidence).flat_map(|it| &it.items);
        let observations = self.seats().flat_map(SeatRecord::observations);
        items.map(|item| &item.source).chain(observations.flat_map(Observation::sources))
    }

    /// Whether an excerpted `document` is the court's, and not an independent seat's own.
    pub fn is_of_corpus(&self, document: &Source) -> bool {
        self.snapshot().is_none_or(|snapshot| snapshot.holds(document))
    }

    /// The documents of which the record holds only slices, once each and in order of URL.
    pub fn excerpted(&self) -> Vec<Source> {
        let documents = self.sources().filter(|source| source.commitment.is_some());
        let documents = documents.map(|it| ((&it.source_url, corpus::leaf(it)), it));
        BTreeMap::from_iter(documents).into_values().map(Source::without_slice).collect()
    }
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct AttemptRecord {
    /// The first freeze.
    pub evidence: Option<EvidenceManifest>,
    /// Each round's five seats, in seat order.
    pub rounds: Vec<Vec<SeatRecord>>,
    pub debate: Option<DebateTranscript>,
    /// One for each turn of the debate that replayed.
    pub turn_proofs: Vec<TurnProof>,
}

impl AttemptRecord {
    /// Each turn of the debate that replayed, with its request and reply.
    pub fn turns(&self) -> impl Iterator<Item = (&Turn, &TurnProof)> {
        self.debate.iter().flat_map(|debate| &debate.turns).zip(&self.turn_proofs)
    }
}

#[derive(Debug)]
#[non_exhaustive]
pub struct SeatRecord {
    pub seat: Seat,
    pub manifest: Option<Arc<Manifest>>,
    /// Absent if the run is still sealed, or never ended.
    pub ending: Option<Ending>,
    /// Absent if the run's key was not locked with Seal.
    pub seal: Option<openverdict_seal::Header>,
    /// Kept only while the vote is not revealed.
    pub(crate) sealed: Option<Sealed>,
    /// What its run looked up, each with the place of the observation that answers it.
    pub lookups: Vec<(usize, Lookup)>,
    pub replies: Standing,
    pub pages: Standing,
}

#[derive(Debug)]
pub enum Lookup {
    Search { query: String, limit: usize },
    Slices(Vec<SliceRequest>),
}

impl SeatRecord {
    pub fn observations(&self) -> &[Observation] {
        match &self.ending {
            Some(Ending::Voted(bundle)) => &bundle.observations,
            Some(Ending::Failed(record)) => &record.observations,
            None => &[],
        }
    }

    pub fn transcript(&self) -> Option<&Transcript> {
        match self.ending.as_ref()? {
            Ending::Voted(bundle) => bundle.transcript.as_ref(),
            Ending::Failed(record) => record.transcript.as_ref(),
        }
    }

    pub fn bundle(&self) -> Option<&Bundle> {
        match &self.ending {
            Some(Ending::Voted(bundle)) => Some(bundle),
            _ => None,
        }
    }
}
