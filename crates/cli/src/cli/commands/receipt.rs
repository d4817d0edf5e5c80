//! `receipt`: whether an operator kept its promise to put a claim on the ledger.

use std::path::Path;

use anyhow::{Result, bail};
use openverdict_audit::{LogAudit, Status};
use openverdict_ledger::{Error::Refused, Ledger, SystemClock};
use openverdict_protocol::{
    Id, PublicKey, canonical,
    log::{Chain, Entry},
    receipt::{Receipt, ReceiptStatus},
    rules::{Command, Refusal, Registry, Verification},
    time::{self, Clock},
};
use openverdict_sui::SuiLedger;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    cli::{
        args::CheckReceipt,
        cases,
        context::Context,
        exit::Exit,
        logs,
        terminal::{self, Tone},
    },
    input,
};

const MAX_RECEIPT_BYTES: u64 = 1 << 20;

/// What a ledger holds of a promised claim.
#[derive(Default)]
struct Found {
    registry: Chain<Registry>,
    /// As it was opened.
    claim: Chain<Verification>,
    /// The time of a log's last entry.
    latest_ms: u64,
}

/// A receipt alone, or in a saved answer of the API or of `submit --json`.
pub(crate) fn read(path: &Path) -> Result<Receipt> {
    serde_json::from_str::<Value>(&input::text(path, MAX_RECEIPT_BYTES)?)
        .and_then(|saved| Receipt::deserialize(saved.get("receipt").unwrap_or(&saved)))
        .map_err(|cause| bad_input!("{} is not a receipt: {cause}", path.display()))
}

pub(super) async fn run(cx: &Context, args: CheckReceipt) -> Result<Exit> {
    let (receipt, trusted) = (read(&args.file)?, cases::trusted_keys(cx, &args.trust));
    let (promise, key) = (receipt.promise, PublicKey(receipt.promise.ledger.0));
    if !trusted.contains(&key) {
        return Err(bad_input!(
            "the receipt is for the ledger {key}. If its operator gave you that key, name it with --trust"
        ));
    }
    let own_court = cx.setup.config()?.sui.filter(|sui| sui.court == promise.ledger);
    let found = match args.trust.endpoints().or(own_court.map(|sui| sui.endpoints()).transpose()?) {
        Some(endpoints) => {
            let ledger = SuiLedger::reader(endpoints, promise.ledger).await?;
            Found::on(&ledger, promise.verification_id).await?
        }
        None => Found::in_log(cx, args.log.as_deref(), key, promise.verification_id).await?,
    };
    let operator = receipt.operator_in(&found.registry.state.ok_or(Refusal::NoRegistry)?);
    receipt.verify(promise.ledger, operator).map_err(|cause| bad_input!("{cause}"))?;

    let now_ms = SystemClock::default().now_ms().max(found.latest_ms);
    let status = promise.status(found.claim.state.as_ref(), now_ms);
    // A log that ends before the deadline may only be an old copy.
    let rests_on_clock =
        status == ReceiptStatus::Withheld && found.latest_ms <= promise.on_ledger_by_ms;
    let (word, exit, meaning) = match status {
        ReceiptStatus::Kept => {
            ("KEPT", Exit::Done, "The claim was opened in time, as it was submitted.")
        }
        ReceiptStatus::Pending => {
            ("PENDING", Exit::Unsettled, "The claim is not on the ledger yet.")
        }
        ReceiptStatus::Late => ("LATE", Exit::Failed, "The claim was opened after it was due."),
        ReceiptStatus::Altered => {
            ("ALTERED", Exit::Failed, "Another submission was opened under its id.")
        }
        ReceiptStatus::Withheld => {
            ("WITHHELD", Exit::Failed, "The operator took the claim, and never opened it.")
        }
    };
    let (id, due) = (promise.verification_id, time::iso(promise.on_ledger_by_ms));
    if cx.json {
        terminal::json(&json!({
            "standing": word,
            "claimId": id,
            "ledgerKey": key,
            "dueBy": due,
            "restsOnThisClock": rests_on_clock,
        }));
        return Ok(exit);
    }
    terminal::line(if exit == Exit::Failed { Tone::Bad } else { Tone::Heading }, word);
    say!("  {meaning} It was due by {due}.");
    if rests_on_clock {
        say!(
            "  That rests on this machine's clock, and on the ledger that was read being current."
        );
    } else if status == ReceiptStatus::Withheld {
        say!("  The signed log goes past that time, so it and the receipt prove this to anyone.");
    }
    terminal::raw(&format!("  Claim  {id}"));
    Ok(exit)
}

impl Found {
    async fn on(ledger: &dyn Ledger, id: Id) -> Result<Self> {
        let mut found = Self::default();
        found.registry.state = ledger.registry().await?;
        found.claim.state = match ledger.verification(id).await {
            Err(Refused(Refusal::UnknownClaim)) => None,
            read => Some(read?),
        };
        Ok(found)
    }

    /// No proof shows that an entry is absent, so the whole log is audited.
    async fn in_log(cx: &Context, name: Option<&str>, key: PublicKey, id: Id) -> Result<Self> {
        let is_named = name.is_some() || cx.server.is_some();
        if !is_named && cx.setup.ledger_key() != Some(key) {
            return Err(bad_input!(
                "the receipt's ledger is not this data folder's; name it with --server, --log or --sui-node"
            ));
        }
        let start = |header: logs::Header| {
            if header.ledger_key != key {
                return Err(bad_input!(
                    "the receipt is for another ledger than {}",
                    header.ledger_key
                ));
            }
            Ok((LogAudit::new(key, &header.checkpoint, &[key], None), Self::default()))
        };
        let (audit, found) = logs::read(cx, name, start, |(audit, found), entry| {
            audit.feed(entry);
            // What does not replay fails the audit.
            let _ = found.take_in(key, id, entry);
            Ok(())
        })
        .await?;
        match audit.finish().status {
            Status::Verified => Ok(found),
            status => bail!(
                "the log's audit is {}; `openverdict audit --ledger` says why",
                status.as_str()
            ),
        }
    }

    fn take_in(&mut self, key: PublicKey, id: Id, entry: &[u8]) -> Result<()> {
        let entry: Entry = canonical::read(entry)?;
        self.latest_ms = entry.time_ms;
        match entry.signed.message.command {
            Command::Registry { .. } => self.registry.replay(key, &entry)?,
            Command::Open { .. } if entry.signed.verification_id() == Some(id) => {
                self.claim.replay(key, &entry, self.registry.state.as_ref())?;
            }
            _ => {}
        }
        Ok(())
    }
}
