use std::io::Write;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use openverdict_sources::{Crawler, Error, Limits, Proxy};

use crate::addresses::FakeDns;
use crate::server::{Server, loopback_crawler, page, redirect, response};

#[tokio::test]
async fn a_page_keeps_its_bytes_its_text_and_its_redirects() {
    let server = Server::start(|target| match target {
        "/old" => redirect("new"),
        "/new" => redirect("/new/#top"),
        _ => response(200, "Content-Type: text/html; charset=latin1\r\n", b"<p>caf\xE9"),
    })
    .await;
    let page = loopback_crawler().fetch(&server.url("/old")).await.unwrap();
    assert_eq!(page.redirects, [server.url("/old"), server.url("/new")]);
    assert_eq!(page.final_url, server.url("/new"));
    assert_eq!((&page.raw[..], page.document.text.as_str()), (&b"<p>caf\xE9"[..], "café"));
    let replayed =
        openverdict_extract::replay(page.document.extractor, &page.raw, &page.media_type);
    assert_eq!(replayed.unwrap().text, page.document.text);
}

#[tokio::test]
async fn a_forbidden_target_sees_no_connection_directly_or_by_redirect() {
    let target = Server::start(|_| page("secret")).await;
    let port = target.address.port();
    let front =
        Server::start(move |path| redirect(&format!("http://{}:{port}/", &path[1..]))).await;
    let loopback: &[&str] = &["127.0.0.1"];
    let dns = FakeDns::answering(&[loopback; 6]);
    let crawler = Crawler::with_resolver(&["front.test".into()], dns).unwrap();
    for host in ["127.0.0.1", "2130706433", "[::ffff:7f00:1]", "inner.test"] {
        let direct = crawler.fetch(&format!("http://{host}:{port}/")).await;
        assert!(matches!(direct, Err(Error::Refused(_))), "{host}: {direct:?}");
        let url = format!("http://front.test:{}/{host}", front.address.port());
        let redirected = crawler.fetch(&url).await;
        assert!(
            matches!(&redirected, Err(Error::Refused(why)) if why.contains(&url)),
            "{redirected:?}"
        );
    }
    assert_eq!((front.requests().len(), target.requests().len()), (4, 0));
}

#[tokio::test]
async fn a_name_is_resolved_once_for_both_the_check_and_the_connection() {
    let server = Server::start(|_| page("first answer")).await;
    // The second answer is the same server under an address that is not allowed.
    let dns = FakeDns::answering(&[&["127.0.0.1"], &["::ffff:127.0.0.1"]]);
    let crawler = Crawler::with_resolver(&["127.0.0.1".into()], dns.clone()).unwrap();
    let url = format!("http://rebind.test:{}/", server.address.port());
    assert_eq!(crawler.fetch(&url).await.unwrap().document.text, "first answer");
    assert_eq!(dns.0.lock().unwrap().len(), 1);
    assert!(matches!(crawler.fetch(&url).await, Err(Error::Refused(_))));
    assert_eq!(server.requests().len(), 1);
}

/// Runs the test above in a process of its own, the only safe way to set its environment.
#[tokio::test]
async fn proxy_variables_are_ignored() {
    let proxy = Server::start(|_| page("from the proxy")).await;
    let output = tokio::process::Command::new(std::env::current_exe().unwrap())
        .arg("a_name_is_resolved_once")
        .envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, proxy.url(""))))
        .envs(["no_proxy", "NO_PROXY"].map(|name| (name, "")))
        .output();
    assert!(String::from_utf8_lossy(&output.await.unwrap().stdout).contains("ok. 1 passed"));
    assert_eq!(proxy.requests().len(), 0);
}

#[tokio::test]
async fn a_body_is_counted_after_decompression_and_cut_off_at_the_limit() {
    let server = Server::start(|target| match target.strip_prefix("/gzip/") {
        Some(length) => {
            let mut body = GzEncoder::new(Vec::new(), Compression::best());
            body.write_all(&vec![b'a'; length.parse().unwrap()]).unwrap();
            response(200, "Content-Encoding: gzip\r\n", body.finish().unwrap())
        }
        // It has no last chunk, so a client that read to the end would wait for ever.
        None => {
            let chunks = "8\r\naaaaaaaa\r\n".repeat(1000);
            format!("HTTP/1.1 200 X\r\nTransfer-Encoding: chunked\r\n\r\n{chunks}").into()
        }
    })
    .await;
    let crawler = loopback_crawler().with_limits(Limits { bytes: 5000, ..Limits::default() });
    assert_eq!(crawler.fetch(&server.url("/gzip/5000")).await.unwrap().raw, [b'a'; 5000]);
    for path in ["/gzip/5001", "/gzip/2000000", "/chunked"] {
        assert!(
            matches!(crawler.fetch(&server.url(path)).await, Err(Error::TooLarge(5000))),
            "{path}"
        );
    }
}

#[tokio::test]
async fn a_stalled_body_fails_at_the_time_limit() {
    let server = Server::start(|_| b"HTTP/1.1 200 X\r\nContent-Length: 9\r\n\r\na".into()).await;
    let limits = Limits { time: Duration::from_millis(50), ..Limits::default() };
    let outcome = loopback_crawler().with_limits(limits).fetch(&server.url("/")).await;
    assert!(matches!(outcome, Err(Error::TimedOut(_))), "{outcome:?}");
}

#[tokio::test]
async fn loops_error_pages_and_pictures_are_not_evidence() {
    let server = Server::start(|target| match target {
        "/loop" => redirect("/loop"),
        "/picture" => response(200, "Content-Type: image/png\r\n", "x"),
        _ => response(404, "", "Not found"),
    })
    .await;
    let crawler = loopback_crawler();
    assert!(matches!(crawler.fetch(&server.url("/loop")).await, Err(Error::Refused(_))));
    assert_eq!(server.requests().len(), 6);
    assert!(matches!(crawler.fetch(&server.url("/picture")).await, Err(Error::Extract(_))));
    assert!(matches!(crawler.fetch(&server.url("/gone")).await, Err(Error::Status(404))));
}

#[tokio::test]
async fn https_goes_through_a_proxy_once_the_guard_has_passed_its_target() {
    for (url, addresses, is_sent) in [
        ("https://pages.example.org/", &["127.0.0.1"][..], true),
        // Only the proxy can look up outside names.
        ("https://pages.example.org/", &[], true),
        ("https://pages.example.org/", &["127.0.0.2"], false),
        ("https://127.0.0.2/", &[], false),
        ("https://wiki.corp/", &[], false),
        ("https://bypassed.example.org/", &[], false),
        ("http://pages.example.org/", &[], false),
    ] {
        let server = Server::start(|_| response(403, "", "")).await;
        let proxy = Proxy::new(&server.url(""), "bypassed.example.org").unwrap();
        let crawler =
            Crawler::with_resolver(&["127.0.0.1".into()], FakeDns::answering(&[addresses]));
        crawler.unwrap().with_proxy(Some(proxy)).fetch(url).await.unwrap_err();
        let sent =
            server.requests().iter().any(|it| it.starts_with("CONNECT pages.example.org:443 "));
        assert_eq!(
            (sent, server.requests().len()),
            (is_sent, is_sent.into()),
            "{url} {addresses:?}"
        );
    }
}
