//! What a draft is checked against, which is never the draft.

use std::sync::Arc;

use anyhow::Result;
use openverdict_review::{Likeness, OwnText, bundle, source_name};
use openverdict_sources::Sources;

use super::Draft;
use crate::{CheckOptions, Court, sources, text::count};

const MAX_WARNINGS: usize = 20;

pub(super) struct Evidence {
    pub(super) sources: Arc<dyn Sources>,
    /// What they are, for a reader.
    pub(super) words: String,
    pub(super) warnings: Vec<String>,
}

impl Evidence {
    pub(super) async fn gather(
        court: &Court,
        draft: &Draft,
        options: &CheckOptions,
    ) -> Result<Self> {
        if options.corpus.is_empty() {
            let sources = court.web().await?;
            let words = format!("the web, through {}", sources.provider());
            return Ok(Self { sources, words, warnings: Vec::new() });
        }
        let whole = court.scan(court.corpus(&options.corpus)?, 1).await?;
        let own = OwnText::new(&draft.name, &draft.review);
        let sort = move || {
            let (mut warnings, mut only) = (Vec::new(), String::new());
            let rest = whole.without(|url, title, text| {
                let name = source_name(url);
                let likeness = own.likeness(&name, title, text);
                match likeness {
                    Likeness::Copy => warnings.push(format!("{name} is this draft, or a version of it, so it was not used as a source")),
                    Likeness::Similar => warnings.push(format!(
                        "{name} has most of the draft's words, and was used as a source. If it is a version of the draft, or only repeats it, move it away and review again"
                    )),
                    Likeness::Report | Likeness::Other => {}
                }
                let is_left_out = matches!(likeness, Likeness::Copy | Likeness::Report);
                if !is_left_out {
                    only = name;
                }
                is_left_out
            });
            (rest, warnings, only)
        };
        let (rest, mut warnings, only) = tokio::task::spawn_blocking(sort).await?;
        let snapshot = rest.map_err(sources::explain)?.ok_or_else(|| {
            bad_input!(
                "the sources hold nothing but the draft itself, which is never its own evidence"
            )
        })?;
        sources::require_sites(&snapshot, options.sites())?;
        warnings.iter().take(MAX_WARNINGS).for_each(|warning| court.reporter.warn(warning));
        let unread = snapshot.unread().filter(|it| !it.url.ends_with(bundle::EXTENSION));
        warnings.extend(
            unread.map(|it| format!("{} was not read whole: {}", source_name(&it.url), it.reason)),
        );
        if let more @ 1.. = warnings.len().saturating_sub(MAX_WARNINGS) {
            warnings.truncate(MAX_WARNINGS);
            warnings.push(format!("The same goes for {}", count(more, "more file")));
        }
        let words =
            if snapshot.documents() == 1 { only } else { count(snapshot.documents(), "document") };
        Ok(Self { sources: Arc::new(snapshot), words, warnings })
    }
}
