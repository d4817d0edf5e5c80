//! `sui deploy`, `sui export-key` and `archive renew`. Run again after an interruption, a deployment
//! carries on and publishes nothing twice. No other key of the folder follows from an exported one.

use std::{fs, io::Write, path::Path};

use anyhow::{Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_database::create_private;
use openverdict_engine::Keys;
use openverdict_sui::Endpoints;
use openverdict_walrus::{Renewal, blob_id_text};
use serde::Serialize;
use serde_json::json;

use crate::{
    cli::{
        args::{Deploy, ExportKey, Renew},
        context::Context,
        exit::Exit,
        ids, terminal,
    },
    config::{self, SuiEntry, WalrusEntry},
    home, input,
    jury::Jury,
    text,
};

#[derive(Serialize)]
struct Tables {
    sui: SuiEntry,
    walrus: WalrusEntry,
}

pub(super) async fn deploy(cx: &Context, args: Deploy) -> Result<Exit> {
    let (config, path) = (cx.setup.config()?, cx.setup.config_path());
    let jury = Jury::current(&config, &cx.setup.home_path, &cx.setup.reporter).await?;
    jury.check_drawable()?;
    let sui = match config.sui {
        Some(sui) if !agree(&args, &sui, config.walrus.as_ref()) => {
            return Err(bad_input!(
                "{} already names a court on Sui, with other settings; to change them, edit that file",
                path.display()
            ));
        }
        Some(sui) => sui,
        None if config.walrus.is_some() => {
            return Err(bad_input!(
                "{} has [walrus] and no [sui]; remove it first",
                path.display()
            ));
        }
        None => {
            let tables = publish(cx, args).await?;
            append(&path, &toml::to_string(&tables)?)?;
            tables.sui
        }
    };
    let stores = cx.setup.home()?.stores;
    // Otherwise the first claim pays to enrol the seats again.
    if let Err(error) = jury.shake_hands(&stores, &cx.setup.reporter).await {
        note!("warning: {error}");
    }
    stores.enroll(&jury.pins()).await?;
    let seats = stores.ledger.registry().await?.map_or(0, |registry| registry.roster.len());
    if cx.json {
        let config = path.display().to_string();
        terminal::json(
            &json!({ "court": sui.court, "package": sui.package, "rulings": sui.rulings, "seats": seats, "config": config }),
        );
    } else {
        terminal::raw(&format!("Package  {}", sui.package));
        sui.rulings.iter().for_each(|id| terminal::raw(&format!("Rulings  {id}")));
        terminal::raw(&format!("Court    {}", sui.court));
        terminal::raw(&format!("Config   {}", path.display()));
        say!(
            "The roster has {}. Auditors name the court with --trust.",
            text::count(seats, "seat")
        );
    }
    Ok(Exit::Done)
}

fn agree(args: &Deploy, sui: &SuiEntry, walrus: Option<&WalrusEntry>) -> bool {
    let given = (&args.publisher, args.epoch_days, args.epochs);
    (&sui.node, &sui.archival) == (&args.sui_node, &args.archival)
        && (args.token_env.is_none() || args.token_env == sui.token_env)
        && (args.token_header.is_none() || args.token_header == sui.token_header)
        && walrus.is_some_and(|it| args.aggregator.is_none() || args.aggregator == it.aggregator)
        && walrus.is_some_and(|it| (&it.publisher, it.epoch_days, it.epochs) == given)
}

async fn publish(cx: &Context, args: Deploy) -> Result<Tables> {
    let folder = cx.setup.folder(&cx.setup.config()?)?;
    home::require_unused(&folder)?;
    let Deploy {
        sui_node: node,
        archival,
        publisher,
        aggregator,
        epoch_days,
        epochs,
        token_env,
        token_header,
    } = args;
    let walrus = WalrusEntry { publisher, aggregator, token_env: None, epoch_days, epochs };
    // Bad settings must show before any gas is spent.
    walrus.open(&folder)?;
    let (keys, now_ms) = (&folder.keys, folder.clock.now_ms());
    let (gas, operator) = (keys.account(Keys::GAS), keys.operator().public());
    let endpoints = Endpoints {
        node: node.clone(),
        archival: archival.clone(),
        token: config::node_token(&token_env, &token_header)?,
        request_limit: None,
    };
    let database = folder.database.clone();
    let deployed =
        openverdict_sui::deploy(endpoints, gas, &keys.admin(), operator, now_ms, database)
            .await
            .map_err(|error| match error.to_string() {
                short if short.contains("too little gas") => {
                    anyhow!("{short}. That is for the next step; allow 2 SUI for them all")
                }
                _ => error.into(),
            })?;
    let (court, package) = (deployed.court, deployed.package);
    let sui = SuiEntry {
        node,
        archival,
        court,
        package,
        rulings: Some(deployed.rulings),
        upgraded_package: None,
        token_env,
        token_header,
        request_limit: None,
        max_gas_price_factor: None,
    };
    Ok(Tables { sui, walrus })
}

/// The file is written anew, since it may not have been saved as UTF-8.
fn append(path: &Path, tables: &str) -> Result<()> {
    let before = if path.exists() { input::text(path, config::MAX_BYTES)? } else { String::new() };
    let draft = path.with_added_extension("new");
    let written = fs::write(&draft, format!("{before}\n{tables}"));
    written.and_then(|()| fs::rename(&draft, path)).map_err(|cause| {
        anyhow!("cannot write {}: {cause}. Run this command again once you can", path.display())
    })
}

pub(super) fn export_key(cx: &Context, ExportKey { account, out }: ExportKey) -> Result<Exit> {
    let key = cx.setup.home_with_ledger()?.stores.keys.account(&account.name);
    let keystore = json!([BASE64_STANDARD.encode(key.sui_keystore_entry())]);
    create_private(&out)
        .and_then(|mut file| writeln!(file, "{keystore}"))
        .map_err(|cause| bad_input!("cannot write {}: {cause}", out.display()))?;
    let (path, address) = (out.display().to_string(), key.public().sui_address());
    if cx.json {
        terminal::json(&json!({ "keystore": path, "suiAddress": address }));
    } else {
        say!("Wrote {path}. Whoever reads it controls {address}.");
    }
    Ok(Exit::Done)
}

pub(super) async fn renew(cx: &Context, args: Renew) -> Result<Exit> {
    let (home, config) = (cx.setup.home_with_ledger()?, cx.setup.config()?);
    let walrus = home::walrus(&home.folder, &config)?;
    let only: Option<Vec<_>> = match &args.claim_id {
        Some(name) => {
            let excerpt = home.stores.ledger.excerpt(ids::find(&home, name).await?).await?;
            Some(excerpt.quilts().iter().map(|quilt| quilt.blob_id).collect())
        }
        None => None,
    };
    let epochs = args.epochs.or(config.walrus.map(|walrus| walrus.epochs)).map_or(1, Into::into);
    let renewals = walrus.renew(&*home.stores.archive, epochs, only.as_deref()).await?;
    if cx.json {
        let row = |Renewal { blob_id, outcome }: &Renewal| json!({ "blobId": blob_id_text(*blob_id), "endEpoch": outcome.as_ref().ok(), "error": outcome.as_ref().err() });
        terminal::json(&json!({ "quilts": renewals.iter().map(row).collect::<Vec<_>>() }));
    } else if renewals.is_empty() {
        say!("This data folder has written no such quilt.");
    } else {
        for Renewal { blob_id, outcome } in &renewals {
            match outcome {
                Ok(end) => say!("{}  kept until epoch {end}", blob_id_text(*blob_id)),
                Err(cause) => say!(Bad: "{}  not renewed: {cause}", blob_id_text(*blob_id)),
            }
        }
    }
    Ok(if renewals.iter().all(|it| it.outcome.is_ok()) { Exit::Done } else { Exit::Failed })
}
