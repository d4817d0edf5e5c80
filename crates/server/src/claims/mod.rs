//! Submitting claims, and reading them.

mod audit_bundle;
mod board;
mod bonded;
mod case;
mod debate;
mod events;
mod finals;
mod jury;
mod lookup;
mod outcome;
mod proof;
mod queue;
mod report;
pub(crate) mod submit;
mod view;

use utoipa_axum::{router::OpenApiRouter, routes};

pub(crate) use self::{bonded::PUBLIC_TERMS, finals::Finals};
pub(crate) use self::{
    debate::Debate,
    finals::Key,
    lookup::{attempt_of, run_of},
    queue::is_dropped,
};
use crate::App;

pub(crate) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new()
        .routes(routes!(submit::fact_check))
        .routes(routes!(bonded::open))
        .routes(routes!(queue::place))
        .routes(routes!(board::list, submit::open))
        .routes(routes!(view::show))
        .routes(routes!(report::report))
        .routes(routes!(proof::proof))
        .routes(routes!(case::case_file))
        .routes(routes!(events::events))
}
