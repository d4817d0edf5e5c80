//! Scripted stand-ins for the two kinds of juror that have checks of their own.

use std::sync::Arc;

use openverdict_local_juror::{METHOD, Scorer, reply};
use openverdict_models::{Model, gateway::GONKA_BASE_URL};
use openverdict_protocol::{
    canonical,
    juror::{Answer, Backend, Call, LocalPin, ModelPin, Request},
};
use openverdict_trials::{SCRIPTED_MODELS, ScriptedJury, scripted_pins};

pub(crate) const SHARD: &str = "70083";

/// Local jurors whose scores favour any passage that gives the year 1921.
pub(crate) fn local() -> Vec<Arc<dyn Model>> {
    let parameters = [
        ("supported", 0),
        ("refuted", 0),
        ("slack", 0),
        ("yesOdds", 1_000),
        ("noOdds", 1_000),
        ("weight", 200),
        ("each", 1),
    ];
    let backend = Backend::Local(LocalPin {
        method: METHOD.into(),
        weights: Vec::new(),
        parameters: parameters.map(|(name, value)| (name.into(), value)).into(),
    });
    let juror = |(id, family): (&str, &str)| {
        let pin = ModelPin { id: id.into(), family: family.into(), backend: backend.clone() };
        Arc::new(Local(pin)) as _
    };
    SCRIPTED_MODELS.map(juror).into()
}

/// The models of `jury`, recorded as GonkaRouter's would be. Nothing is sent anywhere.
pub(crate) fn at_gonka(jury: &ScriptedJury) -> Vec<Arc<dyn Model>> {
    relabelled(jury, scripted_pins(GONKA_BASE_URL))
}

pub(crate) fn relabelled(jury: &ScriptedJury, pins: Vec<ModelPin>) -> Vec<Arc<dyn Model>> {
    let juror = |(pin, model)| Arc::new(Routed { pin, model }) as _;
    pins.into_iter().zip(jury.models()).map(juror).collect()
}

struct Local(ModelPin);

#[async_trait::async_trait]
impl Model for Local {
    fn pin(&self) -> &ModelPin {
        &self.0
    }

    async fn call(&self, request: &Request, _: u64) -> Call {
        let Backend::Local(pin) = &self.0.backend else { unreachable!("it was pinned as local") };
        let (content, readings) = reply(pin, &request.messages, &mut ByYear).unwrap();
        Answer::Local { content, readings }.into()
    }
}

pub(crate) struct ByYear;

impl Scorer for ByYear {
    fn relevance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        Ok(vec![8_000; passages.len()])
    }

    fn stance(&mut self, _: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        let judge = |passage: &&str| match passage.contains("1921") {
            true => [3_000, -2_000, -1_000],
            false => [-1_500, -1_500, 3_000],
        };
        Ok(passages.iter().map(judge).collect())
    }
}

struct Routed {
    pin: ModelPin,
    model: Arc<dyn Model>,
}

#[async_trait::async_trait]
impl Model for Routed {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, deadline_ms: u64) -> Call {
        let headers = [
            ("x-request-id".into(), format!("req-{}", canonical::hash(request))),
            ("x-devshard-id".into(), SHARD.into()),
        ];
        Call { gateway: headers.into(), ..self.model.call(request, deadline_ms).await }
    }
}
