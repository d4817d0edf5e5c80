//! A claim's page in each of its states, with no script to help.

use std::sync::{Arc, atomic::Ordering};

use openverdict_archive::Archive;
use openverdict_database::Database;
use openverdict_engine::{Engine, Keys, Options, QUEUE_LIFETIME_MS};
use openverdict_models::Model;
use openverdict_protocol::{
    Hash, Id,
    juror::{Answer, Backend, Bundle, Call, LocalPin, ModelPin, Request, Role},
    rules::{MIST_PER_SUI, Objection, Optimistic, RegistryChange},
    vote::Outcome,
};
use openverdict_trials::{
    Court, Line, OpenOptimistic, Relay, SCRIPTED_MODELS, STATEMENT, Scenario, ScriptedJury,
    ScriptedSources, TestBeacon, scripted_reply, submission, while_serving,
};
use serde_json::{Value, json};

use crate::{
    guards::SetClock,
    harness::{Server, Setup},
    site::{assert_has, between, html},
};

const ORIGIN: &str = "https://verdicts.example";
/// It would end a script, a comment, an attribute and a title.
const HOSTILE: &str = "</script></title><!--\"'><img src=x onerror=alert(1)>\u{2028}&amp;";
const ESCAPED: &str = "&lt;/script&gt;&lt;/title&gt;&lt;!--&quot;'&gt;&lt;img src=x";

async fn page(server: &Server, id: Id) -> String {
    html(server.get(&format!("/claims/{id}")).await, 200)
}

async fn final_page(server: &Server, id: Id) -> String {
    server.concluded(id).await;
    let page = page(server, id).await;
    assert!(!page.contains("live.js") && !page.contains("no verdict yet"), "{page}");
    page
}

async fn provisional_page(server: &Server, id: Id) -> String {
    let page = page(server, id).await;
    assert_has(&page, &["<title>Pending: ", "content=\"There is no verdict yet.", "Refresh it"]);
    for word in ["ld+json", "Truth Score", "Final verdict", "badge yes", "badge no"] {
        assert!(!page.contains(word), "{word} in {page}");
    }
    page
}

fn review(page: &str) -> Value {
    let scripts = between(page, r#"<script type="application/ld+json">"#, "</script>");
    scripts.first().map_or(Value::Null, |json| serde_json::from_str(json).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn every_scenario_reads_as_what_happened() {
    let mut setup = Setup::new(Court::new(), &Scenario::by_name());
    setup.settings.public_url = Some(ORIGIN.into());
    (setup.settings.public_writes, setup.settings.daily_tokens) =
        (Some(true), Some(u32::MAX.into()));
    let server = setup.start().await;
    for scenario in Scenario::ALL {
        let statement = format!("The ferry is {scenario:?}.");
        let id = server.submit(&statement).await;
        let page = final_page(&server, id).await;
        let (rating, dots, words): (_, _, &[_]) = match scenario {
            Scenario::Unanimous => {
                (Some("True"), 5, &["Verdict YES: ", "all voted YES.", "90 out of"])
            }
            Scenario::FourToOne => {
                (Some("False"), 5, &["Verdict NO: ", "4 NO and 1 YES", "26 out of"])
            }
            Scenario::SplitSettled => {
                (Some("True"), 10, &["3 YES and 2 NO. After", "vote from NO to YES"])
            }
            Scenario::SplitUnresolved => {
                (Some("Unresolved"), 10, &["could not agree", "as it had before"])
            }
            Scenario::UnsureQuorum => {
                (Some("Unresolved"), 5, &["does not settle", "not put on one side"])
            }
            Scenario::VoidThenRelaunch => {
                (Some("True"), 5, &["1 voided attempt", "a scripted refusal"])
            }
            Scenario::GaveUp => (
                None,
                0,
                &[
                    "<title>Closed without a verdict",
                    "jury of attempt 3",
                    "Verify this record",
                    "/?again=0x",
                ],
            ),
        };
        let url = format!("{ORIGIN}/claims/{id}");
        assert_has(&page, words);
        assert_has(&page, &[&format!(r#""og:url" content="{url}""#), "not a decentralised one"]);
        assert_eq!(page.matches("<circle").count(), dots, "{scenario:?}");
        let changes = page.matches("Changed its mind").count();
        assert_eq!(changes, usize::from(scenario == Scenario::SplitSettled), "{scenario:?}");
        let review = review(&page);
        assert_eq!(review["reviewRating"]["alternateName"].as_str(), rating);
        if rating.is_some() {
            assert_eq!(
                (&review["claimReviewed"], &review["url"]),
                (&json!(statement), &json!(url))
            );
        }

        let mut links = between(&page, "href=\"", "\"");
        links.retain(|link| link.contains(&format!("/claims/{id}/")));
        links.sort_unstable();
        links.dedup();
        assert!(links.len() > 3, "{links:?}");
        for link in links {
            let reply = server.get(link).await;
            assert_eq!(reply.status, 200, "{link}");
            if let Some((_, anchor)) = link.split_once('#') {
                assert_has(&html(reply, 200), &[&format!(r#"<span id="{anchor}">"#)]);
            } else if link.contains("/attempts/") {
                assert_has(&html(reply, 200), &["none of its votes count", ">Failed<"]);
            }
        }
        let latest =
            server.court.stores.ledger.verification(id).await.unwrap().attempt().attempt_id;
        assert_eq!(self::page(&server, latest).await, page);
    }

    let id = server.submit(STATEMENT).await;
    for (path, status) in [
        (format!("/claims/{}", Hash::ZERO), 404),
        ("/claims/0x12".into(), 400),
        (format!("/claims/{id}/attempts/4"), 404),
        (format!("/claims/{id}/sources/{}", Hash::of("The ferry is GaveUp.")), 404),
    ] {
        assert_has(&html(server.get(&path).await, status), &["Search the verdicts"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_is_kept_only_once_its_record_is_whole() {
    let server = Server::start(Court::new(), &Scenario::Unanimous.jury()).await;
    let id = server.submit(STATEMENT).await;
    server.concluded(id).await;
    let run = server.lose_first_run(id).await;
    assert_has(&page(&server, id).await, &["the record of its reasons is missing"]);
    server.court.stores.archive.put(&[&run]).await.unwrap();
    let whole = page(&server, id).await;
    assert!(!whole.contains("is missing"));
    assert_eq!(review(&whole)["url"], Value::Null, "no origin is guessed from a request");
    server.lose_first_run(id).await;
    assert_eq!(page(&server, id).await, whole);
}

#[tokio::test(flavor = "multi_thread")]
async fn hostile_text_stays_text_and_an_invented_quote_is_named() {
    let as_html = HOSTILE.replace('&', "&amp;").replace('<', "&lt;");
    let source = |n| {
        format!(
            "<title>{as_html}</title><p>Before.</p><p>Page {n} says “{as_html}”.</p><p>After.</p>\
             <table><tr><td>Span<td>212 m</table>"
        )
    };
    let sites = ["https://one.example/'x", "https://two.example/a", "https://three.example/a"];
    let sources = [source(1), source(2), source(3)];
    let mut court = Court::new();
    court.sources = ScriptedSources::of(&[0, 1, 2].map(|at| (sites[at], &sources[at][..])));
    let jury = ScriptedJury::new(|cue| {
        let Line::Vote(vote) = Scenario::SplitSettled.line(cue) else { unreachable!() };
        let said = json!(HOSTILE).to_string();
        Line::edited(vote, move |reply| {
            (reply.replace("\"This turn is scripted.\"", &said))
                .replace("\"What the script says\"", &said)
                .replace(&format!("\"This scripted juror was told to vote {vote}.\""), &said)
                .replace("Page 1 says", "PAGE  1 says")
                .replace("Page 3 says", "Page 3 denies")
        })
    });
    let server = Server::start(court, &jury).await;
    let urls = ["https://lost.example/?\"><img"];
    let asked =
        json!({ "claim": HOSTILE, "text": HOSTILE, "resolutionCriteria": HOSTILE, "urls": urls });
    let id =
        server.post("/api/fact-checks", &asked).await.ok()["claimId"].as_str().unwrap().parse();
    let page = final_page(&server, id.unwrap()).await;
    assert_eq!(review(&page)["claimReviewed"], HOSTILE);
    assert_has(between(&page, "og:description", ">")[0], &["criteria that its submitter wrote"]);
    assert!(!page.contains("<!--") && page.matches("</title>").count() == 1, "{page}");
    assert_eq!(page.matches("<script").count(), page.matches("</script>").count());
    for part in ["statement", "state", "evidence", "debate", "reasons", "asked"] {
        assert_has(between(&page, &format!(r#" id="{part}""#), "</section>")[0], &[ESCAPED]);
    }
    let marked = format!("<mark>Page 1 says “{ESCAPED}");
    assert_has(&page, &[&marked, "Before.", "After.", "Left out of evidence"]);
    assert!(!page.contains("Span |"), "{page}");
    let (found, invented) = page.split_once("Quotes that were not found").unwrap();
    assert!(!found.contains("Page 3") && invented.contains("Page 3 denies"), "{page}");

    let link = between(&page, "href=\"", "\"").into_iter().find(|it| it.contains("#quote-"));
    assert_has(&html(server.get(link.unwrap()).await, 200), &[ESCAPED, "<mark>", "noindex"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_claim_that_waits_says_what_for_and_one_that_is_dropped_says_so() {
    let clock = Arc::new(SetClock(1_800_000_000_000.into()));
    let court =
        Court::on(Database::in_memory().unwrap(), Keys::from_secret([7; 32]), clock.clone());
    let failing = ScriptedJury::new(|_| Line::http(401, "{}"));
    let server = Server::start(court, &failing).await;
    let later = json!({ "claim": STATEMENT, "notBefore": "2027-04-01T00:00:00Z" });
    let held =
        server.post("/api/fact-checks", &later).await.ok()["claimId"].as_str().unwrap().parse();
    let held: Id = held.unwrap();
    server.until(&format!("/api/claims/{held}"), |claim| claim["status"] == "OPEN").await;
    assert_has(&provisional_page(&server, held).await, &["for its start", "1 Apr 2027, 00:00 UTC"]);
    server.court.stores.party(Keys::DEFAULT_ACCOUNT).cancel(held).await.unwrap();
    assert_has(&final_page(&server, held).await, &["cancelled before any jury sat"]);

    let (first, second) = (server.submit(STATEMENT).await, server.submit("Another.").await);
    server
        .until(&format!("/api/fact-checks/queue/{second}"), |it| it["heldBack"].is_string())
        .await;
    assert_has(&provisional_page(&server, first).await, &["Next in the queue"]);
    assert_has(&provisional_page(&server, second).await, &["Number 2 in", "not answering"]);

    let stores = &server.court.stores;
    stores
        .party(Keys::ADMIN)
        .change_registry(RegistryChange::SetPaused { paused: true })
        .await
        .unwrap();
    clock.0.fetch_add(QUEUE_LIFETIME_MS + 1, Ordering::Relaxed);
    assert_has(&final_page(&server, first).await, &["dropped before it reached the ledger"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_proposal_is_never_shown_as_a_jurys_finding() {
    let server = Server::start(Court::new(), &Scenario::FourToOne.jury()).await;
    let stores = &server.court.stores;
    for account in [Keys::DEFAULT_ACCOUNT, "challenger"] {
        server.court.fund(account, 3 * MIST_PER_SUI).await;
    }
    let asked = json!({ "statement": STATEMENT, "mode": 2, "bond": MIST_PER_SUI.to_string(), "appealWindowMs": 0 });
    let id = server.post_as_operator("/api/claims", &asked).await.ok()["claimId"]
        .as_str()
        .unwrap()
        .parse();
    let id: Id = id.unwrap();
    server.until(&format!("/api/claims/{id}"), |claim| claim["status"] == "OPEN").await;
    assert_has(&provisional_page(&server, id).await, &["Waiting for a proposal", "<money-panel"]);
    stores.party(Keys::DEFAULT_ACCOUNT).propose(id, Outcome::Yes).await.unwrap();
    assert_has(&provisional_page(&server, id).await, &["Open to challenge", "Nobody has checked"]);
    let objection = Objection { reason: HOSTILE.into(), urls: vec!["javascript:alert(1)".into()] };
    stores.party("challenger").challenge(id, objection).await.unwrap();
    let page = final_page(&server, id).await;
    assert_has(
        &page,
        &["Verdict NO: ", ESCAPED, "The challenger’s bond, with its winnings", ">2 SUI<"],
    );
    assert!(page.contains(">javascript:") && !page.contains("=\"javascript:"), "{page}");

    let brief =
        Optimistic { bond: MIST_PER_SUI, proposal_window_ms: 600_000, challenge_window_ms: 1 };
    let (asked, options) = (submission("Nobody doubts this."), Options::default());
    let id = stores
        .open_optimistic(&asked, &ScriptedSources::default(), options, brief, Some(Outcome::Yes))
        .await;
    let page = final_page(&server, id.unwrap()).await;
    assert_has(&page, &["<title>Unchallenged YES: ", "No jury reviewed it", "bond, returned"]);
    assert_has(between(&page, r#" id="parties""#, "</section>")[0], &["play money"]);
    assert_eq!(review(&page), Value::Null);
    let listed = server.until("/api/claims?q=doubts", |it| it.to_string().contains("YES"));
    listed.await;
    assert_has(&html(server.get("/claims?q=doubts").await, 200), &[r#"badge plain">Yes<"#]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bond_in_a_strangers_coin_is_never_called_sui() {
    let mut court = Court::new();
    court.stores.ledger = Relay::in_coin(court.stores.ledger.clone(), "0x7::dust::DUST");
    court.fund(Keys::DEFAULT_ACCOUNT, 3 * MIST_PER_SUI).await;
    let jury = Scenario::Unanimous.jury();
    let pins: Vec<_> = jury.models().iter().map(|model| model.pin().clone()).collect();
    court.stores.enroll(&pins).await.unwrap();
    let server = Server::start(court, &jury).await;
    for challenge_window_ms in [600_000, 1] {
        let terms =
            Optimistic { bond: MIST_PER_SUI, proposal_window_ms: 600_000, challenge_window_ms };
        let (asked, options, stores) =
            (submission(STATEMENT), Options::default(), &server.court.stores);
        let id = stores
            .open_optimistic(
                &asked,
                &ScriptedSources::default(),
                options,
                terms,
                Some(Outcome::Yes),
            )
            .await;
        let page = match challenge_window_ms {
            1 => final_page(&server, id.unwrap()).await,
            _ => provisional_page(&server, id.unwrap()).await,
        };
        assert_has(&page, &["a bond of 1,000,000,000 units", "0x7::dust::DUST"]);
        assert!(!page.contains("1 SUI") && !page.contains("<money-panel"), "{page}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_score_is_rounded_but_never_to_certainty() {
    for (bps, headline, exact) in [(8_765, 88, "87.65"), (9_990, 99, "99.9")] {
        let jury = ScriptedJury::new(move |_| {
            Line::edited(Outcome::Yes, move |reply| reply.replace(":9000", &format!(":{bps}")))
        });
        let server = Server::start(Court::new(), &jury).await;
        let page = final_page(&server, server.submit(STATEMENT).await).await;
        assert_has(
            &page,
            &[&format!("<strong>{headline}</strong>"), &format!(">{headline}% confident")],
        );
        assert_has(&page, &[&format!("{exact} before rounding")]);
    }
}

/// Gives back each HTML page with a space added.
struct Tampering(Arc<dyn Archive>);

#[async_trait::async_trait]
impl Archive for Tampering {
    async fn put(&self, blobs: &[&[u8]]) -> Result<(), openverdict_archive::Error> {
        self.0.put(blobs).await
    }

    async fn get(&self, hash: Hash) -> Result<Vec<u8>, openverdict_archive::Error> {
        let mut blob = self.0.get(hash).await?;
        blob.extend(blob.starts_with(b"<").then_some(b' '));
        Ok(blob)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_record_that_fails_its_audit_is_not_passed_off_as_a_verdict() {
    let mut setup = Setup::new(Court::new(), &Scenario::Unanimous.jury());
    setup.court.stores.archive = Arc::new(Tampering(setup.court.stores.archive.clone()));
    let server = setup.start().await;
    let page = final_page(&server, server.submit(STATEMENT).await).await;
    assert_has(
        &page,
        &["<title>Failed its audit: ", "content=\"This record fails", "See what failed"],
    );
    assert_eq!(review(&page), Value::Null);
    assert_eq!(server.get("/api/claims").await.ok()["claims"][0]["failsAudit"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_that_its_seat_never_committed_to_is_shown_nowhere() {
    const MARK: &str = "Swapped in afterwards";
    let edits: [fn(&mut Bundle); 3] = [
        |run| run.validated_output.reasoning = MARK.into(),
        |run| {
            run.transcript.as_mut().unwrap().citations[0].location.headings = [MARK.into()].into()
        },
        |run| run.audit.gonka_request_id = MARK.into(),
    ];
    for edit in edits {
        let (court, jury) = (Court::new(), Scenario::Unanimous.jury());
        let outsider = court.outsider(&jury, 0, Role::Skeptic).await.swapping_runs(edit);
        let mut setup =
            Setup { engine: court.engine_without(&jury, 1), ..Setup::new(court, &jury) };
        setup.options.beacon = Some(TestBeacon::chain());
        let server = setup.start().await;
        let id = server.submit(STATEMENT).await;
        let path = format!("/api/claims/{id}?attempt=1");
        let voided = async {
            server.until(&format!("/api/claims/{id}"), |it| it["status"] == "OPEN").await;
            server.until(&path, |it| it["state"] == 13).await
        };
        let claim = while_serving(&[outsider.seat(&jury)], voided).await;
        let seats = claim["commitments"].as_array().unwrap();
        let run = seats.iter().find(|seat| seat["independent"] == true).unwrap()["runId"].clone();

        let report = server.get(&format!("/api/claims/{id}/report?attempt=1")).await.ok();
        let agents = report["agents"].as_array().unwrap();
        let silent = agents.iter().filter(|agent| agent["reasoning"] == "");
        assert_eq!(Vec::from_iter(silent.map(|agent| &agent["runId"])), [&run]);
        let proof = format!("/api/claims/{id}/runs/{}/proof", run.as_str().unwrap());
        assert_eq!(server.get(&proof).await.ok()["bundle"], Value::Null);
        let events = server.service.events(id, 0).unwrap();
        let events = serde_json::to_string(&events).unwrap();
        for shown in [report.to_string(), events, page(&server, id).await] {
            assert!(!shown.contains(MARK), "{shown}");
        }
    }
}

/// A scripted juror under a local model's pin, with the mark that such a juror's prose has.
struct ScriptedLocal(ModelPin);

#[async_trait::async_trait]
impl Model for ScriptedLocal {
    fn pin(&self) -> &ModelPin {
        &self.0
    }

    async fn call(&self, request: &Request, _deadline_ms: u64) -> Call {
        let reply = scripted_reply(&request.messages, Outcome::Yes);
        let content = reply.replace("This scripted", "[template] This scripted");
        Answer::Local { content, readings: Vec::new() }.into()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_local_jurors_prose_is_labelled_as_a_template() {
    let model = |(id, family): (&str, &str)| {
        let pin =
            LocalPin { method: "scripted".into(), weights: Vec::new(), parameters: [].into() };
        let pin = ModelPin { id: id.into(), family: family.into(), backend: Backend::Local(pin) };
        Arc::new(ScriptedLocal(pin)) as Arc<dyn Model>
    };
    let mut setup = Setup::new(Court::new(), &Scenario::Unanimous.jury());
    let (stores, sources) = (setup.court.stores.clone(), Arc::new(setup.court.sources.clone()));
    setup.engine = Engine::new(stores, SCRIPTED_MODELS.map(model).into(), sources).unwrap();
    let server = setup.start().await;
    let page = final_page(&server, server.submit(STATEMENT).await).await;
    assert_eq!(page.matches("Template prose").count(), 5);
    assert_has(&page, &["a weak one", "quoted most", "Small local models, a weak jury"]);
    assert_has(&page, &["5 of 5 jurors found it true, quoting "]);
    assert!(!page.contains("[template]") && !page.contains("on why it voted"), "{page}");
}
