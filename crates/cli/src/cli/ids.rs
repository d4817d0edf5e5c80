//! Finds a claim by the first digits of its id.

use anyhow::Result;
use openverdict_ledger::Ledger;
use openverdict_protocol::Id;

use crate::home::Home;

const MIN_ID_DIGITS: usize = 4;

/// The one verification in `home` whose id starts with `name`.
pub(crate) async fn find(home: &Home, name: &str) -> Result<Id> {
    find_on(&*home.stores.ledger, name, &home.folder.path.display().to_string()).await
}

pub(crate) async fn find_on(ledger: &dyn Ledger, name: &str, place: &str) -> Result<Id> {
    match ledger.find(&require_id_prefix(name)?, 2).await?[..] {
        [id] => Ok(id),
        [] => Err(bad_input!("{place} has no claim {name}; `openverdict list` shows its claims")),
        _ => Err(bad_input!("more than one claim starts with {name}; give more of the id")),
    }
}

pub(crate) fn require_id_prefix(name: &str) -> Result<String> {
    id_prefix(name).ok_or_else(|| {
        bad_input!("{name:?} is not a claim id; give at least its first {MIN_ID_DIGITS} hex digits")
    })
}

pub(crate) fn id_prefix(name: &str) -> Option<String> {
    let name = name.trim().to_ascii_lowercase();
    let digits = name.strip_prefix("0x").unwrap_or(&name);
    let is_id =
        digits.len() >= MIN_ID_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| format!("0x{digits}"))
}
