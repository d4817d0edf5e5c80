//! The command line as the client of a real `serve`.
#![cfg(unix)]

mod claims;
mod jurors;
mod lies;

use openverdict_trials::Scenario;
use serde_json::{Value, json};

use crate::{
    sandbox::{CLAIM, Ran, Sandbox},
    serving::Running,
};

const TOKEN: &str = "the-token-of-this-test";
const TOKEN_VARIABLE: &str = "OPENVERDICT_OPERATOR_TOKEN";

/// A server, and a visitor with folders of their own.
struct Court {
    server: Running,
    operator: Sandbox,
    visitor: Sandbox,
    key: String,
}

impl Court {
    fn of(scenario: Scenario) -> Self {
        let operator = Sandbox::with(scenario.jury());
        operator.configure("[beacon]\nenabled = false\n[server]\nrate_limit_per_minute = 0\n");
        let mut command = Running::command(&operator, &["serve"]);
        let server = Running::of(&operator, command.env(TOKEN_VARIABLE, TOKEN));
        let key = operator.run(&["key"]).exits(0).out.trim().into();
        Self { server, operator, visitor: Sandbox::bare(), key }
    }

    fn run(&self, args: &[&str]) -> Ran {
        let mut command = self.visitor.command(args);
        command.env("OPENVERDICT_SERVER", &self.server.url).output().unwrap().into()
    }

    fn trusting(&self, args: &[&str]) -> Ran {
        self.run(&[args, &["--trust", &self.key]].concat())
    }

    /// The id of an optimistic claim of the operator's, once it is on the ledger.
    async fn ask(&self) -> String {
        let body =
            json!({ "statement": CLAIM, "mode": 2, "bond": "100000000", "appealWindowMs": 0 });
        let request = reqwest::Client::new().post(format!("{}/api/claims", self.server.url));
        let answer = request.bearer_auth(TOKEN).json(&body).send().await.unwrap();
        let id = text(&answer.json::<Value>().await.unwrap()["claimId"]);
        self.server.until(&format!("/api/ledger/verifications/{id}"), |code, _| code == 200).await;
        id
    }
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}
