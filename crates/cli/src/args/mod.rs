//! The command line.

mod economy;
pub(crate) mod examples;
mod network;
mod records;
mod remote;
mod setting_up;
mod trials;

use std::path::PathBuf;

use clap::{Parser, Subcommand, value_parser};

pub(crate) use self::{economy::*, network::*, records::*, remote::*, setting_up::*, trials::*};

/// Settles factual disputes with an AI jury that nobody has to trust.
#[derive(Parser)]
#[command(version, after_help = examples::OVERVIEW)]
pub(crate) struct Args {
    /// The data folder [default: $OPENVERDICT_HOME, else openverdict in your own data folder]
    #[arg(long, global = true, value_name = "DIR", display_order = 100)]
    pub(crate) home: Option<PathBuf>,
    /// The configuration [default: openverdict.toml in the data folder]
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub(crate) config: Option<PathBuf>,
    /// Work on this server's ledger, and not on the data folder's
    #[arg(
        long,
        global = true,
        env = "OPENVERDICT_SERVER",
        value_name = "URL",
        display_order = 100
    )]
    pub(crate) server: Option<String>,
    /// Print one JSON object; progress goes to standard error
    #[arg(long, global = true, display_order = 100)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Put a claim to a jury
    #[command(after_help = examples::CHECK)]
    Check(Check),
    /// Hand a claim to a server, and keep its signed receipt
    #[command(after_help = examples::SUBMIT)]
    Submit(Submit),
    /// Follow a claim on a server to its verdict
    #[command(after_help = examples::WATCH)]
    Watch(Watch),
    /// Check whether a server kept the promise of its receipt
    Receipt(CheckReceipt),
    /// Check a case file by replaying it, or a whole ledger with --ledger
    #[command(after_help = examples::AUDIT)]
    Audit(Audit),
    /// Write the audit as one HTML file, which checks case files in a browser with no network
    #[command(after_help = examples::VERIFIER)]
    Verifier {
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Print the canonical text that a juror would see
    #[command(after_help = examples::EVIDENCE)]
    Evidence {
        #[arg(value_name = "FILE|URL")]
        source: String,
    },
    /// Measure the jury on labelled claims
    #[command(after_help = examples::EVAL)]
    Eval(Eval),
    /// List past claims, newest first
    List {
        #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u32).range(1..))]
        limit: u32,
    },
    /// Show a past claim's verdict and votes
    Show(CaseName),
    /// Show each juror's searches, pages, quotes and reasoning, or the debate
    #[command(after_help = examples::TRACE)]
    Trace {
        #[command(flatten)]
        runs: Runs,
        /// Show only the debate, as a conversation
        #[arg(long, conflicts_with_all = ["juror", "round"])]
        debate: bool,
    },
    /// Ask a case's models again, and compare their answers with the record
    Reexecute(Runs),
    /// Write a past claim's case file, or the whole log with --ledger
    Export(Export),
    /// Print the ledger's public key, or on Sui the court's id, for others to name with --trust
    Key,
    /// Print the ledger's signed checkpoint, to name later with --since
    Checkpoint,
    /// Carry on with claims that were interrupted
    Resume(Resume),
    /// Post a bond on an outcome, which stands unless it is challenged in time
    #[command(after_help = examples::PROPOSE)]
    Propose(Propose),
    /// Open a claim for someone else to propose on
    Ask(Ask),
    /// Match a proposal's bond, and put the claim to a jury
    #[command(after_help = examples::CHALLENGE)]
    Challenge(Challenge),
    /// End a claim whose time is up: certify its proposal, or refund it
    Settle(Settle),
    /// Take back a claim that has no proposal yet
    Cancel(Cancel),
    /// Mint play money, on the embedded ledger
    Faucet(Faucet),
    /// Show an account's coins, payout tickets and bonds
    Balance(Account),
    /// Move payout tickets and freed bonds into the balance
    Withdraw(Withdraw),
    /// Open a seat with a bond, and earn its rewards
    Stake(Stake),
    /// Retire a seat, to get its bond back a day later
    Unstake(Unstake),
    /// List the seats, with their bonds and track records
    Seats {
        /// Retired ones too
        #[arg(long)]
        all: bool,
    },
    /// Run one independent seat, or write its manifest
    Juror(Juror),
    /// Open a case's sealed votes through the time lock, and reveal those that can still count
    Open(CaseName),
    /// Use the admin's powers over the registry
    #[command(subcommand)]
    Admin(Admin),
    /// Put this data folder's court on Sui
    #[command(subcommand)]
    Sui(Sui),
    /// Keep the blobs on Walrus
    #[command(subcommand)]
    Archive(Archive),
    /// Offer check, status and audit as MCP tools, on standard input and output
    Mcp(Mcp),
    #[command(flatten)]
    Serving(crate::commands::serving::Command),
    #[command(flatten)]
    Backup(crate::commands::backup::Command),
    /// Ask each model and the search whether they are answering
    Weather(Corpus),
    /// Check the configuration, keys and roster, and say what to mend
    Doctor(Doctor),
    /// Write a commented configuration, with a provider's models if one is named
    Init(Init),
    /// Print the script that completes commands and options in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
