//! Finds the case that a user names, and reads it by auditing it.

use std::{path::Path, time::Duration};

use anyhow::{Result, anyhow};
use openverdict_audit::{Case, CheckId, CheckStatus, Report, Status, case_file::MAX_FILE_BYTES};
use openverdict_net::{ReadError, read_body};
use openverdict_protocol::PublicKey;
use reqwest::redirect::Policy;

use crate::{
    audit,
    cli::{
        args::{CaseName, Trust},
        confirm,
        context::Context,
        exit::Exit,
        ids, remote,
    },
    input,
    review::{self, audit::MoreChecks},
};

const NETWORK_PATIENCE: Duration = Duration::from_secs(30);
pub(crate) async fn audit(cx: &Context, name: &str, trust: &Trust) -> Result<Report> {
    if review::audit::is_bundle(name.as_ref()) {
        return Err(bad_input!(
            "{name} is a review's bundle; name a claim's id, or unzip it and name a file in cases/"
        ));
    }
    let is_id = ids::id_prefix(name).is_some() && !Path::new(name).exists();
    let served = match (&cx.server, trust.endpoints()) {
        (_, Some(endpoints)) if is_id && (trust.walrus.is_some() || cx.server.is_none()) => {
            let walrus = trust.walrus.as_deref().ok_or_else(|| {
                bad_input!("a claim's documents are on Walrus; name an aggregator with --walrus")
            })?;
            return confirm::claim(name, trust, endpoints, walrus).await;
        }
        (Some(client), _) if is_id => Some((client.clone(), remote::find(client, name).await?)),
        _ => remote::claim_url(name),
    };
    let mut report = match served {
        Some((client, id)) => remote::audit(&client, id, trusted_keys(cx, trust)).await?.0,
        None => {
            let bytes = if input::is_url(name) {
                download(name).await?
            } else if is_id {
                let home = cx.setup.home_with_ledger()?;
                audit::export(&home, ids::find(&home, name).await?).await?.case_file
            } else {
                input::bytes(name.as_ref(), MAX_FILE_BYTES)?
            };
            audit::bytes(name, bytes, trusted_keys(cx, trust)).await?
        }
    };
    confirm::entries(cx, trust, &mut report).await?;
    Ok(report)
}

/// A case to show. One that does not verify is shown with a warning, and its exit status.
pub(crate) async fn read(cx: &Context, name: &CaseName) -> Result<(Case, Status, Exit)> {
    let Report { status, case, checks, .. } = audit(cx, &name.case, &name.trust).await?;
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
pub(crate) fn trusted_keys(cx: &Context, trust: &Trust) -> Vec<PublicKey> {
    if trust.keys.is_empty() { Vec::from_iter(cx.setup.ledger_key()) } else { trust.keys.clone() }
}

/// The user typed this URL, so unlike a juror's it may be private.
async fn download(url: &str) -> Result<Vec<u8>> {
    let client =
        openverdict_net::client().redirect(Policy::default()).read_timeout(NETWORK_PATIENCE);
    let fetch = async {
        let response = client
            .connect_timeout(NETWORK_PATIENCE)
            .build()?
            .get(url)
            .send()
            .await?
            .error_for_status()?;
        read_body(response, MAX_FILE_BYTES as usize).await
    };
    fetch.await.map_err(|error| match error {
        ReadError::TooLarge(limit) => {
            bad_input!("the case file is larger than {} MiB", limit >> 20)
        }
        other => anyhow!("cannot fetch the case file: {other}"),
    })
}

/// Has a node confirm each case of a bundle from Sui.
pub(crate) struct Confirming<'a>(pub(crate) &'a Context, pub(crate) &'a Trust);

#[async_trait::async_trait]
impl MoreChecks for Confirming<'_> {
    async fn make(&self, report: &mut Report) -> Result<()> {
        confirm::entries(self.0, self.1, report).await
    }
}
