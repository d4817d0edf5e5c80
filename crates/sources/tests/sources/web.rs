use std::{num::NonZeroUsize, time::Duration};

use openverdict_sources::{Crawler, Error, Firecrawl, Hit, Searxng, Sources, Wikipedia};
use serde_json::{Value, json};

use crate::folder::urls;
use crate::server::{Server, loopback_crawler, page, response};

#[tokio::test]
async fn firecrawl_results_become_clean_distinct_web_hits() {
    let server = Server::start(|_| {
        ok(json!({"success": true, "data": {"web": [
            {"url": "https://a.example/x#top", "title": "A\n\u{1b}title", "description": "é".repeat(400)},
            {"url": "https://a.example/x/", "title": "Again"},
            {"url": "javascript:void(0)"},
            {"url": "https://b.example/", "title": null},
        ]}}))
    })
    .await;
    let firecrawl = Firecrawl::new(&server.url("/"), Some(KEY), loopback_crawler()).unwrap();
    let hits = firecrawl.search("bridge toll", 5).await.unwrap();
    let expected = [
        hit("A title", "https://a.example/x", &"é".repeat(300)),
        hit("https://b.example/", "https://b.example/", ""),
    ];
    assert_eq!(hits, expected);
    let request = &server.requests()[0];
    assert!(request.starts_with("POST /v2/search ") && request.contains(&format!("Bearer {KEY}")));
    assert!(request.contains(r#""query":"bridge toll""#));
}

#[tokio::test]
async fn a_key_reaches_no_error_no_debug_output_and_no_page() {
    for status in [200, 302, 401] {
        let echo = json!({"success": false, "data": KEY, "error": KEY}).to_string();
        let server = Server::start(move |_| response(status, "Location: /moved\r\n", &echo)).await;
        let firecrawl = Firecrawl::new(&server.url(""), Some(KEY), loopback_crawler()).unwrap();
        let error = firecrawl.search("bridge", 5).await.unwrap_err();
        assert!(!format!("{error} {error:?} {firecrawl:?}").contains(KEY), "{error}");
        let _ = firecrawl.open(&server.url("/page")).await;
        let requests = server.requests();
        assert!(requests.len() > 1 && requests[1..].iter().all(|it| !it.contains(KEY)));
    }
}

#[tokio::test]
async fn searxng_may_be_private_while_its_results_may_not() {
    let server = Server::start(|_| {
        ok(json!({"results": [
            {"url": "https://a.example/", "title": "A", "content": "Tolls", "publishedDate": "2020-01-02"},
        ]}))
    })
    .await;
    let searxng = Searxng::new(&server.url("/searx"), Crawler::new(&[]).unwrap()).unwrap();
    let expected =
        Hit { published_at: Some("2020-01-02".into()), ..hit("A", "https://a.example/", "Tolls") };
    assert_eq!(searxng.search("!!g toll <3", 5).await.unwrap(), [expected]);
    assert!(server.requests()[0].starts_with("GET /searx/search?q=g+toll+3&format=json "));
    assert!(matches!(searxng.open(&server.url("/")).await, Err(Error::Refused(_))));
}

#[tokio::test]
async fn searxng_failures_are_not_empty_results() {
    let silent = json!({"results": [], "unresponsive_engines": [["one", "timeout"]]});
    for (reply, message) in [
        (response(403, "", ""), "search.formats"),
        (ok(silent), "engines did not answer"),
        (page("<p>Sign in"), "did not answer with search results"),
    ] {
        let server = Server::start(move |_| reply.clone()).await;
        let base = format!("http://me:{KEY}@{}", server.address);
        let searxng = Searxng::new(&base, loopback_crawler()).unwrap();
        let error = searxng.search("toll", 5).await.unwrap_err().to_string();
        assert!(
            error.contains(message) && !format!("{error} {searxng:?}").contains(KEY),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_query_with_no_hits_is_no_outage_though_one_engine_is_down() {
    let server = Server::start(|target| {
        let results = if target.contains("zzz") {
            json!([])
        } else {
            json!([{ "url": "https://a.example/" }])
        };
        ok(json!({ "results": results, "unresponsive_engines": [["one", "timeout"]] }))
    })
    .await;
    assert_eq!(
        Searxng::new(&server.url(""), loopback_crawler()).unwrap().search("zzz", 5).await.unwrap(),
        []
    );
}

/// Set `SEARXNG_URL` to an instance that finds something for "bridge".
#[tokio::test]
#[ignore = "needs a running SearXNG"]
async fn a_real_searxng_gives_hits() {
    let base = std::env::var("SEARXNG_URL").unwrap();
    let hits = Searxng::new(&base, Crawler::new(&[]).unwrap()).unwrap().search("bridge", 5).await;
    let hits = hits.unwrap();
    assert!(hits.iter().any(|hit| !hit.snippet.is_empty()), "{hits:?}");
}

#[tokio::test]
async fn wikipedia_gives_articles_and_the_pages_cited_for_the_matching_statement() {
    let server = Server::start(|target| match target {
        "/wiki/Osk_Bridge%3F" => page(ARTICLE),
        _ if target.contains("srsearch=bridge+OR+toll+OR+abolished&") => {
            titles(&["Osk Bridge?", "Gone"])
        }
        _ if target.starts_with("/w/api.php?action=query&list=search&") => titles(&[]),
        _ => response(404, "", ""),
    })
    .await;
    let wikipedia = Wikipedia::new(&server.url(""), loopback_crawler()).unwrap();
    let hits = wikipedia.search("Bridge: -toll \"abolished\"", 2).await.unwrap();
    let expected = [
        hit("Osk Bridge?", &server.url("/wiki/Osk_Bridge%3F"), "The bridge toll was abolished."),
        hit(
            "Free at last",
            "http://news.example/free",
            "Cited by Wikipedia: Free at last. Gazette.",
        ),
    ];
    assert_eq!(hits, expected);
    let found = urls(&wikipedia, "bridge toll abolished").await;
    assert_eq!(found[1..], ["http://news.example/free", "https://stone.example/"]);
    assert!(wikipedia.open(&hits[0].url).await.unwrap().document.text.contains(&hits[0].snippet));
}

#[tokio::test]
async fn a_contact_reaches_the_search_and_the_pages() {
    let server = Server::start(|_| titles(&[])).await;
    let crawler = loopback_crawler().with_contact(Some("desk@example.org")).unwrap();
    let wikipedia = Wikipedia::new(&server.url(""), crawler).unwrap();
    wikipedia.probe().await.unwrap();
    let _ = wikipedia.open(&server.url("/wiki/A")).await;
    assert_eq!(
        server.requests().iter().filter(|it| it.contains("bot; desk@example.org)")).count(),
        2
    );
    assert!(loopback_crawler().with_contact(Some("me@example.org\r\nX: y")).is_err());
}

#[tokio::test]
async fn firecrawls_probe_spends_no_credit_and_finds_an_empty_account() {
    for (credits, is_clear) in [(3, true), (0, false)] {
        let server =
            Server::start(move |_| ok(json!({ "data": { "remainingCredits": credits } }))).await;
        let probed =
            Firecrawl::new(&server.url(""), Some(KEY), loopback_crawler()).unwrap().probe().await;
        assert_eq!(probed.is_ok(), is_clear);
        assert!(
            matches!(&server.requests()[..], [only] if only.starts_with("GET /v2/team/credit-usage "))
        );
    }
}

#[tokio::test]
async fn only_trouble_that_passes_is_an_outage() {
    for (status, passes) in [(429, true), (500, true), (402, false), (401, false)] {
        let server = Server::start(move |_| response(status, "", "")).await;
        let firecrawl = Firecrawl::new(&server.url(""), None, loopback_crawler()).unwrap();
        assert_eq!(matches!(firecrawl.search("toll", 5).await, Err(Error::Outage { .. })), passes);
    }
}

/// Whether a search that is given `seconds` of simulated time gets as far as the server.
async fn is_sent_within(seconds: u64, searxng: &Searxng, server: &Server) -> bool {
    let (before, mut search) = (server.requests().len(), searxng.search("toll", 5));
    let _ = futures::poll!(&mut search);
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
    let _ = tokio::time::timeout(Duration::from_secs(2), search).await;
    server.requests().len() > before
}

#[tokio::test]
async fn calls_keep_to_the_limit_and_to_a_wait_that_the_service_names() {
    for (reply, limit) in [
        (response(429, "Retry-After: 60\r\n", ""), None),
        (ok(json!({ "results": [] })), NonZeroUsize::new(1)),
    ] {
        let server = Server::start(move |_| reply.clone()).await;
        let searxng = Searxng::new(&server.url(""), loopback_crawler()).unwrap().with_limit(limit);
        let _ = searxng.search("toll", 5).await;
        assert!(!is_sent_within(10, &searxng, &server).await);
        assert!(is_sent_within(55, &searxng, &server).await);
    }
}

#[tokio::test]
async fn offline_wikipedia_fails_and_names_the_cure() {
    // Bound but not listening, so a connection is refused.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let base = format!("http://{}", socket.local_addr().unwrap());
    let error = Wikipedia::new(&base, loopback_crawler()).unwrap().search("bridge", 5).await;
    assert!(error.unwrap_err().to_string().contains("--corpus"));
}

fn ok(body: Value) -> Vec<u8> {
    response(200, "Content-Type: application/json\r\n", body.to_string())
}

fn titles(titles: &[&str]) -> Vec<u8> {
    ok(
        json!({"query": {"search": titles.iter().map(|it| json!({"title": it})).collect::<Vec<_>>()}}),
    )
}

fn hit(title: &str, url: &str, snippet: &str) -> Hit {
    Hit {
        title: title.into(),
        url: url.into(),
        snippet: snippet.into(),
        published_at: None,
        headings: Vec::new(),
    }
}

const KEY: &str = "fc-not-a-real-key";
const ARTICLE: &str = "<p>The bridge is of stone.<sup class=reference><a href=#n1>[1]</a></sup> \
    The bridge <a href=/wiki/Toll>toll</a> was abolished.<sup class=reference><a href=#n2>[2]</a></sup>\
    <sup class=reference><a href=./Osk#n3>[3]</a></sup><ol class=references>\
    <li id=n1><a class=external href=https://stone.example/>Masonry</a>\
    <li id=n2><a class=external href=https://www.wikidata.org/wiki/Q1>Item</a>\
    <li id=n3><span class=mw-cite-backlink><a href=#r3>^</a></span><style>i{top:0}</style>\
    <a class='external text' href=//news.example/free>Free at last</a>. Gazette.</ol>";
