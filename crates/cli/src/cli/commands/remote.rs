//! The commands that go to a server: `submit`, `watch`, `check`, `list`, `propose --on`, `challenge`
//! and `cancel`. Keys stay here.

use std::{path::Path, time::Duration};

use anyhow::Result;
use openverdict_client::Client;
use openverdict_engine::Party;
use openverdict_protocol::{Id, time};
use serde_json::json;

use crate::{
    cli::{
        args::{Appeal, Cancel, Challenge, Check, Rehear, Rehearing, Settle, Submit, Trust, Watch},
        context::Context,
        exit::Exit,
        remote::{Server, Submitted, claim_url, find, named, stores},
        show::board,
        terminal,
    },
    input,
    intent::Intent,
};

pub(crate) async fn submit(cx: &Context, args: Submit) -> Result<Exit> {
    let (client, submission) = (named(cx, "submit")?, args.background.submission(&args.claim)?);
    let out = args.receipt.as_deref();
    // Asking again with the same key gives the same receipt.
    if let Some(out) = out.filter(|out| super::receipt::read(out).is_err()) {
        input::check(out)?;
    }
    let server = Server::connect(cx, client, &args.trust.keys).await?;
    let Submitted { id, receipt, receipt_file } = server
        .submit(cx, &submission, args.timing, args.background.deadline, args.idempotency_key, out)
        .await?;
    let receipt_file = receipt_file.map(|path| path.display().to_string());
    if cx.json {
        terminal::json(&json!({
            "claimId": id,
            "ledgerKey": server.key(),
            "receipt": receipt,
            "receiptFile": receipt_file,
        }));
        return Ok(Exit::Done);
    }
    let due = time::iso(receipt.promise.on_ledger_by_ms);
    say!(Heading: "Accepted, with a promise to put it on the ledger by {due}");
    terminal::raw(&format!("Claim       {id}"));
    terminal::raw(&format!("Ledger key  {}", server.key()));
    receipt_file.iter().for_each(|path| terminal::raw(&format!("Receipt     {path}")));
    say!(Faint: "Follow it with: openverdict watch CLAIM_ID");
    Ok(Exit::Done)
}

pub(crate) async fn check(cx: &Context, client: &Client, args: Check) -> Result<Exit> {
    if !args.trial.is_default() {
        return Err(bad_input!("a server chooses its own --corpus, --min-sites and budgets"));
    }
    let submission = args.background.submission(&args.claim)?;
    args.out.as_deref().map(input::check).transpose()?;
    let server = Server::connect(cx, client, &args.trust.keys).await?;
    let request = (
        "check",
        client.origin().await?.key(),
        &submission,
        args.timing.not_before,
        args.timing.evidence_cutoff,
        args.background.deadline,
    );
    // A client needs no folder that it can write to.
    let mut intent = Intent::of(&cx.setup.home_path, &request).unwrap_or_default();
    let key = intent.begun().unwrap_or_else(crate::cli::remote::new_key);
    intent.note(&key)?;
    let id = server
        .submit(cx, &submission, args.timing, args.background.deadline, Some(key), None)
        .await?
        .id;
    let exit = server.watch(cx, id, &args.trust, None, args.out.as_deref()).await?;
    intent.finish()?;
    Ok(exit)
}

pub(crate) async fn watch(cx: &Context, args: Watch) -> Result<Exit> {
    args.out.as_deref().map(input::check).transpose()?;
    let (client, name) = match claim_url(&args.claim) {
        Some((client, id)) => (client, id.to_string()),
        None if input::is_url(&args.claim) => {
            return Err(bad_input!("a claim's URL ends in /claims/ and its whole id"));
        }
        None => (named(cx, "watch")?.clone(), args.claim),
    };
    let server = Server::connect(cx, &client, &args.trust.keys).await?;
    let limit = args.limit_ms.map(Duration::from_millis);
    server.watch(cx, find(&client, &name).await?, &args.trust, limit, args.out.as_deref()).await
}

pub(crate) async fn list(cx: &Context, client: &Client, limit: u32) -> Result<Exit> {
    let claims = client.claims(limit as usize).await?;
    let rows = claims.into_iter().map(|claim| board::Row {
        claim_id: claim.claim_id,
        opened_at: time::iso(claim.opened_at_ms),
        result: claim.status.result(),
        state: claim.status,
        truth_score_bps: claim.result.and_then(|scored| scored.truth_score_bps),
        attempts: claim.attempt.into(),
        statement: claim.statement,
    });
    board::emit(cx.json, &rows.collect::<Vec<_>>(), client.url());
    Ok(Exit::Done)
}

pub(crate) async fn propose(
    cx: &Context,
    client: &Client,
    name: &str,
    account: &str,
    outcome: &str,
) -> Result<Exit> {
    let (server, id) = (Server::connect(cx, client, &[]).await?, find(client, name).await?);
    let options = server.summary(cx, id, &Trust::default(), None).await?.options;
    let outcome = super::optimistic::outcome_named(outcome, &options)?;
    stores(cx).await?.party(account).propose(id, outcome).await?;
    show_open(cx, &server, id).await
}

pub(crate) async fn challenge(cx: &Context, client: &Client, args: Challenge) -> Result<Exit> {
    let Challenge { claim_id, rehearing, out, .. } = &args;
    let objection = args.objection()?;
    let paying = async |party: Party<'_>, id| party.challenge(id, objection).await;
    call_jury(cx, client, (claim_id, &args.account.name), rehearing, out.as_deref(), paying).await
}

pub(crate) async fn appeal(cx: &Context, client: &Client, args: Appeal) -> Result<Exit> {
    let Challenge { claim_id, account, rehearing, out, .. } = &args.challenge;
    let objection = args.challenge.objection()?;
    let paying = async |party: Party<'_>, id| party.appeal(id, args.bond, objection).await;
    call_jury(cx, client, (claim_id, &account.name), rehearing, out.as_deref(), paying).await
}

pub(crate) async fn rehear(cx: &Context, client: &Client, args: Rehear) -> Result<Exit> {
    let Settle { claim_id, rehearing, out } = &args.claim;
    let paying = async |party: Party<'_>, id| party.rehear(id).await;
    call_jury(cx, client, (claim_id, &args.account.name), rehearing, out.as_deref(), paying).await
}

/// Pays for a jury on the claim `name` from `account`, and follows it.
async fn call_jury(
    cx: &Context,
    client: &Client,
    (name, account): (&str, &str),
    rehearing: &Rehearing,
    out: Option<&Path>,
    pay: impl AsyncFnOnce(Party<'_>, Id) -> Result<(), openverdict_engine::Error>,
) -> Result<Exit> {
    if !rehearing.corpus.is_empty() {
        return Err(bad_input!("a server chooses its own --corpus"));
    }
    out.map(input::check).transpose()?;
    let (server, id) = (Server::connect(cx, client, &[]).await?, find(client, name).await?);
    pay(stores(cx).await?.party(account), id).await?;
    server.watch(cx, id, &Trust::default(), None, out).await
}

pub(crate) async fn cancel(cx: &Context, client: &Client, args: Cancel) -> Result<Exit> {
    let (server, id) =
        (Server::connect(cx, client, &[]).await?, find(client, &args.claim_id).await?);
    stores(cx).await?.party(&args.account.name).cancel(id).await?;
    show_open(cx, &server, id).await
}

/// The command did what it was asked, though there is no certificate.
async fn show_open(cx: &Context, server: &Server, id: Id) -> Result<Exit> {
    cx.emit(&server.summary(cx, id, &Trust::default(), None).await?);
    Ok(Exit::Done)
}
