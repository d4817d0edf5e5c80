//! The search that needs no key: Wikipedia's articles, and the outside pages that they cite.

use std::{collections::HashMap, num::NonZeroUsize};

use async_trait::async_trait;
use futures::future::join_all;
use openverdict_protocol::web::site;
use reqwest::Method;
use scraper::{ElementRef, Html, Selector};
use serde::Deserialize;
use url::Url;

use super::api::Api;
use crate::{
    Crawler, Error, Hit, Page, Sources,
    page::blocking,
    search::{ranking, view::View},
};

/// Searches Wikipedia. Articles alternate with pages they cite, so that results span two sites.
#[derive(Debug)]
pub struct Wikipedia {
    api: Api,
    crawler: Crawler,
}

impl Wikipedia {
    /// The English Wikipedia.
    pub const BASE_URL: &str = "https://en.wikipedia.org";

    /// `base_url` serves `/w/api.php` and `/wiki/`. Articles are read through `crawler`.
    pub fn new(base_url: &str, crawler: Crawler) -> Result<Self, Error> {
        let limit = if crawler.has_contact { IDENTIFIED_LIMIT } else { ANONYMOUS_LIMIT };
        let mut api = Api::new("Wikipedia", base_url, &crawler, limit)?;
        // Another wiki has limits of its own, or none.
        let is_wikimedia = api.base.domain().is_some_and(|it| it.ends_with(".wikipedia.org"));
        api.limit(NonZeroUsize::new(limit).filter(|_| is_wikimedia));
        Ok(Self { api, crawler })
    }

    /// Keeps to so many calls a minute, in place of its own choice.
    pub fn with_limit(mut self, per_minute: Option<NonZeroUsize>) -> Self {
        self.api.limit(per_minute);
        self
    }

    async fn titles(&self, search: &str) -> Result<Vec<String>, Error> {
        let request = self.api.request(Method::GET, "w/api.php").query(&[
            ("action", "query"),
            ("list", "search"),
            ("srsearch", search),
            ("srlimit", &ARTICLES.to_string()),
            ("format", "json"),
        ]);
        let reply: Reply = self.api.call(request, advice).await?;
        Ok(reply.query.search.into_iter().take(ARTICLES).map(|found| found.title).collect())
    }

    async fn article(&self, title: String) -> Result<(String, Page), Error> {
        let path = format!("wiki/{}", title.replace(' ', "_"));
        Ok((title, self.crawler.fetch(self.api.url(path.split('/')).as_str()).await?))
    }
}

#[async_trait]
impl Sources for Wikipedia {
    fn provider(&self) -> &str {
        "wikipedia"
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>, Error> {
        let words = plain_words(query);
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let mut titles = self.titles(&words.join(" ")).await?;
        // An article must hold every word, which for a false claim often none does.
        if titles.is_empty() && words.len() > 1 {
            titles = self.titles(&words.join(" OR ")).await?;
        }
        let (mut articles, mut failure) = (Vec::new(), None);
        for outcome in join_all(titles.into_iter().map(|title| self.article(title))).await {
            match outcome {
                Ok(article) => articles.push(article),
                // Without it, every seat would be given a thinner result.
                Err(cause) if cause.may_pass() => return Err(self.api.explain(cause, advice)),
                Err(cause) => failure = Some(cause),
            }
        }
        if let Some(cause) = failure.filter(|_| articles.is_empty()) {
            return Err(self.api.explain(cause, advice));
        }
        let query = query.to_owned();
        let unranked = |_| Error::Unavailable("cannot rank Wikipedia's articles".into());
        let hits = blocking(move || rank(&articles, &query).map_err(unranked)).await?;
        Ok(super::tidy(hits, limit))
    }

    async fn probe(&self) -> Result<(), Error> {
        self.titles("history").await.map(drop)
    }

    async fn open(&self, url: &str) -> Result<Page, Error> {
        self.crawler.fetch(url).await
    }
}

/// Ranks articles by their best passage, and cited pages by the statement they are cited for.
fn rank(articles: &[(String, Page)], query: &str) -> tantivy::Result<Vec<Hit>> {
    let cited: Vec<_> = articles.iter().flat_map(|(_, page)| citations(page)).collect();
    let article_texts = articles.iter().map(|(title, page)| (&**title, &*page.document.text));
    let cited_texts = cited.iter().map(|it| (&*it.reference, &*it.statements));
    let (terms, ranked) = ranking::rank(&View::of(article_texts.chain(cited_texts))?, query)?;
    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    for found in ranked {
        if let Some((title, page)) = articles.get(found.document) {
            inside.push(Hit {
                title: title.clone(),
                url: found.link(&page.final_url, &page.document.text),
                snippet: page.document.text[found.snippet(&page.document.text, &terms)].to_owned(),
                published_at: None,
                headings: Vec::new(),
            });
        } else {
            let citation = &cited[found.document - articles.len()];
            // The statement is Wikipedia's, and must not pass for the cited page's own words.
            outside.push(Hit {
                title: citation.title.clone(),
                url: citation.url.clone(),
                snippet: format!("Cited by Wikipedia: {}", citation.reference),
                published_at: None,
                headings: Vec::new(),
            });
        }
    }
    let mut outside = outside.into_iter();
    let mut hits = Vec::new();
    for article in inside {
        hits.push(article);
        hits.extend(outside.next());
    }
    hits.extend(outside);
    Ok(hits)
}

/// Lower case and no punctuation, so that nothing reads as an operator.
fn plain_words(query: &str) -> Vec<String> {
    let words = query.split(|it: char| it.is_whitespace() || it.is_ascii_punctuation());
    let mut length = 0;
    let fitting = words.filter(|word| !word.is_empty()).take_while(|word| {
        length += word.chars().count() + " OR ".len();
        length <= MAX_QUERY_CHARS
    });
    fitting.map(str::to_lowercase).collect()
}

fn advice(error: &Error) -> Option<&'static str> {
    match error {
        Error::Unavailable(_) => Some("to work offline, pass documents with --corpus"),
        Error::Status(403 | 429) => Some("it allows more calls with a `contact` in [search]"),
        _ => None,
    }
}

#[derive(Deserialize)]
struct Reply {
    query: Results,
}

#[derive(Deserialize)]
struct Results {
    search: Vec<Found>,
}

#[derive(Deserialize)]
struct Found {
    title: String,
}

const ARTICLES: usize = 3;
const MAX_QUERY_CHARS: usize = 300;
/// Wikimedia's calls a minute, without and with a contact in the User-Agent.
const ANONYMOUS_LIMIT: usize = 10;
const IDENTIFIED_LIMIT: usize = 200;

pub(super) struct Citation {
    pub(super) url: String,
    /// The text of the link.
    pub(super) title: String,
    /// The whole entry in the list of references.
    pub(super) reference: String,
    /// The article's words just before each mark that points to the entry.
    pub(super) statements: String,
}

fn citations(article: &Page) -> Vec<Citation> {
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
