//! The ledger's identity, and its log as the server hands it out.

use openverdict_api::{
    AdmissionRequest, LatestCheckpoint, LedgerIdentity, LogExcerpt, LogPage, ProvenEntry,
};
use openverdict_protocol::{
    Id, PublicKey,
    juror::Manifest,
    log::{Checkpoint, Excerpt, Included, Origin},
};
use serde::de::IgnoredAny;

use crate::{
    Client, Error,
    http::{self, ANSWER_LIMIT, Repeat},
};

impl Client {
    /// The ledger that the server says it has.
    pub async fn origin(&self) -> Result<Origin, Error> {
        let LedgerIdentity { kind, ledger_key, package, .. } = self.read("/ledger").await?;
        Origin::from_parts(&kind, ledger_key, package)
            .ok_or_else(|| Error::malformed(&"this build does not know its kind of ledger"))
    }

    /// The latest checkpoint, which `key` has signed, and how many entries it covers.
    pub async fn checkpoint(&self, key: PublicKey) -> Result<(String, u64), Error> {
        let LatestCheckpoint { checkpoint } = self.read("/ledger/checkpoint").await?;
        let size = open(&checkpoint, key)?.size;
        Ok((checkpoint, size))
    }

    /// The exact bytes of at least one entry from the index `from`, and of none from `until`. Only
    /// an audit of the whole log checks them.
    pub async fn entries(&self, from: u64, until: u64) -> Result<Vec<String>, Error> {
        let LogPage { mut entries, .. } =
            self.read(&format!("/ledger/entries?from={from}")).await?;
        entries.truncate(usize::try_from(until.saturating_sub(from)).unwrap_or(usize::MAX));
        if entries.is_empty() {
            return Err(Error::Malformed(format!("it withholds the entry {from}")));
        }
        Ok(entries)
    }

    /// Has the server's admin let `staker` open the independent seat of `manifest`.
    pub async fn admit(
        &self,
        token: &str,
        manifest: &Manifest,
        staker: PublicKey,
    ) -> Result<(), Error> {
        let body = AdmissionRequest { manifest: manifest.clone(), staker };
        let request =
            || self.post("/ledger/admissions").bearer_auth(token).json(&body).timeout(ANSWER_LIMIT);
        http::json::<IgnoredAny>(Repeat::Harmless, request).await.map(drop)
    }

    /// Those of a verification's entries whose index is `from` or more. On the embedded ledger each
    /// is under a checkpoint that its key has signed.
    pub(crate) async fn excerpt(
        &self,
        origin: Origin,
        id: Id,
        from: u64,
    ) -> Result<Excerpt, Error> {
        let LogExcerpt { checkpoint, entries, .. } =
            self.read(&format!("/ledger/verifications/{id}?from={from}")).await?;
        let included = |ProvenEntry { index, entry, proof }| Included {
            index,
            entry: entry.into_bytes(),
            proof: proof.into_iter().map(|hash| hash.0).collect(),
        };
        let entries: Vec<_> = entries.into_iter().map(included).collect();
        if origin.capabilities().has_log && !entries.is_empty() {
            let signed = open(&checkpoint, origin.key())?;
            if let Some(stray) = entries.iter().find(|included| !signed.covers(included)) {
                let index = stray.index;
                return Err(Error::Malformed(format!("its checkpoint lacks the entry {index}")));
            }
        }
        Ok(Excerpt { origin, checkpoint, entries, cosigned: Vec::new() })
    }
}

fn open(checkpoint: &str, key: PublicKey) -> Result<Checkpoint, Error> {
    Checkpoint::open(checkpoint, key)
        .map_err(|cause| Error::Malformed(format!("its checkpoint is bad: {cause}")))
}
