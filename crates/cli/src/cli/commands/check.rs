//! `check` and `resume`.

use std::{path::Path, sync::Arc};

use anyhow::Result;
use openverdict_engine::{ClaimLock, QueueItem};
use serde_json::json;

use crate::{
    check_options::{CheckOptions, Note},
    cli::{
        args::{Check, Rehearing, Resume},
        context::Context,
        exit::Exit,
        ids, interrupt,
        show::{progress::Seats, verdict},
        terminal,
    },
    court::{Court, Hearing, Save},
    input,
    summary::Summary,
};

pub(super) async fn check(cx: &Context, args: Check) -> Result<Exit> {
    let Check { claim, background, trial, wait, timing, trust, out, estimate, verbose } = args;
    if !trust.keys.is_empty() || trust.endpoints().is_some() {
        return Err(bad_input!("`check` takes --trust and --sui-node only with --server"));
    }
    let submission = background.submission(&claim)?;
    // A bad path leaves no data folder behind.
    out.as_deref().map(input::check).transpose()?;
    let (court, seats) = (cx.court().await?, Arc::new(Seats::new(verbose)));
    if estimate {
        court.jury.check_criteria(&submission)?;
        return print_estimate(cx, &court).await;
    }
    let options =
        CheckOptions { wait: wait.wait, out, ..background.on(timing.on(trial.options(0))) };
    let observer = || {
        interrupt::advise_resuming(cx);
        seats.observer()
    };
    Ok(cx.emit(&seats.close(court.check_observed(&submission, &options, observer).await)?))
}

async fn print_estimate(cx: &Context, court: &Court) -> Result<Exit> {
    // Without a measurement there are still the calls and the cost.
    if let Err(error) = court.jury.shake_hands(&court.home.stores, &court.reporter).await {
        note!("warning: {error}");
    }
    let estimator = court.estimator();
    let [first, split] = estimator.estimates()?;
    if cx.json {
        let needed = estimator.needed_multiplier()?;
        terminal::json(&json!({ "firstRound": first, "split": split, "neededMultiplier": needed }));
    } else if court.jury.members.iter().all(|member| member.pin.hosted().is_none()) {
        say!(
            "The local jury makes no calls and costs nothing. A claim takes about 10 s on two cores."
        );
    } else {
        say!("A verdict in one round: {}", first.words());
        say!("A split adds: {}", split.words());
        say!(Faint: "These are for a usual claim, and may be off by half. No claim was opened.");
    }
    estimator.warn_if_slow(&court.reporter);
    Ok(Exit::Done)
}

/// One claim that cannot go on does not hold up the others.
pub(super) async fn resume(cx: &Context, args: Resume) -> Result<Exit> {
    let prefix = args.claim_id.as_deref().map(ids::require_id_prefix).transpose()?;
    let mut items = match cx.setup.existing_home()? {
        Some(home) => home.stores.interrupted().await?,
        None => Vec::new(),
    };
    if let Some(prefix) = &prefix {
        items.retain(|item| item.verification_id.to_string().starts_with(prefix));
        if items.is_empty() {
            return Err(bad_input!("no interrupted claim starts with {prefix}"));
        }
    }
    let (mut resumed, mut errors, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    let court = if items.is_empty() { None } else { Some(cx.court().await?) };
    interrupt::advise_resuming(cx);
    for (court, item) in court.iter().cycle().zip(items) {
        let id = item.verification_id;
        let Some(lock) = court.home.folder.lock(id)? else {
            note!("Claim {id} is running in another process");
            continue;
        };
        note!("Resuming claim {id}");
        match carry_on(court, item, lock, &args.rehearing).await {
            Ok(summary) => {
                exit = exit.max(Exit::from(&summary));
                if !cx.json {
                    verdict::print(&summary);
                }
                resumed.push(summary);
            }
            Err(error) => {
                note!("error: cannot resume {id}: {error}");
                exit = exit.max(Exit::of(&error));
                errors.push(json!({ "claimId": id, "error": error.to_string() }));
            }
        }
    }
    if cx.json {
        terminal::json(&json!({ "resumed": resumed, "errors": errors }));
    } else if resumed.is_empty() && errors.is_empty() {
        say!("Nothing to resume.");
    }
    Ok(exit)
}

async fn carry_on(
    court: &Court,
    item: QueueItem,
    lock: ClaimLock,
    args: &Rehearing,
) -> Result<Summary> {
    let out = Note::of(&item)?.out();
    hear(court, court.resume(item, lock, &args.corpus).await?, args, out.as_deref()).await
}

/// With the seats on show.
pub(super) async fn hear(
    court: &Court,
    hearing: Hearing,
    args: &Rehearing,
    out: Option<&Path>,
) -> Result<Summary> {
    let seats = Arc::new(Seats::new(true));
    seats.close(court.hear(hearing, args.wait.wait, Save::To(out), seats.observer()).await)
}
