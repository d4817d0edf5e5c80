//! `appeal` and `rehear`: a new jury for a claim that has had one.

use anyhow::Result;
use openverdict_protocol::{
    rules::{Refusal, Verification, in_sui},
    time,
};

use super::optimistic::call_jury;
use crate::{
    cli::{
        args::{Appeal, Challenge, Rehear, Settle},
        context::Context,
        exit::Exit,
        ids,
    },
    input,
};

pub(super) async fn appeal(cx: &Context, Appeal { challenge, bond }: Appeal) -> Result<Exit> {
    let objection = challenge.objection()?;
    let Challenge { claim_id, account, rehearing, out, .. } = challenge;
    out.as_deref().map(input::check).transpose()?;
    let court = cx.court().await?;
    let (id, stores) = (ids::find(&court.home, &claim_id).await?, &court.home.stores);
    let verification = stores.ledger.verification(id).await?;
    let cost = appeal_cost(&verification, bond, stores.on_time_of(id).await?.clock.now_ms())?;
    court.require_coins(&account.name, cost).await?;
    let paying = async || stores.party(&account.name).appeal(id, bond, objection).await;
    call_jury(cx, &court, id, &rehearing, out.as_deref(), paying).await
}

/// The bond and the jury's fee, or why there can be no such appeal.
fn appeal_cost(verification: &Verification, bond: Option<u64>, now_ms: u64) -> Result<u64> {
    let least = verification.least_appeal_bond();
    match (verification.provisional, bond.unwrap_or(least)) {
        _ if verification.conclusion.is_some() => {
            Err(bad_input!("{}, so it is too late to appeal", Refusal::Concluded))
        }
        (None, _) => Err(bad_input!("this claim has no provisional verdict to appeal")),
        (Some(it), _) if now_ms > it.appeal_deadline_ms => Err(bad_input!(
            "it is too late: the appeal window closed at {}; `openverdict settle` ends the claim",
            time::iso(it.appeal_deadline_ms)
        )),
        (_, bond) if bond < least => {
            Err(bad_input!("the bond is too small: this appeal takes at least {}", in_sui(least)))
        }
        (_, bond) => Ok(bond.saturating_add(verification.terms.budget.committee)),
    }
}

pub(super) async fn rehear(cx: &Context, Rehear { claim, account }: Rehear) -> Result<Exit> {
    let Settle { claim_id, rehearing, out } = claim;
    out.as_deref().map(input::check).transpose()?;
    let court = cx.court().await?;
    let (id, stores) = (ids::find(&court.home, &claim_id).await?, &court.home.stores);
    let (verification, party) =
        (stores.ledger.verification(id).await?, stores.party(&account.name));
    if verification.rehearing_ms().is_none() {
        return Err(bad_input!(
            "only a claim that was too early is heard again, and a bonded one by `propose --on`"
        ));
    }
    let now_ms = stores.on_time_of(id).await?.clock.now_ms();
    court.require_coins(&account.name, verification.rehearing_fee(party.address(), now_ms)).await?;
    call_jury(cx, &court, id, &rehearing, out.as_deref(), async || party.rehear(id).await).await
}
