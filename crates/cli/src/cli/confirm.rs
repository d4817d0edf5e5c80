//! A case from Sui, as a node and a Walrus aggregator of the reader's choice have it.

use anyhow::Result;
use openverdict_audit::{Case, Report};
use openverdict_ledger::{Error, Ledger};
use openverdict_protocol::{Id, rules::Refusal};
use openverdict_record::{Export, export};
use openverdict_sui::{Endpoints, SuiLedger};
use openverdict_walrus::{Aggregator, blob_id_text};

use crate::{
    audit,
    cli::{args::Trust, context::Context, ids},
    summary::Coin,
};

/// Has a node confirm the case's entries.
pub(crate) async fn entries(cx: &Context, trust: &Trust, report: &mut Report) -> Result<()> {
    let Some(case) = report.case.as_ref().filter(|case| !case.origin.capabilities().has_log) else {
        return Ok(());
    };
    let (court, id) = (case.origin.id(), case.verification.id);
    if let Some(endpoints) = node(cx, trust, court)? {
        let read = async { SuiLedger::reader(endpoints, court).await?.excerpt(id).await };
        let excerpt = read.await.map_err(|error| cause(&error));
        report.confirm(excerpt.as_ref().map_err(String::as_str));
    }
    Ok(())
}

pub(crate) async fn coin(cx: &Context, trust: &Trust, case: &Case) -> Result<Coin> {
    let court = case.origin.id();
    if case.origin.capabilities().has_faucet {
        return Ok(Coin::Sui);
    } else if let Some(endpoints) = node(cx, trust, court)?
        && let Ok(ledger) = SuiLedger::reader(endpoints, court).await
    {
        return Ok(Coin::on(&ledger, case.verification.id).await);
    }
    Ok(Coin::Unknown)
}

/// The one that is named, or that of the folder's own court.
fn node(cx: &Context, trust: &Trust, court: Id) -> Result<Option<Endpoints>> {
    Ok(match trust.endpoints() {
        Some(named) => Some(named),
        None => cx
            .setup
            .config()?
            .sui
            .filter(|sui| sui.court == court)
            .map(|sui| sui.endpoints())
            .transpose()?,
    })
}

/// Audits the claim `name` from the networks alone.
pub(crate) async fn claim(
    name: &str,
    trust: &Trust,
    endpoints: Endpoints,
    walrus: &str,
) -> Result<Report> {
    let [court] = trust.keys[..] else {
        return Err(bad_input!(
            "name the claim's court with one --trust; its operator's `openverdict key` prints it"
        ));
    };
    let gather = async {
        let ledger = SuiLedger::reader(endpoints, Id(court.0)).await?;
        let id = ids::find_on(&ledger, name, &format!("the court {court}")).await?;
        let aggregator = Aggregator::new(walrus, ledger.excerpt(id).await?.quilts());
        let Export { case_file, excerpt, fault: lack } = export(&ledger, &aggregator, id).await?;
        let gone: Vec<_> = aggregator.gone().iter().map(|it| blob_id_text(it.blob_id)).collect();
        let lack = lack.map(|lack| match &gone[..] {
            [] => lack.to_string(),
            gone => format!(
                "these quilts have expired or are missing: {}. The operator's `openverdict archive renew` brings them back",
                gone.join(", ")
            ),
        });
        anyhow::Ok((case_file, lack, excerpt))
    };
    let (case_file, lack, excerpt) = match gather.await {
        Ok(gathered) => gathered,
        Err(error) => return unavailable(&error).map(Report::unavailable).ok_or(error),
    };
    let mut report = audit::bytes(name, case_file, vec![court]).await?;
    report.confirm(Ok(&excerpt));
    report.note_walrus(lack.as_deref());
    Ok(report)
}

/// What could not be read, if `error` says nothing against the claim.
fn unavailable(error: &anyhow::Error) -> Option<String> {
    use {openverdict_archive::Error as Archive, openverdict_record::Error as Record};

    match (error.downcast_ref(), error.downcast_ref()) {
        // What does not replay is the node's fault, since the package took only what does.
        (Some(Error::Unavailable(cause) | Error::Damaged(cause)), _)
        | (_, Some(Record::Ledger(Error::Unavailable(cause) | Error::Damaged(cause))))
        | (_, Some(Record::Archive(Archive::Unavailable(cause)))) => Some(cause.clone()),
        _ => None,
    }
}

fn cause(error: &Error) -> String {
    match error {
        Error::Refused(Refusal::UnknownClaim) => {
            "the node has no such claim: it lags, or the case was made up".into()
        }
        other => other.to_string(),
    }
}
