//! `list`, `show`, `export`, `key` and `checkpoint`: what a ledger holds.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use openverdict_archive::Error::Missing;
use openverdict_audit::case_file;
use openverdict_engine::Home;
use openverdict_protocol::{canonical, claim::Submission, rules::Verification, time};
use serde_json::json;

use crate::{
    args::CaseName,
    cases, confirm,
    exit::Exit,
    jury::Jury,
    logs, remote,
    setup::Setup,
    show::{self, board, summary::Summary, verdict},
    terminal,
};

pub(super) async fn list(setup: &Setup, limit: u32) -> Result<Exit> {
    let mut claims = Vec::new();
    if let Some(home) = setup.existing_home()? {
        for id in home.stores.ledger.find("0x", limit).await? {
            let verification = home.stores.ledger.verification(id).await?;
            let statement = match home.stores.archive.get(verification.terms.submission_hash).await
            {
                // On Sui anyone can open a claim.
                Err(Missing(_)) if home.stores.ledger.origin().is_sui() => {
                    "(opened elsewhere)".into()
                }
                blob => canonical::read::<Submission>(&blob?)?.statement,
            };
            claims.push((verification, statement));
        }
    }
    let row = |(verification, statement): (Verification, String)| {
        let certificate = verification.certificate();
        board::Row {
            claim_id: verification.id,
            opened_at: time::iso(verification.opened_at_ms),
            state: verification.state().to_string(),
            result: certificate.map(|certificate| certificate.result.as_str()),
            truth_score_bps: certificate.and_then(|certificate| certificate.truth_score_bps),
            attempts: verification.attempts.len(),
            statement,
        }
    };
    let rows: Vec<_> = claims.into_iter().map(row).collect();
    board::emit(setup, &rows, &setup.home_path.display().to_string());
    Ok(Exit::Done)
}

pub(super) async fn show(setup: &Setup, name: &CaseName) -> Result<Exit> {
    let (case, status, exit) = cases::read(setup, name).await?;
    let coin = confirm::coin(setup, &name.trust, &case).await?;
    let mut summary = Summary::of(&case, &Jury::of(&setup.config()?)?, None).in_coin(coin);
    if setup.server.is_some() || remote::claim_url(&name.case).is_some() {
        summary = summary.under_way();
    }
    if exit == Exit::Failed && summary.certificate.is_none() {
        summary.reason = Some("the record breaks the rules before it gets to one".into());
    }
    if setup.json {
        let mut shown = serde_json::to_value(&summary)?;
        shown["auditStatus"] = json!(status);
        terminal::json(&shown);
    } else {
        verdict::print(&summary);
    }
    Ok(exit)
}

pub(super) async fn export(
    setup: &Setup,
    name: &str,
    with_documents: bool,
    out: Option<PathBuf>,
) -> Result<Exit> {
    let (id, origin, case_file) = match &setup.server {
        Some(_) if with_documents => {
            return Err(bad_input!(
                "a server does not give out its documents; run --with-documents on its data folder"
            ));
        }
        Some(client) => {
            let id = remote::find(client, name).await?;
            (id, client.origin().await?, remote::audit(client, id, Vec::new()).await?.1)
        }
        None => {
            let home = setup.home_with_ledger()?;
            let id = cases::find(&home, name).await?;
            let mut case_file = cases::export(&home, id).await?;
            if with_documents {
                case_file = add_documents(&home, case_file).await?;
            }
            (id, home.stores.ledger.origin(), case_file)
        }
    };
    let path = out.unwrap_or_else(|| format!("{id}.ovcase").into());
    crate::destination::check(&path)?;
    std::fs::write(&path, case_file)
        .map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))?;
    let (path, key) = (path.display().to_string(), origin.key());
    if setup.json {
        terminal::json(&json!({ "claimId": id, "caseFile": path, "ledgerKey": key }));
        note!("{}", show::CONTENTS_NOTICE);
    } else {
        verdict::case_file(&path, key, origin.is_sui(), show::CONTENTS_NOTICE);
    }
    Ok(Exit::Done)
}

async fn add_documents(home: &Home, case_file: Vec<u8>) -> Result<Vec<u8>> {
    let report = cases::audit_bytes("the case", case_file.clone(), Vec::new()).await?;
    let case = report
        .case
        .ok_or_else(|| anyhow!("this case cannot be read; `openverdict audit` says why"))?;
    let mut documents = Vec::new();
    for source in case.excerpted().iter().filter(|source| case.is_of_corpus(source)) {
        let lost = || anyhow!("this data folder has no copy of {}", source.source_url);
        documents.push(home.stores.queue.document(source.content_hash)?.ok_or_else(lost)?);
    }
    let case_file = case_file::with_blobs(&case_file, documents)?;
    // Its limits are on what it unpacks to.
    case_file::unzip(&case_file).map_err(|cause| {
        bad_input!("with its documents, the case could not be audited: {cause}")
    })?;
    Ok(case_file)
}

pub(super) async fn key(setup: &Setup) -> Result<Exit> {
    let key = if let Some(client) = &setup.server {
        note!(
            "warning: this is the server's own word; compare it with what its operator publishes"
        );
        client.origin().await?.key()
    } else {
        if setup.existing_home()?.is_none() {
            note!("Making a new ledger in {}", setup.home_path.display());
        }
        setup.home()?.ledger_key()
    };
    if setup.json {
        terminal::json(&json!({ "ledgerKey": key }))
    } else {
        terminal::raw(&key.to_string())
    }
    Ok(Exit::Done)
}

pub(super) async fn checkpoint(setup: &Setup) -> Result<Exit> {
    let checkpoint = match &setup.server {
        Some(client) => logs::latest(client).await?.1,
        None => setup.embedded_ledger()?.checkpoint()?,
    };
    if setup.json {
        terminal::json(&json!({ "checkpoint": checkpoint }));
    } else {
        checkpoint.lines().for_each(terminal::raw);
    }
    Ok(Exit::Done)
}
