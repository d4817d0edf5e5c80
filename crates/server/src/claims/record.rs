//! Reads what a claim has made public. Only a key that is on the ledger opens a run.

use axum::http::StatusCode;
use openverdict_archive::Error::{Damaged, Missing};
use openverdict_ledger::Error::Refused;
use openverdict_protocol::{
    Hash, Id,
    claim::Submission,
    corpus::Unread,
    evidence::EvidenceManifest,
    juror::run_id,
    rules::{Attempt, Certificate, Refusal, Seat, Terms, Verification},
    seal::Sealed,
    vote::{Phase, Verdict},
};
use serde::de::DeserializeOwned;

use super::queue;
use crate::{ApiError, App};

/// A seat, with its round and its run.
#[derive(Clone, Copy)]
pub(crate) struct Sitting<'a> {
    pub(crate) attempt: &'a Attempt,
    pub(crate) phase: Phase,
    pub(crate) seat: &'a Seat,
    pub(crate) run_id: Id,
}

/// Reads the blobs of one answer.
pub(crate) struct Reader<'a> {
    app: &'a App,
    /// False once a blob was absent or garbled. It may yet be restored, so the answer is not final.
    pub(crate) is_whole: bool,
}

impl App {
    /// The verification that has this id, or an attempt with it.
    pub(crate) async fn find_claim(&self, id: Id) -> Result<Option<Verification>, ApiError> {
        let ledger = &self.service.stores.ledger;
        match ledger.verification(id).await {
            Err(Refused(Refusal::UnknownClaim)) => {}
            read => return Ok(Some(read?)),
        }
        match ledger.find(&id.to_string(), 1).await?.first() {
            Some(id) => Ok(Some(ledger.verification(*id).await?)),
            None => Ok(None),
        }
    }

    /// The same, or 404.
    pub(crate) async fn claim(&self, id: Id) -> Result<Verification, ApiError> {
        if let Some(verification) = self.find_claim(id).await? {
            return Ok(verification);
        }
        let standing = queue::standing(&self.queued(id)?);
        let message = format!("the claim is not on the ledger; its submission is {standing}");
        Err(ApiError::new(StatusCode::NOT_FOUND, "claim_not_found", message).of_field("id"))
    }
}

impl<'a> Sitting<'a> {
    pub(crate) fn all(attempt: &'a Attempt) -> impl Iterator<Item = Self> {
        attempt.rounds.iter().flat_map(move |round| {
            round.seats.iter().map(move |seat| {
                let (phase, run_id) = (round.phase, run_id(attempt.claim_id, seat.id, round.phase));
                Self { attempt, phase, seat, run_id }
            })
        })
    }

    /// The one with this run, in any attempt, or 404.
    pub(crate) fn of_run(verification: &'a Verification, run: Id) -> Result<Self, ApiError> {
        let mut all = verification.attempts.iter().flat_map(Self::all);
        all.find(|sitting| sitting.run_id == run).ok_or_else(|| ApiError::not_found("run", "run"))
    }
}

impl<'a> Reader<'a> {
    pub(crate) fn new(app: &'a App) -> Self {
        Self { app, is_whole: true }
    }

    /// Nothing if it is absent or garbled, as an independent seat's may be.
    pub(crate) async fn optional<T: DeserializeOwned>(
        &mut self,
        hash: Option<Hash>,
    ) -> Result<Option<T>, ApiError> {
        let Some(hash) = hash else { return Ok(None) };
        self.read(hash, |bytes| serde_json::from_slice(&bytes).ok()).await
    }

    /// As [`Self::optional`], for a source's canonical text.
    pub(crate) async fn text(&mut self, hash: Hash) -> Result<Option<String>, ApiError> {
        self.read(hash, |bytes| String::from_utf8(bytes).ok()).await
    }

    async fn read<T>(
        &mut self,
        hash: Hash,
        parse: impl FnOnce(Vec<u8>) -> Option<T>,
    ) -> Result<Option<T>, ApiError> {
        let read = match self.app.service.stores.archive.get(hash).await {
            Err(Missing(_) | Damaged(_)) => None,
            bytes => parse(bytes?),
        };
        self.is_whole &= read.is_some();
        Ok(read)
    }

    /// Blank if whoever opened the claim did not publish it.
    pub(crate) async fn submission(&mut self, terms: &Terms) -> Result<Submission, ApiError> {
        let read: Option<Submission> = self.optional(Some(terms.submission_hash)).await?;
        Ok(read
            .filter(|it| it.content_hash() == terms.content_hash)
            .unwrap_or_else(Submission::blank))
    }

    /// The files that no juror could read, which only an UNRESOLVED claim discloses.
    pub(crate) async fn unread(
        &mut self,
        certificate: Option<&Certificate>,
        evidence: Option<&EvidenceManifest>,
    ) -> Result<Option<Unread>, ApiError> {
        let is_unresolved = certificate.is_some_and(|it| it.result == Verdict::Unresolved);
        let hash = evidence.and_then(|evidence| evidence.snapshot.as_ref()?.unread_hash);
        self.optional(hash.filter(|_| is_unresolved)).await
    }

    pub(crate) async fn sealed(&mut self, seat: &Seat) -> Result<Option<Sealed>, ApiError> {
        self.optional(seat.approval.map(|approval| approval.sealed_hash)).await
    }

    /// The run, once `seat` has revealed.
    pub(crate) fn open<T: DeserializeOwned>(
        &mut self,
        seat: &Seat,
        sealed: Option<&Sealed>,
    ) -> Option<T> {
        let key = seat.revealed?.run_key;
        let run = sealed.and_then(|sealed| serde_json::from_slice(&sealed.open(&key).ok()?).ok());
        self.is_whole &= run.is_some();
        run
    }
}

/// The attempt with this number, or else the latest.
pub(crate) fn attempt_of(
    verification: &Verification,
    number: Option<u8>,
) -> Result<&Attempt, ApiError> {
    let Some(number) = number else { return Ok(verification.attempt()) };
    let found = verification.attempts.iter().find(|attempt| attempt.number == number);
    found.ok_or_else(|| ApiError::not_found("attempt", "attempt"))
}
