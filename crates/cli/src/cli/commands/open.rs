//! `open`, and the votes that `audit` finds in voided attempts.

use std::sync::Arc;

use anyhow::Result;
use futures::future::join_all;
use openverdict_archive::time_lock::{KeyServers, TimeLock};
use openverdict_audit::{Case, Opened, SealedRun, Status};
use openverdict_engine::Keys;
use openverdict_ledger::SystemClock;
use openverdict_protocol::{
    RunKey,
    beacon::Escrow,
    rules::Refusal,
    time::{self, Clock},
};
use serde_json::{Value, json};

use crate::{
    cli::{args::CaseName, cases, context::Context, exit::Exit, terminal},
    home::{self, Home},
    text,
};

/// A sealed run with its key and contents, or the reason that they cannot be had.
pub(super) struct Recovery {
    run: SealedRun,
    opened: Result<(RunKey, Opened), String>,
}

/// Only the configured relay and key servers are asked, whatever a case names.
struct Locks {
    beacon: Result<TimeLock, String>,
    seal: Option<Arc<dyn KeyServers>>,
}

pub(super) async fn run(cx: &Context, name: &CaseName) -> Result<Exit> {
    let report = cases::audit(cx, &name.case, &name.trust).await?;
    let unreadable = || bad_input!("this case cannot be read; `openverdict audit` says why");
    let case = report.case.ok_or_else(unreadable)?;
    let (home, locks) = (home_of(cx, &case)?, Locks::of(cx, &case)?);
    if home.is_none() && report.status != Status::Verified {
        note!("warning: do not rely on this case: its audit is {}", report.status.as_str());
    }
    let unlocking = case.sealed_runs().into_iter().map(|run| locks.unlock(run));
    let (recoveries, mut runs) = (join_all(unlocking).await, Vec::new());
    for recovery in &recoveries {
        if !cx.json {
            say!("{}", recovery.line());
        }
        let mut value = recovery.to_json();
        value["revealed"] = match &home {
            Some(home) => reveal(cx, home, &case, recovery).await?.into(),
            None => false.into(),
        };
        runs.push(value);
    }
    if cx.json {
        terminal::json(&json!({ "claimId": case.verification.id, "runs": runs }));
    } else if runs.is_empty() {
        say!("No vote in this case is sealed");
    } else if runs.iter().any(|run| run["revealed"] == true) {
        terminal::raw(&format!("`openverdict settle {}` carries on", case.verification.id));
    }
    let is_open = recoveries.iter().all(|recovery| recovery.opened.is_ok());
    Ok(if is_open { Exit::Done } else { Exit::Unsettled })
}

/// The runs that voided attempts left sealed. A live attempt's are never opened with our own keys.
pub(super) async fn voided(cx: &Context, case: &Case, online: bool) -> Result<Vec<Recovery>> {
    let runs: Vec<_> = case.sealed_runs().into_iter().filter(|run| run.is_void).collect();
    if runs.is_empty() {
        return Ok(Vec::new());
    }
    let offline = || Locks { beacon: Err(SealedRun::NOT_ASKED.into()), seal: None };
    let locks = if online { Locks::of(cx, case)? } else { offline() };
    // A file can claim any void, so only this folder's own ledger releases this folder's keys.
    let mut own = None;
    if let Ok(Some(home)) = home_of(cx, case)
        && let Ok(verification) = home.stores.ledger.verification(case.verification.id).await
    {
        own = Some((home.stores.keys, verification));
    }
    let recover = async |run: SealedRun| {
        let own_key = own.as_ref().and_then(|(keys, verification)| {
            let attempt = verification.attempts.iter().find(|it| it.number == run.attempt)?;
            let mut seats = attempt.rounds.iter().flat_map(|round| &round.seats);
            let is_void = attempt.void.is_some() && seats.any(|seat| seat.id == run.jury_seat_id);
            is_void.then(|| keys.run(run.run_id))
        });
        match own_key.and_then(|key| Some((key, run.open(&key).ok()?))) {
            Some(opened) => Recovery { run, opened: Ok(opened) },
            None => locks.unlock(run).await,
        }
    };
    Ok(join_all(runs.into_iter().map(recover)).await)
}

impl Recovery {
    pub(super) fn line(&self) -> String {
        let SealedRun { attempt, phase, seat_number, model_id, .. } = &self.run;
        let finding = match &self.opened {
            Ok((_, opened)) => text::vote(opened.vote),
            Err(reason) => format!("still sealed: {reason}"),
        };
        format!("Attempt {attempt}, round {phase}, seat {seat_number} ({model_id}): {finding}")
    }

    pub(super) fn to_json(&self) -> Value {
        self.run.to_json(self.opened.as_ref().map(|(_, opened)| opened).map_err(String::as_str))
    }
}

fn home_of(cx: &Context, case: &Case) -> Result<Option<Home>> {
    if cx.setup.ledger_key() == Some(case.ledger_key) { cx.setup.existing_home() } else { Ok(None) }
}

impl Locks {
    fn of(cx: &Context, case: &Case) -> Result<Self> {
        let config = cx.setup.config()?;
        let beacon = match case.verification.terms.beacon {
            None => Err("the claim has no time lock".into()),
            Some(beacon) if Some(beacon) == config.beacon.chain()? => {
                Ok(TimeLock::new(beacon, config.beacon.rounds()))
            }
            Some(_) => Err("the claim's beacon is not the one under [beacon] here".into()),
        };
        Ok(Self { beacon, seal: home::key_servers(&config, case.origin)? })
    }

    async fn unlock(&self, run: SealedRun) -> Recovery {
        let open = |key: RunKey| Ok((key, run.open(&key).map_err(|error| error.to_string())?));
        let opened = match self.key_from_seal(&run).await.map(|key| key.and_then(open)) {
            Some(Ok(opened)) => Ok(opened),
            Some(Err(cause)) if run.escrow.is_none() => Err(cause),
            Some(Err(cause)) => (self.key_from_beacon(&run).await.and_then(open))
                .map_err(|other: String| format!("{cause}; {other}")),
            None => self.key_from_beacon(&run).await.and_then(open),
        };
        Recovery { opened, run }
    }

    /// Nothing if the key is not in Seal.
    async fn key_from_seal(&self, run: &SealedRun) -> Option<Result<RunKey, String>> {
        let escrow = run.seal_escrow()?;
        let open = async {
            let servers = self.seal.as_ref().ok_or(SealedRun::NO_KEY_SERVERS)?;
            let now_ms = has_opened(run.reveal_deadline_ms + 1)?;
            servers.open(&escrow, now_ms).await.map_err(|error| error.to_string())
        };
        Some(open.await)
    }

    async fn key_from_beacon(&self, run: &SealedRun) -> Result<RunKey, String> {
        let (time_lock, escrow) = (self.beacon.as_ref()?, run.escrow.unwrap_or(Escrow::Failed));
        if let Escrow::Locked { round, .. } = escrow {
            has_opened(time_lock.beacon().time_of(round))?;
        }
        time_lock.open(&escrow, run.run_id).await.map_err(|error| error.to_string())
    }
}

/// The time now, unless it is before `opens_at_ms`.
fn has_opened(opens_at_ms: u64) -> Result<u64, String> {
    let now_ms = SystemClock::default().now_ms();
    if now_ms < opens_at_ms {
        return Err(format!("its time lock opens at {}", time::iso(opens_at_ms)));
    }
    Ok(now_ms)
}

/// Whether the ledger took the vote.
async fn reveal(cx: &Context, home: &Home, case: &Case, recovery: &Recovery) -> Result<bool> {
    let Recovery { run, opened: Ok((key, opened)) } = recovery else { return Ok(false) };
    if run.is_void {
        return Ok(false);
    }
    let (party, id) = (home.stores.party(Keys::DEFAULT_ACCOUNT), case.verification.id);
    let sent = party.reveal(id, run.jury_seat_id, opened.vote, opened.output_hash, *key).await;
    let outcome = match sent.as_ref().err().and_then(|error| error.refusal()) {
        Some(Refusal::TooLate) => "not revealed: the grace period is over".into(),
        Some(refusal) => format!("not revealed: {refusal}"),
        None => "revealed on the ledger".to_owned(),
    };
    let is_revealed = match sent {
        Err(error) if error.refusal().is_none() => return Err(error.into()),
        sent => sent.is_ok(),
    };
    if !cx.json {
        say!("  {outcome}");
    }
    Ok(is_revealed)
}
