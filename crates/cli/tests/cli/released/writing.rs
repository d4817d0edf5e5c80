//! Writes this release's folder. All its jurors are scripted, but for those of the `local` cases.

use std::{fs, path::Path};

use openverdict_trials::Scenario;

use super::{CASES, RELEASES};
use crate::{
    sandbox::{CLAIM, EXAMPLE, Sandbox},
    serving::Running,
    sui::Site,
};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run once for each release"]
async fn this_release() {
    let release = Path::new(RELEASES).join(std::env::var("RELEASE").expect("RELEASE names it"));
    assert!(!release.exists(), "a release's files never change");
    let sandbox = Sandbox::with(Scenario::VoidThenRelaunch.jury());
    // The database names its corpus, and should not name the checkout.
    let copy =
        std::process::Command::new("cp").args(["-R", EXAMPLE]).arg(sandbox.path("corpus")).status();
    assert!(copy.unwrap().success());
    let hear = |args: &[&str]| sandbox.run(&[args, &["--corpus", "corpus"]].concat()).exits(0);
    hear(&["check", CLAIM, "--out", "relaunched.ovcase"]);

    let debaters = Sandbox::with(Scenario::SplitSettled.jury());
    sandbox.write("home/openverdict.toml", debaters.server().configuration());
    for account in ["default", "rival"] {
        sandbox.run(&["faucet", "--as", account]).exits(0);
    }
    sandbox.run(&["stake", "--model", "scripted-alder", "--as", "rival"]).exits(0);
    let proposed =
        hear(&["propose", CLAIM, "--outcome", "no", "--json", "--appeal-window=0"]).json();
    let id = proposed["claimId"].as_str().unwrap();
    hear(&["challenge", id, "--reason", "It did.", "--as", "rival", "--out", "challenged.ovcase"]);

    let mut serve = sandbox.command(&["serve", "--listen", "127.0.0.1:0", "--corpus", "corpus"]);
    let mut server = Running::of(&sandbox, &mut serve);
    let submit = ["--server", &server.url, "submit", CLAIM, "--receipt", "receipt.json", "--json"];
    server.verdict(sandbox.run(&submit).exits(0).json()["claimId"].as_str().unwrap()).await;
    server.signal("TERM");
    assert_eq!(server.exit_code(), Some(0));

    fs::remove_file(sandbox.path("home/openverdict.toml")).unwrap();
    // The audit replays a local juror's debate to the byte, so these must reach one.
    for (file, claim) in [
        ("local.ovcase", "The Quillmere Bridge crosses the River Osk."),
        ("local-split.ovcase", "The Quillmere Bridge was closed to traffic in 1940."),
    ] {
        hear(&["check", claim, "--out", file]).prints(&["Round 2 ended"]);
    }
    sandbox.run(&["export", "--ledger"]).exits(0);
    sandbox.run(&["backup", "backup.zip"]).exits(0);

    let site = tokio::task::block_in_place(|| Site::deployed(Scenario::Unanimous));
    let court = site.sandbox.check(&["--json"]).exits(0).json()["ledgerKey"].clone();
    fs::copy(site.sandbox.path("case.ovcase"), sandbox.path("sui.ovcase")).unwrap();

    fs::create_dir(&release).unwrap();
    let keep = |file: &str| fs::copy(sandbox.path(file), release.join(file)).unwrap();
    for case in CASES.into_iter().chain(["sui"]) {
        let file = format!("{case}.ovcase");
        let trust = if case == "sui" { &court } else { &proposed["ledgerKey"] };
        let mut shown =
            sandbox.run(&["show", &file, "--json", "--trust", trust.as_str().unwrap()]).json();
        // Its sentences may be reworded.
        shown.as_object_mut().unwrap().remove("basis");
        fs::write(release.join(format!("{case}.json")), format!("{shown}\n")).unwrap();
        keep(&file);
    }
    for file in ["ledger.ovlog", "receipt.json", "backup.zip"] {
        keep(file);
    }
}
