//! The web app. Pages are rendered here from what the API serves, and scripts only enhance them.

mod api_docs;
mod assets;
mod board;
mod claim;
mod home;
mod jurors;
mod layout;
mod listing;
mod money;
mod parts;
mod review;
mod status;
mod verifier;

use axum::{Router, routing::get};

pub(crate) use self::layout::PageError;
pub use self::review::{REPORT_OPENING, review_report};
pub use self::verifier::OfflineVerifier;
use crate::App;

pub(crate) fn routes() -> Router<App> {
    let modules = [
        api_docs::routes(),
        board::routes(),
        claim::routes(),
        home::routes(),
        jurors::routes(),
        money::routes(),
        review::routes(),
        status::routes(),
        verifier::routes(),
        crate::ledger::tiles::routes(),
        Router::new().route("/assets/{*name}", get(assets::serve)),
    ];
    modules.into_iter().fold(Router::new(), Router::merge)
}
