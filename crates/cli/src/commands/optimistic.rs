//! `ask`, `propose`, `challenge`, `settle` and `cancel`: a claim that goes to a jury only if it is
//! disputed.

use anyhow::{Result, anyhow};
use openverdict_engine::{Keys, Ticket};
use openverdict_protocol::{
    Id,
    claim::Submission,
    rules::{MIST_PER_SUI, Optimistic, Refusal},
    vote::Outcome,
};

use crate::{
    args::{Ask, Bonded, Cancel, Challenge, Propose, Settle},
    cases, destination,
    exit::Exit,
    hearing, interrupt,
    setup::{Court, Setup},
};

/// What the jury of a challenged claim shares, unless `--budget` says otherwise.
const COMMITTEE_BUDGET: u64 = MIST_PER_SUI / 100;
/// The proposal follows the opening at once. If it does not, the claim can be refunded after this.
const OWN_PROPOSAL_WINDOW_MS: u64 = 600_000;

pub(super) async fn ask(setup: &Setup, args: Ask) -> Result<Exit> {
    let submission = args.bonded.background.submission(&args.claim)?;
    open(setup, &submission, &args.bonded, args.proposal_window, None).await
}

pub(super) async fn propose(setup: &Setup, args: Propose) -> Result<Exit> {
    let Some(name) = &args.on else {
        let submission = args.bonded.background.submission(&args.claim.unwrap_or_default())?;
        return open(setup, &submission, &args.bonded, OWN_PROPOSAL_WINDOW_MS, Some(args.outcome))
            .await;
    };
    let (court, account) = (setup.court().await?, &args.bonded.trial.account);
    let id = cases::find(&court.home, name).await?;
    court.require_bond(id, &account.name).await?;
    court.home.stores.party(&account.name).propose(id, args.outcome).await?;
    show_open(setup, &court, id).await
}

pub(super) async fn challenge(setup: &Setup, args: Challenge) -> Result<Exit> {
    let objection = args.objection()?;
    let Challenge { claim_id, account, rehearing, out, .. } = args;
    out.as_deref().map(destination::check).transpose()?;
    let court = setup.court().await?;
    let (id, party) =
        (cases::find(&court.home, &claim_id).await?, court.home.stores.party(&account.name));
    let verification = court.home.stores.ledger.verification(id).await?;
    match verification.proposal {
        _ if verification.conclusion.is_some() => return Err(bad_input!("{}", Refusal::Concluded)),
        None => return Err(bad_input!("this claim has no proposal to challenge")),
        Some(proposal) if proposal.proposer == party.address() => {
            return Err(bad_input!(
                "{}; use another account, as with `--as rival`",
                Refusal::OwnProposal
            ));
        }
        Some(_) if verification.challenge.is_some() => {
            return Err(bad_input!("{}", Refusal::AlreadyChallenged));
        }
        Some(proposal) if court.home.stores.clock.now_ms() > proposal.challenge_deadline_ms => {
            return Err(bad_input!("{}; `openverdict settle` ends the claim", Refusal::TooLate));
        }
        Some(_) => court.require_bond(id, &account.name).await?,
    }

    // The jury's deadlines start with the challenge, so all that it needs is loaded first.
    let (ticket, held) = (ticket_of(&court, id)?, hearing::hold(&court.home, id)?);
    let engine = court.engine_for(&ticket, &rehearing.corpus).await?.under(held.lease());
    if !rehearing.wait.wait
        && let Some(trouble) = engine.weather().await?.trouble()
    {
        note!(
            "error: no bond was posted, since {trouble}. Try again, or challenge now with --wait"
        );
        return Ok(court.summary(id, None, None).await?.emit(setup));
    }
    interrupt::advise_resuming(setup);
    party.challenge(id, objection).await?;
    Ok(court.hear(engine, &ticket, rehearing.wait.wait, out.as_deref()).await?.emit(setup))
}

/// Any claim goes as far as it can now: with no model if time alone ends it, else with its jury.
pub(super) async fn settle(setup: &Setup, args: Settle) -> Result<Exit> {
    let (court, out) = (setup.court().await?, args.out.as_deref());
    out.map(destination::check).transpose()?;
    let id = cases::find(&court.home, &args.claim_id).await?;
    let verification = court.home.stores.party(Keys::DEFAULT_ACCOUNT).close(id).await?;
    let needs_jury = verification.conclusion.is_none() && !verification.awaits_party();
    let summary = if needs_jury && let Some(held) = court.home.hold(id)? {
        let ticket = ticket_of(&court, id)?;
        let engine = court.engine_for(&ticket, &args.rehearing.corpus).await?.under(held.lease());
        interrupt::advise_resuming(setup);
        court.hear(engine, &ticket, args.rehearing.wait.wait, out).await?
    } else {
        court.summary(id, None, out).await?
    };
    Ok(summary.emit(setup))
}

pub(super) async fn cancel(setup: &Setup, args: Cancel) -> Result<Exit> {
    let court = setup.court().await?;
    let id = cases::find(&court.home, &args.claim_id).await?;
    court.home.stores.party(&args.account.name).cancel(id).await?;
    show_open(setup, &court, id).await
}

async fn open(
    setup: &Setup,
    submission: &Submission,
    terms: &Bonded,
    proposal_window_ms: u64,
    outcome: Option<Outcome>,
) -> Result<Exit> {
    let (court, trial) = (setup.court().await?, &terms.trial);
    court.jury.check_criteria(submission)?;
    let optimistic =
        Optimistic { bond: terms.bond, proposal_window_ms, challenge_window_ms: terms.window };
    optimistic.validate().map_err(|refusal| bad_input!("{refusal}"))?;
    let options = court.options(trial, COMMITTEE_BUDGET, None).await?;
    let due = options.budget.total()? + outcome.map_or(0, |_| terms.bond);
    court.require_coins(&options.account, due).await?;
    let sources = court.sources(&trial.corpus.paths, trial.min_sites())?;
    let stores = &court.home.stores;
    stores.enroll(&court.jury.pins()).await?;
    let id = stores
        .open_optimistic(submission, &*sources, options, optimistic, outcome)
        .await
        .map_err(half_opened)?;
    show_open(setup, &court, id).await
}

/// The claim stays in the queue or on the ledger, so the same command again would pay for a second.
fn half_opened(error: openverdict_engine::Error) -> anyhow::Error {
    match error {
        openverdict_engine::Error::Ledger(openverdict_ledger::Error::Unavailable(cause)) => {
            anyhow!(
                "{cause}. Running this again may open a second claim. After `openverdict resume`, \
                 `openverdict list` shows this one, for `propose --on` or `cancel`"
            )
        }
        other => other.into(),
    }
}

/// The command did what it was asked, though there is no certificate.
async fn show_open(setup: &Setup, court: &Court, id: Id) -> Result<Exit> {
    court.summary(id, None, None).await?.emit(setup);
    Ok(Exit::Done)
}

fn ticket_of(court: &Court, id: Id) -> Result<Ticket> {
    let mut tickets = court.home.stores.queue.unfinished()?.into_iter();
    tickets
        .find(|ticket| ticket.verification_id == id)
        .ok_or_else(|| anyhow!("the claim {id} was not submitted through this data folder"))
}

impl Court {
    async fn require_bond(&self, id: Id, account: &str) -> Result<()> {
        let terms = self.home.stores.ledger.verification(id).await?.terms;
        let optimistic =
            terms.optimistic.ok_or_else(|| bad_input!("this claim went straight to a jury"))?;
        self.require_coins(account, optimistic.bond).await
    }
}
