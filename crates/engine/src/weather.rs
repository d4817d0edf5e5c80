//! Whether every model and the search are answering. A jury launched into bad weather only burns
//! an attempt.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use futures::future::join_all;
use openverdict_protocol::{Hash, canonical};
use serde::{Deserialize, Serialize};

use crate::{Activity, Engine, Error, Patience};

/// How long a bad report stands.
pub(crate) const RETRY_MS: u64 = 30_000;
/// One refusal from a busy host is not an outage.
const PROBE_TRIES: usize = 3;
const PROBE_PAUSE: Duration = Duration::from_millis(500);
/// How long a launch under stale weather listens for a model that fails at once.
const HEAD_START: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Weather {
    pub probed_at_ms: u64,
    pub families: Vec<Probe>,
    pub search: Probe,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Probe {
    /// A model's id, or the search provider's name.
    pub name: String,
    pub family: Option<String>,
    pub ok: bool,
    pub latency_ms: u64,
    /// `ok`, or what went wrong.
    pub status: String,
    /// Until then no probe replaces it, since a search can pass probes and fail every juror.
    #[serde(skip_serializing_if = "Option::is_none")]
    stands_until_ms: Option<u64>,
}

impl Weather {
    /// After this, a report says nothing.
    pub const STALE_AFTER_MS: u64 = 300_000;

    pub fn is_stale(&self, now_ms: u64) -> bool {
        // One from the future was made under a clock that has since been set back.
        now_ms > self.probed_at_ms + Self::STALE_AFTER_MS || self.probed_at_ms > now_ms + RETRY_MS
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.families.iter().chain([&self.search])
    }

    /// What is wrong, or nothing if the weather is clear.
    pub fn trouble(&self) -> Option<String> {
        let failed: Vec<_> = self.probes().filter(|probe| !probe.ok).map(Probe::trouble).collect();
        (!failed.is_empty()).then(|| failed.join("; "))
    }

    /// As [`Self::trouble`], for a stranger. A host's error is for whoever can mend it.
    pub fn outage(&self) -> Option<String> {
        let name = |probe: &Probe| match probe.family {
            Some(_) => format!("the model {}", probe.name),
            None => "the search".into(),
        };
        match &self.probes().filter(|probe| !probe.ok).map(name).collect::<Vec<_>>()[..] {
            [] => None,
            [one] => Some(format!("{one} is not answering")),
            [some @ .., last] => Some(format!("{} and {last} are not answering", some.join(", "))),
        }
    }
}

impl Probe {
    fn trouble(&self) -> String {
        format!("{} is not answering: {}", self.name, self.status)
    }
}

impl Engine {
    /// Probes every model and the search now, and keeps the report for the next launch.
    pub async fn weather(&self) -> Result<Weather, Error> {
        self.probe_models(self.probe_search().await?, &AtomicBool::default()).await
    }

    /// The last report that anyone made on these models and this search, however old.
    pub fn kept_weather(&self) -> Result<Option<Weather>, Error> {
        self.stores.queue.weather(self.setup())
    }

    /// The kept report if it was made at `time_ms` or later and, if bad, still stands. Otherwise a
    /// new one, which all clones that ask meanwhile share.
    pub async fn weather_since(&self, time_ms: u64) -> Result<Weather, Error> {
        let stands = |kept: &Weather| {
            kept.probed_at_ms >= time_ms
                && !kept.is_stale(self.now_ms())
                && (kept.trouble().is_none() || self.now_ms() < kept.probed_at_ms + RETRY_MS)
        };
        if let Some(kept) = self.kept_weather()?.filter(stands) {
            return Ok(kept);
        }
        let _alone = self.probing.lock().await;
        match self.kept_weather()?.filter(stands) {
            Some(kept) => Ok(kept),
            None => self.weather().await,
        }
    }

    /// What stands in the way of a first launch. A fresh, clear report is taken at its word. With
    /// none, the search must answer, but slow model probes hold up only a patient submitter: for
    /// any other they finish beside the jury.
    pub(crate) async fn trouble_at_launch(
        &self,
        patience: Patience,
    ) -> Result<Option<String>, Error> {
        match self.kept_weather()?.filter(|kept| !kept.is_stale(self.now_ms())) {
            Some(fresh) if fresh.trouble().is_none() => return Ok(None),
            None if patience == Patience::GiveUp && self.shake_hands().await? => {}
            _ => return Ok(self.weather().await?.trouble()),
        }
        let search = self.probe_search().await?;
        if !search.ok {
            return Ok(Some(search.trouble()));
        }
        let (engine, stumbled) = (self.clone(), Arc::new(AtomicBool::default()));
        let flag = stumbled.clone();
        let mut probing = tokio::spawn(async move { engine.probe_models(search, &flag).await });
        let finished = match tokio::time::timeout(HEAD_START, &mut probing).await {
            Ok(finished) => finished,
            Err(_) if stumbled.load(Ordering::Relaxed) => probing.await,
            Err(_) => {
                let observer = self.observer.clone();
                tokio::spawn(async move {
                    if let Ok(Ok(weather)) = probing.await
                        && let Some(trouble) = weather.trouble()
                    {
                        observer(Activity::BadWeather(trouble));
                    }
                });
                return Ok(None);
            }
        };
        Ok(finished
            .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))?
            .trouble())
    }

    /// A seat's search has failed for good, whatever a probe would say. Other claims hold back.
    pub(crate) fn note_search_outage(&self, cause: &str) -> Result<(), Error> {
        let search = Probe {
            name: self.sources.provider().into(),
            family: None,
            ok: false,
            latency_ms: 0,
            status: cause.into(),
            stands_until_ms: Some(self.now_ms() + RETRY_MS),
        };
        let families = self.kept_weather()?.map(|kept| kept.families).unwrap_or_default();
        let weather = Weather { families, search, probed_at_ms: self.now_ms() };
        self.stores.queue.keep_weather(self.setup(), &weather)
    }

    async fn probe_search(&self) -> Result<Probe, Error> {
        let stands = |it: &Probe| it.stands_until_ms.is_some_and(|until| self.now_ms() < until);
        let kept = self.kept_weather()?.filter(|kept| !kept.is_stale(self.now_ms()));
        if let Some(failed) = kept.map(|kept| kept.search).filter(stands) {
            return Ok(failed);
        }
        let search = || async { self.sources.probe().await.map_err(|error| error.to_string()) };
        Ok(self.probe(self.sources.provider(), None, search, &AtomicBool::default()).await)
    }

    async fn probe_models(&self, search: Probe, stumbled: &AtomicBool) -> Result<Weather, Error> {
        let probes = self.models.iter().map(|model| {
            let ask = || async {
                let handshake =
                    self.handshake(model.as_ref()).await.map_err(|it| it.to_string())??;
                model.probe(handshake.as_ref()).await
            };
            self.probe(&model.pin().id, Some(&model.pin().family), ask, stumbled)
        });
        let weather =
            Weather { families: join_all(probes).await, search, probed_at_ms: self.now_ms() };
        self.stores.queue.keep_weather(self.setup(), &weather)?;
        Ok(weather)
    }

    async fn probe<F>(
        &self,
        name: &str,
        family: Option<&str>,
        ask: impl Fn() -> F,
        stumbled: &AtomicBool,
    ) -> Probe
    where
        F: Future<Output = Result<(), String>>,
    {
        let mut tries = 0;
        loop {
            let started_ms = self.now_ms();
            let answer = ask().await;
            tries += 1;
            if answer.is_ok() || tries == PROBE_TRIES {
                return Probe {
                    name: name.into(),
                    family: family.map(Into::into),
                    ok: answer.is_ok(),
                    latency_ms: self.now_ms().saturating_sub(started_ms),
                    status: answer.err().unwrap_or_else(|| "ok".into()),
                    stands_until_ms: None,
                };
            }
            stumbled.store(true, Ordering::Relaxed);
            tokio::time::sleep(PROBE_PAUSE).await;
        }
    }

    /// A report holds only for the models and search that it was made on.
    fn setup(&self) -> Hash {
        let pins: Vec<_> = self.models.iter().map(|model| model.pin()).collect();
        canonical::hash(&(pins, self.sources.provider()))
    }
}
