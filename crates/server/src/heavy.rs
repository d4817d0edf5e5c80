//! Work that is too much for an async thread, such as an audit. No client gets all the turns, and
//! those who ask for the same answer share one.

use std::{
    num::NonZero,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use axum::{body::Bytes, http::StatusCode};
use futures::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use lru::LruCache;
use openverdict_protocol::rules::Verification;
use tokio::{runtime::Handle, sync::Semaphore, task::spawn_blocking, time::timeout};

use crate::{
    ApiError, App,
    claims::Key,
    frame::{Client, LONGEST_WAIT, Turns},
};

/// A verdict's page asks for its case file while its next page may still be loading.
const TURNS_PER_CLIENT: usize = 2;
const KEPT_JOBS: NonZero<usize> = NonZero::new(256).unwrap();

pub(crate) struct Heavy {
    turns: Arc<Semaphore>,
    own_turns: Turns,
    jobs: Mutex<LruCache<Key, (Verification, Job)>>,
}

type Job = Shared<BoxFuture<'static, Result<Bytes, ApiError>>>;

/// How long an answer stays true.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    No,
    /// Only for a small answer.
    WhileUnchanged,
    ForGood,
}

impl Keep {
    pub(crate) fn for_good_if(is_final: bool) -> Self {
        if is_final { Self::ForGood } else { Self::No }
    }
}

impl Default for Heavy {
    fn default() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            turns: Arc::new(Semaphore::new(cores.div_ceil(2) + TURNS_PER_CLIENT)),
            own_turns: Turns::new(TURNS_PER_CLIENT),
            jobs: Mutex::new(LruCache::new(KEPT_JOBS)),
        }
    }
}

impl Heavy {
    /// The turns go with the work, which carries on if its client hangs up.
    async fn run<T: Send + 'static>(
        &self,
        own_turn: impl Send + 'static,
        work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
    ) -> Result<T, ApiError> {
        let turn = timeout(LONGEST_WAIT, self.turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| {
            let message = "too many such requests are waiting; try again";
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message)
                .retry_after(LONGEST_WAIT)
        })?;
        let done = spawn_blocking(move || (Handle::current().block_on(work), turn, own_turn).0);
        done.await.map_err(ApiError::internal)?
    }

    fn jobs(&self) -> MutexGuard<'_, LruCache<Key, (Verification, Job)>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl App {
    pub(crate) async fn heavy<T: Send + 'static>(
        &self,
        client: Client,
        work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
    ) -> Result<T, ApiError> {
        self.heavy.run(self.heavy.own_turns.take(client).await?, work).await
    }

    /// The answer `key` about a claim that stands as `state` does. `work` runs only if nobody has it or is making it.
    pub(crate) async fn heavy_once(
        &self,
        client: Client,
        key: Key,
        state: &Verification,
        work: BoxFuture<'static, Result<(Bytes, Keep), ApiError>>,
    ) -> Result<Bytes, ApiError> {
        // Taken first, so that nobody shares a job that waits on another client's turns.
        let own_turn = self.heavy.own_turns.take(client).await?;
        let job = {
            let mut jobs = self.heavy.jobs();
            match (self.cache.get(key), jobs.get(&key)) {
                (Some(kept), _) => return Ok(kept),
                (_, Some((theirs, job))) if theirs == state => job.clone(),
                _ => {
                    let (app, own_state) = (self.clone(), state.clone());
                    let task = tokio::spawn(async move {
                        let done = app.heavy.run(own_turn, work).await;
                        app.finish_job(key, &own_state, done)
                    });
                    let job = task.map(|it| it.map_err(ApiError::internal)?).boxed().shared();
                    jobs.put(key, (state.clone(), job.clone()));
                    job
                }
            }
        };
        job.await
    }

    fn finish_job(
        &self,
        key: Key,
        state: &Verification,
        done: Result<(Bytes, Keep), ApiError>,
    ) -> Result<Bytes, ApiError> {
        let mut jobs = self.heavy.jobs();
        if let Ok((answer, Keep::ForGood)) = &done {
            self.cache.keep(key, answer.clone());
        }
        let is_kept = matches!(done, Ok((_, Keep::WhileUnchanged)));
        if !is_kept && jobs.peek(&key).is_some_and(|(theirs, _)| theirs == state) {
            jobs.pop(&key);
        }
        done.map(|(answer, _)| answer)
    }
}
