//! The arguments of the commands that put claims to a jury.

use std::path::PathBuf;

use clap::value_parser;
use openverdict_protocol::{PublicKey, claim::Submission, juror::Role};

use super::{Account, Budgets, Timing, Trust, role};

#[derive(clap::Args)]
pub(crate) struct Check {
    /// The statement, in 5 to 1,000 characters
    pub(crate) claim: String,
    #[command(flatten)]
    pub(crate) background: Background,
    #[command(flatten)]
    pub(crate) trial: Trial,
    #[command(flatten)]
    pub(crate) wait: Wait,
    #[command(flatten)]
    pub(crate) timing: Timing,
    #[command(flatten)]
    pub(crate) trust: Trust,
    /// Where to write the case file [default: cases/CLAIM_ID.ovcase in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Give the likely calls, tokens, cost and time, and open no claim
    #[arg(long)]
    pub(crate) estimate: bool,
}

/// What is submitted beside a statement.
#[derive(clap::Args)]
pub(crate) struct Background {
    /// A page to put in evidence (at most 5)
    #[arg(long = "url", value_name = "URL")]
    urls: Vec<String>,
    /// Background for the jurors
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// How the claim is to be judged
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    criteria: Option<String>,
}

impl Background {
    pub(crate) fn submission(&self, statement: &str) -> anyhow::Result<Submission> {
        Submission::new(statement, self.criteria.as_deref(), self.text.as_deref(), &self.urls)
            .map_err(|error| bad_input!("{error}"))
    }
}

/// How claims are tried.
#[derive(clap::Args)]
pub(crate) struct Trial {
    #[command(flatten)]
    pub(crate) corpus: Corpus,
    /// How many sites a YES or NO must quote; the certificate shows it [default: 1 for local files,
    /// 2 for the web and JSON Lines]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5))]
    min_sites: Option<u8>,
    #[command(flatten)]
    pub(crate) budgets: Budgets,
    #[command(flatten)]
    pub(crate) account: Account,
}

impl Trial {
    pub(crate) fn min_sites(&self) -> u8 {
        self.min_sites.unwrap_or_else(|| crate::research::default_min_sites(&self.corpus.paths))
    }

    pub(crate) fn is_default(&self) -> bool {
        let Budgets { committee, creation, evidence } = self.budgets;
        self.corpus.paths.is_empty()
            && (self.min_sites(), committee, creation, evidence) == (2, None, 0, 0)
    }
}

#[derive(clap::Args)]
pub(crate) struct Wait {
    /// Wait up to six hours for models and search that are not answering
    #[arg(long)]
    pub(crate) wait: bool,
}

#[derive(clap::Args)]
pub(crate) struct Corpus {
    /// Search these documents and not the web: a folder, a file, or JSON Lines of {url, text}
    #[arg(long = "corpus", value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Juror {
    #[arg(long, ignore_case = true, value_parser = role())]
    pub(crate) role: Role,
    /// The seat's model, if the configuration has more than one
    #[arg(long, value_name = "ID")]
    pub(crate) model: Option<String>,
    #[command(flatten)]
    pub(crate) corpus: Corpus,
    /// Write the seat's manifest here, for the admin to admit
    #[arg(long, value_name = "FILE", required_unless_present = "court", conflicts_with = "court")]
    pub(crate) manifest: Option<PathBuf>,
    /// Serve on the ledger of this server, or of this data folder of the operator's
    #[arg(long, value_name = "URL|DIR")]
    pub(crate) court: Option<PathBuf>,
    /// The ledger key, or the court on Sui, that the server must have
    #[arg(long, value_name = "KEY", conflicts_with = "manifest", value_parser = |key: &str| key.trim().parse::<PublicKey>())]
    pub(crate) trust: Option<PublicKey>,
    /// Stop after sitting on N claims
    #[arg(long, value_name = "N", conflicts_with = "manifest", value_parser = value_parser!(u32).range(1..))]
    pub(crate) claims: Option<u32>,
}

#[derive(clap::Args)]
pub(crate) struct Eval {
    /// JSON Lines of {claim, label}
    #[arg(value_name = "CLAIMS.jsonl")]
    pub(crate) claims: PathBuf,
    #[command(flatten)]
    pub(crate) trial: Trial,
    #[command(flatten)]
    pub(crate) wait: Wait,
    /// Try only the first N claims
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub(crate) limit: Option<u32>,
    /// Discard the results kept for this jury and these sources, and try every claim again
    #[arg(long)]
    pub(crate) fresh: bool,
    /// Where to write the HTML report [default: in evals/ in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) report: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Resume {
    /// Only the claim whose id starts with this
    pub(crate) claim_id: Option<String>,
    #[command(flatten)]
    pub(crate) rehearing: Rehearing,
}

/// How a claim that was submitted earlier is put to its jury.
#[derive(clap::Args)]
pub(crate) struct Rehearing {
    /// Where the claim's documents are now, if they have moved and its snapshot is gone
    #[arg(long, value_name = "PATH")]
    pub(crate) corpus: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) wait: Wait,
}
