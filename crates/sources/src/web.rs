//! Search services on the web. Each only finds pages: the crawler opens them.

mod api;
mod firecrawl;
mod pace;
mod searxng;
mod wikipedia;

use std::collections::HashSet;

use openverdict_protocol::web::{normal_url, start_char};
use url::Url;

pub use firecrawl::Firecrawl;
pub use searxng::Searxng;
pub use wikipedia::Wikipedia;

use crate::Hit;
use crate::page::one_line;
use crate::sites::spread;

/// Turns a service's results into hits: web pages only, each once, cleaned, spread over sites.
fn tidy(results: impl IntoIterator<Item = Hit>, limit: usize) -> Vec<Hit> {
    let mut seen = HashSet::new();
    let hits = results.into_iter().filter_map(|hit| {
        let mut url = Url::parse(&hit.url).ok()?;
        if !matches!(url.scheme(), "http" | "https") || !seen.insert(normal_url(&hit.url)?) {
            return None;
        }
        if start_char(&hit.url).is_none() {
            url.set_fragment(None);
        }
        Some(Hit {
            title: one_line(if hit.title.trim().is_empty() { url.as_str() } else { &hit.title }),
            url: url.into(),
            snippet: one_line(&hit.snippet),
            published_at: hit.published_at.map(|it| one_line(&it)).filter(|it| !it.is_empty()),
            headings: hit.headings,
        })
    });
    spread(hits.collect(), limit, |hit| hit.url.clone())
}
