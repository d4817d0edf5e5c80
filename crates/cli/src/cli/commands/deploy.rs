//! `sui deploy`. Run again after an interruption, it carries on and publishes nothing twice.

use std::{fs, path::Path, process::Stdio};

use anyhow::{Result, anyhow};
use openverdict_engine::Keys;
use openverdict_sui::{Compiled, Endpoints};
use serde::Serialize;
use serde_json::json;

use crate::{
    cli::{args::Deploy, context::Context, exit::Exit, terminal},
    config::{self, SuiEntry, WalrusEntry},
    home, input,
    jury::Jury,
    text,
};

const MAX_BYTECODE_BYTES: u64 = 1 << 20;

#[derive(Serialize)]
struct Tables {
    sui: SuiEntry,
    walrus: WalrusEntry,
}

pub(super) async fn run(cx: &Context, args: Deploy) -> Result<Exit> {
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
            &json!({ "court": sui.court, "package": sui.package, "seats": seats, "config": config }),
        );
    } else {
        terminal::raw(&format!("Package  {}", sui.package));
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
        && walrus.is_some_and(|it| (&it.publisher, it.epoch_days, it.epochs) == given)
}

async fn publish(cx: &Context, args: Deploy) -> Result<Tables> {
    let bytecode = match &args.bytecode {
        Some(path) => input::text(path, MAX_BYTECODE_BYTES)?.into_bytes(),
        None => compile(&args.package).await?,
    };
    let compiled = Compiled::from_json(&bytecode).map_err(|cause| bad_input!("{cause}"))?;
    let folder = cx.setup.folder(&cx.setup.config()?)?;
    home::require_unused(&folder)?;
    let Deploy { sui_node: node, archival, publisher, epoch_days, epochs, .. } = args;
    let walrus = WalrusEntry { publisher, token_env: None, epoch_days, epochs };
    // Bad settings must show before any gas is spent.
    walrus.open(&folder)?;
    let (keys, now_ms) = (&folder.keys, folder.clock.now_ms());
    let (gas, operator) = (keys.account(Keys::GAS), keys.operator().public());
    let endpoints = Endpoints { node: node.clone(), archival: archival.clone() };
    let database = folder.database.clone();
    let deployed = openverdict_sui::deploy(
        endpoints,
        &compiled,
        gas,
        &keys.admin(),
        operator,
        now_ms,
        database,
    )
    .await?;
    let (court, package) = (deployed.court, deployed.package);
    Ok(Tables { sui: SuiEntry { node, archival, court, package, upgraded_package: None }, walrus })
}

async fn compile(package: &Path) -> Result<Vec<u8>> {
    if !package.join("Move.toml").is_file() {
        return Err(bad_input!(
            "{} holds no Move package; name the project's move/openverdict with --package",
            package.display()
        ));
    }
    let mut build = tokio::process::Command::new("sui");
    // A localnet is no environment that `sui` builds for, and the framework's addresses never differ.
    build.args(["move", "build", "--dump-bytecode-as-base64", "--build-env", "testnet"]);
    build.current_dir(package);
    let built = build.stdin(Stdio::null()).output().await.map_err(|cause| {
        bad_input!("cannot run `sui`: {cause}. Install it, or give compiled --bytecode")
    })?;
    if !built.status.success() {
        return Err(anyhow!("`sui move build` failed: {}", String::from_utf8_lossy(&built.stderr)));
    }
    Ok(built.stdout)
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
