//! The outside pages that a MediaWiki article cites, and what it cites them for.

use std::collections::HashMap;

use openverdict_protocol::web::site;
use scraper::{ElementRef, Html, Selector};
use url::Url;

use crate::Page;

pub(super) struct Citation {
    pub(super) url: String,
    /// The text of the link.
    pub(super) title: String,
    /// The whole entry in the list of references.
    pub(super) reference: String,
    /// The article's words just before each mark that points to the entry.
    pub(super) statements: String,
}

pub(super) fn citations(article: &Page) -> Vec<Citation> {
    let Ok(base) = Url::parse(&article.final_url) else { return Vec::new() };
    // Having been extracted as HTML, the page is known to be within the parser's limits.
    if !article.document.extractor.starts_with("html-") {
        return Vec::new();
    }
    let page = Html::parse_document(&encoding_rs::UTF_8.decode(&article.raw).0);
    let mut statements = statements(&page);
    let (entries, links) = (selector("ol.references > li[id]"), selector("a.external[href]"));
    let cited = page.select(&entries).take(MAX_ENTRIES).filter_map(|entry| {
        let (link, url) = entry.select(&links).find_map(|link| {
            let url = base.join(link.attr("href")?).ok()?;
            is_outside(&url, &base).then_some((link, url))
        })?;
        Some(Citation {
            url: url.into(),
            title: words(link).collect(),
            reference: words(entry).collect(),
            statements: statements.remove(entry.attr("id")?)?,
        })
    });
    cited.collect()
}

/// By the id of the entry that supports them.
fn statements(page: &Html) -> HashMap<&str, String> {
    let mut statements = HashMap::<_, String>::new();
    for link in page.select(&selector("sup.reference > a[href]")).take(MAX_ENTRIES) {
        let Some((_, id)) = link.attr("href").and_then(|href| href.split_once('#')) else {
            continue;
        };
        let before =
            link.parent().into_iter().flat_map(|mark| mark.prev_siblings()).take(MAX_PIECES);
        let is_mark = |element: ElementRef| element.value().name() == "sup";
        // Several marks in a row share a statement, which reaches back to the marks before them.
        let mut pieces: Vec<String> = before
            .skip_while(|node| ElementRef::wrap(*node).is_some_and(is_mark))
            .take_while(|node| !ElementRef::wrap(*node).is_some_and(is_mark))
            .map(|node| match ElementRef::wrap(node) {
                Some(element) => words(element).collect(),
                None => node.value().as_text().map(|it| it.to_string()).unwrap_or_default(),
            })
            .collect();
        pieces.reverse();
        let statement = statements.entry(id).or_default();
        statement.extend(pieces);
        statement.push_str("\n\n");
    }
    statements
}

/// The element's text without the style sheets and back links that references carry.
fn words(element: ElementRef<'_>) -> impl Iterator<Item = &str> {
    element.descendants().take(MAX_PIECES).filter_map(move |node| {
        let mut holders = node.ancestors().take(4).filter_map(|it| it.value().as_element());
        let unwanted = holders.any(|holder| {
            holder.name() == "style" || holder.classes().any(|it| it == "mw-cite-backlink")
        });
        node.value().as_text().filter(|_| !unwanted).map(|text| &**text)
    })
}

/// Wikimedia's other projects are not an independent second site.
fn is_outside(url: &Url, article: &Url) -> bool {
    let Some(linked) = site(url.as_str()) else { return false };
    let sister = linked.strip_suffix(".org").is_some_and(|name| SISTERS.contains(&name));
    matches!(url.scheme(), "http" | "https") && !sister && Some(linked) != site(article.as_str())
}

fn selector(source: &str) -> Selector {
    Selector::parse(source).expect("the selectors of this module are valid")
}

const MAX_ENTRIES: usize = 2000;
const MAX_PIECES: usize = 200;
const SISTERS: [&str; 6] =
    ["wikipedia", "wikimedia", "wikidata", "wiktionary", "wikiquote", "wikinews"];
