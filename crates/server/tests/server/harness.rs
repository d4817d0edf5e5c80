//! Starts a server and its worker in the test's runtime, which must be multi-threaded.

use std::{sync::Arc, time::Duration};

use openverdict_database::params;
use openverdict_engine::{Engine, Keys, Options};
use openverdict_postgres_server::databases;
use openverdict_protocol::Id;
use openverdict_server::{App, Settings, serve};
use openverdict_service::Service;
use openverdict_trials::{Court, ScriptedJury, TokioClock};
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};

pub(crate) const TOKEN: &str = "the-operators-own-token";
/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(180);

/// One on SQLite and one on PostgreSQL. `LedgerKind::SuiSimulator.court()` gives a third kind.
pub(crate) fn courts() -> Vec<Court> {
    let court = |it| Court::on(it, Keys::from_secret([7; 32]), Arc::new(TokioClock::default()));
    databases().into_iter().map(court).collect()
}

/// Change what you need, and then [`Setup::start`].
pub(crate) struct Setup {
    pub(crate) court: Court,
    pub(crate) engine: Engine,
    /// The defaults, but with no rate limit.
    pub(crate) settings: Settings,
    pub(crate) options: Options,
    /// Without a worker, submissions stay in the queue.
    pub(crate) has_worker: bool,
}

/// It stops when it is dropped.
pub(crate) struct Server {
    /// Without `/api`.
    pub(crate) url: String,
    pub(crate) court: Court,
    pub(crate) service: Service,
    pub(crate) engine: Engine,
    http: reqwest::Client,
    running: DropGuard,
    tasks: JoinSet<()>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    /// Null if it is not JSON.
    pub(crate) body: Value,
    pub(crate) bytes: Vec<u8>,
}

impl Setup {
    pub(crate) fn new(court: Court, jury: &ScriptedJury) -> Self {
        let (engine, mut settings) = (court.engine(jury), Settings::default());
        settings.rate_limit_per_minute = Some(0);
        Self { court, engine, settings, options: Options::default(), has_worker: true }
    }

    pub(crate) async fn start(self) -> Server {
        self.start_with(|app| app).await
    }

    pub(crate) async fn start_with(self, adjust: impl FnOnce(App) -> App) -> Server {
        let Self { court, engine, settings, options, has_worker } = self;
        let limits = settings.limits().unwrap();
        let service = Service::open(court.stores.clone(), engine.clone(), limits).unwrap();
        let app = App::new(service.clone(), settings, options).unwrap().with_operator_token(TOKEN);
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());

        let (shutdown, mut tasks) = (CancellationToken::new(), JoinSet::new());
        let serving = serve(adjust(app), listener, shutdown.clone());
        tasks.spawn(async { serving.await.unwrap() });
        let (worker, stop) = (service.clone(), shutdown.clone());
        tasks.spawn(async move {
            if has_worker {
                worker.work(stop).await;
            } else {
                worker.watch(stop).await;
            }
        });
        let http = reqwest::Client::builder().no_proxy().timeout(PATIENCE).build().unwrap();
        Server { url, court, service, engine, http, running: shutdown.drop_guard(), tasks }
    }
}

impl Server {
    pub(crate) async fn start(court: Court, jury: &ScriptedJury) -> Self {
        Setup::new(court, jury).start().await
    }

    /// Shuts it down, and waits until it has.
    pub(crate) async fn stop(self) -> Court {
        drop(self.running);
        self.tasks.join_all().await;
        self.court
    }

    /// `path` starts with `/api`. Send it with [`Reply::to`].
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(body)).await
    }

    pub(crate) async fn post_as_operator(&self, path: &str, body: &Value) -> Reply {
        Reply::to(self.request(Method::POST, path).bearer_auth(TOKEN).json(body)).await
    }

    pub(crate) async fn submit(&self, statement: &str) -> Id {
        let accepted = self.post("/api/fact-checks", &json!({ "claim": statement })).await.ok();
        accepted["claimId"].as_str().unwrap().parse().unwrap()
    }

    /// Reads `path` until `holds`, and returns what it read.
    pub(crate) async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let started = tokio::time::Instant::now();
        loop {
            let reply = self.get(path).await;
            if reply.status == 200 && holds(&reply.body) {
                return reply.body;
            }
            assert!(started.elapsed() < PATIENCE, "{path} stayed at {}", reply.body);
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// Deletes the first seat's sealed run from the archive, and returns it.
    pub(crate) async fn lose_first_run(&self, id: Id) -> Vec<u8> {
        let Court { stores, database, .. } = &self.court;
        let verification = stores.ledger.verification(id).await.unwrap();
        let hash = verification.attempt().rounds[0].seats[0].approval.unwrap().sealed_hash;
        let run = stores.archive.get(hash).await.unwrap();
        let sql = "DELETE FROM blobs WHERE hash = ?1";
        database.write(|tx| tx.execute(sql, params![hash.0])).unwrap();
        run
    }

    /// The claim, once its last event is in the feed.
    pub(crate) async fn concluded(&self, id: Id) -> Value {
        assert_eq!(self.get(&format!("/api/claims/{id}/events")).await.status, 200);
        self.get(&format!("/api/claims/{id}")).await.ok()
    }
}

impl Reply {
    pub(crate) async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = response.bytes().await.unwrap().to_vec();
        Self { status, headers, body: serde_json::from_slice(&bytes).unwrap_or_default(), bytes }
    }

    /// The body of a 2xx.
    #[track_caller]
    pub(crate) fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{} {}", self.status, self.body);
        self.body
    }

    /// The status, the code, and the field or else nothing.
    #[track_caller]
    pub(crate) fn error(&self) -> (u16, &str, &str) {
        assert!(self.body["message"].is_string(), "{} {}", self.status, self.body);
        let text = |name| self.body[name].as_str().unwrap_or_default();
        (self.status, text("error"), text("field"))
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }
}
