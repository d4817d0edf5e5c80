//! Every route. Each module gives its own, with their whole paths.

pub(crate) mod agents;
pub(crate) mod extraction;
mod gateway_receipts;
pub(crate) mod health;
mod reexecute;
mod sponsor;
mod staking;
pub(crate) mod status;
mod wallet;

use utoipa_axum::router::OpenApiRouter;

use crate::App;

pub(crate) fn routes() -> OpenApiRouter<App> {
    let modules = [
        crate::claims::routes(),
        crate::ledger::routes(),
        crate::reviews::routes::routes(),
        agents::routes(),
        extraction::routes(),
        gateway_receipts::routes(),
        health::routes(),
        reexecute::routes(),
        sponsor::routes(),
        staking::routes(),
        status::routes(),
        wallet::routes(),
    ];
    modules.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge)
}
