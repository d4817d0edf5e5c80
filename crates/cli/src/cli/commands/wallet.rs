//! `faucet`, `balance` and `withdraw`.

use anyhow::Result;
use openverdict_engine::Stores;
use openverdict_protocol::{
    Id, PublicKey,
    rules::{Holding, in_sui},
    time,
};
use serde_json::json;

use crate::{
    cli::{
        args::{Account, Faucet, Withdraw},
        context::Context,
        exit::Exit,
        ids, remote, terminal,
    },
    text,
};

pub(super) async fn faucet(cx: &Context, args: Faucet) -> Result<Exit> {
    let stores = remote::stores(cx).await?;
    stores.party(&args.account.name).faucet(args.amount).await?;
    if !cx.json {
        say!("Minted {} of play money.", in_sui(args.amount));
    }
    balance(cx, &args.account).await
}

pub(super) async fn balance(cx: &Context, account: &Account) -> Result<Exit> {
    let stores = remote::stores(cx).await?;
    let party = stores.party(&account.name);
    let (balance, tickets) = (party.balance().await?, party.tickets().await?);
    let bonds = holdings(&stores, party.address()).await?;
    let on_sui = stores.ledger.capabilities().checks_senders.then(|| party.address().sui_address());
    if cx.json {
        let bond = |(id, seat): &(Id, Holding)| json!({ "seatId": id, "bond": seat.bond, "availableAtMs": seat.available_at_ms });
        let bonds: Vec<_> = bonds.iter().map(bond).collect();
        terminal::json(
            &json!({ "account": account.name, "address": party.address(), "suiAddress": on_sui, "balance": balance, "tickets": tickets, "bonds": bonds }),
        );
        return Ok(Exit::Done);
    }
    // A public key looks like a Sui address, and coins sent to it are lost.
    terminal::raw(&match on_sui {
        Some(address) => format!("Account  {} (Sui address {address})", account.name),
        None => format!("Account  {} (public key {})", account.name, party.address()),
    });
    say!("Balance  {}", in_sui(balance));
    for ticket in &tickets {
        let (id, claim) = (text::short(ticket.ticket_id), text::short(ticket.verification_id));
        say!(
            "Ticket   {id}: {}, {} of the claim {claim}",
            in_sui(ticket.amount),
            text::words(ticket.reason.as_str())
        );
    }
    for (id, seat) in &bonds {
        let state = seat
            .available_at_ms
            .map_or("staked".into(), |at| format!("free from {}", time::iso(at)));
        say!("Bond     {}: {}, {state}", text::short(*id), in_sui(seat.bond));
    }
    if !tickets.is_empty() {
        say!(Faint: "`openverdict withdraw` moves tickets into the balance.");
    }
    Ok(Exit::Done)
}

/// With no id, takes every ticket, and every bond that is free.
pub(super) async fn withdraw(cx: &Context, args: Withdraw) -> Result<Exit> {
    let stores = remote::existing_stores(cx).await?;
    let party = stores.party(&args.account.name);
    let prefix = args.id.as_deref().map(ids::require_id_prefix).transpose()?;
    let is_named = |id: Id| prefix.as_ref().is_none_or(|prefix| id.to_string().starts_with(prefix));

    let mut taken = Vec::new();
    for ticket in party.tickets().await?.into_iter().filter(|ticket| is_named(ticket.ticket_id)) {
        party.withdraw(ticket.ticket_id).await?;
        taken.push((ticket.ticket_id, ticket.amount));
    }
    for (id, seat) in holdings(&stores, party.address()).await? {
        // For a bond that was named, the rules say why it is not free.
        if is_named(id) && (prefix.is_some() || seat.is_reclaimable(stores.clock.now_ms())) {
            if let Some(at) = seat.available_at_ms.filter(|at| *at > stores.clock.now_ms()) {
                return Err(bad_input!(
                    "it is too early: this bond is free from {}",
                    time::iso(at)
                ));
            }
            party.reclaim(id).await?;
            taken.push((id, seat.bond));
        }
    }
    if let Some(prefix) = prefix.as_ref().filter(|_| taken.is_empty()) {
        return Err(bad_input!(
            "the account {} has no ticket or bond {prefix}: it was withdrawn, or is someone else's",
            args.account.name
        ));
    }
    let (total, balance) = (taken.iter().map(|(_, amount)| amount).sum(), party.balance().await?);
    if cx.json {
        let taken: Vec<_> =
            taken.iter().map(|(id, amount)| json!({ "id": id, "amount": amount })).collect();
        terminal::json(&json!({ "withdrawn": taken, "balance": balance }));
    } else {
        say!("Withdrew {}. The balance is {}.", in_sui(total), in_sui(balance));
    }
    Ok(Exit::Done)
}

/// By seat.
async fn holdings(stores: &Stores, owner: PublicKey) -> Result<Vec<(Id, Holding)>> {
    let seats = stores.ledger.stakes(owner).await?.into_iter();
    Ok(seats.filter_map(|(id, seat)| Some((id, seat.holding(owner)?))).collect())
}
