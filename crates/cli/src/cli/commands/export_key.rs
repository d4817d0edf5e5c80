//! `sui export-key`. No other key of the folder follows from the one that it writes.

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use openverdict_database::create_private;
use serde_json::json;

use crate::cli::{args::ExportKey, context::Context, exit::Exit, terminal};

pub(super) fn run(cx: &Context, ExportKey { account, out }: ExportKey) -> Result<Exit> {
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
