//! The searches and pages of one claim. Each is fetched once, however many seats and attempts ask.

use std::{
    collections::BTreeMap,
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use futures::future::try_join_all;
use openverdict_net::Backoff;
use openverdict_protocol::{
    Hash, canonical,
    claim::Submission,
    corpus::Snapshot,
    evidence::{EvidenceManifest, Fetched, OUTAGE, Source, SourceClass, VERBATIM},
    juror::{self, Observation, SliceRequest},
    rules::Verification,
    text::Texts,
};
use openverdict_sources::{Bound, Error::Status, Hit, Page, Sources};
use tokio::sync::OnceCell;

use crate::{
    Engine, Error,
    slicer::{self, Slicer},
};

/// Before each further try at a page whose server is busy.
const BACKOFF: Backoff = Backoff::new(1_000, 4, 4_000);
const RETRIES: u32 = 2;

type Cells<K, T> = Mutex<BTreeMap<K, Arc<OnceCell<T>>>>;

pub(crate) struct Pages<'a> {
    engine: &'a Engine,
    snapshot: Option<Snapshot>,
    sources: OnceCell<Arc<dyn Sources>>,
    /// The claim's binding source, if it is a page.
    bound_to: Option<String>,
    /// By the query's words and the number of results. Only a search that worked is kept.
    searches: Cells<(String, usize), Vec<Hit>>,
    /// None of them has a slice.
    by_url: Cells<String, Fetched<Source>>,
    /// By the hash of such a source.
    slicers: Cells<Hash, Fetched<Arc<Slicer>>>,
    /// Of the pages that runs hold whole.
    texts: Mutex<Texts>,
}

impl<'a> Pages<'a> {
    /// Without a `snapshot`, a corpus is read as it is when it is first needed.
    pub(crate) fn new(engine: &'a Engine, snapshot: Option<Snapshot>) -> Self {
        let (sources, searches, by_url, slicers, texts) = Default::default();
        Self { engine, snapshot, bound_to: None, sources, searches, by_url, slicers, texts }
    }

    /// Starts with what the ledger and the journal show that `verification`'s latest hearing has fetched.
    pub(crate) async fn of(
        engine: &'a Engine,
        verification: &Verification,
        snapshot: Option<Snapshot>,
    ) -> Result<Self, Error> {
        let submission: Submission = engine.load(verification.terms.submission_hash).await?;
        let pages = Self {
            bound_to: submission.source_url().map(Into::into),
            ..Self::new(engine, snapshot)
        };
        let hearing = verification.attempt().hearing.number;
        for attempt in verification.attempts.iter().filter(|it| it.hearing.number == hearing) {
            if let Some(frozen) = attempt.evidence.first() {
                pages.recall_evidence(&engine.load(frozen.manifest_hash).await?).await?;
            }
            let Some(round) = attempt.rounds.first() else { continue };
            for seat in &round.seats {
                let id = juror::run_id(attempt.attempt_id, seat.id, round.phase);
                let slot = engine.stores.slot(verification.id, id);
                let journalled = engine.stores.journal.read(slot).await?;
                pages.recall(journalled.iter().flat_map(Observation::sources).collect()).await?;
            }
        }
        Ok(pages)
    }

    pub(crate) fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// What the claim's jurors search and open.
    pub(crate) async fn sources(&self) -> Result<&dyn Sources, Error> {
        let (sources, queue) = (&self.engine.sources, &self.engine.stores.queue);
        let pinned = self.sources.get_or_try_init(|| async {
            let snapshot = match &self.snapshot {
                Some(snapshot) => Some(queue.restore(snapshot, sources.as_ref()).await?),
                None => sources.snapshot().await?,
            };
            let pinned = snapshot.map_or(sources.clone(), |snapshot| Arc::new(snapshot));
            Ok::<_, Error>(Bound::to(self.bound_to.as_deref(), pinned))
        });
        Ok(pinned.await?.as_ref())
    }

    pub(crate) async fn search(
        &self,
        query: &str,
        limit: usize,
    ) -> Result<Result<Vec<Hit>, openverdict_sources::Error>, Error> {
        let sources = self.sources().await?;
        let words = query.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let cell = cell(&self.searches, (words, limit));
        Ok(cell.get_or_try_init(|| sources.search(query, limit)).await.cloned())
    }

    /// A page that failed one attempt may well answer the next.
    pub(crate) fn forget_failures(&self) {
        lock(&self.by_url).retain(|_, cell| matches!(cell.get(), Some(Fetched::Found(_))));
        lock(&self.slicers).retain(|_, cell| matches!(cell.get(), Some(Fetched::Found(_))));
    }

    pub(crate) fn texts(&self) -> MutexGuard<'_, Texts> {
        lock(&self.texts)
    }

    /// Fetches the pages side by side, and keeps what an audit needs of them.
    pub(crate) async fn slices(
        &self,
        requests: Vec<SliceRequest>,
    ) -> Result<Vec<Fetched<Source>>, Error> {
        try_join_all(requests.into_iter().map(|it| self.slice(it)).collect::<Vec<_>>()).await
    }

    /// For `conversation-v1`, whose runs hold even a corpus's documents whole.
    pub(crate) async fn whole(&self, urls: &[String]) -> Result<Vec<Fetched<Source>>, Error> {
        try_join_all(urls.iter().map(|url| self.fetch(url, url, true)).collect::<Vec<_>>()).await
    }

    pub(crate) async fn recall_evidence(&self, evidence: &EvidenceManifest) -> Result<(), Error> {
        for item in &evidence.items {
            // A discovered page may be an independent seat's word, which no later jury is served.
            if item.source_class == SourceClass::UserSubmitted {
                self.recall(vec![&item.source]).await?;
            } else {
                self.recall_text(&item.source).await?;
            }
        }
        Ok(())
    }

    /// Takes in sources that are already archived.
    pub(crate) async fn recall(&self, sources: Vec<&Source>) -> Result<(), Error> {
        for source in sources {
            // The protocol's own texts belong to their attempt, and are no pages.
            if source.parser_version != VERBATIM {
                // A cell that is filled or being filled holds this same page.
                let _ = cell(&self.by_url, source.source_url.clone())
                    .set(Fetched::Found(source.without_slice()));
            }
            self.recall_text(source).await?;
        }
        Ok(())
    }

    async fn recall_text(&self, source: &Source) -> Result<(), Error> {
        if source.slice.is_none() && self.texts().get(source.canonical_hash).is_err() {
            let bytes = self.engine.stores.archive.get(source.canonical_hash).await?;
            let not_text = |_| Error::Inconsistent("the text of a page is not UTF-8".into());
            self.texts().insert(String::from_utf8(bytes).map_err(not_text)?);
        }
        Ok(())
    }

    async fn slice(&self, request: SliceRequest) -> Result<Fetched<Source>, Error> {
        let source = match request.held {
            Some(source) => source,
            None => match self.fetch(&request.url, &request.link, false).await? {
                Fetched::Found(source) => source,
                failed => return Ok(failed),
            },
        };
        let cell = cell(&self.slicers, canonical::hash(&source));
        let slicer = match cell.get_or_try_init(|| self.read_again(&source)).await? {
            Fetched::Found(slicer) => slicer.clone(),
            Fetched::Error(message) => return Ok(Fetched::Error(message.clone())),
        };
        let is_small = slicer.is_small();
        let cut = move || slicer.cut(request.span, request.wanted.as_deref());
        let slice = Some(slicing(is_small, cut).await?);
        Ok(Fetched::Found(Source { slice, ..source }))
    }

    /// `url` is the normal form of `link`.
    async fn fetch(&self, url: &str, link: &str, is_whole: bool) -> Result<Fetched<Source>, Error> {
        let cell = cell(&self.by_url, url.into());
        cell.get_or_try_init(|| self.retrieve(url, link, is_whole)).await.cloned()
    }

    async fn retrieve(
        &self,
        url: &str,
        link: &str,
        is_whole: bool,
    ) -> Result<Fetched<Source>, Error> {
        let (sources, is_busy) =
            (self.sources().await?, |it: &_| matches!(it, Status(429 | 500..)));
        let opened = BACKOFF.retry(RETRIES, || sources.open(link), is_busy).await;
        let mut page = match opened {
            Ok(page) => page,
            Err(error) if error.may_pass() => {
                return Ok(Fetched::Error(format!("{OUTAGE}{error}")));
            }
            Err(error) => return Ok(Fetched::Error(error.to_string())),
        };
        page.commitment.take_if(|_| is_whole);
        let stores = &self.engine.stores;
        match &mut page.commitment {
            Some(commitment) => {
                commitment.inclusion.take_if(|_| self.snapshot.is_none());
                stores.queue.keep_document(&page.raw)?;
            }
            None => stores.archive.put(&[&page.raw, page.document.text.as_bytes()]).await?,
        }
        let source = page.source(url, self.engine.now_ms());
        if is_whole {
            self.texts().insert(page.document.text);
        } else {
            let slicer = slicing(slicer::is_small(&page), move || Slicer::new(&page)).await?;
            // A cell that is filled or being filled cuts the same slices.
            let _ =
                cell(&self.slicers, canonical::hash(&source)).set(Fetched::Found(slicer.into()));
        }
        Ok(Fetched::Found(source))
    }

    /// A page that another process fetched.
    async fn read_again(&self, source: &Source) -> Result<Fetched<Arc<Slicer>>, Error> {
        let stores = &self.engine.stores;
        let raw = match source.commitment {
            None => Some(stores.archive.get(source.content_hash).await?),
            Some(_) => match stores.queue.document(source.content_hash)? {
                Some(raw) => Some(raw),
                // An independent seat has a document of the court's only if its own corpus does.
                None => self.sources().await?.open(&source.source_url).await.ok().map(|it| it.raw),
            },
        };
        let Some(raw) = raw.filter(|raw| Hash::of(raw) == source.content_hash) else {
            return Ok(Fetched::Error("this seat does not have the document".into()));
        };
        let source = source.clone();
        slicing(false, move || {
            Ok(match Page::replay(&source, raw) {
                Ok(page) => Fetched::Found(Slicer::new(&page)?.into()),
                Err(error) => Fetched::Error(error.to_string()),
            })
        })
        .await
    }
}

fn cell<K: Ord, T>(cells: &Cells<K, T>, key: K) -> Arc<OnceCell<T>> {
    lock(cells).entry(key).or_default().clone()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a slicer's `work`. Unless that is small, it runs where it cannot hold up other jurors.
async fn slicing<T: Send + 'static>(
    is_small: bool,
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let done = match is_small {
        true => work(),
        false => tokio::task::spawn_blocking(work).await.map_err(io::Error::from).flatten(),
    };
    done.map_err(|cause| Error::File { path: std::env::temp_dir(), cause })
}
