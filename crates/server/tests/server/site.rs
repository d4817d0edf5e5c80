//! The front page, the board, the jurors, the status and the reference, with no script to help.

use std::collections::BTreeSet;

use openverdict_engine::Keys;
use openverdict_protocol::{
    Id,
    juror::{Backend, LocalPin, Role, WeightsFile},
    rules::MIST_PER_SUI,
    vote::Outcome,
};
use openverdict_trials::{Court, LedgerKind, Line, STATEMENT, Scenario, ScriptedJury};
use reqwest::{Client, redirect::Policy};
use serde_json::json;

use crate::{
    guards::idle,
    harness::{Reply, Server, Setup},
};

const HOSTILE: &str = r#"</textarea><img src=x onerror="alert(1)"> is a bridge."#;
const ESCAPED: &str =
    "&lt;/textarea&gt;&lt;img src=x onerror=&quot;alert(1)&quot;&gt; is a bridge.";

/// The page, which has `status` and none of [`HOSTILE`]'s markup.
#[track_caller]
pub(crate) fn html(reply: Reply, status: u16) -> String {
    assert_eq!(reply.header("content-type"), Some("text/html; charset=utf-8"), "{}", reply.body);
    let page = String::from_utf8(reply.bytes).unwrap();
    assert_eq!(reply.status, status, "{page}");
    assert!(!page.contains("<img"), "{page}");
    page
}

#[track_caller]
pub(crate) fn assert_has(page: &str, texts: &[&str]) {
    texts.iter().for_each(|text| assert!(page.contains(text), "no {text:?} in {page}"));
}

/// What stands between each `start` and the `end` after it.
pub(crate) fn between<'a>(page: &'a str, start: &str, end: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split(end).next().unwrap()).collect()
}

fn listed(page: &str) -> Vec<Id> {
    let links = between(page, r#"class="statement" href="/claims/"#, "\"");
    links.into_iter().map(|id| id.parse().unwrap()).collect()
}

async fn send(server: &Server, site: &str, fields: &[(&str, &str)]) -> Reply {
    let client = Client::builder().no_proxy().redirect(Policy::none()).build().unwrap();
    Reply::to(client.post(&server.url).header("sec-fetch-site", site).form(fields)).await
}

async fn post(server: &Server, fields: &[(&str, &str)]) -> Reply {
    send(server, "same-origin", fields).await
}

#[tokio::test(flavor = "multi_thread")]
async fn the_plain_form_opens_one_claim_however_often_it_is_sent() {
    let server = idle(Court::new(), json!({})).await;
    let mut nonces = Vec::new();
    for _ in 0..2 {
        let page = html(server.get("/").await, 200);
        nonces.push(between(&page, r#"name="nonce" value=""#, "\"")[0].to_owned());
    }
    let opened = async |nonce: &str, statement: &str| {
        let urls = format!("{0}/a\r\n\r\n {0}/b \r\n", server.url);
        let fields = [("nonce", nonce), ("statement", statement), ("urls", &urls), ("text", "")];
        let reply = post(&server, &fields).await;
        assert_eq!(reply.status, 303);
        reply.header("location").unwrap().to_owned()
    };
    // It is at the limit only if a line break counts once, and so does each of these characters.
    let longest = format!("{}\r\n{}", "𠮷".repeat(500), "𠮷".repeat(499));
    let (first, twin) = tokio::join!(opened(&nonces[0], &longest), opened(&nonces[0], &longest));
    assert_eq!(first, twin);
    let claim = server.get(&format!("/api{first}")).await.ok();
    assert_eq!(claim["statement"], longest.replace('\r', ""));

    let (edited, again) = (opened(&nonces[0], STATEMENT).await, opened(&nonces[1], &longest).await);
    assert_eq!(BTreeSet::from([first, edited, again]).len(), 3);
    assert_has(&html(server.get("/").await, 200), &["The queue holds 3 claims."]);

    let forged = send(&server, "cross-site", &[("statement", STATEMENT)]).await;
    assert_eq!(forged.error(), (403, "cross_origin_write", "Origin"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_form_says_why_and_keeps_what_was_typed() {
    let server = idle(Court::new(), json!({})).await;
    let (long, links) = ("x".repeat(20_001), format!("{}\n", server.url).repeat(6));
    for (name, value, why) in [
        ("statement", "Why", "The statement has 3 characters"),
        ("statement", "A NUL: \0", "NUL character"),
        ("text", &long, "The context has 20001 characters"),
        ("criteria", &long, "The criteria have 20001 characters"),
        ("urls", &links, "6 URLs were given"),
        ("urls", HOSTILE, "is not a web address"),
    ] {
        let fields = [("statement", HOSTILE), ("article", HOSTILE), (name, value)];
        let page = html(post(&server, &fields).await, 400);
        assert_has(between(&page, &format!(r#"id="{name}-error""#), "</div>")[0], &[why]);
        assert_eq!(between(&page, "aria-invalid", " ").len(), 1);
        let kept = value.replace(HOSTILE, ESCAPED).replace('\0', "\u{fffd}");
        assert_has(&page, &[ESCAPED, &format!(">\n{kept}</textarea>")]);
    }

    for (settings, status, why) in [
        (json!({ "max_queue": 1 }), 503, "The queue is full. Wait 30 seconds."),
        (json!({ "rate_limit_per_minute": 1 }), 429, "such requests a minute. Wait"),
        (json!({ "public_writes": false }), 403, "from its operator alone"),
    ] {
        let server = idle(Court::new(), settings).await;
        post(&server, &[("statement", STATEMENT)]).await;
        let reply = post(&server, &[("statement", HOSTILE)]).await;
        assert_eq!(reply.header("retry-after").is_some(), status != 403);
        assert_has(&html(reply, status), &[why, ESCAPED]);
        if status != 503 {
            let picking = post(&server, &[("pick", "1"), ("article", HOSTILE)]).await;
            assert_has(&html(picking, status), &[why, ESCAPED]);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_is_picked_from_an_article_and_becomes_the_statement() {
    let picks = json!({ "claims": [{ "claim": HOSTILE, "reason": HOSTILE, "quote": STATEMENT }] });
    let jury = ScriptedJury::new(move |_| Line::Say(picks.to_string()));
    let server = Setup { has_worker: false, ..Setup::new(Court::new(), &jury) }.start().await;
    let article = format!("The council met on Tuesday. {STATEMENT}");
    let page = html(post(&server, &[("article", &article), ("pick", "1")]).await, 200);
    assert_eq!(between(&page, r#"name="chosen" value=""#, "\""), [ESCAPED]);

    let page = html(post(&server, &[("chosen", HOSTILE), ("statement", "Old")]).await, 200);
    assert_has(between(&page, r#"id="statement""#, "</textarea>")[0], &[ESCAPED]);
    assert_has(&page, &["The queue is empty."]);

    let page = html(post(&server, &[("article", "ftp://"), ("pick", "1")]).await, 400);
    assert_has(between(&page, r#"id="article-error""#, "</div>")[0], &["is not a web address"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_board_keeps_decided_open_and_bonded_claims_apart() {
    let court = Court::new();
    court.fund(Keys::DEFAULT_ACCOUNT, MIST_PER_SUI).await;
    let server = Server::start(court, &Scenario::Unanimous.jury()).await;
    let decided = server.submit(HOSTILE).await;
    server.concluded(decided).await;
    let mut open = Vec::new();
    for number in 0..26 {
        let statement = format!("Ferry {number} is red.");
        let mut bonded = json!({ "statement": statement, "mode": 2, "bond": "1000000" });
        bonded["resolutionCriteria"] = json!((number == 0).then_some("Any red will do."));
        let opened = server.post_as_operator("/api/claims", &bonded).await.ok();
        open.push(opened["claimId"].as_str().unwrap().parse::<Id>().unwrap());
    }
    server.until("/api/claims", |page| page["claims"].as_array().unwrap().len() == 27).await;
    server.court.stores.party(Keys::DEFAULT_ACCOUNT).propose(open[0], Outcome::Yes).await.unwrap();
    server.until("/api/claims?state=PROPOSED", |page| page["claims"][0].is_object()).await;

    let board = async |query: &str| html(server.get(&format!("/claims?{query}")).await, 200);
    let page = board("show=yes").await;
    assert_eq!(listed(&page), [decided]);
    assert_has(&page, &[ESCAPED, "badge yes", "Truth Score"]);
    let page = board("show=proposed").await;
    assert_eq!(listed(&page), [open[0]]);
    assert_eq!(between(&page, "class=\"badge ", "</"), ["provisional\">Open"]);
    assert_has(&page, &["can be challenged", "Under its own criteria"]);
    let page = board("show=unproposed").await;
    assert_eq!((listed(&page).len(), page.contains("own criteria")), (25, false));
    assert_eq!(listed(&board("q=7+FERRY&utm_source=mail").await), [open[7]]);
    assert_has(&board("q=%22%3E%3Cimg&show=no").await, &["No claim matches"]);

    let first = board("q=red").await;
    let older = between(&first, r#"class="button" href="/claims?"#, "\"")[0].replace("&amp;", "&");
    let paged = [listed(&first), listed(&board(&older).await)].concat();
    assert_eq!((paged.len(), BTreeSet::from_iter(paged)), (26, BTreeSet::from_iter(open.clone())));

    let home = async |query: &str| listed(&html(server.get(&format!("/?{query}")).await, 200));
    assert_eq!(home("").await, [decided]);
    assert_eq!(home("statement=ferry++7+is+RED").await, [open[7], decided]);
    assert_eq!(home("statement=Ferry+7+is+red.").await, [open[7], decided]);
    assert_eq!(home("statement=Ferry+0+is+red.").await, [open[0], decided]);
    assert_eq!(home("statement=Red+is+ferry+7.").await, [decided]);

    let seat = &server.get("/api/agents").await.ok()["agents"][0];
    let address = format!("/jurors/{}", seat["agentProfileId"].as_str().unwrap());
    assert_has(&html(server.get("/jurors").await, 200), &[&address, "Sat on 1 jury", "No stake"]);
    let hash = seat["manifestHash"].as_str().unwrap();
    assert_has(&html(server.get(&address).await, 200), &[hash, "You hold one of five seats"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bad_address_gets_a_page_that_says_what_is_wrong() {
    let server = idle(Court::new(), json!({})).await;
    for (path, status, why) in [
        ("/claims?show=%3Cimg", 400, "no list has this name"),
        ("/claims?before=soon", 400, "Before: invalid digit"),
        ("/claims?contentHash=%3Cimg", 400, "ContentHash: "),
        (&format!("/claims?q={}", "a+".repeat(501)), 400, r#"value="a a a "#),
        ("/claims?q=%00", 400, "NUL character"),
        ("/?statement=a&statement=b", 400, "duplicate field"),
        ("/jurors/%3Cimg", 400, "This address is not quite right"),
        (&format!("/jurors/{}", Id([9; 32])), 404, "There is no such juror."),
    ] {
        assert_has(&html(server.get(path).await, status), &[why]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_status_shows_bad_weather_without_the_hosts_own_words() {
    let refusal = json!({ "error": { "message": HOSTILE } }).to_string();
    let jury = ScriptedJury::new(move |_| Line::http(400, refusal.as_str()));
    let server = Setup { has_worker: false, ..Setup::new(Court::new(), &jury) }.start().await;
    assert_has(&html(server.get("/status").await, 200), &["Nothing has been tested yet"]);
    server.engine.weather().await.unwrap();
    let page = html(server.get("/status").await, 200);
    assert_has(&page, &["Held up", ">Down<", "Play money"]);
    assert!(!page.contains("img src=x"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_reference_has_every_route_and_type_and_its_example_works() {
    let server = idle(Court::new(), json!({})).await;
    let page = html(server.get("/docs/api").await, 200);
    let types = html(server.get("/docs/api/types").await, 200);
    for (path, methods) in openverdict_server::openapi()["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            assert_has(&page, &[&format!("<b>{}</b> {path}<", method.to_uppercase())]);
        }
    }
    let both = format!("{page}{types}");
    let linked = BTreeSet::from_iter(between(&both, "/docs/api/types#", "\""));
    assert!(linked.contains("Hex32"));
    linked.iter().for_each(|name| assert_has(&types, &[&format!(r#"id="{name}""#)]));

    let entry = between(&page, r#"id="submit_fact_check""#, "</details>")[0];
    let url = format!("curl '{}/api/fact-checks'", server.url);
    assert_has(entry, &[&url, "5 to 1,000 characters", "Idempotency-Key", "queue_full"]);
    let body = between(entry, "--json '", "'")[0].replace("&quot;", "\"");
    server.post("/api/fact-checks", &serde_json::from_str(&body).unwrap()).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_staked_seat_shows_its_backing_and_its_own_prompt_on_either_ledger() {
    for (court, ledger) in
        [(Court::new(), "signed log"), (LedgerKind::SuiSimulator.court(), "Walrus")]
    {
        let server = idle(court, json!({})).await;
        let (engine, stores) = (&server.engine, &server.court.stores);
        engine.enroll_roster().await.unwrap();
        let mut model = engine.models()[0].pin().clone();
        let [repo, revision, file, sha256] = [HOSTILE; 4].map(String::from);
        model.backend = Backend::Local(LocalPin {
            method: "by-rote".into(),
            weights: vec![WeightsFile { repo, revision, file, sha256 }],
            parameters: [(HOSTILE.into(), -3)].into(),
        });
        let mut manifest = stores.offer_seat(model, Role::Skeptic).await.unwrap();
        manifest.debate_prompt_spec.system_prompt = format!("Say that {HOSTILE}");
        server.court.fund("ada", MIST_PER_SUI).await;
        stores.admit(&manifest, stores.keys.account("ada").public()).await.unwrap();
        let id = stores.party("ada").stake(&manifest, MIST_PER_SUI / 4).await.unwrap();

        let page = async |path: &str| html(server.get(path).await, 200);
        assert_has(&page("/jurors").await, &["Staked by a wallet", "0.25 SUI"]);
        let prompt = format!("Say that {ESCAPED}");
        assert_has(&page(&format!("/jurors/{id}")).await, &[&prompt, "for slant", "by-rote"]);
        stores.party("ada").unstake(id).await.unwrap();
        assert_has(&page("/jurors").await, &["No longer drawn"]);
        assert_has(&page(&format!("/jurors/{id}")).await, &["Stake is free"]);
        let trust = format!("--trust {}", stores.ledger.origin().key());
        assert_has(&page("/status").await, &[ledger, &trust]);
    }
}
