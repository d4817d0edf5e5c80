//! Each client's share of one process, so that none can starve the others.

use std::{
    collections::HashMap,
    num::NonZero,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    extract::{FromRequestParts, MatchedPath, Request, State},
    http::StatusCode,
    middleware::Next,
    response::{IntoResponse, Response},
};
use lru::LruCache;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use super::{Client, rate_limit::rate_limited};
use crate::{ApiError, App, Settings, guard::Operator, pages::PageError};

/// How long a request may wait for its turn.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(10);
const READS_AT_ONCE: usize = 16;
const REVIEWS_AT_ONCE: usize = 2;
/// Of all strangers together.
const UPLOADS_AT_ONCE: usize = 8;
/// On Sui, each of these costs the operator requests to a node.
const ACCOUNT_ROUTES: [&str; 2] = ["/api/ledger/accounts/", "/api/ledger/prepare"];
const ACCOUNT_READS_PER_WRITE: u32 = 60;
const MINUTE: Duration = Duration::from_secs(60);
const COUNTED_CLIENTS: NonZero<usize> = NonZero::new(1 << 16).unwrap();

pub(crate) struct Shares {
    pub(crate) streams: Turns,
    pub(crate) reviews: Turns,
    pub(crate) uploads: Arc<Semaphore>,
    reads: Turns,
    /// When each client's minute began, and its requests since.
    account_reads: Mutex<LruCache<Client, (Instant, u32)>>,
}

/// So many at once for each client. One that holds none and waits for none takes no memory.
#[derive(Clone)]
pub(crate) struct Turns {
    each: usize,
    clients: Arc<Mutex<HashMap<Client, Line>>>,
}

struct Line {
    places: Arc<Semaphore>,
    /// Those that hold a place, and those that wait.
    members: usize,
}

pub(crate) struct Turn {
    turns: Turns,
    client: Client,
    place: Option<OwnedSemaphorePermit>,
}

impl Shares {
    pub(crate) fn new(settings: &Settings) -> Self {
        Self {
            streams: Turns::new(settings.max_connections_per_client.get() as usize),
            reviews: Turns::new(REVIEWS_AT_ONCE),
            uploads: Arc::new(Semaphore::new(UPLOADS_AT_ONCE)),
            reads: Turns::new(READS_AT_ONCE),
            account_reads: Mutex::new(LruCache::sparse(COUNTED_CLIENTS)),
        }
    }

    fn count_account_read(&self, client: Client, per_minute: u32) -> Result<(), ApiError> {
        let mut counts = self.account_reads.lock().unwrap_or_else(PoisonError::into_inner);
        let (began, used) = counts.get_or_insert_mut(client, || (Instant::now(), 0));
        if began.elapsed() >= MINUTE {
            (*began, *used) = (Instant::now(), 0);
        }
        if *used >= per_minute {
            return Err(rate_limited(per_minute, MINUTE.saturating_sub(began.elapsed())));
        }
        *used += 1;
        Ok(())
    }
}

/// A read holds one of its client's turns until its answer begins.
pub(super) async fn ration(State(app): State<App>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let is_account = ACCOUNT_ROUTES.iter().any(|start| route.starts_with(start));
    let is_free = matches!(route, "/healthz" | "/readyz" | "/metrics");
    let is_api = route.starts_with("/api/");
    let is_rationed = is_account || (parts.method.is_safe() && !is_free);
    let turn = async {
        if !is_rationed || Operator::from_request_parts(&mut parts, &app).await.is_ok() {
            return Ok(None);
        }
        let client = Client::from_request_parts(&mut parts, &app).await?;
        let per_minute = app.rate_limit_for(&parts).saturating_mul(ACCOUNT_READS_PER_WRITE);
        if is_account && per_minute > 0 {
            app.shares.count_account_read(client, per_minute)?;
        }
        app.shares.reads.take(client).await.map(Some)
    };
    match turn.await {
        Ok(_turn) => next.run(Request::from_parts(parts, body)).await,
        Err(refusal) if is_api => refusal.into_response(),
        Err(refusal) => PageError::from(refusal).into_response(),
    }
}

pub(crate) fn too_many_at_once() -> ApiError {
    let message = "this client has too many requests under way at once";
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too_many_at_once", message)
        .retry_after(LONGEST_WAIT)
}

impl Turns {
    pub(crate) fn new(each: usize) -> Self {
        Self { each, clients: Arc::default() }
    }

    /// Waits for one, but not for ever.
    pub(crate) async fn take(&self, client: Client) -> Result<Turn, ApiError> {
        let (mut turn, places) = self.join(client);
        turn.place = timeout(LONGEST_WAIT, places.acquire_owned()).await.ok().and_then(Result::ok);
        turn.place.is_some().then_some(turn).ok_or_else(too_many_at_once)
    }

    pub(crate) fn try_take(&self, client: Client) -> Option<Turn> {
        let (mut turn, places) = self.join(client);
        turn.place = Some(places.try_acquire_owned().ok()?);
        Some(turn)
    }

    fn join(&self, client: Client) -> (Turn, Arc<Semaphore>) {
        let mut clients = self.clients();
        let new = || Line { places: Arc::new(Semaphore::new(self.each)), members: 0 };
        let line = clients.entry(client).or_insert_with(new);
        line.members += 1;
        (Turn { turns: self.clone(), client, place: None }, line.places.clone())
    }

    fn clients(&self) -> MutexGuard<'_, HashMap<Client, Line>> {
        self.clients.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut clients = self.turns.clients();
        match clients.get_mut(&self.client) {
            Some(Line { members: members @ 2.., .. }) => *members -= 1,
            _ => drop(clients.remove(&self.client)),
        }
    }
}
