//! The ledger itself, for those who check the server and for those who act on it by their own key.

mod books;
mod history;
mod policy;
mod positions;
mod prepare;
mod record;
mod relay;
pub(crate) mod tiles;

use std::sync::Arc;

use axum::Extension;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::App;

pub(crate) use self::policy::{FAUCET_PER_CALL, GAS_ESTIMATE};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(books::identity))
        .routes(routes!(books::checkpoint))
        .routes(routes!(books::entries))
        .routes(routes!(books::registry))
        .routes(routes!(books::seats))
        .routes(routes!(books::account))
        .routes(routes!(positions::positions))
        .routes(routes!(history::history))
        .routes(routes!(books::admit))
        .routes(routes!(record::find))
        .routes(routes!(record::excerpt))
        .routes(routes!(record::blob))
        .routes(routes!(prepare::prepare))
        .routes(routes!(relay::commands))
        .routes(routes!(relay::deliver))
        .layer(Extension(Arc::new(record::Records::default())))
        .layer(Extension(Arc::new(relay::Busy::default())))
}
