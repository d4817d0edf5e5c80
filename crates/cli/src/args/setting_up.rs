//! The arguments of `init` and `doctor`.

use std::path::PathBuf;

use clap::{ValueEnum, value_parser};

#[derive(clap::Args)]
pub(crate) struct Init {
    /// List this provider's models, and seat three families of them
    #[arg(long, value_name = "NAME")]
    pub(crate) provider: Option<Provider>,
    /// Where the provider is, if not at its usual address. Repeat it for several servers
    #[arg(long = "base-url", value_name = "URL", requires = "provider")]
    pub(crate) base_urls: Vec<String>,
    /// The variable that holds its key [default: GONKA_API_KEY or OPENROUTER_API_KEY, or no key]
    #[arg(long, value_name = "NAME", requires = "provider")]
    pub(crate) api_key_env: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Provider {
    Gonka,
    Openrouter,
    OpenaiCompatible,
    Ollama,
    LlamaServer,
}

#[derive(clap::Args)]
pub(crate) struct Doctor {
    /// Also try the search, and take each hosted model through a small real vote
    #[arg(long)]
    pub(crate) live: bool,
    /// Try only this model
    #[arg(long, value_name = "ID", requires = "live")]
    pub(crate) model: Option<String>,
    /// Vote on these JSON Lines of {claim, label}, and not on one invented claim
    #[arg(long, value_name = "FILE", requires = "live")]
    pub(crate) claims: Option<PathBuf>,
    /// The documents for those claims [default: the web]
    #[arg(long, value_name = "PATH", requires = "claims")]
    pub(crate) corpus: Vec<PathBuf>,
    /// Try only the first N of them
    #[arg(long, value_name = "N", requires = "claims", value_parser = value_parser!(u32).range(1..))]
    pub(crate) limit: Option<u32>,
    /// How many of them a model works on at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    pub(crate) jobs: u8,
}
