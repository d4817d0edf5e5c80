//! One family's model, loaded and ready to hold seats.
//!
//! Judges for the seats of an open claim that an earlier release drew, with its method.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use futures::future::{BoxFuture, try_join, try_join_all};
use openverdict_inference::{Cpu, Decoder, Files};
use openverdict_local_juror::{Scorer, reply};
use openverdict_protocol::juror::{Answer, Call, Failure, LocalPin, ModelPin, Request};
use tokio::sync::OnceCell;

use super::{
    Error, Hub, Progress,
    catalog::{Checkpoint, JudgeEntry, RERANKER},
    network::{Load, Network},
    off_thread,
};
use crate::Model;

/// A model and the reranker that all judges share. Clones share the weights, and the
/// memory of what they have scored.
#[derive(Clone)]
pub struct Judge {
    pin: Arc<ModelPin>,
    method: Arc<LocalPin>,
    relevance: Arc<Network<1>>,
    stance: Arc<Network<3>>,
}

impl Judge {
    /// One judge for each of `pins`, with the method and calibration that its pin gives.
    pub fn load<'a>(
        hub: &'a Hub,
        pins: &'a [ModelPin],
        progress: Progress<'a>,
    ) -> BoxFuture<'a, Result<Vec<Self>, Error>> {
        // Boxed, so that it is compiled and optimised here, and not in the caller.
        Box::pin(Self::load_all(hub, pins, progress))
    }

    async fn load_all(
        hub: &Hub,
        pins: &[ModelPin],
        progress: Progress<'_>,
    ) -> Result<Vec<Self>, Error> {
        let entries = pins.iter().map(JudgeEntry::pinned_by).collect::<Result<Vec<_>, _>>()?;
        let checkpoints = entries.iter().map(|(entry, ..)| &entry.checkpoint);
        let files = checkpoints.flat_map(|it| it.files().chain(it.rounded()));
        hub.check_space(files.chain(RERANKER.files()))?;
        let mut loading = Vec::new();
        let mut rerankers = BTreeMap::new();
        for (entry, _, precision) in &entries {
            let cpu = Cpu::fastest().with(*precision);
            let files = fetch(hub, &RERANKER, cpu, progress).await?;
            rerankers.insert(precision.version(), start(&RERANKER, files, cpu));
            let files = fetch(hub, &entry.checkpoint, cpu, progress).await?;
            loading.push(start(&entry.checkpoint, files, cpu));
        }
        let (versions, rerankers): (Vec<_>, Vec<_>) = rerankers.into_iter().unzip();
        let (stances, rerankers) = try_join(try_join_all(loading), try_join_all(rerankers)).await?;
        let rerankers: BTreeMap<_, _> = versions.into_iter().zip(rerankers).collect();

        let judges = pins.iter().zip(entries).zip(stances);
        let judges = judges.map(|((pin, (_, method, precision)), stance)| Self {
            pin: Arc::new(pin.clone()),
            method: Arc::new(method.clone()),
            relevance: rerankers[&precision.version()].clone(),
            stance,
        });
        Ok(judges.collect())
    }
}

#[async_trait::async_trait]
impl Model for Judge {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, _deadline_ms: u64) -> Call {
        let (mut judge, method) = (self.clone(), self.method.clone());
        let messages = request.messages.clone();
        match off_thread(&self.pin.id, move || Ok(reply(&method, &messages, &mut judge)?)).await {
            Ok((content, readings)) => Answer::Local { content, readings },
            Err(error) => Answer::Failed(Failure::provider(error.to_string())),
        }
        .into()
    }

    async fn answer_briefly(
        &self,
        instructions: &'static str,
        examples: Vec<(String, &'static str)>,
        question: String,
    ) -> Option<Result<String, String>> {
        let writer = self.stance.writer.clone()?;
        let written =
            off_thread(&self.pin.id, move || writer.write(instructions, &examples, &question));
        Some(written.await.map_err(|error| error.to_string()))
    }
}

impl Scorer for Judge {
    fn relevance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        Ok(self.relevance.scores.score(statement, passages)?.into_flattened())
    }

    fn stance(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<[i32; 3]>, String> {
        self.stance.scores.score(statement, passages)
    }

    fn conflict(&mut self, statement: &str, passages: &[&str]) -> Result<Vec<i32>, String> {
        let conflict = self.stance.conflict.as_ref().ok_or("it is no language model")?;
        Ok(conflict.score(statement, passages)?.into_flattened())
    }
}

/// A checkpoint's files, and its rounded weights if it has any.
type Fetched = (Files, Option<PathBuf>);

async fn fetch<const N: usize>(
    hub: &Hub,
    checkpoint: &Checkpoint<N>,
    cpu: Cpu,
    progress: Progress<'_>,
) -> Result<Fetched, Error> {
    let mut paths = Vec::new();
    for (file, _) in checkpoint.files() {
        paths.push(hub.fetch(&file, progress).await?);
    }
    let files = Files { config: paths.remove(0), tokenizer: paths.remove(0), weights: paths };
    let Some((rounded, size)) = checkpoint.rounded() else { return Ok((files, None)) };
    let source = files.clone();
    let round = move |output: &mut dyn std::io::Write| {
        Decoder::round_weights(&source, cpu, output).map_err(std::io::Error::other)
    };
    Ok((files, Some(hub.make(&rounded, size, round, progress).await?)))
}

async fn start<const N: usize>(
    checkpoint: &Checkpoint<N>,
    (files, rounded): Fetched,
    cpu: Cpu,
) -> Result<Arc<Network<N>>, Error> {
    let load: Load<N> = checkpoint.load;
    Ok(Arc::new(off_thread(checkpoint.repo, move || load(&files, rounded, cpu)).await?))
}

/// The model for `pin`, if that names the first method. It is loaded when it is first called.
pub fn earlier(pin: &ModelPin) -> Option<Arc<dyn Model>> {
    static KNOWN: Mutex<Vec<Arc<OnDemand>>> = Mutex::new(Vec::new());

    JudgeEntry::pinned_by(pin).ok().filter(|(_, it, _)| it.method == LocalPin::FIRST_METHOD)?;
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let held = known.iter().find(|it| it.pin == *pin).cloned();
    let new = || OnDemand { pin: pin.clone(), judge: OnceCell::new() };
    Some(held.unwrap_or_else(|| known.push_mut(Arc::new(new())).clone()))
}

struct OnDemand {
    pin: ModelPin,
    judge: OnceCell<Judge>,
}

#[async_trait::async_trait]
impl Model for OnDemand {
    fn pin(&self) -> &ModelPin {
        &self.pin
    }

    async fn call(&self, request: &Request, deadline_ms: u64) -> Call {
        let load = async || {
            let pins = std::slice::from_ref(&self.pin);
            Ok::<_, Error>(Judge::load(&Hub::from_env()?, pins, &|_, _, _| {}).await?.remove(0))
        };
        match self.judge.get_or_try_init(load).await {
            Ok(judge) => judge.call(request, deadline_ms).await,
            // The cause may name local paths, and a failure is published.
            Err(_) => Answer::Failed(Failure::provider("the model could not be loaded")).into(),
        }
    }
}
