//! `verifier`.

use std::{fs, io::Write, path::Path};

use anyhow::Result;
use openverdict_server::OfflineVerifier;
use serde_json::json;

use crate::cli::{context::Context, exit::Exit, terminal};

pub(super) fn run(cx: &Context, out: &Path) -> Result<Exit> {
    let OfflineVerifier { html, sha256 } = OfflineVerifier::get();
    let unwritable = |cause| bad_input!("cannot write {}: {cause}", out.display());
    let length = fs::metadata(out).ok().map(|it| it.len());
    // Another version's verifier is worth keeping, so nothing is replaced.
    let is_there =
        length == Some(html.len() as u64) && fs::read(out).is_ok_and(|it| it == html.as_bytes());
    if length.is_some() && !is_there {
        return Err(bad_input!(
            "{} exists, and is not this verifier; name another file",
            out.display()
        ));
    } else if !is_there {
        let mut file = fs::File::create_new(out).map_err(unwritable)?;
        file.write_all(html.as_bytes()).map_err(unwritable)?;
    }
    if cx.json {
        terminal::json(&json!({ "file": out.to_string_lossy(), "sha256": sha256 }));
    } else {
        terminal::raw(&format!("{sha256}  {}", out.display()));
    }
    Ok(Exit::Done)
}
