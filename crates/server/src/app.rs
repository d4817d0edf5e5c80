//! What every route is given.

use std::{env, sync::Arc};

use openverdict_engine::Options;
use openverdict_models::gateway::Transport;
use openverdict_protocol::{Hash, juror::Request};
use openverdict_service::Service;
use openverdict_sources::Crawler;
use openverdict_sui::SuiLedger;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, Reviews, Settings, SetupError,
    claims::AnswerCache,
    frame::{HttpMetrics, RATE_LIMITS, Shares},
    guard::Writers,
    heavy::Heavy,
    routes::agents,
};

const MIGRATIONS: &[&str] = &[RATE_LIMITS, agents::TABLE];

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
    pub(crate) heavy: Arc<Heavy>,
    pub(crate) shares: Arc<Shares>,
    pub(crate) writers: Writers,
    pub(crate) reviews: Option<Arc<dyn Reviews>>,
}

impl App {
    /// Reads the operator's token from the variable that `settings` names.
    pub fn new(service: Service, settings: Settings, options: Options) -> Result<Self, SetupError> {
        settings.validate()?;
        service.database().migrate("server", MIGRATIONS)?;
        let token = env::var(&settings.operator_token_env).unwrap_or_default();

        let app = Self {
            http_metrics: Arc::new(HttpMetrics::register(&service.metrics)),
            service: Arc::new(service),
            shares: Arc::new(Shares::new(&settings)),
            settings: Arc::new(settings),
            options: Arc::new(options),
            operator_token: None,
            stopping: CancellationToken::new(),
            tools: Arc::default(),
            cache: Arc::default(),
            heavy: Arc::default(),
            writers: Writers::Nobody,
            reviews: None,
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

    /// Whether a visitor's claim has a budget for its jury.
    pub(crate) fn pays_jurors(&self) -> bool {
        self.options.budget.committee > 0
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
