//! `check` and `resume`.

use anyhow::Result;
use openverdict_engine::{Held, Ticket};
use serde_json::json;

use crate::{
    args::{Check, Rehearing, Resume},
    cases, destination,
    exit::Exit,
    hearing::{self, Note},
    interrupt,
    setup::{Court, Setup},
    show::{summary::Summary, verdict},
    terminal,
};

pub(super) async fn check(setup: &Setup, args: Check) -> Result<Exit> {
    let Check { claim, background, trial, wait, timing, trust, out, estimate } = args;
    if !trust.keys.is_empty() || trust.endpoints().is_some() {
        return Err(bad_input!("`check` takes --trust and --sui-node only with --server"));
    }
    let submission = background.submission(&claim)?;
    out.as_deref().map(destination::check).transpose()?;
    let court = setup.court().await?;
    court.jury.check_criteria(&submission)?;
    if estimate {
        // Without a measurement there are still the calls and the cost.
        if let Err(error) = court.jury.shake_hands(&court.home.stores).await {
            note!("warning: {error}");
        }
        court.estimator().emit(setup.json)?;
        return Ok(Exit::Done);
    }
    let options = timing.on(court.options(&trial, 0, out.as_deref()).await?);
    let sources = court.fixed_sources(&trial.corpus.paths, trial.min_sites())?;

    // The engine probes the search too, but only after a download that may take minutes.
    let asks_first = trial.corpus.paths.is_empty() && court.jury.has_local_models() && !wait.wait;
    if asks_first && let Err(error) = sources.probe().await {
        return Ok(court.unlaunched(error.to_string()).emit(setup));
    }
    let engine = court.engine(sources).await?;
    interrupt::advise_resuming(setup);
    let ticket = engine.submit(&submission, options).await?;
    let held = hearing::hold(&court.home, ticket.verification_id)?;
    let engine = engine.under(held.lease());
    Ok(court.hear(engine, &ticket, wait.wait, out.as_deref()).await?.emit(setup))
}

/// One claim that cannot go on does not hold up the others.
pub(super) async fn resume(setup: &Setup, args: Resume) -> Result<Exit> {
    let prefix = args.claim_id.as_deref().map(cases::require_id_prefix).transpose()?;
    let mut tickets = match setup.existing_home()? {
        Some(home) => home.stores.interrupted().await?,
        None => Vec::new(),
    };
    if let Some(prefix) = &prefix {
        tickets.retain(|ticket| ticket.verification_id.to_string().starts_with(prefix));
        if tickets.is_empty() {
            return Err(bad_input!("no interrupted claim starts with {prefix}"));
        }
    }
    let (mut resumed, mut errors, mut exit) = (Vec::new(), Vec::new(), Exit::Done);
    let court = if tickets.is_empty() { None } else { Some(setup.court().await?) };
    interrupt::advise_resuming(setup);
    for (court, ticket) in court.iter().cycle().zip(&tickets) {
        let id = ticket.verification_id;
        let Some(held) = court.home.hold(id)? else {
            note!("Claim {id} is running in another process");
            continue;
        };
        note!("Resuming claim {id}");
        match carry_on(court, ticket, &held, &args.rehearing).await {
            Ok(summary) => {
                exit = exit.max(summary.exit());
                if !setup.json {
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
    if setup.json {
        terminal::json(&json!({ "resumed": resumed, "errors": errors }));
    } else if resumed.is_empty() && errors.is_empty() {
        say!("Nothing to resume.");
    }
    Ok(exit)
}

async fn carry_on(
    court: &Court,
    ticket: &Ticket,
    held: &Held,
    args: &Rehearing,
) -> Result<Summary> {
    let engine = court.engine_for(ticket, &args.corpus).await?.under(held.lease());
    court.hear(engine, ticket, args.wait.wait, Note::of(ticket)?.out()).await
}
