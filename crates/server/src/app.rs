//! What every route is given.

use std::{env, num::NonZero, sync::Arc, thread, time::Duration};

use axum::http::StatusCode;
use openverdict_engine::Options;
use openverdict_models::gateway::Transport;
use openverdict_protocol::{Hash, juror::Request};
use openverdict_service::Service;
use openverdict_sources::Crawler;
use openverdict_sui::SuiLedger;
use tokio::{
    runtime::Handle,
    sync::{Mutex, Semaphore},
    task::spawn_blocking,
    time::timeout,
};
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Settings, SetupError,
    claims::AnswerCache,
    frame::{HttpMetrics, RATE_LIMITS},
    routes::agents,
};

const MIGRATIONS: &[&str] = &[RATE_LIMITS, agents::TABLE];

/// How long heavy work may wait for its turn.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Clones share everything.
#[derive(Clone)]
pub struct App {
    pub(crate) service: Arc<Service>,
    pub(crate) settings: Arc<Settings>,
    /// Those of a new claim, before its requester's choices.
    pub(crate) options: Arc<Options>,
    /// Its digest.
    pub(crate) operator_token: Option<Hash>,
    /// Cancelled when the server shuts down. Whatever waits or streams must end with it.
    pub(crate) stopping: CancellationToken,
    pub(crate) http_metrics: Arc<HttpMetrics>,
    pub(crate) tools: Arc<Tools>,
    pub(crate) cache: Arc<AnswerCache>,
    pub(crate) heavy_turns: Arc<Semaphore>,
}

impl App {
    /// Reads the operator's token from the variable that `settings` names.
    pub fn new(service: Service, settings: Settings, options: Options) -> Result<Self, SetupError> {
        settings.validate()?;
        service.database().migrate("server", MIGRATIONS)?;
        let token = env::var(&settings.operator_token_env).unwrap_or_default();
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let app = Self {
            http_metrics: Arc::new(HttpMetrics::register(&service.metrics)),
            service: Arc::new(service),
            settings: Arc::new(settings),
            options: Arc::new(options),
            operator_token: None,
            stopping: CancellationToken::new(),
            tools: Arc::default(),
            cache: Arc::default(),
            heavy_turns: Arc::new(Semaphore::new(cores.div_ceil(2))),
        };
        Ok(app.with_operator_token(&token))
    }

    /// In place of the variable's. A blank one turns the operator's routes off.
    pub fn with_operator_token(self, token: &str) -> Self {
        let token = Some(token.trim()).filter(|token| !token.is_empty());
        Self { operator_token: token.map(Hash::of), ..self }
    }

    pub(crate) fn now_ms(&self) -> u64 {
        self.service.now_ms()
    }

    /// Runs `work` off the async threads, on at most half of the cores, or answers 503 `busy`.
    pub(crate) async fn heavy<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
    ) -> Result<T, ApiError> {
        let turn = timeout(LONGEST_WAIT, self.heavy_turns.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| {
            let message = "too many such requests are waiting; try again";
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message)
                .retry_after(LONGEST_WAIT)
        })?;
        // The turn goes with the work, which carries on if its client hangs up.
        let done = spawn_blocking(move || (Handle::current().block_on(work), turn).0);
        done.await.map_err(ApiError::internal)?
    }

    pub fn with_tools(self, tools: Tools) -> Self {
        Self { tools: Arc::new(tools), ..self }
    }

    /// Counts the most that `request` should use, before it is sent.
    pub(crate) fn spend_tokens_on(&self, request: &Request) -> Result<(), ApiError> {
        let bytes: usize = request.messages.iter().map(|message| message.content.len()).sum();
        let tokens = (bytes / BYTES_A_TOKEN) as u64 + u64::from(request.max_tokens);
        Ok(self.service.spend_tokens(tokens)?)
    }
}

/// Fewer than English has, so that a cap errs on the safe side.
const BYTES_A_TOKEN: usize = 3;

/// What some routes need beyond the service.
#[derive(Clone, Default)]
pub struct Tools {
    /// Fetches the pages from which claims are extracted. By default, public ones alone.
    pub crawler: Option<Crawler>,
    /// On Sui, the court with the key that pays for wallets' gas.
    pub sponsor: Option<Arc<SuiLedger>>,
    /// Reaches GonkaRouter's receipts, in place of HTTPS.
    pub receipts: Option<Arc<dyn Transport>>,
    /// Once it is cancelled the server says that it is not ready, and still answers.
    pub draining: CancellationToken,
    /// Scoring again loads a model's weights, so one run is scored at a time.
    pub(crate) scoring: Arc<Mutex<()>>,
}
