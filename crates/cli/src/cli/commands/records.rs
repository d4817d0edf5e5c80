//! `list`, `show`, `export`, `key` and `checkpoint`: what a ledger holds.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use openverdict_archive::Error::Missing;
use openverdict_audit::case_file;
use openverdict_engine::Stores;
use openverdict_ledger::Error::{Refused, Unavailable};
use openverdict_protocol::{
    Id, canonical,
    claim::{ClaimState, Submission},
    log::VerifierKey,
    rules::{Refusal, Terms},
    time,
};
use serde_json::json;

use crate::{
    audit,
    cli::{
        args::CaseName,
        cases, confirm,
        context::Context,
        exit::Exit,
        ids, logs, remote,
        show::{board, verdict},
        terminal,
    },
    home::Home,
    jury::Jury,
    summary::Summary,
    text,
};

pub(super) async fn list(cx: &Context, limit: u32) -> Result<Exit> {
    let mut rows = Vec::new();
    if let Some(home) = cx.setup.existing_home()? {
        let Stores { ledger, queue, .. } = &home.stores;
        // Read first, so that one which is launched meanwhile is not missed.
        let (waiting, opened) = (queue.unfinished()?, ledger.find("0x", limit).await?);
        for item in waiting.iter().rev().filter(|it| !opened.contains(&it.verification_id)) {
            if rows.len() == limit as usize {
                break;
            }
            match ledger.verification(item.verification_id).await {
                Err(Refused(Refusal::UnknownClaim)) => rows.push(board::Row {
                    claim_id: item.verification_id,
                    opened_at: time::iso(item.queued_at_ms),
                    state: ClaimState::Queued,
                    result: None,
                    truth_score_bps: None,
                    attempts: 0,
                    statement: statement(&home, item.verification_id, &item.terms).await?,
                }),
                Err(Unavailable(cause)) => left_out(item.verification_id, &cause),
                found => drop(found?),
            }
        }
        for id in opened.into_iter().take(limit as usize - rows.len()) {
            let verification = match ledger.verification(id).await {
                Err(Unavailable(cause)) => {
                    left_out(id, &cause);
                    continue;
                }
                read => read?,
            };
            let certificate = verification.certificate();
            rows.push(board::Row {
                claim_id: id,
                opened_at: time::iso(verification.opened_at_ms),
                state: verification.state(),
                result: certificate.map(|certificate| certificate.result),
                truth_score_bps: certificate.and_then(|certificate| certificate.truth_score_bps),
                attempts: verification.attempts.len(),
                statement: statement(&home, id, &verification.terms).await?,
            });
        }
    }
    board::emit(cx.json, &rows, &cx.setup.home_path.display().to_string());
    Ok(Exit::Done)
}

/// One claim that a node has pruned must not hide the others.
fn left_out(id: Id, cause: &str) {
    note!("warning: the claim {id} is left out, since {cause}");
}

async fn statement(home: &Home, id: Id, terms: &Terms) -> Result<String> {
    match home.stores.archive.get(terms.submission_hash).await {
        // On Sui anyone can open a claim.
        Err(Missing(_)) if home.stores.ledger.capabilities().is_permissionless => {
            let asked = home.stores.ledger.excerpt(id).await?.asked();
            Ok(asked.map_or("(opened elsewhere)".into(), |it| it.statement))
        }
        blob => Ok(canonical::read::<Submission>(&blob?)?.statement),
    }
}

pub(super) async fn show(cx: &Context, name: &CaseName) -> Result<Exit> {
    let (case, status, exit) = cases::read(cx, name).await?;
    let coin = confirm::coin(cx, &name.trust, &case).await?;
    let mut summary = Summary::of(&case, &Jury::of(&cx.setup.config()?)?, None).in_coin(coin);
    if cx.server.is_some() || remote::claim_url(&name.case).is_some() {
        summary = summary.under_way();
    }
    if exit == Exit::Failed && summary.certificate.is_none() {
        summary.reason = Some("the record breaks the rules before it gets to one".into());
    }
    if cx.json {
        let mut shown = serde_json::to_value(&summary)?;
        shown["auditStatus"] = json!(status);
        terminal::json(&shown);
    } else {
        verdict::print(&summary);
    }
    Ok(exit)
}

pub(super) async fn export(
    cx: &Context,
    name: &str,
    with_documents: bool,
    out: Option<PathBuf>,
) -> Result<Exit> {
    let (id, origin, case_file) = match &cx.server {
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
            let home = cx.setup.home_with_ledger()?;
            let id = ids::find(&home, name).await?;
            let mut case_file = audit::export(&home, id).await?.case_file;
            crate::witnesses::warn(&*home.stores.ledger, &cx.setup.reporter);
            if with_documents {
                case_file = add_documents(&home, case_file).await?;
            }
            (id, home.stores.ledger.origin(), case_file)
        }
    };
    let path = out.unwrap_or_else(|| format!("{id}.ovcase").into());
    crate::input::check(&path)?;
    std::fs::write(&path, case_file)
        .map_err(|cause| anyhow!("cannot write {}: {cause}", path.display()))?;
    let (path, key) = (path.display().to_string(), origin.key());
    if cx.json {
        terminal::json(&json!({ "claimId": id, "caseFile": path, "ledgerKey": key }));
        note!("{}", text::CONTENTS_NOTICE);
    } else {
        verdict::case_file(&path, key, !origin.capabilities().has_log, text::CONTENTS_NOTICE);
    }
    Ok(Exit::Done)
}

async fn add_documents(home: &Home, case_file: Vec<u8>) -> Result<Vec<u8>> {
    let report = audit::bytes("the case", case_file.clone(), Vec::new()).await?;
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

pub(super) async fn key(cx: &Context) -> Result<Exit> {
    let key = if let Some(client) = &cx.server {
        note!(
            "warning: this is the server's own word; compare it with what its operator publishes"
        );
        client.origin().await?.key()
    } else {
        if cx.setup.existing_home()?.is_none() {
            note!("Making a new ledger in {}", cx.setup.home_path.display());
        }
        cx.setup.home()?.ledger_key()
    };
    if cx.json {
        terminal::json(&json!({ "ledgerKey": key }))
    } else {
        terminal::raw(&key.to_string())
    }
    Ok(Exit::Done)
}

/// It asks for most of the witnesses, so that no two histories can both have a quorum.
pub(super) fn policy(cx: &Context) -> Result<Exit> {
    let witnesses = cx.setup.config()?.witnesses;
    let names = Vec::from_iter((1..=witnesses.len()).map(|number| format!("w{number}")));
    let mut lines =
        vec![format!("log {}", VerifierKey::of_ledger(logs::own(&cx.setup.home()?)?.key()))];
    lines.extend(
        names.iter().zip(&witnesses).map(|(name, it)| format!("witness {name} {}", it.key)),
    );
    match names.len() {
        0 => lines.push("quorum none".into()),
        count => lines.extend([
            format!("group most {} {}", count / 2 + 1, names.join(" ")),
            "quorum most".into(),
        ]),
    }
    if cx.json {
        terminal::json(&json!({ "policy": lines.join("\n") + "\n" }));
    } else {
        lines.iter().for_each(|line| terminal::raw(line));
    }
    Ok(Exit::Done)
}

pub(super) async fn checkpoint(cx: &Context) -> Result<Exit> {
    let checkpoint = match &cx.server {
        Some(client) => logs::latest(client).await?.1,
        None => logs::own(&cx.setup.home_with_ledger()?)?.checkpoint()?,
    };
    if cx.json {
        terminal::json(&json!({ "checkpoint": checkpoint }));
    } else {
        checkpoint.lines().for_each(terminal::raw);
    }
    Ok(Exit::Done)
}
