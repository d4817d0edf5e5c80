//! An embedded ledger's whole log, from a file, a server or the data folder.
//!
//! A log file is JSON Lines: a [`Header`], then the exact bytes of each entry.

use std::{
    io::{BufRead, BufReader, Read},
    path::Path,
};

use anyhow::Result;
use openverdict_client::Client;
use openverdict_ledger::EmbeddedLedger;
use openverdict_protocol::PublicKey;
use serde::{Deserialize, Serialize};

use crate::{cli::context::Context, home::Home, input};

const VERSION: u32 = 1;
const MAX_LINE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Header {
    version: u32,
    pub(crate) ledger_key: PublicKey,
    pub(crate) checkpoint: String,
}

/// Hands the header to `start`, and then each entry to `visit`. Nothing is checked here. `name` is
/// a file or a server's URL.
pub(crate) async fn read<T>(
    cx: &Context,
    name: Option<&str>,
    start: impl FnOnce(Header) -> Result<T>,
    mut visit: impl FnMut(&mut T, &[u8]) -> Result<()>,
) -> Result<T> {
    let header = |ledger_key, checkpoint| Header { version: VERSION, ledger_key, checkpoint };
    let client = match (name, &cx.server) {
        (Some(url), _) if input::is_url(url) => Client::new(url)?,
        (Some(path), _) => return read_file(path.as_ref(), start, visit),
        (None, Some(client)) => client.clone(),
        (None, None) => {
            let home = cx.setup.home_with_ledger()?;
            let ledger = own(&home)?;
            return ledger.read_log(|text| start(header(ledger.key(), text.into())), visit);
        }
    };
    let (key, checkpoint, size) = latest(&client).await?;
    let (mut reader, mut index) = (start(header(key, checkpoint))?, 0);
    while index < size {
        for entry in client.entries(index, size).await? {
            visit(&mut reader, entry.as_bytes())?;
            index += 1;
        }
    }
    Ok(reader)
}

pub(crate) fn own(home: &Home) -> Result<&EmbeddedLedger> {
    home.stores.ledger.log().ok_or_else(|| bad_input!(
        "this data folder is on Sui, which has no log file or checkpoint of ours; audit its claims one by one"
    ))
}

/// The key that the server names, its latest checkpoint, and the number of entries under that.
pub(crate) async fn latest(client: &Client) -> Result<(PublicKey, String, u64)> {
    let origin = client.origin().await?;
    if !origin.capabilities().has_log {
        return Err(bad_input!(
            "this server is on Sui, which has no log file or checkpoint of ours; read its claims \
             from a node with --sui-node"
        ));
    }
    let (checkpoint, size) = client.checkpoint(origin.key()).await?;
    Ok((origin.key(), checkpoint, size))
}

fn read_file<T>(
    path: &Path,
    start: impl FnOnce(Header) -> Result<T>,
    mut visit: impl FnMut(&mut T, &[u8]) -> Result<()>,
) -> Result<T> {
    let not_a_log =
        || bad_input!("{} is not a log from `openverdict export --ledger`", path.display());
    let mut lines = BufReader::new(input::open(path)?);
    let mut next_line = || {
        let mut line = Vec::new();
        let read = lines.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
        match read.map_err(|cause| input::unreadable(path, cause))? as u64 {
            0 => Ok(None),
            MAX_LINE_BYTES => Err(not_a_log()),
            _ => Ok(Some(line)),
        }
    };
    let first = next_line()?.unwrap_or_default();
    let header: Header =
        serde_json::from_str(&encoding_rs::UTF_8.decode(&first).0).map_err(|_| not_a_log())?;
    if header.version != VERSION {
        return Err(bad_input!(
            "{} has version {}; upgrade OpenVerdict",
            path.display(),
            header.version
        ));
    }
    let mut reader = start(header)?;
    while let Some(line) = next_line()? {
        if let entry @ [_, ..] = line.trim_ascii() {
            visit(&mut reader, entry)?;
        }
    }
    Ok(reader)
}
