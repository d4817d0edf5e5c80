//! `ask`, `propose`, `challenge`, `settle` and `cancel`: a claim that goes to a jury only if it is
//! disputed.

use std::path::Path;

use anyhow::{Result, anyhow};
use openverdict_engine::{Keys, QueueItem, is_due_again, next_deadline_ms};
use openverdict_protocol::{
    Id,
    claim::Submission,
    options::fold,
    rules::{MIST_PER_SUI, Optimistic, Refusal},
    time,
    vote::Outcome,
};

use super::check::hear;
use crate::{
    cli::{
        args::{Ask, Bonded, Cancel, Challenge, Propose, Rehearing, Settle},
        context::Context,
        exit::Exit,
        ids, interrupt,
    },
    court::{Court, Save},
    input,
};

/// What the jury of a challenged claim shares, unless `--budget` says otherwise.
const COMMITTEE_BUDGET: u64 = MIST_PER_SUI / 100;
/// The proposal follows the opening at once. If it does not, the claim can be refunded after this.
const OWN_PROPOSAL_WINDOW_MS: u64 = 600_000;

pub(super) async fn ask(cx: &Context, args: Ask) -> Result<Exit> {
    let submission = args.bonded.background.submission(&args.claim)?;
    open(cx, &submission, &args.bonded, args.proposal_window, None).await
}

pub(super) async fn propose(cx: &Context, args: Propose) -> Result<Exit> {
    let Some(name) = &args.on else {
        let submission = args.bonded.background.submission(&args.claim.unwrap_or_default())?;
        let outcome = outcome_named(&args.outcome, &submission.options)?;
        return open(cx, &submission, &args.bonded, OWN_PROPOSAL_WINDOW_MS, Some(outcome)).await;
    };
    let (court, account) = (cx.court().await?, &args.bonded.trial.account);
    let id = ids::find(&court.home, name).await?;
    court.require_bond(id, &account.name).await?;
    let options =
        court.summary(id, None, Save::Nowhere).await.map(|it| it.options).unwrap_or_default();
    court
        .home
        .stores
        .party(&account.name)
        .propose(id, outcome_named(&args.outcome, &options)?)
        .await?;
    show_open(cx, &court, id).await
}

/// An option's text comes first, so that "no" can be one.
pub(super) fn outcome_named(name: &str, options: &[String]) -> Result<Outcome> {
    let outcomes = Outcome::among(options.len() as u8);
    let named = |it: &Outcome| it.pick(options).map_or(it.as_str(), |text| text);
    let is_named = |text: &str| fold(text) == fold(name);
    let found = outcomes
        .iter()
        .find(|it| is_named(named(it)))
        .or(outcomes.iter().find(|it| is_named(it.as_str())));
    found.copied().ok_or_else(|| {
        let all = Vec::from_iter(outcomes.iter().map(|it| it.name(options))).join(", ");
        bad_input!("--outcome is {name:?}, and must be one of {all}")
    })
}

pub(super) async fn challenge(cx: &Context, args: Challenge) -> Result<Exit> {
    let objection = args.objection()?;
    let Challenge { claim_id, account, rehearing, out, .. } = args;
    out.as_deref().map(input::check).transpose()?;
    let court = cx.court().await?;
    let (id, party) =
        (ids::find(&court.home, &claim_id).await?, court.home.stores.party(&account.name));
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
        Some(proposal)
            if court.home.stores.on_time_of(id).await?.clock.now_ms()
                > proposal.challenge_deadline_ms =>
        {
            return Err(bad_input!("{}; `openverdict settle` ends the claim", Refusal::TooLate));
        }
        Some(_) => court.require_bond(id, &account.name).await?,
    }

    let paying = async || party.challenge(id, objection).await;
    call_jury(cx, &court, id, &rehearing, out.as_deref(), paying).await
}

/// The jury's deadlines start with the payment, so all that it needs is loaded first.
pub(super) async fn call_jury(
    cx: &Context,
    court: &Court,
    id: Id,
    rehearing: &Rehearing,
    out: Option<&Path>,
    pay: impl AsyncFnOnce() -> Result<(), openverdict_engine::Error>,
) -> Result<Exit> {
    let hearing = court.resume(item_of(court, id)?, court.lock(id)?, &rehearing.corpus).await?;
    if !rehearing.wait.wait
        && let Some(trouble) = hearing.engine.weather().await?.trouble()
    {
        note!("error: no bond was posted, since {trouble}. Try again, or go ahead now with --wait");
        return Ok(cx.emit(&court.summary(id, None, Save::To(None)).await?));
    }
    interrupt::advise_resuming(cx);
    pay().await?;
    Ok(cx.emit(&hear(court, hearing, rehearing, out).await?))
}

/// Any claim goes as far as it can now: with no model if time alone ends it, else with its jury.
pub(super) async fn settle(cx: &Context, args: Settle) -> Result<Exit> {
    let (court, out) = (cx.court().await?, args.out.as_deref());
    out.map(input::check).transpose()?;
    let id = ids::find(&court.home, &args.claim_id).await?;
    let verification = court.home.stores.party(Keys::DEFAULT_ACCOUNT).close(id).await?;
    let stores = &court.home.stores;
    let needs_jury = verification.conclusion.is_none() && !verification.awaits_party()
        || is_due_again(&verification, stores.clock.now_ms());
    let is_elsewhere =
        stores.ledger.capabilities().is_permissionless && stores.queue.item(id)?.is_none();
    if is_elsewhere && verification.certificate().is_none() && !verification.awaits_party() {
        let next = match next_deadline_ms(&verification, stores.clock.now_ms()).map(time::iso) {
            None => "it has ended, and its refund can be withdrawn".into(),
            Some(due) if verification.attempt().void.is_some() => {
                format!("its attempt is void. `settle` refunds it from {due}")
            }
            Some(due) => format!("if no jury hears it, `settle` voids it from {due}"),
        };
        let reason = format!("it was opened elsewhere, and {next}");
        // Its submission may be in no archive here.
        return Ok(match court.summary(id, None, Save::To(out)).await {
            Ok(mut summary) => {
                summary.reason = Some(reason);
                cx.emit(&summary)
            }
            Err(cause) => {
                note!("The claim {id} cannot be shown, since {cause}. But {reason}.");
                Exit::Unsettled
            }
        });
    }
    let summary = if needs_jury && let Some(lock) = court.home.folder.lock(id)? {
        let hearing = court.resume(item_of(&court, id)?, lock, &args.rehearing.corpus).await?;
        interrupt::advise_resuming(cx);
        hear(&court, hearing, &args.rehearing, out).await?
    } else {
        court.summary(id, None, Save::To(out)).await?
    };
    Ok(cx.emit(&summary))
}

pub(super) async fn cancel(cx: &Context, args: Cancel) -> Result<Exit> {
    let court = cx.court().await?;
    let id = ids::find(&court.home, &args.claim_id).await?;
    court.home.stores.party(&args.account.name).cancel(id).await?;
    show_open(cx, &court, id).await
}

async fn open(
    cx: &Context,
    submission: &Submission,
    terms: &Bonded,
    proposal_window_ms: u64,
    outcome: Option<Outcome>,
) -> Result<Exit> {
    let (court, trial) = (cx.court().await?, &terms.trial);
    court.jury.check_criteria(submission)?;
    let optimistic =
        Optimistic { bond: terms.bond, proposal_window_ms, challenge_window_ms: terms.window };
    optimistic.validate().map_err(|refusal| bad_input!("{refusal}"))?;
    let (mut chosen, stores) =
        (terms.background.on(trial.options(COMMITTEE_BUDGET)), &court.home.stores);
    chosen.appeal_window_ms = terms.appeal_window;
    let mut intent = court.intent("propose", submission, &chosen, &(optimistic, outcome))?;
    let sources = court.sources(&chosen.corpus, court.unfunded_terms(&chosen)?.min_sites).await?;
    let item = match court.interrupted(&mut intent, &*sources).await? {
        Some(item) => item,
        None => {
            let options = court.terms(&chosen).await?;
            let due = options.budget.total()?.saturating_add(outcome.map_or(0, |_| terms.bond));
            court.require_coins(&options.account, due).await?;
            stores.enroll(&court.jury.pins()).await?;
            stores.queue_optimistic(submission, &*sources, options, optimistic, outcome).await?
        }
    };
    intent.note(&item.verification_id)?;
    match stores.open_queued(&item, outcome).await {
        Err(error) if error.is_outage() => {
            return Err(anyhow!("{error}. Nothing is lost: the same command carries the claim on"));
        }
        Err(error) => return intent.finish().and(Err(error.into())),
        Ok(()) => {}
    }
    // Until its id is shown, the user cannot know that the claim exists.
    let exit = show_open(cx, &court, item.verification_id).await?;
    intent.finish().map(|()| exit)
}

/// The command did what it was asked, though there is no certificate.
async fn show_open(cx: &Context, court: &Court, id: Id) -> Result<Exit> {
    cx.emit(&court.summary(id, None, Save::To(None)).await?);
    Ok(Exit::Done)
}

fn item_of(court: &Court, id: Id) -> Result<QueueItem> {
    let mut items = court.home.stores.queue.unfinished()?.into_iter();
    items
        .find(|item| item.verification_id == id)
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
