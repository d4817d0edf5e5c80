//! Does a case's searches, readings of pages and local models' work again, for checks X1 to X4.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use futures::future::join_all;
use openverdict_audit::{
    Case, CheckId::*, Checks, Lookup, Report, SeatRecord, Standing, seat_subject,
};
use openverdict_protocol::{
    Hash, canonical, corpus,
    evidence::{Fetched, OUTAGE, Source},
    juror::{Answer, ModelPin, Observation, Reading, Seen, SliceRequest},
    versions::Conversation,
};
use openverdict_sources::{Bound, Page, Snapshot, Sources};

use crate::{Error, run::recorded_hit, slicer::Slicer};

/// Runs a local model.
#[async_trait::async_trait]
pub trait Rescorer: Sync {
    /// `readings`, with the scores that the model gives them now.
    async fn rescore(
        &self,
        pin: &ModelPin,
        statement: &str,
        readings: &[Reading],
    ) -> Result<Vec<Reading>, String>;
}

/// `documents` are the reader's own, and must have no crawler.
pub async fn recompute(
    report: &mut Report,
    documents: Option<&Snapshot>,
    models: &dyn Rescorer,
) -> Result<(), Error> {
    let Some(case) = &mut report.case else { return Ok(()) };
    let mut checks = Checks::default();
    if let Some(documents) = matching(case, documents, &mut checks) {
        look_up_again(case, documents, &mut checks).await?;
    }
    score_again(case, models, &mut checks).await;
    report.amend(&[X1, X2, X3, X4], checks);
    Ok(())
}

fn matching<'s>(
    case: &mut Case,
    documents: Option<&'s Snapshot>,
    checks: &mut Checks,
) -> Option<&'s Snapshot> {
    checks.about("the documents");
    let is_on_corpus = case.verification.terms.search_provider == corpus::PROVIDER
        && case.seats().next().is_some();
    match (case.snapshot(), documents) {
        _ if !is_on_corpus => checks.skip(X1, "no jury searched a corpus, and the web cannot be searched as it was"),
        (None, _) => checks.unavailable(X1, "the claim took no snapshot of its documents, as when it is asked before its deadline"),
        (_, None) => checks.unavailable(X1, "name the claim's documents with --corpus"),
        (Some(claimed), Some(own)) if claimed.root != own.root() => checks.unavailable(
            X1,
            format!(
                "your {} documents are not the claim's {}. Their bytes, their names and their folder's name must all be the same{}",
                own.documents(),
                claimed.documents,
                case.excerpted().first().map(|it| format!(". One of the claim's is {}", it.source_url)).unwrap_or_default()
            ),
        ),
        _ => {
            checks.pass(X1);
            case.has_snapshots_documents = true;
        }
    }
    documents.filter(|_| case.has_snapshots_documents)
}

async fn look_up_again(
    case: &mut Case,
    documents: &Snapshot,
    checks: &mut Checks,
) -> Result<(), Error> {
    let source = case.submission.as_ref().and_then(|it| it.source_url());
    let mut library =
        Library { sources: Bound::to(source, Arc::new(documents.clone())), pages: BTreeMap::new() };
    for (attempt, record) in case.verification.attempts.iter().zip(&mut case.attempts) {
        let (Some(round), Some(seats)) = (attempt.rounds.first(), record.rounds.first_mut()) else {
            continue;
        };
        // An independent seat searches its own sources.
        for (index, seat) in
            seats.iter_mut().enumerate().filter(|it| !it.1.seat.agent.profile.independent)
        {
            checks.about(seat_subject(attempt, round.phase, index));
            if library.repeats(seat, checks).await? {
                seat.pages = Standing::Proved;
            }
        }
    }
    Ok(())
}

struct Library {
    sources: Arc<dyn Sources>,
    /// Nothing for a page that is not among the documents.
    pages: BTreeMap<String, Option<(Page, Slicer)>>,
}

impl Library {
    async fn repeats(&mut self, seat: &SeatRecord, checks: &mut Checks) -> Result<bool, Error> {
        let mut is_whole = true;
        for (place, lookup) in &seat.lookups {
            match (lookup, seat.observations().get(*place).map(|it| &it.seen)) {
                (Lookup::Search { query, limit }, Some(Seen::Search(Fetched::Found(recorded)))) => {
                    let hits = self.sources.search(query, *limit).await.map_err(unreadable)?;
                    let hits = Vec::from_iter(
                        hits.into_iter().map(|it| recorded_hit(it, Conversation::V2)),
                    );
                    is_whole &= checks.same(
                        X2,
                        &format!("the result of the search for {query:?}"),
                        &hits,
                        recorded,
                    );
                }
                (Lookup::Slices(requests), Some(Seen::Pages(recorded))) => {
                    for (request, recorded) in requests.iter().zip(recorded) {
                        is_whole &= self.gives(request, recorded, checks).await?;
                    }
                }
                // An outage voids its attempt in public, and cannot be had again.
                _ => is_whole = false,
            }
        }
        Ok(is_whole)
    }

    async fn gives(
        &mut self,
        request: &SliceRequest,
        recorded: &Fetched<Source>,
        checks: &mut Checks,
    ) -> Result<bool, Error> {
        let url = &request.url;
        if !self.pages.contains_key(url) {
            let page = match self.sources.open(&request.link).await {
                Ok(page) => {
                    Some(Slicer::new(&page).map(|slicer| (page, slicer)).map_err(unreadable)?)
                }
                Err(openverdict_sources::Error::NotInCorpus) => None,
                Err(error) => return Err(unreadable(error)),
            };
            self.pages.insert(url.clone(), page);
        }
        Ok(match (&self.pages[url], recorded) {
            (Some((page, slicer)), Fetched::Found(recorded)) => {
                let slice =
                    Some(slicer.cut(request.span, request.wanted.as_deref()).map_err(unreadable)?);
                checks.same(
                    X3,
                    url,
                    &Source { slice, ..page.source(url, recorded.retrieved_at) },
                    recorded,
                )
            }
            (Some(_), Fetched::Error(cause)) => {
                let cause = cause.trim_start_matches(OUTAGE);
                checks.fail(
                    X3,
                    format!("{url} is among the documents, and its juror was told: {cause}"),
                );
                false
            }
            (None, Fetched::Found(_)) if !url.starts_with("http") => {
                checks.fail(X3, format!("{url} is not among the documents"));
                false
            }
            (None, _) => !url.starts_with("http"),
        })
    }
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Inconsistent(format!("your documents cannot be read: {cause}"))
}

/// Seats of one model mostly read the same passages, and each is read once.
async fn score_again(case: &mut Case, models: &dyn Rescorer, checks: &mut Checks) {
    let statement = case.submission.as_ref().map(|it| it.statement.clone()).unwrap_or_default();
    let mut by_model = BTreeMap::<Hash, (ModelPin, Vec<Run>)>::new();
    for (at, (attempt, record)) in case.verification.attempts.iter().zip(&case.attempts).enumerate()
    {
        for (phase, (round, seats)) in attempt.rounds.iter().zip(&record.rounds).enumerate() {
            for (index, seat) in seats.iter().enumerate() {
                let Some(pin) =
                    seat.manifest.as_ref().map(|it| &it.model).filter(|it| it.hosted().is_none())
                else {
                    continue;
                };
                let spoken = record
                    .turns()
                    .filter(|(turn, _)| phase == 0 && usize::from(turn.seat_number) == index + 1);
                let observations =
                    seat.observations().iter().chain(spoken.map(|(_, proof)| &proof.observation));
                let observations = Vec::from_iter(observations);
                let run = Run {
                    place: [at, phase, index],
                    subject: seat_subject(attempt, round.phase, index),
                    readings: readings(&observations),
                    has_failed_call: observations.iter().any(|it| it.is_failed_call()),
                };
                by_model
                    .entry(canonical::hash(pin))
                    .or_insert((pin.clone(), Vec::new()))
                    .1
                    .push(run);
            }
        }
    }
    let scored = by_model.values().map(|(pin, runs)| async {
        // In their first order, since a language model reuses what one prompt shares with the last.
        let (all, mut seen) =
            (runs.iter().flat_map(|run| run.readings.iter().flatten()), BTreeSet::new());
        let (hashes, distinct): (Vec<_>, Vec<_>) =
            all.map(|it| (canonical::hash(it), it.clone())).filter(|it| seen.insert(it.0)).unzip();
        let fresh = models.rescore(pin, &statement, &distinct).await;
        fresh.map(|fresh| BTreeMap::from_iter(hashes.into_iter().zip(fresh)))
    });
    let scored = join_all(Vec::from_iter(scored)).await;
    for ((pin, runs), fresh) in by_model.into_values().zip(scored) {
        if let Err(cause) = &fresh {
            checks.about(pin.id.clone());
            checks.unavailable(X4, cause);
        }
        for Run { place: [at, phase, index], subject, readings, has_failed_call } in runs {
            checks.about(subject);
            match (&fresh, readings) {
                (_, None) => checks.fail(X4, "a reply of its local model has no scores"),
                (Err(_), _) => {}
                (Ok(fresh), Some(recorded)) => {
                    let expected = Vec::from_iter(
                        recorded.iter().filter_map(|it| fresh.get(&canonical::hash(it))).cloned(),
                    );
                    let what = format!("what {} read", pin.id);
                    if checks.same(X4, &what, &expected, &recorded) && !has_failed_call {
                        case.attempts[at].rounds[phase][index].replies = Standing::Proved;
                    }
                }
            }
        }
    }
}

/// A local seat's run, with its turns in the debate.
struct Run {
    /// Its attempt, round and seat.
    place: [usize; 3],
    subject: String,
    readings: Option<Vec<Reading>>,
    /// A failure cannot be had again, so an invented one would pass.
    has_failed_call: bool,
}

/// Nothing if a reply is of a kind that only a hosted model gives.
fn readings(observations: &[&Observation]) -> Option<Vec<Reading>> {
    let mut all = Vec::new();
    for observation in observations {
        match &observation.seen {
            Seen::Reply(call) if let Answer::Local { readings, .. } = &call.answer => {
                all.extend_from_slice(readings)
            }
            Seen::Reply(call) if !matches!(call.answer, Answer::Failed(_)) => return None,
            _ => {}
        }
    }
    Some(all)
}
