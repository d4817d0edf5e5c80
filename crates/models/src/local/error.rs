use std::io;
use std::path::PathBuf;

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
