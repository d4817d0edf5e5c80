//! Audits a case off the caller's thread, and under a time limit.

use std::{thread, time::Duration};

use anyhow::{Result, anyhow};
use openverdict_audit::{Case, Report, Status};
use openverdict_protocol::{Id, PublicKey};
use openverdict_record::Export;

use crate::home::Home;

/// A PDF in a stranger's case can keep its parser busy for ever. Each MiB adds a second.
const LIMIT_SECONDS: u64 = 60;
/// The document parsers recurse.
const STACK_BYTES: usize = 16 << 20;

pub(crate) async fn bytes(name: &str, bytes: Vec<u8>, trusted: Vec<PublicKey>) -> Result<Report> {
    let seconds = LIMIT_SECONDS + (bytes.len() as u64 >> 20);
    let (done, auditing) = tokio::sync::oneshot::channel();
    let audit = move || drop(done.send(openverdict_audit::audit(&bytes, &trusted)));
    thread::Builder::new().stack_size(STACK_BYTES).spawn(audit)?;
    tokio::time::timeout(Duration::from_secs(seconds), auditing)
        .await
        .map_err(|_| bad_input!("{name} is refused: its audit passed the limit of {seconds} s"))??
        .map_err(|cause| bad_input!("{name} cannot be read as a case file: {cause}"))
}

pub(crate) async fn export(home: &Home, id: Id) -> Result<Export> {
    Ok(openverdict_record::export(&*home.stores.ledger, &*home.stores.archive, id)
        .await?
        .whole()?)
}

/// A claim of `home`, and its case file. No outcome is returned that the file does not bear out.
pub(crate) async fn own_case(home: &Home, id: Id) -> Result<(Case, Vec<u8>)> {
    let Export { case_file, excerpt, .. } = export(home, id).await?;
    let mut report = bytes("the case", case_file.clone(), vec![home.ledger_key()]).await?;
    report.confirm(Ok(&excerpt));
    let is_borne_out = |case: &Case| match report.status {
        Status::Verified => true,
        Status::Incomplete => case.verification.conclusion.is_none(),
        Status::Failed => false,
    };
    let case = report.case.filter(is_borne_out).ok_or_else(|| {
        anyhow!(
            "the claim's own audit is {}, so its outcome is not shown. `openverdict audit {id}` \
             says why, and `openverdict export {id}` writes its case file",
            report.status.as_str()
        )
    })?;
    Ok((case, case_file))
}
