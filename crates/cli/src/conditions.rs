//! What makes an earlier result fit to use again.

use anyhow::Result;
use openverdict_protocol::{
    Hash, PublicKey, canonical,
    juror::{Manifest, Role},
};
use openverdict_sources::Sources;
use serde::Serialize;

use crate::court::Court;

/// Everything that a result depends on, beside its claim.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Conditions {
    pub(crate) release: &'static str,
    pub(crate) models: Vec<String>,
    /// Of the models' hosts, settings, weights and prompts, and of the staked seats.
    jury_hash: Hash,
    pub(crate) search: String,
    /// Of the documents, or else of where the web is searched and what may be fetched.
    sources_hash: Hash,
    pub(crate) min_sites: u8,
    ledger_key: PublicKey,
}

impl Conditions {
    pub(crate) async fn of(court: &Court, sources: &dyn Sources, min_sites: u8) -> Result<Self> {
        let mut pins = court.jury.pins();
        pins.sort_by_cached_key(canonical::to_string);
        let mut models: Vec<_> = pins.iter().map(|pin| pin.id.clone()).collect();
        models.sort();
        let manifest = |pin| Manifest::standard(PublicKey([0; 32]), Role::Investigator, pin);
        let manifests: Vec<_> = pins.into_iter().map(manifest).collect();
        let registry = court.home.stores.ledger.registry().await?;
        let staked: Vec<_> = (registry.iter().flat_map(|registry| &registry.roster))
            .filter(|agent| agent.stake.is_some())
            .map(|agent| agent.profile.manifest_hash)
            .collect();
        let web = || canonical::hash(&(&court.config.search.base_url, &court.config.crawler.allow));
        Ok(Self {
            release: env!("CARGO_PKG_VERSION"),
            models,
            jury_hash: canonical::hash(&(manifests, staked)),
            search: sources.provider().into(),
            sources_hash: sources.snapshot().await?.map_or_else(web, |snapshot| snapshot.digest()),
            min_sites,
            ledger_key: court.home.ledger_key(),
        })
    }

    /// A name for the file or folder of the results that were got under them.
    pub(crate) fn name(&self) -> String {
        hex::encode(&canonical::hash(self).0[..16])
    }
}
