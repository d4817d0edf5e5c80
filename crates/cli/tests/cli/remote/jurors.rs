use std::{
    collections::BTreeSet,
    fs::{self, File},
    process::Child,
    sync::Arc,
    time::Duration,
};

use openverdict_database::Database;
use openverdict_engine::{Keys, Options};
use openverdict_ledger::SystemClock;
use openverdict_server::{App, Settings, serve};
use openverdict_service::Service;
use openverdict_trials::{SCRIPTED_MODELS, Scenario, ScriptedJury, ScriptedServer};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::{Court, TOKEN, TOKEN_VARIABLE, text};
use crate::sandbox::{CLAIM, EXAMPLE, Ran, Sandbox};

/// A jury, and the two reserves that a draw needs.
const SEATS: [(usize, &str); 7] = [
    (0, "skeptic"),
    (0, "investigator"),
    (1, "source-authenticity"),
    (1, "skeptic"),
    (2, "investigator"),
    (2, "skeptic"),
    (2, "source-authenticity"),
];

/// A process with a folder of its own, which knows the court only by its URL and key.
struct Juror {
    sandbox: Sandbox,
    child: Child,
}

impl Juror {
    fn join(url: &str, key: &str, models: &str, model: usize, role: &str) -> Self {
        let sandbox = Sandbox::bare();
        sandbox.write("home/openverdict.toml", format!("{models}\n[beacon]\nenabled = false\n"));
        let seat =
            ["juror", "--role", role, "--model", SCRIPTED_MODELS[model].0, "--corpus", EXAMPLE];
        sandbox.run(&[&seat[..], &["--manifest", "seat.json"]].concat()).exits(0);
        let staker =
            text(&sandbox.run(&["faucet", "--server", url, "--json"]).exits(0).json()["address"]);
        let mut admit =
            sandbox.command(&["admin", "admit", "seat.json", "--staker", &staker, "--server", url]);
        Ran::from(admit.env(TOKEN_VARIABLE, TOKEN).output().unwrap()).exits(0);
        sandbox.run(&["stake", "--seat", "seat.json", "--server", url]).exits(0);

        let mut serve = sandbox.command(&[&seat[..], &["--court", url, "--trust", key]].concat());
        let child = serve.stderr(File::create(sandbox.path("notes")).unwrap()).spawn().unwrap();
        Self { sandbox, child }
    }

    fn notes(&self) -> String {
        fs::read_to_string(self.sandbox.path("notes")).unwrap()
    }
}

impl Drop for Juror {
    fn drop(&mut self) {
        drop((self.child.kill(), self.child.wait()));
    }
}

/// A server whose draws lack its own seats, which `serve` would enrol again. Gives its URL and key.
async fn serve_without_own_seats(
    own_jury: &ScriptedJury,
    stop: CancellationToken,
) -> (String, String) {
    let (database, keys) = (Database::in_memory().unwrap(), Keys::from_secret([7; 32]));
    let court =
        openverdict_trials::Court::on(database.clone(), keys, Arc::new(SystemClock::default()));
    let (engine, mut settings) = (court.engine_without(own_jury, 3), Settings::default());
    engine.enroll_roster().await.unwrap();
    // Each seat's faucet and stake, and the claim. That leaves nothing for the jurors' own steps.
    settings.rate_limit_per_minute = Some(2 * SEATS.len() as u32 + 1);
    let (key, limits) = (court.ledger.key().to_string(), settings.limits().unwrap());
    let service = Service::open(court.stores, engine, limits).unwrap();
    let app = App::new(service.clone(), settings, Options::default()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(serve(app.with_operator_token(TOKEN), listener, stop.clone()));
    tokio::spawn(async move { service.work(stop).await });
    (url, key)
}

#[tokio::test(flavor = "multi_thread")]
async fn five_juror_processes_make_one_jury_and_debate_over_http() {
    let (own_jury, stop) = (Scenario::GaveUp.jury(), CancellationToken::new());
    let (url, key) = serve_without_own_seats(&own_jury, stop.clone()).await;
    let (gateway, _stops) =
        (ScriptedServer::start(Scenario::SplitSettled.jury()), stop.drop_guard());
    let models = gateway.configuration();
    let mut jurors = SEATS.map(|(model, role)| Juror::join(&url, &key, &models, model, role));
    for juror in &mut jurors {
        while !juror.notes().contains("is waiting to be drawn") {
            assert!(juror.child.try_wait().unwrap().is_none(), "{}", juror.notes());
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }
    let visitor = Sandbox::bare();
    let run = |args: &[&str]| visitor.run(&[args, &["--server", &url, "--trust", &key]].concat());
    let checked = run(&["check", CLAIM, "--json"]).exits(0).notes(&["the seats debate"]);
    assert!(!checked.err.contains("searches") && own_jury.calls().is_empty(), "{}", checked.err);

    let verdict = checked.json();
    let outcome = (&verdict["result"], &verdict["rounds"], &verdict["attempts"]);
    assert_eq!(outcome, (&"YES".into(), &2.into(), &1.into()));
    let votes = verdict["votes"].as_array().unwrap();
    assert!(votes.len() == 10 && votes.iter().all(|vote| vote["independent"] == true));
    let seats = BTreeSet::from_iter(votes.iter().map(|it| (text(&it["model"]), text(&it["role"]))));
    let speakers = jurors.iter().filter(|juror| juror.notes().contains("spoke in the debate"));
    assert_eq!((seats.len(), speakers.count()), (5, 5));
    run(&["audit", &text(&verdict["claimId"])]).exits(0);
    run(&["audit", "--ledger"]).exits(0);
}

#[tokio::test]
async fn parties_act_by_their_own_keys_and_hear_the_rules_refusals() {
    let court = Court::of(Scenario::Unanimous);
    let id = court.ask().await;
    let propose = ["propose", "--on", &id, "--outcome", "no"];
    court.run(&propose).exits(2).notes(&["does not have the coins"]);
    court.run(&["faucet", "--amount", "11"]).exits(1).notes(&["at most 10 SUI"]);
    for account in ["default", "rival"] {
        court.run(&["faucet", "--as", account]).exits(0);
    }
    court.run(&["cancel", &id]).exits(2).notes(&["may not do this"]);
    court.run(&propose).exits(0).prints(&["Proposed as NO"]);
    let challenge = ["challenge", &id, "--reason", "It did open then."];
    court.run(&challenge).exits(2).notes(&["its own proposal"]);
    court.run(&[&challenge[..], &["--as", "rival"]].concat()).exits(0).prints(&["YES: "]);
    let withdrawn = court.run(&["withdraw", "--as", "rival", "--json"]).exits(0).json();
    assert!(withdrawn["balance"].as_u64().unwrap() > 10_000_000_000, "{withdrawn}");
}
