//! `seats`, `stake`, `unstake` and `admin`: who sits on juries.

use std::path::Path;

use anyhow::Result;
use openverdict_client::{Client, RemoteCourt};
use openverdict_engine::{Keys, Stores};
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Id, PublicKey,
    canonical::Record,
    juror::Manifest,
    rules::{Listing, NewAgent, Refusal, RegistryChange, SeatBook, in_sui},
    time,
};
use serde_json::json;

use crate::{
    cli::{
        args::{Admin, Stake, Unstake},
        context::Context,
        exit::Exit,
        ids, remote, terminal,
    },
    config, input, text,
};

const TOKEN_VARIABLE: &str = "OPENVERDICT_OPERATOR_TOKEN";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub(super) async fn list(cx: &Context, all: bool) -> Result<Exit> {
    let mut seats = match (&cx.server, cx.setup.existing_home()?) {
        (Some(client), _) => RemoteCourt::connect(client.clone(), &[]).await?.seats().await?,
        (None, Some(home)) => home.stores.ledger.seats().await?,
        (None, None) => Default::default(),
    }
    .into_iter()
    .collect::<Vec<_>>();
    seats.retain(|(_, seat)| all || seat.active);
    seats.sort_by_key(|(_, seat)| (seat.profile.model_id.clone(), seat.profile.role));
    if cx.json {
        let seats =
            seats.iter().map(|(id, seat)| to_json(*id, seat)).collect::<Result<Vec<_>>>()?;
        terminal::json(&json!({ "seats": seats }));
    } else if seats.is_empty() {
        note!("No seats yet: the first claim makes the roster");
    } else {
        seats.iter().for_each(|(id, seat)| print(*id, seat));
    }
    Ok(Exit::Done)
}

pub(super) async fn stake(cx: &Context, args: Stake) -> Result<Exit> {
    if let (Some(_), Some(path)) = (&cx.server, &args.seat) {
        let (manifest, stores) = (read_manifest(path)?, remote::stores(cx).await?);
        let id = stores.party(&args.account.name).stake(&manifest, args.amount).await?;
        return show_seat(cx, &stores, id).await;
    }
    let court = cx.court().await?;
    let (stores, pins) = (&court.home.stores, court.jury.pins());
    let party = stores.party(&args.account.name);
    openverdict_protocol::rules::Stake::validate_amount(args.amount)
        .map_err(|refusal| bad_input!("{refusal}"))?;
    court.require_coins(&args.account.name, args.amount).await?;
    let manifest = match (&args.seat, args.model) {
        (Some(path), _) => read_manifest(path)?,
        (None, model) => {
            let pin = pins.iter().find(|pin| Some(&pin.id) == model.as_ref()).ok_or_else(|| {
                let ids: Vec<_> = pins.iter().map(|pin| pin.id.as_str()).collect();
                bad_input!("this operator runs no such model; its models are {}", ids.join(", "))
            })?;
            court.jury.shake_hands(stores, &cx.setup.reporter).await?;
            stores.enroll(&pins).await?;
            let manifest = stores.offer_seat(pin.clone(), args.role).await?;
            party.could_stake(&NewAgent::from(&manifest), args.amount).await?;
            stores.admit(&manifest, party.address()).await?;
            manifest
        }
    };
    show_seat(cx, stores, party.stake(&manifest, args.amount).await?).await
}

pub(super) async fn unstake(cx: &Context, args: Unstake) -> Result<Exit> {
    let stores = remote::existing_stores(cx).await?;
    let id = find(&stores, &args.seat_id).await?;
    stores.party(&args.account.name).unstake(id).await?;
    show_seat(cx, &stores, id).await
}

pub(super) async fn admin(cx: &Context, power: Admin) -> Result<Exit> {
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
    };
    if let Some(change) = change {
        stores.party(Keys::ADMIN).change_registry(change).await?;
    }
    show_registry(cx, &*stores.ledger).await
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
    show_registry(cx, &RemoteCourt::connect(client.clone(), &[]).await?).await
}

async fn show_registry(cx: &Context, ledger: &dyn Ledger) -> Result<Exit> {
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

async fn show_seat(cx: &Context, stores: &Stores, id: Id) -> Result<Exit> {
    let seat = stores.ledger.seats().await?.remove(&id).ok_or(Refusal::UnknownAgent)?;
    if cx.json {
        terminal::json(&to_json(id, &seat)?)
    } else {
        print(id, &seat)
    }
    Ok(Exit::Done)
}

fn to_json(id: Id, seat: &SeatBook) -> Result<serde_json::Value> {
    let mut value = serde_json::to_value(seat)?;
    value["seatId"] = json!(id);
    Ok(value)
}

fn print(id: Id, seat: &SeatBook) {
    let name = text::juror(&seat.profile.model_id, seat.profile.role, seat.profile.independent);
    say!(Heading: "{}  {name}{}", text::short(id), if seat.active { "" } else { " (retired)" });
    if let Some(stake) = seat.stake {
        say!("  Bond {}, staked by {}", in_sui(seat.bond), stake.staker);
    }
    if let Some(at) = seat.available_at_ms {
        say!(
            "  `openverdict withdraw` returns the bond from {}, once the seat is on no jury",
            time::iso(at)
        );
    }
    let record = seat
        .record
        .iter()
        .map(|(conduct, times)| format!("{} {times}", text::words(conduct.as_str())));
    let money = [("earned", seat.earned), ("slashed", seat.slashed)]
        .into_iter()
        .filter(|(_, amount)| *amount > 0);
    let facts: Vec<_> =
        record.chain(money.map(|(what, amount)| format!("{what} {}", in_sui(amount)))).collect();
    say!("  Record: {}", if facts.is_empty() { "none yet".into() } else { facts.join(", ") });
}

async fn find(stores: &Stores, name: &str) -> Result<Id> {
    let prefix = ids::require_id_prefix(name)?;
    let ids = stores.ledger.seats().await?.into_keys();
    match ids.filter(|id| id.to_string().starts_with(&prefix)).collect::<Vec<_>>()[..] {
        [id] => Ok(id),
        [] => Err(bad_input!("there is no seat {name}; `openverdict seats` lists them")),
        _ => Err(bad_input!("more than one seat starts with {name}; give more of the id")),
    }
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

fn read_manifest(path: &Path) -> Result<Manifest> {
    let manifest = serde_json::from_str::<Manifest>(&input::text(path, MAX_MANIFEST_BYTES)?);
    let manifest = manifest
        .map_err(|cause| bad_input!("{} is not a seat's manifest: {cause}", path.display()))?;
    if !Manifest::has_version(manifest.version.into()) {
        return Err(bad_input!(
            "{} has version {}; upgrade OpenVerdict",
            path.display(),
            manifest.version
        ));
    }
    Ok(manifest)
}
