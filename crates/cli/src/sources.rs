//! From the configuration and `--corpus` to what jurors search.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;
use openverdict_engine::DataFolder;
use openverdict_sources::{
    Corpus, Crawler, Error, Firecrawl, Searxng, Snapshot, Sources, Wikipedia,
};

use crate::{
    config::{self, Config, Provider},
    home::Home,
    progress::Reporter,
};

const SNAPSHOTS: &str = "snapshots";
const FIRECRAWL_KEY_VARIABLE: &str = "FIRECRAWL_API_KEY";
const MAX_WARNINGS: usize = 20;

pub(crate) fn crawler(config: &Config) -> Result<Crawler> {
    let contact = config.search.contact.as_deref();
    Crawler::new(&config.crawler.allow)
        .and_then(|it| it.https_only(config.crawler.https_only).with_contact(contact))
        .map_err(explain)
}

pub(crate) fn web(config: &Config) -> Result<Arc<dyn Sources>> {
    let (search, crawler) = (&config.search, crawler(config)?);
    let (base_url, limit) = (search.base_url.as_deref(), search.calls_per_minute);
    Ok(match (search.provider, search.api_key_env.as_deref()) {
        (Provider::Firecrawl, variable) => {
            // An instance of one's own may need no key.
            let variable = variable.or(base_url.is_none().then_some(FIRECRAWL_KEY_VARIABLE));
            let key = variable.map(|name| config::api_key(name, "Firecrawl")).transpose()?;
            let base_url = base_url.unwrap_or(Firecrawl::BASE_URL);
            Arc::new(
                Firecrawl::new(base_url, key.as_deref(), crawler)
                    .map_err(explain)?
                    .with_limit(limit),
            )
        }
        (_, Some(_)) => {
            return Err(bad_input!("in [search], only provider = \"firecrawl\" takes api_key_env"));
        }
        (Provider::Searxng, None) => {
            let missing = || bad_input!("in [search], provider = \"searxng\" needs a base_url");
            Arc::new(
                Searxng::new(base_url.ok_or_else(missing)?, crawler)
                    .map_err(explain)?
                    .with_limit(limit),
            )
        }
        (Provider::Wikipedia, None) => {
            let base_url = base_url.unwrap_or(Wikipedia::BASE_URL);
            Arc::new(Wikipedia::new(base_url, crawler).map_err(explain)?.with_limit(limit))
        }
    })
}

/// The crawler is for the pages that `--url` puts in evidence.
pub(crate) fn corpus(
    config: &Config,
    paths: &[PathBuf],
    folder: &DataFolder,
    reporter: &Reporter,
) -> Result<Corpus> {
    let corpus = Corpus::new(paths, &folder.path.join(SNAPSHOTS)).with_crawler(crawler(config)?);
    let reporter = reporter.clone();
    Ok(corpus.with_observer(move |warning| reporter.warn(warning)))
}

/// Drops the snapshots whose claims have all ended.
pub(crate) fn prune(home: &Home) {
    Corpus::prune_all(&home.folder.path.join(SNAPSHOTS), &|root| {
        home.stores.queue.needs_snapshot(root)
    });
}

/// Names what cannot be read, and refuses documents from which no juror could quote `min_sites` sites.
pub(crate) fn scan(corpus: &Corpus, min_sites: u8, reporter: &Reporter) -> Result<Snapshot> {
    let snapshot = corpus.scan().map_err(explain)?;
    let warnings = snapshot.warnings();
    let (shown, more) = warnings.split_at(warnings.len().min(MAX_WARNINGS));
    shown.iter().for_each(|warning| reporter.warn(warning));
    if !more.is_empty() {
        reporter.warn(&format!("and {} more like these", more.len()));
    }
    require_sites(&snapshot, min_sites)?;
    Ok(snapshot)
}

pub(crate) fn require_sites(snapshot: &Snapshot, min_sites: u8) -> Result<()> {
    let sites = snapshot.sites(min_sites.into());
    if sites < min_sites.into() {
        return Err(bad_input!(
            "the corpus has {}, and a YES or NO must quote {min_sites}. Add documents from \
             elsewhere (each top-level entry of a folder is a site), or pass --min-sites {sites}",
            crate::text::count(sites, "site")
        ));
    }
    Ok(())
}

pub(crate) fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Index { .. } | Error::Outage { .. } | Error::Unavailable(_) => error.into(),
        _ => bad_input!("{error}"),
    }
}
