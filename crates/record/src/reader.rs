//! A claim's blobs, each checked against what the ledger says of it.

use openverdict_archive::Archive;
use openverdict_protocol::{
    Hash, RunKey,
    canonical::{self, ReadError, Record},
    claim::Submission,
    corpus::Unread,
    debate::DebateTranscript,
    evidence::EvidenceManifest,
    juror::{Bundle, FailureRecord, Output},
    rules::{Approval, Attempt, Revealed, Seat, Stage, Terms},
    seal::Sealed,
};

use serde::Deserialize;

use crate::Error;

pub async fn load<T: Record>(archive: &dyn Archive, hash: Hash) -> Result<T, Error> {
    Ok(canonical::read(&archive.get(hash).await?)?)
}

/// Whatever `seat` sealed. To show a run, use [`revealed_run`].
pub async fn unseal(archive: &dyn Archive, seat: &Seat, key: &RunKey) -> Result<Bundle, Error> {
    let approval = seat.approval.ok_or_else(|| invalid("a seat committed without a run"))?;
    open(&archive.get(approval.sealed_hash).await?, key)
}

/// The ballot alone, which is a small part of the work of [`unseal`].
pub async fn unseal_output(
    archive: &dyn Archive,
    sealed_hash: Hash,
    key: &RunKey,
) -> Result<Output, Error> {
    open_output(&archive.get(sealed_hash).await?, key)
}

/// The run behind the vote that `seat` revealed. Only the key on the ledger opens it.
pub async fn revealed_run(archive: &dyn Archive, seat: &Seat) -> Result<Bundle, Error> {
    let (approval, revealed) =
        seat.approval.zip(seat.revealed).ok_or_else(|| invalid("it was not revealed"))?;
    checked(unseal(archive, seat, &revealed.run_key).await?, &approval, &revealed)
}

// These are not async, so that they are compiled here and not in every caller.
fn open(sealed: &[u8], key: &RunKey) -> Result<Bundle, Error> {
    Ok(canonical::read(&canonical::read::<Sealed>(sealed)?.open(key)?)?)
}

fn open_output(sealed: &[u8], key: &RunKey) -> Result<Output, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Ballot {
        validated_output: Output,
    }
    let core = serde_json::from_slice::<Sealed>(sealed).map_err(ReadError::from)?.open(key)?;
    Ok(serde_json::from_slice::<Ballot>(&core).map_err(ReadError::from)?.validated_output)
}

fn checked(run: Bundle, approval: &Approval, revealed: &Revealed) -> Result<Bundle, Error> {
    let mut hashes = run.hashes(approval, revealed).into_iter();
    if run.validated_output.vote() != revealed.vote {
        Err(invalid("it does not hold the vote that was revealed"))
    } else if hashes.any(|(_, computed, recorded)| computed != recorded) {
        Err(invalid("it is not the run that its seat committed to"))
    } else {
        Ok(run)
    }
}

/// Gives nothing for a blob that is absent or is not what was cited, as a stranger's may be. It
/// fails only if the archive itself does.
pub struct Reader<'a> {
    pub(crate) archive: &'a dyn Archive,
    /// The first bad record that it met.
    pub(crate) fault: Option<Error>,
}

impl<'a> Reader<'a> {
    pub fn new(archive: &'a dyn Archive) -> Self {
        Self { archive, fault: None }
    }

    /// False once it has passed over a blob. That may yet be restored, so what was read is not final.
    pub fn is_whole(&self) -> bool {
        self.fault.is_none()
    }

    pub async fn record<T: Record>(&mut self, hash: Option<Hash>) -> Result<Option<T>, Error> {
        let Some(hash) = hash else { return Ok(None) };
        let read = load(self.archive, hash).await;
        self.tolerate(read)
    }

    /// A source's canonical text.
    pub async fn text(&mut self, hash: Hash) -> Result<Option<String>, Error> {
        let text = |bytes| String::from_utf8(bytes).map_err(|_| invalid("a text is not UTF-8"));
        let read = self.archive.get(hash).await.map_err(Error::from).and_then(text);
        self.tolerate(read)
    }

    /// Blank if whoever opened the claim did not publish it.
    pub async fn submission(&mut self, terms: &Terms) -> Result<Submission, Error> {
        let read = self.record::<Submission>(Some(terms.submission_hash)).await?;
        let asked = read.filter(|submission| submission.content_hash() == terms.content_hash);
        Ok(asked.unwrap_or_else(Submission::blank))
    }

    /// The last freeze, which holds all of any before it.
    pub async fn evidence(&mut self, attempt: &Attempt) -> Result<Option<EvidenceManifest>, Error> {
        self.record(attempt.evidence.last().map(|frozen| frozen.manifest_hash)).await
    }

    pub async fn debate(
        &mut self,
        evidence: &EvidenceManifest,
    ) -> Result<Option<DebateTranscript>, Error> {
        let transcript = evidence.items.iter().find(|item| item.is_debate());
        self.record(transcript.map(|item| item.source.canonical_hash)).await
    }

    /// The files that no juror could read, which only an UNRESOLVED attempt discloses.
    pub async fn unread(
        &mut self,
        attempt: &Attempt,
        evidence: Option<&EvidenceManifest>,
    ) -> Result<Option<Unread>, Error> {
        let hash = evidence.and_then(|evidence| evidence.snapshot.as_ref()?.unread_hash);
        self.record(hash.filter(|_| attempt.stage == Stage::Unresolved)).await
    }

    /// The record of the run that voided `attempt`.
    pub async fn failure(&mut self, attempt: &Attempt) -> Result<Option<FailureRecord>, Error> {
        self.record(attempt.void.and_then(|void| void.record_hash)).await
    }

    pub async fn sealed(&mut self, seat: &Seat) -> Result<Option<Sealed>, Error> {
        self.record(seat.approval.map(|approval| approval.sealed_hash)).await
    }

    /// As [`revealed_run`]. There is nothing before the reveal.
    pub async fn run(&mut self, seat: &Seat) -> Result<Option<Bundle>, Error> {
        if seat.revealed.is_none() {
            return Ok(None);
        }
        let read = revealed_run(self.archive, seat).await;
        self.tolerate(read)
    }

    /// The ballot that `seat` revealed. Only an independent seat's is checked against its whole run.
    pub async fn output(&mut self, seat: &Seat) -> Result<Option<Output>, Error> {
        let own = seat.approval.zip(seat.revealed).filter(|_| !seat.agent.profile.independent);
        let Some((approval, revealed)) = own else {
            return Ok(self.run(seat).await?.map(|run| run.validated_output));
        };
        let read = unseal_output(self.archive, approval.sealed_hash, &revealed.run_key).await;
        let is_revealed = |output: &Output| {
            (output.vote(), canonical::hash(output)) == (revealed.vote, revealed.output_hash)
        };
        self.tolerate(read.and_then(|output| match is_revealed(&output) {
            true => Ok(output),
            false => Err(invalid("it does not hold the vote that was revealed")),
        }))
    }

    pub(crate) fn tolerate<T>(&mut self, read: Result<T, Error>) -> Result<Option<T>, Error> {
        match read {
            Err(error) if error.is_bad_record() => {
                self.fault.get_or_insert(error);
                Ok(None)
            }
            read => read.map(Some),
        }
    }
}

fn invalid(fault: &str) -> Error {
    Error::Invalid(fault.into())
}
