//! Finds the case that a user names, and reads it by auditing it.

use std::{path::Path, time::Duration};

use anyhow::{Result, anyhow};
use openverdict_audit::{Case, CheckId, CheckStatus, Report, Status, case_file::MAX_FILE_BYTES};
use openverdict_engine::Home;
use openverdict_ledger::Ledger;
use openverdict_protocol::{Id, PublicKey};

use crate::{
    args::{CaseName, Trust},
    confirm,
    exit::Exit,
    input, remote,
    setup::Setup,
};

const MIN_ID_DIGITS: usize = 4;
const NETWORK_PATIENCE: Duration = Duration::from_secs(30);
/// A PDF in a stranger's case can keep its parser busy for ever. Each MiB adds a second.
const AUDIT_LIMIT_SECONDS: u64 = 60;

pub(crate) async fn audit(setup: &Setup, name: &str, trust: &Trust) -> Result<Report> {
    let is_id = id_prefix(name).is_some() && !Path::new(name).exists();
    let served = match (&setup.server, trust.endpoints()) {
        (_, Some(endpoints)) if is_id && (trust.walrus.is_some() || setup.server.is_none()) => {
            let walrus = trust.walrus.as_deref().ok_or_else(|| {
                bad_input!("a claim's documents are on Walrus; name an aggregator with --walrus")
            })?;
            return confirm::claim(name, trust, endpoints, walrus).await;
        }
        (Some(client), _) if is_id => Some((client.clone(), remote::find(client, name).await?)),
        _ => remote::claim_url(name),
    };
    let mut report = match served {
        Some((client, id)) => remote::audit(&client, id, trusted_keys(setup, trust)?).await?.0,
        None => {
            let bytes = if input::is_url(name) {
                download(name).await?
            } else if is_id {
                let home = setup.home_with_ledger()?;
                export(&home, find(&home, name).await?).await?
            } else {
                input::bytes(name.as_ref(), MAX_FILE_BYTES)?
            };
            audit_bytes(name, bytes, trusted_keys(setup, trust)?).await?
        }
    };
    confirm::entries(setup, trust, &mut report).await?;
    Ok(report)
}

pub(crate) async fn audit_bytes(
    name: &str,
    bytes: Vec<u8>,
    trusted: Vec<PublicKey>,
) -> Result<Report> {
    let seconds = AUDIT_LIMIT_SECONDS + (bytes.len() as u64 >> 20);
    let auditing = tokio::task::spawn_blocking(move || openverdict_audit::audit(&bytes, &trusted));
    tokio::time::timeout(Duration::from_secs(seconds), auditing)
        .await
        .map_err(|_| bad_input!("{name} is refused: its audit passed the limit of {seconds} s"))??
        .map_err(|cause| bad_input!("{name} cannot be read as a case file: {cause}"))
}

/// A case to show. One that does not verify is shown with a warning, and its exit status.
pub(crate) async fn read(setup: &Setup, name: &CaseName) -> Result<(Case, Status, Exit)> {
    let Report { status, case, checks, .. } = audit(setup, &name.case, &name.trust).await?;
    let advice = format!("its audit is {}; `openverdict audit` says why", status.as_str());
    let case = case.ok_or_else(|| anyhow!("this case cannot be shown: {advice}"))?;
    // That a claim has not ended yet is no reason to doubt what it has so far.
    let is_doubtful = checks.iter().any(|it| it.status > CheckStatus::Pass && it.id != CheckId::L7);
    if is_doubtful {
        let lacks = |id| checks.iter().any(|it| it.id == id && it.status > CheckStatus::Pass);
        let hint = match (lacks(CheckId::L2), lacks(CheckId::L8)) {
            (true, _) => ". Another's ledger is named with --trust",
            (_, true) => ". A Sui node is named with --sui-node",
            _ => "",
        };
        note!("warning: do not rely on this case: {advice}{hint}");
    }
    Ok((case, status, if is_doubtful { status.into() } else { Exit::Done }))
}

/// Naming a key replaces the data folder's own, so that `--trust` tests exactly that key.
pub(crate) fn trusted_keys(setup: &Setup, trust: &Trust) -> Result<Vec<PublicKey>> {
    if !trust.keys.is_empty() {
        return Ok(trust.keys.clone());
    }
    Ok(setup.existing_home()?.map(|home| home.ledger_key()).into_iter().collect())
}

pub(crate) async fn export(home: &Home, id: Id) -> Result<Vec<u8>> {
    let export = openverdict_record::export(&*home.stores.ledger, &*home.stores.archive, id);
    Ok(export.await?.whole()?.case_file)
}

/// The one verification in `home` whose id starts with `name`.
pub(crate) async fn find(home: &Home, name: &str) -> Result<Id> {
    find_on(&*home.stores.ledger, name, &home.path.display().to_string()).await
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

fn id_prefix(name: &str) -> Option<String> {
    let name = name.trim().to_ascii_lowercase();
    let digits = name.strip_prefix("0x").unwrap_or(&name);
    let is_id =
        digits.len() >= MIN_ID_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_id.then(|| format!("0x{digits}"))
}

/// The user typed this URL, so unlike a juror's it may be private.
async fn download(url: &str) -> Result<Vec<u8>> {
    let failed = |error: reqwest::Error| {
        anyhow!("cannot fetch the case file: {:#}", anyhow::Error::new(error.without_url()))
    };
    let too_large = || bad_input!("the case file is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let client = reqwest::Client::builder()
        .connect_timeout(NETWORK_PATIENCE)
        .read_timeout(NETWORK_PATIENCE)
        .build()?;
    let response = client.get(url).send().await.and_then(|response| response.error_for_status());
    let mut response = response.map_err(failed)?;
    if response.content_length().is_some_and(|length| length > MAX_FILE_BYTES) {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if (bytes.len() + chunk.len()) as u64 > MAX_FILE_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
