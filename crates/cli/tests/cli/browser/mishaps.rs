//! What the pages say when a host dies, a reply is lost, or someone else is first.

use openverdict_protocol::Id;

use openverdict_database::{Database, params};
use openverdict_needs::needs;
use openverdict_node_tools::Browser;
use openverdict_trials::{Line, Scenario, ScriptedJury, ScriptedServer, Task};
use serde_json::{Value, json};

use crate::{
    sandbox::{CLAIM, Sandbox},
    serving::Running,
};

const TOKEN: &str = "the-operators-own-token";
const STRANDED: &str = "The ferry was sold in 1950.";
const LONG: &str = "The three stone arches beside the old Café Müller were rebuilt in 1931.";
const CHINESE: &str = "南京长江大桥于1968年通车。";

fn serve(sandbox: &Sandbox) -> Running {
    sandbox.configure("[server]\nrate_limit_per_minute = 0\nappeal_window_seconds = 0");
    let mut command = Running::command(sandbox, &["serve"]);
    Running::of(sandbox, command.env("OPENVERDICT_OPERATOR_TOKEN", TOKEN))
}

/// No honest court makes such a record. The server's own tests show that a real failure is noted so.
fn note_a_failed_audit(sandbox: &Sandbox, id: Id) {
    let database = Database::open(&sandbox.path("home/openverdict.sqlite")).unwrap();
    database
        .write(|tx| tx.execute("INSERT INTO failed_audits VALUES (?1)", params![id.0]))
        .unwrap();
}

/// Opens a claim that waits for a proposal, and gives its id.
async fn open(server: &Running, mut claim: Value) -> String {
    (claim["mode"], claim["bond"]) = (json!(2), json!("100000000"));
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let request = http.post(format!("{}/api/claims", server.url)).bearer_auth(TOKEN).json(&claim);
    let opened: Value = request.send().await.unwrap().json().await.unwrap();
    let id = opened["claimId"].as_str().unwrap_or_else(|| panic!("{opened}"));
    server.until("/api/claims", |_, board| board.contains(id)).await;
    id.into()
}

#[needs(chromium)]
#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_is_told_what_is_wrong_and_finds_every_claim() {
    let browser = Browser::find().unwrap();
    let sandbox = Sandbox::with(ScriptedJury::new(|cue| match cue.task {
        Task::Research if cue.statement == STRANDED => Line::Disconnect,
        _ => Scenario::Unanimous.line(cue),
    }));
    let damaged = sandbox.check(&["--json"]).exits(0).json()["claimId"].take();
    let server = serve(&sandbox);
    note_a_failed_audit(&sandbox, damaged.as_str().unwrap().parse().unwrap());
    for statement in [LONG, CHINESE] {
        open(&server, json!({ "statement": statement })).await;
    }
    let lapsing = json!({
        "statement": "The ferry was blue.", "resolutionCriteria": "By its hull alone.",
        "text": "It was repainted.", "urls": [format!("{}/ferry", server.url)], "proposalWindowMs": 1,
    });
    let lapsed = open(&server, lapsing.clone()).await;

    // Its host has stopped before it starts.
    let hostless = Sandbox::bare();
    hostless.write(
        "home/openverdict.toml",
        ScriptedServer::start(Scenario::Unanimous.jury()).configuration(),
    );
    let holding = Running::start(&hostless, &["serve"]);

    let input = json!({
        "url": server.url,
        "otherOrigins": [holding.url],
        "held": { "url": holding.url, "id": holding.submit(CLAIM).await, "statement": CLAIM },
        "stranded": server.submit(STRANDED).await,
        "damaged": damaged,
        "lapsed": { "id": lapsed, "asked": lapsing },
        "long": LONG,
        "chinese": CHINESE,
    });
    browser.run("mishaps", input);
    assert_eq!(hostless.claims()[0]["state"], "QUEUED");
}

#[needs(chromium)]
#[tokio::test(flavor = "multi_thread")]
async fn no_mishap_takes_a_second_bond_or_passes_for_success() {
    let browser = Browser::find().unwrap();
    let sandbox = Sandbox::with(Scenario::Unanimous.jury());
    let server = serve(&sandbox);
    let asked = open(&server, json!({ "statement": CLAIM })).await;
    browser.run("money-mishaps", json!({ "url": server.url, "asked": asked }));
}
