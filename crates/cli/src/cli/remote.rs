//! The commands as a server's client. What it says is checked here, and it never vouches for
//! itself.
//!
//! A claim's events as progress. They are the server's word, so no vote is told from them.

use std::{
    hash::{BuildHasher, RandomState},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, anyhow, bail};
use openverdict_api::{ClaimEvent, SubmissionStatus};
use openverdict_audit::{CheckId, CheckStatus, Report, case_file::MAX_FILE_BYTES};
use openverdict_client::{Client, RemoteCourt, Request};
use openverdict_engine::{DataFolder, Stores};
use openverdict_ledger::{Error::Refused, Ledger};
use openverdict_protocol::{Id, PublicKey, claim::Submission, receipt::Receipt, rules::Refusal};
use serde_json::Value;

use super::{
    args::{Timing, Trust},
    confirm,
    context::Context,
    exit::Exit,
    ids, interrupt,
};
use crate::{jury::Jury, summary::Summary, text};

pub(crate) struct Server {
    pub(crate) client: Client,
    pub(crate) court: Arc<RemoteCourt>,
    /// Whether the user vouches for its ledger's key.
    pub(crate) is_trusted: bool,
}

/// How far a claim has got.
enum Progress {
    Queued,
    /// It left the queue without reaching the ledger.
    Dropped(String),
    Launched,
}

/// The server that `command` needs.
pub(crate) fn named<'a>(cx: &'a Context, command: &str) -> Result<&'a Client> {
    cx.server.as_ref().ok_or_else(|| {
        bad_input!("`{command}` asks a server; name one with --server or OPENVERDICT_SERVER")
    })
}

/// The data folder's keys on the server's ledger if one is named, and else on its own.
pub(crate) async fn stores(cx: &Context) -> Result<Stores> {
    let Some(client) = &cx.server else { return Ok(cx.setup.home()?.stores) };
    let court = Arc::new(RemoteCourt::connect(client.clone(), &[]).await?);
    Ok(Stores { ledger: court.clone(), archive: court, ..cx.setup.home()?.stores })
}

/// The same, for a command that would find nothing in a new data folder.
pub(crate) async fn existing_stores(cx: &Context) -> Result<Stores> {
    match cx.server {
        Some(_) => stores(cx).await,
        None => Ok(cx.setup.home_with_ledger()?.stores),
    }
}

/// The server and the claim in a URL such as `https://court.example/claims/0x…`.
pub(crate) fn claim_url(url: &str) -> Option<(Client, Id)> {
    let (server, rest) = url.split(['?', '#']).next()?.rsplit_once("/claims/")?;
    let rest = rest.trim_end_matches('/');
    let parts = ["/case", "/report", "/events"];
    let id = parts.iter().find_map(|part| rest.strip_suffix(part)).unwrap_or(rest);
    Some((Client::new(server).ok()?, id.parse().ok()?))
}

/// The claim whose id is `name`, or starts with it. Only a whole id finds one that is still queued.
pub(crate) async fn find(client: &Client, name: &str) -> Result<Id> {
    let court = RemoteCourt::connect(client.clone(), &[]).await?;
    match ids::require_id_prefix(name)?.parse::<Id>() {
        Ok(id) => Ok(court.find(&id.to_string(), 1).await?.pop().unwrap_or(id)),
        Err(_) => ids::find_on(&court, name, client.url()).await,
    }
}

/// Audits the server's case file of `id`, which may be any attempt's.
pub(crate) async fn audit(
    client: &Client,
    id: Id,
    trusted: Vec<PublicKey>,
) -> Result<(Report, Vec<u8>)> {
    let case_file = client.case_file(id, MAX_FILE_BYTES as usize).await?;
    let report = crate::audit::bytes("the server's answer", case_file.clone(), trusted).await?;
    let mut attempts = report.case.iter().flat_map(|case| &case.verification.attempts);
    if report.case.is_some() && !attempts.any(|attempt| attempt.attempt_id == id) {
        bail!("the server was asked for the claim {id}, and sent the case of another");
    }
    Ok((report, case_file))
}

impl Server {
    /// With `named` keys, any other ledger is refused. With none, an unknown one gets a warning.
    pub(crate) async fn connect(
        cx: &Context,
        client: &Client,
        named: &[PublicKey],
    ) -> Result<Self> {
        let court = Arc::new(RemoteCourt::connect(client.clone(), named).await?);
        let key = court.origin().key();
        let is_trusted = !named.is_empty() || cx.setup.ledger_key() == Some(key);
        if !is_trusted {
            note!(
                "warning: that its ledger is {key} is only the server's word. Get the key from its \
                 operator, and name it with --trust"
            );
        }
        Ok(Self { client: client.clone(), court, is_trusted })
    }

    pub(crate) fn key(&self) -> PublicKey {
        self.court.origin().key()
    }

    /// The claim as it stands, from its audited case file. If it has ended, that is written.
    pub(crate) async fn summary(
        &self,
        cx: &Context,
        id: Id,
        trust: &Trust,
        out: Option<&Path>,
    ) -> Result<Summary> {
        match self.progress(id).await? {
            Progress::Queued => return Ok(Summary::queued(id, self.key())),
            Progress::Dropped(reason) => return Ok(Summary::unlaunched(self.key(), reason)),
            Progress::Launched => {}
        }
        let (mut report, case_file) = audit(&self.client, id, vec![self.key()]).await?;
        confirm::entries(cx, trust, &mut report).await?;
        let is_open = report.case.as_ref().is_some_and(|it| it.verification.conclusion.is_none());
        for check in report.checks.iter().filter(|check| check.status > CheckStatus::Pass) {
            match (check.status, check.id) {
                (CheckStatus::Unavailable, CheckId::L8) => {
                    note!(
                        "warning: that Sui has this record is the server's word: {}",
                        check.detail
                    );
                }
                (CheckStatus::Unavailable, id) if is_open && id != CheckId::L2 => {}
                _ => bail!(
                    "the claim's audit is {}, so its outcome is not shown. `openverdict audit` says why",
                    report.status.as_str()
                ),
            }
        }
        let case = report.case.ok_or_else(|| anyhow!("the claim's case file cannot be read"))?;
        let coin = confirm::coin(cx, trust, &case).await?;
        let summary = Summary::of(&case, &Jury::of(&cx.setup.config()?)?, None).in_coin(coin);
        if !is_open {
            let path = keep(cx, out, &format!("cases/{id}.ovcase"), &case_file)?;
            return Ok(summary.saved_at(&path));
        }
        Ok(summary.under_way())
    }

    async fn progress(&self, id: Id) -> Result<Progress> {
        match self.court.verification(id).await {
            Err(Refused(Refusal::UnknownClaim)) => {}
            read => return Ok(read.map(|_| Progress::Launched)?),
        }
        Ok(match self.client.queued(id).await?.status {
            SubmissionStatus::Expired => {
                Progress::Dropped("it waited too long in the server's queue".into())
            }
            SubmissionStatus::Cancelled => {
                Progress::Dropped("the server took it out of its queue".into())
            }
            _ => Progress::Queued,
        })
    }

    /// Hands each of the claim's events to `hear`, from its first until it ends, or waits for its
    /// deadline or an appeal.
    pub(crate) async fn follow(&self, id: Id, mut hear: impl FnMut(&ClaimEvent)) -> Result<()> {
        let mut events = self.client.events(id, 0);
        while let Some(event) = events.next().await? {
            hear(&event);
            if ["claim_too_early", "verdict_provisional"].contains(&event.kind.as_str())
                && self.court.verification(id).await?.state().is_waiting()
            {
                break;
            }
        }
        Ok(())
    }

    /// The receipt is checked, and then kept at `out` or in the data folder.
    pub(crate) async fn submit(
        &self,
        cx: &Context,
        submission: &Submission,
        timing: Timing,
        deadline_ms: Option<u64>,
        idempotency_key: Option<String>,
        out: Option<&Path>,
    ) -> Result<Submitted> {
        if submission.source.is_some() && submission.source_url().is_none() {
            return Err(bad_input!("a server cannot read your files; give --source a URL"));
        }
        let key = idempotency_key.unwrap_or_else(new_key);
        let request = Request {
            submission,
            not_before_ms: timing.not_before,
            evidence_cutoff_ms: timing.evidence_cutoff,
            deadline_ms,
            idempotency_key: &key,
        };
        let registry = self.court.registry().await?;
        let receipt = self.client.submit(request).await.map_err(|error| match error.is_passing() {
            true => anyhow!(
                "{error}. It may have been accepted: `submit --idempotency-key {key}` asks again \
                 without opening it twice"
            ),
            false => error.into(),
        })?;
        let id = receipt.promise.verification_id;
        let operator = registry.map(|registry| receipt.operator_in(&registry));
        receipt
            .verify(self.court.id(), operator.unwrap_or(receipt.signer))
            .map_err(|cause| anyhow!("the server says that it took the claim {id}, but {cause}"))?;
        if operator.is_none() {
            note!(
                "warning: the ledger names no operator yet, so the receipt's signer is unchecked"
            );
        }
        let text = serde_json::to_string(&receipt)?;
        let kept = keep(cx, out, &format!("receipts/{id}.json"), format!("{text}\n").as_bytes());
        // The claim is accepted all the same.
        let receipt_file =
            kept.inspect_err(|cause| note!("warning: {cause}. Keep this: {text}")).ok();
        Ok(Submitted { id, receipt, receipt_file })
    }

    pub(crate) async fn watch(
        &self,
        cx: &Context,
        id: Id,
        trust: &Trust,
        limit: Option<Duration>,
        out: Option<&Path>,
    ) -> Result<Exit> {
        let advice = format!("The server goes on, and `openverdict watch {id}` follows it again");
        interrupt::advise(cx, &advice);
        note!("Claim {id}");
        let mut narrator = Narrator::default();
        let follow = self.follow(id, |event| match milestone(event) {
            step if cx.is_brief => step.into_iter().for_each(|step| note!("{step}")),
            _ => narrator.tell(event),
        });
        match tokio::time::timeout(limit.unwrap_or(Duration::MAX), follow).await {
            Ok(followed) => followed?,
            Err(_) => note!("{advice}"),
        }
        note!("");
        Ok(cx.emit(&self.summary(cx, id, trust, out).await?))
    }
}

/// Writes `bytes` to `out`, or else as `name` in the data folder.
fn keep(cx: &Context, out: Option<&Path>, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let path = out.map_or_else(|| cx.setup.home_path.join(name), Path::to_owned);
    if let Some(folder) = path.parent().filter(|_| out.is_none()) {
        // The data folder may hold keys later.
        DataFolder::make_folder(folder)?;
    }
    crate::input::write(&path, bytes)?;
    Ok(path)
}

/// A claim that a server has promised to open.
pub(crate) struct Submitted {
    pub(crate) id: Id,
    pub(crate) receipt: Receipt,
    pub(crate) receipt_file: Option<PathBuf>,
}

/// The standard library keys each of its hashers from the system's randomness.
pub(crate) fn new_key() -> String {
    let hasher = RandomState::new();
    format!("{:016x}{:016x}", hasher.hash_one(0), hasher.hash_one(1))
}

/// The step of the protocol that `event` marks, in words that are all our own.
pub(crate) fn milestone(event: &ClaimEvent) -> Option<&'static str> {
    Some(match (event.kind.as_str(), event.phase.as_str()) {
        ("claim_created", _) => "It is on the ledger",
        ("proposal_submitted", _) => "An outcome is proposed",
        ("challenge_submitted", _) => "The proposal is challenged",
        ("phase_changed", "COMMIT_1") => "Round 1: five seats research the claim on their own",
        ("phase_changed", "REVEAL_1" | "REVEAL_2") => "All five votes are sealed",
        ("phase_changed", "DISCUSSION") => "The votes are split, so the seats debate",
        ("phase_changed", "COMMIT_2") => {
            "Round 2: the five seats vote again, on what is on the table"
        }
        ("verification_voided", _) => "The attempt is void",
        ("verification_relaunched", _) => "Relaunching with a new jury",
        _ => return None,
    })
}

/// Tells of events on standard error, as `check` does of its own jury.
#[derive(Default)]
pub(super) struct Narrator {
    /// The current round's `jury_seat_ids`.
    seats: Vec<Value>,
}

impl Narrator {
    pub(super) fn tell(&mut self, event: &ClaimEvent) {
        let payload = &event.payload;
        let text = |key: &str| payload[key].as_str().unwrap_or_default();
        let list = |key: &str| payload[key].as_array().cloned().unwrap_or_default();
        let deed = match event.kind.as_str() {
            "committee_selected" => return self.seats = list("jury_seat_ids"),
            "seat_replaced" => {
                let vacant = self.seats.iter_mut().filter(|it| **it == payload["vacant_seat_id"]);
                return vacant.for_each(|seat| *seat = payload["jury_seat_id"].clone());
            }
            "research_step" if payload["query"].is_string() => {
                format!("searches: {}", text("query"))
            }
            "research_step" => {
                let urls = list("urls");
                format!(
                    "reads {}",
                    urls.iter().flat_map(Value::as_str).collect::<Vec<_>>().join(", ")
                )
            }
            "vote_committed" => "has sealed its vote".into(),
            "inference_failed" => format!("failed: {}", text::words(text("category"))),
            _ => return milestone(event).into_iter().for_each(|step| note!("{step}")),
        };
        match self.seats.iter().position(|seat| *seat == payload["jury_seat_id"]) {
            Some(index) => note!("  Seat {} {deed}", index + 1),
            None => note!("  A seat {deed}"),
        }
    }
}
