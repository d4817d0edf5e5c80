//! What this server rests on, and whether its jurors are answering.

use std::collections::BTreeSet;

use axum::extract::State;
use openverdict_api::schema::Hex32;
use openverdict_engine::{Probe, Weather};
use openverdict_models::gateway::{GONKA_BASE_URL, provider_id};
use openverdict_protocol::{Id, PublicKey};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::health::in_time;
use crate::{ApiError, App, extract::Json};

pub(super) fn routes() -> OpenApiRouter<App> {
    OpenApiRouter::new().routes(routes!(status)).routes(routes!(weather))
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ServerStatus {
    pub(crate) app_version: &'static str,
    /// `embedded` or `sui`.
    pub(crate) network: &'static str,
    /// What an auditor names with `--trust`. Get it from somewhere other than this server too.
    #[schema(value_type = Hex32)]
    pub(crate) ledger_key: PublicKey,
    /// The Move package, on Sui.
    #[schema(value_type = Option<Hex32>)]
    pub(crate) package_id: Option<Id>,
    /// What commands are signed over: on Sui, the court.
    #[schema(value_type = Hex32)]
    pub(crate) registry_object_id: Id,
    /// Whether the ledger answers, on either network.
    pub(crate) sui_healthy: bool,
    /// How many entries the embedded ledger has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) latest_checkpoint: Option<u64>,
    /// `live` with a model on GonkaRouter, else `off`.
    pub(crate) gonka_mode: &'static str,
    /// `live` on Sui, else `off`.
    pub(crate) walrus_mode: &'static str,
    pub(crate) db_healthy: bool,
    /// Null if the ledger does not answer.
    pub(crate) paused: Option<bool>,
    pub(crate) public_writes: bool,
}

/// The last probe of each model and of the search.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WeatherReport {
    /// Null until a worker has probed.
    pub(crate) probed_at_ms: Option<u64>,
    /// Whether it is too old to say anything.
    pub(crate) stale: bool,
    /// Whether it is fresh, and every probe was answered.
    pub(crate) clear: bool,
    pub(crate) families: Vec<ModelProbe>,
    pub(crate) search: Option<SearchProbe>,
    /// How many families are configured. A jury waits for all of them.
    pub(crate) required_families: usize,
    /// How many of those answered on every model.
    pub(crate) active_families: usize,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ModelProbe {
    pub(crate) model_id: String,
    pub(crate) family: String,
    pub(crate) ok: bool,
    pub(crate) latency_ms: u64,
    /// `ok`, or what went wrong.
    pub(crate) status: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SearchProbe {
    pub(crate) provider: String,
    pub(crate) ok: bool,
    pub(crate) latency_ms: u64,
    pub(crate) status: String,
}

/// This server's version, ledger and stores.
#[utoipa::path(get, path = "/api/status", tag = "server", responses((status = 200, description = "The status", body = ServerStatus)))]
pub(crate) async fn status(State(app): State<App>) -> Json<ServerStatus> {
    let (service, origin) = (&app.service, app.service.ledger().origin());
    let registry = in_time("ledger", service.ledger().registry()).await;
    let size = service.ledger().log().and_then(|log| log.size().ok());
    let mode = |is_live| if is_live { "live" } else { "off" };
    Json(ServerStatus {
        app_version: env!("CARGO_PKG_VERSION"),
        network: origin.capabilities().kind,
        ledger_key: origin.key(),
        package_id: origin.package(),
        registry_object_id: origin.id(),
        sui_healthy: registry.is_some(),
        latest_checkpoint: size,
        gonka_mode: mode(app.is_on_gonka()),
        walrus_mode: mode(origin.capabilities().publishes_blobs),
        db_healthy: service.database().check_writes().is_ok(),
        paused: registry.map(|registry| registry.is_some_and(|registry| registry.paused)),
        public_writes: app.has_public_writes(),
    })
}

/// Whether a jury could sit now. Asking probes nothing.
#[utoipa::path(get, path = "/api/weather", tag = "server", responses((status = 200, description = "The last report", body = WeatherReport)))]
pub(crate) async fn weather(State(app): State<App>) -> Result<Json<WeatherReport>, ApiError> {
    let kept = app.service.weather()?;
    let mut report = WeatherReport::of(kept.as_ref(), app.now_ms());
    let models = app.service.models().iter();
    report.required_families = models.map(|it| &it.pin().family).collect::<BTreeSet<_>>().len();
    Ok(Json(report))
}

impl App {
    pub(super) fn is_on_gonka(&self) -> bool {
        let gonka = provider_id(GONKA_BASE_URL);
        self.service.models().iter().any(|model| model.pin().provider_id() == gonka)
    }
}

impl WeatherReport {
    pub(crate) fn of(weather: Option<&Weather>, now_ms: u64) -> Self {
        let probes = weather.map_or(&[][..], |weather| &weather.families);
        let families = |keep: fn(&&Probe) -> bool| {
            probes.iter().filter(keep).map(|probe| &probe.family).collect::<BTreeSet<_>>().len()
        };
        let fresh = weather.filter(|weather| !weather.is_stale(now_ms));
        let model = |probe: &Probe| ModelProbe {
            model_id: probe.name.clone(),
            family: probe.family.clone().unwrap_or_default(),
            ok: probe.ok,
            latency_ms: probe.latency_ms,
            status: probe.status.clone(),
        };
        Self {
            probed_at_ms: weather.map(|weather| weather.probed_at_ms),
            stale: fresh.is_none(),
            clear: fresh.is_some_and(|weather| weather.trouble().is_none()),
            families: probes.iter().map(model).collect(),
            search: weather.map(|Weather { search, .. }| SearchProbe {
                provider: search.name.clone(),
                ok: search.ok,
                latency_ms: search.latency_ms,
                status: search.status.clone(),
            }),
            required_families: families(|_| true),
            active_families: families(|_| true) - families(|probe| !probe.ok),
        }
    }
}
