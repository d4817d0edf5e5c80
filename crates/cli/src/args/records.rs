//! The arguments of the commands that read or audit a record.

use std::path::PathBuf;

use clap::value_parser;
use openverdict_protocol::PublicKey;
use openverdict_sui::Endpoints;

use super::network::endpoint;

#[derive(clap::Args)]
pub(crate) struct Audit {
    /// The case; with --ledger, a log from `export --ledger` or a server's URL
    #[arg(value_name = "FILE|CLAIM_ID|URL", required_unless_present = "ledger")]
    pub(crate) case: Option<String>,
    #[command(flatten)]
    pub(crate) trust: Trust,
    /// Also fetch the gateway's receipts, and the keys of voided attempts from their time locks
    #[arg(long, conflicts_with = "ledger")]
    pub(crate) online: bool,
    /// Also check the case's slices against these documents
    #[arg(long, value_name = "PATH", conflicts_with = "ledger")]
    pub(crate) corpus: Vec<PathBuf>,
    /// Print every check
    #[arg(long, short)]
    pub(crate) verbose: bool,
    /// Replay the whole log
    #[arg(long)]
    pub(crate) ledger: bool,
    /// Prove that the log only grew since this checkpoint, checkpoint file or case file
    #[arg(long, value_name = "CHECKPOINT", requires = "ledger")]
    pub(crate) since: Option<String>,
}

#[derive(Default, clap::Args)]
pub(crate) struct Trust {
    /// A ledger key, or a court on Sui, that you trust [default: your data folder's own]
    #[arg(long = "trust", value_name = "KEY", value_parser = |key: &str| key.trim().parse::<PublicKey>())]
    pub(crate) keys: Vec<PublicKey>,
    /// The Sui full node that confirms a case, or from which a claim is read by its id
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    sui_node: Option<String>,
    /// An archival Sui node, for what the full node has pruned
    #[arg(long, value_name = "URL", requires = "sui_node", value_parser = endpoint)]
    archival: Option<String>,
    /// The Walrus aggregator from which a claim's documents are read
    #[arg(long, value_name = "URL", requires = "sui_node", value_parser = endpoint)]
    pub(crate) walrus: Option<String>,
}

impl Trust {
    pub(crate) fn endpoints(&self) -> Option<Endpoints> {
        Some(Endpoints { node: self.sui_node.clone()?, archival: self.archival.clone() })
    }
}

#[derive(clap::Args)]
pub(crate) struct CaseName {
    /// A case file, a claim's id or its first digits, or the URL of a claim or its case file
    #[arg(value_name = "FILE|CLAIM_ID|URL")]
    pub(crate) case: String,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

/// Some of a case's runs.
#[derive(clap::Args)]
pub(crate) struct Runs {
    #[command(flatten)]
    pub(crate) name: CaseName,
    /// Only this seat, from 1 to 5
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5))]
    pub(crate) juror: Option<u8>,
    /// Only this round: 1 is research, 2 the table vote
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=2))]
    pub(crate) round: Option<u8>,
    /// This attempt [default: the last]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..))]
    pub(crate) attempt: Option<u8>,
}

#[derive(clap::Args)]
pub(crate) struct Export {
    /// A claim's id, or its first digits
    #[arg(required_unless_present = "ledger")]
    pub(crate) claim_id: Option<String>,
    /// Write the whole log, for a stranger's `audit --ledger`
    #[arg(long, conflicts_with = "claim_id")]
    pub(crate) ledger: bool,
    /// Add, whole, the corpus's documents that jurors opened
    #[arg(long, conflicts_with = "ledger")]
    pub(crate) with_documents: bool,
    /// Where to write [default: CLAIM_ID.ovcase or ledger.ovlog, here]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}
