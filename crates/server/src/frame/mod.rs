//! What every request passes through, whatever its route.

mod browser;
mod connection;
mod observe;
mod openapi;
mod rate_limit;

use std::{io, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    http::{StatusCode, Uri, header},
    middleware::from_fn_with_state,
    response::IntoResponse,
    routing::get,
};
use futures::future::BoxFuture;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    ApiError, App,
    pages::{self, PageError},
    routes::routes,
};

pub(crate) use self::{
    observe::HttpMetrics,
    rate_limit::{Client, RATE_LIMITS},
};
pub use openapi::openapi;

/// Answers requests until `shutdown`. Then it ends the streams, and lets other requests finish.
pub fn serve(
    app: App,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> BoxFuture<'static, io::Result<()>> {
    // Boxed, so that it is compiled and optimised here, and not in the caller.
    Box::pin(async move {
        let is_local = listener.local_addr()?.ip().to_canonical().is_loopback();
        let app = App { stopping: shutdown.clone(), ..app };
        let settings = app.settings.clone();
        connection::accept(listener, router(app, is_local), &settings, shutdown).await;
        Ok(())
    })
}

/// As [`serve`], with only `/healthz`, `/readyz` and `/metrics`: a worker's port.
pub fn serve_health(
    app: App,
    listener: TcpListener,
    shutdown: CancellationToken,
) -> BoxFuture<'static, ()> {
    let (settings, app) = (app.settings.clone(), App { stopping: shutdown.clone(), ..app });
    let router = Router::from(crate::routes::health::routes()).with_state(app);
    Box::pin(async move { connection::accept(listener, router, &settings, shutdown).await })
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
        .layer(from_fn_with_state(Arc::new(policy), browser::screen))
        .layer(from_fn_with_state(app.http_metrics.clone(), observe::observe))
        .with_state(app)
}
