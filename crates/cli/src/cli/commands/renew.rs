//! `archive renew`.

use anyhow::Result;
use openverdict_walrus::{Renewal, blob_id_text};
use serde_json::json;

use crate::{
    cli::{args::Renew, context::Context, exit::Exit, ids, terminal},
    home,
};

pub(super) async fn run(cx: &Context, args: Renew) -> Result<Exit> {
    let (home, config) = (cx.setup.home_with_ledger()?, cx.setup.config()?);
    let walrus = home::walrus(&home.folder, &config)?;
    let only: Option<Vec<_>> = match &args.claim_id {
        Some(name) => {
            let excerpt = home.stores.ledger.excerpt(ids::find(&home, name).await?).await?;
            Some(excerpt.quilts().iter().map(|quilt| quilt.blob_id).collect())
        }
        None => None,
    };
    let epochs = args.epochs.or(config.walrus.map(|walrus| walrus.epochs)).map_or(1, Into::into);
    let renewals = walrus.renew(&*home.stores.archive, epochs, only.as_deref()).await?;
    if cx.json {
        let row = |Renewal { blob_id, outcome }: &Renewal| json!({ "blobId": blob_id_text(*blob_id), "endEpoch": outcome.as_ref().ok(), "error": outcome.as_ref().err() });
        terminal::json(&json!({ "quilts": renewals.iter().map(row).collect::<Vec<_>>() }));
    } else if renewals.is_empty() {
        say!("This data folder has written no such quilt.");
    } else {
        for Renewal { blob_id, outcome } in &renewals {
            match outcome {
                Ok(end) => say!("{}  kept until epoch {end}", blob_id_text(*blob_id)),
                Err(cause) => say!(Bad: "{}  not renewed: {cause}", blob_id_text(*blob_id)),
            }
        }
    }
    Ok(if renewals.iter().all(|it| it.outcome.is_ok()) { Exit::Done } else { Exit::Failed })
}
