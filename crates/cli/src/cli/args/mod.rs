//! The grammar of the command line. The comments here are what `--help` prints.

mod amounts;
pub(crate) mod examples;
mod review;

use std::{net::SocketAddr, num::NonZeroU32, path::PathBuf};

use clap::{
    Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    value_parser,
};
use openverdict_engine::Keys;
use openverdict_protocol::{
    PublicKey,
    claim::{self, Submission},
    juror::Role,
    log::VerifierKey,
    rules::{Budget, Objection},
    time,
};
use openverdict_sui::Endpoints;
use tracing::level_filters::LevelFilter;

pub(crate) use self::review::{FailOn, Review};
use crate::check_options::CheckOptions;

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
    /// Check every claim in a draft, and write a report
    #[command(after_help = examples::REVIEW)]
    Review(Review),
    /// Hand a claim to a server, and keep its signed receipt
    #[command(after_help = examples::SUBMIT)]
    Submit(Submit),
    /// Follow a claim on a server to its verdict
    #[command(after_help = examples::WATCH)]
    Watch(Watch),
    /// Check whether a server kept the promise of its receipt
    Receipt(CheckReceipt),
    /// Check a case file or a review's bundle by replaying it, or a whole ledger with --ledger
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
    Key {
        /// Print a policy for --policy, with this ledger and its witnesses
        #[arg(long)]
        policy: bool,
    },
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
    /// Put a provisional verdict to a new jury, on a larger bond
    Appeal(Appeal),
    /// Pay for a new jury on a claim that was too early
    Rehear(Rehear),
    /// End a claim whose time is up: certify its proposal or its verdict, or refund it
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
    /// Share a seat's rewards and slashes among several stakers
    #[command(subcommand)]
    Pool(Pool),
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
    /// Offer check, review, status and audit as MCP tools, on standard input and output
    Mcp(Mcp),
    #[command(flatten)]
    Serving(Serving),
    #[command(flatten)]
    Backup(Backup),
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

#[derive(clap::Args)]
pub(crate) struct Check {
    /// The statement or question, in 5 to 1,000 characters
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
    /// Print each seat's steps and vote, and what the verdict rests on
    #[arg(long, short)]
    pub(crate) verbose: bool,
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
    /// A named outcome of the question, or a numeric range; give 2 to 16
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// The only page, file or folder that jurors may read and cite
    #[arg(long, value_name = "URL|PATH")]
    source: Option<String>,
    /// Until this time only an event that has happened settles it, and after it the criteria's
    /// "otherwise" applies [default: the last day that the question names]
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    pub(crate) deadline: Option<u64>,
}

impl Background {
    pub(crate) fn submission(&self, statement: &str) -> anyhow::Result<Submission> {
        let url = self.source.as_deref().filter(|_| self.local_source().is_none());
        let claim =
            Submission::new(statement, self.criteria.as_deref(), self.text.as_deref(), &self.urls)
                .and_then(|it| it.with_options(&self.options)?.with_source(url))
                .map_err(|error| bad_input!("{error}"))?;
        if claim.check_answerable().is_err() {
            return Err(bad_input!(
                "this question cannot be answered with YES or NO; give each possible answer with --option, or write it as a statement"
            ));
        }
        let Some(path) = self.local_source() else { return Ok(claim) };
        if !path.exists() {
            return Err(bad_input!(
                "the source {} is neither a file nor a folder; a web address starts with https://",
                path.display()
            ));
        } else if openverdict_sources::Corpus::has_json_lines(std::slice::from_ref(&path)) {
            return Err(bad_input!(
                "give JSON Lines as --corpus, and the URL of its binding page as --source"
            ));
        }
        let path = path.canonicalize()?;
        Ok(claim.with_local_source(&path.file_name().unwrap_or_default().to_string_lossy()))
    }

    pub(crate) fn local_source(&self) -> Option<PathBuf> {
        self.source.as_ref().filter(|it| !it.contains("://")).map(PathBuf::from)
    }

    /// A local source takes the place of any corpus, and one source is one site.
    pub(crate) fn on(&self, options: CheckOptions) -> CheckOptions {
        CheckOptions {
            corpus: self.local_source().map_or(options.corpus, |path| vec![path]),
            min_sites: self.source.as_ref().map(|_| 1).or(options.min_sites),
            deadline_ms: self.deadline,
            ..options
        }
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
    /// `committee` is what the seats share unless `--budget` says otherwise.
    pub(crate) fn options(&self, committee: u64) -> CheckOptions {
        let Budgets { creation, evidence, .. } = self.budgets;
        let committee = self.budgets.committee.unwrap_or(committee);
        CheckOptions {
            min_sites: self.min_sites,
            account: self.account.name.clone(),
            budget: Budget { creation, committee, evidence },
            ..CheckOptions::corpus(&self.corpus.paths)
        }
    }

    pub(crate) fn is_default(&self) -> bool {
        self.corpus.paths.is_empty() && self.has_default_terms()
    }

    pub(crate) fn has_default_terms(&self) -> bool {
        let Budgets { committee, creation, evidence } = self.budgets;
        (self.min_sites.unwrap_or(2), committee, creation, evidence) == (2, None, 0, 0)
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
    /// The Nitro attestation of the seat's key, in hex, if it runs in an enclave
    #[arg(long, value_name = "FILE")]
    pub(crate) attestation: Option<PathBuf>,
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
    /// Run every local model again, and every search of --corpus
    #[arg(long, conflicts_with = "ledger")]
    pub(crate) recompute: bool,
    /// The ledgers, witnesses and enclaves that you trust, as a tlog-policy file
    #[arg(long, value_name = "FILE", conflicts_with = "ledger")]
    pub(crate) policy: Option<PathBuf>,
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
        Some(Endpoints {
            node: self.sui_node.clone()?,
            archival: self.archival.clone(),
            ..Endpoints::default()
        })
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

/// When a claim is judged, and on what.
#[derive(Clone, Copy, clap::Args)]
pub(crate) struct Timing {
    /// Seat no jury before this time, such as 2031-05-01T12:00Z
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    pub(crate) not_before: Option<u64>,
    /// Judge on what was known by this time [default: a minute after the start]
    #[arg(long, value_name = "TIME", value_parser = instant_ms)]
    pub(crate) evidence_cutoff: Option<u64>,
}

impl Timing {
    pub(crate) fn on(self, options: CheckOptions) -> CheckOptions {
        CheckOptions {
            not_before_ms: self.not_before,
            evidence_cutoff_ms: self.evidence_cutoff,
            ..options
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Submit {
    /// The statement or question, in 5 to 1,000 characters
    pub(crate) claim: String,
    #[command(flatten)]
    pub(crate) background: Background,
    #[command(flatten)]
    pub(crate) timing: Timing,
    /// Sent again with the same key, the claim is not opened twice [default: a new key]
    #[arg(long, value_name = "KEY", value_parser = idempotency_key)]
    pub(crate) idempotency_key: Option<String>,
    /// Where to keep the receipt [default: receipts/CLAIM_ID.json in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) receipt: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

#[derive(clap::Args)]
pub(crate) struct Watch {
    /// A claim's id or its first digits, or its URL
    #[arg(value_name = "CLAIM_ID|URL")]
    pub(crate) claim: String,
    /// Stop waiting after this long, such as 90s or 2h
    #[arg(long = "for", value_name = "TIME", value_parser = amounts::parse_window_ms)]
    pub(crate) limit_ms: Option<u64>,
    /// Where to write the case file [default: cases/CLAIM_ID.ovcase in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

#[derive(clap::Args)]
pub(crate) struct CheckReceipt {
    /// What `submit` kept
    pub(crate) file: PathBuf,
    /// A log from `export --ledger`, in place of the server's or the data folder's
    #[arg(long, value_name = "FILE")]
    pub(crate) log: Option<String>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

#[derive(clap::Args)]
pub(crate) struct Mcp {
    #[command(flatten)]
    pub(crate) corpus: Corpus,
    /// How many sites a YES or NO must quote [default: 1 for local files, 2 for the web and JSON Lines]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5))]
    pub(crate) min_sites: Option<u8>,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

/// Without its zone, a time would mean one instant here and another to the jury.
pub(crate) fn instant_ms(text: &str) -> Result<u64, &'static str> {
    let instant = text.trim().parse::<jiff::Timestamp>().map_err(
        |_| "give a time with its zone, such as 2031-05-01T12:00Z or 2031-05-01T14:00+02:00",
    )?;
    let ms = u64::try_from(instant.as_millisecond()).ok().filter(|ms| *ms <= time::MAX_MS);
    ms.ok_or("give a time from 1970 to 9998")
}

fn idempotency_key(text: &str) -> Result<String, &'static str> {
    let is_plain = (1..=128).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_graphic());
    is_plain.then(|| text.into()).ok_or("a key is 1 to 128 ASCII characters, with no spaces")
}

const MAX_NAME_CHARS: usize = 32;

#[derive(clap::Args)]
pub(crate) struct Account {
    /// The account of this data folder to act as; any name makes one
    #[arg(long = "as", value_name = "ACCOUNT", default_value = Keys::DEFAULT_ACCOUNT, value_parser = account_name)]
    pub(crate) name: String,
}

#[derive(clap::Args)]
pub(crate) struct Budgets {
    /// What the jury's seats share, less the fee [default: 0.01 for ask and propose, else 0]
    #[arg(long = "budget", value_name = "SUI", value_parser = amounts::parse)]
    pub(crate) committee: Option<u64>,
    /// Held for the claim's own costs; this ledger has none, and refunds it
    #[arg(long = "creation-budget", value_name = "SUI", default_value = "0", value_parser = amounts::parse)]
    pub(crate) creation: u64,
    /// Held for storing evidence; this ledger refunds it too
    #[arg(long = "evidence-budget", value_name = "SUI", default_value = "0", value_parser = amounts::parse)]
    pub(crate) evidence: u64,
}

/// The terms of an optimistic claim.
#[derive(clap::Args)]
pub(crate) struct Bonded {
    /// What the proposer posts, and a challenger must match
    #[arg(long, value_name = "SUI", default_value = "0.1", value_parser = amounts::parse)]
    pub(crate) bond: u64,
    /// How long the proposal can be challenged, such as 30m, 2h or 1d
    #[arg(long, value_name = "TIME", default_value = "2h", value_parser = amounts::parse_window_ms)]
    pub(crate) window: u64,
    /// How long a jury's verdict can be appealed; with 0 it is final at once
    #[arg(long, value_name = "TIME", default_value = "2h", value_parser = amounts::parse_window_ms)]
    pub(crate) appeal_window: u64,
    #[command(flatten)]
    pub(crate) background: Background,
    #[command(flatten)]
    pub(crate) trial: Trial,
}

#[derive(clap::Args)]
pub(crate) struct Ask {
    /// The statement or question, in 5 to 1,000 characters
    pub(crate) claim: String,
    /// How long to wait for a proposal
    #[arg(long, value_name = "TIME", default_value = "1d", value_parser = amounts::parse_window_ms)]
    pub(crate) proposal_window: u64,
    #[command(flatten)]
    pub(crate) bonded: Bonded,
}

#[derive(clap::Args)]
pub(crate) struct Propose {
    /// The statement or question, in 5 to 1,000 characters
    #[arg(required_unless_present = "on")]
    pub(crate) claim: Option<String>,
    /// Propose on a claim that `ask` opened, under its terms
    #[arg(long, value_name = "CLAIM_ID", conflicts_with_all = ["claim", "bond", "window", "appeal_window", "options", "source", "deadline", "urls", "text", "criteria", "paths", "min_sites", "committee", "creation", "evidence"])]
    pub(crate) on: Option<String>,
    /// yes, no, unsure, or the text of one of the question's options
    #[arg(long, value_name = "OUTCOME", allow_hyphen_values = true)]
    pub(crate) outcome: String,
    #[command(flatten)]
    pub(crate) bonded: Bonded,
}

#[derive(clap::Args)]
pub(crate) struct Challenge {
    /// A claim's id, or its first digits
    pub(crate) claim_id: String,
    /// Why it is wrong, in at most 500 characters; the jurors read it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) reason: String,
    /// A page of counter-evidence (at most 5)
    #[arg(long = "url", value_name = "URL")]
    pub(crate) urls: Vec<String>,
    #[command(flatten)]
    pub(crate) account: Account,
    #[command(flatten)]
    pub(crate) rehearing: Rehearing,
    /// Where to write the case file [default: cases/CLAIM_ID.ovcase in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

impl Challenge {
    pub(crate) fn objection(&self) -> anyhow::Result<Objection> {
        let public = |url: &String| {
            claim::public_url(url)
                .ok_or_else(|| bad_input!("{url:?} is not a full http or https URL"))
        };
        let urls = self.urls.iter().map(public).collect::<Result<_, _>>()?;
        let objection = Objection { reason: self.reason.trim().into(), urls };
        objection.validate().map_err(|refusal| bad_input!("{refusal}"))?;
        Ok(objection)
    }
}

#[derive(clap::Args)]
pub(crate) struct Appeal {
    #[command(flatten)]
    pub(crate) challenge: Challenge,
    /// What to post [default: the least allowed, which is twice the claim's bond, and doubles with each appeal]
    #[arg(long, value_name = "SUI", value_parser = amounts::parse)]
    pub(crate) bond: Option<u64>,
}

#[derive(clap::Args)]
pub(crate) struct Rehear {
    #[command(flatten)]
    pub(crate) claim: Settle,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(clap::Args)]
pub(crate) struct Settle {
    /// A claim's id, or its first digits
    pub(crate) claim_id: String,
    #[command(flatten)]
    pub(crate) rehearing: Rehearing,
    /// Where to write the case file [default: cases/CLAIM_ID.ovcase in the data folder]
    #[arg(long, value_name = "FILE")]
    pub(crate) out: Option<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Cancel {
    /// A claim's id, or its first digits
    pub(crate) claim_id: String,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(clap::Args)]
pub(crate) struct Faucet {
    /// At most 1,000
    #[arg(long, value_name = "SUI", default_value = "10", value_parser = amounts::parse)]
    pub(crate) amount: u64,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(clap::Args)]
pub(crate) struct Withdraw {
    /// Only this ticket, or this seat's bond
    pub(crate) id: Option<String>,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(clap::Args)]
pub(crate) struct Stake {
    /// Open a seat that the operator runs, on this model of its configuration
    #[arg(long, value_name = "ID", required_unless_present = "seat")]
    pub(crate) model: Option<String>,
    #[arg(long, default_value = "investigator", ignore_case = true, value_parser = role())]
    pub(crate) role: Role,
    /// Open the independent seat with this manifest, which the admin has admitted
    #[arg(long, value_name = "FILE", conflicts_with_all = ["model", "role"])]
    pub(crate) seat: Option<PathBuf>,
    /// At least 0.1
    #[arg(long, value_name = "SUI", default_value = "0.1", value_parser = amounts::parse)]
    pub(crate) amount: u64,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(clap::Args)]
pub(crate) struct Unstake {
    /// A seat's id, or its first digits
    pub(crate) seat_id: String,
    #[command(flatten)]
    pub(crate) account: Account,
}

#[derive(Subcommand)]
pub(crate) enum Pool {
    /// As a seat's staker, let others stake behind it
    Limit {
        #[command(flatten)]
        seat: Unstake,
        /// The most that they may stake together; 0 takes no more
        #[arg(long, value_name = "SUI", value_parser = amounts::parse)]
        amount: u64,
    },
    /// Stake behind someone else's seat
    Join {
        #[command(flatten)]
        seat: Unstake,
        /// At least 0.1, and a sixteenth of the limit
        #[arg(long, value_name = "SUI", default_value = "0.1", value_parser = amounts::parse)]
        amount: u64,
    },
    /// Leave a seat's pool, to get the bond back a day later
    Leave(Unstake),
}

#[derive(Subcommand)]
pub(crate) enum Admin {
    /// Show the registry's settings
    Show,
    /// Let an independent seat be staked, or move to a new manifest
    Admit {
        /// The seat's manifest
        #[arg(value_name = "FILE")]
        seat: PathBuf,
        /// Who may stake it: an address, or an account of this data folder
        #[arg(long)]
        staker: String,
    },
    /// Take a seat off the roster; its bond goes back to its staker
    Retire { seat_id: String },
    /// Let seats be staked on a model
    List {
        model_id: String,
        #[arg(long)]
        family: String,
    },
    /// Let no more seats be staked on a model
    Delist { model_id: String },
    /// Set the protocol fee of future claims
    Fee {
        /// In basis points of the committee budget
        #[arg(value_parser = value_parser!(u16).range(..=2000))]
        bps: u16,
        /// Who takes it: an address, or an account of this data folder
        #[arg(long)]
        treasury: Option<String>,
    },
    /// Stop new claims and new stakes
    Pause,
    /// Allow them again
    Unpause,
    /// On Sui, state what a jury costs whoever opens a claim there
    Price {
        /// The least budget for the jury
        #[arg(value_name = "SUI", required_unless_present = "none", value_parser = amounts::parse)]
        price: Option<u64>,
        /// How many sites a YES or NO must quote [default: 2]
        #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=5))]
        min_sites: Option<u8>,
        /// Hear no more such claims
        #[arg(long, conflicts_with_all = ["price", "min_sites"])]
        none: bool,
    },
    /// Give the admin's or the operator's powers to a new key
    ReplaceKey {
        role: KeyRole,
        /// A public key, as `balance --json` gives it; a new admin must then accept [default: this data folder's next]
        #[arg(long, value_name = "KEY", value_parser = |key: &str| key.trim().parse::<PublicKey>())]
        to: Option<PublicKey>,
    },
    /// Become the admin, after a nomination
    Accept,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum KeyRole {
    Admin,
    Operator,
}

/// Case is ignored, since a slip of it would otherwise name an empty account.
pub(crate) fn account_name(name: &str) -> Result<String, String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    let is_valid = (1..=MAX_NAME_CHARS).contains(&name.len()) && name.bytes().all(is_plain);
    let name = is_valid.then(|| name.to_ascii_lowercase());
    name.ok_or(format!("an account's name is 1 to {MAX_NAME_CHARS} letters, digits, - or _"))
}

pub(crate) fn role() -> impl TypedValueParser<Value = Role> {
    one_of(["skeptic", "source-authenticity", "investigator"], Role::ALL)
}

/// `values`, under the `names` that are in the same order.
fn one_of<T: Copy + Send + Sync>(
    names: [&'static str; 3],
    values: &'static [T],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).map(move |given| {
        values[names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(&given))
            .expect("it is one of them")]
    })
}

#[derive(Subcommand)]
pub(crate) enum Sui {
    /// Publish the Move packages, register the roster and write the configuration
    Deploy(Deploy),
    /// Write one account's key as a keystore for `sui`, to move its coins or upgrade the package
    ExportKey(ExportKey),
}

#[derive(clap::Args)]
pub(crate) struct ExportKey {
    #[command(flatten)]
    pub(crate) account: Account,
    /// A new file, which only you can read
    #[arg(long, value_name = "FILE")]
    pub(crate) out: PathBuf,
}

#[derive(clap::Args)]
pub(crate) struct Deploy {
    /// A Sui full node's gRPC address
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    pub(crate) sui_node: String,
    /// An archival Sui node, for what the full node has pruned
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    pub(crate) archival: Option<String>,
    /// A Walrus publisher
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    pub(crate) publisher: String,
    /// The length of a Walrus epoch: 1 on testnet, 14 on mainnet
    #[arg(long, value_name = "N", default_value = "1")]
    pub(crate) epoch_days: NonZeroU32,
    /// For how many epochs at least each blob is stored
    #[arg(long, value_name = "N", default_value = "30")]
    pub(crate) epochs: NonZeroU32,
    /// A Walrus aggregator, from which the submissions of strangers' claims are read
    #[arg(long, value_name = "URL", value_parser = endpoint)]
    pub(crate) aggregator: Option<String>,
    /// The variable that holds a paid node's token
    #[arg(long, value_name = "NAME")]
    pub(crate) token_env: Option<String>,
    /// The header that it goes in [default: x-token]
    #[arg(long, value_name = "NAME", requires = "token_env")]
    pub(crate) token_header: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Archive {
    /// Store this folder's quilts again, expired ones too
    Renew(Renew),
}

#[derive(clap::Args)]
pub(crate) struct Renew {
    /// Only those of the claim whose id starts with this
    pub(crate) claim_id: Option<String>,
    /// For this many epochs from now [default: epochs under [walrus]]
    #[arg(long, value_name = "N")]
    pub(crate) epochs: Option<NonZeroU32>,
}

pub(super) fn endpoint(text: &str) -> Result<String, &'static str> {
    let url = reqwest::Url::parse(text.trim()).ok();
    let is_web = url.is_some_and(|url| matches!(url.scheme(), "http" | "https"));
    is_web.then(|| text.trim().into()).ok_or("it must start with https:// or http://")
}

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

#[derive(clap::Subcommand)]
pub(crate) enum Serving {
    /// Serve the HTTP API, and hear the claims that it accepts
    #[command(after_help = examples::SERVE)]
    Serve(Serve),
    /// Hear the claims that a server on the same database accepts
    Worker(Worker),
    /// Cosign other ledgers' checkpoints, so that none can show two histories
    Witness(Witness),
}

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// Port 0 takes any free one [default: listen under [server], else 127.0.0.1:8420]
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<SocketAddr>,
    /// Only serve, and leave the claims to `openverdict worker`
    #[arg(long)]
    pub(crate) no_work: bool,
    /// After SIGTERM, answer for this long while /readyz says no
    #[arg(long, value_name = "SECONDS", default_value_t = 0, value_parser = value_parser!(u64).range(..=600))]
    pub(crate) drain: u64,
    #[command(flatten)]
    pub(crate) trial: Trial,
    #[command(flatten)]
    pub(crate) logging: Logging,
}

#[derive(clap::Args)]
pub(crate) struct Worker {
    /// Serve /healthz, /readyz and /metrics here
    #[arg(long, value_name = "ADDR")]
    pub(crate) listen: Option<SocketAddr>,
    #[command(flatten)]
    pub(crate) corpus: Corpus,
    #[command(flatten)]
    pub(crate) logging: Logging,
}

#[derive(clap::Args)]
pub(crate) struct Witness {
    /// The name in its signatures, such as witness.example.org
    #[arg(long)]
    pub(crate) name: String,
    /// A ledger's key, or any log's vkey
    #[arg(long, value_name = "KEY", required = true, value_parser = log_key)]
    pub(crate) follow: Vec<VerifierKey>,
    /// Port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8421")]
    pub(crate) listen: SocketAddr,
    #[command(flatten)]
    pub(crate) logging: Logging,
}

fn log_key(text: &str) -> Result<VerifierKey, String> {
    match text.trim().parse::<PublicKey>().map(VerifierKey::of_ledger).or_else(|_| text.parse()) {
        Ok(key) if key.is_witness() => Err("it is the key of a witness".into()),
        parsed => parsed.map_err(|error| format!("it is not 0x and 64 hex digits, and {error}")),
    }
}

#[derive(clap::Args)]
pub(crate) struct Logging {
    /// The least grave events to log on standard error
    #[arg(long = "log", value_name = "LEVEL", env = "OPENVERDICT_LOG", default_value = "info",
        value_parser = PossibleValuesParser::new(["off", "error", "warn", "info", "debug"]).try_map(|it| it.parse::<LevelFilter>()))]
    pub(crate) level: LevelFilter,
}

#[derive(clap::Subcommand)]
pub(crate) enum Backup {
    /// Copy the data folder's key, configuration and database to a new file, even while it is in use
    Backup { file: PathBuf },
    /// Check a backup, and put it in a data folder that has no key, configuration or database
    Restore { file: PathBuf },
}
