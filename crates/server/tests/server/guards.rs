//! Who may write, and how often.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use futures::future::join_all;
use openverdict_engine::Keys;
use openverdict_postgres_server::databases;
use openverdict_protocol::time::{Clock, iso};
use openverdict_server::{App, Settings};
use openverdict_trials::{Court, STATEMENT, Scenario};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Reply, Server, Setup, TOKEN, courts};

const DAILY_TOKENS: u64 = 1_000_000;

pub(crate) struct SetClock(pub(crate) AtomicU64);

impl Clock for SetClock {
    fn now_ms(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// A server with these settings and no worker.
pub(crate) async fn idle(court: Court, settings: Value) -> Server {
    let mut setup = Setup::new(court, &Scenario::Unanimous.jury());
    (setup.settings, setup.has_worker) = (serde_json::from_value(settings).unwrap(), false);
    setup.start().await
}

async fn submit_with(server: &Server, headers: &[(&str, &str)]) -> Reply {
    let request = server.request(Method::POST, "/api/fact-checks");
    let request = headers.iter().fold(request, |it, (name, value)| it.header(*name, *value));
    Reply::to(request.json(&json!({ "claim": STATEMENT }))).await
}

async fn read_with(server: &Server, name: &str, value: &str) -> Reply {
    Reply::to(server.request(Method::GET, "/api/claims").header(name, value)).await
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_route_needs_the_token_and_is_off_without_one() {
    let open = async |server: &Server, authorization: &str| {
        let request = server.request(Method::POST, "/api/claims");
        let request = request.header("authorization", authorization);
        Reply::to(request.json(&json!({ "statement": STATEMENT }))).await
    };
    let server = idle(Court::new(), json!({})).await;
    for wrong in ["", "Bearer ", TOKEN, &format!("Basic {TOKEN}"), &format!("Bearer {TOKEN}s")] {
        assert_eq!(open(&server, wrong).await.error(), (403, "forbidden", "Authorization"));
    }
    assert_eq!(open(&server, &format!("bearer {TOKEN}")).await.status, 201);

    let setup = Setup::new(Court::new(), &Scenario::Unanimous.jury());
    let server = setup.start_with(|app| app.with_operator_token(" ")).await;
    for any in ["Bearer ", "Bearer  ", &format!("Bearer {TOKEN}")] {
        assert_eq!(open(&server, any).await.error(), (403, "forbidden", ""));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn public_writes_can_be_left_to_the_operator() {
    let server = idle(Court::new(), json!({ "public_writes": false })).await;
    assert_eq!(submit_with(&server, &[]).await.error(), (403, "writes_disabled", ""));
    server.post_as_operator("/api/fact-checks", &json!({ "claim": STATEMENT })).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_may_write_only_once_the_operator_opens_a_capped_jury() {
    let closed = (403, "writes_disabled", "");
    let server = idle(Court::new(), json!({})).await;
    assert_eq!(submit_with(&server, &[("x-forwarded-for", "192.0.2.1")]).await.error(), closed);
    submit_with(&server, &[]).await.ok();
    for reachable in [
        json!({ "hosts": ["verdicts.example"] }),
        json!({ "trusted_proxies": ["10.0.0.1"] }),
        json!({ "public_url": "https://verdicts.example" }),
    ] {
        let server = idle(Court::new(), reachable).await;
        assert_eq!(submit_with(&server, &[]).await.error(), closed);
        let article = json!({ "text": STATEMENT.repeat(3) });
        assert_eq!(server.post("/api/extract-claim", &article).await.error(), closed);
        server.post_as_operator("/api/fact-checks", &json!({ "claim": STATEMENT })).await.ok();
    }

    // Nothing is bound: the address only decides.
    let is_open_everywhere = |settings: Value| {
        let settings = serde_json::from_value(settings).unwrap();
        let app = App::new(server.service.clone(), settings, Default::default()).unwrap();
        app.listening_on(([0, 0, 0, 0], 8420).into()).map(|app| app.has_public_writes())
    };
    assert!(!is_open_everywhere(json!({})).unwrap());
    let uncapped = is_open_everywhere(json!({ "public_writes": true })).unwrap_err();
    assert!(uncapped.to_string().contains("daily_tokens"));
    assert!(
        is_open_everywhere(json!({ "public_writes": true, "daily_tokens": DAILY_TOKENS })).unwrap()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_operators_machine_has_no_rate_limit_but_a_proxy_on_it_does() {
    let server = idle(Court::new(), json!({})).await;
    for _ in 0..12 {
        submit_with(&server, &[]).await.ok();
    }
    for header in ["x-forwarded-for", "x-forwarded-port", "cf-connecting-ip"] {
        assert_eq!(submit_with(&server, &[(header, "8")]).await.error().1, "writes_disabled");
    }
    let body = json!({ "claim": STATEMENT }).to_string();
    let own = &server.url["http://".len()..];
    let rest = [("1.0", own, " 429 "), ("1.1", "localhost:9", " 429 "), ("1.1", own, " 200 ")];
    for (version, host, status) in [("1.0", own, " 200 "); 10].into_iter().chain(rest) {
        let head =
            format!("POST /api/fact-checks HTTP/{version}\r\nhost: {host}\r\nconnection: close");
        let sent = format!(
            "{head}\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        assert!(
            crate::bad_input::exchange(&server, &sent).await.contains(status),
            "{version} {host}"
        );
    }

    // Whoever opens a server may have put a proxy before it that shows nothing.
    for more in [json!({}), json!({ "daily_tokens": DAILY_TOKENS })] {
        let settings = json!({ "public_writes": true });
        let opened = idle(Court::new(), crate::bad_input::with(settings, more)).await;
        for _ in 0..10 {
            submit_with(&opened, &[]).await.ok();
        }
        assert_eq!(submit_with(&opened, &[]).await.error().1, "rate_limited");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn servers_on_one_database_share_a_clients_allowance() {
    for database in databases() {
        let clock = Arc::new(SetClock(1_800_000_000_000.into()));
        let court = Court::on(database, Keys::from_secret([7; 32]), clock.clone());
        let settings = json!({ "rate_limit_per_minute": 3, "public_writes": true, "daily_tokens": DAILY_TOKENS });
        let servers = [idle(court.reopened(), settings.clone()).await, idle(court, settings).await];
        let replies = join_all((0..10).map(|at| submit_with(&servers[at % 2], &[]))).await;
        assert_eq!(replies.iter().filter(|reply| reply.status == 200).count(), 3);

        clock.0.fetch_add(45_500, Ordering::Relaxed);
        let refused = submit_with(&servers[0], &[("x-forwarded-for", "192.0.2.1")]).await;
        assert_eq!(refused.error(), (429, "rate_limited", ""));
        assert_eq!(refused.header("retry-after"), Some("15"));
        assert_eq!(servers[0].get("/api/claims").await.status, 200);
        submit_with(&servers[0], &[("authorization", &format!("Bearer {TOKEN}"))]).await.ok();

        clock.0.fetch_add(14_500, Ordering::Relaxed);
        submit_with(&servers[1], &[]).await.ok();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_cannot_stock_up_on_claims_that_start_later() {
    for court in courts() {
        let start = iso(court.stores.clock.now_ms() + 86_400_000);
        let mut setup = Setup::new(court, &Scenario::Unanimous.jury());
        setup.settings.max_queue = 1;
        let (server, path) = (setup.start().await, "/api/fact-checks");
        let later = json!({ "claim": STATEMENT, "notBefore": start });
        let launch = async |accepted: Reply| {
            let place = format!("{path}/queue/{}", accepted.ok()["claimId"].as_str().unwrap());
            server.until(&place, |entry| entry["status"] == "LAUNCHED").await;
        };
        launch(server.post_as_operator(path, &later).await).await;
        launch(server.post(path, &later).await).await;
        assert_eq!(server.post(path, &later).await.error(), (503, "queue_full", ""));
        launch(server.post_as_operator(path, &later).await).await;
        server.submit(STATEMENT).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_operators_webhook_may_be_on_the_allow_list() {
    let server = idle(Court::new(), json!({ "webhook_allow": ["127.0.0.1"] })).await;
    let webhook = json!({ "url": server.url, "secret": "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYX" });
    let (path, body) = ("/api/fact-checks", json!({ "claim": STATEMENT, "webhook": webhook }));
    assert_eq!(server.post(path, &body).await.error(), (400, "validation_error", "webhook.url"));
    server.post_as_operator(path, &body).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_is_the_last_address_that_no_trusted_proxy_has() {
    let settings = json!({
        "rate_limit_per_minute": 1, "trusted_proxies": ["127.0.0.1", "10.0.0.0/8"],
        "public_writes": true, "daily_tokens": DAILY_TOKENS,
    });
    let server = idle(Court::new(), settings).await;
    for (forwarded, status) in [
        ("192.0.2.1", 200),
        ("192.0.2.2", 200),
        ("198.51.100.9, 192.0.2.1", 429),
        ("192.0.2.1:4711, 10.1.2.3", 429),
        ("::ffff:192.0.2.2", 429),
        ("2001:db8:0:1::1", 200),
        ("[2001:db8:0:1:ffff::2]:80", 429),
        ("2001:db8:0:2::1", 200),
        // What cannot be read counts against the proxy that sent it.
        ("192.0.2.3, unknown", 200),
        ("192.0.2.4, nonsense", 429),
    ] {
        let reply = submit_with(&server, &[("x-forwarded-for", forwarded)]).await;
        assert_eq!(reply.status, status, "{forwarded}");
    }
    let two_lines = [("x-forwarded-for", "192.0.2.5"), ("x-forwarded-for", "192.0.2.1")];
    assert_eq!(submit_with(&server, &two_lines).await.status, 429);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_on_another_site_cannot_drive_the_server() {
    let server = idle(Court::new(), json!({ "rate_limit_per_minute": 0 })).await;
    let rebound = read_with(&server, "host", "rebound.example:8420").await;
    assert_eq!(rebound.error(), (403, "host_not_allowed", "Host"));
    for host in ["localhost:8420", "[::1]:8420"] {
        read_with(&server, "host", host).await.ok();
    }
    for header in [
        ("origin", "https://elsewhere.example"),
        ("origin", "null"),
        ("sec-fetch-site", "same-site"),
        ("sec-fetch-site", "cross-site"),
    ] {
        let refused = submit_with(&server, &[header]).await;
        assert_eq!(refused.error(), (403, "cross_origin_write", "Origin"));
    }
    submit_with(&server, &[("origin", &server.url)]).await.ok();
    submit_with(&server, &[("sec-fetch-site", "same-origin")]).await.ok();

    let form =
        server.request(Method::POST, "/api/fact-checks").header("content-type", "text/plain");
    let form = Reply::to(form.body(json!({ "claim": STATEMENT }).to_string())).await;
    assert_eq!(form.error(), (415, "unsupported_media_type", "Content-Type"));
    let read = read_with(&server, "origin", "https://elsewhere.example").await;
    assert_eq!(read.header("access-control-allow-origin"), None);
    assert_eq!(read.header("x-content-type-options"), Some("nosniff"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_listed_origin_may_read_and_no_more() {
    let (origin, allow) = ("https://news.example", "access-control-allow-origin");
    let settings = json!({ "cors_origins": [origin], "hosts": ["verdicts.example"] });
    let server = idle(Court::new(), settings).await;
    read_with(&server, "host", "Verdicts.example").await.ok();
    assert_eq!(read_with(&server, "origin", origin).await.header(allow), Some(origin));
    assert_eq!(read_with(&server, "origin", "https://other.example").await.header(allow), None);
    for (method, status, allowed) in [("GET", 204, Some(origin)), ("POST", 405, None)] {
        let asking = server.request(Method::OPTIONS, "/api/claims").header("origin", origin);
        let reply = Reply::to(asking.header("access-control-request-method", method)).await;
        assert_eq!((reply.status, reply.header(allow)), (status, allowed));
    }
    assert_eq!(submit_with(&server, &[("origin", origin)]).await.status, 403);
}

#[test]
fn a_setting_that_is_misspelt_or_could_never_work_is_named() {
    let fault = |settings: Value| match serde_json::from_value::<Settings>(settings) {
        Ok(settings) => settings.limits().unwrap_err().to_string(),
        Err(error) => error.to_string(),
    };
    let unset = json!([{ "url": "https://hooks.example", "secret_env": "OPENVERDICT_TEST_UNSET" }]);
    for (settings, word) in [
        (json!({ "rate_limit": 5 }), "rate_limit"),
        (json!({ "trusted_proxies": ["proxy.example"] }), "proxy.example"),
        (json!({ "hosts": ["verdicts.example:443"] }), "hosts"),
        (json!({ "cors_origins": ["https://news.example/"] }), "cors_origins"),
        (json!({ "public_url": "https://verdicts.example/court" }), "public_url"),
        (json!({ "max_juries": 0 }), "max_juries"),
        (json!({ "webhook": unset }), "secret_env"),
    ] {
        assert!(fault(settings).contains(word), "{word}");
    }
}
