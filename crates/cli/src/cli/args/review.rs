//! The grammar of `review`.

use std::path::PathBuf;

use clap::{ValueEnum, value_parser};

use super::{Trial, Trust, Wait};

#[derive(clap::Args)]
pub(crate) struct Review {
    /// A file of any format that a corpus may have, or - for text on standard input
    pub(crate) draft: PathBuf,
    /// The draft has one claim on each line, to be checked as it stands
    #[arg(long)]
    pub(crate) list: bool,
    #[command(flatten)]
    pub(crate) trial: Trial,
    /// Write the report here, as CSV if the name ends in .csv. Repeat it for both [default: HTML in
    /// reviews/ in the data folder]
    #[arg(long = "report", value_name = "FILE")]
    pub(crate) reports: Vec<PathBuf>,
    /// Where to write the bundle of all the cases [default: in reviews/ in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    /// Exit with 1 if any claim is false, or if any is false or unresolved
    #[arg(long, value_name = "RESULT", ignore_case = true)]
    pub(crate) fail_on: Option<FailOn>,
    /// Print the claims that are found, and check none
    #[arg(long, conflicts_with_all = ["reports", "out", "fail_on"])]
    pub(crate) dry_run: bool,
    /// Try again the claims that an earlier review decided
    #[arg(long)]
    pub(crate) fresh: bool,
    /// How many claims are tried at once [default: 1 to 3, by the jury]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub(crate) jobs: Option<u8>,
    /// Go ahead on Sui, where the claims and all that jurors read are public for good
    #[arg(long)]
    pub(crate) publish: bool,
    #[command(flatten)]
    pub(crate) wait: Wait,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum FailOn {
    No,
    Unresolved,
}
