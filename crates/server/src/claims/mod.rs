//! Submitting claims, and reading them.

mod board;
mod bonded;
mod cache;
mod case;
pub(crate) mod chain;
mod events;
mod jury;
mod lookup;
mod outcome;
mod proof;
mod report;
pub(crate) mod submit;
mod view;

use utoipa_axum::{router::OpenApiRouter, routes};

use crate::App;

pub(crate) use self::{bonded::PUBLIC_TERMS, cache::AnswerCache};
pub(crate) use self::{
    cache::Key,
    jury::Debate,
    lookup::{attempt_of, is_dropped, run_of},
};

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(submit::fact_check))
        .routes(routes!(bonded::open))
        .routes(routes!(lookup::place))
        .routes(routes!(board::list, submit::open))
        .routes(routes!(view::show))
        .routes(routes!(report::report))
        .routes(routes!(proof::proof))
        .routes(routes!(case::case_file))
        .routes(routes!(events::events))
}
