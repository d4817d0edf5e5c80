//! `seats`, `stake`, `unstake` and `pool`: who sits on juries, and whose coins are behind them.

use std::path::Path;

use anyhow::Result;
use openverdict_client::RemoteCourt;
use openverdict_engine::Stores;
use openverdict_ledger::Ledger;
use openverdict_protocol::{
    Id,
    canonical::Record,
    juror::Manifest,
    rules::{BankAction, MIN_STAKE, NewAgent, Refusal, SeatBook, in_sui},
    time,
};
use serde_json::json;

use crate::{
    cli::{
        args::{Pool, Stake, Unstake},
        context::Context,
        exit::Exit,
        ids, remote, terminal,
    },
    input,
    intent::Intent,
    text,
};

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
    let (account, amount) = (&args.account.name, args.amount);
    openverdict_protocol::rules::Stake::validate_amount(amount)
        .map_err(|refusal| bad_input!("{refusal}"))?;
    if let (Some(_), Some(path)) = (&cx.server, &args.seat) {
        let (manifest, stores) = (read_manifest(path)?, remote::stores(cx).await?);
        let party = stores.party(account);
        let id = match party.staked(&manifest).await? {
            Some(id) => id,
            None => party.stake(&manifest, amount).await?,
        };
        return show_seat(cx, &stores, id).await;
    }
    let court = cx.court().await?;
    let (stores, pins) = (&court.home.stores, court.jury.pins());
    let party = stores.party(account);
    let mut intent =
        Intent::of(&court.home.folder.path, &("stake", account, &args.model, args.role, amount))?;
    let known = match &args.seat {
        Some(path) => Some(read_manifest(path)?),
        None => intent.begun(),
    };
    if let Some(manifest) = &known
        && let Some(id) = party.staked(manifest).await?
    {
        let exit = show_seat(cx, stores, id).await?;
        return intent.finish().map(|()| exit);
    }
    court.require_coins(account, amount).await?;
    let manifest = match (known, &args.model) {
        (Some(manifest), None) => manifest,
        (begun, model) => {
            let pin = pins.iter().find(|pin| Some(&pin.id) == model.as_ref()).ok_or_else(|| {
                let ids: Vec<_> = pins.iter().map(|pin| pin.id.as_str()).collect();
                bad_input!("this operator runs no such model; its models are {}", ids.join(", "))
            })?;
            court.jury.shake_hands(stores, &cx.setup.reporter).await?;
            stores.enroll(&pins).await?;
            let manifest = match begun {
                Some(manifest) => manifest,
                None => stores.offer_seat(pin.clone(), args.role).await?,
            };
            party.could_stake(&NewAgent::from(&manifest), amount).await?;
            intent.note(&manifest)?;
            stores.admit(&manifest, party.address()).await?;
            manifest
        }
    };
    let id = party.stake(&manifest, amount).await?;
    let exit = show_seat(cx, stores, id).await?;
    intent.finish().map(|()| exit)
}

pub(super) async fn pool(cx: &Context, command: Pool) -> Result<Exit> {
    if let Pool::Limit { amount: 1..MIN_STAKE, .. } = command {
        return Err(bad_input!(
            "a backer stakes at least {}, so give that or more, or 0",
            in_sui(MIN_STAKE)
        ));
    }
    let (Pool::Limit { seat, .. } | Pool::Join { seat, .. } | Pool::Leave(seat)) = &command;
    let stores = remote::existing_stores(cx).await?;
    let (agent_profile_id, party) =
        (find(&stores, &seat.seat_id).await?, stores.party(&seat.account.name));
    let book =
        stores.ledger.seats().await?.remove(&agent_profile_id).ok_or(Refusal::UnknownAgent)?;
    let action = match command {
        Pool::Limit { amount: limit, .. } => BankAction::SetPoolLimit { agent_profile_id, limit },
        Pool::Join { amount, .. } => BankAction::JoinPool { agent_profile_id, amount },
        Pool::Leave(_) => BankAction::LeavePool { agent_profile_id },
    };
    if let Err(error) = party.bank(action).await {
        let (least, room) = (in_sui(book.pool.least_stake()), in_sui(book.pool.room()));
        return Err(match (action, error.refusal()) {
            (BankAction::SetPoolLimit { .. }, Some(Refusal::WrongSigner)) => {
                bad_input!("only the seat's staker sets its limit; name that account with --as")
            }
            (_, Some(Refusal::WrongSigner)) => {
                bad_input!("the account {} is not in this seat's pool", seat.account.name)
            }
            (_, Some(Refusal::AlreadyExists)) => {
                bad_input!("the account {} already has a bond in this seat", seat.account.name)
            }
            (_, Some(Refusal::AlreadyDone)) => {
                bad_input!("the account {} has already left this pool", seat.account.name)
            }
            (_, Some(Refusal::PoolFull | Refusal::StakeTooSmall)) => bad_input!(
                "this pool takes at least {least} from a backer, and has room for {room}; its staker sets that with `openverdict pool limit`"
            ),
            _ => error.into(),
        });
    }
    show_seat(cx, &stores, agent_profile_id).await
}

pub(super) async fn unstake(cx: &Context, args: Unstake) -> Result<Exit> {
    let stores = remote::existing_stores(cx).await?;
    let id = find(&stores, &args.seat_id).await?;
    stores.party(&args.account.name).unstake(id).await?;
    show_seat(cx, &stores, id).await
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
    if seat.active && seat.pool.limit > 0 {
        say!(
            "  Its pool has room for {}, from {} a backer",
            in_sui(seat.pool.room()),
            in_sui(seat.pool.least_stake())
        );
    }
    for backer in &seat.pool.backers {
        let leaving = backer
            .available_at_ms()
            .map_or(String::new(), |at| format!(", free from {}", time::iso(at)));
        say!("  Bond {}, backed by {}{leaving}", in_sui(backer.bond), backer.staker);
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

pub(super) async fn find(stores: &Stores, name: &str) -> Result<Id> {
    let prefix = ids::require_id_prefix(name)?;
    let ids = stores.ledger.seats().await?.into_keys();
    match ids.filter(|id| id.to_string().starts_with(&prefix)).collect::<Vec<_>>()[..] {
        [id] => Ok(id),
        [] => Err(bad_input!("there is no seat {name}; `openverdict seats` lists them")),
        _ => Err(bad_input!("more than one seat starts with {name}; give more of the id")),
    }
}

pub(super) fn read_manifest(path: &Path) -> Result<Manifest> {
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
