//! The arguments of the commands that ask a server, and of `mcp`.

use std::path::PathBuf;

use clap::value_parser;
use openverdict_engine::Options;
use openverdict_protocol::time;

use super::{Background, Corpus, Trust};
use crate::coins;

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
    pub(crate) fn on(self, mut options: Options) -> Options {
        (options.not_before_ms, options.evidence_cutoff_ms) =
            (self.not_before, self.evidence_cutoff);
        options
    }
}

#[derive(clap::Args)]
pub(crate) struct Submit {
    /// The statement, in 5 to 1,000 characters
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
    #[arg(long = "for", value_name = "TIME", value_parser = coins::parse_window_ms)]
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
