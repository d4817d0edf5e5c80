//! What every request passes through, whatever its route.
//!
//! Each gets a log line and metrics, which name the route's pattern, never what was sent.

mod browser;
mod connection;
mod openapi;
mod rate_limit;
mod shares;

use std::{io, panic::AssertUnwindSafe, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{MatchedPath, Request, State},
    http::{StatusCode, Uri, header},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::{FutureExt, future::BoxFuture};
use openverdict_service::Metrics;
use prometheus_client::{
    encoding::EncodeLabelSet,
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
};
use tokio::{net::TcpListener, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, App,
    pages::{self, PageError},
    routes::routes,
};

pub(crate) use self::connection::accept;
pub(crate) use self::rate_limit::{Client, RATE_LIMITS};
pub(crate) use self::shares::{LONGEST_WAIT, Shares, Turn, Turns, too_many_at_once};
pub use openapi::openapi;

/// Answers requests until `shutdown`. Then it ends the streams, and lets other requests finish.
pub fn serve(
    app: App,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> BoxFuture<'static, io::Result<()>> {
    // Boxed, so that it is compiled and optimised here, and not in the caller.
    Box::pin(async move {
        let address = listener.local_addr()?;
        let app = App { stopping: shutdown.clone(), ..app }
            .listening_on(address)
            .map_err(io::Error::other)?;
        let router = router(app.clone(), address.ip().to_canonical().is_loopback());
        accept(listener, router, health(&app), &app.settings, shutdown).await;
        Ok(())
    })
}

/// As [`serve`], with only `/healthz`, `/readyz` and `/metrics`: a worker's port.
pub fn serve_health(
    app: App,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> BoxFuture<'static, ()> {
    let app = App { stopping: shutdown.clone(), ..app };
    Box::pin(
        async move { accept(listener, health(&app), health(&app), &app.settings, shutdown).await },
    )
}

fn health(app: &App) -> Router {
    Router::from(crate::routes::health::routes()).with_state(app.clone())
}

fn router(app: App, is_local: bool) -> Router {
    let document = Bytes::from(openapi().to_string());
    let document = get(async move || ([(header::CONTENT_TYPE, "application/json")], document));
    let policy = browser::Policy { settings: app.settings.clone(), is_local };
    Router::from(routes())
        .route(openapi::PATH, document)
        .merge(pages::routes())
        .fallback(async |uri: Uri| {
            if uri.path().split('/').nth(1) != Some("api") {
                return PageError::not_found().into_response();
            }
            let message = format!("there is no such route; {} lists them", openapi::PATH);
            ApiError::new(StatusCode::NOT_FOUND, "route_not_found", message).into_response()
        })
        .method_not_allowed_fallback(async || {
            let message = "this route does not take that method";
            ApiError::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
        })
        .layer(axum::middleware::from_fn(read_as_visitor))
        .layer(from_fn_with_state(app.clone(), shares::ration))
        .layer(from_fn_with_state(Arc::new(policy), browser::screen))
        .layer(from_fn_with_state(app.http_metrics.clone(), observe))
        .with_state(app)
}

/// Writes have limits of their own, and a seat's must not wait behind readers.
async fn read_as_visitor(request: Request, next: Next) -> Response {
    match request.method().is_safe() {
        true => openverdict_sui::for_visitor(next.run(request)).await,
        false => next.run(request).await,
    }
}

/// A client can make up any number of others.
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub(crate) struct HttpMetrics {
    requests: Family<Answered, Counter>,
    seconds: Family<Route, Histogram, fn() -> Histogram>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Route {
    method: &'static str,
    route: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Answered {
    method: &'static str,
    route: String,
    status: u16,
}

impl HttpMetrics {
    pub(crate) fn register(registry: &Metrics) -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 2.0, 14));
        let metrics =
            Self { requests: Family::default(), seconds: Family::new_with_constructor(histogram) };
        registry.register("http_requests", "Requests answered", metrics.requests.clone());
        let help = "Time until an answer's headers";
        registry.register("http_request_duration_seconds", help, metrics.seconds.clone());
        metrics
    }
}

async fn observe(
    State(metrics): State<Arc<HttpMetrics>>,
    request: Request,
    next: Next,
) -> Response {
    let started = Instant::now();
    let method = METHODS.into_iter().find(|it| request.method() == *it).unwrap_or("OTHER");
    let route = request.extensions().get::<MatchedPath>().map_or("unmatched", MatchedPath::as_str);
    let route = route.to_owned();
    let response = AssertUnwindSafe(next.run(request)).catch_unwind().await;
    let response = response.unwrap_or_else(|_| ApiError::internal("it panicked").into_response());
    let (status, took) = (response.status().as_u16(), started.elapsed());
    tracing::info!(method, route, status, micros = took.as_micros() as u64, "request");
    let timed = Route { method, route: route.clone() };
    metrics.seconds.get_or_create(&timed).observe(took.as_secs_f64());
    metrics.requests.get_or_create(&Answered { method, route, status }).inc();
    response
}
