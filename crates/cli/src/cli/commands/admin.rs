//! `admin`: the registry's settings, and the keys that hold its powers.

use anyhow::Result;
use openverdict_client::{Client, RemoteCourt};
use openverdict_engine::{Keys, Stores};
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    PublicKey,
    rules::{Listing, Refusal, RegistryChange, in_sui},
};
use serde_json::json;

use super::seats::{find, read_manifest};
use crate::{
    CheckOptions, Court,
    cli::{
        args::{Admin, KeyRole},
        context::Context,
        exit::Exit,
        terminal,
    },
    config, home, text,
};

const TOKEN_VARIABLE: &str = "OPENVERDICT_OPERATOR_TOKEN";

pub(super) async fn run(cx: &Context, power: Admin) -> Result<Exit> {
    if let Some(client) = &cx.server {
        return admin_of_server(cx, client, power).await;
    }
    let court = cx.court().await?;
    let stores = &court.home.stores;
    if stores.ledger.registry().await?.is_none() {
        stores.enroll(&court.jury.pins()).await?;
    }
    let registry = stores.ledger.registry().await?.ok_or(Refusal::NoRegistry)?;
    let change = match power {
        Admin::Show => None,
        Admin::Admit { seat, staker } => {
            let manifest = read_manifest(&seat)?;
            if manifest.independent.is_none() {
                return Err(bad_input!("{} is not an independent seat's manifest", seat.display()));
            } else if !manifest.tool_policy.is_within_limits() {
                return Err(bad_input!(
                    "the budgets in {} pass the protocol's limits",
                    seat.display()
                ));
            }
            super::juror::check_attestation(&manifest, stores.clock.now_ms())?;
            stores.admit(&manifest, address(stores, &staker)?).await?;
            None
        }
        Admin::Retire { seat_id } => Some(RegistryChange::Enroll {
            add: Vec::new(),
            retire: vec![find(stores, &seat_id).await?],
        }),
        Admin::List { model_id, family } => {
            Some(RegistryChange::List(Listing { model_id, family: family.trim().to_lowercase() }))
        }
        Admin::Delist { model_id } => Some(RegistryChange::Delist { model_id }),
        Admin::Fee { bps, treasury } => {
            let treasury = treasury.map_or(Ok(registry.treasury), |name| address(stores, &name))?;
            Some(RegistryChange::SetTreasury { treasury, protocol_fee_bps: bps })
        }
        Admin::Pause => Some(RegistryChange::SetPaused { paused: true }),
        Admin::Unpause => Some(RegistryChange::SetPaused { paused: false }),
        Admin::Price { price, min_sites, .. } => {
            state_price(&court, price, min_sites).await?;
            None
        }
        Admin::ReplaceKey { role, to } => {
            match role {
                KeyRole::Admin => {
                    stores.replace_admin(to).await?;
                    hand_over(&court).await?;
                }
                KeyRole::Operator => stores.replace_operator(to).await?,
            }
            None
        }
        Admin::Accept if registry.nominee.is_none() => {
            return Err(bad_input!("the admin has nominated nobody"));
        }
        Admin::Accept => {
            stores.accept_admin().await?;
            hand_over(&court).await?;
            if court.config.sui.is_some() {
                note!(
                    "To get the capabilities, repeat `admin replace-key admin --to KEY` in the old admin's data folder."
                );
            }
            None
        }
    };
    if let Some(change) = change {
        stores.change_as_admin(|_| Some(change.clone())).await?;
    }
    show_registry(cx, &*stores.ledger, Some(&stores.keys)).await
}

async fn state_price(court: &Court, price: Option<u64>, min_sites: Option<u8>) -> Result<()> {
    let stores = &court.home.stores;
    if !stores.ledger.capabilities().is_permissionless {
        return Err(bad_input!(
            "a price is for claims that others open on Sui, and this data folder has a ledger of its own"
        ));
    }
    let Some(price) = price else { return Ok(stores.state_terms(None).await?) };
    if price == 0 {
        note!("warning: anyone can now have a jury at your cost, for no more than gas");
    }
    let mut terms = court.unfunded_terms(&CheckOptions { min_sites, ..CheckOptions::default() })?;
    terms.budget.committee = price;
    Ok(stores.state_terms(Some((&terms, court.web().await?.provider()))).await?)
}

/// On Sui, whoever holds the capabilities can change the rules, so they follow the admin's key.
async fn hand_over(court: &Court) -> Result<()> {
    let (Some(sui), stores) = (&court.config.sui, &court.home.stores) else { return Ok(()) };
    let (ledger, registry) =
        (home::sui_ledger(&court.home.folder, sui)?, stores.founded_registry().await?);
    let former = registry.former_admins.iter().filter(|key| **key != registry.admin);
    for key in former.filter_map(|key| stores.keys.of_role(Keys::ADMIN, *key).ok()) {
        if let count @ 1.. = ledger.hand_over(&key, registry.admin.sui_address()).await? {
            note!("Sent {count} capabilities to {}", registry.admin.sui_address());
        }
    }
    Ok(())
}

/// The server keeps the admin's key, and uses it for whoever has the operator's token.
async fn admin_of_server(cx: &Context, client: &Client, power: Admin) -> Result<Exit> {
    if let Admin::Admit { seat, staker } = power {
        let token = config::variable(TOKEN_VARIABLE)
            .ok_or_else(|| bad_input!("set {TOKEN_VARIABLE} to the server's operator token"))?;
        let staker = staker.trim().parse().map_err(|_| {
            bad_input!(
                "--staker needs an address here, as the staker's `openverdict balance` prints it"
            )
        })?;
        client.admit(&token, &read_manifest(&seat)?, staker).await?;
    }
    show_registry(cx, &RemoteCourt::connect(client.clone(), &[]).await?, None).await
}

async fn show_registry(cx: &Context, ledger: &dyn Ledger, keys: Option<&Keys>) -> Result<Exit> {
    let registry = ledger.registry().await?.ok_or(Refusal::NoRegistry)?;
    if cx.json {
        terminal::json(&json!({ "registry": registry }));
        return Ok(Exit::Done);
    }
    say!(
        "Protocol  {}, with {}",
        if registry.paused { "paused" } else { "running" },
        text::count(registry.roster.len(), "seat")
    );
    terminal::raw(&format!(
        "Fee       {}%, to {}",
        text::out_of_100(registry.protocol_fee_bps),
        registry.treasury
    ));
    for (label, role, key) in [
        ("Admin", Keys::ADMIN, Some(registry.admin)),
        ("Nominee", Keys::ADMIN, registry.nominee),
        ("Operator", Keys::OPERATOR, Some(registry.operator)),
    ] {
        let Some(key) = key else { continue };
        let own = keys.and_then(|keys| keys.generations(role).find(|(_, own)| own.public() == key));
        terminal::raw(&format!(
            "{label:<10}{key}{}",
            own.map_or(String::new(), |(name, _)| format!(", the account {name}"))
        ));
    }
    if let Some(terms) = &registry.standard_terms {
        say!(
            "Price     {} for a claim that is opened on Sui, with {} as its search",
            in_sui(terms.budget.committee),
            terms.search_provider
        );
    }
    registry
        .models
        .iter()
        .for_each(|listing| say!("Model     {} ({})", listing.model_id, listing.family));
    for admission in &registry.admitted {
        let seat = text::juror(
            &admission.profile.model_id,
            admission.profile.role,
            admission.profile.independent,
        );
        say!("Admitted  {seat}, for {} to stake", admission.staker);
    }
    Ok(Exit::Done)
}

/// An address, or the name of one of this folder's accounts.
fn address(stores: &Stores, given: &str) -> Result<PublicKey> {
    match given.trim() {
        key if key.starts_with("0x") => {
            key.parse().map_err(|error| bad_input!("{key} is no address: {error}"))
        }
        name => Ok(stores
            .party(&crate::cli::args::account_name(name).map_err(|cause| bad_input!("{cause}"))?)
            .address()),
    }
}
