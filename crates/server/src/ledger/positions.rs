//! Where one account's coins are, beside its balance.

use std::cmp::Reverse;

use axum::extract::State;
use openverdict_api::schema::{Hex32, Mist, Moment, OutcomeWord, PayoutWord, RoleWord};
use openverdict_protocol::{
    Id, PublicKey,
    claim::ClaimState,
    juror::Role,
    rules::{Payout, PayoutReason, SeatBook},
    vote::Outcome,
};
use openverdict_service::{Bond, Row};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    ApiError, App,
    extract::{Json, Path},
};

const MAX_LISTED: u32 = 100;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Positions {
    /// Those whose bond it has not taken back.
    seats: Vec<SeatPosition>,
    /// The latest 100 on claims that have not ended. They can be a moment behind the ledger.
    bonds: Vec<BondPosition>,
    /// The largest 100.
    payouts: Vec<PayoutPosition>,
    /// All of its payouts, listed or not.
    owed_mist: Mist,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct SeatPosition {
    #[schema(value_type = Hex32)]
    agent_profile_id: Id,
    model_id: String,
    #[schema(value_type = RoleWord)]
    role: Role,
    /// Whether the account is in the seat's pool, and not its staker.
    backer: bool,
    /// What is left of the account's stake.
    bond_mist: Mist,
    /// These two are the whole seat's, with its pool.
    earned_mist: Mist,
    slashed_mist: Mist,
    /// How many unfinished juries it was drawn for. Its bond stays until there are none.
    juries: usize,
    /// When the bond can be taken back. Null while the seat is on the roster.
    available_at: Option<Moment>,
    /// Whether it can be taken back now.
    reclaimable: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct BondPosition {
    #[schema(value_type = Hex32)]
    claim_id: Id,
    statement: String,
    amount_mist: Mist,
    /// Null for a challenger's or an appellant's bond.
    #[schema(value_type = Option<OutcomeWord>)]
    proposed: Option<Outcome>,
    /// Null once it is challenged.
    challenge_deadline: Option<Moment>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PayoutPosition {
    #[schema(value_type = Hex32)]
    ticket_id: Id,
    #[schema(value_type = Hex32)]
    claim_id: Id,
    /// Null for a claim that is not on this server's board.
    statement: Option<String>,
    amount_mist: Mist,
    #[schema(value_type = PayoutWord)]
    reason: PayoutReason,
}

/// An account's staked seats, its bonds on open claims, and its payouts.
#[utoipa::path(get, path = "/api/ledger/accounts/{owner}/positions", tag = "ledger", operation_id = "ledgerPositions",
    params(("owner" = Hex32, Path, description = "An Ed25519 public key, or the address of a Sui wallet")),
    responses(
        (status = 200, description = "Its positions", body = Positions),
        (status = 429, description = "`rate_limited`"),
    ))]
pub(super) async fn positions(
    State(app): State<App>,
    Path(owner): Path<PublicKey>,
) -> Result<Json<Positions>, ApiError> {
    let (ledger, now_ms) = (app.service.ledger(), app.now_ms());
    let (seats, mut tickets) = futures::try_join!(ledger.stakes(owner), ledger.tickets(owner))?;
    tickets.sort_by_key(|ticket| Reverse(ticket.amount));
    let payouts = tickets.iter().take(MAX_LISTED as usize).map(|ticket| payout(&app, ticket));
    Ok(Json(Positions {
        seats: seats.into_iter().filter_map(|(id, book)| seat(id, book, owner, now_ms)).collect(),
        bonds: app.service.bonds(owner, MAX_LISTED)?.into_iter().map(bond).collect(),
        payouts: payouts.collect::<Result<_, _>>()?,
        owed_mist: Mist(tickets.iter().map(|ticket| ticket.amount).fold(0, u64::saturating_add)),
    }))
}

fn seat(
    agent_profile_id: Id,
    book: SeatBook,
    owner: PublicKey,
    now_ms: u64,
) -> Option<SeatPosition> {
    let holding = book.holding(owner)?;
    Some(SeatPosition {
        agent_profile_id,
        backer: holding.is_backers,
        bond_mist: Mist(holding.bond),
        earned_mist: Mist(book.earned),
        slashed_mist: Mist(book.slashed),
        juries: holding.juries,
        available_at: holding.available_at_ms.map(Moment),
        reclaimable: holding.is_reclaimable(now_ms),
        role: book.profile.role,
        model_id: book.profile.model_id,
    })
}

fn bond((bond, row): (Bond, Row)) -> BondPosition {
    let unchallenged = bond.proposal.filter(|_| row.state == ClaimState::Proposed);
    BondPosition {
        claim_id: row.verification_id,
        statement: row.statement,
        amount_mist: Mist(bond.amount),
        proposed: bond.proposal.map(|(outcome, _)| outcome),
        challenge_deadline: unchallenged.map(|(_, deadline_ms)| Moment(deadline_ms)),
    }
}

fn payout(app: &App, ticket: &Payout) -> Result<PayoutPosition, ApiError> {
    Ok(PayoutPosition {
        ticket_id: ticket.ticket_id,
        claim_id: ticket.verification_id,
        statement: app.service.claim(ticket.verification_id)?.map(|row| row.statement),
        amount_mist: Mist(ticket.amount),
        reason: ticket.reason,
    })
}
