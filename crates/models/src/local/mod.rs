//! The local jury: three open models that judge passages in this process, on the CPU.
//!
//! Their files are pinned by revision and digest, and downloaded on first use. The models only
//! score passages; `openverdict-local-juror` turns the scores into replies.

mod catalog;
mod hub;
mod judge;
mod language_model;
mod network;
mod scoring;

use std::{io, iter::zip, path::PathBuf, sync::Arc};

use openverdict_local_juror::Scorer;
use openverdict_protocol::juror::{ModelPin, Reading, Role};

use crate::Model;

pub use openverdict_local_juror::{TEMPLATE, guide};

pub use self::hub::Hub;
pub use self::judge::Judge;
pub use self::judge::earlier;

/// How far a score may differ on another machine, in thousandths of a logit. The arithmetic that a
/// seat pins gives the same bits on every processor.
pub const SCORE_TOLERANCE: i32 = 0;

/// Hears of a download: the file's name, the bytes so far, and its size (0 if unknown).
pub type Progress<'a> = &'a (dyn Fn(&str, u64, u64) + Sync);

/// What the default seats' manifests pin, one for each family.
pub fn pins() -> Vec<ModelPin> {
    catalog::JUDGES.iter().filter(|it| it.is_default).map(catalog::JudgeEntry::pin).collect()
}

/// The same for every model that this build can run.
pub fn all_pins() -> Vec<ModelPin> {
    catalog::JUDGES.iter().map(catalog::JudgeEntry::pin).collect()
}

/// How many juries of local models one process should hear at once. They take turns on the same
/// cores, so more would only run out of time together.
pub fn max_juries() -> usize {
    (2 * rayon::current_num_threads()).min(MAX_JURIES)
}

/// Beyond it, memory and not the number of cores limits the language model.
const MAX_JURIES: usize = 8;

/// The roles in which `pin` is given a seat: all, unless it is a local model that gets fewer.
pub fn roles(pin: &ModelPin) -> &'static [Role] {
    catalog::JudgeEntry::pinned_by(pin).map_or(Role::ALL, |(entry, ..)| entry.roles)
}

/// The models of [`pins`], in that order, downloaded if the cache lacks them.
pub async fn load(progress: Progress<'_>) -> Result<Vec<Arc<dyn Model>>, Error> {
    let judges = Judge::load(&Hub::from_env()?, &pins(), progress).await?;
    Ok(judges.into_iter().map(|judge| Arc::new(judge) as Arc<dyn Model>).collect())
}

/// Scores the passages of `readings` again with the pinned weights, giving each the same kinds of
/// score that it has. Each call loads the weights, so pass all of a run's readings at once.
pub async fn rescore(
    pin: &ModelPin,
    statement: &str,
    readings: &[Reading],
    progress: Progress<'_>,
) -> Result<Vec<Reading>, Error> {
    let mut judge =
        Judge::load(&Hub::from_env()?, std::slice::from_ref(pin), progress).await?.remove(0);
    let (statement, mut readings) = (statement.to_owned(), readings.to_vec());
    off_thread(&pin.id, move || {
        let (passages, slots): (Vec<_>, Vec<_>) = (readings.iter_mut())
            .filter_map(|it| Some((it.passage.as_str(), it.relevance.as_mut()?)))
            .unzip();
        zip(slots, judge.relevance(&statement, &passages)?).for_each(|(old, new)| *old = new);
        for Reading { passage, statement: other, scores, conflict, .. } in &mut readings {
            let statement = other.as_ref().unwrap_or(&statement);
            if let Some(scores) = scores {
                *scores = judge.stance(statement, &[passage])?[0];
            }
            if let Some(conflict) = conflict {
                *conflict = judge.conflict(statement, &[passage])?[0];
            }
        }
        Ok(readings)
    })
    .await
}

/// Runs a model's work where it cannot hold up the async threads.
async fn off_thread<T: Send + 'static>(
    model: &str,
    work: impl FnOnce() -> network::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    outcome.map_err(|cause| Error::Inference { model: model.to_owned(), cause: cause.to_string() })
}

/// Why the local jury could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The hub did not deliver a file.
    #[error(
        "could not download the model {model} from {url}: {cause}. \
         Check the network and run again to carry on, or set HF_ENDPOINT to a mirror that has the model"
    )]
    Download { model: String, url: String, cause: String },

    /// The hub delivered other bytes than the pinned ones.
    #[error(
        "the model {model} from {url} has SHA-256 {found}, not the pinned {expected}, so it was \
         discarded. Run again, or set HF_ENDPOINT to another mirror"
    )]
    Digest { model: String, url: String, expected: String, found: String },

    /// The cache could not be read or written.
    #[error(
        "could not keep the model {model} in {}: {cause}. \
         Free some space, or set HF_HUB_CACHE to a folder that you can write to",
        path.display()
    )]
    Cache { model: String, path: PathBuf, cause: io::Error },

    /// The cache's disk has no room for what is still to be fetched.
    #[error(
        "the local jury needs {:.1} GB more in {}, and {:.1} GB are free. \
         Free some space, or set HF_HUB_CACHE to a folder on another disk",
        *needed as f64 / 1e9, path.display(), *free as f64 / 1e9
    )]
    Space { path: PathBuf, needed: u64, free: u64 },

    /// Neither the environment nor the system names a folder for the cache.
    #[error("there is no home folder to keep the models in. Set HF_HUB_CACHE to a folder")]
    NoCacheFolder,

    /// A record pins weights that are not among this build's.
    #[error("this build lacks the weights pinned for {model}. Use the release that made the case")]
    UnknownWeights { model: String },

    /// A record pins another version of the arithmetic than this build's.
    #[error(
        "this build lacks the arithmetic pinned for {model}. Use the release that made the case"
    )]
    UnknownArithmetic { model: String },

    /// Verified weights failed to load or to run.
    #[error("the model {model} failed: {cause}")]
    Inference { model: String, cause: String },
}
