//! A court as a service, with the routes in front of it.

use std::sync::Arc;

use anyhow::Result;
use openverdict_engine::{Engine, Options};
use openverdict_models::Model;
use openverdict_protocol::juror::{Answer, Call, Failure, ModelPin, Request};
use openverdict_server::{App, SetupError, Tools};
use openverdict_service::Service;
use openverdict_sources::Sources;
use tokio_util::sync::CancellationToken;

use crate::{court::Court, home, jury::host_of, sources};

/// A local model in a process that runs no jury, and so can spare the memory of its weights.
struct Unloaded(ModelPin);

impl Court {
    /// `terms` are those of a new claim. Unless it `works`, it loads no local model.
    pub(crate) async fn service(
        &self,
        sources: Arc<dyn Sources>,
        terms: Options,
        works: bool,
        draining: CancellationToken,
    ) -> Result<(Service, App)> {
        let (config, stores) = (&self.config, &self.home.stores);
        let mut limits = config.server.limits().map_err(explain)?;
        limits.juries = limits.juries.min(self.jury.capacity());
        let mut tools = Tools::default();
        tools.crawler = Some(sources::crawler(config)?);
        let sponsor = config.sui.as_ref().map(|sui| home::sui_ledger(&self.home.folder, sui));
        (tools.sponsor, tools.draining) = (sponsor.transpose()?.map(Arc::new), draining);

        let engine = if works { self.engine(sources).await? } else { idle(self, sources)? };
        let service =
            Service::open(stores.clone(), engine, limits).map_err(|error| match error {
                openverdict_service::Error::Invalid { .. } => bad_input!("[server] {error}"),
                other => other.into(),
            })?;
        let service =
            service.with_aggregator(config.walrus.as_ref().and_then(|it| it.aggregator.clone()));
        let app = App::new(service.clone(), config.server.clone(), terms).map_err(explain)?;
        // A receipt proves nothing until the registry names its signer. On Sui, deploying does that.
        if stores.ledger.log().is_some() {
            stores.founded_registry().await?;
        }
        Ok((service, app.with_tools(tools)))
    }
}

fn idle(court: &Court, sources: Arc<dyn Sources>) -> Result<Engine> {
    let mut models = Vec::<Arc<dyn Model>>::new();
    for member in &court.jury.members {
        models.push(match host_of(&member.pin) {
            Some(_) => Arc::new(court.jury.gateway(member)?),
            None => Arc::new(Unloaded(member.pin.clone())),
        });
    }
    // The weather is kept by the order of the models, in which a worker has hosted ones first.
    models.sort_by_key(|model| host_of(model.pin()).is_none());
    Ok(Engine::new(court.home.stores.clone(), models, sources)?)
}

fn explain(error: SetupError) -> anyhow::Error {
    match error {
        SetupError::Setting { .. } => bad_input!("{error}"),
        other => other.into(),
    }
}

#[async_trait::async_trait]
impl Model for Unloaded {
    fn pin(&self) -> &ModelPin {
        &self.0
    }

    async fn call(&self, _: &Request, _: u64) -> Call {
        Answer::Failed(Failure::provider("this process only serves, and has no local model")).into()
    }
}
